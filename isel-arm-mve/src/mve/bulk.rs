//! `memcpy` and `memset` as tail-predicated loops.

use lanec_arm_isa::Op;
use lanec_ir::{
    Access, Block, Builder, Declaration, Function, Inst, IntPredicate, Opcode as O, Operand, Result, Stage, Type,
};

use super::lanes::{Sign, element, full, mask_of};
use super::opcodes::early;
use crate::machine::{POINTER, VECTOR_BYTES};
use crate::subtarget::{Features, Goal, Subtarget};

/// The constant sizes for which a loop beats both separate stores and a call.
const SIZES: std::ops::RangeInclusive<u64> = 65..=128;
/// Arrays of words tend to be short enough that a call would cost more than it saves.
const LEAST_ALIGN: u32 = 4;

/// Turns each `memcpy` and `memset` that is likely to be small into a loop that moves 16 bytes a turn under `vctp`,
/// which the later passes make five instructions or fewer.
#[derive(Debug, Default)]
pub struct ExpandBulk {}

impl ExpandBulk {
    /// Runs the pass on generic code, which `declaration` declares.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Generic, "expand-bulk")?;
        if !subtarget.has(Features::MVE | Features::LOOPS) || subtarget.goal != Goal::Speed {
            return Ok(());
        }
        let is_barred =
            || ["noimplicitfloat", "interrupt", "optnone"].iter().any(|name| declaration.attributes.has(name));
        let blocks = func.block_count();
        for block in func.blocks() {
            for place in (0..func[block].insts.len()).rev() {
                if is_small(func, func[block].insts[place]) && !is_barred() {
                    expand(func, block, place);
                }
            }
        }
        if func.block_count() > blocks {
            func.sort_blocks();
        }
        Ok(())
    }
}

fn is_small(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), O::MEMCPY | O::MEMSET) && {
        let (bytes, accesses) = (func.sources(inst)[2], func.accesses_of(inst));
        let is_aligned = accesses.iter().all(|access| access.align.bytes() >= LEAST_ALIGN);
        bytes.ty() == Type::I32
            && accesses.iter().all(Access::is_plain)
            && bytes.as_const().map_or(is_aligned, |bytes| SIZES.contains(&bytes))
    }
}

fn expand(func: &mut Function, block: Block, place: usize) {
    const BYTES: Type = full(Type::I8);
    let (inst, done, body) = (func[block].insts[place], func.split_block(block, place + 1), func.new_block());
    let ([to, source, bytes], copies) = (func.args(inst), func.opcode(inst) == O::MEMCPY);
    let moving = |access: &Access| Access {
        size: VECTOR_BYTES,
        offset: None,
        align: access.align.at(VECTOR_BYTES.into()),
        ..*access
    };
    let accesses: Vec<Access> = func.accesses_of(inst).iter().map(moving).collect();
    func[block].insts.pop();
    let mut builder = Builder { origin: func.origin(inst), func, block };
    let filler = (!copies).then(|| {
        let byte = builder.cast(O::TRUNC, Type::I8, source);
        builder.op(O::SPLAT, BYTES, &[byte])
    });
    let has_bytes = builder.icmp(IntPredicate::Ne, bytes, Operand::i32(0));
    builder.branch(has_bytes, body, done);
    builder.block = body;
    builder.func.add_edge(lanec_ir::Graph::Linear, body, body);
    let mut stepping = |start: Operand, step: i64| {
        let phi = builder.phi(body, start.ty());
        let value = builder.func.result(phi);
        let next = builder.binary_imm(if start.ty() == POINTER { O::PTR_ADD } else { O::ADD }, value, step);
        builder.set_phi_source(body, phi, block, start);
        builder.set_phi_source(body, phi, body, next);
        value
    };
    let step = i64::from(VECTOR_BYTES);
    let (left, to, from) = (stepping(bytes, -step), stepping(to, step), copies.then(|| stepping(source, step)));
    let mask = builder.op(early(Op::VCTP), mask_of(BYTES), &[left, element(BYTES, Sign::Bits)]);
    let data = from.map(|from| {
        let load = builder.accessing(O::MASKED_LOAD, accesses[1]);
        builder.op(load, BYTES, &[from, mask, Operand::undef(BYTES)])
    });
    let store = builder.accessing(O::MASKED_STORE, accesses[0]);
    builder.emit(store, &[], &[to, data.or(filler).unwrap_or_default(), mask]);
    let has_more = builder.icmp(IntPredicate::Ugt, left, Operand::i32(VECTOR_BYTES as i32));
    builder.branch(has_more, body, done);
}
