//! Reading one instruction of assembly text, by matching it against the table's forms.

use crate::expression::evaluate;
use crate::form::{FlagRule, Form, Piece};
use crate::immediate::{float_immediate, spread_bytes};
use crate::instruction::{Encoded, Flags, Instruction, LanePredicate};
use crate::operand::{BlockMask, Condition, Element, Kind, Shift, float_range};
use crate::print::is_optional;
use crate::spellings::{opposite, respellings};
use crate::table::{Op, Traits};

/// The place that the open IT or VPT block, if any, gives the next instruction. Its suffix must say the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Its condition.
    pub condition: Condition,
    /// Its lanes.
    pub lanes: LanePredicate,
}

impl Slot {
    /// Outside any block.
    pub const FREE: Slot = Slot { condition: Condition::Always, lanes: LanePredicate::None };

    /// The slots of the block that `instruction` opens, in order.
    pub fn opened_by(instruction: &Instruction) -> impl Iterator<Item = Slot> + use<> {
        let index = instruction.op.operands().iter().position(|operand| operand.kind == Kind::Block);
        let mask = index.map(|index| BlockMask(instruction.operands[index] as u8));
        let condition = Condition::from_operand(instruction.operands[0]).filter(|_| instruction.op == Op::IT);
        mask.into_iter().flat_map(|mask| [false].into_iter().chain(mask.later_slots())).map(move |is_else| {
            match condition {
                Some(condition) => {
                    Slot { condition: if is_else { condition.inverse() } else { condition }, ..Slot::FREE }
                }
                None => Slot { lanes: if is_else { LanePredicate::Else } else { LanePredicate::Then }, ..Slot::FREE },
            }
        })
    }

    pub(crate) fn suffix(self) -> &'static str {
        match (self.condition, self.lanes) {
            (Condition::Always, LanePredicate::None) => "",
            (Condition::Always, LanePredicate::Then) => "t",
            (Condition::Always, LanePredicate::Else) => "e",
            (condition, _) => condition.name(),
        }
    }
}

/// An instruction that has been read.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The instruction.
    pub instruction: Instruction,
    /// The narrowest encoding that its text allows.
    pub encoded: Encoded,
    /// The text of its label or immediate, if that is not a number. The operand is then 0.
    pub symbol: Option<String>,
}

/// Why text is no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum ParseError {
    /// No operation is called so.
    #[error("unknown instruction, or a suffix that does not match its IT or VPT block")]
    Mnemonic,
    /// No operation of that name has such operands.
    #[error("these operands do not suit the instruction")]
    Operands,
    /// No encoding can hold them.
    #[error("an operand is out of range, or not allowed here")]
    Range,
}

/// Reads one instruction in the unified syntax, without label or comment.
///
/// ```
/// use lanec_arm_isa::{Slot, parse};
///
/// let parsed = parse("ADDS r0, #-2", Slot::FREE)?;
/// assert_eq!(parsed.encoded.text(&parsed.instruction).to_string(), "subs r0, #2");
/// # Ok::<(), lanec_arm_isa::ParseError>(())
/// ```
pub fn parse(text: &str, slot: Slot) -> Result<Parsed, ParseError> {
    let (mnemonic, operands) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let mnemonic = mnemonic.to_ascii_lowercase();
    let (mnemonic, is_wide) = (mnemonic.replacen(".w", "", 1).replacen(".n", "", 1), mnemonic.contains(".w"));
    let mut error = ParseError::Mnemonic;
    let spellings = [format!("{mnemonic} {}", operands.trim())].into_iter();
    for spelling in spellings.chain(std::iter::once_with(|| respellings(&mnemonic, operands.trim(), slot)).flatten()) {
        match parse_exactly(&spelling, slot, is_wide) {
            Ok(parsed) => return Ok(parsed),
            Err(found) => error = error.max(found),
        }
    }
    Err(error)
}

fn parse_exactly(text: &str, slot: Slot, is_wide: bool) -> Result<Parsed, ParseError> {
    let mut outcome: Result<Parsed, _> = Err(ParseError::Mnemonic);
    for form in Op::all().filter(|op| op.may_spell(text)).flat_map(Op::forms) {
        let mut reader = Reader { rest: text, form, instruction: Instruction::new(form.op(), &[]), symbol: None };
        (reader.instruction.condition, reader.instruction.lanes) = (slot.condition, slot.lanes);
        outcome = match (outcome, reader.read(slot).and_then(|()| reader.finish(is_wide))) {
            (Ok(best), Ok(other)) if other.encoded.size() < best.encoded.size() => Ok(other),
            (Ok(best), _) | (_, Ok(best)) => Ok(best),
            (Err(first), Err(second)) => Err(first.max(second)),
        };
    }
    outcome
}

/// Matches text against one form.
struct Reader<'a> {
    rest: &'a str,
    form: &'static Form,
    instruction: Instruction,
    symbol: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, slot: Slot) -> Result<(), ParseError> {
        let (operands, mut error) = (self.form.op().operands(), ParseError::Mnemonic);
        let (mut pieces, mut given) = (&*self.form.pieces, 0u32);
        while let [piece, after @ ..] = pieces {
            pieces = after;
            match (*piece, after) {
                (Piece::Literal(text), [Piece::Operand(index), ..])
                    if is_optional(text, after, operands[usize::from(*index)].kind)
                        && !self.rest.trim_start().starts_with(',') =>
                {
                    pieces = &after[1..];
                }
                (Piece::Literal(text), _) if error == ParseError::Mnemonic => {
                    let text = text.strip_prefix(".w").unwrap_or(text);
                    let (name, operands) =
                        text.split_inclusive(' ').next().map_or(("", ""), |name| text.split_at(name.len()));
                    self.rest = self.rest.strip_prefix(name).ok_or(error)?;
                    error = if name.ends_with(' ') { ParseError::Operands } else { error };
                    self.expect(operands).ok_or(error)?;
                }
                (Piece::Literal(text), _) => self.expect(text).ok_or(error)?,
                (Piece::Suffix, _) => self.suffix(slot).ok_or(error)?,
                (Piece::Operand(index), _) => {
                    let value =
                        self.operand(operands[usize::from(index)].kind, error == ParseError::Mnemonic).ok_or(error)?;
                    let old = std::mem::replace(&mut self.instruction.operands[usize::from(index)], value);
                    if given >> index & 1 != 0 && old != value {
                        return Err(error);
                    }
                    given |= 1 << index;
                }
            }
        }
        self.form.fill_ties(&mut self.instruction);
        if self.rest.trim().is_empty() { Ok(()) } else { Err(error) }
    }

    /// Encodes what has been read, in any form with the same mnemonic, or as the opposite operation.
    fn finish(&self, is_wide: bool) -> Result<Parsed, ParseError> {
        let traits = self.form.op().traits();
        let fits_slot = (self.instruction.lanes == LanePredicate::None || traits.contains(Traits::VPT))
            && (self.instruction.condition == Condition::Always || !traits.contains(Traits::NO_IT));
        let mut candidates = [self.instruction].into_iter().chain(opposite(self.instruction)).flat_map(|instruction| {
            let is_named =
                move |form: &&Form| form.op() != self.form.op() || form.mnemonic().starts_with(self.form.mnemonic());
            let forms = instruction.op.forms().iter().filter(is_named).filter(move |form| !is_wide || form.size() == 4);
            forms.filter_map(move |form| Some((instruction, Encoded { form, word: form.encode(&instruction)? })))
        });
        let (instruction, mut encoded) = candidates.next().filter(|_| fits_slot).ok_or(ParseError::Range)?;
        // Of two forms of one size, text chooses the one that it is written as.
        if let Some(word) = self.form.encode(&self.instruction).filter(|_| self.form.size() == encoded.size()) {
            encoded = Encoded { form: self.form, word };
        }
        Ok(Parsed { instruction, encoded, symbol: self.symbol.map(str::to_owned) })
    }

    /// Takes `text`, in any case and with any spacing.
    fn expect(&mut self, text: &str) -> Option<()> {
        for wanted in text.bytes().filter(|&byte| byte != b' ') {
            self.rest = self.rest.trim_start().strip_prefix(|next: char| next.eq_ignore_ascii_case(&wanted.into()))?;
        }
        Some(())
    }

    fn suffix(&mut self, slot: Slot) -> Option<()> {
        let suffix;
        (suffix, self.rest) = self.rest.split_at(self.rest.find(['.', ' '])?);
        let matches = |text: &str| {
            text == slot.suffix()
                || slot.lanes == LanePredicate::None && Kind::Condition.value_of(text) == Some(slot.condition as i32)
        };
        if self.form.flag_rule != FlagRule::Plain && suffix.strip_prefix('s').is_some_and(matches) {
            self.instruction.flags = Flags::Set;
            return Some(());
        }
        matches(suffix).then_some(())
    }

    fn word(&mut self) -> String {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) =
            rest.split_at(rest.find(|next: char| !next.is_ascii_alphanumeric() && next != '_').unwrap_or(rest.len()));
        word.to_ascii_lowercase()
    }

    /// The text up to the end of the operand, without its `#`.
    fn expression(&mut self) -> &'a str {
        let text;
        (text, self.rest) = self.rest.split_at(self.rest.find([',', ']']).unwrap_or(self.rest.len()));
        text.trim().trim_start_matches('#')
    }

    fn operand(&mut self, kind: Kind, in_mnemonic: bool) -> Option<i32> {
        match kind {
            Kind::Float if self.instruction.element() == Some(Element::F64) => self.register('d'),
            Kind::Single | Kind::Float => self.register('s'),
            Kind::Double => self.register('d'),
            Kind::Vector => self.register('q'),
            Kind::VectorPair => self.run('q').filter(|run| run.1 == 2).map(|run| run.0.into()),
            Kind::VectorQuad => self.run('q').filter(|run| run.1 == 4).map(|run| run.0.into()),
            Kind::SingleRange => self.run('s').map(|(first, count)| float_range(first, count)),
            Kind::DoubleRange => self.run('d').map(|(first, count)| float_range(first, count)),
            Kind::CoreList => self.list(|reader| reader.operand(Kind::Core, false)).map(|set| set as i32),
            Kind::Immediate | Kind::Label | Kind::Index => self.number(kind),
            Kind::FloatImmediate => float_immediate(self.expression().parse().ok()?).map(i32::from),
            Kind::ByteMask => {
                let value = evaluate(self.expression())?.cast_unsigned();
                (0..=u8::MAX).find(|&mask| spread_bytes(mask) == value).map(i32::from)
            }
            Kind::Shift => self.shift(),
            Kind::Block => {
                let letters;
                (letters, self.rest) = self.rest.split_at(self.rest.find(|letter| letter != 't' && letter != 'e')?);
                letters
                    .chars()
                    .try_fold(BlockMask::SINGLE, |mask, letter| mask.with(letter == 'e'))
                    .map(|mask| mask.0.into())
            }
            Kind::Condition if in_mnemonic => {
                let name;
                (name, self.rest) = self.rest.split_at_checked(2)?;
                kind.value_of(name)
            }
            _ => kind.value_of(&self.word()),
        }
    }

    fn number(&mut self, kind: Kind) -> Option<i32> {
        let text = self.expression();
        if let Some(value) = evaluate(text) {
            return i32::try_from(value).ok().or(u32::try_from(value).ok().map(|value| value as i32));
        }
        let is_register = Kind::Core.value_of(&text.to_ascii_lowercase()).is_some();
        let is_symbolic = if kind == Kind::Label {
            !is_register && !text.is_empty() && !text.starts_with('[')
        } else {
            text.starts_with(':')
        };
        self.symbol = Some(text);
        is_symbolic.then_some(0)
    }

    /// A floating-point register, as the number of its first S register.
    fn register(&mut self, letter: char) -> Option<i32> {
        Some(i32::from(self.word().strip_prefix(letter)?.parse::<u8>().ok()?) * units(letter))
    }

    /// A list in braces of registers and ranges of them, as a set.
    fn list(&mut self, register: impl Fn(&mut Self) -> Option<i32>) -> Option<u32> {
        self.expect("{")?;
        let mut set = 0;
        loop {
            let first = register(self)?;
            let last = if self.expect("-").is_some() { register(self)? } else { first };
            set |= (first..=last).try_fold(0, |set, number| Some(set | 1u32.checked_shl(number as u32)?))?;
            if self.expect(",").is_none() {
                return self.expect("}").map(|()| set);
            }
        }
    }

    /// A list of consecutive floating-point registers: its first S register, and its length.
    fn run(&mut self, letter: char) -> Option<(u8, u8)> {
        let set = self.list(|reader| Some(reader.register(letter)? / units(letter)))?;
        let (first, count) = (set.trailing_zeros(), set.count_ones());
        (first + count + set.leading_zeros() == u32::BITS).then(|| ((first as i32 * units(letter)) as u8, count as u8))
    }

    fn shift(&mut self) -> Option<i32> {
        if self.expect(",").is_none() {
            return Some(0);
        }
        let name = self.word();
        let shift = match (name.as_str(), u8::try_from(evaluate(self.expression()).unwrap_or(-1))) {
            ("rrx", _) => Shift::Rrx,
            ("lsl" | "asl", Ok(amount @ 0..=31)) => Shift::Lsl(amount),
            ("lsr", Ok(amount @ 1..=32)) => Shift::Lsr(amount),
            ("asr", Ok(amount @ 1..=32)) => Shift::Asr(amount),
            ("ror", Ok(amount @ 1..=31)) => Shift::Ror(amount),
            _ => return None,
        };
        Some(shift.operand())
    }
}

/// The S registers in one register of the kind that `letter` names.
fn units(letter: char) -> i32 {
    match letter {
        's' => 1,
        'd' => 2,
        _ => 4,
    }
}
