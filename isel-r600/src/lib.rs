//! The back end for R600: Evergreen (redwood, cypress) and Cayman.
//!
//! Each pass runs alone. Here a dot product of two registers is spread over four slots, and encoded:
//!
//! ```
//! use lanec_isel_r600::{Emitter, ExpandSlots, Processor, disassemble, isa, link};
//!
//! let source = "lir 1
//! isa r600
//! function[kernel] @dot() {[lowered]
//! entry:
//!   $t9:y = DOT4_IEEE $t0:xyzw, $t4:xyzw
//!   return
//! }";
//! let mut program = lanec_ir::text::parse(source, &[isa()])?;
//! let func = &mut program.functions[0];
//! ExpandSlots::default().run(func, Processor::Cayman)?;
//! let code = Emitter::default().run(func, &program.module, Processor::Cayman)?;
//! assert_eq!((code.alu_groups, code.config.gprs), (1, 3));
//!
//! let object = link(&program.module, Processor::Cayman, [&code])?;
//! assert!(disassemble(&object)?.contains("DOT4_IEEE T2.Y, T0.Y, T1.Y"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | stage | passes, in order |
//! | --- | --- |
//! | generic | [`LowerInterface`]; the shared passes with [`TUNING`] and [`legal_rules`]; [`Select`] |
//! | selected | [`Combine`], [`Schedule`], [`RelaxChannels`]; the shared allocator with [`RegisterFile`] |
//! | lowered | [`Flatten`], [`ExpandSlots`], [`Emitter`], and for the whole module [`link`] |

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
mod ports;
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
