//! The engine that applies rewrite rules to SSA code, generic or of any machine.
//!
//! ```
//! use lanec_ir::{Builder, Function, Module, Opcode, Type};
//! use lanec_opt::combine::{Combiner, Context, Fired, Rule};
//!
//! fn double_negation(cx: &mut Context<()>) -> Option<Fired> {
//!     let [inner] = cx.made_by(cx.source(0), Opcode::FNEG)?;
//!     cx.replace(inner)
//! }
//! static RULES: &[Rule<()>] = &[lanec_opt::rule!(double_negation, [Opcode::FNEG], "-(-x) -> x")];
//!
//! let mut func = Function::default();
//! let mut builder = Builder::entry(&mut func, &[Type::F32]);
//! let once = builder.unary(Opcode::FNEG, builder.func.params()[0]);
//! let twice = builder.unary(Opcode::FNEG, once);
//! builder.ret(&[twice]);
//!
//! let mut combiner = Combiner::new(RULES);
//! combiner.run(&mut func, &Module::default(), &mut ())?;
//! assert_eq!(func.size(), 2);
//! assert_eq!(combiner.counts().next().map(|(rule, fired)| (rule.name, fired)), Some(("double_negation", 1)));
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! One sweep meets each instruction after the producers of its sources. It tries the opcode's rules until none
//! fires, then looks for an equal instruction that dominates this one. Use counts are exact throughout, so what
//! loses its last use is dropped at once, with all that only it used (C1, C2).

mod context;
mod numbering;
mod rule;
mod usage;

pub use context::{Context, Fired};
pub use numbering::Reach;
pub use rule::{Cue, Opcodes, Rule};

use context::Sweep;
use lanec_ir::{Block, Function, Inst, Module, Result};
use rule::RuleSet;

/// What the rules of one instruction set share, and what the engine must know of that set. `()` has the defaults.
pub trait Dialect {
    /// How far an instruction equal to `inst` may be from it and still reuse its results.
    #[inline]
    fn reach(&self, func: &Function, inst: Inst) -> Reach {
        Reach::of(func, inst)
    }

    /// Whether `inst` changes state that others read unseen, such as a mask of lanes. It then ends a region,
    /// as the end of a block does.
    #[inline]
    fn ends_region(&self, _func: &Function, _inst: Inst) -> bool {
        false
    }

    /// Notes facts about `inst`, which stays in `block`. It is called again if the instruction loses flags
    /// by merging with another, or if a later rule changes it.
    #[inline]
    fn learn(&mut self, _func: &Function, _block: Block, _inst: Inst) {}

    /// Comes before the rules for `inst` in a sweep that [passes over](Combiner::run_since) other instructions, of
    /// which [`learn`](Self::learn) has not been told.
    #[inline]
    fn catch_up(&mut self, _func: &Function, _inst: Inst) {}
}

impl Dialect for () {}

/// Applies a table of rules, numbers values and drops what is unused.
#[derive(Debug)]
pub struct Combiner<D: 'static> {
    rules: RuleSet<D>,
    sweep: Sweep,
}

impl<D: Dialect> Combiner<D> {
    /// A combiner with these rules. Those of one opcode are tried in the order given.
    pub fn new<'r>(rules: impl IntoIterator<Item = &'r Rule<D>>) -> Self {
        let mut combiner = Self { rules: RuleSet::default(), sweep: Sweep::default() };
        rules.into_iter().for_each(|&rule| combiner.add(rule));
        combiner
    }

    /// Adds a rule, which is tried after those that are there.
    pub fn add(&mut self, rule: Rule<D>) {
        self.rules.add(rule);
    }

    /// Keeps only the rules that `keep` accepts.
    pub fn retain(&mut self, keep: impl FnMut(&Rule<D>) -> bool) {
        self.rules.retain(keep);
    }

    /// Each rule, and how often it has fired.
    pub fn counts(&self) -> impl Iterator<Item = (&Rule<D>, u64)> {
        self.rules.counts()
    }

    /// Frees its buffers.
    pub fn release(&mut self) {
        self.sweep = Sweep::default();
    }

    /// Sweeps once over `func`, which is generic or selected.
    pub fn run(&mut self, func: &mut Function, module: &Module, dialect: &mut D) -> Result<()> {
        self.run_since(func, module, dialect, 0)
    }

    /// As [`run`](Self::run), for a function that was last combined when its [`inst_bound`](Function::inst_bound)
    /// was `bound`. It is quicker, since it passes over older instructions unless a source of theirs has changed.
    pub fn run_since(&mut self, func: &mut Function, module: &Module, dialect: &mut D, bound: usize) -> Result<()> {
        crate::expect_ssa(func, "combine")?;
        Context::new(func, module, dialect, &mut self.rules, &mut self.sweep).sweep(bound);
        Ok(())
    }
}
