//! What one function may use and must honour: the processor, its features and the function's attributes.

use lanec_arm_isa::{Traits, reg};
use lanec_ir::{Attributes, Error, Module, Origin, Result};

/// A processor that the back end knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Processor {
    /// The Cortex-M55.
    #[default]
    CortexM55,
    /// The Cortex-M85.
    CortexM85,
}

impl Processor {
    /// Every processor.
    pub const ALL: [Processor; 2] = [Processor::CortexM55, Processor::CortexM85];

    /// Its name, as LLVM spells it.
    pub fn name(self) -> &'static str {
        match self {
            Processor::CortexM55 => "cortex-m55",
            Processor::CortexM85 => "cortex-m85",
        }
    }

    /// The processor of this name.
    pub fn from_name(name: &str) -> Option<Processor> {
        Processor::ALL.into_iter().find(|processor| processor.name() == name)
    }
}

bitflags::bitflags! {
    /// The optional parts of the architecture, and restrictions on the code.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u16 {
        /// The DSP extension.
        const DSP = 1;
        /// The floating-point registers, with their loads, stores and moves.
        const FP_REGISTERS = 1 << 1;
        /// Half-precision arithmetic.
        const FP16 = 1 << 2;
        /// Single-precision arithmetic, and conversion to and from half precision.
        const FP32 = 1 << 3;
        /// Double-precision arithmetic.
        const FP64 = 1 << 4;
        /// Integer MVE, and the long shifts.
        const MVE = 1 << 5;
        /// Floating-point MVE.
        const MVE_FP = 1 << 6;
        /// Low-overhead loops.
        const LOOPS = 1 << 7;
        /// Every access is aligned to its size.
        const STRICT_ALIGN = 1 << 8;
        /// Code is never read as data, so it holds no literals or tables.
        const EXECUTE_ONLY = 1 << 9;
        /// Calls go through a register, and so reach any address.
        const LONG_CALLS = 1 << 10;
    }
}

impl Features {
    const FPU: Features = Features::FP16.union(Features::FP32).union(Features::FP64).union(Features::MVE_FP);
    const VECTORS: Features = Features::MVE.union(Features::MVE_FP);
    const FLOAT_BANK: Features = Features::FPU.union(Features::VECTORS).union(Features::FP_REGISTERS);
    const DEFAULT: Features = Features::FLOAT_BANK.union(Features::DSP).union(Features::LOOPS);

    /// What `+name` turns on and what `-name` turns off, each with all that follows from it.
    fn named(name: &str) -> Option<(Features, Features)> {
        let single = Features::FP32 | Features::FP_REGISTERS;
        let integer_vectors = Features::MVE | Features::DSP | Features::FP_REGISTERS;
        let alone = |feature| (feature, feature);
        Some(match name {
            "dsp" => (Features::DSP, Features::DSP | Features::VECTORS),
            "fpregs" => (Features::FP_REGISTERS, Features::FLOAT_BANK),
            "vfp2sp" | "vfp3d16sp" | "vfp4d16sp" | "fp-armv8d16sp" | "fp16" => (single, Features::FPU),
            "vfp2" | "vfp3d16" | "vfp4d16" | "fp-armv8d16" | "fp64" => (single | Features::FP64, Features::FP64),
            "fpregs64" => (Features::FP_REGISTERS, Features::FP64),
            "fullfp16" => (single | Features::FP16, Features::FP16 | Features::MVE_FP),
            "fpregs16" => (Features::FP_REGISTERS, Features::FP16 | Features::VECTORS),
            "mve" => (integer_vectors, Features::VECTORS),
            "mve.fp" => (integer_vectors | single | Features::FP16 | Features::MVE_FP, Features::MVE_FP),
            "lob" => alone(Features::LOOPS),
            "strict-align" => alone(Features::STRICT_ALIGN),
            "execute-only" => alone(Features::EXECUTE_ONLY),
            "long-calls" => alone(Features::LONG_CALLS),
            _ => return None,
        })
    }

    /// Whether an operation with these traits may be used.
    pub fn allow(self, traits: Traits) -> bool {
        let needs = [
            (Traits::DSP, Features::DSP),
            (Traits::FP_REGISTERS, Features::FP_REGISTERS),
            (Traits::FP, Features::FP32),
            (Traits::MVE, Features::MVE),
            (Traits::MVE_FP, Features::MVE_FP),
        ];
        needs.into_iter().all(|(wanted, feature)| !traits.contains(wanted) || self.contains(feature))
    }
}

/// Features that every supported processor has, and that code cannot do without.
const REQUIRED: &[&str] = &["armv8.1-m.main", "v8.1m.main", "v8m.main", "thumb-mode", "thumb2", "hwdiv", "mclass"];

/// Features that only permit instructions which the back end never chooses.
const HARMLESS: &[&str] = &["ras", "8msecext", "trustzone", "pacbti", "cde", "armv8-m.main", "soft-float-abi"];

/// Attributes that ask for protection or a convention that the back end cannot give, with the values that ask nothing.
const REFUSED_ATTRIBUTES: &[(&str, &[&str])] = &[
    ("ssp", &[]),
    ("sspstrong", &[]),
    ("sspreq", &[]),
    ("safestack", &[]),
    ("shadowcallstack", &[]),
    ("split-stack", &[]),
    ("probe-stack", &[]),
    ("strictfp", &[]),
    ("save-fp", &[]),
    ("cmse_nonsecure_entry", &[]),
    ("patchable-function-entry", &["0"]),
    ("instrument-function-entry-inlined", &[]),
    ("sign-return-address", &["none"]),
    ("branch-target-enforcement", &["false"]),
    ("zero-call-used-regs", &["skip"]),
];

/// What a function's code should favour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Speed.
    #[default]
    Speed,
    /// Size, where that costs little speed (`optsize`).
    Size,
    /// Size at any cost (`minsize`).
    MinimumSize,
}

/// When `r7` points at a frame record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FramePointer {
    /// Only where the frame's shape needs it.
    #[default]
    WhereNeeded,
    /// In every function that has a frame.
    NonLeaf,
    /// In every function.
    Always,
}

/// All that the passes need to know of the machine and of one function's attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subtarget {
    /// The processor.
    pub processor: Processor,
    /// What it has, and what the code must avoid.
    pub features: Features,
    /// Whether floats and vectors are passed in floating-point registers by default.
    pub hard_float: bool,
    /// The core registers that the code must leave alone, one bit each.
    pub reserved: u16,
    /// What to favour.
    pub goal: Goal,
    /// When to keep a frame record.
    pub frame_pointer: FramePointer,
    /// Whether the stack may be only 4-aligned on entry, as in an interrupt handler.
    pub realigns_stack: bool,
    /// Whether an unwinder must be able to pass through the function.
    pub unwinds: bool,
    /// Whether the function has no prologue or epilogue.
    pub naked: bool,
}

impl Subtarget {
    /// `processor` with everything that it can have, and the hard-float convention.
    pub fn new(processor: Processor) -> Subtarget {
        Subtarget {
            processor,
            features: Features::DEFAULT,
            hard_float: true,
            reserved: 0,
            goal: Goal::Speed,
            frame_pointer: FramePointer::WhereNeeded,
            realigns_stack: false,
            unwinds: false,
            naked: false,
        }
    }

    /// The subtarget of a function of `module` with these attributes. `features`, such as `+strict-align,-mve`, follow
    /// its own.
    pub fn with_attributes(
        module: &Module,
        attributes: &Attributes,
        processor: Processor,
        features: &str,
    ) -> Result<Subtarget> {
        let mut subtarget = Subtarget::new(processor);
        subtarget.hard_float = !module.triple.ends_with("eabi");
        subtarget.unwinds = !attributes.has("nounwind") || attributes.has("uwtable");
        subtarget.apply_features(attributes.get("target-features").unwrap_or(""))?;
        subtarget.apply_features(features)?;
        for (name, value) in attributes.iter() {
            subtarget.apply_attribute(name, value)?;
        }
        if module.flags.get("PIC Level").is_some_and(|level| level != "0") {
            return Err(refusal("position-independent code is not supported"));
        }
        Ok(subtarget)
    }

    /// Whether all of `features` are there.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Applies a list of features in LLVM's spelling.
    pub fn apply_features(&mut self, list: &str) -> Result<()> {
        for feature in list.split(',').map(str::trim).filter(|feature| !feature.is_empty()) {
            let (on, name) =
                feature.strip_prefix('-').map_or((true, feature.trim_start_matches('+')), |name| (false, name));
            match (Features::named(name), on) {
                (Some((implied, _)), true) => self.features |= implied,
                (Some((_, dependent)), false) => self.features -= dependent,
                (None, _) if name.starts_with("reserve-r") => self.reserve(name, on)?,
                (None, true) if name == "soft-float" => self.use_soft_float(),
                (None, true) if REQUIRED.contains(&name) || HARMLESS.contains(&name) || name.starts_with("cdecp") => {}
                (None, false) if !REQUIRED.contains(&name) => {}
                (None, _) => {
                    return Err(refusal(format!(
                        "the feature `{feature}` is not supported on {}",
                        self.processor.name()
                    )));
                }
            }
        }
        Ok(())
    }

    fn use_soft_float(&mut self) {
        self.features -= Features::FLOAT_BANK;
        self.hard_float = false;
    }

    fn reserve(&mut self, feature: &str, on: bool) -> Result<()> {
        let number =
            feature.trim_start_matches("reserve-r").parse::<u8>().ok().filter(|number| (8..reg::IP).contains(number));
        let number =
            number.ok_or_else(|| refusal(format!("`{feature}` is not supported: r8 to r11 can be reserved")))?;
        self.reserved = self.reserved & !(1 << number) | u16::from(on) << number;
        Ok(())
    }

    fn apply_attribute(&mut self, name: &str, value: &str) -> Result<()> {
        match (name, value) {
            ("optsize", _) => self.goal = self.goal.max(Goal::Size),
            ("minsize", _) => self.goal = Goal::MinimumSize,
            ("frame-pointer", "all") => self.frame_pointer = FramePointer::Always,
            ("frame-pointer", "non-leaf" | "non-leaf-no-reserve" | "reserved") => {
                self.frame_pointer = FramePointer::NonLeaf
            }
            ("interrupt" | "stackrealign" | "alignstack", _) => self.realigns_stack = true,
            ("naked", _) => self.naked = true,
            ("use-soft-float", "true") => self.use_soft_float(),
            _ if REFUSED_ATTRIBUTES.iter().any(|(refused, idle)| *refused == name && !idle.contains(&value)) => {
                return Err(refusal(format!("the function attribute `{name}` is not supported")));
            }
            _ => {}
        }
        Ok(())
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::unsupported(Origin::UNKNOWN, message)
}
