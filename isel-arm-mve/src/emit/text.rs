//! Assembles text: inline assembly once its operands are filled in, and the sections of module-level assembly.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;
use lanec_arm_isa::{Instruction, Op, Parsed, Slot, evaluate, evaluate_with, parse};
use lanec_ir::{Error, External, Module, Operand, Result};

use super::RelocationKind;
use super::assembler::{Assembler, Distance, Fixed, Label};
use super::relax::PC_AHEAD;
use crate::inline::Statement;
use crate::machine::POINTER;
use crate::subtarget::Features;

/// A trial address, with bits set throughout. How an expression changes when a name moves here from 0 shows whether it
/// is an offset from that name, a distance between two, or neither.
pub(super) const FAR_AWAY: i64 = 0x1555_5555_5555;

/// The error says why a statement cannot be assembled.
pub(super) type Complaint<T = ()> = std::result::Result<T, String>;

pub(super) struct TextAssembler<'a, 'b> {
    pub(super) assembler: &'b mut Assembler,
    module: &'b Module,
    features: Features,
    /// The labels that the text defines by name.
    named: HashMap<&'a str, Label>,
    /// For each numeric label, its definitions in order, and how many of them have been passed.
    numbered: HashMap<&'a str, (Vec<Label>, usize)>,
    /// What is left of the open IT or VPT block.
    pub(super) slots: VecDeque<Slot>,
    /// The bytes that directives have reserved.
    pub(super) reserved: i64,
    /// If the named labels are symbols of the object, which of them the linker may replace.
    is_weak: Option<&'b dyn Fn(&str) -> bool>,
}

/// The one name in `text` and what is added to it, if that is all that the expression does.
pub(super) fn name_and_offset(text: &str) -> Option<(&str, i32)> {
    let mut names = Vec::new();
    let offset = evaluate_with(text, &mut |name| {
        names.push(name);
        Some(0)
    })?;
    let moved = evaluate_with(text, &mut |_| Some(FAR_AWAY))?;
    (names.len() == 1 && moved.wrapping_sub(offset) == FAR_AWAY).then(|| (names[0], offset as i32))
}

impl<'a, 'b> TextAssembler<'a, 'b> {
    pub(super) fn new(assembler: &'b mut Assembler, module: &'b Module, features: Features) -> Self {
        let (named, numbered, slots) = Default::default();
        TextAssembler { assembler, module, features, named, numbered, slots, reserved: 0, is_weak: None }
    }

    /// Makes the named labels symbols of the object.
    pub(super) fn exporting(self, is_weak: &'b dyn Fn(&str) -> bool) -> Self {
        TextAssembler { is_weak: Some(is_weak), ..self }
    }

    pub(super) fn run(mut self, statements: &'a [Statement]) -> Result<()> {
        for statement in statements {
            let Some(name) = statement.label() else { continue };
            let label = self.assembler.new_label();
            if name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.numbered.entry(name).or_default().0.push(label);
            } else if self.named.insert(name, label).is_some() {
                return Err(statement.error(self.assembler.origin, "this label is defined twice"));
            } else if self.is_weak.is_some() {
                self.assembler.exported.push((name.to_owned(), label));
            }
        }
        self.assembler.is_verbatim = true;
        for statement in statements {
            self.statement(statement).map_err(|complaint| statement.error(self.assembler.origin, &complaint))?;
        }
        self.assembler.is_verbatim = false;
        match self.slots.is_empty() {
            true => Ok(()),
            false => Err(Error::invalid(self.assembler.origin, "the assembly text ends inside an IT or VPT block")),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Complaint {
        if let Some(name) = statement.label() {
            let label =
                self.numbered.get_mut(name).map(|(labels, passed)| labels[std::mem::replace(passed, *passed + 1)]);
            self.assembler.bind(label.unwrap_or_else(|| self.named[name]));
            return Ok(());
        }
        if let Some((name, arguments)) = statement.directive() {
            return self.directive(name, arguments);
        }
        if self.slots.is_empty() {
            self.assembler.make_room(0);
        }
        let parsed =
            parse(&statement.text, self.slots.pop_front().unwrap_or(Slot::FREE)).map_err(|error| error.to_string())?;
        if !self.features.allow(parsed.instruction.op.traits()) {
            return Err("the processor's features do not include this instruction".into());
        }
        self.slots.extend(Slot::opened_by(&parsed.instruction));
        self.instruction(parsed)
    }

    fn instruction(&mut self, Parsed { mut instruction, encoded, symbol }: Parsed) -> Complaint {
        let Some(symbol) = symbol else {
            self.assembler.push_encoded(Fixed { instruction, encoded, relocation: None });
            return Ok(());
        };
        if let Some(value) = symbol.strip_prefix('=').filter(|_| instruction.op == Op::LDR_LITERAL) {
            let literal = self.word(value)?;
            self.assembler.load_literal(instruction, literal);
            return Ok(());
        }
        if symbol.starts_with(':') {
            return self.half(instruction, &symbol);
        }
        let (name, offset) = name_and_offset(&symbol).ok_or_else(|| no_address(&symbol))?;
        let kind = match instruction.op {
            Op::BL => Some(RelocationKind::Call),
            Op::B => Some(RelocationKind::Jump),
            Op::B_COND => Some(RelocationKind::ConditionalJump),
            _ => None,
        };
        let is_replaceable = kind.is_some() && self.is_weak.is_some_and(|is_weak| is_weak(name));
        if let Some(label) = self.label(name).filter(|_| !is_replaceable) {
            self.assembler.refer_past(instruction, label, offset, encoded.size());
            return Ok(());
        }
        let kind = kind.ok_or("this instruction can only name a label of the same text")?;
        let address = self.word(&symbol)?;
        instruction.operands[instruction.op.operands().len() - 1] = offset.wrapping_sub(PC_AHEAD as i32);
        self.assembler.push_relocated(instruction, kind, address).map_err(|error| error.to_string())
    }

    /// A `movw` of `:lower16:value`, or a `movt` of `:upper16:value`.
    fn half(&mut self, mut instruction: Instruction, text: &str) -> Complaint {
        let (op, kind, value) = match (instruction.op, text.split_at_checked(":lower16:".len())) {
            (Op::MOVW | Op::MOV_IMM, Some((":lower16:", value))) => (Op::MOVW, RelocationKind::LowHalf, value),
            (Op::MOVT, Some((":upper16:", value))) => (Op::MOVT, RelocationKind::HighHalf, value),
            _ => return Err(format!("this instruction cannot take `{text}`")),
        };
        let word = self.word(value)?;
        let half = word.as_const().map(|bits| (bits >> if op == Op::MOVT { u16::BITS } else { 0 }) as u16);
        let addend = half.or_else(|| i16::try_from(word.offset()).ok().map(i16::cast_unsigned));
        (instruction.op, instruction.operands[1]) = (op, addend.ok_or("the offset is too large")?.into());
        match half {
            Some(_) => self.assembler.push(instruction),
            None => self.assembler.push_relocated(instruction, kind, word),
        }
        .map_err(|error| error.to_string())
    }

    /// The label of this text that `name` stands for here.
    fn label(&mut self, name: &str) -> Option<Label> {
        if name == "." {
            let here = self.assembler.new_label();
            self.assembler.bind(here);
            return Some(here);
        }
        let relative = |(number, direction)| {
            let (labels, passed) = self.numbered.get(number)?;
            labels.get(if direction == "f" { *passed } else { passed.checked_sub(1).filter(|_| direction == "b")? })
        };
        self.named.get(name).or_else(|| relative(name.split_at_checked(name.len().checked_sub(1)?)?)).copied()
    }

    /// The datum of `size` bytes that `text` gives, if that depends only on the distances between labels of this text.
    pub(super) fn distance(&mut self, text: &str, size: usize) -> Option<Distance> {
        let mut labels = Vec::new();
        let near = evaluate_with(text, &mut |name| self.label(name).map(|label| labels.push(label)).and(Some(0)))?;
        let far = evaluate_with(text, &mut |_| Some(FAR_AWAY))?;
        (near == far && labels.len() > 1).then(|| Distance { text: text.to_owned(), labels, size })
    }

    /// A number, or an address that the linker gives.
    pub(super) fn word(&mut self, text: &str) -> Complaint<Operand> {
        if let Some(value) = evaluate(text) {
            return Ok(Operand::i32(value as i32));
        }
        let (name, offset) = name_and_offset(text).ok_or_else(|| no_address(text))?;
        let is_symbol = self.is_weak.is_some() && self.named.contains_key(name);
        let name = match self.label(name).filter(|_| !is_symbol) {
            Some(label) => self.assembler.export(label),
            None if name.starts_with(|first: char| first.is_ascii_digit()) => return Err(no_address(text)),
            None if let Some(symbol) = self.module.find(name) => return Ok(Operand::symbol(POINTER, symbol, offset)),
            None => name.to_owned(),
        };
        self.assembler.externals.push(name.into());
        Ok(Operand::external(POINTER, External::new(self.assembler.externals.len() - 1)).with_offset(offset))
    }
}

fn no_address(text: &str) -> String {
    format!("`{text}` is no address that a linker can fill in")
}
