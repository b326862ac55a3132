//! Cortex-M55 and Cortex-M85.

use crate::backend::{Backend, Finished, Job, Request, Row, assign_registers, pass};
use crate::{Emit, Figure};
use lanec_ir::{Attributes, Function, Isa, Result, SlotKind, Stage};
use lanec_isel_arm_mve::{self as arm, Code, Features, Goal, Object, Processor, Sections, Subtarget, mve};
use lanec_opt::Tuning;
use lanec_opt::legalise::{Legalise, Rules};
use lanec_regalloc::{Assigner, Lowerer};

pub(crate) struct Arm(Subtarget);

#[derive(Default)]
pub(crate) struct Passes {
    stack: arm::ExpandStack,
    roots: arm::InlineRoots,
    atomics: arm::ExpandAtomics,
    /// The legaliser's rules for the last function, and what they depend on.
    rules: Option<((Features, Goal), Rules)>,
    legalise: Legalise,

    tail_calls: arm::ExposeTailCalls,
    select: arm::Select,
    write_back: arm::WriteBack,
    constants: arm::ShareConstants,
    assigner: Assigner,
    lowerer: Lowerer,
    frame: arm::LowerFrame,
    pairs: arm::PairAccesses,
    branches: arm::TidyBranches,
    placement: arm::PlaceBlocks,
    emit: arm::Emit,
    mve: VectorPasses,
}

#[derive(Default)]
struct VectorPasses {
    scalar_loops: mve::FoldScalarLoops,
    lower: mve::LowerVectors,
    remainders: mve::FoldRemainders,
    bulk: mve::ExpandBulk,
    loops: mve::HardwareLoops,
    steps: mve::PlaceSteps,
    schedule: mve::ScheduleBeats,
    reschedule: mve::RescheduleBeats,
    share: mve::ShareVectors,
    tails: mve::PredicateTails,
    predicates: mve::OrderPredicates,
    starts: mve::FuseLoopStarts,
    finish: mve::FinishLoops,
    blocks: mve::FormVptBlocks,
    /// Whether the function at hand is known to have no vector instruction.
    is_scalar: bool,
    /// What has become of the loops of the function at hand.
    reports: Vec<mve::LoopReport>,
}

impl VectorPasses {
    fn if_vectors(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.is_scalar { Ok(()) } else { run(self) }
    }
}

impl Backend for Arm {
    type Passes = Passes;
    /// With the number of its spill slots, and what became of its loops.
    type Code = (Code, usize, Vec<mve::LoopReport>);

    const PROCESSORS: &[&str] = &["cortex-m55", "cortex-m85"];
    const TRIPLE: &str = "thumbv8.1m.main-unknown-none-eabihf";
    const DEFAULT: Option<(&str, &str)> = Some(("thumbv8.1m.main", "cortex-m55"));
    const KEEPS_CALLS: bool = true;
    #[rustfmt::skip]
    const TABLE: &[Row<Self>] = &[
        pass("expand-stack", Stage::Generic, "Makes `va_start` a plain store, and aligns slots to words",
            |passes: &mut Passes, func, job| passes.stack.run(func, job.declaration)),
        pass("inline-roots", Stage::Generic, "Calls `sqrtf` and `sqrt` only for arguments below zero",
            |passes: &mut Passes, func, job| passes.roots.run(func, job.module, &job.backend.0)),
        Row::Optimise,
        pass("expand-atomics", Stage::Generic, "Makes atomic updates loops of exclusive accesses",
            |passes: &mut Passes, func, _| passes.atomics.run(func)),
        pass("fold-scalar-loops", Stage::Generic, "Makes one loop of a vector loop and its scalar remainder",
            |passes: &mut Passes, func, job| passes.mve.scalar_loops.run(func, &job.backend.0).map(drop)),
        pass("lower-vectors", Stage::Generic, "Reads MVE intrinsics, and finds the vector idioms that are instructions",
            |passes: &mut Passes, func, job| passes.mve.lower.run(func, &job.backend.0).map(drop)),
        pass("fold-remainders", Stage::Generic, "Makes one loop of a vector loop and its remainder",
            |passes: &mut Passes, func, _| passes.mve.remainders.run(func).map(drop)),
        pass("expand-bulk", Stage::Generic, "Makes small copies and fills predicated loops",
            |passes: &mut Passes, func, job| passes.mve.bulk.run(func, job.declaration, &job.backend.0)),
        pass("legalise", Stage::Generic, "Rewrites the types and operations that the processor lacks", legalise),
        Row::Tidy,
        pass("expose-tail-calls", Stage::Generic, "Copies a return up to each tail call that jumps to it",
            |passes: &mut Passes, func, _| passes.tail_calls.run(func)),
        pass("hardware-loops", Stage::Generic, "Gives counted loops to the loop counter", hardware_loops),
        pass("select", Stage::Generic, "Chooses instructions",
            |passes: &mut Passes, func, job| passes.select.run(func, job.module, &job.backend.0)),
        pass("share-constants", Stage::Selected, "Shares constants and lifts them out of loops",
            |passes: &mut Passes, func, _| passes.constants.run(func)),
        pass("share-vectors", Stage::Selected, "Shares splats and lifts them out of loops",
            |passes: &mut Passes, func, _| passes.mve.share.run(func).map(|vectors| passes.mve.is_scalar = !vectors)),
        pass("predicate-tails", Stage::Selected, "Lets the loop counter turn off the lanes past the last element",
            |passes: &mut Passes, func, _| passes.mve.tails.run(func, &mut passes.mve.reports)),
        pass("order-predicates", Stage::Selected, "Keeps one predicate live at a time",
            |passes: &mut Passes, func, _| passes.mve.if_vectors(|mve| mve.predicates.run(func))),
        pass("write-back", Stage::Selected, "Folds the steps of pointers into loads and stores",
            |passes: &mut Passes, func, job| passes.write_back.run(func, &job.backend.0)),
        pass("place-vector-steps", Stage::Selected, "Places the steps of vector loops where they cost no copy",
            |passes: &mut Passes, func, _| passes.mve.if_vectors(|mve| mve.steps.run(func))),
        pass("schedule-beats", Stage::Selected, "Orders vector loops so that beats overlap",
            |passes: &mut Passes, func, _| passes.mve.if_vectors(|mve| mve.schedule.run(func))),
        pass("fuse-loop-starts", Stage::Selected, "Joins each test for no turns to the start of its loop",
            |passes: &mut Passes, func, _| passes.mve.starts.run(func)),
        pass("allocate", Stage::Selected, "Spills, and assigns registers", allocate),
        pass("leave-ssa", Stage::Allocated, "Turns phis and tuples into copies",
            |passes: &mut Passes, func, job| passes.lowerer.run(func, &job.backend.0)),
        pass("lower-frame", Stage::Lowered, "Lays out the frame, and makes it on the paths that need it",
            |passes: &mut Passes, func, job| passes.frame.run(func, &job.backend.0)),
        pass("pair-accesses", Stage::Lowered, "Merges loads and stores of neighbouring words",
            |passes: &mut Passes, func, _| passes.pairs.run(func)),
        pass("tidy-branches", Stage::Lowered, "Skips empty blocks and makes short arms conditional",
            |passes: &mut Passes, func, job| passes.branches.run(func, &job.backend.0)),
        pass("place-blocks", Stage::Lowered, "Orders the blocks so that the commonest edges fall through",
            |passes: &mut Passes, func, job| passes.placement.run(func, &job.backend.0)),
        pass("finish-loops", Stage::Lowered, "Fits hardware loops to the copies and the layout around them",
            |passes: &mut Passes, func, _| passes.mve.finish.run(func)),
        pass("reschedule-beats", Stage::Lowered, "Orders vector loops again, with their copies and spills",
            |passes: &mut Passes, func, _| passes.mve.if_vectors(|mve| mve.reschedule.run(func))),
        pass("form-vpt-blocks", Stage::Lowered, "Opens a block for each run of predicated instructions",
            |passes: &mut Passes, func, _| passes.mve.if_vectors(|mve| mve.blocks.run(func))),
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
            Goal::Size | Goal::MinimumSize => Tuning { unroll_budget: 0, rotated_size: 0, ..Tuning::CPU },
        }
    }

    fn release(passes: &mut Passes) {
        let Passes { rules, mve: VectorPasses { is_scalar, reports, .. }, .. } = std::mem::take(passes);
        (passes.rules, passes.mve.is_scalar, passes.mve.reports) = (rules, is_scalar, reports);
    }

    fn encode(passes: &mut Passes, func: &mut Function, job: &Job<Self>) -> Result<Self::Code> {
        let code = passes.emit.run(func, job.module, &job.backend.0, job.options.emit == Emit::Assembly)?;
        mve::LoopReport::settle(&mut passes.mve.reports, &code);
        Ok((
            code,
            func.slots.values().filter(|slot| slot.kind == SlotKind::Spill).count(),
            std::mem::take(&mut passes.mve.reports),
        ))
    }

    fn finish(&self, Request { module, options, .. }: Request, codes: Vec<Self::Code>) -> Result<Finished> {
        let sections = Sections { per_function: options.function_sections, per_variable: options.data_sections };
        let object = Object::new(module, codes.iter().map(|(code, ..)| code), &self.0, sections)?;
        let bytes = if options.emit == Emit::Assembly { object.assembly()?.into() } else { object.elf()? };
        Ok(Finished { bytes, figures: codes.iter().filter(|_| options.statistics).map(figures).collect() })
    }
}

fn figures((Code { body, .. }, spills, loops): &<Arm as Backend>::Code) -> Vec<(&'static str, Figure)> {
    let numbers = [
        ("instructions", body.statistics.instructions),
        ("code_bytes", body.bytes.len() as u32),
        ("spills", *spills as u32),
        ("stack_bytes", body.statistics.stack_bytes),
        ("hardware_loops", body.statistics.hardware_loops),
        ("tail_predicated_loops", body.statistics.tail_predicated_loops),
    ];
    let remarks = loops.iter().map(|report| crate::Remark {
        origin: report.origin,
        text: report.to_string(),
        obstacle: report.obstacle.map(|(_, origin)| origin),
    });
    let remarks = ("loops", Figure::Remarks(remarks.collect()));
    numbers.into_iter().map(|(name, number)| (name, Figure::Number(number.into()))).chain([remarks]).collect()
}

fn legalise(passes: &mut Passes, func: &mut Function, job: &Job<Arm>) -> Result<()> {
    let key = (job.backend.0.features, job.backend.0.goal);
    passes.rules.take_if(|known| known.0 != key);
    let (_, rules) = passes.rules.get_or_insert_with(|| (key, arm::legal_rules(&job.backend.0)));
    passes.legalise.run(func, job.declaration, rules)
}

fn hardware_loops(passes: &mut Passes, func: &mut Function, job: &Job<Arm>) -> Result<()> {
    // A function that failed has left its reports behind.
    passes.mve.reports.clear();
    passes.mve.loops.run(func, &job.backend.0, &mut passes.mve.reports)
}

fn allocate(passes: &mut Passes, func: &mut Function, job: &Job<Arm>) -> Result<()> {
    assign_registers(&mut passes.assigner, func, &job.backend.0, job.options)
}
