//! The back end for R600: Evergreen (redwood, cypress) and Cayman.

mod allocate;
mod combine;
mod emit;
mod expand;
mod flatten;
mod group;
mod interface;
mod legal;
mod link;
mod machine;
mod schedule;
mod select;
mod slots;
mod swizzle;

pub use allocate::{RegisterFile, RelaxChannels};
pub use combine::{Combine, RULES};
pub use emit::{Code, Emitter};
pub use expand::ExpandSlots;
pub use flatten::Flatten;
pub use interface::LowerInterface;
pub use lanec_r600_isa::{Object, ObjectError, Processor, disassemble};
pub use legal::{TUNING, legal_rules};
pub use link::link;
pub use machine::isa;
pub use schedule::Schedule;
pub use select::Select;
