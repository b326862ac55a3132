//! The registers and private memory that a function needs, with all that it may call.

use lanec_amdgpu_isa::Generation;
use lanec_ir::{EntityRef, Module, Symbol, SymbolKind, Table};

use super::{Abi, Code, Inputs};
use crate::convention::FRAME_ALIGN;

/// The stack that each lane gets beyond all fixed frames when its real depth is not known.
const ASSUMED_STACK_BYTES: u32 = 16 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Resources {
    pub vgprs: u32,
    /// The general SGPRs.
    pub sgprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub scratch_bytes: u32,
    pub dynamic_stack: bool,
}

impl Resources {
    /// What a function needs before its first instruction.
    pub fn at_entry(abi: &Abi) -> Self {
        Self {
            vgprs: abi.entry_vgprs().into(),
            sgprs: if abi.is_kernel { abi.entry_sgprs().into() } else { 0 },
            uses_vcc: false,
            uses_flat_scratch: abi.inputs.contains(Inputs::FLAT_SCRATCH_INIT),
            scratch_bytes: abi.frame_bytes,
            dynamic_stack: abi.dynamic_stack,
        }
    }

    /// Adding up all frames covers every chain of calls without a cycle, indirect ones too.
    fn add_callee(&mut self, callee: &Self) {
        self.vgprs = self.vgprs.max(callee.vgprs);
        self.sgprs = self.sgprs.max(callee.sgprs);
        self.uses_vcc |= callee.uses_vcc;
        self.uses_flat_scratch |= callee.uses_flat_scratch;
        if callee.scratch_bytes != 0 {
            let below = self.scratch_bytes.checked_next_multiple_of(FRAME_ALIGN).unwrap_or(u32::MAX);
            self.scratch_bytes = below.saturating_add(callee.scratch_bytes);
        }
        self.dynamic_stack |= callee.dynamic_stack;
    }

    /// The SGPRs with the reserved ones.
    pub fn all_sgprs(&self, abi: &Abi) -> u32 {
        let has_reserved = self.uses_vcc || abi.generation() == Generation::Gfx9;
        self.sgprs + if has_reserved { abi.target.reserved_sgprs(self.uses_flat_scratch) } else { 0 }
    }
}

/// Which symbols the code and data of a module name.
pub(super) struct References<'a> {
    module: &'a Module,
    codes: Table<Symbol, Option<&'a Code>>,
    /// The function whose search last entered each symbol, and whether it has left it again.
    visits: Table<Symbol, Option<(Symbol, bool)>>,
}

impl<'a> References<'a> {
    pub fn new(module: &'a Module, codes: &'a [Code]) -> Self {
        let mut table = Table::filled(module.symbols.len(), None);
        codes.iter().for_each(|code| table[code.symbol] = Some(code));
        Self { module, codes: table, visits: Table::filled(module.symbols.len(), None) }
    }

    pub fn code(&self, symbol: Symbol) -> Option<&'a Code> {
        self.codes[symbol]
    }

    /// The symbol that `symbol` names in its `index`th reference.
    pub fn nth(&self, symbol: Symbol, index: usize) -> Option<Symbol> {
        match &self.module[symbol].kind {
            SymbolKind::Function(_) => Some(self.codes[symbol]?.relocations.get(index)?.symbol),
            SymbolKind::Variable(variable) => Some(variable.contents.as_ref()?.addresses.get(index)?.target),
            SymbolKind::Alias { target, .. } => (index == 0).then_some(*target),
        }
    }

    /// What `code` needs with every function whose address it can come by.
    pub fn total(&mut self, code: &Code) -> Resources {
        let (root, mut total) = (code.symbol, code.resources);
        let mut path = vec![(root, 0)];
        self.visits[root] = Some((root, false));
        while let Some((symbol, index)) = path.pop() {
            let Some(next) = self.nth(symbol, index) else {
                self.visits[symbol] = Some((root, true));
                continue;
            };
            path.push((symbol, index + 1));
            match self.visits[next].filter(|&(visitor, _)| visitor == root) {
                Some((_, has_left)) => {
                    total.dynamic_stack |= !has_left && self.codes[symbol].or(self.codes[next]).is_some()
                }
                None => {
                    self.codes[next].inspect(|callee| total.add_callee(&callee.resources));
                    self.visits[next] = Some((root, false));
                    path.push((next, 0));
                }
            }
        }
        self.visits[root] = None;
        if total.dynamic_stack {
            total.scratch_bytes = total.scratch_bytes.saturating_add(ASSUMED_STACK_BYTES);
        }
        total
    }

    /// For each symbol, whether it belongs in the object.
    pub fn needed(&self) -> Vec<bool> {
        let is_root = |symbol: Symbol| {
            let data = &self.module[symbol];
            let is_kernel = self.codes[symbol].is_some_and(|code| code.abi.is_kernel);
            is_kernel || super::image::has_address(data, self.codes[symbol]) && !data.linkage.is_discardable()
        };
        let mut needed: Vec<_> = self.module.symbols.keys().map(is_root).collect();
        let mut pending: Vec<_> = self.module.symbols.keys().filter(|symbol| needed[symbol.index()]).collect();
        while let Some(symbol) = pending.pop() {
            let named = (0..).map_while(|index| self.nth(symbol, index));
            pending.extend(named.filter(|next| !std::mem::replace(&mut needed[next.index()], true)));
        }
        needed
    }
}

/// What keeps more waves from running on a SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OccupancyLimit {
    /// Nothing but the number of wave slots.
    Hardware,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Work-group memory.
    Lds,
}

impl OccupancyLimit {
    /// Its name in `--stats`.
    pub const fn name(self) -> &'static str {
        ["hardware", "vgprs", "sgprs", "lds"][self as usize]
    }
}

/// The figures of one function. A kernel's registers and memory include those of its callees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics {
    /// The function.
    pub symbol: Symbol,
    /// Its instructions, with waits and hints. A dual-issue pair is one.
    pub instructions: u32,
    /// Their size.
    pub code_bytes: u32,
    /// The function's `spills` fact.
    pub spills: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Scalar registers, with the reserved ones.
    pub sgprs: u32,
    /// Private memory for each lane.
    pub scratch_bytes: u32,
    /// Work-group memory.
    pub lds_bytes: u32,
    /// The waves that fit a SIMD.
    pub waves: u32,
    /// Why no more do.
    pub limit: OccupancyLimit,
}

/// The figures of each of `codes`.
pub fn statistics(module: &Module, codes: &[Code]) -> Vec<Statistics> {
    let mut references = References::new(module, codes);
    let figures = |code: &Code| {
        let (abi, target) = (&code.abi, code.abi.target);
        let total = if abi.is_kernel { references.total(code) } else { code.resources };
        let limits = [
            (target.max_waves(), OccupancyLimit::Hardware),
            (target.waves_for_vgprs(total.vgprs), OccupancyLimit::Vgprs),
            (target.waves_for_sgprs(total.all_sgprs(abi)), OccupancyLimit::Sgprs),
            (abi.max_waves(), OccupancyLimit::Lds),
        ];
        let (waves, limit) =
            limits.into_iter().fold(limits[0], |least, next| if next.0 < least.0 { next } else { least });
        Statistics {
            symbol: code.symbol,
            instructions: code.instructions,
            code_bytes: code.bytes() as u32,
            spills: code.spills,
            vgprs: total.vgprs,
            sgprs: total.all_sgprs(abi),
            scratch_bytes: total.scratch_bytes,
            lds_bytes: abi.lds_bytes,
            waves,
            limit,
        }
    };
    codes.iter().map(figures).collect()
}
