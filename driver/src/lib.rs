//! A fast compiler back end for AMD GPUs, R600 and Arm Helium.
