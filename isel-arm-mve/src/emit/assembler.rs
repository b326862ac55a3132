//! Gathers a function's instructions, opening IT blocks and placing literal pools as they come.
//!
//! Pools are placed on the assumption that everything takes its largest size, so they stay in range whatever sizes
//! [`relax`](super::relax) settles on.

use std::borrow::Cow;
use std::fmt::{self, Display};

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;
use lanec_arm_isa::{BlockMask, Condition, Encoded, Flags, Instruction, Op, Traits, reg};
use lanec_ir::{Error, Operand, Origin, Result};

use super::RelocationKind;
use crate::abi::WORD;

/// How far a narrow `ldr` and any `vldr` reach.
const NEAR_LITERAL: u32 = 1020;
/// How far a wide `ldr` reaches.
const FAR_LITERAL: u32 = 4092;
/// More than the longest run that no pool may interrupt, with the jump around a pool and its padding.
const POOL_MARGIN: u32 = 64;
/// The largest that a branch can become: a wide compare, an inverted branch and a wide branch.
const LARGEST_BRANCH: u32 = 10;

/// A place in the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(u32);
entity_impl!(Label);

/// A label's name in assembly text.
pub(super) struct LabelName(usize, Label);

impl Display for LabelName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, ".L{}_{}", self.0, self.1.0)
    }
}

/// An instruction whose size is known at once.
#[derive(Clone, Copy)]
pub(super) struct Fixed {
    pub instruction: Instruction,
    pub encoded: Encoded,
    /// The address that the linker puts in it.
    pub relocation: Option<RelocationKind>,
}

/// An instruction that names a label, and what it has grown into.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub instruction: Instruction,
    pub target: Label,
    /// How far past the label it aims.
    pub addend: i32,
    pub size: u8,
    /// Whether it may become several instructions.
    pub may_lengthen: bool,
    /// The compare or subtraction that a fused branch has been parted from.
    pub prefix: Option<(Instruction, Encoded)>,
    /// A short branch skips it under this condition, since no conditional branch reaches.
    pub skipped_if: Option<Condition>,
    /// Where it comes from, if it was made as the end of a hardware loop.
    pub loop_end: Option<Origin>,
}

/// A datum that assembly text gives by the distances between its labels.
#[derive(Clone)]
pub(super) struct Distance {
    pub text: String,
    /// The label that each name in the expression stands for, in order.
    pub labels: Vec<Label>,
    pub size: usize,
}

/// Something between the fixed instructions whose size or contents depend on addresses.
#[derive(Clone)]
pub(super) enum Mark {
    Label(Label),
    Note(super::Note),
    /// Padding to a multiple of `bytes`, which is run if it is code.
    Align {
        bytes: u32,
        is_code: bool,
    },
    /// What assembly text gives as numbers.
    Bytes {
        bytes: Box<[u8]>,
        is_code: bool,
    },
    /// It becomes `Bytes` once sizes are settled.
    Distance(Box<Distance>),
    Reference(Reference),
    /// A constant of one or two words, or an address.
    Literal(Operand),
    /// `tbb` or `tbh` on a register, and its table.
    Table {
        index: u8,
        targets: Box<[Label]>,
        entry_bytes: u8,
    },
}

/// A mark and its place among the fixed instructions.
#[derive(Clone)]
pub(super) struct Placed {
    pub mark: Mark,
    /// How many fixed instructions come before it.
    pub after: u32,
    /// Their size.
    pub fixed_bytes: u32,
}

#[derive(Clone, Copy)]
enum LiteralPlace {
    /// This far into the pool that is still open.
    Pending(u32),
    /// At this worst-case offset.
    Placed(u32),
}

/// The instructions of one function, on their way to bytes.
#[derive(Default)]
pub(super) struct Assembler {
    pub fixed: Vec<Fixed>,
    /// The addresses of the fixed instructions that have relocations, in order.
    pub relocated: Vec<Operand>,
    pub marks: Vec<Placed>,
    /// The offset of each label, once sizes are settled.
    pub labels: PrimaryMap<Label, u32>,
    pub fixed_bytes: u32,
    /// What the address of the code must be a multiple of.
    pub alignment: u32,
    /// The names that [`Operand::external`] addresses stand for.
    pub externals: Vec<Cow<'static, str>>,
    /// The labels that are symbols of the object, and their names.
    pub exported: Vec<(String, Label)>,
    /// A number that sets the names of these labels apart from all others in the module.
    owner: usize,
    /// Whether the instructions come from assembly text, which opens its own IT blocks and is not to be rewritten.
    pub is_verbatim: bool,
    /// Whether any mark is a [`Distance`].
    pub has_distances: bool,
    /// Where the instruction that is being added comes from.
    pub origin: Origin,
    /// The offset so far, were everything to take its largest size.
    worst: u32,
    /// The index of the `it` whose block the next instruction may join.
    open_block: Option<usize>,
    literals: HashMap<Operand, (Label, LiteralPlace)>,
    pending: Vec<Operand>,
    pending_bytes: u32,
    /// The worst-case offset of the first use of the open pool.
    pool_opened: u32,
    /// The worst-case offset at which the open pool must start.
    pool_deadline: u32,
}

/// Whether the label of `op` counts from `pc` rounded down to a word.
pub(super) fn is_word_relative(op: Op) -> bool {
    op != Op::BL && !op.traits().contains(Traits::BRANCH)
}

pub(super) fn literal_bytes(literal: Operand) -> u32 {
    literal.ty().bytes().max(WORD)
}

impl Assembler {
    /// Forgets the last function, and makes the first `labels` labels.
    pub fn reset(&mut self, labels: usize, owner: usize) {
        self.owner = owner;
        self.exported.clear();
        self.fixed.clear();
        self.relocated.clear();
        self.marks.clear();
        self.labels.clear();
        self.labels.extend(std::iter::repeat_n(0, labels));
        self.literals.clear();
        self.pending.clear();
        (self.fixed_bytes, self.worst, self.pending_bytes, self.pool_deadline) = (0, 0, 0, u32::MAX);
        (self.open_block, self.alignment, self.is_verbatim, self.has_distances) = (None, 2, false, false);
        self.externals.clear();
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(0)
    }

    pub fn name(&self, label: Label) -> LabelName {
        LabelName(self.owner, label)
    }

    /// Makes `label` a local symbol, so that the linker can give its address, and returns its name.
    pub fn export(&mut self, label: Label) -> String {
        let name = self.name(label).to_string();
        self.exported.push((name.clone(), label));
        name
    }

    pub fn bind(&mut self, label: Label) {
        self.open_block = None;
        self.mark(Mark::Label(label), 0);
    }

    pub fn align(&mut self, is_code: bool) {
        self.align_to(WORD, is_code);
    }

    pub fn align_to(&mut self, bytes: u32, is_code: bool) {
        self.alignment = self.alignment.max(bytes);
        self.mark(Mark::Align { bytes, is_code }, bytes - 1);
    }

    /// Adds a mark that takes at most `largest` bytes.
    pub fn mark(&mut self, mark: Mark, largest: u32) {
        self.marks.push(Placed { mark, after: self.fixed.len() as u32, fixed_bytes: self.fixed_bytes });
        self.worst += largest;
    }

    /// Adds an instruction in its narrowest form.
    #[inline]
    pub fn push(&mut self, instruction: Instruction) -> Result<()> {
        let encoded = instruction.encode().ok_or_else(|| self.unencodable(&instruction))?;
        self.push_encoded(Fixed { instruction, encoded, relocation: None });
        Ok(())
    }

    /// Adds an instruction that the linker completes with `address`.
    pub fn push_relocated(&mut self, instruction: Instruction, kind: RelocationKind, address: Operand) -> Result<()> {
        let encoded = instruction.encode_wide().ok_or_else(|| self.unencodable(&instruction))?;
        self.relocated.push(address);
        self.push_encoded(Fixed { instruction, encoded, relocation: Some(kind) });
        Ok(())
    }

    #[inline(always)]
    pub fn push_encoded(&mut self, fixed: Fixed) {
        self.predicate(&fixed.instruction);
        self.append(fixed);
    }

    #[inline(always)]
    fn append(&mut self, fixed: Fixed) {
        self.fixed_bytes += fixed.encoded.size();
        self.worst += fixed.encoded.size();
        self.fixed.push(fixed);
    }

    #[cold]
    pub fn unencodable(&self, instruction: &Instruction) -> Error {
        let operands = &instruction.operands[..instruction.op.operands().len()];
        Error::invalid(self.origin, format!("no encoding of {:?} holds the operands {operands:?}", instruction.op))
    }

    /// Makes the next instruction part of an IT block if it is conditional, and ends the block if it is not.
    #[inline]
    fn predicate(&mut self, instruction: &Instruction) {
        if instruction.condition == Condition::Always || self.is_verbatim {
            self.open_block = None;
            return;
        }
        if self.extend_block(instruction.condition).is_none() {
            self.open_block = Some(self.fixed.len());
            self.append(it(instruction.condition, BlockMask::SINGLE));
        }
        let leaves =
            matches!(instruction.op, Op::BL | Op::BLX | Op::POP) || instruction.op.traits().contains(Traits::BRANCH);
        if leaves {
            self.open_block = None;
        }
    }

    fn extend_block(&mut self, condition: Condition) -> Option<()> {
        let opening = &mut self.fixed[self.open_block?];
        let [first, mask, ..] = opening.instruction.operands;
        let first =
            Condition::from_operand(first).filter(|&first| condition == first || condition == first.inverse())?;
        *opening = it(first, BlockMask(mask as u8).with(condition != first)?);
        Some(())
    }

    /// Adds an instruction whose last operand is the distance to `target`.
    pub fn refer(&mut self, instruction: Instruction, target: Label) {
        self.refer_past(instruction, target, 0, instruction.encode().map_or(4, Encoded::size));
    }

    /// As [`Self::refer`], but `addend` bytes past the label, and in a form of at least `size` bytes.
    pub fn refer_past(&mut self, instruction: Instruction, target: Label, addend: i32, size: u32) {
        self.predicate(&instruction);
        let (size, may_lengthen) = (size as u8, !self.is_verbatim);
        if is_word_relative(instruction.op) {
            self.alignment = self.alignment.max(WORD);
        }
        let largest = if instruction.op.traits().contains(Traits::BRANCH) && instruction.op != Op::B {
            LARGEST_BRANCH
        } else {
            4
        };
        self.mark(
            Mark::Reference(Reference {
                instruction,
                target,
                addend,
                size,
                may_lengthen,
                prefix: None,
                skipped_if: None,
                loop_end: (instruction.op == Op::LE).then_some(self.origin),
            }),
            largest,
        );
    }

    pub fn jump(&mut self, target: Label) {
        self.refer(Instruction::new(Op::B, &[]), target);
    }

    /// Adds a table branch, whose targets all lie ahead and within 128 KiB.
    pub fn table(&mut self, index: u8, targets: Box<[Label]>) -> Result<()> {
        let branch = Instruction::new(Op::TBB, &[reg::PC.into(), index.into()]);
        branch.encode().ok_or_else(|| self.unencodable(&branch))?;
        self.open_block = None;
        let largest = 4 + 2 * targets.len() as u32;
        self.mark(Mark::Table { index, targets, entry_bytes: 1 }, largest);
        Ok(())
    }

    /// Adds a load of `literal` from a pool.
    pub fn load_literal(&mut self, instruction: Instruction, literal: Operand) {
        let reach = if instruction.op == Op::LDR_LITERAL { FAR_LITERAL } else { NEAR_LITERAL };
        let (label, place) = match self.literals.get(&literal) {
            Some(&(label, LiteralPlace::Placed(at))) if self.worst - at + POOL_MARGIN <= reach => {
                return self.refer(Instruction { flags: Flags::Keep, ..instruction }, label);
            }
            Some(&(label, LiteralPlace::Pending(place))) => (label, place),
            _ => self.add_literal(literal),
        };
        self.pool_deadline = self.pool_deadline.min((self.worst + reach).saturating_sub(place + POOL_MARGIN));
        self.refer(Instruction { flags: Flags::Keep, ..instruction }, label);
    }

    fn add_literal(&mut self, literal: Operand) -> (Label, u32) {
        let (label, place) = (self.new_label(), self.pending_bytes);
        if self.pending.is_empty() {
            self.pool_opened = self.worst;
        }
        self.literals.insert(literal, (label, LiteralPlace::Pending(place)));
        self.pending.push(literal);
        self.pending_bytes += literal_bytes(literal);
        // A `vldr` must be able to reach the end of any pool that starts right after it.
        if self.pending_bytes + 2 * POOL_MARGIN > NEAR_LITERAL {
            self.pool_deadline = 0;
        }
        (label, place)
    }

    /// Puts the open pool here, with a jump around it, if it cannot wait for one more instruction and `bytes` more.
    #[inline]
    pub fn make_room(&mut self, bytes: u32) {
        if self.worst + bytes >= self.pool_deadline {
            let after = self.new_label();
            self.jump(after);
            self.close_pool();
            self.bind(after);
        }
    }

    /// Notes that control cannot pass this point, and that the next such point is about `distance` bytes on. The open
    /// pool goes here if waiting would take it out of the reach of narrow loads.
    pub fn barrier(&mut self, distance: u32) {
        if !self.pending.is_empty() && self.worst - self.pool_opened + distance + self.pending_bytes > NEAR_LITERAL {
            self.close_pool();
        }
    }

    pub fn close_pool(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        self.align(false);
        for index in 0..self.pending.len() {
            let literal = self.pending[index];
            let entry = self.literals.get_mut(&literal).expect("a pending literal has a label");
            entry.1 = LiteralPlace::Placed(self.worst);
            let label = entry.0;
            self.bind(label);
            self.mark(Mark::Literal(literal), literal_bytes(literal));
        }
        self.pending.clear();
        (self.pending_bytes, self.pool_deadline) = (0, u32::MAX);
    }
}

fn it(condition: Condition, mask: BlockMask) -> Fixed {
    let instruction = Instruction::new(Op::IT, &[condition as i32, mask.0.into()]);
    Fixed { instruction, encoded: instruction.encode().expect("any condition opens a block"), relocation: None }
}
