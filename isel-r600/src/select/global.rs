//! Stores and atomics on global memory, which go to a random-access target by dword address (V31).

use lanec_ir::{Access, AccessFlags, Flags, Inst, Opcode, Operand, Result, Space, Type};
use lanec_r600_isa::{AluOp, Processor, RatOp, Select, limits, resource};

use super::{Context, Dwords};
use crate::machine::{DWORD, Op, as_constant, constant, special};

/// How many steps of an address are followed back.
const ADDRESS_DEPTH: u32 = 3;
/// The waves that one shader engine numbers.
const ENGINE_WAVES: u32 = 256;

fn rat_op(opcode: Opcode) -> Option<RatOp> {
    Some(match opcode {
        Opcode::ATOMIC_XCHG => RatOp::StoreRaw,
        Opcode::CMPXCHG => RatOp::CompareExchange,
        Opcode::ATOMIC_ADD => RatOp::Add,
        Opcode::ATOMIC_SUB => RatOp::Sub,
        Opcode::ATOMIC_AND => RatOp::And,
        Opcode::ATOMIC_OR => RatOp::Or,
        Opcode::ATOMIC_XOR => RatOp::Xor,
        Opcode::ATOMIC_SMIN => RatOp::MinInt,
        Opcode::ATOMIC_SMAX => RatOp::MaxInt,
        Opcode::ATOMIC_UMIN => RatOp::MinUint,
        Opcode::ATOMIC_UMAX => RatOp::MaxUint,
        Opcode::ATOMIC_INC => RatOp::Inc,
        Opcode::ATOMIC_DEC => RatOp::Dec,
        _ => return None,
    })
}

impl Context<'_> {
    pub(super) fn write_global(&mut self, inst: Inst) -> Result<()> {
        let (head, [address, value]) = (self.input[inst].head(), self.input.args(inst));
        if head.opcode != Opcode::STORE {
            return self.global_atomic(inst);
        }
        if value.ty().bits() < 32 {
            let (shift, data) = self.place_in_dword(inst);
            let mask = self.shift_left(constant(u32::MAX >> (32 - value.ty().bits())), shift);
            let (index, unused) = (self.alu(AluOp::Lshr, &[self.get(address), constant(2)]), Operand::undef(DWORD));
            self.rat(head.aux, RatOp::MaskOr, index, &[data, unused, unused, mask], false);
        } else {
            let index = self.dword_address(address, ADDRESS_DEPTH);
            self.rat(head.aux, self.store_op(), index, &self.dwords(value), false);
        }
        Ok(())
    }

    fn store_op(&self) -> RatOp {
        if self.processor == Processor::Cayman { RatOp::StoreDword } else { RatOp::StoreRaw }
    }

    fn rat(&mut self, access: u32, op: RatOp, index: Operand, data: &[Operand], returns: bool) {
        let is_store = op == self.store_op() && !returns;
        let mask = if is_store { (1 << data.len()) - 1 } else { 0xF };
        let mut sources = smallvec::SmallVec::<[Operand; 8]>::new();
        sources.extend([self.in_register(index), constant(op as u32), constant(mask), constant(returns.into())]);
        sources.extend_from_slice(data);
        self.builder.emit(Op::Rat.opcode().with_aux(access), &[], &sources);
    }

    /// The bit at which a narrow access lies in its dword. Only the low five bits count, as in any shift.
    pub(super) fn bit_in_dword(&mut self, inst: Inst) -> Operand {
        let func = self.input;
        let address = self.get(func.sources(inst)[0]);
        match as_constant(address) {
            Some(address) => constant(address % 4 * 8),
            None if func[func[inst].access()].align.bytes() >= 4 => constant(0),
            None => self.alu(AluOp::Lshl, &[address, constant(3)]),
        }
    }

    /// The [bit](Self::bit_in_dword) of a narrow store, and its value shifted there.
    pub(super) fn place_in_dword(&mut self, inst: Inst) -> (Operand, Operand) {
        let (shift, value) = (self.bit_in_dword(inst), self.zero_extended(self.input.sources(inst)[1]));
        (shift, self.shift_left(value, shift))
    }

    pub(super) fn shift_left(&mut self, value: Operand, count: Operand) -> Operand {
        match (as_constant(value), as_constant(count)) {
            (Some(value), Some(count)) => constant(value.wrapping_shl(count)),
            (Some(0), _) | (_, Some(0)) => value,
            _ => self.alu(AluOp::Lshl, &[value, count]),
        }
    }

    /// A quarter of an aligned address. Where nothing needs the address in bytes, its terms are divided instead.
    fn dword_address(&mut self, address: Operand, depth: u32) -> Operand {
        let in_bytes = self.state.survey.is_needed_in_bytes(address);
        if let Some(([base, offset], flags)) = self.made_by(address, Opcode::PTR_ADD)
            && depth > 0
            && flags.intersects(Flags::NSW | Flags::INBOUNDS)
            && (!in_bytes || offset.is_const())
            && let Some(offset) = self.dword_offset(offset)
        {
            let base = self.dword_address(base, depth - 1);
            return self.alu(AluOp::AddInt, &[base, offset]);
        }
        self.alu(AluOp::Lshr, &[self.get(address), constant(2)])
    }

    /// A quarter of a signed offset, if that takes no more work than the offset itself.
    fn dword_offset(&mut self, offset: Operand) -> Option<Operand> {
        if let Some(bytes) = offset.as_signed() {
            return (bytes % 4 == 0).then(|| constant((bytes / 4) as u32));
        }
        let ([index, count], flags) = self.made_by(offset, Opcode::SHL)?;
        let count = u32::try_from(count.as_const()?).ok()?.checked_sub(2)?;
        let is_exact = flags.contains(Flags::NSW) || self.state.known.of(index).sign_bits() > count + 2;
        is_exact.then(|| self.shift_left(self.get(index), constant(count)))
    }

    fn global_atomic(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let (head, sources) = (func[inst].head(), Dwords::from(func.sources(inst)));
        let op =
            rat_op(head.opcode).filter(|_| sources[1].ty().bits() == 32).ok_or_else(|| self.cannot_select(inst))?;
        let returns = func.results(inst).iter().any(|&result| self.state.survey.is_used(result));
        let index = self.dword_address(sources[0], ADDRESS_DEPTH);

        let mut data = Dwords::from_slice(&[self.get(sources[sources.len() - 1])]);
        if returns {
            data.push(self.return_slot());
        }
        if op == RatOp::CompareExchange {
            data.resize(if self.processor == Processor::Cayman { 2 } else { 3 }, Operand::undef(DWORD));
            data.push(self.get(sources[1]));
        }
        self.rat(head.aux, if op == RatOp::StoreRaw && !returns { self.store_op() } else { op }, index, &data, returns);
        if returns {
            // Being volatile keeps it between this atomic and the next, which uses the same slot.
            let access =
                Access { flags: AccessFlags::VOLATILE, ..Access::new(Space::GLOBAL, 4, lanec_ir::Align::of(4)) };
            let (head, old) = (self.builder.accessing(Op::Fetch.opcode(), access), self.builder.func.new_value(DWORD));
            self.fetch(head, &[old], data[1], resource::RETURN_BUFFER, 0, 4);
            self.define_atomic(inst, old);
        }
        Ok(())
    }

    /// Gives an atomic its results, from the value that was in memory.
    pub(super) fn define_atomic(&mut self, inst: Inst, old: Operand) {
        self.define(self.input.result(inst), &[old]);
        if let Some(&matched) = self.input.results(inst).get(1).filter(|result| result.ty() == Type::I1) {
            let mask = self.alu(AluOp::SetEInt, &[old, self.get(self.input.sources(inst)[1])]);
            self.define(matched, &[mask]);
        }
    }

    /// This lane's dword of the return buffer, numbered as Mesa numbers it.
    fn return_slot(&mut self) -> Operand {
        let lane = self.builder.op(Op::LaneIndex.opcode(), DWORD, &[]);
        let wave = self
            .alu(AluOp::MulAddUint24, &[special(Select::EngineId), constant(ENGINE_WAVES), special(Select::WaveId)]);
        self.alu(AluOp::MulAddUint24, &[wave, constant(limits::LANES as u32), lane])
    }
}
