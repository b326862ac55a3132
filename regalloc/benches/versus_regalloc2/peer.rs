//! The same function, as regalloc2 wants to see it.

use lanec_ir::{EntityRef, Function, Opcode};
use regalloc2::{Block, Edit, Inst, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass, VReg};

struct BlockInfo {
    insts: InstRange,
    succs: Vec<Block>,
    preds: Vec<Block>,
    params: Vec<VReg>,
    /// For each successor.
    arguments: Vec<Vec<VReg>>,
}

struct InstInfo {
    operands: Vec<Operand>,
    clobbers: PRegSet,
    frequency: f32,
    /// For a terminator, how many successors it has.
    successors: Option<usize>,
}

pub struct Peer {
    blocks: Vec<BlockInfo>,
    insts: Vec<InstInfo>,
    values: usize,
}

fn preg(unit: u16) -> PReg {
    PReg::new(unit.into(), RegClass::Int)
}

fn vreg(operand: lanec_ir::Operand) -> Option<VReg> {
    operand.as_value().map(|value| VReg::new(value.index(), RegClass::Int))
}

pub fn machine(registers: u16) -> MachineEnv {
    let none = PRegSet::empty();
    MachineEnv {
        preferred_regs_by_class: [(0..registers).map(preg).fold(none, PRegSet::with), none, none],
        non_preferred_regs_by_class: [none; 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

impl Peer {
    pub fn new(func: &Function) -> Self {
        let mut peer = Self { blocks: Vec::new(), insts: Vec::new(), values: func.value_bound() };
        for block in func.blocks() {
            let first = Inst::new(peer.insts.len());
            peer.insts.extend(func[block].insts.iter().map(|&inst| InstInfo::new(func, block, inst)));
            let blocks = |edges: &[lanec_ir::Edge]| edges.iter().map(|edge| Block::new(edge.block.index())).collect();
            let arguments = |edge: &lanec_ir::Edge| {
                func[edge.block].phis.iter().filter_map(|&phi| vreg(func.sources(phi)[edge.index()])).collect()
            };
            peer.blocks.push(BlockInfo {
                insts: InstRange::new(first, Inst::new(peer.insts.len())),
                succs: blocks(func.succs(block)),
                preds: blocks(func.preds(block)),
                params: func[block].phis.iter().filter_map(|&phi| vreg(func.result(phi))).collect(),
                arguments: func.succs(block).iter().map(arguments).collect(),
            });
        }
        peer
    }

    /// The moves, loads and stores of `output`, each weighed by its block.
    pub fn cost(&self, output: &Output) -> f64 {
        let weight =
            |(point, Edit::Move { .. }): &(regalloc2::ProgPoint, Edit)| self.insts[point.inst().index()].frequency;
        output.edits.iter().map(weight).map(f64::from).sum()
    }
}

impl InstInfo {
    fn new(func: &Function, block: lanec_ir::Block, inst: lanec_ir::Inst) -> Self {
        let fixed = |operand: lanec_ir::Operand| operand.reg().map(|reg| preg(reg.unit()));
        let sources = func.sources(inst).iter().filter_map(|&source| {
            vreg(source)
                .map(|vreg| fixed(source).map_or(Operand::reg_use(vreg), |reg| Operand::reg_fixed_use(vreg, reg)))
        });
        let results = func.results(inst).iter().filter_map(|&result| {
            vreg(result)
                .map(|vreg| fixed(result).map_or(Operand::reg_def(vreg), |reg| Operand::reg_fixed_def(vreg, reg)))
        });
        let clobbered = match func.opcode(inst) {
            Opcode::CALL => func.results(inst).len() as u16..func[func[inst].call()].clobbers[0].units,
            _ => 0..0,
        };
        Self {
            operands: sources.chain(results).collect(),
            clobbers: clobbered.map(preg).fold(PRegSet::empty(), PRegSet::with),
            frequency: func[block].frequency,
            successors: (inst == func.terminator(block)).then(|| func.succs(block).len()),
        }
    }
}

impl regalloc2::Function for Peer {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].insts
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].preds
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.insts[inst.index()].successors == Some(0)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.insts[inst.index()].successors > Some(0)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, successor: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments[successor]
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.values
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
