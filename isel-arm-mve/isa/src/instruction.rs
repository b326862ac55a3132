//! An instruction with its operands, and its encoding.

use crate::form::Form;
use crate::operand::{Condition, Element};
use crate::print::Text;
use crate::table::Op;

/// The most operands that an operation has.
pub const MAX_OPERANDS: usize = 6;

/// The lowest first halfword of a 32-bit instruction.
const FIRST_WIDE: u16 = 0xe800;

/// What an instruction with an optional `s` suffix should do to the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    /// Leave them.
    Keep,
    /// Set them.
    Set,
    /// Whichever is shorter.
    Any,
}

/// An instruction's place in a VPT block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePredicate {
    /// Outside any block.
    None,
    /// It acts on the lanes that the block's predicate selects.
    Then,
    /// It acts on the others.
    Else,
}

/// An operation with values for its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The operation.
    pub op: Op,
    /// The condition that an IT block gives it, or `Always` outside one.
    pub condition: Condition,
    /// Its place in a VPT block.
    pub lanes: LanePredicate,
    /// What it should do to the flags.
    pub flags: Flags,
    /// The values of [`Op::operands`], each as its [`Kind`](crate::Kind) describes, then zeros.
    pub operands: [i32; MAX_OPERANDS],
}

impl Instruction {
    /// An unconditional instruction with no `s` suffix.
    #[inline]
    pub fn new(op: Op, values: &[i32]) -> Instruction {
        let operands = std::array::from_fn(|index| values.get(index).copied().unwrap_or(0));
        Instruction { op, condition: Condition::Always, lanes: LanePredicate::None, flags: Flags::Keep, operands }
    }

    /// The narrowest encoding, or `None` if no form can hold the operands.
    #[inline]
    pub fn encode(&self) -> Option<Encoded> {
        self.op.forms().iter().find_map(|form| Some(Encoded { form, word: form.encode(self)? }))
    }

    /// The first 32-bit encoding, for where space has been set aside or a relocation needs it.
    pub fn encode_wide(&self) -> Option<Encoded> {
        let mut wide = self.op.forms().iter().filter(|form| form.size() == 4);
        wide.find_map(|form| Some(Encoded { form, word: form.encode(self)? }))
    }

    /// Decodes the instruction that starts `bytes`, taken to stand outside any IT or VPT block.
    ///
    /// This searches the whole table: it serves tools and tests, not a simulator's inner loop.
    pub fn decode(bytes: &[u8]) -> Option<(Instruction, Encoded)> {
        let halfword = |at: usize| Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let (size, word) = match halfword(0)? {
            first @ FIRST_WIDE.. => (4, u32::from(first) << 16 | u32::from(halfword(2)?)),
            only => (2, only.into()),
        };
        let forms = Op::all().flat_map(Op::forms).filter(|form| form.size() == size);
        let matches = forms.filter_map(|form| Some((form.decode(word)?, Encoded { form, word })));
        // Where one form is a special case of another, it has more fixed bits.
        matches.min_by_key(|(_, encoded)| encoded.form.fixed_bits().1.count_zeros())
    }

    /// The value of the operand named `element`, if there is one.
    pub fn element(&self) -> Option<Element> {
        let index = self.op.operands().iter().position(|operand| operand.letter == b'e')?;
        Element::from_operand(self.operands[index])
    }
}

/// An instruction's bits, and the form that gave them.
#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    /// The form.
    pub form: &'static Form,
    /// The bits. A wide instruction has its first halfword on top.
    pub word: u32,
}

impl Encoded {
    /// The size in bytes: 2 or 4.
    pub fn size(self) -> u32 {
        self.form.size()
    }

    /// The bytes, in memory order.
    pub fn bytes(self) -> impl Iterator<Item = u8> {
        let in_order = if self.size() == 4 { self.word.rotate_left(16) } else { self.word };
        in_order.to_le_bytes().into_iter().take(self.size() as usize)
    }

    /// Assembly text for `instruction` that assembles to these bits.
    pub fn text(self, instruction: &Instruction) -> Text<'_> {
        Text { form: self.form, instruction, symbol: None }
    }
}
