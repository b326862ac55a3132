//! Tests of the Arm back end. Those that run code need clang, the GNU Arm tools and QEMU.

mod abi;
mod board;
mod debugging;
mod helium;
mod programs;
mod ranges;
mod refusals;
mod selection;
