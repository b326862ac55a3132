//! Changes to generic code that must come before selection: they make blocks or edges, or expose work to other passes.

use lanec_ir::{
    Access, Align, Block, Builder, CallFlags, Declaration, Error, Function, Inst, IntPredicate, Opcode, Operand,
    Ordering, Result, Stage, Type,
};
use smallvec::SmallVec;

use crate::abi::WORD;
use crate::intrinsics::{LOAD_EXCLUSIVE, STORE_EXCLUSIVE, VARIABLE_ARGUMENTS};
use crate::machine::POINTER;

/// Turns `va_start` into the store of a pointer, which is all that a list is here, and aligns slots to words. It runs
/// before the generic optimisations, which can then keep the list in a register and copy slots by whole words.
#[derive(Debug, Default)]
pub struct ExpandStack {}

impl ExpandStack {
    /// Runs the pass on generic code.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration) -> Result<()> {
        func.expect_stage(Stage::Generic, "expand-stack")?;
        for slot in func.slots.values_mut().filter(|slot| slot.size >= WORD) {
            slot.align = slot.align.max(Align::of(WORD.into()));
        }
        for block in func.blocks().filter(|_| declaration.signature.variadic) {
            let insts = std::mem::take(&mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for inst in insts {
                if builder.func.opcode(inst) != Opcode::VA_START {
                    builder.keep(inst);
                    continue;
                }
                builder.origin = builder.func.origin(inst);
                let ([list], first) = (builder.func.args(inst), builder.op(VARIABLE_ARGUMENTS, POINTER, &[]));
                builder.store(
                    list,
                    first,
                    Access::new(POINTER.space(), POINTER.bytes(), Align::of(POINTER.bytes().into())),
                );
            }
        }
        Ok(())
    }
}

/// Turns each atomic update and `cmpxchg` into a loop around an exclusive load and store. It runs before legalising.
#[derive(Debug, Default)]
pub struct ExpandAtomics {}

impl ExpandAtomics {
    /// Runs the pass on generic code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Generic, "expand-atomics")?;
        if func.accesses.values().all(|access| access.ordering == Ordering::NotAtomic) {
            return Ok(());
        }
        for block in func.blocks() {
            for index in (0..func[block].insts.len()).rev() {
                let (inst, opcode) = (func[block].insts[index], func.opcode(func[block].insts[index]));
                let Some(&access) =
                    func.accesses_of(inst).first().filter(|access| access.ordering != Ordering::NotAtomic)
                else {
                    continue;
                };
                if opcode != Opcode::FENCE && (access.size > 4 || access.align.bytes() < access.size) {
                    let message = "Armv8.1-M has only aligned atomic accesses of at most 4 bytes";
                    return Err(Error::unsupported(func.origin(inst), message));
                }
                if opcode.is_atomic_update() || opcode == Opcode::CMPXCHG {
                    exclusive_loop(func, block, index, access);
                }
            }
        }
        func.sort_blocks();
        Ok(())
    }
}

fn exclusive_loop(func: &mut Function, block: Block, index: usize, access: Access) {
    let (inst, done) = (func[block].insts[index], func.split_block(block, index + 1));
    let (opcode, results, sources) = (func.opcode(inst), func.results(inst).to_vec(), func.sources(inst).to_vec());
    let (ty, retry) = (results[0].ty(), func.new_block());
    let integer = Type::int(ty.bits());
    func[block].insts.pop();
    let mut builder = Builder { origin: func.origin(inst), func, block };
    builder.jump(retry);
    builder.block = retry;
    let load = builder.accessing(LOAD_EXCLUSIVE[usize::from(access.ordering.acquires())], access);
    let word = builder.op(load, Type::I32, &[sources[0]]);
    let bits = builder.cast(Opcode::TRUNC, integer, word);
    builder.emit(if ty == integer { Opcode::COPY } else { Opcode::BITCAST }, &results[..1], &[bits]);
    let new = if opcode == Opcode::CMPXCHG {
        let expected = builder.cast(Opcode::BITCAST, integer, sources[1]);
        builder.emit(Opcode::ICMP.with_aux(IntPredicate::Eq as u32), &results[1..], &[bits, expected]);
        let matched = builder.func.new_block();
        builder.branch(results[1], matched, done);
        builder.block = matched;
        sources[2]
    } else {
        updated(&mut builder, opcode, results[0], sources[1])
    };
    let bits = builder.cast(Opcode::BITCAST, integer, new);
    let word = builder.cast(Opcode::ZEXT, Type::I32, bits);
    let store = builder.accessing(STORE_EXCLUSIVE[usize::from(access.ordering.releases())], access);
    let status = builder.op(store, Type::I32, &[word, sources[0]]);
    let failed = builder.icmp(IntPredicate::Ne, status, Operand::i32(0));
    builder.branch(failed, retry, done);
}

/// What the atomic update `opcode` stores where it found `old`.
fn updated(builder: &mut Builder, opcode: Opcode, old: Operand, value: Operand) -> Operand {
    let zero = Operand::constant(old.ty(), 0);
    match opcode {
        Opcode::ATOMIC_NAND => {
            let both = builder.binary(Opcode::AND, old, value);
            builder.binary_imm(Opcode::XOR, both, -1)
        }
        Opcode::ATOMIC_INC => {
            let (wraps, next) = (builder.icmp(IntPredicate::Uge, old, value), builder.binary_imm(Opcode::ADD, old, 1));
            builder.select(wraps, zero, next)
        }
        Opcode::ATOMIC_DEC => {
            let next = builder.binary_imm(Opcode::SUB, old, 1);
            builder.binary(Opcode::UMIN, next, value)
        }
        _ => opcode.atomic_operation().map_or(value, |operation| builder.binary(operation, old, value)),
    }
}

/// Gives each block that ends in a tail call and a jump to a bare return a return of its own, so that selection sees
/// the two together.
#[derive(Debug, Default)]
pub struct ExposeTailCalls {}

impl ExposeTailCalls {
    /// Runs the pass on generic code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Generic, "expose-tail-calls")?;
        let mut changed = false;
        for block in func.blocks() {
            changed |= return_at_once(func, block).is_some();
        }
        if changed {
            func.sort_blocks();
        }
        Ok(())
    }
}

fn return_at_once(func: &mut Function, block: Block) -> Option<()> {
    let (&[.., call, jump], &[edge]) = (&func[block].insts[..], func.succs(block)) else { return None };
    let &[exit] = &func[edge.block].insts[..] else { return None };
    let is_tail = func.opcode(call) == Opcode::CALL && func[func[call].call()].flags.contains(CallFlags::TAIL);
    if !is_tail || func.opcode(exit) != Opcode::RETURN || func.opcode(jump) != Opcode::JUMP {
        return None;
    }
    let along_edge = |value: Operand| {
        let phi: Option<Inst> = func.producer(value).filter(|phi| func[edge.block].phis.contains(phi));
        phi.map_or(value, |phi| func.sources(phi)[edge.index()])
    };
    let values: SmallVec<[Operand; 4]> = func.sources(exit).iter().copied().map(along_edge).collect();
    if !values.iter().all(|&value| value.is_undef() || func.producer(value) == Some(call)) {
        return None;
    }
    func.rewrite(jump, Opcode::RETURN, &values);
    func.update_edges(block);
    Some(())
}
