//! Prints functions.

use super::{
    lex::Quoted,
    names::Named,
    print::{Names, write_list},
    properties::Written,
};
use crate::{
    Access, AuxKind, Base, Block, CallSite, Constraints, Function, Graph, Inst, Module, Opcode, Operand, OperandKind,
    Reg, Space, Stage, Table, Type, Value,
};
use std::fmt::{self, Display};

/// A function as `.lir`; see [`Function::display`].
pub struct FunctionText<'a> {
    func: &'a Function,
    names: Names<'a>,
    /// The number that each value is printed with, where that is not its own.
    numbers: Table<Value, Option<u32>>,
}

impl Function {
    /// The function as `.lir`, with its values numbered afresh in program order.
    pub fn display<'a>(&'a self, module: &'a Module) -> FunctionText<'a> {
        let mut numbers = Table::filled(self.value_bound(), None);
        let mut next = 0..;
        let defined = self.all_insts().flat_map(|inst| self.results(inst));
        let used = self.all_insts().flat_map(|inst| self.sources(inst));
        for value in defined.chain(used).filter_map(|operand| operand.as_value()) {
            numbers[value] = numbers[value].or_else(|| next.next());
        }
        FunctionText { numbers, ..self.display_as_numbered(module) }
    }

    /// The function as `.lir`, with the numbers that its values have, which last from pass to pass.
    pub fn display_as_numbered<'a>(&'a self, module: &'a Module) -> FunctionText<'a> {
        FunctionText { func: self, names: Names { module, isa: self.isa }, numbers: Table::default() }
    }
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let func = self.func;
        let mut list = Written::default();
        list.named::<Stage>(func.stage).flags(func.float_mode).flag("two_graphs", func.has_logical_graph);
        writeln!(f, "{} {{{list}", self.names.declaration(func.symbol))?;
        for (slot, data) in &func.slots {
            let mut list = Written::default();
            list.named(data.kind).number("size", data.size).align(data.align).optional("offset", data.offset);
            writeln!(f, "  slot {slot}{list}")?;
        }
        for (name, number) in func.facts.iter() {
            writeln!(f, "  fact {} = {number}", Quoted(name))?;
        }
        for block in func.blocks() {
            writeln!(f, "{block}{}:", self.block_properties(block))?;
            for &phi in &func[block].phis {
                writeln!(f, "  {}", self.phi(block, phi))?;
            }
            for &inst in &func[block].insts {
                writeln!(f, "  {}", self.inst(inst))?;
            }
        }
        writeln!(f, "}}")
    }
}

impl FunctionText<'_> {
    fn block_properties(&self, block: Block) -> Written {
        let (func, mut list) = (self.func, Written::default());
        list.optional("frequency", Some(func[block].frequency).filter(|&frequency| frequency != 1.0));
        list.flags(func[block].hints);
        let mut named: Vec<Block> = func.targets(block).collect();
        named.sort_unstable();
        for (&graph, key) in func.graphs().iter().zip(["next", "logical"]) {
            let mut successors: Vec<Block> = func.succs_in(graph, block).iter().map(|edge| edge.block).collect();
            successors.sort_unstable();
            for successor in successors {
                let is_implied = graph == Graph::Linear && named.binary_search(&successor).is_ok();
                list.optional(key, (!is_implied).then_some(successor));
            }
        }
        list
    }

    fn phi(&self, block: Block, phi: Inst) -> impl Display {
        let func = self.func;
        let preds = func.preds_in(func.phi_graph(phi), block).iter().map(|edge| edge.block);
        let mut inputs: Vec<_> = preds.zip(func.sources(phi)).collect();
        inputs.sort_unstable_by_key(|&(pred, _)| pred);
        fmt::from_fn(move |f| {
            write!(f, "{} = phi{} ", self.result(func.results(phi)[0]), Written::default().flags(func[phi].flags))?;
            write_list(f, inputs.iter().map(|&(pred, &source)| format!("{pred}: {}", self.source(source))))
        })
    }

    /// One instruction, without indent or line end. A phi lacks its labels.
    pub fn inst(&self, inst: Inst) -> impl Display {
        let func = self.func;
        fmt::from_fn(move |f| {
            write_list(f, func.results(inst).iter().map(|&result| self.result(result)))?;
            let equals = if func.results(inst).is_empty() { "" } else { " = " };
            write!(f, "{equals}{}", func.info(inst).name)?;
            self.write_head(f, inst)?;
            f.write_str(if func.sources(inst).is_empty() { "" } else { " " })?;
            write_list(f, func.sources(inst).iter().map(|&source| self.source(source)))
        })
    }

    fn write_head(&self, f: &mut fmt::Formatter<'_>, inst: Inst) -> fmt::Result {
        let (func, data) = (self.func, self.func[inst]);
        let mut list = Written::default();
        match func.info(inst).aux {
            AuxKind::IntPredicate => list.word(data.int_predicate().name()),
            AuxKind::FloatPredicate => list.word(data.float_predicate().name()),
            AuxKind::Opcode => list.word(func.isa.info(data.combiner()).name),
            AuxKind::Fields(fields) => list.fields(fields, data.aux),
            AuxKind::Access | AuxKind::AccessPair => self.access(&mut list, &func[data.access()]),
            AuxKind::Call => self.call_site(&mut list, &func[data.call()]),
            AuxKind::None if data.opcode == Opcode::PHI => &mut list,
            AuxKind::None => list.number("bits", data.aux),
        };
        list.flags(data.flags).fmt(f)?;
        match (func.info(inst).aux, func.accesses_of(inst)) {
            (AuxKind::Call, _) => write!(f, " {}", self.names.signature(&func[data.call()].signature)),
            (_, [_, read]) => write!(f, " from{}", self.access(&mut Written::default(), read)),
            _ => Ok(()),
        }
    }

    fn access<'l>(&self, list: &'l mut Written, access: &Access) -> &'l mut Written {
        list.optional("space", (access.space != Space::FLAT).then_some(access.space.0));
        list.number("size", access.size).align(access.align).flags(access.flags);
        list.optional("order", (access.ordering != Default::default()).then(|| access.ordering.word()));
        list.named(access.scope);
        match access.base {
            Base::Unknown => list,
            Base::Slot(slot) => list.optional("slot", Some(slot)),
            Base::Symbol(symbol) => list.optional("symbol", Some(self.names.symbol(symbol))),
            Base::Param(index) => list.optional("param", Some(index)),
            Base::Restricted(index) => list.optional("restricted", Some(index)),
        }
        .optional("offset", access.offset)
        .number("leading_zeros", access.leading_zeros)
    }

    fn call_site<'l>(&self, list: &'l mut Written, site: &CallSite) -> &'l mut Written {
        list.named(site.signature.convention).flags(site.effects).flags(site.flags);
        list.number("target_effects", site.effects.bits() >> u16::BITS);
        for range in &site.clobbers {
            list.word(format_args!("clobber={}.{}", self.reg(range.start), range.units));
        }
        list.string("template", site.asm.as_ref().map(|asm| asm.template.as_str()));
        list.string("constraints", site.asm.as_ref().map(|asm| asm.constraints.as_str()))
    }

    fn reg(&self, reg: Reg) -> impl Display {
        let bank = self.func.isa.banks.get(usize::from(reg.bank().0)).map_or("?", |bank| bank.name);
        format!("${bank}{}", reg.unit())
    }

    fn result(&self, result: Operand) -> impl Display {
        self.operand(result, true)
    }

    fn source(&self, source: Operand) -> impl Display {
        self.operand(source, source.as_value().is_none_or(|value| self.func.value_type(value) != source.ty()))
    }

    fn operand(&self, operand: Operand, with_type: bool) -> impl Display {
        fmt::from_fn(move |f| {
            let mut list = Written::default();
            self.write_name(f, operand)?;
            if matches!(operand.kind(), OperandKind::Symbol | OperandKind::Slot | OperandKind::External) {
                list.number("offset", operand.offset());
            }
            if with_type && operand.ty() != Type::VOID {
                write!(f, ":{}", self.names.ty(operand.ty()))?;
            }
            if let Some(reg) = operand.reg().filter(|_| operand.kind() != OperandKind::Reg) {
                self.reg(reg).fmt(f)?;
            }
            list.number("part", operand.part_start()).optional("tied", operand.tie());
            list.flags(operand.constraints() - Constraints::TIED);
            list.fields(self.func.isa.modifiers, operand.mods().0.into()).fmt(f)
        })
    }

    fn write_name(&self, f: &mut fmt::Formatter<'_>, operand: Operand) -> fmt::Result {
        if let Some(value) = operand.as_value() {
            write!(f, "%{}", self.numbers.get(value).copied().flatten().unwrap_or(value.as_u32()))
        } else if let Some(symbol) = operand.as_symbol() {
            self.names.symbol(symbol).fmt(f)
        } else if let Some(external) = operand.as_external() {
            Quoted(&self.func.externals[external]).fmt(f)
        } else if let Some(slot) = operand.as_slot() {
            slot.fmt(f)
        } else if let Some(block) = operand.as_block() {
            block.fmt(f)
        } else if let Some(bits) = operand.as_const() {
            write_constant(f, operand, bits)
        } else if let Some(reg) = operand.reg().filter(|_| operand.kind() == OperandKind::Reg) {
            self.reg(reg).fmt(f)
        } else {
            f.write_str(if operand.is_undef() { "undef" } else { "_" })
        }
    }
}

/// Numbers that a reader takes in at a glance are decimal, and all others are their bits in hexadecimal.
fn write_constant(f: &mut fmt::Formatter<'_>, constant: Operand, bits: u64) -> fmt::Result {
    const READABLE: u64 = 1 << 16;
    const LONGEST_FLOAT: usize = 10;
    match (constant.as_float().map(|number| (number, format!("{number:?}"))), constant.as_signed()) {
        (Some((number, text)), _) if number.is_finite() && text.len() <= LONGEST_FLOAT => f.write_str(&text),
        (None, _) if constant.ty().lane() == Type::I1 => write!(f, "{bits}"),
        (None, Some(number)) if number.unsigned_abs() < READABLE => write!(f, "{number}"),
        _ => write!(f, "{bits:#x}"),
    }
}
