//! What one thread keeps from one function, and from one compilation, to the next.

use crate::{
    RuleInfo,
    backend::{Backend, rules_of},
    input::Readers,
};
use lanec_ir::Function;
use std::{any::Any, fmt};

#[derive(Default)]
pub(crate) struct Worker {
    pub func: Function,
    pub readers: Readers,
    pub optimiser: lanec_opt::Optimiser,
    pub inline: lanec_opt::Inline,
    pub passes: TargetPasses,
    /// The pass that is running.
    pub current: &'static str,
}

/// The [`Backend::Passes`] of the target that was last served.
#[derive(Default)]
pub(crate) struct TargetPasses(Option<Box<dyn Any + Send>>);

impl TargetPasses {
    pub fn of<B: Backend>(&mut self) -> &mut B::Passes {
        self.0.take_if(|passes| !passes.is::<B::Passes>());
        self.0.get_or_insert_with(|| Box::new(B::Passes::default())).downcast_mut().expect("it has this type")
    }
}

impl Worker {
    /// Frees the buffers of all readers and passes.
    pub fn release<B: Backend>(&mut self) {
        self.readers = Readers::default();
        self.optimiser.release();
        B::release(self.passes.of::<B>());
    }

    /// The rules of both combiners, and how often each has fired on this worker.
    pub fn rules<B: Backend>(&mut self) -> Vec<RuleInfo> {
        [rules_of(&self.optimiser.simplify.combiner), B::rules(self.passes.of::<B>())].concat()
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Worker")
    }
}
