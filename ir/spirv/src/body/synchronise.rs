//! Atomic operations and barriers.

use crate::{module::Reader, words::Instruction};
use lanec_ir::{Access, AccessFlags, Opcode, Operand, Ordering, Result, Scope, Space, Type};
use spirv::{MemorySemantics, Op};

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

fn atomic_opcode(op: Op) -> Opcode {
    match op {
        Op::AtomicLoad => Opcode::LOAD,
        Op::AtomicStore => Opcode::STORE,
        Op::AtomicExchange => Opcode::ATOMIC_XCHG,
        Op::AtomicIAdd | Op::AtomicIIncrement => Opcode::ATOMIC_ADD,
        Op::AtomicISub | Op::AtomicIDecrement => Opcode::ATOMIC_SUB,
        Op::AtomicSMin => Opcode::ATOMIC_SMIN,
        Op::AtomicUMin => Opcode::ATOMIC_UMIN,
        Op::AtomicSMax => Opcode::ATOMIC_SMAX,
        Op::AtomicUMax => Opcode::ATOMIC_UMAX,
        Op::AtomicAnd => Opcode::ATOMIC_AND,
        Op::AtomicOr => Opcode::ATOMIC_OR,
        Op::AtomicXor => Opcode::ATOMIC_XOR,
        Op::AtomicFAddEXT => Opcode::ATOMIC_FADD,
        Op::AtomicFMinEXT => Opcode::ATOMIC_FMIN,
        Op::AtomicFMaxEXT => Opcode::ATOMIC_FMAX,
        _ => Opcode::CMPXCHG,
    }
}

impl Reader<'_> {
    /// The scope that the operand at `index` names.
    pub(super) fn scope(&self, inst: &Instruction, index: usize) -> Result<Scope> {
        Ok(match spirv::Scope::from_u32(self.constant(inst, inst.arg(index)?)? as u32) {
            Some(spirv::Scope::CrossDevice) => Scope::System,
            Some(spirv::Scope::Device | spirv::Scope::QueueFamily) => Scope::Device,
            Some(spirv::Scope::Workgroup) => Scope::Group,
            Some(spirv::Scope::Subgroup) => Scope::Wave,
            Some(spirv::Scope::Invocation) => Scope::Thread,
            _ => return Err(inst.unsupported("of this scope")),
        })
    }

    fn semantics(&self, inst: &Instruction, index: usize) -> Result<MemorySemantics> {
        Ok(MemorySemantics::from_bits_retain(self.constant(inst, inst.arg(index)?)? as u32))
    }

    pub(super) fn atomic(&mut self, inst: &Instruction) -> Result<()> {
        let (opcode, first) = (atomic_opcode(inst.op), if inst.op == Op::AtomicStore { 0 } else { 2 });
        let pointer = self.pointer(inst, inst.arg(first)?)?;
        let (ty, semantics) = (self.types[pointer.pointee].lane, self.semantics(inst, first + 2)?);
        inst.require(self.types[pointer.pointee].scalars == 1 && ty != Type::VOID)?;
        let mut access =
            Access { ordering: ordering(semantics), scope: self.scope(inst, first + 1)?, ..pointer.access(0, ty) };
        access.flags = (access.flags - AccessFlags::INVARIANT) | AccessFlags::DEVICE_MEMORY;
        access.flags.set(AccessFlags::VOLATILE, semantics.contains(MemorySemantics::VOLATILE));
        if access.space == Space::LOCAL {
            access.scope = access.scope.min(Scope::Group);
        }
        let address = pointer.address(0, &mut self.code);
        let head = self.code.builder().accessing(opcode, access);
        let mut value = |index| self.scalar(inst, first + index, |found| found == ty);
        let old = match (opcode, inst.op) {
            (Opcode::LOAD, _) => self.code.builder().op(head, ty, &[address]),
            (Opcode::CMPXCHG, _) => {
                let sources = [address, value(5)?, value(4)?];
                self.code.builder().op2(head, [ty, Type::I1], &sources)[0]
            }
            (_, Op::AtomicIIncrement | Op::AtomicIDecrement) => {
                self.code.builder().op(head, ty, &[address, Operand::int(ty, 1)])
            }
            _ => {
                let sources = [address, value(3)?];
                if opcode == Opcode::STORE {
                    self.code.builder().emit(head, &[], &sources);
                    return Ok(());
                }
                self.code.builder().op(head, ty, &sources)
            }
        };
        self.define(inst, &[old])
    }

    pub(super) fn barrier_instruction(&mut self, inst: &Instruction) -> Result<()> {
        let first = usize::from(inst.op == Op::ControlBarrier);
        let (scope, semantics) = (self.scope(inst, first)?, self.semantics(inst, first + 1)?);
        let global = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let space = match (semantics.intersects(global), semantics.contains(MemorySemantics::WORKGROUP_MEMORY)) {
            (true, true) => Some(Space::FLAT),
            (true, false) => Some(Space::GLOBAL),
            (false, true) => Some(Space::LOCAL),
            (false, false) => None,
        };
        // Older compilers name the memory but no ordering.
        let ordering = Some(ordering(semantics))
            .filter(|&ordering| ordering != Ordering::Relaxed)
            .unwrap_or(Ordering::AcquireRelease);
        let scope = if space == Some(Space::LOCAL) { scope.min(Scope::Group) } else { scope };
        if inst.op == Op::ControlBarrier && self.scope(inst, 0)? >= Scope::Group {
            self.barrier(space, ordering, scope);
        } else if let Some(space) = space {
            self.code.fence(space, ordering, scope);
        }
        Ok(())
    }

    /// Waits for the whole group, and orders the accesses to `space` around that.
    pub(crate) fn barrier(&mut self, space: Option<Space>, ordering: Ordering, scope: Scope) {
        if let Some(space) = space.filter(|_| ordering.releases()) {
            self.code.fence(space, Ordering::Release, scope);
        }
        self.code.builder().emit(Opcode::BARRIER, &[], &[]);
        if let Some(space) = space.filter(|_| ordering.acquires()) {
            self.code.fence(space, Ordering::Acquire, scope);
        }
    }
}

/// Vulkan takes sequential consistency for acquire and release.
fn ordering(semantics: MemorySemantics) -> Ordering {
    let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    match [MemorySemantics::ACQUIRE, MemorySemantics::RELEASE].map(|side| semantics.intersects(both | side)) {
        [true, true] => Ordering::AcquireRelease,
        [true, false] => Ordering::Acquire,
        [false, true] => Ordering::Release,
        [false, false] => Ordering::Relaxed,
    }
}
