//! The Armv8.1-M instruction set, stated once.
//!
//! One [table](Op) gives each operation its operands, its effects and its encodings, narrowest first. The encoder, the
//! decoder, the assembly printer and its parser all read it.
//!
//! ```
//! use lanec_arm_isa::{Flags, Instruction, Op};
//!
//! let add = Instruction::new(Op::ADD_IMM, &[0, 1, 4]);
//! assert_eq!(add.encode().unwrap().size(), 4);
//!
//! // Once the flags are free to change, a 16-bit form fits.
//! let add = Instruction { flags: Flags::Any, ..add };
//! let encoded = add.encode().unwrap();
//! assert_eq!(encoded.bytes().collect::<Vec<_>>(), [0x08, 0x1d]);
//! assert_eq!(encoded.text(&add).to_string(), "adds r0, r1, #4");
//! ```

mod codec;
mod expression;
mod form;
mod immediate;
mod instruction;
mod operand;
mod parse;
mod print;
mod spellings;
mod table;

pub use expression::{evaluate, evaluate_with};
pub use form::Form;
pub use immediate::{float_immediate, is_modified_immediate};
pub use instruction::{Encoded, Flags, Instruction, LanePredicate, MAX_OPERANDS};
pub use operand::{BlockMask, Condition, Element, Kind, Operand, Role, Shift, float_range, reg};
pub use parse::{ParseError, Parsed, Slot, parse};
pub use print::Text;
pub use table::{Op, Traits};
