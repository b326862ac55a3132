//! Which functions are inlined, and in what order they are made ready for it: callees before their callers.

use crate::{Result, backend::Backend, session::Session, worker::Worker};
use lanec_ir::{Convention, EntityRef, Error, Function, Linkage, Module, Opcode, Symbol, SymbolData, SymbolKind};
use std::{cmp::Reverse, mem};

/// The most instructions that a function may have once its callees are inlined.
const MAX_SIZE: usize = 4_000_000;

/// The functions that may be inlined, each with its own calls inlined and optimised.
#[derive(Debug, Default)]
pub(crate) struct Callees {
    /// By symbol; empty if there are none.
    bodies: Vec<Option<Box<Function>>>,
}

impl Callees {
    pub fn get(&self, symbol: Symbol) -> Option<&Function> {
        self.bodies.get(symbol.index())?.as_deref()
    }

    pub fn inline_into<B: Backend>(
        &self,
        func: &mut Function,
        module: &Module,
        inline: &mut lanec_opt::Inline,
    ) -> lanec_ir::Result<()> {
        if self.bodies.is_empty() || func.calls.is_empty() {
            return Ok(());
        }
        let body = |symbol| self.get(definition(module, symbol)).filter(|callee| !B::stays_apart(callee, module));
        if callees(func).filter_map(body).map(Function::inst_bound).sum::<usize>() > MAX_SIZE {
            let message = format!("with its calls inlined, a function may have at most {MAX_SIZE} instructions");
            return Err(Error::limit(module[func.symbol].origin, message));
        }
        inline.run(func, module, body).map(drop)
    }

    /// Those among `symbols` that get code only if something refers to them.
    fn on_demand<B: Backend>(&self, symbols: impl Iterator<Item = Symbol>, module: &Module) -> Vec<Symbol> {
        if B::KEEPS_CALLS || self.bodies.is_empty() {
            return Vec::new();
        }
        symbols.map(|symbol| definition(module, symbol)).filter(|&symbol| self.get(symbol).is_some()).collect()
    }

    /// The functions that need code because `func` still calls them or takes their addresses.
    pub fn references<B: Backend>(&self, func: &Function, module: &Module) -> Vec<Symbol> {
        self.on_demand::<B>(
            func.all_insts().flat_map(|inst| func.sources(inst)).filter_map(|source| source.as_symbol()),
            module,
        )
    }

    /// The functions that need code because a variable holds their addresses.
    pub fn stored_addresses<B: Backend>(&self, module: &Module) -> Vec<Symbol> {
        let variables = module.symbols.values().filter(|data| data.linkage != Linkage::Appending);
        let addresses =
            variables.filter_map(|data| data.as_variable()?.contents.as_ref()).flat_map(|contents| &contents.addresses);
        self.on_demand::<B>(addresses.map(|address| address.target), module)
    }
}

fn callees(func: &Function) -> impl Iterator<Item = Symbol> {
    func.all_insts()
        .filter(|&inst| func.opcode(inst) == Opcode::CALL)
        .filter_map(|call| func.sources(call)[0].as_symbol())
}

/// `symbol`, or the function that it is another name for.
fn definition(module: &Module, symbol: Symbol) -> Symbol {
    match module[symbol].kind {
        SymbolKind::Alias { target, offset: 0 } if !module[symbol].linkage.is_replaceable() => target,
        _ => symbol,
    }
}

fn is_inlined<B: Backend>(data: &SymbolData) -> bool {
    data.as_function().filter(|function| function.has_body).is_some_and(|function| match B::KEEPS_CALLS {
        true => function.attributes.has("alwaysinline") && !data.linkage.is_replaceable(),
        false => matches!(function.signature.convention, Convention::C | Convention::Fast),
    })
}

/// Reads all functions that are inlined, and takes each through the early passes. A call that closes a cycle
/// finds no body yet, and stays a call.
pub(crate) fn prepare<B: Backend>(session: &Session<B>, worker: &mut Worker) -> Result<Callees> {
    let module = session.request.module;
    let mut waiting: Vec<bool> = module.symbols.values().map(is_inlined::<B>).collect();
    if !session.plan.inlines() || !waiting.contains(&true) {
        return Ok(Callees::default());
    }
    let mut ready = Callees { bodies: vec![None; waiting.len()] };
    // Where a cycle is entered decides which call stays, so that must not depend on the order of the input.
    let mut roots: Vec<_> = module.symbols.keys().filter(|symbol| waiting[symbol.index()]).collect();
    roots.sort_unstable_by_key(|&symbol| Reverse(&module[symbol].name));
    // Each entry is a function that has been read, and the callees that are still to be looked at.
    let mut stack = vec![(None::<Box<Function>>, roots)];
    while let Some((func, pending)) = stack.last_mut() {
        if let Some(symbol) = pending.pop().map(|symbol| definition(module, symbol)) {
            if mem::take(&mut waiting[symbol.index()]) {
                session.on_function(symbol, worker, |worker, job| session.read(symbol, worker, job))?;
                let pending = callees(&worker.func).collect();
                stack.push((Some(Box::new(mem::take(&mut worker.func))), pending));
            }
            continue;
        }
        if let Some(mut func) = func.take() {
            let symbol = func.symbol;
            mem::swap(&mut worker.func, &mut func);
            session
                .on_function(symbol, worker, |worker, job| session.run(session.plan.split().0, worker, job, &ready))?;
            mem::swap(&mut worker.func, &mut func);
            ready.bodies[symbol.index()] = Some(func);
        }
        stack.pop();
    }
    Ok(ready)
}
