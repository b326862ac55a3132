//! The list of passes that one compilation runs: a target's table, with the caller's changes.

use crate::{
    Error, Result,
    backend::{Backend, Row, Run},
};
use lanec_ir::{Function, Module, Stage};
use std::{fmt, sync::Arc};

/// What a pass is called, and what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassInfo {
    /// Its name on the command line.
    pub name: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// The stage of the functions that it takes.
    pub stage: Stage,
}

type CustomRun = Arc<dyn Fn(&mut Function, &Module) -> lanec_ir::Result<()> + Send + Sync>;

/// A pass of the caller's own.
#[derive(Clone)]
pub struct CustomPass {
    info: PassInfo,
    run: CustomRun,
}

impl CustomPass {
    /// The pass that calls `run` on each function, perhaps on several threads at once.
    pub fn new(
        info: PassInfo,
        run: impl Fn(&mut Function, &Module) -> lanec_ir::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { info, run: Arc::new(run) }
    }
}

impl fmt::Debug for CustomPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Skip(String),
    InsertBefore(String, CustomPass),
    InsertAfter(String, CustomPass),
    StopAfter(String),
    Only(Vec<String>),
}

/// Changes to a target's passes, which [`passes`](crate::passes) lists. They are made in order.
///
/// A name that stands in the list several times means all of its places to [`skip`](Self::skip), and the first
/// otherwise. A name that is not in the list fails the compilation with [`Error::Usage`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pipeline(Vec<Edit>);

impl Pipeline {
    /// Leaves out the pass `name`.
    pub fn skip(self, name: &str) -> Self {
        self.with(Edit::Skip(name.to_owned()))
    }

    /// Runs `pass` right before the pass `name`.
    pub fn insert_before(self, name: &str, pass: CustomPass) -> Self {
        self.with(Edit::InsertBefore(name.to_owned(), pass))
    }

    /// Runs `pass` right after the pass `name`.
    pub fn insert_after(self, name: &str, pass: CustomPass) -> Self {
        self.with(Edit::InsertAfter(name.to_owned(), pass))
    }

    /// Leaves out all that follows the pass `name`.
    pub fn stop_after(self, name: &str) -> Self {
        self.with(Edit::StopAfter(name.to_owned()))
    }

    /// Runs exactly these passes, in this order, on every function that has a body.
    pub fn only(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(Edit::Only(names.into_iter().map(Into::into).collect()))
    }

    fn with(mut self, edit: Edit) -> Self {
        self.0.push(edit);
        self
    }
}

pub(crate) enum Action<B: Backend> {
    Inline,
    Generic(&'static lanec_opt::Step),
    Target(Run<B>),
    Custom(CustomRun),
}

pub(crate) struct Step<B: Backend> {
    pub info: PassInfo,
    pub action: Action<B>,
    /// Whether it also runs on a callee before that is inlined.
    pub is_early: bool,
}

impl<B: Backend> Clone for Step<B> {
    fn clone(&self) -> Self {
        let action = match &self.action {
            Action::Inline => Action::Inline,
            Action::Generic(step) => Action::Generic(step),
            Action::Target(run) => Action::Target(*run),
            Action::Custom(run) => Action::Custom(run.clone()),
        };
        Self { action, ..*self }
    }
}

/// The passes of one compilation.
pub(crate) struct Plan<B: Backend> {
    pub steps: Vec<Step<B>>,
    /// Whether the caller listed the passes. Then none is passed over for being of an earlier stage.
    pub is_exact: bool,
}

const INLINE: PassInfo = PassInfo {
    name: "inline",
    summary: "Inlines every call on a GPU, and calls of `alwaysinline` functions elsewhere",
    stage: Stage::Generic,
};

impl<B: Backend> Plan<B> {
    pub fn standard() -> Self {
        let generic = |step: &'static lanec_opt::Step| {
            (PassInfo { name: step.name, summary: step.description, stage: Stage::Generic }, Action::Generic(step))
        };
        let mut steps = vec![Step { info: INLINE, action: Action::Inline, is_early: true }];
        let mut is_early = true;
        for row in B::TABLE {
            let step = |(info, action)| Step { info, action, is_early };
            match *row {
                Row::Optimise => steps.extend(lanec_opt::STEPS.iter().map(generic).map(step)),
                Row::Tidy => steps.extend(lanec_opt::TIDY_STEPS.iter().map(generic).map(step)),
                Row::Pass { name, summary, stage, run } => {
                    steps.push(step((PassInfo { name, summary, stage }, Action::Target(run))))
                }
            }
            is_early &= !matches!(row, Row::Optimise);
        }
        Self { steps, is_exact: false }
    }

    pub fn new(pipeline: &Pipeline) -> Result<Self> {
        let mut plan = Self::standard();
        for edit in &pipeline.0 {
            match edit {
                Edit::Skip(name) => {
                    plan.find(name)?;
                    plan.steps.retain(|step| step.info.name != name);
                }
                Edit::InsertBefore(name, pass) => plan.insert(plan.find(name)?, 0, pass),
                Edit::InsertAfter(name, pass) => plan.insert(plan.find(name)?, 1, pass),
                Edit::StopAfter(name) => plan.steps.truncate(plan.find(name)? + 1),
                Edit::Only(names) => {
                    let step = |name: &String| {
                        let step = plan.steps[plan.find(name)?].clone();
                        Ok(Step { is_early: false, ..step })
                    };
                    plan = Self { steps: names.iter().map(step).collect::<Result<_>>()?, is_exact: true };
                }
            }
        }
        Ok(plan)
    }

    fn find(&self, name: &str) -> Result<usize> {
        let names = || self.steps.iter().map(|step| step.info.name);
        names().position(|known| known == name).ok_or_else(|| Error::unknown_name("pass", name, names()))
    }

    fn insert(&mut self, anchor: usize, distance: usize, pass: &CustomPass) {
        let step =
            Step { info: pass.info, action: Action::Custom(pass.run.clone()), is_early: self.steps[anchor].is_early };
        self.steps.insert(anchor + distance, step);
    }

    /// The steps that a callee goes through before it is inlined, and the rest.
    pub fn split(&self) -> (&[Step<B>], &[Step<B>]) {
        self.steps.split_at(self.steps.iter().take_while(|step| step.is_early).count())
    }

    pub fn inlines(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Inline))
    }
}
