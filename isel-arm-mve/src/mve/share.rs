//! Sharing the vectors that selection makes before each use, and lifting them out of loops.

use hashbrown::HashMap;
use lanec_arm_isa::Op;
use lanec_ir::{
    Block, Builder, Function, Inst, Opcode, Operand, Renames, Result, Stage, Table, Type, UseCounts, Value,
};
use lanec_opt::analysis::Flow;

use super::opcodes::vector_row;
use crate::machine::{CONSTANT, CORE, DOUBLE, FLAGS, PREDICATE, SINGLE, immediate, op_of, opcode};
use crate::transfer::Transfer;

/// An instruction by its opcode, the class of its result and its sources.
type Key = (Opcode, Type, [Operand; 4]);

/// Lets a splat, a constant vector, or a scalar on its way into a vector instruction be made once, and ahead of its
/// innermost loop. Only what selection adds is concerned; the generic passes have seen to the rest.
#[derive(Debug, Default)]
pub struct ShareVectors {
    flow: Flow,
    homes: Table<Value, Block>,
    /// The value that each instruction last made.
    made: HashMap<Key, Operand>,
    uses: UseCounts,
    renames: Renames,
}

/// The key of `inst`, if it is of a kind that is shared.
fn key_of(func: &Function, inst: Inst) -> Option<Key> {
    let (&[result], sources) = (func.results(inst), func.sources(inst)) else { return None };
    let is_kind = match (func.opcode(inst), op_of(func.opcode(inst))) {
        (_, Some(op)) => matches!(op, Op::VMOV_IMM | Op::VMVN_IMM | Op::VMOV_FLOAT | Op::VDUP | Op::VNEG | Op::RSB_IMM),
        (Opcode::COPY, _) => result.ty() == CORE && sources[0].ty() == SINGLE,
        (opcode, _) => opcode == Opcode::BUILD || opcode == CONSTANT && result.ty() == DOUBLE,
    };
    let is_plain = |source: &Operand| !matches!(source.ty(), FLAGS | PREDICATE) && source.reg().is_none();
    let mut key = [Operand::ABSENT; 4];
    key.get_mut(..sources.len())?.copy_from_slice(sources);
    (is_kind && result.is_value() && result == result.plain() && sources.iter().all(is_plain)).then_some((
        func.opcode(inst),
        result.ty(),
        key,
    ))
}

impl ShareVectors {
    /// Runs the pass on selected code, and says whether that has any vector instructions.
    pub fn run(&mut self, func: &mut Function) -> Result<bool> {
        func.expect_stage(Stage::Selected, "share-vectors")?;
        if !func.all_insts().any(|inst| vector_row(func, inst).is_some()) {
            return Ok(false);
        }
        self.flow.update(func);
        func.find_value_blocks(&mut self.homes);
        self.uses.compute(func);
        self.made.clear();
        self.renames.clear();
        for block in func.blocks() {
            let mut insts = std::mem::take(&mut func[block].insts);
            insts.retain(|&inst| {
                self.renames.apply(func, inst);
                self.load_into_core(func, inst).is_none()
                    && key_of(func, inst).is_none_or(|key| self.stays(func, inst, key, block))
            });
            func[block].insts = insts;
        }
        self.renames.apply_to_phis(func);
        Ok(true)
    }

    /// Makes a load whose only use is the copy `inst` to a core register load there, so that the copy can go.
    fn load_into_core(&mut self, func: &mut Function, inst: Inst) -> Option<()> {
        let (Opcode::COPY, &[result, source]) = (func.opcode(inst), func.operands(inst)) else { return None };
        let load = func.producer(source).filter(|_| result.ty() == CORE && self.uses.of(source) == 1)?;
        let transfer = match op_of(func.opcode(load))? {
            Op::FLDR_SINGLE => Transfer::load(CORE, 4, false),
            Op::FLDR_HALF => Transfer::load(CORE, 2, false),
            _ => return None,
        };
        let place = Some(func.args::<2>(load)).filter(|&[_, offset]| transfer.reaches(immediate(offset)))?;
        func.replace(load, opcode(transfer.plain).with_aux(func[load].aux), &[result], &place);
        self.homes[result.as_value()?] = self.homes[source.as_value()?];
        Some(())
    }

    fn stays(&mut self, func: &mut Function, inst: Inst, key: Key, block: Block) -> bool {
        let (result, Flow { loops, dominators, .. }) = (func.result(inst), &self.flow);
        let home_of = |operand: Operand| operand.as_value().map(|value| self.homes[value]);
        let inner = loops.of(block).filter(|&inner| {
            key.2.iter().filter_map(|&source| home_of(source)).all(|home| !loops.contains(inner, home))
        });
        let above = inner.and_then(|inner| dominators.parent(loops.header(inner)));
        let home = above.filter(|&above| func[above].frequency < func[block].frequency).unwrap_or(block);
        // From further away a vector would hold its register for long, to save one instruction.
        if let Some(&known) = self.made.get(&key).filter(|&&known| home_of(known) == Some(home)) {
            self.renames.insert(result, known);
            return false;
        }
        self.made.insert(key, result);
        if let Some(value) = result.as_value().filter(|_| home != block) {
            self.homes[value] = home;
            Builder::before_end(func, home, |builder| builder.keep(inst));
        }
        home == block
    }
}
