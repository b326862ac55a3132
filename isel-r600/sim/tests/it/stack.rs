//! The branch stack.

use lanec_r600_isa::Processor::{Cayman, Cypress, Redwood};

use crate::*;

fn test_all(op: ClauseOp) -> Word {
    Word::Alu(op, vec![vec![Alu { update_mask: true, ..silent(AluOp::PredSetEInt, &[special(Select::Zero); 2]) }]])
}

/// `depth` pushes, the last of them by `innermost`, and their pops.
fn nest(depth: u32, innermost: Word) -> Vec<Word> {
    let pushes = (1..depth).map(|next| flow(FlowOp::Push, next, 0));
    pushes.chain([innermost, flow(FlowOp::Pop, 0, depth as u8)]).collect()
}

#[test]
fn v21_pushes_and_pops_match() {
    assert_eq!(broken(&nest(1, test_all(ClauseOp::PushBefore))), None);
    assert_eq!(broken(&[test_all(ClauseOp::PushBefore)]), Some(Rule::Stack));
    assert_eq!(broken(&[flow(FlowOp::Pop, 1, 1)]), Some(Rule::Stack));
}

#[test]
fn v22_a_loop_names_its_ends() {
    let run = |start, exit, end| {
        broken(&[flow(FlowOp::LoopStart, start, 0), flow(FlowOp::LoopBreak, exit, 0), flow(FlowOp::LoopEnd, end, 0)])
    };
    assert_eq!(run(3, 2, 1), None);
    assert_eq!([run(2, 2, 1), run(3, 3, 1), run(3, 2, 0)], [Some(Rule::Stack); 3]);
}

#[test]
fn v23_the_stack_stays_within_its_declared_size() {
    let run = |processor, depth| broken_with(processor, CONFIG, &nest(depth, flow(FlowOp::Push, depth, 0)));
    assert_eq!([run(Cypress, 3), run(Cypress, 4)], [None, Some(Rule::Stack)]);
    assert_eq!([run(Cayman, 2), run(Cayman, 3)], [None, Some(Rule::Stack)]);
}

#[test]
fn v24_redwood_cannot_push_before_a_clause_at_some_depths() {
    let run = |processor, depth| {
        broken_with(processor, Config { stack: 2, ..CONFIG }, &nest(depth, test_all(ClauseOp::PushBefore)))
    };
    assert_eq!([run(Redwood, 2), run(Redwood, 3), run(Cypress, 3)], [None, Some(Rule::Stack), None]);
}

#[test]
fn v25_cayman_cannot_push_before_a_clause_in_two_loops() {
    let words = [
        flow(FlowOp::LoopStart, 8, 0),
        flow(FlowOp::LoopStart, 6, 0),
        test_all(ClauseOp::PushBefore),
        flow(FlowOp::Pop, 4, 1),
        flow(FlowOp::LoopBreak, 5, 0),
        flow(FlowOp::LoopEnd, 2, 0),
        flow(FlowOp::LoopBreak, 7, 0),
        flow(FlowOp::LoopEnd, 1, 0),
    ];
    let run = |processor| broken_with(processor, Config { stack: 3, ..CONFIG }, &words);
    assert_eq!([run(Cypress), run(Cayman)], [None, Some(Rule::Stack)]);
}
