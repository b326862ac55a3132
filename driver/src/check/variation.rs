//! Options that take a back end off its usual paths.

use super::Family;
use crate::Options;
use arbitrary::Unstructured;
use lanec_ir::Stage;
use std::fmt;

/// Generic passes on which later ones rely.
const NEEDED_PASSES: [&str; 2] = ["inline", "dead-code"];
/// Parts that a Cortex-M may lack, and limits that firmware sets.
const ARM_FEATURES: [&str; 11] = [
    "-mve",
    "-mve.fp",
    "-fp64",
    "-lob",
    "-mve,-dsp",
    "-mve.fp,-fullfp16",
    "-mve.fp,-vfp2sp",
    "+strict-align",
    "+execute-only",
    "+long-calls",
    "+reserve-r9,+reserve-r10,+reserve-r11",
];

/// Few registers, wide waves, missing features, and code that has not been optimised. It displays as arguments of `lanec`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variation {
    max_vgprs: Option<u32>,
    max_sgprs: Option<u32>,
    features: Vec<&'static str>,
    skipped: Vec<&'static str>,
}

impl Variation {
    /// The variation for `processor` that `input` describes.
    pub fn arbitrary(input: &mut Unstructured<'_>, processor: &str) -> Self {
        let mut among = |options: &[Option<u32>]| input.choose(options).ok().copied().flatten();
        let family = Family::of(processor);
        let is_amdgpu = family == Family::Amdgpu;
        let third = if is_amdgpu { 48 } else { 12 };
        let max_vgprs = among(&[None, None, Some(32), Some(24), Some(third)]).filter(|_| family != Family::Arm);
        let max_sgprs = among(&[None, None, Some(32), Some(48)]).filter(|_| is_amdgpu);
        let is_unusual = input.ratio(1, 3).unwrap_or(false);
        let features = match family {
            Family::Amdgpu if is_unusual => vec!["+wavefrontsize64"],
            Family::Arm if is_unusual => ARM_FEATURES.into_iter().filter(|_| input.ratio(1, 6) == Ok(true)).collect(),
            _ => Vec::new(),
        };
        let passes = crate::passes(Some(processor)).unwrap_or_default();
        let is_run = |name: &&str| passes.iter().any(|pass| pass.name == *name && pass.stage == Stage::Generic);
        let optional = lanec_opt::STEPS.iter().chain(lanec_opt::TIDY_STEPS).map(|step| step.name);
        let mut skipped: Vec<&str> = optional.filter(is_run).filter(|name| !NEEDED_PASSES.contains(name)).collect();
        skipped.sort_unstable();
        skipped.dedup();
        let share = input.choose(&[0, 0, 1, 2]).copied().unwrap_or(0);
        skipped.retain(|_| input.int_in_range(0..=1).unwrap_or(0) < share);
        Self { max_vgprs, max_sgprs, features, skipped }
    }

    /// `options` with this variation.
    pub fn apply(&self, options: &Options) -> Options {
        let features = options.features.split_terminator(',').chain(self.features.iter().copied());
        Options {
            max_vgprs: self.max_vgprs.or(options.max_vgprs),
            max_sgprs: self.max_sgprs.or(options.max_sgprs),
            features: features.collect::<Vec<_>>().join(","),
            pipeline: self.skipped.iter().fold(options.pipeline.clone(), |pipeline, name| pipeline.skip(name)),
            ..options.clone()
        }
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = [
            self.max_vgprs.map(|limit| format!("--max-vgprs {limit}")),
            self.max_sgprs.map(|limit| format!("--max-sgprs {limit}")),
            (!self.features.is_empty()).then(|| format!("--features={}", self.features.join(","))),
            (!self.skipped.is_empty()).then(|| format!("--skip {}", self.skipped.join(","))),
        ];
        arguments.iter().flatten().try_for_each(|argument| write!(f, " {argument}"))
    }
}
