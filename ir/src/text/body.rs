//! Parses the body of a function.

use super::{
    lex::{Kind, Token},
    names::Named,
    parse::{Parser, space},
    properties::Read,
};
use crate::{
    Access, AuxKind, BankId, Base, Block, CallSite, Constraints, Effects, Error, External, FloatPredicate, Function,
    Graph, Head, InlineAsm, Inst, InstData, IntPredicate, Isa, Mods, Opcode, Operand, OperandKind, Ordering, Origin,
    Reg, RegRange, Result, Slot, SlotData, Symbol, Table, Type, Value,
};
use hashbrown::HashMap;
use std::borrow::Cow;

pub(super) type Opcodes = HashMap<&'static str, Opcode>;

pub(super) fn opcodes_by_name(isa: &Isa) -> Opcodes {
    let own = isa.target_opcodes().map(|(opcode, _)| opcode);
    own.chain(Opcode::generic()).map(|opcode| (isa.info(opcode).name, opcode)).collect()
}

/// Parses from after a function's `{` to after its `}`.
pub(super) fn parse(parser: &mut Parser<'_>, symbol: Symbol, opcodes: &Opcodes) -> Result<Function> {
    let func = Function::new(symbol, parser.isa);
    let (values, names, externals) = Default::default();
    let mut body = Body { parser, opcodes, func, values, names, externals, edges: Vec::new(), phis: Vec::new() };
    body.preamble()?;
    body.blocks()?;
    body.connect()?;
    body.type_uses()?;
    Ok(body.func)
}

/// A phi whose inputs wait for the edges.
struct PendingPhi {
    block: Block,
    phi: Inst,
    inputs: Vec<(Block, Operand)>,
}

struct Body<'p, 'a> {
    parser: &'p mut Parser<'a>,
    opcodes: &'p Opcodes,
    func: Function,
    /// Each value, with the place that first names it.
    values: HashMap<&'a str, (Value, Origin)>,
    /// Blocks and slots.
    names: HashMap<&'a str, Operand>,
    externals: HashMap<Cow<'a, str>, External>,
    /// The edges that no terminator names.
    edges: Vec<(Graph, Block, Block)>,
    phis: Vec<PendingPhi>,
}

fn is_label(line: &[Token<'_>]) -> bool {
    line.len() > 1 && line[0].kind == Kind::Word && line[line.len() - 1].is(":")
}

fn declare<'a>(names: &mut HashMap<&'a str, Operand>, name: Token<'a>, operand: Operand) -> Result<()> {
    match names.insert(name.text, operand) {
        Some(_) => Err(Error::invalid(name.origin, format!("`{}` is declared twice", name.text))),
        None => Ok(()),
    }
}

impl<'a> Body<'_, 'a> {
    fn list(&mut self) -> Result<Read<'a>> {
        Read::new(&mut self.parser.tokens)
    }

    fn at_label(&self) -> bool {
        self.parser.tokens.lines().next().is_some_and(is_label)
    }

    fn preamble(&mut self) -> Result<()> {
        let mut list = self.list()?;
        (self.func.stage, self.func.float_mode) = (list.named(), list.flags());
        self.func.has_logical_graph = list.flag("two_graphs");
        list.finish()?;
        self.parser.tokens.end_line()?;
        while !self.at_label() {
            let keyword = self.parser.tokens.next();
            if keyword.is("slot") {
                let (name, mut list) = (self.parser.tokens.expect_kind(Kind::Word, "a name")?, self.list()?);
                let (kind, offset) = (list.named(), list.optional("offset")?);
                let slot =
                    self.func.slots.push(SlotData { size: list.number("size")?, align: list.align()?, kind, offset });
                declare(&mut self.names, name, Operand::slot(Type::VOID, slot, 0))?;
                list.finish()?;
            } else if keyword.is("fact") {
                let name = self.parser.tokens.string()?;
                self.parser.tokens.expect("=")?;
                self.func.facts.set(name, self.parser.tokens.next().number()?);
            } else {
                return Err(keyword.unexpected("a slot, a fact or the first block's label"));
            }
            self.parser.tokens.end_line()?;
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        let lines = self.parser.tokens.lines().take_while(|line| !line.first().is_some_and(|first| first.is("}")));
        for line in lines.filter(|line| is_label(line)) {
            declare(&mut self.names, line[0], Operand::block(self.func.new_block()))?;
        }
        let mut block = Block::ENTRY;
        while !self.parser.tokens.eat("}") {
            if self.at_label() {
                block = self.label()?;
            } else {
                self.instruction(block)?;
            }
            self.parser.tokens.end_line()?;
        }
        Ok(())
    }

    fn block(&self, name: Token<'a>) -> Result<Block> {
        self.names.get(name.text).and_then(|named| named.as_block()).ok_or_else(|| name.unexpected("a block"))
    }

    fn slot(&self, name: Token<'a>) -> Result<Slot> {
        self.names.get(name.text).and_then(|named| named.as_slot()).ok_or_else(|| name.unexpected("a slot"))
    }

    fn label(&mut self) -> Result<Block> {
        let name = self.parser.tokens.next();
        let (block, mut list) = (self.block(name)?, self.list()?);
        if let Some(frequency) = list.value("frequency") {
            let number = frequency.text.parse().ok().filter(|number: &f32| *number >= 0.0);
            self.func[block].frequency = number.ok_or_else(|| frequency.unexpected("a frequency"))?;
        }
        self.func[block].hints = list.flags();
        for (&graph, key) in self.func.graphs().iter().zip(["next", "logical"]) {
            for successor in list.values(key) {
                self.edges.push((graph, block, self.block(successor)?));
            }
        }
        list.finish()?;
        self.parser.tokens.expect(":").map(|()| block)
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while if items.is_empty() {
            self.parser.tokens.peek().kind != Kind::Newline
        } else {
            self.parser.tokens.eat(",")
        } {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn instruction(&mut self, block: Block) -> Result<()> {
        let first = self.parser.tokens.peek();
        let mut results = Vec::new();
        if matches!(first.kind, Kind::Value | Kind::Reg) || first.is("_") {
            results = self.separated(Self::result)?;
            self.parser.tokens.expect("=")?;
        }
        let head = self.head()?;
        if head.opcode == Opcode::PHI {
            if results.len() != 1 || !self.func[block].insts.is_empty() {
                return Err(Error::invalid(
                    first.origin,
                    "a phi has one result and comes before all other instructions",
                ));
            }
            let inputs = self.separated(Self::phi_input)?;
            let phi = self.func.new_inst(head, &results, &[], first.origin);
            self.phis.push(PendingPhi { block, phi, inputs });
            return Ok(());
        }
        let sources = self.separated(Self::operand)?;
        if results.len() > InstData::MAX_RESULTS || sources.len() > InstData::MAX_SOURCES {
            return Err(Error::limit(first.origin, "this instruction has too many operands"));
        }
        let inst = self.func.new_inst(head, &results, &sources, first.origin);
        self.func[block].insts.push(inst);
        Ok(())
    }

    fn phi_input(&mut self) -> Result<(Block, Operand)> {
        let label = self.parser.tokens.next();
        self.parser.tokens.expect(":")?;
        Ok((self.block(label)?, self.operand()?))
    }

    fn head(&mut self) -> Result<Head> {
        let name = self.parser.tokens.next();
        let opcode = *self.opcodes.get(name.text).ok_or_else(|| name.unexpected("an opcode"))?;
        let mut list = self.list()?;
        let needs = |what| Error::syntax(name.origin, format!("`{}` needs {what} in its brackets", name.text));
        let aux = match self.func.isa.info(opcode).aux {
            AuxKind::None if opcode.is_generic() => 0,
            AuxKind::None => list.number("bits")?,
            AuxKind::IntPredicate => list.word(IntPredicate::from_name).ok_or_else(|| needs("a condition"))? as u32,
            AuxKind::FloatPredicate => list.word(FloatPredicate::from_name).ok_or_else(|| needs("a condition"))? as u32,
            AuxKind::Opcode => {
                list.word(|word| self.opcodes.get(word)).ok_or_else(|| needs("an opcode"))?.index() as u32
            }
            AuxKind::Fields(fields) => list.fields(fields)?,
            AuxKind::Access => self.access(&mut list)?,
            AuxKind::AccessPair => {
                let written = self.access(&mut list)?;
                self.parser.tokens.expect("from")?;
                let mut read = self.list()?;
                self.access(&mut read)?;
                read.finish().map(|()| written)?
            }
            AuxKind::Call => self.call_site(&mut list)?,
        };
        let head = Head { opcode, flags: list.flags(), aux };
        list.finish().map(|()| head)
    }

    fn access(&mut self, list: &mut Read<'a>) -> Result<u32> {
        let base = if let Some(slot) = list.value("slot") {
            Base::Slot(self.slot(slot)?)
        } else if let Some(symbol) = list.value("symbol") {
            Base::Symbol(self.parser.symbol(symbol)?)
        } else if let Some(index) = list.optional("param")? {
            Base::Param(index)
        } else {
            list.optional("restricted")?.map_or(Base::Unknown, Base::Restricted)
        };
        let ordering = |word: Token<'_>| Ordering::from_word(word.text).ok_or_else(|| word.unexpected("an ordering"));
        let access = Access {
            space: space(list)?,
            size: list.number("size")?,
            align: list.align()?,
            flags: list.flags(),
            ordering: list.value("order").map(ordering).transpose()?.unwrap_or_default(),
            scope: list.named(),
            base,
            offset: list.optional("offset")?,
            leading_zeros: list.number("leading_zeros")?,
        };
        Ok(self.func.accesses.push(access).as_u32())
    }

    fn call_site(&mut self, list: &mut Read<'a>) -> Result<u32> {
        let target_effects = Effects::from_bits_retain(u32::from(list.number::<u16>("target_effects")?) << u16::BITS);
        let constraints = list.string("constraints")?.unwrap_or_default();
        let site = CallSite {
            signature: self.parser.signature(list.named())?,
            effects: list.flags::<Effects>() | target_effects,
            flags: list.flags(),
            clobbers: list.values("clobber").into_iter().map(|range| self.registers(range)).collect::<Result<_>>()?,
            asm: list.string("template")?.map(|template| Box::new(InlineAsm { template, constraints })),
        };
        Ok(self.func.calls.push(site).as_u32())
    }

    /// `$r4`, or `$r4.3` for three units from there.
    fn registers(&self, token: Token<'a>) -> Result<RegRange> {
        let find = || {
            let (name, units) = token.text.split_once('.').unwrap_or((token.text, "1"));
            let (name, unit) = name.split_at(name.find(|character: char| character.is_ascii_digit())?);
            let (index, bank) = (0..).zip(self.func.isa.banks).find(|(_, bank)| bank.name == name)?;
            let (unit, units): (u16, u16) = (unit.parse().ok()?, units.parse().ok()?);
            let fits = unit < bank.units && units <= bank.units - unit;
            fits.then(|| RegRange { start: Reg::new(BankId(index), unit), units })
        };
        find().filter(|_| token.kind == Kind::Reg).ok_or_else(|| token.unexpected("a register"))
    }

    fn result(&mut self) -> Result<Operand> {
        let (name, result) = (self.parser.tokens.peek(), self.operand()?);
        if let Some(value) = result.as_value() {
            if result.ty() == Type::VOID {
                return Err(Error::syntax(name.origin, format!("a result needs its type, as in `%{}:i32`", name.text)));
            }
            self.func.set_value_type(value, result.ty());
        }
        Ok(result)
    }

    fn operand(&mut self) -> Result<Operand> {
        let name = self.parser.tokens.next();
        let ty = if self.parser.tokens.eat(":") { self.parser.ty()? } else { Type::VOID };
        let mut operand = self.bare_operand(name, ty)?;
        if ty == Type::VOID && !matches!(operand.kind(), OperandKind::Value | OperandKind::Block | OperandKind::Absent)
        {
            return Err(self.parser.tokens.peek().unexpected("`:` and a type"));
        }
        if let Some(reg) = self.parser.tokens.eat_kind(Kind::Reg) {
            operand = operand.with_reg(self.registers(reg)?.start);
        }
        let mut list = self.list()?;
        if matches!(operand.kind(), OperandKind::Symbol | OperandKind::Slot | OperandKind::External) {
            operand = operand.with_offset(list.number("offset")?);
        } else if operand.is_value() {
            operand = operand.part(list.number("part")?, ty).with_constraints(list.flags::<Constraints>());
            operand = list.optional("tied")?.map_or(operand, |source| operand.tied(source));
        }
        let mods = Mods(list.fields(self.func.isa.modifiers)? as u8);
        list.finish().map(|()| operand.with_mods(mods))
    }

    fn bare_operand(&mut self, name: Token<'a>, ty: Type) -> Result<Operand> {
        Ok(match name.kind {
            Kind::Value => {
                let fresh = || (self.func.new_value(ty).as_value().expect("a new value is one"), name.origin);
                Operand::value(self.values.entry(name.text).or_insert_with(fresh).0, ty)
            }
            Kind::Symbol => Operand::symbol(ty, self.parser.symbol(name)?, 0),
            Kind::Reg => Operand::register(ty, self.registers(name)?.start),
            Kind::Quoted => {
                let fresh = |name: &Cow<'_, str>| self.func.externals.push(name.to_string().into());
                Operand::external(ty, *self.externals.entry(name.string()?).or_insert_with_key(fresh))
            }
            _ if name.is("_") => Operand::ABSENT,
            _ if name.is("undef") => Operand::undef(ty),
            _ if name.text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => constant(name, ty)?,
            _ => match self.names.get(name.text) {
                Some(named) if named.as_slot().is_some() => named.with_ty(ty),
                Some(&block) => block,
                None => return Err(name.unexpected("an operand")),
            },
        })
    }

    /// Adds the edges, and then the phis that take a source along each.
    fn connect(&mut self) -> Result<()> {
        self.func.blocks().for_each(|block| self.func.update_edges(block));
        for &(graph, from, to) in &self.edges {
            self.func.add_edge(graph, from, to);
        }
        for PendingPhi { block, phi, inputs } in &self.phis {
            let graph = self.func.phi_graph(*phi);
            let wrong = |message| Error::invalid(self.func.origin(*phi), message);
            let mut sources = vec![None; self.func.preds_in(graph, *block).len()];
            for &(from, input) in inputs {
                let index = self.func.pred_index(graph, from, *block);
                let index = index.ok_or_else(|| wrong("this phi names a block that is no predecessor"))?;
                if sources[index].replace(input).is_some_and(|earlier| earlier != input) {
                    return Err(wrong("this phi has two different inputs for one predecessor"));
                }
            }
            let sources: Option<Vec<Operand>> = sources.into_iter().collect();
            let sources = sources.ok_or_else(|| wrong("this phi lacks an input for a predecessor"))?;
            self.func.set_sources(*phi, &sources);
            self.func[*block].phis.push(*phi);
        }
        Ok(())
    }

    /// Gives each use without a type that of its value, whose definition may have come later.
    fn type_uses(&mut self) -> Result<()> {
        let undefined = self.values.iter().filter(|(_, (value, _))| self.func.definition(*value).is_none());
        if let Some((name, (_, origin))) = undefined.min_by_key(|(_, (_, origin))| *origin) {
            return Err(Error::invalid(*origin, format!("`%{name}` is not defined")));
        }
        let mut types = Table::filled(self.func.value_bound(), Type::VOID);
        self.values.values().for_each(|&(value, _)| types[value] = self.func.value_type(value));
        for inst in self.func.all_insts().collect::<Vec<_>>() {
            for source in self.func.sources_mut(inst).iter_mut().filter(|source| source.ty() == Type::VOID) {
                *source = source.as_value().map_or(*source, |value| source.with_ty(types[value]));
            }
        }
        Ok(())
    }
}

fn constant(token: Token<'_>, ty: Type) -> Result<Operand> {
    if ty.is_float() && !token.text.starts_with("0x") {
        return Ok(Operand::float(ty, token.text.parse().map_err(|_| token.unexpected("a number"))?));
    }
    let number: i128 = token.number()?;
    let most = i128::from(ty.lane_mask());
    if (-(most + 1) / 2..=most).contains(&number) {
        Ok(Operand::constant(ty, number as u64))
    } else {
        Err(Error::invalid(token.origin, format!("{number} does not fit in {ty}")))
    }
}
