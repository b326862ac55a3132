//! The families of processors in this build, and which of them an input is for.

#[cfg(feature = "amdgpu")]
mod amdgpu;
#[cfg(feature = "arm")]
mod arm;
mod generic;
#[cfg(feature = "r600")]
mod r600;

use crate::{
    Error, Options, Output, PassInfo, Result, RuleInfo,
    backend::{Backend, Request},
    input::Bodies,
    pipeline::Plan,
    session,
    worker::Worker,
};
use lanec_ir::{Function, Isa, Module, Origin};

/// A [`Backend`] without its types.
pub(crate) struct Target {
    processors: &'static [&'static str],
    pub triple: &'static str,
    default: Option<(&'static str, &'static str)>,
    isas: fn() -> Vec<&'static Isa>,
    passes: fn() -> Vec<PassInfo>,
    rules: fn() -> Vec<RuleInfo>,
    pub transform: fn(Request, &Bodies, &mut Vec<Worker>) -> Result<Vec<Function>>,
    pub compile: fn(Request, &Bodies, &mut Vec<Worker>) -> Result<Output>,
}

impl Target {
    const fn of<B: Backend>() -> Self {
        Self {
            processors: B::PROCESSORS,
            triple: B::TRIPLE,
            default: B::DEFAULT,
            isas: B::isas,
            passes: || Plan::<B>::standard().steps.iter().map(|step| step.info).collect(),
            rules: || Worker::default().rules::<B>(),
            transform: session::transform::<B>,
            compile: session::compile::<B>,
        }
    }
}

static TARGETS: &[Target] = &[
    #[cfg(feature = "amdgpu")]
    Target::of::<amdgpu::Amdgpu>(),
    #[cfg(feature = "r600")]
    Target::of::<r600::R600>(),
    #[cfg(feature = "arm")]
    Target::of::<arm::Arm>(),
];

/// What stands in where no processor is known.
pub(crate) const NONE: (&Target, &str) = (&Target::of::<generic::Generic>(), "generic");

/// The processors that this build compiles for.
pub fn processors() -> impl Iterator<Item = &'static str> {
    TARGETS.iter().flat_map(|target| target.processors).copied()
}

/// The passes for `processor` in the order in which they run, or without one those that need no target.
pub fn passes(processor: Option<&str>) -> Result<Vec<PassInfo>> {
    Ok((processor.map(named).transpose()?.unwrap_or(NONE).0.passes)())
}

/// The rules of the generic combiner, then those of the machine combiner for `processor`.
pub fn rules(processor: Option<&str>) -> Result<Vec<RuleInfo>> {
    Ok((processor.map(named).transpose()?.unwrap_or(NONE).0.rules)())
}

pub(crate) fn isas() -> Vec<&'static Isa> {
    TARGETS.iter().flat_map(|target| (target.isas)()).collect()
}

pub(crate) fn named(name: &str) -> Result<(&'static Target, &'static str)> {
    let find = |target: &'static Target| Some((target, *target.processors.iter().find(|&&known| known == name)?));
    TARGETS.iter().find_map(find).ok_or_else(|| Error::unknown_name("target", name, processors()))
}

/// The target and processor that the options name, or else the input's `target-cpu` or triple.
pub(crate) fn choose(module: &Module, options: &Options) -> Result<Option<(&'static Target, &'static str)>> {
    if let Some(name) = &options.target {
        return named(name).map(Some);
    }
    let stated = module.symbols.values().find_map(|data| {
        let processor = data.as_function().filter(|function| function.has_body)?.attributes.get("target-cpu");
        Some((processor.filter(|&name| name != "generic")?, data.origin))
    });
    let implied =
        TARGETS.iter().filter_map(|target| target.default).find(|(prefix, _)| module.triple.starts_with(prefix));
    let find =
        |(name, origin)| named(name).map_err(|error| lanec_ir::Error::unsupported(origin, error.to_string()).into());
    stated.or(implied.map(|(_, name)| (name, Origin::UNKNOWN))).map(find).transpose()
}
