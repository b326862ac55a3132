//! Edge editing, dominators and loops.

use crate::text::function;
use arbtest::arbitrary::{Result, Unstructured};
use expect_test::{Expect, expect};
use lanec_ir::{
    Block, Builder, EntityRef, Function, Graph, Opcode, Operand, Type,
    analysis::{Dominators, Loops},
    verify,
};

fn check(edit: impl FnOnce(&mut Function, [Block; 4]), expected: Expect) {
    let body = "switch %x, join, 1:i32, a, 2:i32, join, 3:i32, b
        a:\n jump join
        b:\n jump join
        join:\n %y:i32 = phi entry: 0:i32, a: 1:i32, b: 2:i32\n return";
    let mut program = function(body).unwrap();
    let func = &mut program.functions[0];
    edit(func, std::array::from_fn(Block::new));
    func.sort_blocks();
    verify(func, &program.module).unwrap();
    let text = func.display(&program.module).to_string();
    expected.assert_eq(&text.lines().skip(3).map(str::trim).collect::<Vec<_>>().join(" | "));
}

#[test]
fn p2_a_new_predecessor_takes_over_phi_inputs() {
    check(
        |func, [entry, ..]| {
            let tail = func.split_block(entry, 1);
            Builder::new(func, entry).jump(tail);
        },
        expect![
            "jump b1 | b1: | switch %0, b4, 1:i32, b2, 2:i32, b4, 3:i32, b3 | b2: | jump b4 | b3: | jump b4 | b4: | %2:i32 = phi b1: 0:i32, b2: 1:i32, b3: 2:i32 | return | }"
        ],
    );
}

#[test]
fn p3_a_removed_edge_takes_its_phi_inputs_along() {
    check(
        |func, [entry, a, b, _]| {
            func.redirect(entry, a, b);
        },
        expect![
            "switch %0, b2, 1:i32, b1, 2:i32, b2, 3:i32, b1 | b1: | jump b2 | b2: | %2:i32 = phi b0: 0:i32, b1: 2:i32 | return | }"
        ],
    );
}

#[test]
fn p4_several_cases_are_one_edge_to_split() {
    check(
        |func, _| func.split_critical_edges(),
        expect![
            "switch %0, b2, 1:i32, b1, 2:i32, b2, 3:i32, b3 | b1: | jump b4 | b2: | jump b4 | b3: | jump b4 | b4: | %2:i32 = phi b1: 1:i32, b2: 0:i32, b3: 2:i32 | return | }"
        ],
    );
}

#[test]
fn a_phi_that_shrinks_and_grows_again_takes_no_more_room() {
    let body = "switch %x, join, 1:i32, a\n a:\n jump join\n join:\n %y:i32 = phi entry: 0:i32, a: 1:i32\n return";
    let mut func = function(body).unwrap().functions.remove(0);
    let [_, a, join] = std::array::from_fn(Block::new);
    let phi = func[join].phis[0];
    let room = func.sources(phi).as_ptr_range();
    func.remove_edge(Graph::Linear, a, join);
    func.add_edge(Graph::Linear, a, join);
    assert_eq!(func.sources(phi).as_ptr_range(), room);
    assert_eq!(func.sources(phi), [Operand::i32(0), Operand::undef(Type::I32)]);
}

fn random_graph(u: &mut Unstructured<'_>) -> Result<Function> {
    let mut func = Function::default();
    let count = u.int_in_range(2..=12)?;
    let blocks: Vec<Block> = (0..count).map(|_| func.new_block()).collect();
    for &block in &blocks {
        let mut sources = vec![Operand::i32(0)];
        for case in 0..u.int_in_range(1..=3)? {
            sources.extend((case > 0).then_some(Operand::int(Type::I32, case)));
            sources.push(Operand::block(*u.choose(&blocks[1..])?));
        }
        Builder::new(&mut func, block).terminate(Opcode::SWITCH, &sources);
    }
    func.sort_blocks();
    Ok(func)
}

/// Whether a path leads from `from` to `to` without touching `avoided`.
fn reaches(func: &Function, from: Block, to: Block, avoided: Block) -> bool {
    let (mut seen, mut stack) = (vec![avoided], vec![from]);
    while let Some(block) = stack.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            stack.extend(func.succs(block).iter().map(|edge| edge.block));
        }
    }
    seen[1..].contains(&to)
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    let (mut dominators, mut loops) = (Dominators::default(), Loops::default());
    for seed in 0..300 {
        arbtest::arbtest(|u| {
            let func = random_graph(u)?;
            dominators.compute(&func, Graph::Linear);
            loops.compute(&func, Graph::Linear, &dominators);
            for upper in func.blocks() {
                let latches = || func.preds(upper).iter().filter(|edge| dominators.dominates(upper, edge.block));
                assert_eq!(loops.headed_by(upper).is_some(), latches().next().is_some());
                for lower in func.blocks() {
                    assert_eq!(dominators.dominates(upper, lower), !reaches(&func, Block::ENTRY, lower, upper));
                    assert_eq!(dominators.subtree(upper).contains(&lower), dominators.dominates(upper, lower));
                    if let Some(headed) = loops.headed_by(upper) {
                        let inside = lower == upper || latches().any(|edge| reaches(&func, lower, edge.block, upper));
                        assert_eq!(loops.contains(headed, lower), inside);
                    }
                }
            }
            Ok(())
        })
        .seed(seed << 32 | 256);
    }
}
