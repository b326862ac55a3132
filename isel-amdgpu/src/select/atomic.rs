//! Atomics, fences and barriers: the memory model (H4, H5).

use super::{Selector, table::ATOMICS, values::Dwords};
use crate::code::word;
use lanec_amdgpu_isa::{Accesses, CachePolicy, Format, Generation, Op};
use lanec_ir::{Access, AccessFlags, Inst, Opcode, Operand, Ordering, Result, Scope, Space, Type};
use smallvec::SmallVec;

/// The barrier that every wave of a work-group belongs to, on gfx12.
const GROUP_BARRIER: i16 = -1;

impl Selector<'_> {
    pub(super) fn atomic(&mut self, inst: Inst) -> Result<()> {
        let (input, access) = (self.input, self.access_of(inst)?);
        let (opcode, sources, old) = (input.opcode(inst), input.sources(inst), input.result(inst));
        let ty = if old.ty().is_pointer() || opcode == Opcode::ATOMIC_XCHG { old.ty().as_int() } else { old.ty() };
        let is_used = input.results(inst).iter().any(|&result| self.uses.of(result) > 0);
        let rows = ATOMICS.iter().filter(|row| (row.opcode, row.ty) == (opcode, ty));
        let mut ops = rows.map(|row| match access.space {
            Space::LOCAL => row.local[usize::from(is_used)],
            Space::FLAT => row.flat,
            _ => row.global,
        });
        let op = ops
            .find(|&op| self.code.has(op) && access.space != Space::PRIVATE)
            .ok_or_else(|| self.unsupported(inst))?;

        let address = self.address(sources[0], op, 0);
        let data: SmallVec<[Operand; 2]> = match (&sources[1..], op) {
            (&[expected, new], Op::DsCmpstB32 | Op::DsCmpstRtnB32 | Op::DsCmpstB64 | Op::DsCmpstRtnB64) => {
                [expected, new].map(|value| self.vector_tuple(value)).into()
            }
            (&[expected, new], _) if op.format() == Format::Ds => {
                [new, expected].map(|value| self.vector_tuple(value)).into()
            }
            (values, _) => {
                let dwords: Dwords = values.iter().rev().flat_map(|&value| self.all_dwords(value)).collect();
                [self.tuple(&dwords, true)].into_iter().collect()
            }
        };
        self.order_before(&access, true);
        let (head, operands) = self.memory_operands(op, access, address, &data);
        let returns = op.results().first().is_some_and(|slot| is_used || !slot.optional);
        let result = returns.then(|| self.code.run(head, &operands));
        if !returns {
            self.code.emit(head, &[Operand::ABSENT][..op.results().len()], &operands);
        }
        self.order_after(&access, true);

        let Some(result) = result else { return Ok(()) };
        self.bind_whole(old, result);
        if let Some(&matched) = input.results(inst).get(1) {
            let expected = self.whole(sources[1]);
            let mask = self.code.run(if ty == Type::I64 { Op::VCmpEqU64 } else { Op::VCmpEqU32 }, &[result, expected]);
            self.bind_whole(matched, mask);
        }
        Ok(())
    }

    /// Whether a work-group is one wave, whose lanes run in step.
    fn is_one_wave(&self) -> bool {
        self.entry.abi.max_group_size <= self.code.target.wave.lanes()
    }

    /// How far an access or fence must reach in the caches of device memory.
    fn cache_scope(&self, access: &Access) -> Scope {
        match access.scope {
            _ if access.ordering == Ordering::NotAtomic || matches!(access.space, Space::LOCAL | Space::PRIVATE) => {
                Scope::Wave
            }
            Scope::Group if self.is_one_wave() || self.entry.abi.cu_mode => Scope::Wave,
            scope => scope.max(Scope::Wave),
        }
    }

    fn scope_policy(scope: Scope) -> CachePolicy {
        match scope {
            Scope::Thread | Scope::Wave => CachePolicy::empty(),
            Scope::Group => CachePolicy::SCOPE_ENGINE,
            Scope::Device => CachePolicy::SCOPE_DEVICE,
            Scope::System => CachePolicy::SCOPE_SYSTEM,
        }
    }

    fn is_volatile_device_access(access: &Access) -> bool {
        access.flags.contains(AccessFlags::VOLATILE) && !matches!(access.space, Space::LOCAL | Space::PRIVATE)
    }

    pub(super) fn cache_policy(&self, op: Op, access: &Access) -> CachePolicy {
        let scope = if Self::is_volatile_device_access(access) { Scope::System } else { self.cache_scope(access) };
        let streams = access.flags.contains(AccessFlags::NONTEMPORAL) && access.is_plain();
        let is_load = !op.has(lanec_amdgpu_isa::Flags::STORES);
        match self.code.generation() {
            _ if op.format() == Format::Ds => CachePolicy::empty(),
            Generation::Gfx12 if streams => CachePolicy::NON_TEMPORAL,
            Generation::Gfx12 => Self::scope_policy(scope),
            _ if streams => CachePolicy::SLC,
            // Stores and atomics always go through to the shared cache.
            _ if !is_load || scope == Scope::Wave => CachePolicy::empty(),
            Generation::Gfx10 if scope > Scope::Group => CachePolicy::GLC | CachePolicy::DLC,
            _ => CachePolicy::GLC,
        }
    }

    /// The earlier accesses that must be complete for others in the scope of `access` to see them in order.
    /// An atomic orders all spaces, and a fence those that it names.
    fn awaited(&self, access: &Access, is_fence: bool) -> Accesses {
        let names = |space| !is_fence || access.space == Space::FLAT || access.space == space;
        let is_shared = access.scope > Scope::Group || access.scope == Scope::Group && !self.is_one_wave();
        // One compute unit of gfx9 keeps its waves' accesses in order.
        let keeps_order = access.scope == Scope::Group && self.code.generation() == Generation::Gfx9;
        let mut awaited = Accesses::empty();
        awaited.set(Accesses::LDS, is_shared && names(Space::LOCAL));
        awaited.set(Accesses::LOADS | Accesses::STORES, is_shared && names(Space::GLOBAL) && !keeps_order);
        awaited
    }

    fn wait(&mut self, accesses: Accesses) {
        self.code.effect(Op::SoftWait, &[word(accesses.bits().into())]);
    }

    fn control_cache(&mut self, op: Op, policy: CachePolicy) {
        self.code.effect(op, &[word(0), word(policy.bits().into())]);
    }

    fn release(&mut self, access: &Access, is_fence: bool) {
        let awaited = self.awaited(access, is_fence);
        if access.scope == Scope::System && awaited.contains(Accesses::STORES) && self.code.has(Op::GlobalWb) {
            self.control_cache(Op::GlobalWb, CachePolicy::SCOPE_SYSTEM);
        }
        self.wait(awaited);
    }

    fn acquire(&mut self, access: &Access, is_fence: bool) {
        let awaited = self.awaited(access, is_fence);
        self.wait(awaited);
        let scope = self.cache_scope(&Access { space: Space::GLOBAL, ..*access });
        let ops: &[Op] = match self.code.generation() {
            _ if scope == Scope::Wave || !awaited.contains(Accesses::LOADS) => &[],
            Generation::Gfx9 => &[Op::BufferWbinvl1Vol],
            Generation::Gfx12 => return self.control_cache(Op::GlobalInv, Self::scope_policy(scope)),
            _ if scope == Scope::Group => &[Op::BufferGl0Inv],
            _ => &[Op::BufferGl1Inv, Op::BufferGl0Inv],
        };
        ops.iter().for_each(|&op| self.control_cache(op, CachePolicy::empty()));
    }

    pub(super) fn order_before(&mut self, access: &Access, writes: bool) {
        if access.is_plain() {
            return;
        }
        if access.ordering.releases() {
            self.release(access, false);
        }
        let is_system_wide = Self::is_volatile_device_access(access) || self.cache_scope(access) == Scope::System;
        if writes && is_system_wide && self.code.generation() == Generation::Gfx12 {
            self.wait(Accesses::LOADS | Accesses::STORES | Accesses::SCALAR_LOADS);
        }
    }

    pub(super) fn order_after(&mut self, access: &Access, reads: bool) {
        if reads && access.ordering.acquires() {
            self.acquire(access, false);
        } else if Self::is_volatile_device_access(access) && access.ordering == Ordering::NotAtomic {
            // Volatile accesses reach memory in their order.
            self.wait(if reads { Accesses::LOADS } else { Accesses::STORES });
        }
    }

    /// Selects a fence or a barrier. Where neither needs an instruction, a wait for nothing keeps the
    /// scheduler from moving accesses past it.
    pub(super) fn synchronise(&mut self, inst: Inst) -> Option<()> {
        if let [access] = self.input.accesses_of(inst) {
            if access.ordering.releases() {
                self.release(access, true);
            }
            if access.ordering.acquires() {
                self.acquire(access, true);
            }
        } else if self.is_one_wave() {
            self.wait(Accesses::empty());
        } else if self.code.has(Op::SBarrier) {
            self.code.effect(Op::SBarrier, &[]);
        } else {
            self.code.effect(Op::SBarrierSignal, &[Operand::i32(GROUP_BARRIER.into())]);
            self.code.effect(Op::SBarrierWait, &[word((GROUP_BARRIER as u16).into())]);
        }
        Some(())
    }
}
