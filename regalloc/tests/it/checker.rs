//! The checker refuses each kind of wrong allocation.

use crate::toy::{Toy, parse, toy};
use lanec_ir::{BankId, Block, Function, Opcode, Operand, Origin, Reg, Stage};
use lanec_regalloc::check;

/// `source` with its value operands in these units, in the order in which they are written.
fn assigned(source: &str, units: &[u16]) -> [Function; 2] {
    let before = parse(source).functions.remove(0);
    let (mut after, mut units) = (before.clone(), units.iter());
    let mut assign = |operand: &mut Operand| {
        if operand.is_value() {
            *operand = operand.with_reg(Reg::new(BankId(0), *units.next().unwrap()));
        }
    };
    for inst in before.all_insts() {
        after.results_mut(inst).iter_mut().for_each(&mut assign);
        after.sources_mut(inst).iter_mut().for_each(&mut assign);
    }
    after.stage = Stage::Allocated;
    [before, after]
}

#[test]
fn each_fault_is_named() {
    const LOOP: &str = "b0:\n%a:w = op\njump b1\nb1:\nop %a\n%b:w = op\nfork b1, b2\nb2:";
    const PHI: &str = "b0:\n%a:w = op\njump b1\nb1:\n%i:w = phi b0: %a, b1: %j\n%j:w = op %i\nfork b1, b2\nb2:";
    let cases: [(&str, &[u16], &[u16], &str); 12] = [
        ("%a:w = op\n%b:w = op\nop %a", &[0, 1, 0], &[0, 0, 0], "does not hold its value"),
        ("%p:pair = op\n%b:w = op\nop %p", &[0, 2, 0], &[0, 1, 0], "does not hold its value"),
        ("%a:w = op\ncall[writes clobber=$r0.2] ()\nop %a", &[2, 2], &[1, 1], "does not hold its value"),
        (LOOP, &[0, 0, 1], &[0, 0, 0], "does not hold its value"),
        (PHI, &[0, 1, 0, 2, 2, 1], &[0, 1, 0, 1, 2, 1], "does not hold its value"),
        ("%a:w$r1[fixed] = op", &[1], &[0], "not in its fixed register"),
        ("%p:pair = op", &[2], &[1], "outside its class"),
        ("%a:w = op", &[3], &[4], "does not allow"),
        ("%a:w, %b:w = op", &[0, 1], &[0, 0], "two results overlap"),
        ("%a:w = op\n%b:w[tied=0] = op %a", &[0, 0, 0], &[0, 1, 0], "tied to"),
        ("%a:w = op\n%b:w[early] = op %a", &[0, 1, 0], &[0, 0, 0], "early result overlaps"),
        ("%a:w = op\n%b:w = op %a[late]", &[0, 1, 0], &[0, 0, 0], "overlaps a late source"),
    ];
    for (source, right, wrong, fault) in cases {
        let [right, wrong] = [right, wrong].map(|units| assigned(&format!("{source}\nreturn"), units));
        check(&right[0], &right[1], &toy(4)).unwrap();
        let message = check(&wrong[0], &wrong[1], &toy(4)).unwrap_err().to_string();
        assert!(message.contains(fault), "{source}: {message}");
    }
}

#[test]
fn what_a_masked_loop_has_moved_may_not_be_read_after_it() {
    let [before, mut after] = assigned("b0:\n%a:w = op\njump b1\nb1:\nfork b1, b2\nb2:\nreturn %a", &[0, 1]);
    let [to, from] = [1, 0]
        .map(|unit| Operand::register(after.result(after[Block::ENTRY].insts[0]).ty(), Reg::new(BankId(0), unit)));
    let copy = after.new_inst(Opcode::COPY, &[to], &[from], Origin::UNKNOWN);
    after[Block::from_u32(1)].insts.insert(0, copy);
    check(&before, &after, &toy(4)).unwrap();
    let error = check(&before, &after, &Toy { masks_loops: true, ..toy(4) }).unwrap_err();
    assert!(error.to_string().contains("while some lanes were inactive"), "{error}");
}
