//! Reads LLVM IR into lanec's IR.
