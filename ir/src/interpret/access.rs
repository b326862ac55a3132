//! Instructions that touch memory.

use super::{Datum, Spaces, fault, operation::combine};
use crate::{Function, Inst, IntPredicate, Opcode, Result, Type, eval::Number};

impl Spaces<'_> {
    fn load(&mut self, ty: Type, pointer: Type, address: u64) -> Result<Datum> {
        Ok(Datum::from_bytes(ty, &self.read(pointer, address, ty.bytes() as usize)?))
    }

    fn store(&mut self, value: &Datum, pointer: Type, address: u64) -> Result<()> {
        let bytes = value.to_bytes();
        self.write(pointer, address, bytes.len(), |memory| memory.copy_from_slice(&bytes))
    }

    /// Runs an instruction that has an access.
    pub(super) fn access(&mut self, func: &Function, inst: Inst, sources: &[Datum]) -> Result<[Option<Datum>; 2]> {
        let opcode = func.opcode(inst);
        if matches!(opcode, Opcode::FENCE | Opcode::LIFETIME_START | Opcode::LIFETIME_END) {
            return Ok([None, None]);
        }
        if matches!(opcode, Opcode::MASKED_LOAD | Opcode::MASKED_STORE | Opcode::GATHER | Opcode::SCATTER) {
            return Ok([self.access_lanes(opcode, sources)?, None]);
        }
        let (pointer, address) = (sources[0].ty, sources[0].bits()?);
        match (opcode, &sources[1..]) {
            (Opcode::LOAD, _) => return Ok([Some(self.load(func.result(inst).ty(), pointer, address)?), None]),
            (Opcode::STORE, [value]) => self.store(value, pointer, address)?,
            (Opcode::MEMCPY | Opcode::MEMMOVE | Opcode::MEMSET, [_, length]) if length.bits()? == 0 => {}
            (Opcode::MEMCPY | Opcode::MEMMOVE, [from, length]) => {
                let bytes = self.read(from.ty, from.bits()?, length.bits()? as usize)?;
                self.write(pointer, address, bytes.len(), |memory| memory.copy_from_slice(&bytes))?;
            }
            (Opcode::MEMSET, [byte, length]) => {
                self.write(pointer, address, length.bits()? as usize, |memory| memory.fill(byte.to_bytes()[0]))?;
            }
            (Opcode::CMPXCHG, [expected, new]) => {
                let old = self.load(new.ty, pointer, address)?;
                let matches = old == expected.frozen();
                if matches {
                    self.store(new, pointer, address)?;
                }
                return Ok([Some(old), Some(Datum::scalar(Type::I1, matches.into()))]);
            }
            (_, [value]) if opcode.is_atomic_update() => {
                let old = self.load(value.ty, pointer, address)?;
                let new = Datum::from_fn(value.ty, |lane| updated(func, opcode, old.lane(lane)?, value.lane(lane)?));
                self.store(&new, pointer, address)?;
                return Ok([Some(old), None]);
            }
            _ => return Err(fault("this access has the wrong operands")),
        }
        Ok([None, None])
    }

    fn access_lanes(&mut self, opcode: Opcode, sources: &[Datum]) -> Result<Option<Datum>> {
        let is_load = matches!(opcode, Opcode::MASKED_LOAD | Opcode::GATHER);
        let (pointers, mask, mut values) = match is_load {
            true => (&sources[0], &sources[1], sources[2].clone()),
            false => (&sources[0], &sources[2], sources[1].clone()),
        };
        let lane_type = values.ty.lane();
        for (index, lane) in values.lanes.iter_mut().enumerate() {
            if mask.bits_at(index)? == 0 {
                continue;
            }
            let address = match pointers.ty.is_vector() {
                true => pointers.bits_at(index)?,
                false => pointers.bits()? + index as u64 * u64::from(lane_type.bytes()),
            };
            if is_load {
                *lane = self.load(lane_type, pointers.ty, address)?.lane(0);
            } else {
                self.store(&Datum::splat(lane_type, lane.clone()), pointers.ty, address)?;
            }
        }
        Ok(is_load.then_some(values))
    }
}

/// What an atomic update leaves in memory.
fn updated(func: &Function, opcode: Opcode, old: Number, value: Number) -> Option<Number> {
    let apply = |head: crate::Head, left: &Number, right: &Number| combine(func, head, left.clone(), right.clone());
    let constant = |number| Number::signed(old.ty(), number);
    let holds =
        |predicate: IntPredicate| Some(!apply(Opcode::ICMP.with_aux(predicate as u32), &old, &value)?.is_zero());
    match opcode {
        Opcode::ATOMIC_NAND => Some(old.zip(&value, |old, value| !(old & value))),
        Opcode::ATOMIC_INC if holds(IntPredicate::Uge)? => Some(constant(0)),
        Opcode::ATOMIC_INC => apply(Opcode::ADD.into(), &old, &constant(1)),
        Opcode::ATOMIC_DEC if !old.is_zero() && holds(IntPredicate::Ule)? => {
            apply(Opcode::SUB.into(), &old, &constant(1))
        }
        _ => match opcode.atomic_operation() {
            Some(operation) => apply(operation.into(), &old, &value),
            None => Some(value),
        },
    }
}
