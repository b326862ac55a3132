//! Turns generic code into code for a plain machine, with a register for each value.

use lanec_ir::{
    Bank, BankId, Block, Builder, CallSite, Class, ClassId, Effects, Function, Graph, Inst, Isa, OpInfo, Opcode,
    Operand, Reg, RegRange, Signature, Stage, Type,
    analysis::{Dominators, Loops},
};

const BANK: BankId = BankId(0);
const WORD: Type = Type::of_class(ClassId(0));
const WORK: Opcode = Opcode::target(0);
const FORK: Opcode = Opcode::target(1);

/// A call takes its arguments in this many registers, gives its result in the first, and destroys them.
const ARGUMENTS: usize = 4;
/// How much more a block in a loop counts than one around it.
const LOOP_WEIGHT: f32 = 8.0;
const DEEPEST_WEIGHED: u32 = 5;

static ISA: Isa = Isa {
    name: "plain",
    opcodes: &[OpInfo::new("work", Effects::ORDERED), OpInfo::new("fork", Effects::TERMINATOR)],
    banks: &[Bank { name: "r", units: 64, unit_bytes: 4 }],
    classes: &[Class { name: "word", bank: BANK, size: 1, first: 0, stride: 1, end: 64, graph: Graph::Linear }],
    ..*Isa::GENERIC
};

/// The result has no critical edge and no constant, since regalloc2 takes neither.
pub fn select(func: &mut Function) {
    func.sort_blocks();
    func.split_critical_edges();
    let (mut dominators, mut loops) = (Dominators::default(), Loops::default());
    dominators.compute(func, Graph::Linear);
    loops.compute(func, Graph::Linear, &dominators);
    for block in func.blocks() {
        func[block].frequency = LOOP_WEIGHT.powi(loops.depth(block).min(DEEPEST_WEIGHED) as i32);
        for inst in std::mem::take(&mut func[block].insts) {
            select_inst(&mut Builder::new(func, block), inst);
        }
    }
    func.blocks().for_each(|block| select_phis(func, block));
    (0..func.value_bound() as u32).for_each(|index| func.set_value_type(lanec_ir::Value::from_u32(index), WORD));
    (func.isa, func.stage) = (&ISA, Stage::Selected);
}

fn words(operands: &[Operand]) -> Vec<Operand> {
    operands.iter().filter(|operand| operand.is_value()).map(|operand| operand.with_ty(WORD)).collect()
}

fn select_inst(builder: &mut Builder<'_>, inst: Inst) {
    let func = &*builder.func;
    let (mut results, mut sources) = (words(func.results(inst)), words(func.sources(inst)));
    let targets: Vec<Operand> =
        func.sources(inst).iter().copied().filter(|source| source.as_block().is_some()).collect();
    let (opcode, effects) = (func.opcode(inst), func.info(inst).effects);
    // Long lists of operands go to several instructions.
    while sources.len() > ARGUMENTS {
        builder.emit(WORK, &[], &sources.split_off(sources.len() - ARGUMENTS));
    }
    let more_results = results.split_off(results.len().min(1));
    if effects.contains(Effects::TERMINATOR) {
        if !sources.is_empty() {
            builder.emit(WORK, &[], &sources);
        }
        builder.func.replace(inst, FORK, &[], &targets);
        builder.keep(inst);
    } else if opcode == Opcode::CALL {
        let fixed = |operands: Vec<Operand>| -> Vec<Operand> {
            (0..).zip(operands).map(|(unit, operand)| operand.fixed(Reg::new(BANK, unit))).collect()
        };
        let clobbers = vec![RegRange { start: Reg::new(BANK, 0), units: ARGUMENTS as u16 }];
        let site = builder.func.calls.push(CallSite { clobbers, ..CallSite::new(Signature::default()) });
        builder.emit(Opcode::CALL.with_aux(site.as_u32()), &fixed(results), &fixed(sources));
    } else {
        builder.emit(WORK, &results, &sources);
    }
    for result in more_results {
        builder.emit(WORK, &[result], &[]);
    }
}

fn select_phis(func: &mut Function, block: Block) {
    for phi in func[block].phis.clone() {
        func.results_mut(phi)[0] = func.result(phi).with_ty(WORD);
        for index in 0..func.sources(phi).len() {
            let (mut source, pred) = (func.sources(phi)[index], func.preds(block)[index].block);
            if !source.is_value() {
                source = func.new_value(WORD);
                let (make, end) = (func.new_inst(WORK, &[source], &[], func.origin(phi)), func[pred].insts.len() - 1);
                func[pred].insts.insert(end, make);
            }
            func.sources_mut(phi)[index] = source.with_ty(WORD);
        }
    }
}
