//! `s_clause`, which keeps other waves' accesses from coming between ours.

use lanec_amdgpu_isa::{Flags, Format, Generation, Op};
use lanec_ir::{Function, Inst, Result, Stage};

use super::flow::{Insertion, insert};
use crate::emit::Abi;

/// The most instructions that go in one clause. gfx10 could take 63.
const MAX_LENGTH: usize = 32;

/// From gfx10, opens each run of memory instructions of one kind with `s_clause`. It runs after all else that could put an
/// instruction into such a run.
#[derive(Debug, Default)]
pub struct Clauses {
    insertions: Vec<Insertion>,
}

impl Clauses {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "clauses")?;
        let generation = Abi::of(func)?.generation();
        for block in func.blocks().filter(|_| generation > Generation::Gfx9) {
            self.insertions.clear();
            let (mut start, mut current) = (0, None);
            let kinds = func[block].insts.iter().map(|&inst| kind(func, inst, generation));
            for (index, kind) in kinds.chain([None]).enumerate() {
                if kind != current || index - start == MAX_LENGTH {
                    if current.is_some() && index - start > 1 {
                        self.insertions.push(Insertion {
                            index: start,
                            op: Op::SClause,
                            operand: (index - start - 1) as u16,
                        });
                    }
                    (start, current) = (index, kind);
                }
            }
            insert(func, block, &self.insertions);
        }
        Ok(())
    }
}

/// What the members of a clause have in common: their format, and whether they store. Stores gain from gfx11.
#[inline]
fn kind(func: &Function, inst: Inst, generation: Generation) -> Option<(Format, bool)> {
    let op = Op::of(func.opcode(inst))?;
    let (loads, stores) = (op.has(Flags::LOADS), op.has(Flags::STORES));
    let gains = loads != stores && op.format() != Format::Ds && (loads || generation >= Generation::Gfx11);
    gains.then_some((op.format(), stores))
}
