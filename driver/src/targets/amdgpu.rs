//! AMD GPUs from GCN on.

use crate::backend::{Backend, Job, Request, Row, pass};
use lanec_ir::{Attributes, Error, Function, Isa, Origin, Result, Stage, Symbol};
use lanec_opt::{DeadCode, Tuning};

pub(crate) struct Amdgpu;

#[derive(Default)]
pub(crate) struct Passes {
    dead_code: DeadCode,
}

impl Backend for Amdgpu {
    type Passes = Passes;
    type Code = ();

    const PROCESSORS: &[&str] = &["gfx900", "gfx1030", "gfx1100", "gfx1201"];
    const TRIPLE: &str = "amdgcn-amd-amdhsa";
    const KEEPS_CALLS: bool = false;
    const TABLE: &[Row<Self>] = &[
        Row::Optimise,
        pass("dead-code", Stage::Generic, "Removes what nothing uses", |passes: &mut Passes, func, _job| {
            passes.dead_code.run(func)
        }),
        Row::Tidy,
    ];

    fn isas() -> Vec<&'static Isa> {
        Vec::new()
    }

    fn new(_: Request, _: &Attributes) -> Result<Self> {
        Ok(Self)
    }

    fn isa(&self) -> &'static Isa {
        Isa::GENERIC
    }

    fn tuning(&self) -> Tuning {
        Tuning::GPU
    }

    fn encode(_: &mut Passes, _: &mut Function, _: &Job<Self>) -> Result<()> {
        Err(no_code())
    }

    fn object(&self, _: Request, _: &[(Symbol, ())]) -> Result<Vec<u8>> {
        Err(no_code())
    }

    fn assembly(&self, _: Request, _: &[(Symbol, ())]) -> Result<String> {
        Err(no_code())
    }

    fn statistics((): &()) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}

fn no_code() -> Error {
    Error::unsupported(Origin::UNKNOWN, "only IR can be written for this target")
}
