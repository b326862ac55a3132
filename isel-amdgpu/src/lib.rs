//! The AMDGPU back end of lanec.
