//! The AMDGPU back end of lanec: gfx900, gfx1030, gfx1100 and gfx1201.
//!
//! ```
//! use lanec_isel_amdgpu::{Combine, Fit, ISA, LowerMasks, Processor, Select, Target};
//!
//! let source = "lir 1
//! function[kernel] @fill(p32.3) {
//! entry:
//!   %start:p32.3 = params
//!   %id:i32 = local_id 0:i32
//!   %offset:i32 = shl %id, 2:i32
//!   %address:p32.3 = ptr_add %start, %offset
//!   store[space=3 size=4 align=4] %address, %id
//!   return
//! }";
//! let mut program = lanec_ir::text::parse(source, &[&ISA])?;
//! let func = &mut program.functions[0];
//! Select::default().run(func, &program.module, &Target::new(Processor::Gfx1100))?;
//! LowerMasks::default().run(func)?;
//! Combine::default().run(func, &program.module)?;
//! Fit::default().run(func)?;
//! assert!(program.to_string().contains("v_lshl_add_u32"));
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! | stage | passes, in order |
//! | --- | --- |
//! | generic | legalising by [`legal_rules`], [`Shape`], [`Select`] |
//! | selected | [`LowerMasks`], [`Combine`], [`Fit`], those of [`schedule`], allocation for a [`Machine`] |
//! | lowered | [`TidyBranches`], [`BuildFrame`], those of [`late`], then [`emit`] |

mod allocate;
mod code;
pub mod combine;
mod convention;
pub mod emit;
mod fit;
pub mod late;
mod legal;
mod masks;
pub mod schedule;
mod select;
mod shape;
mod target;
mod whole_wave;

pub use allocate::{BuildFrame, Machine, TidyBranches};
pub use combine::Combine;
pub use fit::Fit;
pub use lanec_amdgpu_isa::Processor;
pub use legal::legal_rules;
pub use masks::LowerMasks;
pub use select::Select;
pub use shape::Shape;
pub use target::Target;

use lanec_amdgpu_isa::{Op, machine};
use lanec_ir::{Declaration, Error, Function, Isa, Module, OpInfo, Origin, Result};
use select::intrinsic;
use whole_wave::WholeWave;

/// The instruction set: the machine's opcodes, the `llvm.amdgcn.*` intrinsics of generic code, and the
/// operations that are written out after allocation.
pub static ISA: Isa = machine::isa(&machine::opcodes::<{ Op::ALL.len() + OWN_ROWS.len() }>(&OWN_ROWS));

const OWN_ROWS: [OpInfo; intrinsic::COUNT + WholeWave::ROWS.len()] = {
    let mut rows = [WholeWave::ROWS[0]; _];
    let (intrinsics, rest) = rows.split_at_mut(intrinsic::COUNT);
    intrinsics.copy_from_slice(&intrinsic::rows());
    rest.copy_from_slice(&WholeWave::ROWS);
    rows
};

fn declaration<'m>(func: &Function, module: &'m Module) -> Result<&'m Declaration> {
    let declaration = module.symbols.get(func.symbol).and_then(|data| data.as_function());
    declaration.ok_or_else(|| Error::invalid(Origin::UNKNOWN, "the module does not declare this function"))
}
