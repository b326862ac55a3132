//! Control-flow words: the top level of a program.

use crate::field::Field;
use crate::{ClauseOp, Component, DecodeError, FlowOp, Gpr, RatOp};

/// Lines of a constant buffer that an ALU clause locks in the constant cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Window {
    /// The buffer, below 16.
    pub buffer: u8,
    /// The first line of 16 constants.
    pub line: u8,
    /// How many lines: 0 for an unused window, 1 or 2.
    pub lines: u8,
}

/// The word that runs an ALU clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AluClause {
    /// What it does to the stack.
    pub op: ClauseOp,
    /// The clause's first word.
    pub address: u32,
    /// Its length in words, from 1 to 128.
    pub words: u8,
    /// The constants that it can read.
    pub windows: [Window; 2],
}

/// A branch, a stack operation, or the word that runs a fetch clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flow {
    /// What it does.
    pub op: FlowOp,
    /// The word that it may jump to, or a fetch clause's first.
    pub address: u32,
    /// How many stack entries it pops.
    pub pops: u8,
    /// One less than a fetch clause's length.
    pub count: u8,
}

impl Flow {
    /// The instruction with no target.
    pub const fn new(op: FlowOp) -> Self {
        Self { op, address: 0, pops: 0, count: 0 }
    }
}

/// Where an export goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExportTarget {
    /// A colour or depth buffer.
    Pixel,
    /// A vertex position.
    Position,
    /// A vertex parameter.
    Parameter,
}

impl ExportTarget {
    /// The targets, in the order of their encoding.
    pub const ALL: [Self; 3] = [Self::Pixel, Self::Position, Self::Parameter];
}

/// A shader's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// The kind of output.
    pub target: ExportTarget,
    /// Which output of that kind.
    pub base: u16,
    /// The register exported.
    pub gpr: Gpr,
    /// What each channel of the output receives.
    pub swizzle: [Component; 4],
    /// Whether it is the last of its kind.
    pub done: bool,
}

/// A store or an atomic on a random-access target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rat {
    /// What it does.
    pub op: RatOp,
    /// Whether the old value goes to the return buffer, at the dword that channel Y of `data` names. A returning
    /// `STORE_RAW` is an exchange.
    pub returns: bool,
    /// The target.
    pub id: u8,
    /// The register that holds the data.
    pub data: Gpr,
    /// A bit for each channel that a store writes.
    pub mask: u8,
    /// The register whose channel X holds the address, in dwords.
    pub index: Gpr,
    /// Whether it bypasses the cache.
    pub cacheless: bool,
    /// Whether `WAIT_ACK` waits for it.
    pub acknowledged: bool,
}

/// A write to one element of the lane's scratch memory. `WAIT_ACK` waits for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScratchWrite {
    /// The element.
    pub base: u16,
    /// A register whose channel X is added to `base`.
    pub index: Option<Gpr>,
    /// The last element that an indexed write may reach.
    pub limit: u16,
    /// The register that holds the data.
    pub data: Gpr,
    /// A bit for each channel written.
    pub mask: u8,
}

/// A control-flow word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Control {
    /// Runs an ALU clause.
    Alu(AluClause),
    /// Branches, or runs a fetch clause.
    Flow(Flow),
    /// Writes a shader's output.
    Export(Export),
    /// Writes global memory.
    Rat(Rat),
    /// Writes scratch memory.
    Scratch(ScratchWrite),
}

const BARRIER: Field = Field::second(31, 31);
const IS_ALU: Field = Field::second(29, 29);
const OP: Field = Field::second(29, 22);
const END_OF_PROGRAM: Field = Field::second(21, 21);

const CLAUSE_ADDRESS: Field = Field::first(21, 0);
const WINDOW_BUFFER: Field = Field::first(25, 22);
const WINDOW_LINES: Field = Field::first(31, 30);
const WINDOW_LINE: Field = Field::second(9, 2);
const CLAUSE_COUNT: Field = Field::second(24, 18);
const CLAUSE_OP: Field = Field::second(29, 26);

const ADDRESS: Field = Field::first(23, 0);
const POPS: Field = Field::second(2, 0);
const CONDITION: Field = Field::second(9, 8);
const COUNT: Field = Field::second(15, 10);

const ARRAY_BASE: Field = Field::first(12, 0);
const RAT_ID: Field = Field::first(3, 0);
const RAT_OP: Field = Field::first(8, 4);
const RAT_RETURNS: Field = Field::first(9, 9);
const EXPORT_TARGET: Field = Field::first(14, 13);
const WRITE_INDEXED: Field = Field::first(13, 13);
const WRITE_ACKNOWLEDGED: Field = Field::first(14, 14);
const DATA: Field = Field::first(21, 15);
const INDEX: Field = Field::first(29, 23);
const ELEMENT_SIZE: Field = Field::first(31, 30);
const FOUR_DWORDS: u8 = 3;
const ARRAY_SIZE: Field = Field::second(11, 0);
const SWIZZLE: Field = Field::second(2, 0);
const MASK: Field = Field::second(15, 12);
const BURST: Field = Field::second(19, 16);
const MARK: Field = Field::second(30, 30);

const MEM_SCRATCH: u32 = 0x50;
const EXPORT: u32 = 0x53;
const EXPORT_DONE: u32 = 0x54;
const MEM_RAT: u32 = 0x56;
const MEM_RAT_CACHELESS: u32 = 0x57;

impl Control {
    /// The instruction word. `ends_program` is Evergreen's END_OF_PROGRAM bit, which an ALU clause cannot carry.
    pub fn encode(&self, ends_program: bool) -> u64 {
        let fields = match *self {
            Self::Alu(clause) => {
                debug_assert!(!ends_program);
                let window = |(index, window): (usize, &Window)| {
                    WINDOW_BUFFER.nth(index).put(window.buffer)
                        | WINDOW_LINES.nth(index).put(window.lines)
                        | WINDOW_LINE.nth(index).put(window.line)
                };
                CLAUSE_OP.put(clause.op.code())
                    | CLAUSE_ADDRESS.put(clause.address)
                    | CLAUSE_COUNT.put(clause.words - 1)
                    | clause.windows.iter().enumerate().map(window).sum::<u64>()
            }
            Self::Flow(flow) => {
                OP.put(flow.op.code()) | ADDRESS.put(flow.address) | POPS.put(flow.pops) | COUNT.put(flow.count)
            }
            Self::Export(export) => {
                OP.put(if export.done { EXPORT_DONE } else { EXPORT })
                    | ARRAY_BASE.put(export.base)
                    | EXPORT_TARGET.put(export.target as u8)
                    | DATA.put(export.gpr.0)
                    | ELEMENT_SIZE.put(FOUR_DWORDS)
                    | Component::put(export.swizzle, SWIZZLE)
            }
            Self::Rat(rat) => {
                OP.put(if rat.cacheless { MEM_RAT_CACHELESS } else { MEM_RAT })
                    | RAT_ID.put(rat.id)
                    | RAT_OP.put(rat.op.code())
                    | RAT_RETURNS.put(rat.returns)
                    | WRITE_INDEXED.put(true)
                    | WRITE_ACKNOWLEDGED.put(rat.acknowledged)
                    | MARK.put(rat.acknowledged)
                    | DATA.put(rat.data.0)
                    | INDEX.put(rat.index.0)
                    | MASK.put(rat.mask)
            }
            Self::Scratch(write) => {
                OP.put(MEM_SCRATCH)
                    | ARRAY_BASE.put(write.base)
                    | WRITE_INDEXED.put(write.index.is_some())
                    | WRITE_ACKNOWLEDGED.put(true)
                    | MARK.put(true)
                    | DATA.put(write.data.0)
                    | INDEX.put(write.index.unwrap_or_default().0)
                    | ELEMENT_SIZE.put(FOUR_DWORDS)
                    | ARRAY_SIZE.put(write.limit)
                    | MASK.put(write.mask)
            }
        };
        fields | BARRIER.put(true) | END_OF_PROGRAM.put(ends_program)
    }

    /// The instruction that `word` encodes, and its END_OF_PROGRAM bit.
    pub fn decode(word: u64) -> Result<(Self, bool), DecodeError> {
        let control = Self::decode_known(word).ok_or(DecodeError::Unknown { what: "control-flow word", word })?;
        Ok((control, !IS_ALU.is_set(word) && END_OF_PROGRAM.is_set(word)))
    }

    fn decode_known(word: u64) -> Option<Self> {
        if IS_ALU.is_set(word) {
            let windows: [Window; 2] = std::array::from_fn(|index| Window {
                buffer: WINDOW_BUFFER.nth(index).byte(word),
                line: WINDOW_LINE.nth(index).byte(word),
                lines: WINDOW_LINES.nth(index).byte(word),
            });
            let op = ClauseOp::with_code(CLAUSE_OP.get(word)).next()?;
            let clause =
                AluClause { op, address: CLAUSE_ADDRESS.get(word), words: CLAUSE_COUNT.byte(word) + 1, windows };
            return windows.iter().all(|window| window.lines <= 2).then_some(Self::Alu(clause));
        }
        let (data, index, mask) = (Gpr(DATA.byte(word)), Gpr(INDEX.byte(word)), MASK.byte(word));
        let acknowledged = WRITE_ACKNOWLEDGED.is_set(word) && MARK.is_set(word);
        Some(match OP.get(word) {
            _ if BURST.is_set(word) => return None,
            code @ (EXPORT | EXPORT_DONE) => Self::Export(Export {
                target: *ExportTarget::ALL.get(EXPORT_TARGET.get(word) as usize)?,
                base: ARRAY_BASE.get(word) as u16,
                gpr: data,
                swizzle: Component::get(word, SWIZZLE),
                done: code == EXPORT_DONE,
            }),
            code @ (MEM_RAT | MEM_RAT_CACHELESS) if WRITE_INDEXED.is_set(word) => Self::Rat(Rat {
                op: RatOp::with_code(RAT_OP.get(word)).next()?,
                returns: RAT_RETURNS.is_set(word),
                id: RAT_ID.byte(word),
                data,
                mask,
                index,
                cacheless: code == MEM_RAT_CACHELESS,
                acknowledged,
            }),
            MEM_SCRATCH if acknowledged => Self::Scratch(ScratchWrite {
                base: ARRAY_BASE.get(word) as u16,
                index: WRITE_INDEXED.is_set(word).then_some(index),
                limit: ARRAY_SIZE.get(word) as u16,
                data,
                mask,
            }),
            _ if CONDITION.is_set(word) => return None,
            code => Self::Flow(Flow {
                op: FlowOp::with_code(code).next()?,
                address: ADDRESS.get(word),
                pops: POPS.byte(word),
                count: COUNT.byte(word),
            }),
        })
    }
}
