//! No processor at all: the passes that can run on IR without one.

use crate::backend::{Backend, Finished, Job, Request, Row};
use lanec_ir::{Attributes, Error, Function, Isa, Origin, Result};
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

    fn release((): &mut ()) {}

    fn encode((): &mut (), _: &mut Function, _: &Job<Self>) -> Result<()> {
        Err(no_code())
    }

    fn finish(&self, _: Request, _: Vec<()>) -> Result<Finished> {
        Err(no_code())
    }
}

fn no_code() -> Error {
    Error::unsupported(Origin::UNKNOWN, "without a target, only IR can be written")
}
