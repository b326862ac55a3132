//! One module's way through one target: which functions are compiled, on which threads, and by what loop.

use crate::{
    Error, Event, FunctionStatistics, Output, Result, RuleInfo,
    backend::{Backend, Job, Request},
    inlining::{self, Callees},
    input::Bodies,
    pipeline::{Action, Plan, Step},
    threads::share_out,
    worker::Worker,
};
use lanec_ir::{Attributes, Declaration, EntityRef, Function, Stage, Symbol, SymbolData};
use std::{
    cmp::Reverse,
    mem,
    panic::{self, AssertUnwindSafe},
    time::Instant,
};

/// Starting a thread costs about as much as compiling this many instructions.
const INSTRUCTIONS_PER_THREAD: usize = 500;

/// Past this many instructions, each pass of the target hands its memory on to the next. Otherwise a function would need
/// the sum of their buffers, not the largest.
const LARGE_FUNCTION: usize = 8_000;

pub(crate) struct Session<'a, B: Backend> {
    pub request: Request<'a>,
    pub plan: Plan<B>,
    bodies: &'a Bodies<'a>,
}

/// One function that has been through the passes.
struct Done<T> {
    symbol: Symbol,
    product: T,
    /// The functions that it still refers to, where only those are compiled.
    references: Vec<Symbol>,
    rules: Vec<RuleInfo>,
}

/// Runs the passes on each function that the target compiles, and gives what they leave.
pub(crate) fn transform<B: Backend>(
    request: Request,
    bodies: &Bodies,
    workers: &mut Vec<Worker>,
) -> Result<Vec<Function>> {
    let functions = Session::<B>::new(request, bodies)?.all(workers, |worker, _| Ok(mem::take(&mut worker.func)))?;
    Ok(functions.into_iter().map(|done| done.product).collect())
}

/// Runs the passes on each function that the target compiles, encodes it, and writes the object or its text.
pub(crate) fn compile<B: Backend>(request: Request, bodies: &Bodies, workers: &mut Vec<Worker>) -> Result<Output> {
    let session = Session::<B>::new(request, bodies)?;
    let done = session.all(workers, |worker, job| {
        session.timed("encode", worker, |worker| B::encode(worker.passes.of::<B>(), &mut worker.func, job))
    });
    let mut done = done.map_err(|error| match (error, bodies) {
        #[cfg(feature = "llvm")]
        (Error::Input(error), Bodies::Llvm(bodies)) => bodies.explain(request.module, error).into(),
        (other, _) => other,
    })?;
    let _span = tracing::info_span!("write").entered();
    done.sort_by_key(|done| layout_key(&request.module[done.symbol]));
    let backend = match done.first() {
        Some(first) => session.backend(first.symbol)?,
        None => B::new(request, &Attributes::default())?,
    };
    let (codes, others): (_, Vec<_>) = done.into_iter().map(|done| (done.product, (done.symbol, done.rules))).unzip();
    let finished = backend.finish(request, codes)?;
    let mut functions: Vec<_> =
        others.into_iter().zip(finished.figures).filter(|_| request.options.statistics).collect();
    functions.sort_unstable_by_key(|&((symbol, _), _)| symbol);
    let statistics =
        |((symbol, rules), figures)| FunctionStatistics { name: request.module[symbol].name.clone(), figures, rules };
    Ok(Output { bytes: finished.bytes, functions: functions.into_iter().map(statistics).collect() })
}

/// Functions lie in the order of their names, so that moving one in the input changes no byte. Those that name a section
/// keep their order within it, since start-up code may run from one into the next.
fn layout_key(data: &SymbolData) -> (Option<&str>, &str) {
    data.section.as_deref().map_or((None, &data.name), |section| (Some(section), ""))
}

impl<'a, B: Backend> Session<'a, B> {
    fn new(request: Request<'a>, bodies: &'a Bodies<'a>) -> Result<Self> {
        Ok(Self { request, plan: Plan::new(&request.options.pipeline)?, bodies })
    }

    /// The functions that get code of their own.
    fn symbols(&self) -> Vec<Symbol> {
        let has_code = |data: &SymbolData| {
            data.as_function().is_some() && data.is_defined() && (self.plan.is_exact || B::compiles(data))
        };
        self.request.module.symbols.iter().filter(|(_, data)| has_code(data)).map(|(symbol, _)| symbol).collect()
    }

    fn declaration(&self, symbol: Symbol) -> &'a Declaration {
        self.request.module[symbol].as_function().expect("only functions are compiled")
    }

    fn backend(&self, symbol: Symbol) -> Result<B> {
        let origin = self.request.module[symbol].origin;
        Ok(B::new(self.request, &self.declaration(symbol).attributes).map_err(|error| error.or_at(origin))?)
    }

    /// Runs the passes and then `finish` on each function that gets code, and on those that they turn out to need.
    fn all<T: Send>(
        &self,
        workers: &mut Vec<Worker>,
        finish: impl Fn(&mut Worker, &Job<B>) -> Result<T> + Sync,
    ) -> Result<Vec<Done<T>>> {
        workers.resize_with(workers.len().max(1), Worker::default);
        let callees = inlining::prepare(self, &mut workers[0])?;
        let (module, mut all) = (self.request.module, Vec::new());
        let (mut wanted, mut is_done) = (self.symbols(), vec![false; module.symbols.len()]);
        wanted.extend(callees.stored_addresses::<B>(module));
        while !wanted.is_empty() {
            wanted.retain(|symbol| !mem::replace(&mut is_done[symbol.index()], true));
            let done = self.each(wanted, workers, |worker, symbol| {
                self.on_function(symbol, worker, |worker, job| self.one(symbol, worker, job, &callees, &finish))
            })?;
            wanted = done.iter().flat_map(|done| &done.references).copied().collect();
            all.extend(done);
        }
        all.sort_by_key(|done| done.symbol);
        Ok(all)
    }

    fn one<T>(
        &self,
        symbol: Symbol,
        worker: &mut Worker,
        job: &Job<B>,
        callees: &Callees,
        finish: impl Fn(&mut Worker, &Job<B>) -> Result<T>,
    ) -> Result<Done<T>> {
        let counts = |worker: &mut Worker| if job.options.statistics { worker.rules::<B>() } else { Vec::new() };
        let (before, (early, late)) = (counts(worker), self.plan.split());
        if let Some(prepared) = callees.get(symbol) {
            worker.func.clone_from(prepared);
        } else {
            self.read(symbol, worker, job)?;
            self.run(early, worker, job, callees)?;
        }
        let references = callees.references::<B>(&worker.func, job.module);
        self.run(late, worker, job, callees)?;
        let fired = counts(worker)
            .into_iter()
            .zip(before)
            .map(|(rule, before)| RuleInfo { fired: rule.fired - before.fired, ..rule });
        let rules = fired.filter(|rule| rule.fired > 0).collect();
        Ok(Done { symbol, product: finish(worker, job)?, references, rules })
    }

    /// Calls `compile` on each of `symbols`. The results, and the error if there are several, are the same on any
    /// number of threads.
    fn each<T: Send>(
        &self,
        mut symbols: Vec<Symbol>,
        workers: &mut Vec<Worker>,
        compile: impl Fn(&mut Worker, Symbol) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        symbols.sort_unstable();
        let size: usize = symbols.iter().map(|&symbol| self.bodies.size(symbol)).sum();
        let threads = self.request.options.threads.min(symbols.len()).min(size / INSTRUCTIONS_PER_THREAD).max(1);
        workers.resize_with(workers.len().max(threads), Worker::default);
        if let [own] = &mut workers[..threads] {
            return symbols.into_iter().map(|symbol| compile(own, symbol)).collect();
        }
        symbols.sort_by_key(|&symbol| Reverse(self.bodies.size(symbol)));
        let mut results =
            share_out(&mut workers[..threads], &symbols, |worker, &symbol| (symbol, compile(worker, symbol)));
        results.sort_unstable_by_key(|&(symbol, _)| symbol);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Calls `work` with the job for `symbol`. A panic in it becomes an error that names the pass.
    pub fn on_function<T>(
        &self,
        symbol: Symbol,
        worker: &mut Worker,
        work: impl FnOnce(&mut Worker, &Job<B>) -> Result<T>,
    ) -> Result<T> {
        let Request { module, options, .. } = self.request;
        let _span = tracing::info_span!("function", name = module[symbol].name).entered();
        let job = Job { backend: &self.backend(symbol)?, module, declaration: self.declaration(symbol), options };
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(worker, &job))).unwrap_or_else(|payload| {
            let message =
                payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
            Err(self.internal(worker.current, symbol, message.unwrap_or("it panicked")))
        });
        result.map_err(|error| {
            // A pass that stops halfway may leave its buffers in any state.
            *worker = Worker::default();
            if let Error::Input(error) = error { error.or_at(module[symbol].origin).into() } else { error }
        })
    }

    fn internal(&self, pass: &'static str, symbol: Symbol, message: &str) -> Error {
        Error::Internal { pass, function: self.request.module[symbol].name.clone(), message: message.to_owned() }
    }

    pub fn read(&self, symbol: Symbol, worker: &mut Worker, job: &Job<B>) -> Result<()> {
        let isa = job.backend.isa();
        self.timed("read", worker, |worker| {
            self.bodies.take(job.module, symbol, isa, &mut worker.readers, &mut worker.func)
        })
    }

    /// Runs `steps` on the worker's function. One that was stored at a later stage goes on from there.
    pub fn run(&self, steps: &[Step<B>], worker: &mut Worker, job: &Job<B>, callees: &Callees) -> Result<()> {
        let start = if self.plan.is_exact { Stage::Generic } else { worker.func.stage };
        for step in steps.iter().filter(|step| step.info.stage >= start) {
            self.timed(step.info.name, worker, |Worker { func, optimiser, inline, passes, .. }| match &step.action {
                Action::Inline => callees.inline_into::<B>(func, job.module, inline),
                Action::Generic(step) => (step.run)(optimiser, func, job.module, &job.backend.tuning()),
                Action::Target(_) if self.plan.is_exact && func.stage != step.info.stage => {
                    func.expect_stage(step.info.stage, step.info.name)
                }
                Action::Target(run) => run(passes.of::<B>(), func, job),
                Action::Custom(run) => run(func, job.module),
            })?;
            if worker.func.inst_bound() > LARGE_FUNCTION && matches!(step.action, Action::Target(_)) {
                worker.release::<B>();
            }
        }
        Ok(())
    }

    /// Runs one pass, with its span, its observer and its verification.
    #[inline]
    fn timed<T>(
        &self,
        pass: &'static str,
        worker: &mut Worker,
        run: impl FnOnce(&mut Worker) -> lanec_ir::Result<T>,
    ) -> Result<T> {
        let Request { module, options, .. } = self.request;
        let span = tracing::debug_span!("pass", name = pass).entered();
        let watch = options.observer.as_ref().map(|observer| (observer, Instant::now()));
        worker.current = pass;
        let result = run(worker)?;
        drop(span);
        if let Some((observer, start)) = watch {
            observer.observe(Event { pass, function: &worker.func, module, time: start.elapsed() });
        }
        if options.verify_each {
            lanec_ir::verify(&worker.func, module)
                .map_err(|error| self.internal(pass, worker.func.symbol, &error.to_string()))?;
        }
        Ok(result)
    }
}
