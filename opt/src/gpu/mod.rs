//! What code for GPUs needs beyond other code.
//!
//! | item | job | runs |
//! | --- | --- | --- |
//! | [`InferSpaces`] | turns flat pointers into those of one space | after inlining, before slot promotion and legalising |
//! | [`LocalLayout`] | places variables in work-group memory | once dead code is gone |
//! | [`MakeReducible`] | gives each cycle one entry | after legalising, which makes loops and branches |
//! | [`CloseLoops`] | routes values out of loops through phis | last, since other passes fold those phis |
//! | [`Uniformity`] | finds what is the same in all lanes | on the result of the last two |
//! | [`Structure`] | leaves only `if`, `loop` and `break` | last, for processors without jumps |
//! | [`Outline`] | lists those constructs in order | on the result of that, at any stage |

mod close_loops;
mod local_layout;
mod outline;
mod reducible;
mod regions;
mod repair;
mod spaces;
mod structure;
mod uniformity;

pub use close_loops::CloseLoops;
pub use local_layout::LocalLayout;
pub use outline::{Outline, Step};
pub use reducible::MakeReducible;
pub use spaces::InferSpaces;
pub use structure::Structure;
pub use uniformity::{Lanes, Uniformity};
