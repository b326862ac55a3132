//! The AMDGPU back end of lanec.

pub mod emit;
