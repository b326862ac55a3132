//! Square roots that need no call.

use lanec_ir::{
    Attributes, Block, Builder, CallFlags, FloatPredicate, Function, Inst, Module, Opcode, Operand, Result, Stage, Type,
};

use crate::subtarget::{Features, Subtarget};

/// C's functions for a square root, their types, and what the processor needs to do without them.
const ROOTS: [(&str, Type, Features); 2] =
    [("sqrtf", Type::F32, Features::FP32), ("sqrt", Type::F64, Features::FP32.union(Features::FP64))];

/// Uses `vsqrt` for calls of `sqrtf` and `sqrt`. The call stays for arguments below zero, where it sets `errno`.
#[derive(Debug, Default)]
pub struct InlineRoots {}

impl InlineRoots {
    /// Runs the pass on generic code.
    pub fn run(&mut self, func: &mut Function, module: &Module, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Generic, "inline-roots")?;
        let Some(caller) = module.declaration(func.symbol).filter(|_| !func.calls.is_empty()) else { return Ok(()) };
        let mut changed = false;
        for block in func.blocks() {
            for index in (0..func[block].insts.len()).rev() {
                let inst = func[block].insts[index];
                if func.opcode(inst) == Opcode::CALL && is_root(func, inst, module, &caller.attributes, subtarget) {
                    call_only_below_zero(func, block, index);
                    changed = true;
                }
            }
        }
        if changed {
            func.sort_blocks();
        }
        Ok(())
    }
}

/// Whether `call` is known to reach the C library's square root, and the caller does not mind more code.
fn is_root(func: &Function, call: Inst, module: &Module, caller: &Attributes, subtarget: &Subtarget) -> bool {
    let (&[callee, square], &[root]) = (func.sources(call), func.results(call)) else { return false };
    let Some(symbol) = callee.as_symbol().filter(|_| callee.offset() == 0) else { return false };
    let (callee, flags) = (&module[symbol], func[func[call].call()].flags);
    ROOTS
        .iter()
        .any(|&(name, ty, needs)| callee.name == name && [square.ty(), root.ty()] == [ty; 2] && subtarget.has(needs))
        && !callee.is_defined()
        && !flags.intersects(CallFlags::NO_BUILTIN | CallFlags::MUST_TAIL | CallFlags::COLD)
        && !["minsize", "strictfp", "no-builtins"].iter().any(|name| caller.has(name))
        && !caller.has(&format!("no-builtin-{}", callee.name))
}

fn call_only_below_zero(func: &mut Function, block: Block, index: usize) {
    let call = func[block].insts[index];
    let (after, slow) = (func.split_block(block, index + 1), func.new_block());
    let (square, root, site) = (func.sources(call)[1], func.result(call), func[call].call());
    let (callee, mut site) = (func.sources(call)[0], func[site].clone());
    site.flags |= CallFlags::COLD;
    func[block].insts.pop();

    let mut builder = Builder { origin: func.origin(call), func, block };
    let quick = builder.unary(Opcode::SQRT, square);
    let is_valid = builder.fcmp(FloatPredicate::Oge, square, Operand::constant(square.ty(), 0));
    builder.branch(is_valid, after, slow);
    builder.block = slow;
    let call = builder.call(site, callee, &[square]);
    builder.jump(after);

    let (phi, called) = (builder.phi(after, root.ty()), builder.func.result(call));
    builder.set_phi_source(after, phi, block, quick);
    builder.set_phi_source(after, phi, slow, called);
    let copy = func.new_inst(Opcode::COPY, &[root], &[func.result(phi)], func.origin(call));
    func[after].insts.insert(0, copy);
}
