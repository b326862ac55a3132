//! Placing variables in work-group memory (LDS).

use lanec_ir::{Align, Error, Function, Module, Operand, Result, Space, Symbol};
use std::cmp::Reverse;

/// Where the variables of the local space lie for one kernel.
///
/// A function that is called has one body for all kernels, so the variables that such functions name are
/// *shared*: they come first, at the same offsets everywhere. A variable of size 0 stands for the memory that
/// is sized at launch, and starts where the others end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalLayout {
    /// Sorted by symbol.
    offsets: Vec<(Symbol, u32)>,
    size: u32,
}

impl LocalLayout {
    /// The variables of the local space that `func` names, sorted.
    pub fn variables_of(module: &Module, func: &Function) -> Vec<Symbol> {
        let is_local = |&symbol: &Symbol| module[symbol].as_variable().is_some_and(|data| data.space == Space::LOCAL);
        // The shorter of the two searches comes first.
        if module.symbols.len() < func.inst_bound() && !module.symbols.keys().any(|symbol| is_local(&symbol)) {
            return Vec::new();
        }
        let mut variables = Vec::new();
        func.for_each_inst(|inst| {
            let symbols = func.sources(inst).iter().filter_map(|source| source.as_symbol());
            symbols.filter(is_local).for_each(|symbol| variables.push(symbol));
        });
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// Places `shared`, then the rest of `own`, within `limit` bytes. Both are sorted. A kernel that calls
    /// nothing needs no shared variables.
    pub fn new(module: &Module, shared: &[Symbol], own: &[Symbol], limit: u32) -> Result<Self> {
        let size_of = |symbol: Symbol| module[symbol].as_variable().map_or(0, |variable| variable.size);
        let is_own = |symbol: &Symbol| shared.binary_search(symbol).is_err();
        let mut order: Vec<Symbol> = shared.iter().copied().chain(own.iter().copied().filter(is_own)).collect();
        order.sort_by_key(|&symbol| (size_of(symbol) == 0, is_own(&symbol), Reverse(alignment(module, symbol))));
        let (mut offsets, mut end) = (Vec::with_capacity(order.len()), 0);
        for symbol in order {
            let data = &module[symbol];
            if size_of(symbol) == 0 && !is_own(&symbol) {
                let message = format!("`{}` is sized at launch, so only kernels may name it", data.name);
                return Err(Error::unsupported(data.origin, message));
            }
            let offset = alignment(module, symbol).round_up(end);
            end = offset.saturating_add(size_of(symbol));
            if end > limit.into() {
                let message = format!("`{}` ends at byte {end} of work-group memory, which has {limit}", data.name);
                return Err(Error::limit(data.origin, message));
            }
            offsets.push((symbol, offset as u32));
        }
        offsets.sort_unstable();
        Ok(Self { offsets, size: end as u32 })
    }

    /// The offset of `variable`, if it has been placed.
    pub fn offset(&self, variable: Symbol) -> Option<u32> {
        self.offsets.binary_search_by_key(&variable, |&(symbol, _)| symbol).ok().map(|index| self.offsets[index].1)
    }

    /// The bytes that the variables take.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The constant that `operand` is, if it is an address in a placed variable.
    pub fn address(&self, operand: Operand) -> Option<Operand> {
        let start = self.offset(operand.as_symbol()?)?;
        Some(Operand::constant(operand.ty(), start.wrapping_add_signed(operand.offset()).into()))
    }

    /// Replaces each address in a placed variable with its constant.
    pub fn apply(&self, func: &mut Function) {
        if self.offsets.is_empty() {
            return;
        }
        for inst in func.all_insts().collect::<Vec<_>>() {
            func.sources_mut(inst).iter_mut().for_each(|source| *source = self.address(*source).unwrap_or(*source));
        }
    }
}

/// Large variables are aligned further than they ask, up to the widest access, so that accesses can merge.
fn alignment(module: &Module, symbol: Symbol) -> Align {
    const WIDEST_ACCESS: u64 = 16;
    let size = module[symbol].as_variable().map_or(0, |variable| variable.size);
    module[symbol].align.max(Align::of(size | WIDEST_ACCESS))
}
