//! The intermediate representation of lanec, for generic and machine code alike.
//!
//! ```
//! use lanec_ir::{Builder, Function, Opcode, Type};
//!
//! let mut func = Function::default();
//! let mut builder = Builder::entry(&mut func, &[Type::I32]);
//! let number = builder.func.params()[0];
//! let doubled = builder.binary_imm(Opcode::SHL, number, 1);
//! builder.ret(&[doubled]);
//! assert_eq!(func.size(), 3);
//! ```
//!
//! A [`Module`] holds symbols, and each [`Function`] one body. Its instructions have any number of results
//! and sources, all [`Operand`]s. Opcodes are [generic](Opcode) or rows of an [`Isa`], so one printer,
//! parser, verifier and set of analyses serve every [`Stage`] of every target.

mod access;
pub mod analysis;
mod block;
mod builder;
mod call;
mod cfg;
mod entities;
mod error;
pub mod eval;
mod function;
#[cfg(feature = "arbitrary")]
pub mod generate;
mod inst;
#[cfg(feature = "interpret")]
pub mod interpret;
mod isa;
mod module;
mod opcode;
mod operand;
mod predicate;
mod register;
mod source;
mod table;
#[doc(hidden)]
pub mod testing;
pub mod text;
mod types;
mod uses;
mod verify;

pub use access::{Access, AccessFlags, Base, Ordering, Scope};
pub use block::{BlockData, Edge, Graph, LoopHints};
pub use builder::Builder;
pub use call::{CallFlags, CallSite, Convention, InlineAsm, Param, ParamFlags, Signature};
pub use cranelift_entity::EntityRef;
pub use entities::{AccessId, Block, CallId, External, Inst, Slot, Symbol, Value};
pub use error::{Error, ErrorKind, Origin, Result};
pub use function::{Facts, FloatMode, Function, SlotData, SlotKind, Stage};
pub use inst::{Flags, Head, InstData};
pub use isa::{AuxKind, Effects, Field, Isa, OpInfo};
pub use module::{
    Attributes, Contents, Declaration, Linkage, Module, StoredAddress, SymbolData, SymbolKind, Variable, Visibility,
};
pub use opcode::{BRANCH_ODDS, Opcode, branch_odds};
pub use operand::{Constraints, Mods, Operand, OperandKind};
pub use predicate::{FloatPredicate, IntPredicate};
pub use register::{Bank, BankId, Class, ClassId, Reg, RegRange};
pub use source::{InlinedCall, SourceFile, SourceMap, SourcePlace};
pub use table::Table;
pub use types::{Align, Space, Type, TypeKind};
pub use uses::{Renames, UseCounts};
pub use verify::{verify, verify_types};
