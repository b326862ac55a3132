//! Runs AMDGPU code objects, and faults on missing waits and hazards.
