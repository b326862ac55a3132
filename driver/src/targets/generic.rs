//! No processor at all: the passes that can run on IR without one.

use crate::backend::{Backend, Job, Request, Row};
use lanec_ir::{Attributes, Error, Function, Isa, Origin, Result, Symbol};
use lanec_opt::Tuning;

pub(crate) struct Generic;

impl Backend for Generic {
    type Passes = ();
    type Code = ();

    const PROCESSORS: &[&str] = &[];
    const TRIPLE: &str = "";
    const KEEPS_CALLS: bool = true;
    const TABLE: &[Row<Self>] = &[Row::Optimise];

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
        Tuning::CPU
    }

    fn encode((): &mut (), _: &mut Function, _: &Job<Self>) -> Result<()> {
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
    Error::unsupported(Origin::UNKNOWN, "without a target, only IR can be written")
}
