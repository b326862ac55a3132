//! Operations across a subgroup, which is a wave. Masks are 64 bits wide, whatever the wave's size.

use crate::{code::Code, ids::Scalars, module::Reader, words::Instruction};
use lanec_ir::{FloatPredicate, IntPredicate, Opcode, Operand, Result, Type};
use spirv::{BuiltIn, GroupOperation, Op};

/// The index of the first operand after the scope.
const FIRST: usize = 3;
/// The lanes of a quad, less one.
const QUAD_MASK: i64 = 3;

pub(super) fn is_subgroup(op: Op) -> bool {
    (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) || op == Op::GroupNonUniformRotateKHR
}

fn combiner(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::GroupNonUniformIAdd => Opcode::ADD,
        Op::GroupNonUniformFAdd => Opcode::FADD,
        Op::GroupNonUniformIMul => Opcode::MUL,
        Op::GroupNonUniformFMul => Opcode::FMUL,
        Op::GroupNonUniformSMin => Opcode::SMIN,
        Op::GroupNonUniformUMin => Opcode::UMIN,
        Op::GroupNonUniformFMin => Opcode::MINNUM,
        Op::GroupNonUniformSMax => Opcode::SMAX,
        Op::GroupNonUniformUMax => Opcode::UMAX,
        Op::GroupNonUniformFMax => Opcode::MAXNUM,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Opcode::AND,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Opcode::OR,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Opcode::XOR,
        _ => return None,
    })
}

impl Code {
    pub(crate) fn lane_id(&mut self) -> Operand {
        self.builder().op(Opcode::LANE_ID, Type::I32, &[])
    }

    pub(crate) fn wave_size(&mut self) -> Operand {
        self.builder().op(Opcode::WAVE_SIZE, Type::I32, &[])
    }

    fn ballot(&mut self, condition: Operand) -> Operand {
        self.builder().op(Opcode::BALLOT, Type::I64, &[condition])
    }

    fn in_all_lanes(&mut self, condition: Operand) -> Operand {
        let fails = self.with_int(Opcode::XOR, condition, -1);
        let failing = self.ballot(fails);
        self.icmp_with(IntPredicate::Eq, failing, 0)
    }

    /// The mask of the lanes below this one, and of this one too if `inclusive`.
    fn lanes_below(&mut self, inclusive: bool) -> Operand {
        let lane = self.lane_id();
        let others = self.shift(Opcode::SHL, Operand::int(Type::I64, if inclusive { -2 } else { -1 }), lane);
        self.with_int(Opcode::XOR, others, -1)
    }

    fn all_lanes(&mut self) -> Operand {
        let lanes = self.wave_size();
        let spare = self.same(Opcode::SUB, [Operand::i32(u64::BITS.cast_signed()), lanes]);
        self.shift(Opcode::LSHR, Operand::int(Type::I64, -1), spare)
    }

    /// `mask` as the four words that SPIR-V has for it.
    fn mask_words(&mut self, mask: Operand) -> Scalars {
        let high = self.with_int(Opcode::LSHR, mask, u32::BITS.into());
        [mask, high, Operand::i32(0), Operand::i32(0)]
            .into_iter()
            .map(|word| self.resize(word, Type::I32, false))
            .collect()
    }

    /// What `across` makes of `value`. It takes no truth values, so those go through as numbers.
    fn across_lanes(&mut self, value: Operand, across: impl FnOnce(&mut Self, Operand) -> Operand) -> Operand {
        if value.ty() != Type::I1 {
            return across(self, value);
        }
        let number = self.resize(value, Type::I32, true);
        let result = across(self, number);
        self.icmp_with(IntPredicate::Ne, result, 0)
    }

    fn read_lane(&mut self, opcode: Opcode, value: Operand, lane: Option<Operand>) -> Operand {
        self.across_lanes(value, |code, value| {
            let sources: Scalars = [value].into_iter().chain(lane).collect();
            code.builder().op(opcode, value.ty(), &sources)
        })
    }
}

impl Reader<'_> {
    pub(crate) fn mask_built_in(&mut self, built_in: BuiltIn) -> Scalars {
        let code = &mut self.code;
        let (below, through, all) = (code.lanes_below(false), code.lanes_below(true), code.all_lanes());
        let mask = match built_in {
            BuiltIn::SubgroupLtMask => below,
            BuiltIn::SubgroupLeMask => through,
            BuiltIn::SubgroupGeMask => code.same(Opcode::XOR, [all, below]),
            BuiltIn::SubgroupGtMask => code.same(Opcode::XOR, [all, through]),
            _ => code.same(Opcode::XOR, [through, below]),
        };
        code.mask_words(mask)
    }

    pub(super) fn subgroup(&mut self, inst: &Instruction) -> Result<()> {
        if self.scope(inst, 2)? != lanec_ir::Scope::Wave {
            return Err(inst.unsupported("beyond the subgroup"));
        }
        let scalars = match inst.op {
            op if let Some(combiner) = combiner(op) => self.combine_lanes(inst, combiner)?,
            Op::GroupNonUniformElect
            | Op::GroupNonUniformAll
            | Op::GroupNonUniformAny
            | Op::GroupNonUniformAllEqual => Scalars::from_elem(self.vote(inst)?, 1),
            Op::GroupNonUniformBallot => {
                let condition = self.scalar(inst, FIRST, |ty| ty == Type::I1)?;
                let mask = self.code.ballot(condition);
                self.code.mask_words(mask)
            }
            op if (Op::GroupNonUniformInverseBallot..=Op::GroupNonUniformBallotFindMSB).contains(&op) => {
                Scalars::from_elem(self.query_mask(inst)?, 1)
            }
            op => {
                let (opcode, lane) = match op {
                    Op::GroupNonUniformBroadcastFirst => (Opcode::READ_FIRST_LANE, None),
                    Op::GroupNonUniformBroadcast => (Opcode::READ_LANE, Some(self.source_lane(inst)?)),
                    _ => (Opcode::SHUFFLE_LANES, Some(self.source_lane(inst)?)),
                };
                self.lanewise(inst, FIRST, |_| true, |code, [value]| code.read_lane(opcode, value, lane))?
            }
        };
        self.define(inst, &scalars)
    }

    fn vote(&mut self, inst: &Instruction) -> Result<Operand> {
        let values = match inst.op {
            Op::GroupNonUniformElect => Scalars::from_elem(self.code.lane_id(), 1),
            _ => self.vector(inst, FIRST, |ty| ty == Type::I1 || inst.op == Op::GroupNonUniformAllEqual)?,
        };
        let code = &mut self.code;
        let mut all_as_first = || {
            values.iter().fold(Operand::TRUE, |all, &value| {
                let first = code.read_lane(Opcode::READ_FIRST_LANE, value, None);
                let same = if value.ty().is_float() {
                    code.fcmp(FloatPredicate::Oeq, value, first)
                } else {
                    code.icmp(IntPredicate::Eq, value, first)
                };
                code.same(Opcode::AND, [all, same])
            })
        };
        Ok(match inst.op {
            Op::GroupNonUniformElect => all_as_first(),
            Op::GroupNonUniformAllEqual => {
                let same = all_as_first();
                code.in_all_lanes(same)
            }
            Op::GroupNonUniformAll => code.in_all_lanes(values[0]),
            _ => {
                let holding = code.ballot(values[0]);
                code.icmp_with(IntPredicate::Ne, holding, 0)
            }
        })
    }

    /// The lane that a shuffle or a broadcast reads.
    fn source_lane(&mut self, inst: &Instruction) -> Result<Operand> {
        let given = self.scalar(inst, FIRST + 1, Type::is_int)?;
        let (given, own) = (self.code.resize(given, Type::I32, false), self.code.lane_id());
        let cluster = inst.rest(FIRST + 2).first().map(|&id| self.constant(inst, id)).transpose()?;
        let code = &mut self.code;
        // The bits of the lane's number that change, and what they change to.
        let (changing, lane) = match inst.op {
            Op::GroupNonUniformShuffleXor => return Ok(code.same(Opcode::XOR, [own, given])),
            Op::GroupNonUniformShuffleUp => return Ok(code.same(Opcode::SUB, [own, given])),
            Op::GroupNonUniformShuffleDown => return Ok(code.same(Opcode::ADD, [own, given])),
            Op::GroupNonUniformQuadSwap => {
                let pattern = code.with_int(Opcode::ADD, given, 1);
                return Ok(code.same(Opcode::XOR, [own, pattern]));
            }
            Op::GroupNonUniformQuadBroadcast => (Operand::int(Type::I32, QUAD_MASK), given),
            Op::GroupNonUniformRotateKHR => {
                let lanes = cluster.map_or_else(|| code.wave_size(), |lanes| Operand::constant(Type::I32, lanes));
                (code.with_int(Opcode::ADD, lanes, -1), code.same(Opcode::ADD, [own, given]))
            }
            _ => return Ok(given),
        };
        let staying = code.with_int(Opcode::XOR, changing, -1);
        let parts = [code.same(Opcode::AND, [own, staying]), code.same(Opcode::AND, [lane, changing])];
        Ok(code.same(Opcode::OR, parts))
    }

    fn query_mask(&mut self, inst: &Instruction) -> Result<Operand> {
        let counts = inst.op == Op::GroupNonUniformBallotBitCount;
        let words = self.source(inst, FIRST + usize::from(counts), 4, |ty| ty == Type::I32)?;
        let mask = self.regroup(inst, &words[..2], Type::I64, 1)?[0];
        if matches!(inst.op, Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract) {
            let lane = if inst.op == Op::GroupNonUniformInverseBallot {
                self.code.lane_id()
            } else {
                self.scalar(inst, FIRST + 1, Type::is_int)?
            };
            let moved = self.code.shift(Opcode::LSHR, mask, lane);
            return Ok(self.code.resize(moved, Type::I1, false));
        }
        let code = &mut self.code;
        let counted = match GroupOperation::from_u32(inst.arg(FIRST)?).filter(|_| counts) {
            Some(GroupOperation::InclusiveScan) => code.lanes_below(true),
            Some(GroupOperation::ExclusiveScan) => code.lanes_below(false),
            _ => code.all_lanes(),
        };
        let mask = code.same(Opcode::AND, [mask, counted]);
        let answer = match inst.op {
            Op::GroupNonUniformBallotFindLSB => code.lowest_one(mask),
            Op::GroupNonUniformBallotFindMSB => code.highest_one(mask),
            _ => code.same(Opcode::CTPOP, [mask]),
        };
        let (ty, _) = self.result_shape(inst)?;
        inst.require(ty.is_int()).map(|()| self.code.resize(answer, ty, false))
    }

    fn combine_lanes(&mut self, inst: &Instruction, combiner: Opcode) -> Result<Scalars> {
        let (opcode, cluster) = match GroupOperation::from_u32(inst.arg(FIRST)?) {
            Some(GroupOperation::Reduce) => (Opcode::WAVE_REDUCE, Some(0)),
            Some(GroupOperation::ClusteredReduce) => match self.constant(inst, inst.arg(FIRST + 2)?)? {
                lanes if lanes.is_power_of_two() && lanes <= u64::BITS.into() => (Opcode::WAVE_REDUCE, Some(lanes)),
                _ => return Err(inst.invalid("has a cluster that is no power of two up to 64")),
            },
            Some(GroupOperation::InclusiveScan) => (Opcode::WAVE_SCAN, None),
            Some(GroupOperation::ExclusiveScan) => (Opcode::WAVE_EXCLUSIVE_SCAN, None),
            _ => return Err(inst.unsupported("of this kind")),
        };
        let fits = if matches!(combiner, Opcode::FADD | Opcode::FMUL | Opcode::MINNUM | Opcode::MAXNUM) {
            Type::is_float
        } else {
            Type::is_int
        };
        let (head, cluster) =
            (opcode.with_aux(combiner.index() as u32), cluster.map(|lanes| Operand::constant(Type::I32, lanes)));
        self.lanewise(inst, FIRST + 1, fits, |code, [value]| {
            code.across_lanes(value, |code, value| {
                let sources: Scalars = [value].into_iter().chain(cluster).collect();
                code.builder().op(head, value.ty(), &sources)
            })
        })
    }
}
