//! The AMDGPU back end of lanec.

pub mod emit;
pub mod late;
pub mod schedule;
