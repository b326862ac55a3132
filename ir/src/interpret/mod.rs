//! Runs generic IR, with work-items, barriers and memory.
