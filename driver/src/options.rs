//! What a caller asks of a compilation.

use crate::Pipeline;
use lanec_ir::{Function, Module};
use std::{fmt, sync::Arc, time::Duration};

/// What a compilation gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// An ELF object.
    #[default]
    Object,
    /// Assembly text.
    Assembly,
    /// The `.lir` text that the last pass leaves.
    Ir,
}

/// Where Arm code passes floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAbi {
    /// In core registers.
    Soft,
    /// In floating-point registers.
    Hard,
}

/// The settings of one compilation. Start from [`Options::default`] or [`Options::for_target`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// One of [`processors`](crate::processors). Without one, the input's `target-cpu` or triple decides.
    pub target: Option<String>,
    /// Features to add or take away after the input's own, in LLVM's spelling: `+cumode,-mve`.
    pub features: String,
    /// A triple in place of the input's. On Arm it picks the float ABI.
    pub triple: Option<String>,
    /// On Arm, the float ABI in place of the triple's.
    pub float_abi: Option<FloatAbi>,
    /// What to write.
    pub emit: Emit,
    /// The most threads that compile functions. With 0 or 1, only the caller's does.
    pub threads: usize,
    /// The most vector registers that a GPU kernel may use.
    pub max_vgprs: Option<u32>,
    /// The most scalar registers that an AMDGPU kernel may use.
    pub max_sgprs: Option<u32>,
    /// On Arm, gives each function a section of its own.
    pub function_sections: bool,
    /// On Arm, gives each variable a section of its own.
    pub data_sections: bool,
    /// The SPIR-V entry point to compile, where a module has several.
    pub entry: Option<String>,
    /// Values for SPIR-V specialisation constants by their ids, such as `64`, `-1`, `0.5` or `true`.
    pub specialisations: Vec<(u32, String)>,
    /// Fills [`Output::functions`](crate::Output::functions).
    pub statistics: bool,
    /// Changes to the target's passes.
    pub pipeline: Pipeline,
    /// Runs the verifier, and the target's own checks, after each pass.
    pub verify_each: bool,
    /// Sees each function after each pass.
    pub observer: Option<Observer>,
}

impl Options {
    /// The default options for one processor.
    pub fn for_target(processor: &str) -> Self {
        Self { target: Some(processor.to_owned()), ..Self::default() }
    }
}

/// One pass has run on one function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The name of the pass; or `read`, `inline` or `encode`.
    pub pass: &'static str,
    /// What the pass left.
    pub function: &'a Function,
    /// The module of the function.
    pub module: &'a Module,
    /// How long the pass took.
    pub time: Duration,
}

/// A callback for each [`Event`]. It runs on the thread that compiles the function.
#[derive(Clone)]
pub struct Observer(Arc<dyn Fn(Event) + Send + Sync>);

impl Observer {
    /// The observer that calls `observe`.
    pub fn new(observe: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(observe))
    }

    /// Calls it, as another observer that wraps it may.
    pub fn observe(&self, event: Event) {
        self.0(event);
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}
