//! The AMDGPU back end of lanec.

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
