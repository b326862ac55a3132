//! Loads and stores, cut into the widths that their space has.

use super::{
    Width,
    bits::BitStream,
    lowering::{Lowering, Operands},
    shape::{Extension, Shape, WORD},
};
use lanec_ir::{Access, AccessId, Align, Head, Opcode, Operand, Ordering, Space, Type};
use smallvec::{SmallVec, smallvec};

pub(super) const WORD_BYTES: u32 = WORD / 8;

/// The type in which `bytes` bytes are moved by one access.
pub(super) fn carrier(bytes: u32) -> Type {
    if bytes <= WORD_BYTES { Type::int(bytes * 8) } else { Type::I32.vector(bytes / WORD_BYTES) }
}

impl Lowering<'_> {
    fn widths(&self, opcode: Opcode, space: Space) -> &[Width] {
        let rules = self.rules.space(space);
        if opcode == Opcode::LOAD { &rules.loads } else { &rules.stores }
    }

    /// The most bytes, up to `limit`, that one load or store can move at this alignment.
    pub fn widest(&self, opcode: Opcode, space: Space, align: Align, limit: u32) -> u32 {
        let fits = |width: &&Width| width.bytes <= limit && width.align <= align;
        self.widths(opcode, space).iter().find(fits).map_or(1, |width| width.bytes)
    }

    #[inline]
    pub fn is_native_access(&self, opcode: Opcode, ty: Type, access: &Access) -> bool {
        if ty.is_vector() && access.align.bytes() >= ty.lane().bytes() {
            let is_promoted = matches!(self.shape(ty), Shape::Promoted(_));
            if is_promoted || self.rules.is_native(opcode, ty) {
                return true;
            }
        }
        let needs_alignment = self.rules.floats_need_alignment && ty.is_float();
        (matches!(ty, Type::I8 | Type::I16) || self.rules.is_legal(ty) && ty.lane() != Type::I1)
            && self.widest(opcode, access.space, access.align, ty.bytes()) == ty.bytes()
            && !(needs_alignment && access.align.bytes() < ty.lane().bytes().min(WORD_BYTES))
    }

    pub fn load(&mut self, ty: Type, address: Operand, access: Access) -> Operand {
        let head = self.builder().accessing(Opcode::LOAD, access);
        self.op(head, ty, &[address])
    }

    pub fn store(&mut self, address: Operand, value: Operand, access: Access) {
        let head = self.builder().accessing(Opcode::STORE, access);
        self.lower(head, &[], &[address, value]);
    }

    /// A load or store that is not native.
    pub fn access(&mut self, head: Head, result: Type, sources: &[Operand]) -> Operands {
        let (opcode, address, access) = (head.opcode, sources[0], self.func[AccessId::from_u32(head.aux)]);
        let ty = sources.get(1).map_or(result, |value| value.ty());
        if access.ordering != Ordering::NotAtomic
            && self.widest(opcode, access.space, access.align, ty.bytes()) < ty.bytes()
        {
            let what = format_args!("an atomic access of {} bytes aligned to {}", ty.bytes(), access.align.bytes());
            return smallvec![self.refuse(what, ty)];
        }
        if let &[_, value] = sources {
            self.store_in_pieces(address, value, access);
            return Operands::new();
        }
        smallvec![self.load_in_pieces(ty, address, access)]
    }

    /// The offset and the access of each piece of an access to a value of type `ty`.
    fn pieces(&self, opcode: Opcode, ty: Type, access: Access) -> SmallVec<[(u32, Access); 4]> {
        let piece = |offset: u32| {
            let left = ty.bytes().checked_sub(offset).filter(|&left| left > 0)?;
            Some((
                offset,
                access.piece(offset, self.widest(opcode, access.space, access.align.at(offset.into()), left)),
            ))
        };
        std::iter::successors(piece(0), |(offset, last)| piece(offset + last.size)).collect()
    }

    /// The type in which one piece of a value of type `ty` is moved. One of its own parts saves a `bitcast`.
    fn piece_type(&self, opcode: Opcode, ty: Type, offset: u32, access: &Access) -> Type {
        let fits = |part: &Type| {
            part.bits() == access.size * 8
                && offset.is_multiple_of(access.size)
                && self.is_native_access(opcode, *part, access)
        };
        let parts = self.part_types(ty).next().into_iter().chain([ty.lane()]);
        parts.filter(|&part| self.rules.is_legal(part)).find(fits).unwrap_or(carrier(access.size))
    }

    fn load_in_pieces(&mut self, ty: Type, address: Operand, access: Access) -> Operand {
        let pieces = self.pieces(Opcode::LOAD, ty, access);
        let load = |(offset, piece): (u32, Access)| {
            let address = self.builder().offset_address(address, offset);
            let ty = self.piece_type(Opcode::LOAD, ty, offset, &piece);
            let loaded = self.builder().load(ty, address, piece);
            if piece.size < WORD_BYTES { self.import(loaded, false) } else { loaded }
        };
        let pieces: Operands = pieces.into_iter().map(load).collect();
        self.take(&mut BitStream::of(&pieces), ty)
    }

    fn store_in_pieces(&mut self, address: Operand, value: Operand, access: Access) {
        let ty = value.ty();
        let mut bits = match ty.bytes() * 8 - ty.bits() {
            0 => BitStream::of(&[value]),
            _ if !ty.is_vector() => BitStream::of(&[self.resize(value, Type::int(ty.bytes() * 8), Extension::Zero)]),
            padding => BitStream::of(&[value, Operand::int(Type::int(padding), 0)]),
        };
        for (offset, piece) in self.pieces(Opcode::STORE, ty, access) {
            let ty = self.piece_type(Opcode::STORE, ty, offset, &piece);
            let is_built = piece.size > WORD_BYTES && !self.rules.is_legal(ty);
            let data = if is_built { self.take_built(&mut bits, ty) } else { self.take(&mut bits, ty) };
            if !data.is_undef() || !access.is_plain() {
                let (data, address) = (self.export(data), self.builder().offset_address(address, offset));
                self.builder().store(address, data, piece);
            }
        }
    }
}
