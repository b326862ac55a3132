//! Hand-built programs that stand at the edge of each hardware rule, on one side or the other.

mod clauses;
mod groups;
mod stack;

use lanec_launch::{Argument, Data, Launch};
use lanec_r600_isa::{
    Alu, AluClause, AluOp, Channel, ClauseOp, Config, Control, Fetch, Flow, FlowOp, Gpr, Kernel, Object, Processor,
    Select, Source, Window,
};
use lanec_r600_sim::{Error, Fault, Rule, Simulator};

/// A control-flow word with its clause.
enum Word {
    Alu(ClauseOp, Vec<Vec<Alu>>),
    Fetch(Vec<Fetch>),
    Control(Control),
}

fn flow(op: FlowOp, address: u32, pops: u8) -> Word {
    Word::Control(Control::Flow(Flow { address, pops, ..Flow::new(op) }))
}

fn clause(groups: Vec<Vec<Alu>>) -> Word {
    Word::Alu(ClauseOp::Plain, groups)
}

fn gpr(number: u8, channel: Channel) -> Source {
    Source::new(Select::Gpr(Gpr(number)), channel)
}

fn special(select: Select) -> Source {
    Source::new(select, Channel::X)
}

/// An operation that writes `channel` of T2.
fn op(op: AluOp, channel: Channel, sources: &[Source]) -> Alu {
    Alu { write: true, ..Alu::new(op, Gpr(2), channel, sources) }
}

fn silent(op: AluOp, sources: &[Source]) -> Alu {
    Alu::new(op, Gpr(0), Channel::X, sources)
}

const CONFIG: Config = Config {
    kind: lanec_r600_isa::ShaderKind::Compute,
    gprs: 8,
    stack: 1,
    kills: false,
    lds_dwords: 4,
    scratch_dwords: 4,
};

fn assemble(processor: Processor, config: Config, words: &[Word]) -> Object {
    let start = (words.len() + 1).next_multiple_of(2);
    let (mut controls, mut clauses) = (Vec::new(), Vec::new());
    for word in words {
        clauses.resize(clauses.len().next_multiple_of(2), 0);
        let address = (start + clauses.len()) as u32;
        let control = match word {
            Word::Control(control) => *control,
            Word::Fetch(fetches) => {
                clauses.extend(fetches.iter().flat_map(|fetch| fetch.encode(processor)));
                Control::Flow(Flow { address, count: fetches.len() as u8 - 1, ..Flow::new(FlowOp::TextureClause) })
            }
            Word::Alu(op, groups) => {
                for group in groups {
                    let closed = |(index, alu): (usize, &Alu)| Alu { last: index + 1 == group.len(), ..*alu }.encode();
                    clauses.extend(group.iter().enumerate().map(closed));
                }
                let windows = [Window { buffer: 0, line: 0, lines: 1 }, Window::default()];
                Control::Alu(AluClause { op: *op, address, words: groups.concat().len() as u8, windows })
            }
        };
        controls.push(control.encode(false));
    }
    let is_cayman = processor == Processor::Cayman;
    controls.push(Control::Flow(Flow::new(if is_cayman { FlowOp::End } else { FlowOp::Nop })).encode(!is_cayman));
    controls.resize(start, 0);
    let mut object = Object::new(processor);
    object.text = controls.iter().chain(&clauses).flat_map(|word| word.to_le_bytes()).collect();
    object.kernels.push(Kernel { name: "k".into(), offset: 0, size: object.text.len() as u32, config });
    object
}

/// The rule that a program breaks when four lanes run it, if any.
fn broken_with(processor: Processor, config: Config, words: &[Word]) -> Option<Rule> {
    let launch = Launch::linear("k", 1, 4, vec![Argument::Buffer(Data::from_words([0; 4]))]);
    match (Simulator { strict: true, ..Simulator::default() }).run(&assemble(processor, config, words), &launch) {
        Ok(_) => None,
        Err(Error::Fault { fault: Fault::Broken(rule, _), .. }) => Some(rule),
        Err(other) => panic!("{other}"),
    }
}

fn broken(words: &[Word]) -> Option<Rule> {
    broken_with(Processor::Redwood, CONFIG, words)
}
