//! The AMDGPU instruction set: opcode table, encoder, decoder and assembly text.
