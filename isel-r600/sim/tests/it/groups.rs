//! Slots and read ports.

use lanec_r600_isa::AluOp::*;
use lanec_r600_isa::Channel::{W, X, Y, Z};

use crate::*;

fn one_group(group: Vec<Alu>) -> Option<Rule> {
    broken(&[clause(vec![group])])
}

fn on_cayman(group: Vec<Alu>) -> Option<Rule> {
    broken_with(Processor::Cayman, CONFIG, &[clause(vec![group])])
}

fn mov(channel: Channel) -> Alu {
    op(Mov, channel, &[special(Select::Zero)])
}

fn elsewhere(alu: Alu) -> Alu {
    Alu { gpr: Gpr(3), ..alu }
}

#[test]
fn v10_a_group_has_five_slots_or_four() {
    let five = vec![mov(X), mov(Y), mov(Z), mov(W), elsewhere(mov(W))];
    assert_eq!(one_group(five.clone()), None);
    assert_eq!(one_group([&five[..], &[elsewhere(mov(X))]].concat()), Some(Rule::Group));
    assert_eq!(on_cayman(five[..4].to_vec()), None);
    assert_eq!(on_cayman(five), Some(Rule::Group));
}

#[test]
fn v10_a_channel_is_written_once_and_ar_is_not_set_and_used_at_once() {
    assert_eq!(one_group(vec![mov(X), mov(X)]), Some(Rule::Group));
    let (set, indexed) = (silent(Mova, &[special(Select::Zero)]), Alu { indexed: true, ..mov(Y) });
    assert_eq!(broken(&[clause(vec![vec![set], vec![indexed]])]), None);
    assert_eq!(one_group(vec![set, indexed]), Some(Rule::Group));
}

#[test]
fn v11_slot_classes() {
    let source = [gpr(0, X); 3];
    assert_eq!(one_group(vec![mov(X), elsewhere(op(Recip, X, &source))]), None);
    assert_eq!(one_group(vec![op(Recip, X, &source), op(Sqrt, Y, &source)]), Some(Rule::Group));
    assert_eq!(one_group(vec![mov(X), elsewhere(op(Bcnt, X, &source))]), Some(Rule::Group));
    assert_eq!(one_group(vec![op(Fma, X, &source)]), Some(Rule::Group));
}

#[test]
fn v7_replicas_fill_their_slots_and_agree() {
    let replicas =
        |code, count| Channel::ALL[..count].iter().map(|&slot| op(code, slot, &[gpr(0, X); 2])).collect::<Vec<_>>();
    assert_eq!(on_cayman(replicas(Recip, 3)), None);
    assert_eq!(on_cayman(replicas(Recip, 2)), Some(Rule::Group));
    assert_eq!(on_cayman(replicas(MulLoInt, 4)), None);
    assert_eq!(on_cayman(replicas(MulLoInt, 3)), Some(Rule::Group));
    assert_eq!(on_cayman([replicas(Recip, 2), vec![op(Recip, Z, &[gpr(0, Y)])]].concat()), Some(Rule::Group));
}

#[test]
fn v12_each_cycle_fetches_one_register_for_each_channel() {
    let read = |slot, number, bank_swizzle| Alu { bank_swizzle, ..op(Mov, slot, &[gpr(number, X)]) };
    assert_eq!(one_group(vec![read(X, 0, 0), read(Y, 1, 2), read(Z, 3, 4), read(W, 0, 0)]), None);
    assert_eq!(one_group(vec![read(X, 0, 0), read(Y, 1, 0)]), Some(Rule::Port));
    let square = op(Add, X, &[gpr(0, X); 2]);
    assert_eq!(one_group(vec![square, read(Y, 1, 2)]), None);
}

#[test]
fn v13_constants_in_t_take_its_first_cycles() {
    let (one, register) = (special(Select::One), gpr(0, X));
    let in_t = |sources: [Source; 3], bank_swizzle| {
        one_group(vec![mov(X), Alu { bank_swizzle, ..elsewhere(op(MulAdd, X, &sources)) }])
    };
    assert_eq!(in_t([register, one, one], 0), None);
    assert_eq!(in_t([register, one, one], 1), Some(Rule::Port));
    assert_eq!(in_t([one, one, one], 0), Some(Rule::Port));
}

#[test]
fn v14_a_group_reads_two_half_constants() {
    let constant = |index, channel| Source::new(Select::Constant { window: 0, index }, channel);
    assert_eq!(one_group(vec![op(MulAdd, X, &[constant(0, X), constant(0, Y), constant(1, W)])]), None);
    assert_eq!(one_group(vec![op(MulAdd, X, &[constant(0, X), constant(0, Z), constant(1, W)])]), Some(Rule::Port));
}

#[test]
fn v16_forwarding_reaches_one_group_of_one_clause() {
    let forward = |channel| vec![op(Mov, X, &[Source::new(Select::PreviousVector, channel)])];
    assert_eq!(broken(&[clause(vec![vec![mov(Y)], forward(Y)])]), None);
    assert_eq!(broken(&[clause(vec![vec![mov(Y)], forward(Z)])]), Some(Rule::Forwarding));
    assert_eq!(broken(&[clause(vec![vec![mov(Y)]]), clause(vec![forward(Y)])]), Some(Rule::Forwarding));
}
