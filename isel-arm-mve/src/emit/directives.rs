//! The directives of assembly text that put bytes in the section at hand.

use lanec_arm_isa::evaluate;

use super::assembler::Mark;
use super::text::{Complaint, TextAssembler};
use crate::abi::WORD;
use crate::inline::{arguments, unquote};

/// The most bytes that the directives of one text reserve, and the largest alignment.
const SPACE_LIMIT: i64 = 1 << 24;

/// Directives that change nothing in the bytes.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "syntax", "thumb", "thumb_func", "force_thumb", "cpu", "arch", "arch_extension", "fpu", "eabi_attribute", "file",
    "loc", "ident", "extern", "func", "endfunc", "set", "size", "type",
    "fnstart", "fnend", "cantunwind", "save", "vsave", "pad", "setfp",
];

fn number(text: &str) -> Complaint<i64> {
    evaluate(text).ok_or_else(|| format!("`{text}` is not a number"))
}

/// The bytes of `value`, which may be signed or unsigned, if it has no more than `size`.
pub(super) fn narrowed(value: i64, size: usize) -> Option<Box<[u8]>> {
    let excess = value >> (8 * size - 1);
    (-1..=1).contains(&excess).then(|| value.to_le_bytes()[..size].into())
}

impl TextAssembler<'_, '_> {
    pub(super) fn directive(&mut self, name: &str, text: &str) -> Complaint {
        let mut each = arguments(text);
        let optional = |index: usize, default: i64| {
            arguments(text).nth(index).filter(|argument| !argument.is_empty()).map_or(Ok(default), number)
        };
        match name {
            "byte" => each.try_for_each(|value| self.datum(value, 1)),
            "short" | "hword" | "2byte" => each.try_for_each(|value| self.datum(value, 2)),
            "word" | "long" | "int" | "4byte" => each.try_for_each(|value| self.datum(value, 4)),
            "quad" | "8byte" => each.try_for_each(|value| self.datum(value, 8)),
            "float" | "single" | "double" => each.try_for_each(|value| self.float(value, name == "double")),
            "inst" | "inst.n" | "inst.w" => each.try_for_each(|value| self.raw_instruction(value, name == "inst.w")),
            "ascii" | "asciz" | "string" => each.try_for_each(|value| self.string(value, name != "ascii")),
            "space" | "skip" | "zero" => self.fill(optional(0, 0)?, 1, optional(1, 0)?),
            "fill" => self.fill(optional(0, 0)?, optional(1, 1)?, optional(2, 0)?),
            "balign" | "p2align" | "align" => {
                let given = optional(0, 2)?;
                if optional(1, 0)? != 0 || optional(2, i64::MAX)? != i64::MAX {
                    return Err("an alignment can have no limit, and no filler but 0".into());
                }
                let bytes = if name == "balign" { given.max(1) } else { 1 << given.clamp(0, u32::BITS.into()) };
                self.align(bytes, each.nth(1).is_none())
            }
            "ltorg" | "pool" => {
                self.assembler.close_pool();
                Ok(())
            }
            "code" if text == "16" => Ok(()),
            "code" | "arm" => Err("M-profile processors run only Thumb code".into()),
            _ if IGNORED.contains(&name) || name.starts_with("cfi_") => Ok(()),
            _ => Err("this directive is not supported here".into()),
        }
    }

    fn bytes(&mut self, bytes: Box<[u8]>, is_code: bool) {
        let length = bytes.len() as u32;
        self.assembler.mark(Mark::Bytes { bytes, is_code }, length);
    }

    /// A number, an address, or an expression of the distances between labels.
    fn datum(&mut self, text: &str, size: usize) -> Complaint {
        if let Some(value) = evaluate(text) {
            self.bytes(narrowed(value, size).ok_or_else(|| format!("{value} is out of range"))?, false);
        } else if let Some(distance) = self.distance(text, size) {
            self.assembler.has_distances = true;
            self.assembler.mark(Mark::Distance(distance.into()), size as u32);
        } else if size == WORD as usize {
            let address = self.word(text)?;
            self.assembler.mark(Mark::Literal(address), WORD);
        } else {
            return Err(format!("`{text}` is not a number"));
        }
        Ok(())
    }

    fn float(&mut self, text: &str, is_double: bool) -> Complaint {
        let bytes = match is_double {
            true => text.parse().map(|value: f64| value.to_le_bytes().into()),
            false => text.parse().map(|value: f32| value.to_le_bytes().into()),
        };
        self.bytes(bytes.map_err(|_| format!("`{text}` is not a number"))?, false);
        Ok(())
    }

    fn raw_instruction(&mut self, text: &str, is_wide: bool) -> Complaint {
        let word = number(text)? as u32;
        self.slots.pop_front();
        match u16::try_from(word) {
            Ok(halfword) if !is_wide => self.bytes(halfword.to_le_bytes().into(), true),
            _ => self.bytes(word.rotate_left(u16::BITS).to_le_bytes().into(), true),
        }
        Ok(())
    }

    fn string(&mut self, text: &str, is_terminated: bool) -> Complaint {
        let mut bytes = unquote(text).ok_or("expected a string")?;
        bytes.extend(is_terminated.then_some(0));
        self.bytes(bytes.into(), false);
        Ok(())
    }

    fn reserve(&mut self, bytes: i64) -> Complaint<u32> {
        self.reserved = self.reserved.saturating_add(bytes);
        let is_allowed = bytes >= 0 && self.reserved <= SPACE_LIMIT;
        Ok(is_allowed.then_some(bytes as u32).ok_or("this is negative, or takes the text past 16 MiB of space")?)
    }

    fn fill(&mut self, count: i64, size: i64, value: i64) -> Complaint {
        let value = value.to_le_bytes();
        let unit = usize::try_from(size).ok().and_then(|size| value.get(..size)).ok_or("the size is from 0 to 8")?;
        let bytes = self.reserve(count.saturating_mul(size))?;
        self.assembler.make_room(bytes);
        self.bytes(unit.iter().copied().cycle().take(bytes as usize).collect(), false);
        Ok(())
    }

    fn align(&mut self, bytes: i64, is_code: bool) -> Complaint {
        let bytes = Some(self.reserve(bytes)?).filter(|bytes| bytes.is_power_of_two());
        self.assembler.align_to(bytes.ok_or("an alignment is a power of two")?, is_code);
        Ok(())
    }
}
