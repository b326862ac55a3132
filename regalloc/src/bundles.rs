//! Bundles. While a pass runs, the last instruction of each stands in for all of it, with all its operands.

use lanec_ir::{Constraints, Effects, Error, Flags, Function, Head, Inst, Operand, Result};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
struct Member {
    inst: Inst,
    head: Head,
    results: usize,
    sources: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Bundles {
    /// The members of all bundles, in order.
    members: Vec<Member>,
}

impl Bundles {
    /// Runs `pass` on `func` with each bundle as one instruction, which reads all and then writes all.
    pub fn around(&mut self, func: &mut Function, pass: impl FnOnce(&mut Function) -> Result<()>) -> Result<()> {
        self.members.clear();
        self.fuse(func)?;
        let outcome = pass(func);
        if !self.members.is_empty() {
            self.part(func);
        }
        outcome
    }

    fn fuse(&mut self, func: &mut Function) -> Result<()> {
        for block in func.blocks() {
            if !func[block].insts.iter().any(|&inst| joins_next(func[inst].head())) {
                continue;
            }
            let mut first = self.members.len();
            for inst in std::mem::take(&mut func[block].insts) {
                let member = Member {
                    inst,
                    head: func[inst].head(),
                    results: func.results(inst).len(),
                    sources: func.sources(inst).len(),
                };
                if joins_next(member.head) || first < self.members.len() {
                    self.members.push(member);
                }
                if !joins_next(member.head) {
                    merge(func, &self.members[first..])?;
                    first = self.members.len();
                    func[block].insts.push(inst);
                }
            }
        }
        Ok(())
    }

    fn part(&mut self, func: &mut Function) {
        let mut bundles = self.members.chunk_by(|member, _| joins_next(member.head)).peekable();
        for block in func.blocks() {
            for inst in std::mem::take(&mut func[block].insts) {
                let Some(bundle) = bundles.next_if(|bundle| bundle[bundle.len() - 1].inst == inst) else {
                    func[block].insts.push(inst);
                    continue;
                };
                let (results, sources) = (func.results(inst).to_vec(), func.sources(inst).to_vec());
                let (mut results, mut first_source) = (results.into_iter(), 0);
                for member in bundle {
                    let own: Vec<Operand> = results
                        .by_ref()
                        .take(member.results)
                        .map(|result| retie(result, |tie| tie - first_source))
                        .collect();
                    func.replace(member.inst, member.head, &own, &sources[first_source..][..member.sources]);
                    func[block].insts.push(member.inst);
                    first_source += member.sources;
                }
            }
        }
    }
}

fn joins_next(head: Head) -> bool {
    head.flags.contains(Flags::JOINS_NEXT)
}

fn retie(result: Operand, map: impl Fn(usize) -> usize) -> Operand {
    result.tie().map_or(result, |tie| result.tied(map(tie) as u8))
}

/// Gives the last of `members` the operands of all.
fn merge(func: &mut Function, members: &[Member]) -> Result<()> {
    let Some(last) = members.last() else { return Ok(()) };
    let (mut results, mut sources) = (SmallVec::<[Operand; 8]>::new(), SmallVec::<[Operand; 16]>::new());
    for member in members {
        results.extend(func.results(member.inst).iter().map(|&result| retie(result, |tie| tie + sources.len())));
        sources.extend_from_slice(func.sources(member.inst));
    }
    let is_inside =
        |source: &Operand| func.producer(*source).is_some_and(|inst| members.iter().any(|member| member.inst == inst));
    let is_special = |member: &Member| {
        member.head.opcode.is_generic()
            || func.effects(member.inst).contains(Effects::CHEAP) && member.inst == last.inst
    };
    let has_far_tie =
        sources.len() > u8::MAX.into() && results.iter().any(|result| result.constraints().contains(Constraints::TIED));
    if sources.iter().any(is_inside) || members.iter().any(is_special) || has_far_tie {
        let message = "a bundle before allocation holds target instructions that do not read each other, and ends in no cheap one";
        return Err(Error::unsupported(func.origin(last.inst), message));
    }
    func.replace(last.inst, last.head, &results, &sources);
    Ok(())
}
