//! Branches that are out of range (H23) hop over islands of `s_branch`, which needs no register.

use std::collections::BTreeMap;

use lanec_amdgpu_isa::{Instruction, Op, Operand};

use super::code::{Branch, Code};

/// The words between islands. A hop spans at most two such stretches and three islands.
pub const SPACING: usize = 8 << 10;

/// Where a branch lands next.
#[derive(Clone, Copy)]
enum Landing {
    /// At this word of the code as it was.
    Target(usize),
    /// At this entry of this island.
    Island(usize, usize),
}

/// Puts an island at each of `gaps` that some long branch crosses, and brings `branches` and the relocations up to date.
pub fn insert(code: &mut Code, branches: &mut Vec<Branch>, gaps: &[usize]) {
    // Island `n` lies between stretches `n` and `n + 1`. Each of its entries leads to one target.
    let stretch = |word: usize| gaps.partition_point(|&gap| gap <= word);
    let mut islands: Vec<BTreeMap<usize, usize>> = vec![BTreeMap::new(); gaps.len()];
    let next_island = |from: usize, to: usize| match from.abs_diff(to) {
        ..2 => None,
        _ => Some(if from < to { from + 1 } else { from - 2 }),
    };
    let beyond = |island: usize, to: usize| if island < to { island + 1 } else { island };
    for branch in branches.iter() {
        let (mut from, to) = (stretch(branch.word), stretch(branch.target));
        while let Some(island) = next_island(from, to).filter(|&island| !islands[island].contains_key(&branch.target)) {
            let entry = islands[island].len();
            islands[island].insert(branch.target, entry);
            from = beyond(island, to);
        }
    }
    let landing = |from: usize, target: usize| match next_island(from, stretch(target)) {
        Some(island) => Landing::Island(island, islands[island][&target]),
        None => Landing::Target(target),
    };

    // An island that is used opens with a branch over itself.
    let size = |island: &BTreeMap<_, _>| island.len() + usize::from(!island.is_empty());
    let mut shifts = vec![0];
    islands.iter().for_each(|island| shifts.push(shifts[shifts.len() - 1] + size(island)));
    let place = |landing: Landing| match landing {
        Landing::Target(word) => word + shifts[stretch(word)],
        Landing::Island(island, entry) => gaps[island] + shifts[island] + 1 + entry,
    };
    for branch in branches.iter_mut() {
        let target = place(landing(stretch(branch.word), branch.target));
        *branch = Branch { word: place(Landing::Target(branch.word)), target };
    }
    code.relocations.iter_mut().for_each(|relocation| relocation.word = place(Landing::Target(relocation.word)));

    let jump = Instruction::new(Op::SBranch, &[], &[Operand::Constant(0)]).encode(code.abi.target);
    let jump = jump.expect("every processor has `s_branch`")[0];
    let mut words = Vec::with_capacity(code.words.len() + shifts[gaps.len()]);
    let mut copied = 0;
    for (index, island) in islands.iter().enumerate().filter(|(_, island)| !island.is_empty()) {
        words.extend_from_slice(&code.words[std::mem::replace(&mut copied, gaps[index])..gaps[index]]);
        branches.push(Branch { word: words.len(), target: words.len() + size(island) });
        for (&target, &entry) in island {
            let onward = landing(beyond(index, stretch(target)), target);
            branches.push(Branch { word: place(Landing::Island(index, entry)), target: place(onward) });
        }
        words.resize(words.len() + size(island), jump);
        code.instructions += size(island) as u32;
    }
    words.extend_from_slice(&code.words[copied..]);
    code.words = words;
}
