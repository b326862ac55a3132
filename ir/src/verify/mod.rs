//! Checks that a function keeps the rules of the IR, so that passes may rely on them.

mod types;

use crate::{
    Block, Effects, Error, Flags, Function, Graph, Inst, Module, Opcode, Operand, OperandKind, Origin, Result, Stage,
    SymbolKind, Table, Value, analysis::Dominators,
};

/// Checks `func` against the rules of its stage, and names the first instruction that breaks one.
///
/// Whether machine instructions can be encoded is for their target to check, and whether an assignment of
/// registers is right for the allocator's checker.
pub fn verify(func: &Function, module: &Module) -> Result<()> {
    let verifier = Verifier { func, module };
    if func.block_count() == 0 || !func.preds(Block::ENTRY).is_empty() && func.stage != Stage::Lowered {
        return Err(verifier.in_block(None, "a function needs an entry block that no branch leads to"));
    }
    for block in func.blocks() {
        verifier.block(block)?;
        for inst in func[block].phis_and_insts() {
            verifier.inst(inst).map_err(|message| verifier.at(inst, message))?;
        }
    }
    if func.stage == Stage::Lowered { Ok(()) } else { verifier.ssa() }
}

/// Checks the operand types of one generic instruction, as [`verify`] does for all.
pub fn verify_types(func: &Function, module: &Module, inst: Inst) -> Result<()> {
    types::generic(func, module, inst).map_err(|message| Error::invalid(func.origin(inst), message))
}

/// Checks that contents fit their variables and that aliases lead somewhere.
pub(crate) fn module(module: &Module) -> Result<()> {
    for data in module.symbols.values() {
        let problem = match &data.kind {
            SymbolKind::Alias { target, .. } if matches!(module[*target].kind, SymbolKind::Alias { .. }) => {
                "is an alias of an alias"
            }
            SymbolKind::Variable(variable) => {
                let Some(contents) = &variable.contents else { continue };
                let mut end = 0;
                let in_order = contents.addresses.iter().all(|address| {
                    let earlier = std::mem::replace(&mut end, address.offset.saturating_add(address.ty.bytes().into()));
                    earlier <= address.offset && matches!(address.ty.bits(), 32 | 64) && address.ty.class().is_none()
                });
                if in_order && end.max(contents.bytes.len() as u64) <= variable.size {
                    continue;
                }
                "has contents that overlap or do not fit its size"
            }
            _ => continue,
        };
        return Err(Error::invalid(data.origin, format!("`@{}` {problem}", data.name)));
    }
    Ok(())
}

/// The outcome of one check; the error says which rule is broken.
type Check = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    func: &'a Function,
    module: &'a Module,
}

impl Verifier<'_> {
    fn at(&self, inst: Inst, message: &str) -> Error {
        let text = self.func.display_as_numbered(self.module).inst(inst).to_string();
        Error::invalid(self.func.origin(inst), format!("{message}: `{text}`"))
    }

    fn in_block(&self, block: Option<Block>, message: &str) -> Error {
        let last = block.and_then(|block| self.func[block].phis_and_insts().next_back());
        let declared = self.module.symbols.get(self.func.symbol).map_or(Origin::UNKNOWN, |data| data.origin);
        let message = block.map_or(message.into(), |block| format!("{message}: {block}"));
        Error::invalid(last.map_or(Origin::UNKNOWN, |inst| self.func.origin(inst)), message).or_at(declared)
    }

    fn block(&self, block: Block) -> Result<()> {
        let (func, data) = (self.func, &self.func[block]);
        let terminators = func.terminators_start(block);
        for (index, &inst) in data.insts.iter().enumerate() {
            let is_terminator = func.info(inst).effects.contains(Effects::TERMINATOR);
            let is_misplaced = match func.opcode(inst) {
                Opcode::PHI => true,
                Opcode::PARAMS => block != Block::ENTRY || index > 0,
                // No generic terminator falls through to another.
                opcode if opcode.is_generic() || func.stage == Stage::Generic => {
                    is_terminator && index + 1 < data.insts.len()
                }
                _ => is_terminator && index < terminators,
            };
            if is_misplaced || func[inst].flags.contains(Flags::JOINS_NEXT) && index + 1 == data.insts.len() {
                return Err(self.at(inst, "this instruction cannot stand here in its block"));
            }
        }
        for &phi in &data.phis {
            let is_phi =
                func.opcode(phi) == Opcode::PHI && func.results(phi).len() == 1 && func.stage != Stage::Lowered;
            if !is_phi || func.sources(phi).len() != func.preds_in(func.phi_graph(phi), block).len() {
                return Err(self.at(phi, "expected a phi in SSA code, with a source for each predecessor"));
            }
        }
        self.edges(block, terminators < data.insts.len()).map_err(|message| self.in_block(Some(block), message))
    }

    fn edges(&self, block: Block, has_terminator: bool) -> Check {
        let func = self.func;
        let mut named: Vec<Block> = func.targets(block).collect();
        named.sort_unstable();
        named.dedup();
        let has_edge =
            |&target: &Block| func.blocks.is_valid(target) && func.pred_index(Graph::Linear, block, target).is_some();
        require(named.iter().all(has_edge), "a branch has no edge to its target")?;
        if func.stage != Stage::Lowered {
            require(has_terminator, "this block does not end in a terminator")?;
            require(named.len() == func.succs(block).len(), "this block has an edge that no branch names")?;
            let follows_a_predecessor = func.preds(block).iter().any(|edge| edge.block < block);
            require(block == Block::ENTRY || follows_a_predecessor, "this block comes after none of its predecessors")?;
        }
        Ok(())
    }

    fn inst(&self, inst: Inst) -> Check {
        let (func, info) = (self.func, self.func.info(inst));
        let is_result = |result: &Operand| match result.kind() {
            OperandKind::Value => {
                result.part_start() == 0 && result.tie().is_none_or(|at| at < func.sources(inst).len())
            }
            kind => func.stage != Stage::Generic && matches!(kind, OperandKind::Reg | OperandKind::Absent),
        };
        require(
            func.results(inst).iter().all(is_result),
            "a result is a whole value, tied to no source or to one that exists",
        )?;
        for &operand in func.operands(inst) {
            self.operand(operand)?;
            let in_terminator = info.effects.contains(Effects::TERMINATOR);
            require(operand.as_block().is_none() || in_terminator, "only terminators name blocks")?;
        }
        let fits = func.opcode(inst).is_generic() || (func.isa.takes_operands)(func, inst);
        require(fits, "this opcode takes another number or kind of operands")?;
        let is_intrinsic = info.effects.contains(Effects::INTRINSIC);
        if func.stage == Stage::Generic {
            require(func.opcode(inst).is_generic() || is_intrinsic, "generic code has no machine instructions")?;
            return types::generic(func, self.module, inst);
        }
        require(!is_intrinsic, "machine code has no intrinsics")?;
        if func.opcode(inst).is_generic() { types::machine(func, inst) } else { Ok(()) }
    }

    fn operand(&self, operand: Operand) -> Check {
        let func = self.func;
        require(operand.as_slot().is_none_or(|slot| func.slots.is_valid(slot)), "this slot does not exist")?;
        let symbol_exists = operand.as_symbol().is_none_or(|symbol| self.module.symbols.is_valid(symbol));
        require(symbol_exists, "this symbol does not exist")?;
        let class = func.isa.class(operand.ty());
        if func.stage == Stage::Generic {
            let is_plain = class.is_none() && operand == operand.plain() && operand.part_start() == 0;
            require(is_plain && operand.reg().is_none(), "generic code has no registers, parts or modifiers")?;
            let is_whole = operand.as_value().is_none_or(|value| func.value_type(value) == operand.ty());
            return require(is_whole, "a value is used with a type that is not its own");
        }
        if let (Some(class), Some(reg)) = (class, operand.reg()) {
            let units = func.isa.banks[usize::from(class.bank.0)].units;
            require(reg.bank() == class.bank && reg.unit() + class.size <= units, "a register is outside its bank")?;
        }
        let Some(value) = operand.as_value() else { return Ok(()) };
        let (Some(part), Some(whole)) = (class, func.isa.class(func.value_type(value))) else {
            return Err("a value of machine code has a register class");
        };
        let fits =
            part.bank == whole.bank && u32::from(operand.part_start()) + u32::from(part.size) <= whole.size.into();
        require(fits, "a part lies outside its value")?;
        require(func.stage == Stage::Selected || operand.reg().is_some(), "this value has no register")
    }

    /// Each value has one definition, which comes before each use on every path in the value's graph.
    fn ssa(&self) -> Result<()> {
        let func = self.func;
        let mut places = Table::<Value, Option<(Block, usize)>>::filled(func.value_bound(), None);
        for block in func.blocks() {
            for (index, inst) in func[block].phis_and_insts().enumerate() {
                for value in func.result_values(inst) {
                    if places[value].replace((block, index)).is_some() || func.definition(value) != Some(inst) {
                        return Err(self.at(inst, &format!("{value} is defined twice")));
                    }
                }
            }
        }
        let mut trees = [Dominators::default(), Dominators::default()];
        trees[0].compute(func, Graph::Linear);
        trees[1].compute(func, Graph::Logical);
        for block in func.blocks() {
            for (index, inst) in func[block].phis_and_insts().enumerate() {
                for (position, source) in func.sources(inst).iter().enumerate() {
                    let Some(value) = source.as_value() else { continue };
                    let (user, index) = match func.opcode(inst) {
                        Opcode::PHI => (func.preds_in(func.phi_graph(inst), block)[position].block, usize::MAX),
                        _ => (block, index),
                    };
                    let tree = &trees[func.isa.graph(func.value_type(value)) as usize];
                    let reaches = |(home, at)| if home == user { at < index } else { tree.dominates(home, user) };
                    if !places[value].is_some_and(reaches) {
                        return Err(
                            self.at(inst, &format!("{value} is not defined on every path to this use in {block}"))
                        );
                    }
                }
            }
        }
        Ok(())
    }
}
