//! Loads the second of two packed halves straight into the register of the first.

use lanec_amdgpu_isa::{Flags, Generation, Op};
use lanec_ir::{Block, Effects, Function, Inst, Mods, Operand, OperandKind, UseCounts};

use crate::select::PACK_LOW_HALVES;

/// How many loads of halves wait for the instruction that packs them.
const WINDOW: usize = 64;

/// Turns `v_perm_b32` of two 16-bit loads into the first load and a `d16_hi` one, which saves an instruction and a register.
#[derive(Debug, Default)]
pub struct PackLoads {
    uses: UseCounts,
    /// Loads of halves since the last instruction that they could not move past.
    recent: Vec<Inst>,
    removed: Vec<Inst>,
}

fn high_load(op: Op) -> Option<Op> {
    match op {
        Op::GlobalLoadU16 => Some(Op::GlobalLoadD16HiB16),
        Op::DsLoadU16 => Some(Op::DsLoadU16D16Hi),
        _ => None,
    }
}

impl PackLoads {
    pub fn run(&mut self, func: &mut Function, generation: Generation) {
        let mut has_uses = false;
        for block in func.blocks() {
            self.recent.clear();
            for index in 0..func[block].insts.len() {
                let inst = func[block].insts[index];
                let Some(op) = Op::of(func.opcode(inst)) else { continue };
                match op {
                    // On gfx12 the second vector load would have to wait for the first (H3).
                    Op::GlobalLoadU16 if generation == Generation::Gfx12 => {}
                    Op::GlobalLoadU16 | Op::DsLoadU16 if !func.effects(inst).contains(Effects::ORDERED) => {
                        self.recent.drain(..self.recent.len().saturating_sub(WINDOW));
                        self.recent.push(inst);
                    }
                    _ if self.recent.is_empty() => {}
                    Op::VPermB32 => {
                        if !std::mem::replace(&mut has_uses, true) {
                            self.uses.compute(func);
                        }
                        self.pack(func, inst);
                    }
                    _ if stops_loads(func, inst, op) => self.recent.clear(),
                    _ => {}
                }
            }
            self.remove(func, block);
        }
    }

    fn pack(&mut self, func: &mut Function, inst: Inst) -> Option<()> {
        let &[high, low, selector] = func.sources(inst) else { return None };
        let load = |half: Operand| {
            func.producer(half)
                .filter(|load| half.mods() == Mods(0) && self.uses.of(half) == 1 && self.recent.contains(load))
        };
        // Before gfx10 the selector is in a register.
        let selector = func
            .producer(selector)
            .filter(|&copy| func.sources(copy).len() == 1 && is_move(func, copy))
            .map_or(selector, |copy| func.sources(copy)[0]);
        let (high_inst, low_inst) = (load(high)?, load(low)?);
        if selector.as_const() != Some(PACK_LOW_HALVES.into()) || func.opcode(high_inst) != func.opcode(low_inst) {
            return None;
        }
        let op = high_load(Op::of(func.opcode(high_inst))?)?;
        let tied = op.sources().len() - 1;
        let (address, fields) = func.sources(high_inst).split_at_checked(tied)?;
        let sources: smallvec::SmallVec<[Operand; 5]> = address.iter().chain([&low]).chain(fields).copied().collect();
        func.replace(inst, op.opcode().with_aux(func[high_inst].aux), &[func.result(inst).tied(tied as u8)], &sources);
        self.removed.push(high_inst);
        Some(())
    }

    fn remove(&mut self, func: &mut Function, block: Block) {
        if !self.removed.is_empty() {
            self.removed.sort_unstable();
            func[block].insts.retain(|inst| self.removed.binary_search(inst).is_err());
            self.removed.clear();
        }
    }
}

fn is_move(func: &Function, inst: Inst) -> bool {
    let opcode = func.opcode(inst);
    func[inst].aux == 0
        && (opcode == lanec_ir::Opcode::COPY || matches!(Op::of(opcode), Some(Op::SMovB32 | Op::VMovB32)))
}

/// Whether a load could give something else after `inst` than before it.
fn stops_loads(func: &Function, inst: Inst, op: Op) -> bool {
    let changes_lanes = func.results(inst).first().is_some_and(|result| result.kind() == OperandKind::Reg);
    changes_lanes || op.has(Flags::STORES) || func.effects(inst).contains(Effects::ORDERED)
}
