//! AMD GPUs from GCN on.

use crate::{
    Emit, Figure, RuleInfo,
    backend::{Backend, Finished, Job, Request, Row, assign_registers, pass, rules_of},
};
use lanec_amdgpu_isa::Generation;
use lanec_ir::{
    Attributes, Declaration, Error, Function, Isa, Module, Operand, Origin, ParamFlags, Result, Space,
    Stage::{Allocated, Generic, Lowered, Selected},
};
use lanec_isel_amdgpu::{
    BuildFrame, Combine, Fit, ISA, LowerMasks, Machine, Processor, Select, Shape, Target, TidyBranches,
    emit::{self, Code, Emitter, Statistics},
    late::{Clauses, Delays, DualIssue, Hazards, Shrinker, Waits},
    legal_rules,
    schedule::{DeferUses, MergeAccesses, Scheduler},
};
use lanec_opt::{
    DeadCode, Tuning,
    gpu::InferSpaces,
    legalise::{Legalise, Rules},
};
use lanec_regalloc::{Assigner, Lowerer};
use std::sync::OnceLock;

pub(crate) struct Amdgpu(Target);

#[derive(Default)]
pub(crate) struct Passes {
    spaces: InferSpaces,
    legalise: Legalise,
    shape: Shape,
    select: Select,
    dead_code: DeadCode,
    masks: LowerMasks,
    combine: Combine,
    fit: Fit,
    defer_uses: DeferUses,
    merge_accesses: MergeAccesses,
    schedule: Scheduler,
    assign: Assigner,
    lower: Lowerer,
    tidy: TidyBranches,
    frame: BuildFrame,
    shrink: Shrinker,
    dual_issue: DualIssue,
    waits: Waits,
    hazards: Hazards,
    clauses: Clauses,
    delays: Delays,
    emitter: Emitter,
}

impl Amdgpu {
    fn legal_rules(&self) -> &'static Rules {
        static RULES: [OnceLock<Rules>; Generation::ALL.len()] = [const { OnceLock::new() }; _];
        RULES[self.0.generation() as usize].get_or_init(|| legal_rules(self.0.generation()))
    }
}

const INFER_SPACES: Row<Amdgpu> = pass(
    "infer-spaces",
    Generic,
    "Turns flat pointers into those of one address space",
    |passes: &mut Passes, func, job| passes.spaces.run(func, job.declaration),
);

fn assign(passes: &mut Passes, func: &mut Function, job: &Job<Amdgpu>) -> Result<()> {
    assign_registers(&mut passes.assign, func, &Machine::of(func)?, job.options)
}

impl Backend for Amdgpu {
    type Passes = Passes;
    type Code = Code;

    const PROCESSORS: &[&str] = &["gfx900", "gfx1030", "gfx1100", "gfx1201"];
    const TRIPLE: &str = "amdgcn-amd-amdhsa";
    const KEEPS_CALLS: bool = false;
    const TABLE: &[Row<Self>] = &[
        INFER_SPACES,
        Row::Optimise,
        // Promotion has freed the pointers that were kept in slots.
        INFER_SPACES,
        pass(
            "legalise",
            Generic,
            "Rewrites types and operations into those that the processor has",
            |passes: &mut Passes, func, job: &Job<Self>| {
                passes.legalise.run(func, job.declaration, job.backend.legal_rules())
            },
        ),
        Row::Tidy,
        pass(
            "shape",
            Generic,
            "Makes control flow reducible, and orders the blocks for a wave",
            |passes: &mut Passes, func, job| passes.shape.run(func, job.declaration),
        ),
        pass(
            "select",
            Generic,
            "Chooses scalar and vector instructions",
            |passes: &mut Passes, func, job: &Job<Self>| passes.select.run(func, job.module, &job.backend.0),
        ),
        pass("dead-code", Selected, "Removes what nothing uses", |passes: &mut Passes, func, _| {
            passes.dead_code.run(func)
        }),
        pass("defer-uses", Selected, "Lets guarded loads overlap", |passes: &mut Passes, func, _| {
            passes.defer_uses.run(func)
        }),
        pass("lower-masks", Selected, "Turns the branches of lanes into masks", |passes: &mut Passes, func, _| {
            passes.masks.run(func)
        }),
        pass("combine", Selected, "Fuses machine instructions", |passes: &mut Passes, func, job| {
            passes.combine.run(func, job.module)
        }),
        pass("fit", Selected, "Copies the sources that an encoding has no room for", |passes: &mut Passes, func, _| {
            passes.fit.run(func)
        }),
        pass("merge-accesses", Selected, "Joins neighbouring loads and stores", |passes: &mut Passes, func, _| {
            passes.merge_accesses.run(func)
        }),
        pass("schedule", Selected, "Hides latency within the register budget", |passes: &mut Passes, func, _| {
            passes.schedule.run(func)
        }),
        pass("assign", Selected, "Spills, and gives each value a register", assign),
        pass("lower-copies", Allocated, "Turns phis and tuples into moves", |passes: &mut Passes, func, _| {
            passes.lower.run(func, &Machine::of(func)?)
        }),
        pass("tidy-branches", Lowered, "Removes empty blocks and idle mask changes", |passes: &mut Passes, func, _| {
            passes.tidy.run(func)
        }),
        pass(
            "frame",
            Lowered,
            "Gives spills their homes, and sets up private memory",
            |passes: &mut Passes, func, _| passes.frame.run(func),
        ),
        pass("shrink", Lowered, "Picks shorter forms", |passes: &mut Passes, func, _| passes.shrink.run(func)),
        pass("dual-issue", Lowered, "Pairs vector instructions", |passes: &mut Passes, func, _| {
            passes.dual_issue.run(func)
        }),
        pass("waits", Lowered, "Waits for memory where a result is needed", |passes: &mut Passes, func, _| {
            passes.waits.run(func)
        }),
        pass("hazards", Lowered, "Keeps the distances that the hardware needs", |passes: &mut Passes, func, _| {
            passes.hazards.run(func)
        }),
        pass("clauses", Lowered, "Marks runs of memory instructions", |passes: &mut Passes, func, _| {
            passes.clauses.run(func)
        }),
        pass("delays", Lowered, "Tells the hardware of dependent instructions", |passes: &mut Passes, func, _| {
            passes.delays.run(func)
        }),
    ];

    fn isas() -> Vec<&'static Isa> {
        vec![&ISA]
    }

    fn new(request: Request, attributes: &Attributes) -> Result<Self> {
        let processor = Processor::from_name(request.processor);
        let processor = processor.ok_or_else(|| Error::unsupported(Origin::UNKNOWN, "this is no AMDGPU processor"))?;
        let target = request
            .features(attributes)
            .try_fold(Target::new(processor), |target, (name, is_on)| target.with_feature(name, is_on))?;
        target.with_limits(request.options.max_vgprs, request.options.max_sgprs).map(Self)
    }

    fn isa(&self) -> &'static Isa {
        &ISA
    }

    fn tuning(&self) -> Tuning {
        Tuning::GPU
    }

    /// A callee cannot reach a kernel's work-group memory, nor take copies or a list of arguments.
    fn stays_apart(func: &Function, module: &Module) -> bool {
        let Some(Declaration { attributes, signature, .. }) = module[func.symbol].as_function() else { return false };
        let is_shared = |source: &Operand| source.as_symbol().is_some() && source.ty().space() == Space::LOCAL;
        attributes.has("noinline")
            && !signature.variadic
            && !signature.params.iter().any(|param| param.flags.contains(ParamFlags::BYVAL))
            && !func.all_insts().any(|inst| func.sources(inst).iter().any(is_shared))
    }

    fn encode(passes: &mut Passes, func: &mut Function, _: &Job<Self>) -> Result<Code> {
        passes.emitter.run(func)
    }

    fn finish(&self, Request { module, options, .. }: Request, codes: Vec<Code>) -> Result<Finished> {
        let bytes = match options.emit {
            Emit::Assembly => emit::assembly(module, self.0.subtarget, &codes)?.into(),
            _ => emit::link(module, self.0.subtarget, &codes)?,
        };
        let statistics = if options.statistics { emit::statistics(module, &codes) } else { Vec::new() };
        Ok(Finished { bytes, figures: statistics.iter().map(figures).collect() })
    }

    fn release(passes: &mut Passes) {
        passes.combine.combiner.release();
        *passes = Passes { combine: std::mem::take(&mut passes.combine), ..Passes::default() };
    }

    fn rules(passes: &Passes) -> Vec<RuleInfo> {
        rules_of(&passes.combine.combiner)
    }
}

fn figures(of: &Statistics) -> Vec<(&'static str, Figure)> {
    let numbers = [
        ("instructions", of.instructions),
        ("code_bytes", of.code_bytes),
        ("spills", of.spills),
        ("vgprs", of.vgprs),
        ("sgprs", of.sgprs),
        ("scratch_bytes", of.scratch_bytes),
        ("lds_bytes", of.lds_bytes),
        ("waves", of.waves),
    ];
    let limit = ("occupancy_limit", Figure::Text(of.limit.name().into()));
    numbers.into_iter().map(|(name, number)| (name, Figure::Number(number.into()))).chain([limit]).collect()
}
