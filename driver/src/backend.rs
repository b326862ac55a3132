//! What a family of processors tells the driver. Each file in `targets/` fills this in once.

use crate::{Figure, Options, RuleInfo};
use lanec_ir::{Attributes, Convention, Declaration, Function, Isa, Linkage, Module, Result, Stage, SymbolData};
use lanec_opt::combine::{Combiner, Dialect};

/// One compilation, as a back end sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request<'a> {
    /// One of [`Backend::PROCESSORS`].
    pub processor: &'static str,
    pub module: &'a Module,
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    /// The name of each feature that `attributes` and then the options set, and whether they turn it on.
    pub fn features(&self, attributes: &'a Attributes) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let all =
            attributes.get("target-features").unwrap_or_default().split(',').chain(self.options.features.split(','));
        all.filter_map(|feature| Some((feature.get(1..)?, feature.starts_with('+'))))
    }
}

/// What a pass may consult beside its function.
#[derive(Debug)]
pub(crate) struct Job<'a, B> {
    pub backend: &'a B,
    pub module: &'a Module,
    pub declaration: &'a Declaration,
    pub options: &'a Options,
}

/// A target's own pass. It takes the thread's [`Backend::Passes`].
pub(crate) type Run<B> = fn(&mut <B as Backend>::Passes, &mut Function, &Job<B>) -> Result<()>;

/// A row of a target's pass table.
pub(crate) enum Row<B: Backend> {
    /// The generic optimisations. Inlining comes before the first row, and a callee has been through the rows
    /// up to this one when it is inlined.
    Optimise,
    /// The generic optimisations that keep legalised code legal.
    Tidy,
    Pass {
        name: &'static str,
        summary: &'static str,
        /// The stage that it takes.
        stage: Stage,
        run: Run<B>,
    },
}

/// The row of one of a target's own passes. The same name may stand in several rows.
pub(crate) const fn pass<B: Backend>(name: &'static str, stage: Stage, summary: &'static str, run: Run<B>) -> Row<B> {
    Row::Pass { name, summary, stage, run }
}

/// A family of processors. A value holds the settings for one function: its processor, features and limits.
pub(crate) trait Backend: Sized + 'static {
    /// The passes of one thread, which keep their buffers from one function to the next.
    type Passes: Default + Send;
    /// One finished function.
    type Code: Send;

    /// The names that `--target` takes.
    const PROCESSORS: &[&str];
    /// The triple of an input that states none.
    const TRIPLE: &str;
    /// The processor for an input whose triple starts with the first text, and that names none.
    const DEFAULT: Option<(&str, &str)> = None;
    /// Whether calls stay calls. If not, each is inlined where it can be, and only the entry points and what
    /// they still refer to are compiled.
    const KEEPS_CALLS: bool;
    /// Its passes, in order.
    const TABLE: &[Row<Self>];

    /// All instruction sets that `.lir` may name for this family.
    fn isas() -> Vec<&'static Isa>;

    /// The settings for a function with these attributes. What concerns the whole object is done with the
    /// settings of the first function.
    fn new(request: Request, attributes: &Attributes) -> Result<Self>;

    /// The instruction set, with the intrinsics that the reader may find.
    fn isa(&self) -> &'static Isa;

    /// What the generic optimisations aim for.
    fn tuning(&self) -> lanec_opt::Tuning;

    /// Whether the defined function `symbol` gets code of its own.
    fn compiles(symbol: &SymbolData) -> bool {
        let is_callable = |convention| matches!(convention, Convention::C | Convention::Fast);
        let is_entry = symbol.as_function().is_some_and(|function| !is_callable(function.signature.convention));
        symbol.linkage != Linkage::AvailableExternally && (Self::KEEPS_CALLS || is_entry)
    }

    /// Where calls are inlined: whether `func`, which has been optimised, is called all the same.
    fn stays_apart(_func: &Function, _module: &Module) -> bool {
        false
    }

    /// Turns a function that has been through the whole table into bytes, and text if the options ask for that.
    fn encode(passes: &mut Self::Passes, func: &mut Function, job: &Job<Self>) -> Result<Self::Code>;

    /// Joins the functions, which are in the module's order, and the module's variables into what
    /// [`Options::emit`] asks for.
    fn finish(&self, request: Request, codes: Vec<Self::Code>) -> Result<Finished>;

    /// Frees the buffers of `passes`, and keeps what they have counted or found.
    fn release(passes: &mut Self::Passes);

    /// The rules of its machine combiner, and how often each has fired in `passes`.
    fn rules(_passes: &Self::Passes) -> Vec<RuleInfo> {
        Vec::new()
    }
}

/// What a back end makes of a whole module.
#[derive(Debug)]
pub(crate) struct Finished {
    pub bytes: Vec<u8>,
    /// For each function, `instructions`, `code_bytes`, `spills` and what the target adds. It may be left empty
    /// unless [`Options::statistics`] is set.
    pub figures: Vec<Vec<(&'static str, Figure)>>,
}

/// Spills and assigns registers. Under [`Options::verify_each`], the allocator's checker judges the result.
#[cfg(any(feature = "amdgpu", feature = "r600", feature = "arm"))]
pub(crate) fn assign_registers(
    assigner: &mut lanec_regalloc::Assigner,
    func: &mut Function,
    target: &dyn lanec_regalloc::Target,
    options: &Options,
) -> Result<()> {
    let before = options.verify_each.then(|| func.clone());
    assigner.run(func, target)?;
    before.map_or(Ok(()), |before| lanec_regalloc::check(&before, func, target))
}

/// The rules of `combiner`.
pub(crate) fn rules_of<D: Dialect>(combiner: &Combiner<D>) -> Vec<RuleInfo> {
    combiner.counts().map(|(rule, fired)| RuleInfo { name: rule.name, summary: rule.description, fired }).collect()
}
