//! Evergreen and Cayman.

use crate::backend::{Backend, Finished, Job, Request, Row, assign_registers, pass, rules_of};
use crate::{Emit, Figure, RuleInfo};
use lanec_ir::Stage::{Allocated, Generic, Lowered, Selected};
use lanec_ir::{Attributes, Error, Function, Isa, Origin, Result};
use lanec_isel_r600::{
    Code, Combine, Emitter, ExpandSlots, Flatten, LowerInterface, Processor, RegisterFile, RelaxChannels, Schedule,
    Select, disassemble, legal_rules, link,
};
use lanec_opt::Tuning;
use lanec_opt::gpu::{InferSpaces, Structure};
use lanec_opt::legalise::Legalise;
use lanec_regalloc::{Assigner, Lowerer};

pub(crate) struct R600(Processor);

#[derive(Default)]
pub(crate) struct Passes {
    interface: LowerInterface,
    spaces: InferSpaces,
    legalise: Legalise,
    structure: Structure,
    select: Select,
    combine: Combine,
    schedule: Schedule,
    relax: RelaxChannels,
    assigner: Assigner,
    lowerer: Lowerer,
    flatten: Flatten,
    expand: ExpandSlots,
    emitter: Emitter,
}

impl Backend for R600 {
    type Passes = Passes;
    type Code = Code;

    const PROCESSORS: &[&str] = &["redwood", "cypress", "cayman"];
    const TRIPLE: &str = "r600-unknown-unknown";
    const KEEPS_CALLS: bool = false;
    const TABLE: &[Row<Self>] = &[
        pass(
            "infer-spaces",
            Generic,
            "Gives flat pointers the space that they came from",
            |passes: &mut Passes, func, job| passes.spaces.run(func, job.declaration),
        ),
        pass(
            "lower-interface",
            Generic,
            "Loads a kernel's arguments from its constant buffer",
            |passes: &mut Passes, func, job| passes.interface.run(func, job.declaration),
        ),
        Row::Optimise,
        pass(
            "legalise",
            Generic,
            "Expands the types and operations that the processor lacks",
            |passes: &mut Passes, func, job| passes.legalise.run(func, job.declaration, legal_rules(job.backend.0)),
        ),
        Row::Tidy,
        pass("structure", Generic, "Nests control flow into ifs and loops", |passes: &mut Passes, func, _| {
            passes.structure.run(func)
        }),
        pass("select", Generic, "Selects instructions", |passes: &mut Passes, func, job| {
            job.options.max_vgprs.map_or(Ok(()), |gprs| RegisterFile::limit(func, gprs))?;
            passes.select.run(func, job.module, job.backend.0)
        }),
        pass("combine", Selected, "Folds signs, comparisons and bit fields", |passes: &mut Passes, func, job| {
            passes.combine.run(func, job.module)
        }),
        pass(
            "schedule",
            Selected,
            "Orders code into groups and clauses, and picks channels",
            |passes: &mut Passes, func, job| passes.schedule.run(func, job.backend.0),
        ),
        pass("relax-channels", Selected, "Frees the channels if one would overflow", |passes: &mut Passes, func, _| {
            passes.relax.run(func)
        }),
        pass("allocate", Selected, "Spills, and assigns registers", |passes: &mut Passes, func, job| {
            assign_registers(&mut passes.assigner, func, &RegisterFile, job.options)
        }),
        pass("leave-ssa", Allocated, "Turns phis and tuples into copies", |passes: &mut Passes, func, _| {
            passes.lowerer.run(func, &RegisterFile)
        }),
        pass("flatten", Lowered, "Turns the graph into if, else, loop and break", |passes: &mut Passes, func, _| {
            passes.flatten.run(func)
        }),
        pass(
            "expand-slots",
            Lowered,
            "Spreads vector operations over the slots of a group",
            |passes: &mut Passes, func, job| passes.expand.run(func, job.backend.0),
        ),
    ];

    fn isas() -> Vec<&'static Isa> {
        vec![lanec_isel_r600::isa()]
    }

    fn new(request: Request, _: &Attributes) -> Result<Self> {
        let unknown = || Error::unsupported(Origin::UNKNOWN, format!("{} is no R600 processor", request.processor));
        Processor::from_name(request.processor).map(Self).ok_or_else(unknown)
    }

    fn isa(&self) -> &'static Isa {
        lanec_isel_r600::isa()
    }

    fn tuning(&self) -> Tuning {
        lanec_isel_r600::TUNING
    }

    fn encode(passes: &mut Passes, func: &mut Function, job: &Job<Self>) -> Result<Code> {
        passes.emitter.run(func, job.module, job.backend.0)
    }

    fn finish(&self, request: Request, codes: Vec<Code>) -> Result<Finished> {
        let object = link(request.module, self.0, &codes)?;
        let bytes = match request.options.emit {
            Emit::Assembly => {
                disassemble(&object).map_err(|error| Error::invalid(Origin::UNKNOWN, error.to_string()))?.into()
            }
            _ => object.write(),
        };
        Ok(Finished { bytes, figures: codes.iter().map(figures).collect() })
    }

    fn release(passes: &mut Passes) {
        passes.combine.combiner.release();
        *passes = Passes { combine: std::mem::take(&mut passes.combine), ..Passes::default() };
    }

    fn rules(passes: &Passes) -> Vec<RuleInfo> {
        rules_of(&passes.combine.combiner)
    }
}

fn figures(code: &Code) -> Vec<(&'static str, Figure)> {
    let numbers = [
        ("instructions", code.instructions),
        ("code_bytes", code.bytes.len() as u32),
        ("spills", code.spills),
        ("gprs", code.config.gprs.into()),
        ("alu_groups", code.alu_groups),
        ("scratch_bytes", code.config.scratch_dwords * 4),
    ];
    numbers.map(|(name, number)| (name, Figure::Number(number.into()))).into()
}
