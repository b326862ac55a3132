//! Filling in what is known of each access.

use super::{reaches_device, writes_memory};
use lanec_ir::{
    Access, AccessFlags, AccessId, Align, Base, Block, Convention, EntityRef, Function, Inst, Module, Opcode, Operand,
    Ordering, Param, ParamFlags, Result, Scope, Space, Stage, Table, Value,
};

/// What is known of an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Provenance {
    base: Base,
    offset: Option<i32>,
    /// The address is `residue` more than a multiple of `align`.
    align: Align,
    residue: u32,
}

/// A set of objects in device memory: a bit for each `noalias` parameter, and one for all the rest.
type Objects = u64;
const SHARED_OBJECTS: Objects = 1 << (Objects::BITS - 1);

/// Works out the object, offset and alignment of each access, and which loads of a kernel no store precedes.
#[derive(Debug, Default)]
pub struct Annotate {
    addresses: Table<Value, Provenance>,
    /// What may have been written when each block starts, and what the block itself may write.
    written: Table<Block, [Objects; 2]>,
}

impl Annotate {
    /// Annotates the accesses of `func`.
    pub fn run(&mut self, func: &mut Function, module: &Module) -> Result<()> {
        func.expect_stage(Stage::Generic, "annotate")?;
        if func.accesses.is_empty() {
            return Ok(());
        }
        let signature = module.declaration(func.symbol).map(|it| &it.signature);
        self.addresses.reset(func.value_bound(), Provenance::default());
        for (index, (param, passing)) in (0..).zip(func.params().iter().zip(signature.iter().flat_map(|it| &it.params)))
        {
            param.as_value().into_iter().for_each(|value| self.addresses[value] = of_param(index, passing));
        }
        for block in func.blocks() {
            func[block].phis.iter().for_each(|&phi| self.follow(func, module, phi));
            for index in 0..func[block].insts.len() {
                let inst = func[block].insts[index];
                match func.opcode(inst) {
                    Opcode::PTR_ADD | Opcode::SPACE_CAST | Opcode::COPY | Opcode::SELECT => {
                        self.follow(func, module, inst)
                    }
                    opcode if opcode.is_generic() && !crate::is_arithmetic(opcode) => self.describe(func, module, inst),
                    _ => {}
                }
            }
        }
        if signature.is_some_and(|signature| signature.convention == Convention::Kernel) {
            self.mark_unclobbered(func);
        }
        Ok(())
    }

    #[inline]
    fn of(&self, func: &Function, module: &Module, address: Operand) -> Provenance {
        let object =
            |base, align| Provenance { base, offset: Some(address.offset()), align, residue: address.offset() as u32 };
        match (address.as_value(), address.as_slot(), address.as_symbol()) {
            (Some(value), ..) => self.addresses[value],
            (_, Some(slot), _) => object(Base::Slot(slot), func[slot].align),
            (.., Some(symbol)) if module[symbol].as_variable().is_some() => {
                object(Base::Symbol(symbol), module[symbol].align)
            }
            _ => address.as_const().map_or_else(Provenance::default, |bits| Provenance {
                align: Align::of(bits),
                ..Provenance::default()
            }),
        }
    }

    /// Works out the address that `inst` gives, if it gives one.
    #[inline]
    fn follow(&mut self, func: &Function, module: &Module, inst: Inst) {
        let (Some(result), sources) =
            (func.results(inst).first().filter(|it| it.ty().is_pointer()), func.sources(inst))
        else {
            return;
        };
        let source = |index: usize| self.of(func, module, sources[index]);
        let provenance = match func.opcode(inst) {
            Opcode::PTR_ADD => source(0).plus(func, sources[1]),
            Opcode::SPACE_CAST | Opcode::COPY => source(0),
            Opcode::SELECT => source(1).either(source(2)),
            Opcode::PHI => {
                let step = |&source: &Operand| {
                    let add = func.producer_if(source, Opcode::PTR_ADD)?;
                    (func.sources(add)[0] == *result).then(|| func.sources(add)[1])
                };
                let starts =
                    sources.iter().filter(|source| step(source).is_none()).map(|&it| self.of(func, module, it));
                let start = starts.reduce(Provenance::either).unwrap_or_default();
                sources.iter().filter_map(step).fold(start, |start, step| start.either(start.plus(func, step)))
            }
            _ => return,
        };
        result.as_value().into_iter().for_each(|value| self.addresses[value] = provenance);
    }

    #[inline]
    fn describe(&self, func: &mut Function, module: &Module, inst: Inst) {
        for index in 0..func.accesses_of(inst).len().min(func.sources(inst).len()) {
            let address = func.sources(inst)[index];
            let known = self.of(func, module, address);
            let id = AccessId::new(func[inst].aux as usize + index);
            let access = &mut func[id];
            if known.base != Base::Unknown && !address.ty().is_vector() {
                (access.base, access.offset) = (known.base, known.offset);
            }
            access.align = access.align.max(known.align.at(known.residue.into()));
            if let Base::Symbol(symbol) = known.base
                && module[symbol].as_variable().is_some_and(|variable| variable.constant)
            {
                access.flags |= AccessFlags::INVARIANT;
            }
        }
    }

    fn mark_unclobbered(&mut self, func: &mut Function) {
        const MAX_SWEEPS: usize = 6;
        // The access of a fence has no size.
        let has_atomics =
            func.accesses.values().any(|access| access.ordering != Ordering::NotAtomic && access.size > 0);
        self.written.reset(func.block_count(), [0; 2]);
        for block in func.blocks() {
            self.written[block][1] =
                func[block].insts.iter().fold(0, |all, &inst| all | written_by(func, inst, has_atomics));
        }
        let settles = (0..MAX_SWEEPS).any(|_| {
            func.blocks().fold(true, |is_settled, block| {
                let before =
                    func.preds(block).iter().flat_map(|edge| self.written[edge.block]).fold(0, |all, some| all | some);
                (std::mem::replace(&mut self.written[block][0], before) == before) && is_settled
            })
        });
        let anywhere = self.written.rows().iter().fold(0, |all, [_, own]| all | own);
        for block in func.blocks() {
            let mut written = if settles { self.written[block][0] } else { anywhere };
            for index in 0..func[block].insts.len() {
                let inst = func[block].insts[index];
                if func.opcode(inst) == Opcode::LOAD {
                    let id = func[inst].access();
                    let access = &mut func[id];
                    if access.is_plain() && access.space == Space::GLOBAL && written & objects_of(access) == 0 {
                        access.flags |= AccessFlags::UNCLOBBERED;
                    }
                }
                written |= written_by(func, inst, has_atomics);
            }
        }
    }
}

fn of_param(index: u32, passing: &Param) -> Provenance {
    let base = Base::of_param(index, passing.flags);
    let align = if passing.flags.contains(ParamFlags::MEMBER) { Align::BYTE } else { passing.align };
    Provenance { base, offset: Some(0), align, residue: 0 }
}

impl Provenance {
    fn plus(self, func: &Function, bytes: Operand) -> Self {
        match bytes.as_signed() {
            Some(bytes) => Self {
                offset: self.offset.and_then(|offset| offset.checked_add(bytes.try_into().ok()?)),
                residue: self.residue.wrapping_add(bytes as u32),
                ..self
            },
            None => Self { offset: None, align: self.align.min(Align::of(power_dividing(func, bytes, 0))), ..self },
        }
    }

    fn either(self, other: Self) -> Self {
        let base = if self.base == other.base { self.base } else { Base::Unknown };
        let align = self.align.min(other.align).at((self.residue ^ other.residue).into());
        Self { base, offset: self.offset.filter(|_| self.offset == other.offset), align, residue: self.residue }
    }
}

/// A power of two that `index` is a multiple of; 0 if all are.
fn power_dividing(func: &Function, index: Operand, depth: u32) -> u64 {
    const MAX_DEPTH: u32 = 5;
    let Some(inst) = func.producer(index).filter(|_| depth < MAX_DEPTH) else {
        return index.as_const().map_or(1, |bits| bits & bits.wrapping_neg());
    };
    let of = |source: usize| power_dividing(func, func.sources(inst)[source], depth + 1);
    match func.opcode(inst) {
        Opcode::ZEXT | Opcode::SEXT | Opcode::TRUNC => of(0),
        Opcode::SHL => of(0).wrapping_shl(func.sources(inst)[1].as_const().unwrap_or(0) as u32),
        Opcode::MUL => of(0).wrapping_mul(of(1)),
        Opcode::AND => of(0).max(of(1)),
        Opcode::ADD | Opcode::SUB | Opcode::OR => 1u64.checked_shl((of(0) | of(1)).trailing_zeros()).unwrap_or(0),
        _ => 1,
    }
}

fn objects_of(access: &Access) -> Objects {
    match access.base {
        _ if !reaches_device(access.space) => 0,
        Base::Slot(_) => 0,
        Base::Restricted(index) if index < Objects::BITS - 1 => 1 << index,
        Base::Unknown => Objects::MAX,
        _ => SHARED_OBJECTS,
    }
}

/// What `inst` may write in device memory, or show of what others have written.
#[inline(always)]
fn written_by(func: &Function, inst: Inst, has_atomics: bool) -> Objects {
    if !writes_memory(func, inst) || func.opcode(inst) == Opcode::BARRIER {
        return 0;
    }
    let Some(access) = func.accesses_of(inst).first() else { return Objects::MAX };
    // Through a barrier, a work-item sees only stores that also lie on its own way there.
    let shows_others = access.ordering.acquires() && (has_atomics || access.scope > Scope::Group);
    match func.opcode(inst) {
        _ if shows_others => Objects::MAX,
        Opcode::FENCE => 0,
        _ => objects_of(access),
    }
}
