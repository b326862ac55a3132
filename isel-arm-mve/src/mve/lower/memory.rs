//! Gathers, scatters, interleaving accesses and narrowing stores.

use lanec_arm_isa::Op;
use lanec_ir::{Access, Inst, Opcode as O, Operand, Type};
use smallvec::SmallVec;

use super::intrinsics::{GATHERS, SCATTERS};
use super::{Results, Rewriter};
use crate::machine::{POINTER, VECTOR_BITS, VECTOR_BYTES};
use crate::mve::lanes::{
    Sign, container, element, full, has_register_lanes, is_all_ones, is_full, is_promoted, is_zero,
};
use crate::mve::opcodes::{LOAD_FOUR, LOAD_TWO, STORE_FOUR, STORE_TWO, early};

/// The furthest that a gather of words reaches from each of its addresses.
const BASES_REACH: i64 = 508;

/// Where the lanes of a gather or a scatter lie.
enum Places {
    /// At a base plus each offset, shifted left.
    Offsets { base: Operand, offsets: Operand, shift: u32 },
    /// At each address plus a constant.
    Bases(Operand, i32),
}

/// Where each register of `ty` starts, if it fills several.
fn register_offsets(ty: Type) -> Option<impl Iterator<Item = u32> + use<>> {
    let fills = ty.bits() > VECTOR_BITS && ty.bits().is_multiple_of(VECTOR_BITS) && has_register_lanes(ty);
    fills.then(|| (0..ty.bytes()).step_by(VECTOR_BYTES as usize))
}

fn is_lane_aligned(access: &Access, ty: Type) -> bool {
    access.align.bytes() >= ty.lane().bytes()
}

impl Rewriter<'_> {
    /// The load that makes `vector`, with its address and access, if it may be cut into others.
    pub(super) fn plain_load(&self, vector: Operand) -> Option<(Inst, Operand, Access)> {
        let ([address], load) = (self.made_by(vector, O::LOAD)?, self.func().producer(vector)?);
        let access = *self.func().accesses_of(load).first()?;
        (access.is_plain() && is_lane_aligned(&access, vector.ty())).then_some((load, address, access))
    }

    /// The same as the load, masked load or gather `load`, of integers.
    pub(super) fn integer_load(&mut self, load: Inst) -> Option<Operand> {
        let (head, ty) = (self.func()[load].head(), self.func().results(load)[0].ty().as_int());
        let is_load =
            matches!(head.opcode, O::LOAD | O::MASKED_LOAD | O::GATHER) && self.func().accesses_of(load)[0].is_plain();
        let mut sources = is_load.then(|| Results::from_slice(self.func().sources(load)))?;
        if let Some(others) = sources.get_mut(2) {
            *others = (!others.is_value()).then(|| others.with_ty(ty))?;
        }
        Some(self.before(load, |this| this.builder.op(head, ty, &sources)))
    }

    /// A masked load gives zero in the other lanes, and a select puts anything else there.
    pub(super) fn zeroing_load(&mut self, inst: Inst) -> Option<Operand> {
        let [address, mask, others] = self.func().args(inst);
        let loaded = (!others.is_undef() && !is_zero(others)).then(|| {
            self.builder.op(
                self.builder.func[inst].head(),
                others.ty(),
                &[address, mask, Operand::constant(others.ty(), 0)],
            )
        })?;
        Some(self.builder.select(mask, loaded, others))
    }

    /// A load of several registers, as one for each.
    pub(super) fn wide_load(&mut self, inst: Inst) -> Option<Operand> {
        let (ty, [address], access) =
            (self.func().result(inst).ty(), self.func().args(inst), self.func().accesses_of(inst)[0]);
        let pieces: Vec<Operand> = register_offsets(ty)?
            .map(|offset| {
                let address = self.builder.offset_address(address, offset);
                self.builder.load(full(ty.lane()), address, access.piece(offset, VECTOR_BYTES))
            })
            .collect();
        Some(self.builder.op(O::BUILD, ty, &pieces))
    }

    pub(super) fn store(&mut self, inst: Inst) -> Option<()> {
        self.reshaping_store(inst).or_else(|| {
            let ([address, data], access) = (self.func().args(inst), self.func().accesses_of(inst)[0]);
            for (offset, piece) in
                register_offsets(data.ty()).filter(|_| self.func().opcode(inst) == O::STORE)?.zip(self.pieces(data))
            {
                let address = self.builder.offset_address(address, offset);
                self.builder.store(address, piece, access.piece(offset, VECTOR_BYTES));
            }
            Some(())
        })
    }

    /// A store that takes in a truncation or an interleaving shuffle.
    fn reshaping_store(&mut self, inst: Inst) -> Option<()> {
        let ([address, data], access) = (self.func().args(inst), *self.func().accesses_of(inst).first()?);
        let producer =
            self.func().producer(data).filter(|_| access.is_plain() && is_lane_aligned(&access, data.ty()))?;
        let (head, mut sources) = (self.func()[inst].head(), Results::from_slice(self.func().sources(inst)));
        sources[1] = match (self.func().opcode(producer), self.func().sources(producer)) {
            (O::SHUFFLE, _) if head.opcode == O::STORE => return self.interleaving_store(producer, address, access),
            (O::FPTRUNC, &[wide])
                if wide.ty() == full(Type::F32) && data.ty().lane() == Type::F16 && self.has_floats =>
            {
                self.narrow_piece(wide, Type::F16)
            }
            (O::TRUNC | O::FPTRUNC, &[wide])
                if head.opcode == O::STORE && wide.ty().bits() > VECTOR_BITS && self.is_sole_use(data) =>
            {
                match self.truncation_in_registers(data.ty(), wide, true) {
                    Some(narrow) => narrow,
                    None => return self.store_pieces(wide, data.ty().lane(), address, access),
                }
            }
            _ => return None,
        };
        self.builder.emit(head, &[], &sources);
        Some(())
    }

    /// The vector and its lane that `shuffle` has at `place`, looking through shuffles that only join vectors.
    fn picked(&self, shuffle: Inst, place: usize, looks_through: bool) -> Option<(Operand, u32)> {
        let sources = self.func().sources(shuffle);
        let (index, count) = (sources.get(2 + place)?.as_const()? as u32, sources[0].ty().lanes());
        let vector = *sources.get((index / count) as usize)?;
        let inner = self.func().producer_if(vector, O::SHUFFLE);
        match inner.filter(|_| looks_through && vector.ty().bits() > VECTOR_BITS) {
            Some(inner) => self.picked(inner, (index % count) as usize, false),
            None => Some((vector, index % count)),
        }
    }

    /// For each of the `ways` that `shuffle` interleaves, the vector and the first of the lanes that it takes in order.
    pub(super) fn strands(&self, shuffle: Inst, ways: usize) -> Option<SmallVec<[(Operand, u32); 4]>> {
        let length = (self.func().result(shuffle).ty().lanes() as usize / ways) as u32;
        let strand = |way: usize| {
            let (vector, first) = self.picked(shuffle, way, true).filter(|(_, first)| first.is_multiple_of(length))?;
            let follows =
                |lane: u32| self.picked(shuffle, way + ways * lane as usize, true) == Some((vector, first + lane));
            (vector.ty().lanes().is_multiple_of(length) && (1..length).all(follows)).then_some((vector, first))
        };
        (0..ways).map(strand).collect()
    }

    fn interleaving_store(&mut self, shuffle: Inst, address: Operand, access: Access) -> Option<()> {
        let ty = Some(self.func().result(shuffle).ty())
            .filter(|ty| matches!(ty.lane_bits(), 8 | 16 | 32) && is_full(full(ty.lane())))?;
        let ways = [2, 4].into_iter().find(|&ways| ty.bits() == ways as u32 * VECTOR_BITS)?;
        let mut sources = SmallVec::<[Operand; 6]>::from_slice(&[address]);
        for (vector, first) in self.strands(shuffle, ways)? {
            sources.push(self.pieces(vector)[(first / full(ty.lane()).lanes()) as usize]);
        }
        let head = self.builder.accessing(if ways == 2 { STORE_TWO } else { STORE_FOUR }, access);
        for stage in 0..ways {
            self.builder.emit(head, &[], &[&sources[..], &[Operand::i32(stage as i32)]].concat());
        }
        Some(())
    }

    /// A shuffle that takes every second or fourth lane, or interleaves two short vectors.
    pub(super) fn strided(&mut self, inst: Inst) -> Option<Operand> {
        let (ty, [source]) = (self.func().result(inst).ty(), self.func().args(inst));
        if is_full(ty) && is_promoted(source.ty()) && source.ty().lanes() * 2 == ty.lanes() {
            let strands = self.strands(inst, 2)?;
            let [bottom, top] = [0, 1].map(|way| self.builder.cast(O::ZEXT, container(source.ty()), strands[way].0));
            return Some(self.builder.op(early(Op::VMOVNT), ty, &[bottom, top, element(top.ty(), Sign::Either)]));
        }
        let ways = [2, 4].into_iter().find(|&ways| source.ty().lanes() == ways * ty.lanes())?;
        let (_, first) = self.picked(inst, 0, false).filter(|&(_, first)| first < ways)?;
        (0..ty.lanes())
            .all(|lane| self.picked(inst, lane as usize, false) == Some((source, first + ways * lane)))
            .then_some(())?;
        if is_promoted(ty) && is_full(source.ty()) {
            let groups = self.builder.cast(O::BITCAST, container(ty), source);
            let low = if first == 0 {
                groups
            } else {
                self.builder.binary_imm(O::LSHR, groups, (first * ty.lane_bits()).into())
            };
            return Some(self.builder.cast(O::TRUNC, ty, low));
        }
        if let Some(moved) = self.stride_sources(inst, source) {
            return Some(moved);
        }
        let (load, address, access) = self.plain_load(source).filter(|_| is_full(ty) && ty.lane_bits() <= 32)?;
        let opcode = if ways == 2 { LOAD_TWO } else { LOAD_FOUR };
        let mut ahead = self.pass.ahead.get(load).into_iter().flatten().copied();
        let shared = ahead.find(|&other| self.func().opcode(other) == opcode).unwrap_or_else(|| {
            self.before(load, |this| {
                let head = this.builder.accessing(opcode, access);
                this.builder.inst(head, &[ty; 4][..ways as usize], &[address])
            })
        });
        Some(self.func().results(shared)[first as usize])
    }

    /// The stride `shuffle` of an operation on loads, as that operation on their strides.
    fn stride_sources(&mut self, shuffle: Inst, vector: Operand) -> Option<Operand> {
        let (operation, ty) = (self.func().producer(vector)?, self.func().result(shuffle).ty());
        let (head, sources) = (self.func()[operation].head(), Results::from_slice(self.func().sources(operation)));
        let is_simple =
            |source: &Operand| source.ty() == vector.ty() && (source.is_const() || self.plain_load(*source).is_some());
        if !lanec_ir::eval::is_lanewise(head.opcode)
            || self.func().results(operation).len() != 1
            || !sources.iter().all(is_simple)
        {
            return None;
        }
        let mut picks = self.func().sources(shuffle).to_vec();
        let strides: Results = sources
            .iter()
            .map(|&source| {
                (picks[0], picks[1]) = (source, Operand::undef(source.ty()));
                if source.is_const() { source.with_ty(ty) } else { self.builder.op(O::SHUFFLE, ty, &picks) }
            })
            .collect();
        Some(self.builder.op(head, ty, &strides))
    }

    /// The scalar that is in every lane of `vector`.
    fn uniform(&self, vector: Operand) -> Option<Operand> {
        if vector.is_value() {
            self.made_by(vector, O::SPLAT).map(|[lane]| lane)
        } else {
            Some(vector.with_ty(vector.ty().lane()))
        }
    }

    /// How one instruction can reach `addresses`, for lanes of type `data`.
    fn places(&mut self, addresses: Operand, data: Type) -> Option<Places> {
        let (sum, extra) = match self.made_by(addresses, O::PTR_ADD) {
            Some([sum, extra]) if extra.is_const() => (sum, extra.as_signed()?),
            _ => (addresses, 0),
        };
        let based = self.made_by(sum, O::PTR_ADD).and_then(|[base, offsets]| Some((self.uniform(base)?, offsets)));
        let (base, offsets) = match based {
            Some(based) => based,
            None if data.lanes() != 4 => return None,
            None if data.lane_bits() == 32 && extra % 4 == 0 && extra.abs() <= BASES_REACH => {
                return Some(Places::Bases(sum, extra as i32));
            }
            None => (Operand::constant(POINTER, 0), self.builder.cast(O::BITCAST, full(Type::I32), sum)),
        };
        let scale = data.lane().bytes().ilog2();
        let (offsets, shift) = match self.made_by(offsets, O::SHL) {
            Some([indices, count]) if count.as_const() == Some(scale.into()) => (indices, scale),
            _ => (offsets, 0),
        };
        let offsets = self.in_lanes(offsets, container(data))?;
        let base = if extra == 0 { base } else { self.builder.binary_imm(O::PTR_ADD, base, extra) };
        Some(Places::Offsets { base, offsets, shift })
    }

    /// The 32-bit `offsets` as unsigned lanes of `ty`, if they are known to fit.
    fn in_lanes(&mut self, offsets: Operand, ty: Type) -> Option<Operand> {
        if offsets.ty() == ty {
            return Some(offsets);
        }
        if let Some([narrow]) = self.made_by(offsets, O::ZEXT) {
            return (narrow.ty().lane_bits() <= ty.lane_bits()).then(|| self.builder.cast(O::ZEXT, ty, narrow));
        }
        let lanes = self.func().sources(self.func().producer_if(offsets, O::BUILD)?);
        let narrow = |lane: &Operand| {
            lane.as_const()
                .filter(|&offset| offset <= ty.lane_mask())
                .map(|offset| Operand::constant(ty.lane(), offset))
        };
        let lanes: Vec<Operand> = lanes.iter().map(narrow).collect::<Option<_>>()?;
        (lanes.len() == ty.lanes() as usize).then(|| self.builder.op(O::BUILD, ty, &lanes))
    }

    /// The access of the gather or scatter `inst` of `data`, if one instruction can make it.
    fn scattered_access(&self, inst: Inst, data: Type) -> Option<Access> {
        let access = *self.func().accesses_of(inst).first()?;
        let fits = is_promoted(data) || is_full(data) && data.lanes() > 2;
        (fits && is_lane_aligned(&access, data)).then_some(Access { size: 0, offset: None, ..access })
    }

    /// The register that the gather `inst` fills, with zeros in the lanes that it leaves out.
    fn gathered(&mut self, inst: Inst, signed: bool) -> Option<Operand> {
        let ([addresses, mask], data) = (self.func().args(inst), self.func().result(inst).ty());
        let (access, ty) = (self.scattered_access(inst, data)?, if is_full(data) { data } else { container(data) });
        let (op, mut sources) = match self.places(addresses, data)? {
            Places::Bases(bases, offset) => (Op::VLDRW_BASES, vec![bases, Operand::i32(offset)]),
            Places::Offsets { base, offsets, shift } => {
                let lanes = element(ty.as_int(), Sign::of(signed));
                (GATHERS[data.lane().bytes().ilog2() as usize], vec![base, offsets, Operand::i32(shift as i32), lanes])
            }
        };
        sources.extend(Some(mask).filter(|&mask| !is_all_ones(mask)));
        let head = self.builder.accessing(early(op), access);
        Some(self.builder.op(head, ty, &sources))
    }

    pub(super) fn gather(&mut self, inst: Inst) -> Option<Operand> {
        let ([_, mask, others], gathered) = (self.func().args(inst), self.gathered(inst, false)?);
        let lanes = self.builder.cast(O::TRUNC, others.ty(), gathered);
        Some(if others.is_undef() || is_zero(others) { lanes } else { self.builder.select(mask, lanes, others) })
    }

    /// The extension of `narrow` to a whole register, if a gather makes it.
    pub(super) fn widening_gather(&mut self, narrow: Operand, signed: bool) -> Option<Operand> {
        let [_, _, others] = self.made_by(narrow, O::GATHER).filter(|_| self.is_sole_use(narrow))?;
        let gather = self.func().producer(narrow).filter(|_| others.is_undef() || is_zero(others))?;
        self.before(gather, |this| this.gathered(gather, signed))
    }

    pub(super) fn scatter(&mut self, inst: Inst) -> Option<()> {
        let [addresses, data, mask] = self.func().args(inst);
        let (ty, access) = (data.ty(), self.scattered_access(inst, data.ty())?);
        let register = match self.made_by(data, O::TRUNC) {
            _ if is_full(ty) => data,
            Some([whole]) if is_full(whole.ty()) => whole,
            _ => self.builder.cast(O::ZEXT, container(ty), data),
        };
        let (op, mut sources) = match self.places(addresses, ty)? {
            Places::Bases(bases, offset) => (Op::VSTRW_BASES, vec![register, bases, Operand::i32(offset)]),
            Places::Offsets { base, offsets, shift } => {
                let sources =
                    vec![register, base, offsets, Operand::i32(shift as i32), element(register.ty(), Sign::Bits)];
                (SCATTERS[ty.lane().bytes().ilog2() as usize], sources)
            }
        };
        sources.extend(Some(mask).filter(|&mask| !is_all_ones(mask)));
        let head = self.builder.accessing(early(op), access);
        self.builder.emit(head, &[], &sources);
        Some(())
    }
}
