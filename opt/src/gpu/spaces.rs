//! Address-space inference.

use super::regions::Lists;
use lanec_ir::{
    AccessId, AuxKind, Block, Builder, Convention, Declaration, EntityRef, Flags, Function, Inst, Opcode, Operand,
    Result, Space, Stage, Table, Type, Value,
};
use std::mem;

/// What is known of a flat pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pointee {
    /// Nothing yet.
    Open,
    /// It was cast from a pointer of this type.
    In(Type),
    Anywhere,
}

impl Pointee {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, known) | (known, Self::Open) => known,
            _ if self == other => self,
            _ => Self::Anywhere,
        }
    }
}

/// Makes accesses through flat pointers use the space that those were cast from.
///
/// It follows `ptr_add`, `phi`, `select` and `freeze`, and takes a kernel's flat parameters to be global. Each
/// such flat pointer gets a twin in its own space; flat ones that lose all uses are left to dead-code removal.
#[derive(Debug, Default)]
pub struct InferSpaces {
    pointees: Table<Value, Pointee>,
    users: Lists<Value, Inst>,
    pending: Vec<Inst>,
    twins: Table<Value, Operand>,
}

impl InferSpaces {
    /// Runs the pass on `func`, which `declaration` declares.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration) -> Result<()> {
        func.expect_stage(Stage::Generic, "infer-spaces")?;
        if !(0..func.value_bound()).any(|index| is_flat(func.value_type(Value::new(index)))) {
            return Ok(());
        }
        self.infer(func, declaration.signature.convention == Convention::Kernel);
        self.twins.reset(func.value_bound(), Operand::ABSENT);
        let mut phis = Vec::new();
        for block in func.blocks() {
            let mut builder = Builder::new(func, block);
            for index in 0..builder.func[block].phis.len() {
                let phi = builder.func[block].phis[index];
                if let Some((value, ty)) = self.inferred(builder.func.result(phi)) {
                    builder.origin = builder.func.origin(phi);
                    let twin = builder.phi(block, ty);
                    self.twins[value] = builder.func.result(twin);
                    phis.push((phi, twin));
                }
            }
            self.rewrite_block(&mut builder, block);
        }
        for (phi, twin) in phis {
            for index in 0..func.sources(phi).len() {
                func.sources_mut(twin)[index] = self.twin(func.sources(phi)[index], func.result(twin).ty());
            }
        }
        Ok(())
    }

    fn infer(&mut self, func: &Function, is_kernel: bool) {
        self.pointees.reset(func.value_bound(), Pointee::Anywhere);
        self.users.reset(func.value_bound());
        for inst in func.all_insts() {
            for result in func.results(inst).iter().filter(|result| is_flat(result.ty())) {
                let Some(value) = result.as_value() else { continue };
                self.pointees[value] = match func.opcode(inst) {
                    Opcode::PARAMS if is_kernel => Pointee::In(Type::pointer(Space::GLOBAL, result.ty().bits())),
                    Opcode::SPACE_CAST if !is_flat(func.sources(inst)[0].ty()) => {
                        Pointee::In(func.sources(inst)[0].ty())
                    }
                    Opcode::PTR_ADD | Opcode::PHI | Opcode::SELECT | Opcode::FREEZE => {
                        flat_sources(func, inst)
                            .filter_map(Operand::as_value)
                            .for_each(|from| self.users.push(from, inst));
                        self.pending.push(inst);
                        Pointee::Open
                    }
                    _ => Pointee::Anywhere,
                };
            }
        }
        self.pending.reverse();
        while let Some(inst) = self.pending.pop() {
            let met = flat_sources(func, inst).fold(Pointee::Open, |met, source| match source.as_value() {
                Some(value) => met.meet(self.pointees[value]),
                None if source.is_undef() => met,
                None => Pointee::Anywhere,
            });
            let value = func.result(inst).as_value().expect("generic results are values");
            if mem::replace(&mut self.pointees[value], met) != met {
                self.pending.extend(self.users.of(value));
            }
        }
    }

    /// The value that `pointer` names and the type of its twin, if it gets one.
    fn inferred(&self, pointer: Operand) -> Option<(Value, Type)> {
        let value = pointer.as_value()?;
        if let Pointee::In(ty) = self.pointees.get(value)? { Some((value, *ty)) } else { None }
    }

    fn twin(&self, pointer: Operand, ty: Type) -> Operand {
        self.inferred(pointer).map_or(Operand::undef(ty), |(value, _)| self.twins[value])
    }

    fn rewrite_block(&mut self, builder: &mut Builder<'_>, block: Block) {
        for inst in mem::take(&mut builder.func[block].insts) {
            builder.origin = builder.func.origin(inst);
            builder.keep(inst);
            for index in 0..builder.func.results(inst).len() {
                let result = builder.func.results(inst)[index];
                if let Some((value, ty)) = self.inferred(result) {
                    self.twins[value] = self.make_twin(builder, inst, result, ty);
                }
            }
            self.use_twins(builder.func, inst);
        }
    }

    fn make_twin(&self, builder: &mut Builder<'_>, inst: Inst, result: Operand, ty: Type) -> Operand {
        let head = builder.func[inst].head();
        match (head.opcode, builder.func.sources(inst)) {
            (Opcode::SPACE_CAST, &[source]) => source,
            (Opcode::PTR_ADD, &[base, offset]) => {
                let flags = if ty.bits() == result.ty().bits() { head.flags } else { head.flags & Flags::INBOUNDS };
                let offset = match offset.as_const() {
                    Some(bits) => Operand::constant(ty.as_int(), bits),
                    None => builder.cast(Opcode::TRUNC, ty.as_int(), offset),
                };
                builder.binary(head.with_flags(flags), self.twin(base, ty), offset)
            }
            (Opcode::SELECT, &[condition, then, otherwise]) => {
                builder.select(condition, self.twin(then, ty), self.twin(otherwise, ty))
            }
            (Opcode::FREEZE, &[source]) => builder.unary(head, self.twin(source, ty)),
            _ => builder.op(Opcode::SPACE_CAST, ty, &[result]),
        }
    }

    fn use_twins(&self, func: &mut Function, inst: Inst) {
        let addresses = match func.info(inst).aux {
            AuxKind::Access if func.opcode(inst).is_generic() => 1,
            AuxKind::AccessPair => 2,
            _ => return self.fold_cast_or_comparison(func, inst),
        };
        let twin_at = |func: &Function, index| self.inferred(*func.sources(inst).get(index)?);
        if (0..addresses).all(|index| twin_at(func, index).is_none()) {
            return;
        }
        // Other instructions may share the description.
        let (old, new) = (func[inst].access().index(), func.accesses.next_key());
        for index in 0..addresses {
            let mut access = func[AccessId::new(old + index)];
            if let Some((value, ty)) = twin_at(func, index) {
                func.sources_mut(inst)[index] = self.twins[value];
                access.space = ty.space();
            }
            func.accesses.push(access);
        }
        func[inst].aux = new.as_u32();
    }

    fn fold_cast_or_comparison(&self, func: &mut Function, inst: Inst) {
        match (func.opcode(inst), func.sources(inst)) {
            (Opcode::SPACE_CAST, &[source]) => {
                if let Some((value, _)) = self.inferred(source).filter(|&(_, ty)| ty == func.result(inst).ty()) {
                    func.rewrite(inst, Opcode::COPY, &[self.twins[value]]);
                }
            }
            (Opcode::ICMP, &[left, right]) if !func[inst].int_predicate().is_signed() => {
                if let (Some((left, ty)), Some((right, other))) = (self.inferred(left), self.inferred(right))
                    && ty == other
                {
                    func.set_sources(inst, &[self.twins[left], self.twins[right]]);
                }
            }
            _ => {}
        }
    }
}

fn is_flat(ty: Type) -> bool {
    ty.is_pointer() && !ty.is_vector() && ty.space() == Space::FLAT
}

fn flat_sources(func: &Function, inst: Inst) -> impl Iterator<Item = Operand> {
    func.sources(inst).iter().copied().filter(|source| is_flat(source.ty()))
}
