//! What a clause may hold, and what survives it.

use lanec_r600_isa::AluOp::*;
use lanec_r600_isa::Channel::{X, Y};
use lanec_r600_isa::{BufferFetch, Component, Format, ScratchRead, ScratchWrite, resource};

use crate::*;

fn zero(channel: Channel) -> Alu {
    op(Mov, channel, &[special(Select::Zero)])
}

#[test]
fn v9_an_lds_result_is_popped_once_in_its_clause() {
    let (read, pop) =
        (|| vec![silent(LdsReadRet, &[special(Select::Zero)])], || vec![op(Mov, X, &[special(Select::PopA)])]);
    assert_eq!(broken(&[clause(vec![read(), read(), pop(), pop()])]), None);
    assert_eq!(broken(&[clause(vec![read(), pop(), pop()])]), Some(Rule::Clause));
    assert_eq!(broken(&[clause(vec![read()]), clause(vec![pop()])]), Some(Rule::Clause));
    assert_eq!(broken(&[clause(vec![read(), vec![Alu { bank_swizzle: 2, ..pop()[0] }]])]), Some(Rule::Port));
}

#[test]
fn v17_constants_lie_in_locked_lines() {
    let read =
        |window, index| broken(&[clause(vec![vec![op(Mov, X, &[special(Select::Constant { window, index })])]])]);
    assert_eq!([read(0, 2), read(0, 16), read(1, 0)], [None, Some(Rule::Clause), Some(Rule::Clause)]);
}

#[test]
fn v18_a_barrier_ends_its_clause_and_ar_does_not_survive_one() {
    let barrier = || vec![silent(GroupBarrier, &[])];
    assert_eq!(broken(&[clause(vec![vec![zero(X)], barrier()])]), None);
    assert_eq!(broken(&[clause(vec![barrier(), vec![zero(X)]])]), Some(Rule::Clause));
    let (set, indexed) = (silent(Mova, &[special(Select::Zero)]), Alu { indexed: true, ..zero(Y) });
    assert_eq!(broken(&[clause(vec![vec![set]]), clause(vec![vec![indexed]])]), Some(Rule::Clause));
}

#[test]
fn v19_a_fetch_clause_has_sixteen_independent_fetches() {
    let fetch = |to| {
        let (buffer, format) = (resource::ARGUMENT_BUFFER, Format { bytes: 4, count: 1 });
        let swizzle = [Component::Masked, Component::Channel(X), Component::Masked, Component::Masked];
        Fetch::Buffer(BufferFetch {
            buffer,
            address: Gpr(2),
            address_channel: X,
            offset: 0,
            format,
            gpr: Gpr(to),
            swizzle,
        })
    };
    let run = |fetches| broken(&[clause(vec![vec![zero(X)]]), Word::Fetch(fetches)]);
    assert_eq!(run(vec![fetch(3); 16]), None);
    assert_eq!(run(vec![fetch(3); 17]), Some(Rule::Clause));
    assert_eq!(run(vec![fetch(3), fetch(2)]), None);
    assert_eq!(run(vec![fetch(2), fetch(3)]), Some(Rule::Clause));
}

#[test]
fn v20_registers_are_declared_or_temporary() {
    let write = |number| vec![Alu { gpr: Gpr(number), ..zero(X) }];
    let read = |number| vec![op(Mov, Y, &[gpr(number, X)])];
    assert_eq!(broken(&[clause(vec![write(CONFIG.gprs - 1)])]), None);
    assert_eq!(broken(&[clause(vec![write(CONFIG.gprs)])]), Some(Rule::Register));
    assert_eq!(broken(&[clause(vec![write(124), read(124)])]), None);
    let apart = [clause(vec![write(124)]), clause(vec![read(124)])];
    assert_eq!(broken(&apart), Some(Rule::Clause));
    assert_eq!(broken_with(Processor::Redwood, Config { gprs: 128, ..CONFIG }, &apart), None);
}

#[test]
fn scratch_memory_is_read_after_a_wait() {
    let write =
        || Word::Control(Control::Scratch(ScratchWrite { base: 0, index: None, limit: 0, data: Gpr(0), mask: 1 }));
    let read = || {
        Word::Fetch(vec![Fetch::Scratch(ScratchRead {
            base: 0,
            index: None,
            limit: 0,
            gpr: Gpr(2),
            swizzle: Component::IDENTITY,
        })])
    };
    assert_eq!(broken(&[write(), flow(FlowOp::WaitAck, 0, 0), read()]), None);
    assert_eq!(broken(&[write(), read()]), Some(Rule::Wait));
}
