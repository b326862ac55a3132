//! Random programs without undefined behaviour, for property tests and fuzzing.
