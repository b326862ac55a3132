//! Reads SPIR-V compute shaders into lanec's IR.
