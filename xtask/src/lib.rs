//! Chores for working on lanec.
