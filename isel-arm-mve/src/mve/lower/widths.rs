//! Extensions and truncations between vectors that fill different numbers of registers.
//!
//! MVE widens the even or the odd lanes of a register, not its low or high half. So a computation that is extended at
//! its start and truncated or reduced at its end is done *interleaved*: of `k` registers, number `j` holds the lanes
//! `j`, `j + k` and so on. Any other change of width goes through memory, where loads widen and stores narrow in order.

use lanec_arm_isa::Op;
use lanec_ir::{Access, Align, Base, Inst, Opcode as O, Operand, SlotData, Space, Type};
use smallvec::SmallVec;

use super::{Results, Rewriter};
use crate::machine::{POINTER, VECTOR_BITS};
use crate::mve::lanes::{Sign, container, element, full, is_full, is_promoted, mask_of};
use crate::mve::opcodes::early;

/// The most operations in an interleaved computation.
const MOST_OPERATIONS: usize = 64;
/// The most registers whose lanes change width through memory.
const MOST_PIECES: u32 = 8;

/// The values of one interleaved computation, each with its registers.
#[derive(Default)]
struct Region {
    known: SmallVec<[(Operand, Results); 8]>,
    operations: usize,
    /// Whether interleaving saves more than widening loads would.
    pays: bool,
}

/// How many registers the lanes of `ty` fill, if those are lanes that loads can widen to.
fn register_count(ty: Type) -> Option<u32> {
    let has_lanes = matches!(ty.lane(), Type::I16 | Type::I32 | Type::F32);
    (has_lanes && ty.bits().is_multiple_of(VECTOR_BITS))
        .then(|| ty.bits() / VECTOR_BITS)
        .filter(|&count| count <= MOST_PIECES)
}

fn is_narrow_lane(ty: Type) -> bool {
    matches!(ty.lane(), Type::I8 | Type::I16 | Type::F16)
}

impl Rewriter<'_> {
    /// The registers of `vector` in order.
    pub(super) fn pieces(&mut self, vector: Operand) -> Results {
        let (piece, count) = (full(vector.ty().lane()), vector.ty().bits() / VECTOR_BITS);
        if count == 1 || !vector.is_value() {
            return Results::from_elem(vector.with_ty(piece), count as usize);
        }
        let split = self.builder.inst(O::SPLIT, &vec![piece; count as usize], &[vector]);
        self.func().results(split).into()
    }

    /// A conversion between integers and floats of different widths, as one at the greater width.
    pub(super) fn conversion(&mut self, operation: O, ty: Type, source: Operand) -> Option<Operand> {
        let (from, words) = (source.ty(), ty.with_lane(Type::I32));
        if !self.has_floats || !ty.lanes().is_multiple_of(4) {
            return None;
        }
        let (before, middle, after) = match (from.lane(), ty.lane()) {
            (Type::I8 | Type::I16, Type::F32) => {
                (if operation == O::SITOFP { O::SEXT } else { O::ZEXT }, words, operation)
            }
            (Type::F32, Type::I8 | Type::I16) => (operation, words, O::TRUNC),
            (Type::F16, Type::I8) if ty.lanes() > 4 => (operation, ty.with_lane(Type::I16), O::TRUNC),
            (Type::F16, Type::I32) => (O::FPEXT, ty.with_lane(Type::F32), operation),
            // Single precision holds exactly each integer that is finite as a half.
            (Type::I32, Type::F16) => (operation, ty.with_lane(Type::F32), O::FPTRUNC),
            _ => return None,
        };
        let middle = self.builder.op(before, middle, &[source]);
        Some(self.builder.op(after, ty, &[middle]))
    }

    pub(super) fn extension(&mut self, operation: O, ty: Type, source: Operand) -> Option<Operand> {
        let count = register_count(ty).filter(|_| is_narrow_lane(source.ty()) && (self.has_floats || ty.is_int()))?;
        let producer = self.func().producer(source)?;
        if count == 1 {
            return match operation {
                O::FPEXT => Some(self.widen_halves(producer, source)),
                _ => self.widening_gather(source, operation == O::SEXT),
            };
        }
        let pieces = match self.plain_load(source) {
            Some((load, address, access)) => {
                self.before(load, |this| this.load_pieces(operation, ty, source.ty(), address, access))
            }
            None => {
                let (address, access) = self.temporary(source.ty());
                self.builder.store(address, source, access);
                self.load_pieces(operation, ty, source.ty(), address, access)
            }
        };
        Some(self.builder.op(O::BUILD, ty, &pieces))
    }

    /// Four halves as single-precision floats. They travel as integers, which loads can widen.
    fn widen_halves(&mut self, producer: Inst, halves: Operand) -> Operand {
        let bits = match self.integer_load(producer) {
            Some(bits) => bits,
            None => self.builder.cast(O::BITCAST, halves.ty().as_int(), halves),
        };
        self.widen_piece(O::FPEXT, full(Type::F32), bits)
    }

    fn widen_piece(&mut self, operation: O, ty: Type, narrow: Operand) -> Operand {
        if operation != O::FPEXT {
            return self.builder.op(operation, ty, &[narrow]);
        }
        let spread = self.builder.op(O::ZEXT, ty.as_int(), &[narrow]);
        self.builder.op(early(Op::VCVTB_FROM_HALF), ty, &[spread])
    }

    /// The integers that a store of the truncation of `piece` to `lane` writes.
    pub(super) fn narrow_piece(&mut self, piece: Operand, lane: Type) -> Operand {
        let words = piece.ty().as_int();
        let bits = match lane {
            Type::F16 => self.builder.op(early(Op::VCVTB_TO_HALF), words, &[Operand::undef(words), piece]),
            _ => piece,
        };
        self.builder.op(O::TRUNC, words.with_lane(lane.as_int()), &[bits])
    }

    fn load_pieces(&mut self, operation: O, ty: Type, from: Type, address: Operand, access: Access) -> Results {
        let piece = full(ty.lane());
        let narrow = piece.with_lane(from.lane().as_int());
        let offsets = (0..from.bytes()).step_by(narrow.bytes() as usize);
        offsets
            .map(|offset| {
                let address = self.builder.offset_address(address, offset);
                let loaded = self.builder.load(narrow, address, access.piece(offset, narrow.bytes()));
                self.widen_piece(operation, piece, loaded)
            })
            .collect()
    }

    /// Stores the truncation of `wide` to `lane` in pieces, if stores can narrow it.
    pub(super) fn store_pieces(&mut self, wide: Operand, lane: Type, address: Operand, access: Access) -> Option<()> {
        register_count(wide.ty()).filter(|_| is_narrow_lane(lane) && (self.has_floats || lane.is_int()))?;
        for (index, piece) in (0..).zip(self.pieces(wide)) {
            let narrow = self.narrow_piece(piece, lane);
            let (bytes, offset) = (narrow.ty().bytes(), index * narrow.ty().bytes());
            let address = self.builder.offset_address(address, offset);
            self.builder.store(address, narrow, access.piece(offset, bytes));
        }
        Some(())
    }

    /// A new stack slot for a value of type `ty`.
    fn temporary(&mut self, ty: Type) -> (Operand, Access) {
        let align = Align::of(4);
        let slot = self.builder.func.slots.push(SlotData::new(ty.bytes(), align));
        let access = Access { base: Base::Slot(slot), offset: Some(0), ..Access::new(Space::FLAT, ty.bytes(), align) };
        (Operand::slot(POINTER, slot, 0), access)
    }

    pub(super) fn truncation(&mut self, ty: Type, wide: Operand) -> Option<Operand> {
        if let Some(narrow) = self.truncation_in_registers(ty, wide, false) {
            return Some(narrow);
        }
        if register_count(wide.ty()).filter(|_| is_narrow_lane(ty) && wide.is_value())? == 1 {
            let bits = (ty.is_float() && self.has_floats).then(|| self.narrow_piece(wide, ty.lane()))?;
            return Some(self.builder.cast(O::BITCAST, ty, bits));
        }
        let (address, access) = self.temporary(ty);
        self.store_pieces(wide, ty.lane(), address, access)?;
        Some(self.builder.load(ty, address, access))
    }

    /// The truncation of `wide` to `ty` with no help from memory. If it `is_stored`, that must also be shorter.
    pub(super) fn truncation_in_registers(&mut self, ty: Type, wide: Operand, is_stored: bool) -> Option<Operand> {
        if let Some(narrow) = self.narrow_arithmetic(ty, wide).filter(|_| ty.is_int()) {
            return Some(narrow);
        }
        if !(is_full(ty) || is_promoted(ty)) || register_count(wide.ty())? == 1 {
            return None;
        }
        let held = if ty.is_float() { ty } else { container(ty) };
        let narrow = self.attempt(|this| {
            let mut region = Region::default();
            let narrow = this.narrowed(&mut region, wide, held)?[0];
            (region.pays || !is_stored).then_some(narrow)
        })?;
        Some(self.builder.cast(O::TRUNC, ty, narrow))
    }

    /// Runs `build`, and takes back what it has emitted if it fails.
    fn attempt<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let block = self.builder.block;
        let length = self.func()[block].insts.len();
        build(self).or_else(|| {
            self.builder.func[block].insts.truncate(length);
            None
        })
    }

    /// The registers of `vector` with its lanes interleaved, if all that it is computed from allows that.
    pub(super) fn interleaved(&mut self, vector: Operand) -> Option<Results> {
        self.attempt(|this| this.parts(&mut Region::default(), vector))
    }

    fn parts(&mut self, region: &mut Region, vector: Operand) -> Option<Results> {
        let ty = vector.ty();
        if is_full(ty) {
            return Some(Results::from_slice(&[vector]));
        }
        let count = register_count(ty).filter(|_| matches!(ty.lanes(), 8 | 16))? as usize;
        if !vector.is_value() {
            return Some(Results::from_elem(vector.with_ty(full(ty.lane())), count));
        }
        if let Some((_, parts)) = region.known.iter().find(|known| known.0 == vector) {
            return Some(parts.clone());
        }
        region.operations += 1;
        let producer = self.func().producer(vector).filter(|_| region.operations <= MOST_OPERATIONS)?;
        let parts = self.parts_of(region, producer, count)?;
        region.known.push((vector, parts.clone()));
        Some(parts)
    }

    fn parts_of(&mut self, region: &mut Region, inst: Inst, count: usize) -> Option<Results> {
        let (head, ty) = (self.func()[inst].head(), self.func().result(inst).ty());
        let (piece, half) = (full(ty.lane()), ty.lane_bits() / 2);
        let sources = SmallVec::<[Operand; 16]>::from_slice(self.func().sources(inst));
        match (head.opcode, &sources[..]) {
            (O::SPLAT, _) => return Some(Results::from_elem(self.builder.op(head, piece, &sources), count)),
            (O::BUILD, lanes) if lanes.len() == ty.lanes() as usize => {
                let part = |first| lanes[first..].iter().step_by(count).copied().collect::<Results>();
                return Some((0..count).map(|first| self.builder.op(head, piece, &part(first))).collect());
            }
            (O::ZEXT | O::SEXT, &[source]) => {
                return self.widened(region, source, ty.lane_bits(), head.opcode == O::SEXT);
            }
            (O::FPEXT, &[source]) if self.has_floats => {
                region.pays |= self.plain_load(source).is_none();
                let halves = self.parts(region, source)?;
                return Some(self.both_halves([Op::VCVTB_FROM_HALF, Op::VCVTT_FROM_HALF], piece, &[&halves], &[]));
            }
            (O::TRUNC, &[source]) => return self.narrowed(region, source, ty),
            (O::SHUFFLE, _) => {
                region.pays = true;
                return self
                    .strands(inst, count)?
                    .iter()
                    .map(|&(strand, _)| is_full(strand.ty()).then_some(strand))
                    .collect();
            }
            (O::MUL, &[left, right]) => {
                let narrow =
                    self.both_extended([left, right], None).filter(|(narrow, _)| narrow[0].ty().lane_bits() <= half);
                if let Some(([left, right], signed)) = narrow.filter(|(narrow, _)| narrow[0].ty().lane_bits() >= 8) {
                    region.pays = true;
                    let [left, right] =
                        [self.widened(region, left, half, signed)?, self.widened(region, right, half, signed)?];
                    let lanes = element(Type::int(half), Sign::of(signed));
                    return Some(self.both_halves([Op::VMULLB, Op::VMULLT], piece, &[&left, &right], &[lanes]));
                }
            }
            _ => {}
        }
        self.lane_by_lane(region, inst, piece, count)
    }

    /// The operation `inst`, whose vectors have lanes of one width, on each register of its sources.
    fn lane_by_lane(&mut self, region: &mut Region, inst: Inst, piece: Type, count: usize) -> Option<Results> {
        let head = self.func()[inst].head();
        if !lanec_ir::eval::is_lanewise(head.opcode) || self.func().results(inst).len() != 1 {
            return None;
        }
        let mut columns = SmallVec::<[Results; 3]>::new();
        for source in Results::from_slice(self.func().sources(inst)) {
            let column = match source.ty() {
                ty if !ty.is_vector() => Results::from_elem(source, count),
                ty if ty.lane() == Type::I1 => {
                    let compare = self
                        .func()
                        .producer(source)
                        .filter(|&inst| matches!(self.func().opcode(inst), O::ICMP | O::FCMP))?;
                    self.lane_by_lane(region, compare, mask_of(piece), count)?
                }
                _ => self.parts(region, source)?,
            };
            columns.push(Some(column).filter(|column| column.len() == count)?);
        }
        let sources = |index: usize| columns.iter().map(|column| column[index]).collect::<Results>();
        Some((0..count).map(|index| self.builder.op(head, piece, &sources(index))).collect())
    }

    /// The bottom row and then the top row, on each register of `columns`.
    fn both_halves(&mut self, ops: [Op; 2], piece: Type, columns: &[&Results], rest: &[Operand]) -> Results {
        let sources =
            |index: usize| columns.iter().map(|column| column[index]).chain(rest.iter().copied()).collect::<Results>();
        let all = ops.into_iter().flat_map(|op| (0..columns[0].len()).map(move |index| (op, index)));
        all.map(|(op, index)| self.builder.op(early(op), piece, &sources(index))).collect()
    }

    /// The registers of `source` extended to lanes of `bits`.
    fn widened(&mut self, region: &mut Region, source: Operand, bits: u32, signed: bool) -> Option<Results> {
        let (from, ty) = (source.ty(), source.ty().with_lane(Type::int(bits)));
        region.pays |= source.is_value() && self.plain_load(source).is_none();
        if from == ty {
            return self.parts(region, source);
        } else if !is_narrow_lane(from) {
            return None;
        } else if is_full(ty) {
            return Some(Results::from_slice(&[self.builder.op(
                if signed { O::SEXT } else { O::ZEXT },
                ty,
                &[source],
            )]));
        }
        let (halves, lanes) =
            (self.widened(region, source, bits / 2, signed)?, element(Type::int(bits / 2), Sign::of(signed)));
        Some(self.both_halves([Op::VMOVLB, Op::VMOVLT], full(ty.lane()), &[&halves], &[lanes]))
    }

    /// The registers of `wide` truncated to `ty`.
    fn narrowed(&mut self, region: &mut Region, wide: Operand, ty: Type) -> Option<Results> {
        let Narrowing { source, ops, rest } = self.narrowing(wide, ty.lane())?;
        region.pays |= source != wide;
        let mut parts = self.parts(region, source)?;
        let piece = if ty.is_float() { full(Type::F16) } else { full(Type::int(wide.ty().lane_bits() / 2)) };
        parts = self.merge_halves(&parts, ops, piece, &rest);
        if piece.lane() != ty.lane() {
            parts =
                self.merge_halves(&parts, [None, Some(Op::VMOVNT)], full(ty.lane()), &[element(piece, Sign::Either)]);
        }
        Some(parts)
    }

    fn merge_halves(&mut self, parts: &[Operand], ops: [Option<Op>; 2], piece: Type, rest: &[Operand]) -> Results {
        let (bottoms, tops) = parts.split_at(parts.len() / 2);
        let merge = |(&bottom, &top): (&Operand, &Operand)| {
            [bottom, top].into_iter().zip(ops).fold(Operand::undef(piece), |into, (part, op)| match op {
                Some(op) => self.builder.op(early(op), piece, &[&[into, part], rest].concat()),
                None => self.builder.cast(O::BITCAST, piece, part),
            })
        };
        bottoms.iter().zip(tops).map(merge).collect()
    }

    /// How to halve the lanes of `wide`, on their way to `lane`, with any saturation and shift that comes last in it.
    fn narrowing(&self, wide: Operand, lane: Type) -> Option<Narrowing> {
        let (ty, half) = (wide.ty(), wide.ty().lane_bits() / 2);
        if lane.is_float() {
            let ops = [Some(Op::VCVTB_TO_HALF), Some(Op::VCVTT_TO_HALF)];
            return (self.has_floats && lane == Type::F16).then(|| Narrowing {
                source: wide,
                ops,
                rest: Results::new(),
            });
        }
        let bounded = |operand, operation, bound: i64| {
            self.made_by(operand, operation)
                .filter(|[_, limit]| limit.as_signed() == Some(bound))
                .map(|[source, _]| source)
        };
        let between = |least, most| {
            let low_first = bounded(wide, O::SMIN, most).or(bounded(wide, O::UMIN, most).filter(|_| least == 0));
            low_first
                .and_then(|inner| bounded(inner, O::SMAX, least))
                .or_else(|| bounded(bounded(wide, O::SMAX, least)?, O::SMIN, most))
        };
        let (signed_most, most) = ((1 << (half - 1)) - 1, (1 << half) - 1);
        let saturating = [Op::VQMOVNB, Op::VQMOVNT, Op::VQSHRNB, Op::VQSHRNT];
        let (source, sign, ops) =
            match (between(!signed_most, signed_most), between(0, most), bounded(wide, O::UMIN, most)) {
                (Some(source), ..) => (source, Sign::Signed, saturating),
                (_, Some(source), _) => {
                    (source, Sign::Signed, [Op::VQMOVUNB, Op::VQMOVUNT, Op::VQSHRUNB, Op::VQSHRUNT])
                }
                (.., Some(source)) => (source, Sign::Unsigned, saturating),
                _ => (wide, Sign::Either, [Op::VMOVNB, Op::VMOVNT, Op::VSHRNB, Op::VSHRNT]),
            };
        let logical = self.made_by(source, O::LSHR).filter(|_| sign != Sign::Signed);
        let shift = logical.or(self.made_by(source, O::ASHR).filter(|_| sign != Sign::Unsigned));
        let shift = shift.and_then(|[source, count]| {
            Some((source, count.as_const().filter(|count| (1..=half.into()).contains(count))?))
        });
        Some(match shift {
            Some((source, count)) => Narrowing {
                source,
                ops: [Some(ops[2]), Some(ops[3])],
                rest: Results::from_slice(&[Operand::i32(count as i32), element(ty, sign)]),
            },
            None => Narrowing {
                source,
                ops: [Some(ops[0]).filter(|_| sign != Sign::Either), Some(ops[1])],
                rest: Results::from_slice(&[element(ty, sign)]),
            },
        })
    }
}

/// The rows that narrow `source` into the bottom and the top lanes, and their last sources. The bottom ones are in
/// place already if they are only truncated.
struct Narrowing {
    source: Operand,
    ops: [Option<Op>; 2],
    rest: Results,
}
