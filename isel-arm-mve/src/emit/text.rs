//! Assembles text: inline assembly once its operands are filled in, and the sections of module-level assembly.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;
use lanec_arm_isa::{Op, Parsed, Slot, evaluate, parse};
use lanec_ir::{Error, External, Module, Operand, Result};

use super::RelocationKind;
use super::assembler::{Assembler, Fixed, Label, Mark};
use super::relax::PC_AHEAD;
use crate::inline::{Statement, unquote};
use crate::machine::POINTER;
use crate::subtarget::Features;

/// The most bytes that one directive reserves or aligns to.
const SPACE_LIMIT: i64 = 1 << 24;

/// Directives that change nothing in the bytes.
const IGNORED: &[&str] = &[
    "syntax",
    "thumb",
    "code",
    "cpu",
    "arch",
    "arch_extension",
    "fpu",
    "eabi_attribute",
    "file",
    "loc",
    "size",
    "fnstart",
    "fnend",
    "cantunwind",
    "save",
    "vsave",
    "pad",
    "setfp",
    "ident",
];

/// Why a statement cannot be assembled.
type Complaint = std::result::Result<(), String>;

/// What an address in the text is.
enum Target {
    Local(Label),
    Outside(Operand),
}

pub(super) struct TextAssembler<'a, 'b> {
    assembler: &'b mut Assembler,
    module: &'b Module,
    features: Features,
    /// The labels that the text defines by name.
    named: HashMap<&'a str, Label>,
    /// For each numeric label, its definitions in order, and how many of them have been passed.
    numbered: HashMap<&'a str, (Vec<Label>, usize)>,
    /// What is left of the open IT or VPT block.
    slots: VecDeque<Slot>,
    /// Whether the linker knows the named labels too, so that their addresses can be taken.
    exports_labels: bool,
}

impl<'a, 'b> TextAssembler<'a, 'b> {
    pub(super) fn new(
        assembler: &'b mut Assembler,
        module: &'b Module,
        features: Features,
        exports_labels: bool,
    ) -> Self {
        TextAssembler {
            assembler,
            module,
            features,
            named: HashMap::new(),
            numbered: HashMap::new(),
            slots: VecDeque::new(),
            exports_labels,
        }
    }

    /// Assembles `statements`, and gives the labels that they define by name.
    pub(super) fn run(mut self, statements: &[Statement<'a>]) -> Result<Vec<(&'a str, Label)>> {
        let mut defined = Vec::new();
        for statement in statements {
            let Some(name) = statement.label() else { continue };
            let label = self.assembler.new_label();
            if name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.numbered.entry(name).or_default().0.push(label);
            } else if self.named.insert(name, label).is_some() {
                return Err(statement.error(self.assembler.origin, "this label is defined twice"));
            } else {
                defined.push((name, label));
            }
        }
        self.assembler.is_verbatim = true;
        for statement in statements {
            self.statement(statement).map_err(|complaint| statement.error(self.assembler.origin, &complaint))?;
        }
        self.assembler.is_verbatim = false;
        match self.slots.is_empty() {
            true => Ok(defined),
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
            parse(statement.text, self.slots.pop_front().unwrap_or(Slot::FREE)).map_err(|error| error.to_string())?;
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
        if let Some(value) = symbol.strip_prefix('=') {
            let literal = self.word(value)?;
            self.assembler.load_literal(instruction, literal);
            return Ok(());
        }
        let halves =
            [(":lower16:", Op::MOVW, RelocationKind::LowHalf), (":upper16:", Op::MOVT, RelocationKind::HighHalf)];
        let (address, kind) =
            match halves.into_iter().find_map(|half| Some((symbol.strip_prefix(half.0)?, half.1, half.2))) {
                Some((value, op, kind)) if op == instruction.op || (op, instruction.op) == (Op::MOVW, Op::MOV_IMM) => {
                    let word = self.word(value)?;
                    let half = word.as_const().map(|bits| (bits >> if op == Op::MOVT { 16 } else { 0 }) as u16);
                    let addend = half
                        .or(i16::try_from(word.offset()).ok().map(|addend| addend as u16))
                        .ok_or("the offset is too large")?;
                    (instruction.op, instruction.operands[1]) = (op, addend.into());
                    if half.is_some() {
                        return self.assembler.push(instruction).map_err(|error| error.to_string());
                    }
                    (word, kind)
                }
                _ => match (self.target(&symbol)?, instruction.op) {
                    (Target::Local(label), _) => {
                        self.assembler.refer_at_least(instruction, label, encoded.size());
                        return Ok(());
                    }
                    (Target::Outside(address), Op::B | Op::BL | Op::B_COND) => {
                        let (index, kind) = match instruction.op {
                            Op::BL => (0, RelocationKind::Call),
                            Op::B => (0, RelocationKind::Jump),
                            _ => (1, RelocationKind::ConditionalJump),
                        };
                        instruction.operands[index] = address.offset().wrapping_sub(PC_AHEAD as i32);
                        (address, kind)
                    }
                    _ => return Err("this instruction can only name a label of the same text".into()),
                },
            };
        self.assembler.push_relocated(instruction, kind, address).map_err(|error| error.to_string())
    }

    fn target(&mut self, text: &str) -> std::result::Result<Target, String> {
        if text == "." {
            let here = self.assembler.new_label();
            self.assembler.bind(here);
            return Ok(Target::Local(here));
        }
        let relative = |(number, direction)| {
            let (labels, passed) = self.numbered.get(number)?;
            labels.get(if direction == "f" { *passed } else { passed.checked_sub(1).filter(|_| direction == "b")? })
        };
        match self.named.get(text).or_else(|| relative(text.split_at_checked(text.len().checked_sub(1)?)?)) {
            Some(&label) => Ok(Target::Local(label)),
            None => self.address(text).map(Target::Outside),
        }
    }

    /// A number, or an address that the linker gives.
    fn word(&mut self, text: &str) -> std::result::Result<Operand, String> {
        evaluate(text).map_or_else(|| self.address(text.trim()), |value| Ok(Operand::i32(value as i32)))
    }

    fn address(&mut self, text: &str) -> std::result::Result<Operand, String> {
        let text = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text);
        let end = text
            .strip_prefix('"')
            .map_or_else(|| text.find(['+', '-', ' ']), |quoted| quoted.find('"').map(|end| end + 2));
        let (name, offset) = text.split_at(end.unwrap_or(text.len()));
        let is_name =
            name.starts_with('"') || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        let is_known = name.starts_with(|first: char| !first.is_ascii_digit())
            && (self.exports_labels || !self.named.contains_key(name));
        let offset = evaluate(&format!("0{offset}"))
            .filter(|_| is_name && is_known)
            .ok_or_else(|| format!("`{text}` is no address that a linker can fill in"))?;
        let name = name.trim_matches('"');
        if let Some(symbol) = self.module.find(name) {
            return Ok(Operand::symbol(POINTER, symbol, offset as i32));
        }
        self.assembler.externals.push(name.to_owned().into());
        Ok(Operand::external(POINTER, External::new(self.assembler.externals.len() - 1)).with_offset(offset as i32))
    }

    fn directive(&mut self, name: &str, arguments: &str) -> Complaint {
        let number = |text: &str| evaluate(text).ok_or_else(|| format!("`{}` is not a number", text.trim()));
        let (first, second) = arguments.split_once(',').unwrap_or((arguments, "0"));
        let amount = |value: i64| (0..=SPACE_LIMIT).contains(&value).then_some(value as u32).ok_or("this is too large");
        match name {
            "word" | "long" | "4byte" | "int" => {
                for argument in arguments.split(',') {
                    let word = self.word(argument)?;
                    self.assembler.mark(Mark::Literal(word), 4);
                }
            }
            "byte" | "short" | "hword" | "2byte" | "quad" | "8byte" => {
                let size = if name == "byte" {
                    1
                } else if matches!(name, "quad" | "8byte") {
                    8
                } else {
                    2
                };
                arguments.split(',').try_for_each(|argument| {
                    number(argument).map(|value| self.bytes(&value.to_le_bytes()[..size], false))
                })?;
            }
            "inst" | "inst.n" | "inst.w" => {
                for argument in arguments.split(',') {
                    let word = number(argument)? as u32;
                    self.slots.pop_front();
                    let is_wide = name == "inst.w" || word > u16::MAX.into();
                    self.bytes(
                        &word.rotate_left(if is_wide { 16 } else { 0 }).to_le_bytes()[..if is_wide { 4 } else { 2 }],
                        true,
                    );
                }
            }
            "ascii" | "asciz" | "string" => {
                let mut bytes = unquote(arguments).ok_or("expected one string")?;
                bytes.extend((name != "ascii").then_some(0));
                self.bytes(&bytes, false);
            }
            "space" | "skip" | "zero" => {
                let size = amount(number(first)?)?;
                self.assembler.make_room(size);
                self.bytes(&vec![number(second)? as u8; size as usize], false);
            }
            "balign" | "p2align" | "align" => {
                let given = if first.is_empty() { 2 } else { number(first)? };
                let bytes = amount(if name == "balign" { given.max(1) } else { 1 << given.clamp(0, 32) })?;
                let bytes = bytes.is_power_of_two().then_some(bytes).ok_or("an alignment is a power of two")?;
                self.assembler.align_to(bytes, true);
            }
            "ltorg" | "pool" => self.assembler.close_pool(),
            "thumb_func" => {}
            _ if IGNORED.contains(&name) || name.starts_with("cfi_") => {}
            _ => return Err("this directive is not supported here".into()),
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8], is_code: bool) {
        self.assembler.mark(Mark::Bytes { bytes: bytes.into(), is_code }, bytes.len() as u32);
    }
}
