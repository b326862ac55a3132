//! Cortex-M55 and Cortex-M85.

use crate::Emit;
use crate::backend::{Backend, Job, Request, Row, pass};
use lanec_ir::{Attributes, Function, Isa, Result, SlotKind, Stage, Symbol};
use lanec_isel_arm_mve::{self as arm, Code, Features, Goal, Object, Processor, Sections, Subtarget};
use lanec_opt::Tuning;
use lanec_opt::legalise::{Legalise, Rules};
use lanec_regalloc::{Allocator, Assigner, Lowerer};

pub(crate) struct Arm(Subtarget);

#[derive(Default)]
pub(crate) struct Passes {
    va_start: arm::ExpandVaStart,
    atomics: arm::ExpandAtomics,
    /// The legaliser's rules for the last function, and what they depend on.
    rules: Option<((Features, Goal), Rules)>,
    legalise: Legalise,

    tail_calls: arm::ExposeTailCalls,
    select: arm::Select,
    write_back: arm::WriteBack,
    constants: arm::ShareConstants,
    allocator: Allocator,
    frame: arm::LowerFrame,
    pairs: arm::PairAccesses,
    branches: arm::TidyBranches,
    exits: arm::DuplicateExits,
    emit: arm::Emit,
}

impl Backend for Arm {
    type Passes = Passes;
    /// With the number of its spill slots.
    type Code = (Code, usize);

    const PROCESSORS: &[&str] = &["cortex-m55", "cortex-m85"];
    const TRIPLE: &str = "thumbv8.1m.main-unknown-none-eabihf";
    const DEFAULT: Option<(&str, &str)> = Some(("thumbv8.1m.main", "cortex-m55"));
    const KEEPS_CALLS: bool = true;
    #[rustfmt::skip]
    const TABLE: &[Row<Self>] = &[
        pass("expand-va-start", Stage::Generic, "Makes `va_start` a plain store",
            |passes: &mut Passes, func, job| passes.va_start.run(func, job.declaration)),
        Row::Optimise,
        pass("expand-atomics", Stage::Generic, "Makes atomic updates loops of exclusive accesses",
            |passes: &mut Passes, func, _| passes.atomics.run(func)),
        pass("legalise", Stage::Generic, "Rewrites the types and operations that the processor lacks", legalise),
        Row::Tidy,
        pass("expose-tail-calls", Stage::Generic, "Copies a return up to each tail call that jumps to it",
            |passes: &mut Passes, func, _| passes.tail_calls.run(func)),
        pass("select", Stage::Generic, "Chooses instructions",
            |passes: &mut Passes, func, job| passes.select.run(func, job.module, &job.backend.0)),
        pass("write-back", Stage::Selected, "Folds the steps of pointers into loads and stores",
            |passes: &mut Passes, func, job| passes.write_back.run(func, &job.backend.0)),
        pass("share-constants", Stage::Selected, "Shares constants and lifts them out of loops",
            |passes: &mut Passes, func, _| passes.constants.run(func)),
        pass("allocate", Stage::Selected, "Spills, assigns registers and leaves SSA", allocate),
        pass("lower-frame", Stage::Lowered, "Lays out the frame, and makes it on the paths that need it",
            |passes: &mut Passes, func, job| passes.frame.run(func, &job.backend.0)),
        pass("pair-accesses", Stage::Lowered, "Merges loads and stores of neighbouring words",
            |passes: &mut Passes, func, _| passes.pairs.run(func)),
        pass("tidy-branches", Stage::Lowered, "Skips empty blocks and makes short arms conditional",
            |passes: &mut Passes, func, job| passes.branches.run(func, &job.backend.0)),
        pass("duplicate-exits", Stage::Lowered, "Replaces jumps to short exits by copies of them",
            |passes: &mut Passes, func, job| passes.exits.run(func, &job.backend.0)),
    ];

    fn isas() -> Vec<&'static Isa> {
        vec![arm::isa()]
    }

    fn new(request: Request, attributes: &Attributes) -> Result<Self> {
        let processor = Processor::from_name(request.processor).unwrap_or_default();
        Subtarget::with_attributes(request.module, attributes, processor, &request.options.features).map(Self)
    }

    fn isa(&self) -> &'static Isa {
        arm::isa()
    }

    fn tuning(&self) -> Tuning {
        match self.0.goal {
            Goal::Speed => Tuning::CPU,
            Goal::Size | Goal::MinimumSize => Tuning { unroll_budget: 0, ..Tuning::CPU },
        }
    }

    fn encode(passes: &mut Passes, func: &mut Function, job: &Job<Self>) -> Result<Self::Code> {
        let code = passes.emit.run(func, job.module, &job.backend.0, job.options.emit == Emit::Assembly)?;
        Ok((code, func.slots.values().filter(|slot| slot.kind == SlotKind::Spill).count()))
    }

    fn object(&self, request: Request, codes: &[(Symbol, Self::Code)]) -> Result<Vec<u8>> {
        self.gather(request, codes)?.elf()
    }

    fn assembly(&self, request: Request, codes: &[(Symbol, Self::Code)]) -> Result<String> {
        self.gather(request, codes)?.assembly()
    }

    fn statistics((code, spills): &Self::Code) -> Vec<(&'static str, u64)> {
        vec![
            ("instructions", code.body.statistics.instructions.into()),
            ("code_bytes", code.body.bytes.len() as u64),
            ("spills", *spills as u64),
            ("stack_bytes", code.body.statistics.stack_bytes.into()),
            ("hardware_loops", code.body.statistics.hardware_loops.into()),
            ("tail_predicated_loops", code.body.statistics.tail_predicated_loops.into()),
        ]
    }
}

impl Arm {
    fn gather<'a>(&self, request: Request<'a>, codes: &'a [(Symbol, (Code, usize))]) -> Result<Object<'a>> {
        let sections =
            Sections { per_function: request.options.function_sections, per_variable: request.options.data_sections };
        Object::new(request.module, codes.iter().map(|(_, (code, _))| code), &self.0, sections)
    }
}

fn legalise(passes: &mut Passes, func: &mut Function, job: &Job<Arm>) -> Result<()> {
    let key = (job.backend.0.features, job.backend.0.goal);
    passes.rules.take_if(|known| known.0 != key);
    let (_, rules) = passes.rules.get_or_insert_with(|| (key, arm::legal_rules(&job.backend.0)));
    passes.legalise.run(func, job.declaration, rules)
}

fn allocate(passes: &mut Passes, func: &mut Function, job: &Job<Arm>) -> Result<()> {
    let target = &job.backend.0;
    if !job.options.verify_each {
        return passes.allocator.run(func, target);
    }
    let before = func.clone();

    Assigner::default().run(func, target)?;
    lanec_regalloc::check(&before, func, target)?;
    Lowerer::default().run(func, target)
}
