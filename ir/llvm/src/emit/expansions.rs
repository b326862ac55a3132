//! Calls of intrinsics, as instructions.

use super::{Call, Emitter, Intrinsic, MemoryOptions, Operands, Val};
use crate::types::Ty;
use lanec_ir::{
    Access, AccessFlags, Align, AuxKind, Base, Effects, Error, Flags, IntPredicate, Opcode, Operand, Ordering, Result,
    Scope, Space, Type,
};

impl Emitter<'_> {
    /// A call of the intrinsic called `llvm.` and then `name`.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, name: &[u8], call: &Call) -> Result<Val> {
        let sources = self.argument_leaves(None, call);
        let value = match intrinsic {
            Intrinsic::Target => {
                let opcode = self.buffers.target_intrinsics.find(self.out.func.isa, &String::from_utf8_lossy(name));
                return self.target_intrinsic(opcode.ok_or_else(|| self.unknown_intrinsic(name))?, call, &sources);
            }
            Intrinsic::Frame(_) if sources.first().is_some_and(|depth| depth.as_const() != Some(0)) => {
                // Only this function's frame is known, and LLVM allows null for any other.
                return self.generate(call.result, |_, ty, _| Operand::constant(ty, 0));
            }
            _ => self.expand(intrinsic, call, &sources),
        };
        match value {
            Ok(value) if value.ty() == call.result => Ok(value),
            _ => Err(self
                .invalid(format!("type mismatch: `llvm.{}` does not take or give these types", name.escape_ascii()))),
        }
    }

    #[cold]
    pub fn unknown_intrinsic(&self, name: &[u8]) -> Error {
        self.unsupported(format!("unknown intrinsic: this target does not support `llvm.{}`", name.escape_ascii()))
    }

    fn target_intrinsic(&mut self, opcode: Opcode, call: &Call, sources: &[Operand]) -> Result<Val> {
        let info = self.out.func.isa.info(opcode);
        let mut head = opcode.with_flags(call.flags);
        if info.aux == AuxKind::Access {
            let address = sources.iter().find(|source| source.ty().is_pointer());
            let unknown = Access::default();
            let size = call.arguments.iter().map(|argument| argument.attributes.element_size).max().unwrap_or(0).into();
            let access = address.map_or(unknown, |&at| self.access(at, size, Align::BYTE, &MemoryOptions::default()));
            // Its offsets may be negative, so only the object is known.
            let access = Access { offset: None, ..access };
            let access = if info.effects.contains(Effects::WRITES) { access } else { self.reading(access) };
            head = self.out.accessing(head, access);
        }
        self.checked(head, call.result, sources)
    }

    /// The caller words the error.
    #[cold]
    fn wrong_types(&self) -> Error {
        self.invalid("")
    }

    #[inline]
    fn expand(&mut self, intrinsic: Intrinsic, call: &Call, sources: &[Operand]) -> Result<Val> {
        let Call { flags, result, .. } = *call;
        match (intrinsic, sources) {
            (Intrinsic::Same(opcode), _) => self.checked(opcode.with_flags(flags), result, sources),
            (Intrinsic::Ignored, _) if result == Ty::VOID => Ok(Val::VOID),
            (Intrinsic::Ignored, _) => self.generate(result, |_, ty, _| Operand::undef(ty)),
            (Intrinsic::Identity, [_, ..]) => Ok(call.arguments[0].value),
            (Intrinsic::Flagged(opcode, flag), &[source, is_set]) => {
                let flags = if is_set == Operand::TRUE { flag } else { Flags::empty() };
                self.checked(opcode.with_flags(flags), result, &[source])
            }
            (Intrinsic::Launch(opcode, dimension), []) if self.types.family.is_gpu() => {
                Ok(self.out.op(opcode, Type::I32, &[Operand::i32(dimension.into())]).into())
            }
            (Intrinsic::Frame(opcode), [_]) => self.checked(opcode, result, &[]),
            (Intrinsic::Reduce(opcode), _) => self.reduce(Opcode::REDUCE, opcode, call, sources),
            (Intrinsic::ReduceInOrder(opcode), _) => self.reduce(Opcode::REDUCE_IN_ORDER, opcode, call, sources),
            (Intrinsic::Block(opcode), &[to, from, bytes, volatile]) if call.arguments.len() == sources.len() => {
                self.block_operation(opcode, [to, from, bytes], volatile == Operand::TRUE, call)
            }
            (Intrinsic::Masked(opcode), [_, _, _, ..]) if call.arguments.len() == sources.len() => {
                self.masked(opcode, call, sources)
            }
            (Intrinsic::Lifetime(opcode), &[.., address]) => Ok(self.lifetime(opcode, address)),
            (Intrinsic::Prefetch, &[address, for_writing, _, is_data]) if is_data.as_const() == Some(1) => {
                self.checked(Opcode::PREFETCH, result, &[address, for_writing])
            }
            (Intrinsic::Prefetch, _) => Ok(Val::VOID),
            (Intrinsic::VaCopy, &[to, from]) => {
                let (pointer, options) = (self.types.family.pointer_to(Space::FLAT), MemoryOptions::default());
                let next = self.load(Ty::Plain(pointer), from, &options)?;
                self.store(next, to, &options).map(|()| Val::VOID)
            }
            (Intrinsic::WaveBarrier, []) => {
                self.fence(&MemoryOptions {
                    ordering: Ordering::AcquireRelease,
                    scope: Scope::Wave,
                    ..Default::default()
                });
                Ok(Val::VOID)
            }
            (Intrinsic::SinCos, &[angle]) if angle.ty().is_float() => {
                let both = [Opcode::SIN, Opcode::COS].map(|opcode| self.out.unary(opcode.with_flags(flags), angle));
                self.pair_of(both)
            }
            (Intrinsic::TestLoopCount, &[count]) if count.ty().is_int() => {
                let runs = self.out.icmp(IntPredicate::Ne, count, Operand::int(count.ty(), 0));
                self.pair_of([count, runs])
            }
            _ => match result {
                Ty::Plain(ty) => self.compute(intrinsic, ty, sources).map(Val::from).ok_or_else(|| self.wrong_types()),
                _ => Err(self.wrong_types()),
            },
        }
    }

    fn pair_of(&mut self, both: [Operand; 2]) -> Result<Val> {
        let ty = self.pair(both[0].ty(), both[1].ty())?;
        Ok(self.assemble(ty, &both))
    }

    /// An intrinsic that is a few pure operations, with a result of type `ty`.
    fn compute(&mut self, intrinsic: Intrinsic, ty: Type, sources: &[Operand]) -> Option<Operand> {
        let has_shape = |source: Operand| source.ty().with_lane(ty) == ty;
        Some(match (intrinsic, sources) {
            (Intrinsic::RoundToInt(opcode), &[number])
                if number.ty().is_float() && ty.is_int() && has_shape(number) =>
            {
                let rounded = self.out.unary(opcode, number);
                self.out.op(Opcode::FPTOSI, ty, &[rounded])
            }
            (Intrinsic::Compare { signed }, &[a, b])
                if a.ty() == b.ty() && a.ty().is_int() && ty.is_int() && has_shape(a) =>
            {
                let greater = if signed { IntPredicate::Sgt } else { IntPredicate::Ugt };
                let (above, below) = (self.out.icmp(greater, a, b), self.out.icmp(greater.swapped(), a, b));
                let unless_below = self.out.cast(Opcode::ZEXT, ty, above);
                self.out.select(below, Operand::int(ty, -1), unless_below)
            }
            (Intrinsic::Multiply24 { signed }, &[a, b])
                if a.ty() == Type::I32 && b.ty() == Type::I32 && ty.is_int() && has_shape(a) =>
            {
                let (shift, extend) = if signed { (Opcode::ASHR, Opcode::SEXT) } else { (Opcode::LSHR, Opcode::ZEXT) };
                let [a, b] = [a, b].map(|factor| {
                    let raised = self.out.binary_imm(Opcode::SHL, factor, 8);
                    let low = self.out.binary_imm(shift, raised, 8);
                    self.resize(low, ty, extend)
                });
                self.out.binary(Opcode::MUL, a, b)
            }
            (Intrinsic::LeadingSignBits, &[number]) if number.ty().is_int() && ty == Type::I32 && has_shape(number) => {
                // Each bit then says whether it differs from the one above it, and the top one is 0.
                let halved = self.out.binary_imm(Opcode::ASHR, number, 1);
                let changes = self.out.binary(Opcode::XOR, number, halved);
                let zeros = self.out.unary(Opcode::CTLZ, changes);
                let count = self.out.binary_imm(Opcode::SUB, zeros, 1);
                self.resize(count, ty, Opcode::ZEXT)
            }
            (Intrinsic::PointerMask, &[address, mask])
                if address.ty() == ty && ty.is_pointer() && mask.ty() == ty.as_int() =>
            {
                let bits = self.reinterpret(address, mask.ty());
                let masked = self.out.binary(Opcode::AND, bits, mask);
                self.reinterpret(masked, ty)
            }
            (Intrinsic::FromHalf, &[bits]) if bits.ty() == Type::I16 && matches!(ty, Type::F32 | Type::F64) => {
                let half = self.reinterpret(bits, Type::F16);
                self.out.op(Opcode::FPEXT, ty, &[half])
            }
            (Intrinsic::ToHalf, &[number]) if matches!(number.ty(), Type::F32 | Type::F64) => {
                let half = self.out.op(Opcode::FPTRUNC, Type::F16, &[number]);
                self.reinterpret(half, Type::I16)
            }
            (Intrinsic::IsConstant, _) => Operand::int(Type::I1, sources.iter().all(|source| source.is_const()).into()),
            (Intrinsic::ObjectSize, &[_, least, ..]) if ty.is_int() => {
                Operand::int(ty, if least == Operand::TRUE { 0 } else { -1 })
            }
            (Intrinsic::FirstTrueLane, &[mask, _])
                if mask.ty().is_vector() && mask.ty().lane() == Type::I1 && ty.is_int() && !ty.is_vector() =>
            {
                let lanes = i64::from(mask.ty().lanes());
                let places = mask.ty().with_lane(if lanes > u8::MAX.into() { Type::I16 } else { Type::I8 });
                let indices: Operands = (0..lanes).map(|lane| Operand::int(places.lane(), lane)).collect();
                let indices = self.vector(places, &indices);
                let chosen = self.out.select(mask, indices, Operand::int(places, lanes));
                let first = self.out.op(Opcode::REDUCE.with_aux(Opcode::UMIN.index() as u32), places.lane(), &[chosen]);
                self.resize(first, ty, Opcode::ZEXT)
            }
            (Intrinsic::Reverse, &[vector]) => {
                let indices = (0..vector.ty().lanes().cast_signed()).rev().map(Operand::i32);
                self.shuffle(&[vector, Operand::undef(vector.ty())].into_iter().chain(indices).collect::<Operands>())
                    .ok()?
            }
            _ => return None,
        })
    }

    fn reduce(&mut self, opcode: Opcode, combiner: Opcode, call: &Call, sources: &[Operand]) -> Result<Val> {
        let on_floats = combiner.signature().is_some_and(|signature| signature.starts_with('F'));
        if !matches!(call.result, Ty::Plain(ty) if if on_floats { ty.is_float() } else { ty.is_int() }) {
            return Err(self.wrong_types());
        }
        self.checked(opcode.with_flags(call.flags).with_aux(combiner.index() as u32), call.result, sources)
    }

    fn block_operation(&mut self, opcode: Opcode, sources: [Operand; 3], volatile: bool, call: &Call) -> Result<Val> {
        let size = sources[2].as_const().and_then(|bytes| u32::try_from(bytes).ok()).unwrap_or(0);
        let options = MemoryOptions { volatile, ..MemoryOptions::default() };
        let access = |this: &Self, index: usize| {
            this.access(sources[index], size, call.arguments[index].attributes.align.unwrap_or_default(), &options)
        };
        let head = self.out.accessing(opcode, access(self, 0));
        if opcode != Opcode::MEMSET {
            let read = self.reading(access(self, 1));
            self.out.func.accesses.push(read);
        }
        self.checked(head, call.result, &sources)
    }

    /// Before LLVM 22 the alignment is an argument after the address; since then, an attribute of the address.
    fn masked(&mut self, opcode: Opcode, call: &Call, arguments: &[Operand]) -> Result<Val> {
        let writes = matches!(opcode, Opcode::MASKED_STORE | Opcode::SCATTER);
        let position = usize::from(writes);
        let mut sources = Operands::from_slice(arguments);
        let align = match sources.len() {
            4 => Align::of(sources.remove(position + 1).as_const().ok_or_else(|| self.wrong_types())?.max(1)),
            _ => call.arguments[position].attributes.align.unwrap_or_default(),
        };
        sources.swap(0, position);
        let data = sources[if writes { 1 } else { 2 }].ty();
        let size = if sources[0].ty().is_vector() { 0 } else { data.bytes() };
        let mut access = self.access(sources[0], size, align, &MemoryOptions::default());
        if sources[0].ty().is_vector() {
            access.offset = None;
        }
        if !writes {
            access = self.reading(access);
            access.flags -= AccessFlags::DEREFERENCEABLE;
        }
        let head = self.out.accessing(opcode, access);
        self.checked(head, call.result, &sources)
    }

    /// Only the lifetimes of whole slots are kept.
    fn lifetime(&mut self, opcode: Opcode, address: Operand) -> Val {
        if let Base::Slot(slot) = self.place(address).base {
            let stack = self.types.family.pointer_to(self.types.family.stack_space());
            let (address, data) = (Operand::slot(stack, slot, 0), self.out.func[slot]);
            let head =
                self.out.accessing(opcode, self.access(address, data.size, data.align, &MemoryOptions::default()));
            self.out.emit(head, &[], &[address]);
        }
        Val::VOID
    }
}
