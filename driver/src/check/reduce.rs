//! Shrinking a case while it still fails.

use super::{Finding, POISON_BYTE};
use lanec_ir::{
    Block, Effects, Function, Inst, Opcode, Operand, Renames, Space, Table, Value,
    generate::Case,
    interpret::{Argument, Outcome},
};
use lanec_opt::DeadCode;
use std::mem::discriminant;

/// One way to make a function smaller.
#[derive(Clone, Copy, Debug)]
enum Cut {
    /// Drops an instruction whose results become 0.
    Drop(Inst),
    /// Drops an instruction whose result becomes this source.
    Bypass(Inst, usize),
    /// Makes a block always go to the target that this source names.
    Jump(Block, usize),
}

/// The smallest case to be found for which `check` gives the same kind of finding as for `case`.
///
/// It cuts instructions, edges and inputs, first many at a time. So that the program stays well defined, it leaves alone
/// how addresses are computed and the barriers round memory that is still read, and it takes no cut after which
/// more poison is stored or unwritten memory shows.
pub fn reduce(case: &Case, check: impl Fn(&Case) -> Result<(), Finding>) -> Case {
    let Err(finding) = check(case) else { return case.clone() };
    let Ok(outcome) = case.interpret(&case.program) else { return case.clone() };
    let (most_poison, showed_fresh_memory) = (poison(&outcome), case.shows_fresh_memory(&outcome));
    let still_fails = |smaller: &Case| {
        let is_as_defined = |outcome: Outcome| {
            poison(&outcome) <= most_poison && (showed_fresh_memory || !smaller.shows_fresh_memory(&outcome))
        };
        check(smaller).is_err_and(|other| is_alike(&finding, &other))
            && smaller.interpret(&smaller.program).is_ok_and(is_as_defined)
    };
    // A cut may make a loop endless.
    let mut case = Case { step_limit: outcome.instructions * 2, ..case.clone() };
    loop {
        let before = size(&case);
        for index in (0..case.program.functions.len()).rev() {
            for list in [jumps, effects, values, bypasses] {
                cut_while_failing(&mut case, index, list, still_fails);
            }
        }
        if size(&case) == before {
            break;
        }
    }
    // A buffer of zeros takes no room in a launch file.
    for index in 0..case.launch.args.len() {
        let mut plainer = case.clone();
        if let Argument::Buffer(data) = &mut plainer.launch.args[index] {
            data.bytes.fill(0);
        }
        case = if plainer.launch != case.launch && still_fails(&plainer) { plainer } else { case };
    }
    case
}

fn size(case: &Case) -> usize {
    case.program.functions.iter().map(Function::size).sum()
}

fn poison(outcome: &Outcome) -> usize {
    let buffers = outcome.args.iter().flatten();
    buffers.map(|buffer| buffer.bytes.windows(2).filter(|pair| *pair == [POISON_BYTE; 2]).count()).sum()
}

/// Whether two findings are of one kind and, numbers aside, start with the same words.
fn is_alike(first: &Finding, second: &Finding) -> bool {
    const TELLING_LETTERS: usize = 40;
    let letters = |finding: &Finding| -> String {
        finding
            .to_string()
            .chars()
            .filter(|letter| letter.is_alphabetic() && !letter.is_ascii_hexdigit())
            .take(TELLING_LETTERS)
            .collect()
    };
    discriminant(first) == discriminant(second)
        && (matches!(first, Finding::Wrong(_)) || letters(first) == letters(second))
}

/// Tries the cuts of `list` in runs that halve in length.
fn cut_while_failing(
    case: &mut Case,
    index: usize,
    list: fn(&Function) -> Vec<Cut>,
    still_fails: impl Fn(&Case) -> bool,
) {
    let mut cuts = list(&case.program.functions[index]);
    let mut length = cuts.len().div_ceil(2);
    while length > 0 {
        let mut start = 0;
        while start < cuts.len() {
            let mut smaller = case.clone();
            apply(&mut smaller.program.functions[index], &cuts[start..cuts.len().min(start + length)]);
            if still_fails(&smaller) {
                *case = smaller;
                cuts = list(&case.program.functions[index]);
            } else {
                start += length;
            }
        }
        length /= 2;
    }
}

fn jumps(func: &Function) -> Vec<Cut> {
    let of_block = |block| {
        let sources = func.sources(func.terminator(block));
        let is_forward = move |&index: &usize| sources[index].as_block().is_some_and(|target| target > block);
        (1..sources.len()).filter(is_forward).map(move |index| Cut::Jump(block, index))
    };
    func.blocks().flat_map(of_block).collect()
}

fn effects(func: &Function) -> Vec<Cut> {
    let accesses = |inst| func.accesses_of(inst).iter().map(|access| access.space);
    let reads_local = func.all_insts().any(|inst| {
        func.opcode(inst) != Opcode::FENCE
            && func.effects(inst).contains(Effects::READS)
            && accesses(inst).next_back().is_some_and(|read| read.may_overlap(Space::LOCAL))
    });
    let may_go = |&inst: &Inst| match func.opcode(inst) {
        Opcode::PARAMS => false,
        Opcode::BARRIER | Opcode::FENCE => !reads_local,
        _ => func.effects(inst).must_stay() && !func.effects(inst).contains(Effects::TERMINATOR),
    };
    func.all_insts().filter(may_go).map(Cut::Drop).collect()
}

/// The instructions without effects that play no part in an address, the last first.
fn free_insts(func: &Function) -> Vec<Inst> {
    let mut in_address = Table::<Value, bool>::filled(func.value_bound(), false);
    let mut insts: Vec<Inst> = func.all_insts().collect();
    insts.reverse();
    insts.retain(|&inst| {
        let is_bound =
            |result: &Operand| result.ty().is_pointer() || result.as_value().is_some_and(|value| in_address[value]);
        let (is_bound, is_mask) =
            (func.results(inst).iter().any(is_bound), matches!(func.opcode(inst), Opcode::AND | Opcode::UREM));
        if is_bound && !is_mask {
            func.sources(inst).iter().filter_map(|source| source.as_value()).for_each(|value| in_address[value] = true);
        }
        !is_bound && !func.effects(inst).must_stay()
    });
    insts
}

fn values(func: &Function) -> Vec<Cut> {
    // The tests that keep the bits of a NaN from showing stay too.
    let is_guard = |inst| match *func.sources(inst) {
        [left, right] => func.opcode(inst) == Opcode::FCLASS || func.opcode(inst) == Opcode::FCMP && left == right,
        _ => false,
    };
    free_insts(func).into_iter().filter(|&inst| !is_guard(inst)).map(Cut::Drop).collect()
}

fn bypasses(func: &Function) -> Vec<Cut> {
    let of_inst = |inst| {
        let is_guard = func.opcode(inst) == Opcode::SELECT && func.result(inst).ty().is_float();
        let is_single =
            func.results(inst).len() == 1 && (func.opcode(inst) != Opcode::PHI || func.sources(inst).len() == 1);
        let fits = move |&index: &usize| {
            let source = func.sources(inst)[index];
            is_single && !is_guard && source.is_value() && source.ty() == func.result(inst).ty()
        };
        (0..func.sources(inst).len()).filter(fits).map(move |index| Cut::Bypass(inst, index))
    };
    free_insts(func).into_iter().flat_map(of_inst).collect()
}

fn apply(func: &mut Function, cuts: &[Cut]) {
    let (mut renames, mut dropped) = (Renames::default(), Table::filled(func.inst_bound(), false));
    for &cut in cuts {
        match cut {
            Cut::Drop(inst) | Cut::Bypass(inst, _) if std::mem::replace(&mut dropped[inst], true) => {}
            Cut::Drop(inst) => {
                func.results(inst).iter().for_each(|&result| renames.insert(result, Operand::constant(result.ty(), 0)));
            }
            Cut::Bypass(inst, index) => renames.insert(func.result(inst), func.sources(inst)[index]),
            Cut::Jump(block, index) => {
                let last = func.terminator(block);
                if let Some(&target) = func.sources(last).get(index) {
                    func.rewrite(last, Opcode::JUMP, &[target]);
                    func.update_edges(block);
                }
            }
        }
    }
    for block in func.blocks() {
        func[block].phis.retain(|&phi| !dropped[phi]);
        func[block].insts.retain(|&inst| !dropped[inst]);
    }
    renames.apply_to_all(func);
    func.sort_blocks();
    join_straight_blocks(func);
    DeadCode::default().run(func).expect("the function is generic");
}

fn join_straight_blocks(func: &mut Function) {
    for block in func.blocks().rev() {
        if let [edge] = *func.preds(block)
            && func.opcode(func.terminator(edge.block)) == Opcode::JUMP
            && func[block].phis.is_empty()
        {
            func.remove_edge(lanec_ir::Graph::Linear, edge.block, block);
            func.move_successors(block, edge.block);
            func[edge.block].insts.pop();
            let insts = std::mem::take(&mut func[block].insts);
            func[edge.block].insts.extend(insts);
        }
    }
    func.sort_blocks();
}
