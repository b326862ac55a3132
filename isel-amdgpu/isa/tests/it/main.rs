//! Checks the table, the encoder, the decoder and the text against each other and against `llvm-mc`.

mod facts;
mod random;
mod round_trip;
