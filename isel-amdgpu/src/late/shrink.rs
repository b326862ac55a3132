//! Now that registers are known: the shortest opcode for each instruction, and real ones for the last pseudo-instructions.

use lanec_amdgpu_isa::machine::{self, SCC, VGPR, class};
use lanec_amdgpu_isa::{Condition, Flags, Format, Generation, Op, Subtarget, Type, WaveSize};
use lanec_ir::{Block, Builder, EntityRef, Function, Inst, Mods, Opcode, Operand, Result, Stage};

use super::{leaves_function, overlap};
use crate::{allocate::opposite_branch, emit::Abi};

/// Exchanges sources and picks accumulating and short-immediate opcodes so that short encodings fit. It also expands
/// `jump`, `unreachable` and [`Op::LoadAddress`], and drops branches to the next block and comparisons whose
/// outcome is in `scc` already.
#[derive(Debug, Default)]
pub struct Shrinker {
    insts: Vec<Inst>,
}

impl Shrinker {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "shrink")?;
        let target = Abi::of(func)?.target;
        for block in func.blocks() {
            self.insts.clear();
            self.insts.append(&mut func[block].insts);
            for &inst in &self.insts {
                match (func.opcode(inst), Op::of(func.opcode(inst))) {
                    (_, Some(Op::LoadAddress)) => {
                        load_address(Builder { origin: func.origin(inst), func, block }, inst, target);
                        continue;
                    }
                    (_, Some(Op::SCmpLgU32)) if is_in_scc(func, block, inst) => continue,
                    (_, Some(op)) if op.is_valu() => shrink_vector(func, inst, op, target),
                    (_, Some(op)) => _ = shrink_scalar(func, inst, op, target.generation()),
                    (Opcode::JUMP, _) => func[inst].opcode = Op::SBranch.opcode(),
                    (Opcode::UNREACHABLE, _) => func[inst].opcode = Op::SEndpgm.opcode(),
                    _ => {}
                }
                func[block].insts.push(inst);
            }
            fall_through(func, block);
        }
        Ok(())
    }
}

fn load_address(mut builder: Builder, inst: Inst, target: Subtarget) {
    let (Some(&address), Some(&symbol)) = (builder.func.results(inst).first(), builder.func.sources(inst).first())
    else {
        return builder.keep(inst);
    };
    let [low, high] =
        [0, 1].map(|half| address.reg().map_or(address, |reg| Operand::register(class::S1, reg.plus(half))));
    let scc = Operand::register(class::SCC, SCC);
    builder.emit(Op::SGetpcB64, &[address], &[]);
    if target.generation() == Generation::Gfx12 {
        // gfx12 gives 48 bits without their sign.
        builder.emit(Op::SSextI32I16, &[high], &[high]);
    }
    builder.emit(Op::SAddU32, &[low, scc], &[low, symbol]);
    builder.emit(Op::SAddcU32, &[high, scc], &[high, symbol, scc]);
}

/// Whether `test` compares with zero what an instruction near the end of `block` has made, and left in `scc` whether
/// that is zero.
fn is_in_scc(func: &Function, block: Block, test: Inst) -> bool {
    use Op::*;
    const WINDOW: usize = 8;
    let [value, zero] = func.args(test);
    let tested = machine::units(value);
    let disturbs = |result: &Operand| result.reg() == Some(SCC) || overlap(&machine::units(*result), &tested);
    let has_unnamed_results = |op: Op| leaves_function(op) || op.has(Flags::WRITES_EXEC);
    let ends_search = |&&inst: &&Inst| {
        func.results(inst).iter().any(disturbs) || Op::of(func.opcode(inst)).is_some_and(has_unnamed_results)
    };
    let Some(&last) = func[block].insts.iter().rev().take(WINDOW).find(ends_search) else { return false };
    let tests_result = matches!(
        Op::of(func.opcode(last)),
        Some(
            SAndB32
                | SOrB32
                | SXorB32
                | SAndNot1B32
                | SLshlB32
                | SLshrB32
                | SAshrI32
                | SBfeU32
                | SBfeI32
                | SBcnt1I32B32
        )
    );
    tests_result && zero.as_const() == Some(0) && machine::units(func.results(last)[0]) == tested
}

/// Lets `block` run into the next one instead of branching to it.
fn fall_through(func: &mut Function, block: Block) {
    let goes_next = |func: &Function, inst| {
        let target = func.sources(inst).first().and_then(|source| source.as_block());
        target.is_some_and(|target| target.index() == block.index() + 1)
    };
    if let [.., conditional, jump] = func[block].insts[..]
        && func.opcode(jump) == Op::SBranch.opcode()
        && goes_next(func, conditional)
        && let Some(opposite) = Op::of(func.opcode(conditional)).and_then(opposite_branch)
    {
        func[conditional].opcode = opposite.opcode();
        func.sources_mut(conditional)[0] = func.sources(jump)[0];
        func[block].insts.pop();
    }
    while func[block].insts.last().is_some_and(|&last| goes_next(func, last)) {
        func[block].insts.pop();
    }
}

#[inline]
fn is_vgpr(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.bank() == VGPR)
}

#[inline]
fn shrink_vector(func: &mut Function, inst: Inst, op: Op, target: Subtarget) {
    if func[inst].aux != 0 {
        return;
    }
    let sources = func.sources_mut(inst);
    if let [first, second, ..] = *sources
        && !is_vgpr(second)
        && is_vgpr(first)
        && let Some(twin) = op.commuted().filter(|twin| twin.exists_on(target.generation()))
    {
        sources.swap(0, 1);
        func[inst].opcode = twin.opcode();
    }
    use Op::*;
    match Op::of(func.opcode(inst)).unwrap_or(op) {
        VFmaF32 => multiply_add(func, inst, [VFmacF32, VFmaakF32, VFmamkF32], target),
        VMadF32 => multiply_add(func, inst, [VMacF32, VMadakF32, VMadmkF32], target),
        // The 16-bit forms with a literal cannot reach all registers from gfx11.
        VFmaF16 => multiply_add(func, inst, [VFmacF16], target),
        VDot2F32F16 => multiply_add(func, inst, [VDot2accF32F16], target),
        VSubrevNcU32 if can_pair(target) => {
            // Only an addition can be half of a pair.
            let negated = func.sources(inst)[0].as_const().map(|bits| (bits.wrapping_neg(), Type::B32.is_inline(bits)));
            if let Some((negated, _)) =
                negated.filter(|&(negated, was_inline)| !was_inline || Type::B32.is_inline(negated))
            {
                func.sources_mut(inst)[0] = Operand::i32(negated as i32);
                func[inst].opcode = VAddNcU32.opcode();
            }
        }
        _ => {}
    }
}

pub(super) fn can_pair(target: Subtarget) -> bool {
    target.generation() >= Generation::Gfx11 && target.wave == WaveSize::Wave32
}

/// `forms` are the opcodes that accumulate, add a literal and multiply by a literal.
fn multiply_add<const N: usize>(func: &mut Function, inst: Inst, forms: [Op; N], target: Subtarget) {
    let (&[result], &[first, second, addend]) = (func.results(inst), func.sources(inst)) else { return };
    if [first, second, addend].iter().any(|source| source.mods() != Mods(0)) || !is_vgpr(second) {
        return;
    }
    // A literal word for an inline constant saves no space, but the result can be half of a pair.
    let is_literal =
        |source: Operand| source.as_const().is_some_and(|bits| can_pair(target) || !Type::F32.is_inline(bits));
    let is_other_literal = first != addend && first.as_const().is_some_and(|bits| !Type::F32.is_inline(bits));
    let (form, sources) = match () {
        () if machine::units(addend) == machine::units(result) => (0, [first, second, addend]),
        () if is_literal(addend) && !is_other_literal => (1, [first, second, addend]),
        () if is_literal(first) && is_vgpr(addend) => (2, [second, first, addend]),
        () => return,
    };
    if let Some(op) = forms.get(form).filter(|op| op.exists_on(target.generation())) {
        func[inst].opcode = op.opcode();
        func.sources_mut(inst).copy_from_slice(&sources);
    }
}

/// Moves a 16-bit literal into the instruction word (C45).
#[inline]
fn shrink_scalar(func: &mut Function, inst: Inst, op: Op, generation: Generation) -> Option<()> {
    if !matches!(op, Op::SMovB32 | Op::SAddI32 | Op::SMulI32 | Op::SCselectB32) && op.format() != Format::Sopc {
        return None;
    }
    let sources = func.sources(inst);
    let position =
        sources.iter().position(|source| source.as_const().is_some_and(|bits| !Type::B32.is_inline(bits)))?;
    let (literal, other) = (sources[position], sources.get(1usize.wrapping_sub(position)).copied().unwrap_or_default());
    let bits = literal.as_const()? as u32;
    let (is_signed, is_unsigned) = (i16::try_from(bits as i32).is_ok(), u16::try_from(bits).is_ok());
    let accumulates = is_signed && other.reg().is_some() && func.results(inst).first()?.reg() == other.reg();
    match op {
        Op::SMovB32 if is_signed => func[inst].opcode = Op::SMovkI32.opcode(),
        Op::SAddI32 if accumulates => func.rewrite(inst, Op::SAddkI32, &[literal, other]),
        Op::SMulI32 if accumulates => func.rewrite(inst, Op::SMulkI32, &[literal, other]),
        Op::SCselectB32 if accumulates && position == 0 => {
            func.rewrite(inst, Op::SCmovkI32, &[literal, other, sources[2]])
        }
        _ if (Op::SCmpLtI32..=Op::SCmpGeU32).contains(&op)
            && other.reg()?.unit() < 128
            && generation < Generation::Gfx12 =>
        {
            let condition = if position == 0 { op.commuted()? } else { op }.condition()?;
            let is_equality = condition == Condition::EQ || condition == Condition::LG;
            let (family, fits) = match op < Op::SCmpLtU32 {
                signed if is_signed && (signed || is_equality) => (Op::SCmpkLtI32, true),
                signed => (Op::SCmpkLtU32, is_unsigned && (!signed || is_equality)),
            };
            func.rewrite(inst, family.with_condition(condition).filter(|_| fits)?, &[other, literal]);
        }
        _ => {}
    }
    Some(())
}
