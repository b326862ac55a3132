//! One encoding of an operation, read from its two strings in the table.

use smallvec::SmallVec;

use crate::codec::{Codec, deposit, extract, is_valid};
use crate::instruction::{Flags, Instruction, MAX_OPERANDS};
use crate::operand::{Condition, Element, Kind, Operand};
use crate::table::Op;

/// What a form does to the flags, marked by the character that ends its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FlagRule {
    /// No mark: there is no `s` suffix.
    Plain,
    /// `?`: the pattern's `s` bit chooses.
    Chosen,
    /// `*`: sets them outside an IT block only.
    OutsideBlock,
    /// `^`: sets them, and may not stand in an IT block.
    Always,
}

/// A stretch of a form's assembly text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Piece {
    Literal(&'static str),
    /// Where `s`, a condition, and `t` or `e` go.
    Suffix,
    Operand(u8),
}

/// Where an operand lies in an encoding.
#[derive(Clone, Debug)]
struct Field {
    operand: u8,
    kind: Kind,
    codec: Codec,
    /// The bits under the upper-case letter, which hold the field's top.
    high: u32,
    /// The bits under the lower-case letter.
    low: u32,
    low_width: u8,
    width: u8,
    /// Its lowest bit, if it is all in one piece.
    start: Option<u8>,
    /// For a core register in one piece, the numbers that stand for themselves there.
    plain: u16,
}

/// One encoding of an operation, with its assembly text.
#[derive(Clone, Debug)]
pub struct Form {
    op: Op,
    size: u8,
    fixed_bits: u32,
    fixed_mask: u32,
    flag_bit: u32,
    pub(crate) flag_rule: FlagRule,
    fields: SmallVec<[Field; 4]>,
    /// Pairs of an encoded operand and another that must equal it.
    ties: SmallVec<[(u8, u8); 2]>,
    pub(crate) pieces: Box<[Piece]>,
}

impl Form {
    /// Reads a row of the table, whose notation [`Op`] describes.
    pub(crate) fn parse(op: Op, text: &'static str, pattern: &str) -> Option<Form> {
        let (mut masks, mut length) = ([0_u32; 128], 0);
        for symbol in pattern.bytes().rev().filter(|&symbol| symbol != b' ') {
            *masks.get_mut(usize::from(symbol))? |= 1_u32.checked_shl(length)?;
            length += 1;
        }
        let bits_under = |symbol: u8| masks[usize::from(symbol)];
        let operands = op.operands();
        let index_of = |letter: &str| operands.iter().position(|operand| letter.as_bytes() == [operand.letter]);
        let mut form = Form {
            op,
            size: [16, 32].contains(&length).then_some(length as u8 / 8)?,
            fixed_bits: bits_under(b'1'),
            fixed_mask: bits_under(b'1') | bits_under(b'0'),
            flag_bit: 0,
            flag_rule: FlagRule::Plain,
            fields: SmallVec::new(),
            ties: SmallVec::new(),
            pieces: Box::default(),
        };

        let mut codecs: [Option<Codec>; MAX_OPERANDS] = Default::default();
        let mut pieces = Vec::new();
        for (position, part) in text.split(['{', '}']).enumerate() {
            if position % 2 == 0 {
                form.push_literal(part, &mut pieces);
                continue;
            }
            let index = index_of(part.get(..1)?)?;
            let kind = operands[index].kind;
            let (equal, codec) = part[1..].split_once(':').unwrap_or((&part[1..], ""));
            let mut codec = if codec.is_empty() { Codec::default_for(kind) } else { Codec::parse(codec, kind)? };
            if let Some(equal) = equal.strip_prefix('=') {
                match index_of(equal) {
                    Some(other) => form.ties.push((index as u8, other as u8)),
                    None => codec = Codec::one_of(equal, kind)?,
                }
            }
            codecs[index].get_or_insert(codec);
            pieces.push(Piece::Operand(index as u8));
        }
        if !pieces.iter().any(|piece| matches!(piece, Piece::Suffix)) {
            pieces.push(Piece::Suffix);
        }
        form.pieces = pieces.into();
        if form.flag_rule == FlagRule::Chosen {
            form.flag_bit = bits_under(b's');
        }

        let mut covered = form.fixed_mask | form.flag_bit;
        for ((operand, &Operand { kind, letter, .. }), codec) in (0..).zip(operands).zip(codecs) {
            if form.ties.iter().all(|tie| tie.1 != operand) {
                let (high, low) = (bits_under(letter.to_ascii_uppercase()), bits_under(letter));
                let (low_width, width) = (low.count_ones() as u8, (high | low).count_ones() as u8);
                let codec = codec.unwrap_or(Codec::Linear { scale: 1, bias: 0 });
                let start = Some(low.trailing_zeros() as u8 % 32)
                    .filter(|&start| high == 0 && (low >> start).trailing_ones() == width.into());
                let plain = match codec {
                    Codec::Core(allowed) if start.is_some() => allowed as u16 & u16::MAX >> (16 - (1 << width.min(4))),
                    _ => 0,
                };
                form.fields.push(Field { operand, kind, codec, high, low, low_width, width, start, plain });
                covered |= high | low;
            }
        }
        (covered.count_ones() == length).then_some(form)
    }

    /// Adds text, and finds the end of the mnemonic in it if that is still to come.
    fn push_literal(&mut self, text: &'static str, pieces: &mut Vec<Piece>) {
        let in_mnemonic = !pieces.iter().any(|piece| matches!(piece, Piece::Suffix));
        let Some(end) = text.bytes().position(|byte| in_mnemonic && b"?*^. ".contains(&byte)) else {
            return pieces.push(Piece::Literal(text));
        };
        let mnemonic = &text[..end];
        let rest;
        (self.flag_rule, rest) = match text[end..].split_at(1) {
            ("?", rest) => (FlagRule::Chosen, rest),
            ("*", rest) => (FlagRule::OutsideBlock, rest),
            ("^", rest) => (FlagRule::Always, rest),
            _ => (FlagRule::Plain, &text[end..]),
        };
        pieces.extend([Piece::Literal(mnemonic), Piece::Suffix, Piece::Literal(rest)]);
    }

    /// The operation that this form encodes.
    pub fn op(&self) -> Op {
        self.op
    }

    /// Its size in bytes: 2 or 4.
    pub fn size(&self) -> u32 {
        self.size.into()
    }

    /// The bits that every instruction of this form has, and the mask that selects them.
    pub fn fixed_bits(&self) -> (u32, u32) {
        (self.fixed_bits, self.fixed_mask)
    }

    /// The start of its text, up to any suffix or operand.
    pub(crate) fn mnemonic(&self) -> &'static str {
        if let Piece::Literal(text) = self.pieces[0] { text } else { "" }
    }

    /// Gives the operands that the form leaves out the values of those that they must equal.
    pub(crate) fn fill_ties(&self, instruction: &mut Instruction) {
        for &(given, equal) in &self.ties {
            instruction.operands[usize::from(equal)] = instruction.operands[usize::from(given)];
        }
    }

    /// Whether `instruction` takes the `s` suffix in this form.
    pub(crate) fn sets_flags(&self, instruction: &Instruction) -> bool {
        match self.flag_rule {
            FlagRule::Plain => false,
            FlagRule::Chosen => instruction.flags == Flags::Set,
            FlagRule::OutsideBlock => instruction.condition == Condition::Always,
            FlagRule::Always => true,
        }
    }

    /// The bits of `instruction` in this form, if it fits. A wide instruction has its first halfword on top.
    #[inline]
    pub fn encode(&self, instruction: &Instruction) -> Option<u32> {
        let values = &instruction.operands;
        let sets_flags = self.sets_flags(instruction);
        if instruction.flags == if sets_flags { Flags::Keep } else { Flags::Set }
            || self.flag_rule == FlagRule::Always && instruction.condition != Condition::Always
            || self.ties.iter().any(|&(first, second)| values[usize::from(first)] != values[usize::from(second)])
        {
            return None;
        }
        let mut word = self.fixed_bits | if sets_flags { self.flag_bit } else { 0 };
        for field in &self.fields {
            let index = usize::from(field.operand);
            if field.plain.unbounded_shr(values[index] as u32) & 1 != 0 {
                word |= (values[index] as u32) << field.start?;
                continue;
            }
            let bits = field.codec.encode(values[index], values[index.saturating_sub(1)], field.width.into())?;
            if !self.allows(field.kind, values[index], instruction) {
                return None;
            }
            word |= match field.start {
                Some(start) => bits << start,
                None => deposit(bits, field.low) | deposit(bits >> field.low_width, field.high),
            };
        }
        Some(word)
    }

    #[inline]
    fn allows(&self, kind: Kind, value: i32, instruction: &Instruction) -> bool {
        match kind {
            Kind::Float if instruction.element() == Some(Element::F64) => is_valid(Kind::Double, value),
            // A wide transfer of a single register is unpredictable.
            Kind::CoreList if self.size == 4 => value.count_ones() > 1,
            _ => is_valid(kind, value),
        }
    }

    /// The instruction that `word` is in this form, taken to stand outside any IT or VPT block.
    pub fn decode(&self, word: u32) -> Option<Instruction> {
        if word & self.fixed_mask != self.fixed_bits {
            return None;
        }
        let mut instruction = Instruction::new(self.op, &[]);
        if word & self.flag_bit != 0 || matches!(self.flag_rule, FlagRule::OutsideBlock | FlagRule::Always) {
            instruction.flags = Flags::Set;
        }
        let values = &mut instruction.operands;
        for field in &self.fields {
            let index = usize::from(field.operand);
            let bits = extract(word, field.high) << field.low_width | extract(word, field.low);
            values[index] = field.codec.decode(bits, values[index.saturating_sub(1)], field.width.into())?;
        }
        self.fill_ties(&mut instruction);
        (self.encode(&instruction) == Some(word)).then_some(instruction)
    }
}
