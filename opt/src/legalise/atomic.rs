//! Atomic updates that the target lacks, as loops around `cmpxchg`.

use super::{
    lowering::{Lowering, Operands},
    memory::WORD_BYTES,
    shape::{Extension, WORD},
};
use lanec_ir::{Access, AccessId, Align, Head, IntPredicate::*, Opcode, Operand, Ordering, Space, Type};
use smallvec::smallvec;

/// The unit of memory that `cmpxchg` swaps, and the place of a value within it.
#[derive(Clone, Copy)]
struct Cell {
    address: Operand,
    access: Access,
    ty: Type,
    /// The value's lowest bit.
    shift: Operand,
}

impl Lowering<'_> {
    /// An atomic update or `cmpxchg` that is not native.
    pub fn atomic(&mut self, head: Head, sources: &[Operand]) -> Operands {
        let (opcode, address, ty) = (head.opcode, sources[0], sources[1].ty());
        let (access, space) = (self.func[AccessId::from_u32(head.aux)], address.ty().space());
        let int = Type::int(ty.bits());
        let mut results = if space == Space::PRIVATE {
            let access = Access { ordering: Ordering::NotAtomic, ..access };
            let old = self.load(ty, address, access);
            let new = self.updated(opcode, old, &sources[1..]);
            self.store(address, new, access);
            smallvec![old]
        } else if matches!(opcode, Opcode::ATOMIC_XCHG | Opcode::CMPXCHG) && self.rules.has_atomic(space, opcode, int) {
            let values: Operands = sources[1..].iter().map(|&value| self.bitcast(value, int)).collect();
            let sources: Operands = [address].into_iter().chain(values).collect();
            let mut results = self.lower(head, &[int, Type::I1][..sources.len() - 1], &sources);
            results[0] = self.bitcast(results[0], ty);
            return results;
        } else if opcode == Opcode::ATOMIC_SUB && self.rules.has_atomic(space, Opcode::ATOMIC_ADD, ty) {
            let negated = self.negate(sources[1]);
            smallvec![self.op(Head { opcode: Opcode::ATOMIC_ADD, ..head }, ty, &[address, negated])]
        } else if let Some(cell) = self.cell(address, access, int) {
            smallvec![self.swap_until_unchanged(opcode, cell, &sources[1..])]
        } else {
            smallvec![self.refuse_operation(opcode, ty, ty)]
        };
        if opcode == Opcode::CMPXCHG {
            results.push(self.same_bits(results[0], sources[1]));
        }
        results
    }

    fn same_bits(&mut self, left: Operand, right: Operand) -> Operand {
        let [left, right] = [left, right].map(|value| self.bitcast(value, Type::int(value.ty().bits())));
        self.icmp(Eq, left, right)
    }

    fn cell(&mut self, address: Operand, access: Access, ty: Type) -> Option<Cell> {
        let can_swap = |ty| self.rules.has_atomic(address.ty().space(), Opcode::CMPXCHG, ty);
        let word_align = Align::of(WORD_BYTES.into());
        let whole = Cell { address, access, ty, shift: Operand::i32(0) };
        if can_swap(ty) {
            return Some(whole);
        } else if ty.bits() > WORD || !can_swap(Type::I32) {
            return None;
        } else if access.align >= word_align {
            return Some(Cell { access: Access { size: WORD_BYTES, ..access }, ty: Type::I32, ..whole });
        }
        let number = self.bitcast(address, address.ty().as_int());
        let byte = self.and(number, WORD_BYTES - 1);
        let (back, byte) = (self.negate(byte), self.resize(byte, Type::I32, Extension::Any));
        Some(Cell {
            address: self.binary(Opcode::PTR_ADD, address, back),
            access: Access { size: WORD_BYTES, align: word_align, offset: None, ..access },
            ty: Type::I32,
            shift: self.shl(byte, u8::BITS.ilog2()),
        })
    }

    /// Gives the old value.
    fn swap_until_unchanged(&mut self, opcode: Opcode, cell: Cell, values: &[Operand]) -> Operand {
        let (ty, int) = (values[0].ty(), Type::int(values[0].ty().bits()));
        let field = |this: &mut Self, contents| {
            let lowered = this.lshr(contents, cell.shift);
            let bits = this.resize(lowered, int, Extension::Any);
            this.bitcast(bits, ty)
        };
        // The first guess need not be atomic, since `cmpxchg` checks it.
        let guess = self.load(cell.ty, cell.address, Access { ordering: Ordering::NotAtomic, ..cell.access });
        let guess = self.unary(Opcode::FREEZE, guess);
        let [seen] = self.repeat([guess], |this, [expected]| {
            let old = field(this, expected);
            let new = this.updated(opcode, old, values);
            let mut wanted = this.bitcast(new, int);
            if int != cell.ty {
                let old = this.bitcast(old, int);
                let change = this.xor(old, wanted);
                let change = this.resize(change, cell.ty, Extension::Zero);
                let change = this.shl(change, cell.shift);
                wanted = this.xor(expected, change);
            }
            let head = this.builder().accessing(Opcode::CMPXCHG, cell.access);
            let results = this.lower(head, &[cell.ty, Type::I1], &[cell.address, expected, wanted]);
            ([results[0]], this.not(results[1]))
        });
        field(self, seen)
    }

    /// What the update `opcode` stores where `old` was.
    fn updated(&mut self, opcode: Opcode, old: Operand, values: &[Operand]) -> Operand {
        use Opcode as O;
        let value = values[0];
        match opcode {
            O::ATOMIC_XCHG => value,
            O::CMPXCHG => {
                let matches = self.same_bits(old, value);
                self.select(matches, values[1], old)
            }
            O::ATOMIC_NAND => {
                let both = self.and(old, value);
                self.not(both)
            }
            O::ATOMIC_INC => {
                let (wraps, next) = (self.icmp(Uge, old, value), self.add(old, 1));
                self.select(wraps, 0, next)
            }
            // Zero wraps around to the greatest number.
            O::ATOMIC_DEC => {
                let previous = self.sub(old, 1);
                self.binary(O::UMIN, previous, value)
            }
            _ => self.binary(opcode.atomic_operation().expect("any other update is one operation"), old, value),
        }
    }
}
