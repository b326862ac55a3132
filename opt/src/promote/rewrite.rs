//! Replacing the accesses to promoted slots.

use super::{
    Promote, covered, has_padding,
    survey::{Address, alignment},
};
use crate::bytes::{self, Placed};
use lanec_ir::{Builder, Function, Inst, IntPredicate, Opcode, Operand, Slot, Type};
use smallvec::SmallVec;
use std::ops::Range;

type Parts = SmallVec<[Placed; 8]>;

impl Promote {
    pub(super) fn rewrite(&mut self, func: &mut Function) {
        self.renames.clear();
        let mut input = Vec::new();
        while let Some(block) = self.ssa.next_block(func) {
            input.append(&mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for inst in input.drain(..) {
                let address = |index| self.promoted_address(*builder.func.sources(inst).get(index)?);
                let addresses = [address(0), address(1)];
                self.renames.apply(builder.func, inst);
                builder.origin = builder.func.origin(inst);
                match addresses {
                    [None, None] => builder.keep(inst),
                    [Some(address), _] if builder.func.accesses_of(inst).len() < 2 => {
                        self.replace(&mut builder, inst, address)
                    }
                    _ => self.copy(&mut builder, inst, addresses),
                }
            }
        }
        self.renames.apply_to_phis(func);
    }

    #[inline]
    fn promoted_address(&self, operand: Operand) -> Option<Address> {
        self.survey.address(operand).filter(|address| self.survey.is_promoted(address.slot))
    }

    fn replace(&mut self, builder: &mut Builder, inst: Inst, address: Address) {
        let Address { slot, offset, .. } = address;
        match builder.func.opcode(inst) {
            Opcode::LOAD => {
                let result = builder.func.result(inst);
                let value = self.load(builder, inst, address, result.ty());
                self.renames.insert(result, value);
            }
            Opcode::STORE => self.store(builder, inst, address),
            Opcode::MEMSET => {
                let [_, byte, length] = builder.func.args(inst).map(|source| source.as_const().unwrap_or(0));
                for piece in &self.pieces[covered(&self.pieces, slot, &(offset..offset + length as i64))] {
                    let fill = Operand::constant(Type::I8.vector(piece.ty.bytes()), byte);
                    self.ssa.set(piece.variable, bytes::read(builder, piece.ty, 0, &[(0, fill)]));
                }
            }
            Opcode::LIFETIME_START => {
                for piece in &self.pieces[covered(&self.pieces, slot, &(i64::MIN..i64::MAX))] {
                    self.ssa.set(piece.variable, Operand::undef(piece.ty));
                }
            }
            Opcode::PTR_ADD | Opcode::SPACE_CAST | Opcode::COPY => self.derive(builder, inst, address),
            _ => {}
        }
    }

    /// Works out the part that varies in the address that `inst` makes from `base`.
    fn derive(&mut self, builder: &mut Builder, inst: Inst, base: Address) {
        let mut index = base.index;
        if let Some(&bytes) = builder.func.sources(inst).get(1).filter(|bytes| !bytes.is_const()) {
            let bytes = builder.cast(
                if bytes.ty().bits() > u32::BITS { Opcode::TRUNC } else { Opcode::SEXT },
                Type::I32,
                bytes,
            );
            index = if index.is_absent() { bytes } else { builder.binary(Opcode::ADD, index, bytes) };
        }
        if let Some(derived) =
            builder.func.result(inst).as_value().and_then(|value| self.survey.addresses[value].as_mut())
        {
            derived.index = index;
        }
    }

    fn parts(&self, slot: Slot, bytes: &Range<i64>) -> Parts {
        let pieces = &self.pieces[covered(&self.pieces, slot, bytes)];
        pieces.iter().map(|piece| (piece.start, self.ssa.get(piece.variable))).collect()
    }

    fn read(&self, builder: &mut Builder, slot: Slot, offset: i64, ty: Type) -> Operand {
        bytes::read(builder, ty, offset, &self.parts(slot, &(offset..offset + i64::from(ty.bytes()))))
    }

    /// Sets the pieces within `bytes` of `slot` from `parts`, whose offsets are `shift` higher.
    fn write(&mut self, builder: &mut Builder, slot: Slot, bytes: &Range<i64>, parts: &[Placed], shift: i64) {
        for piece in &self.pieces[covered(&self.pieces, slot, bytes)] {
            self.ssa.set(piece.variable, bytes::read(builder, piece.ty, piece.start + shift, parts));
        }
    }

    fn load(&self, builder: &mut Builder, inst: Inst, address: Address, ty: Type) -> Operand {
        if address.stride == 0 {
            return self.read(builder, address.slot, address.offset, ty);
        }
        let mut chosen = None;
        for offset in offsets(builder.func, inst, address, ty) {
            let element = self.read(builder, address.slot, offset, ty);
            chosen = Some(chosen.map_or(element, |other| choose(builder, address, offset, element, other)));
        }
        chosen.unwrap_or(Operand::undef(ty))
    }

    fn store(&mut self, builder: &mut Builder, inst: Inst, address: Address) {
        let [_, value] = builder.func.args(inst);
        let size = i64::from(value.ty().bytes());
        let span = |offset| offset..offset + size;
        if address.stride == 0 {
            return self.write(builder, address.slot, &span(address.offset), &[(address.offset, value)], 0);
        }
        // The elements that are not chosen keep all their bits, padding included.
        let value = match has_padding(value.ty()) {
            true => bytes::read(builder, Type::int(value.ty().bytes() * u8::BITS), 0, &[(0, value)]),
            false => value,
        };
        for offset in offsets(builder.func, inst, address, value.ty()) {
            let old = self.read(builder, address.slot, offset, value.ty());
            let new = choose(builder, address, offset, value, old);
            self.write(builder, address.slot, &span(offset), &[(offset, new)], 0);
        }
    }

    /// Replaces a block copy of which one side or both are promoted.
    fn copy(&mut self, builder: &mut Builder, inst: Inst, [to, from]: [Option<Address>; 2]) {
        let [target, source, length] = builder.func.args(inst);
        let &[written, read] = builder.func.accesses_of(inst) else { return };
        let span = |address: Address| address.offset..address.offset + length.as_const().unwrap_or(0) as i64;
        match (to, from) {
            (Some(to), Some(from)) => {
                let parts = self.parts(from.slot, &span(from));
                self.write(builder, to.slot, &span(to), &parts, from.offset - to.offset);
            }
            (Some(to), None) => {
                for piece in &self.pieces[covered(&self.pieces, to.slot, &span(to))] {
                    let at = (piece.start - to.offset) as u32;
                    let address = builder.offset_address(source, at);
                    self.ssa.set(piece.variable, builder.load(piece.ty, address, read.piece(at, piece.ty.bytes())));
                }
            }
            (None, Some(from)) => {
                for (start, part) in self.parts(from.slot, &span(from)).into_iter().filter(|(_, part)| !part.is_undef())
                {
                    let at = (start - from.offset) as u32;
                    let address = builder.offset_address(target, at);
                    builder.store(address, part, written.piece(at, part.ty().bytes()));
                }
            }
            (None, None) => builder.keep(inst),
        }
    }
}

fn offsets(func: &Function, inst: Inst, address: Address, ty: Type) -> impl Iterator<Item = i64> + use<> {
    address.offsets(func[address.slot].size, ty.bytes(), alignment(func, inst, address.slot))
}

/// `then` if `address` lies at `offset`, else `otherwise`.
fn choose(builder: &mut Builder, address: Address, offset: i64, then: Operand, otherwise: Operand) -> Operand {
    let is_there = builder.icmp(IntPredicate::Eq, address.index, Operand::int(Type::I32, offset - address.offset));
    builder.select(is_there, then, otherwise)
}
