//! The Armv8.1-M instruction set: opcode table, encoder, assembly text and its parser.
