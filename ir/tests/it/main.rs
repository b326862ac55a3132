//! Tests of the IR through its public items.

mod graph;
mod text;
