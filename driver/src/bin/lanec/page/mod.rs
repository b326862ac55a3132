//! `--html`: one self-contained page that shows each function after each pass.

mod ranges;

use crate::report;
use lanec::{
    Event, Observer, Options, Output,
    ir::{EntityRef, Function, Inst, Symbol, text::FunctionText},
};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::{Arc, Mutex},
};

/// One function's way through the passes.
#[derive(Debug, Default)]
struct History {
    name: String,
    /// Each distinct line once, since most outlast many passes.
    lines: HashMap<String, usize>,
    snapshots: Vec<Value>,
}

impl History {
    fn add(&mut self, Event { pass, function: func, module, time, .. }: Event) {
        self.name.clone_from(&module[func.symbol].name);
        let text = func.display_as_numbered(module);
        let block = |block: lanec::ir::Block| {
            let lines: Vec<_> = func[block].phis_and_insts().map(|inst| self.line(&text, inst)).collect();
            let successors: Vec<_> = func.succs(block).iter().map(|edge| edge.block.index()).collect();
            json!({ "lines": lines, "successors": successors })
        };
        let blocks: Vec<_> = func.blocks().map(block).collect();
        let (micros, stage) = (time.as_secs_f64() * 1e6, func.stage.name());
        self.snapshots.push(json!({ "pass": pass, "micros": micros, "stage": stage, "blocks": blocks, "banks": banks(func), "ranges": ranges::of(func) }));
    }

    fn line(&mut self, text: &FunctionText, inst: Inst) -> usize {
        let next = self.lines.len();
        *self.lines.entry(text.inst(inst).to_string()).or_insert(next)
    }

    fn to_json(&self, output: &Output) -> Value {
        let mut lines = vec![""; self.lines.len()];
        self.lines.iter().for_each(|(line, &index)| lines[index] = line);
        let figures = output.functions.iter().find(|function| function.name == self.name).map(report::entry);
        json!({ "name": self.name, "lines": lines, "snapshots": self.snapshots, "figures": figures, "groups": groups(&output.bytes, &self.name) })
    }
}

fn banks(func: &Function) -> Vec<&'static str> {
    func.isa.banks.iter().map(|bank| bank.name).collect()
}

/// The ALU groups of a kernel in an R600 object, each as the text in its slots X, Y, Z, W and T.
#[cfg(feature = "r600")]
fn groups(object: &[u8], name: &str) -> Option<Vec<[String; 5]>> {
    let object = lanec_r600_isa::Object::parse(object).ok()?;
    let program = object.kernels.iter().find(|kernel| kernel.name == name)?.decode(&object.linked_text().ok()?).ok()?;
    let row = |group: &lanec_r600_isa::Group| {
        let (mut row, mut next) = (<[String; 5]>::default(), 0);
        // Operations come in the order of their slots, and one whose own slot is taken goes to the last.
        for alu in &group.operations {
            let is_transcendental = alu.op.unit(object.processor) == lanec_r600_isa::Unit::Trans;
            let slot =
                if is_transcendental || (alu.channel as usize) < next { row.len() - 1 } else { alu.channel as usize };
            (row[slot], next) = (alu.display(&group.literals).to_string(), slot + 1);
        }
        row
    };
    Some(program.statements.iter().flat_map(|statement| &statement.groups).map(row).collect())
}

#[cfg(not(feature = "r600"))]
fn groups(_: &[u8], _: &str) -> Option<Vec<[String; 5]>> {
    None
}

/// Keeps what each pass leaves.
#[derive(Debug, Default)]
pub struct Recorder(Arc<Mutex<BTreeMap<Symbol, History>>>);

impl Recorder {
    /// Adds itself to the observer of `options`.
    pub fn attach(options: &mut Options) -> Self {
        let (recorder, earlier) = (Self::default(), options.observer.take());
        let histories = recorder.0.clone();
        options.observer = Some(Observer::new(move |event| {
            earlier.iter().for_each(|earlier| earlier.observe(event));
            if let Ok(mut histories) = histories.lock() {
                histories.entry(event.function.symbol).or_default().add(event);
            }
        }));
        recorder
    }

    pub fn page(&self, input: &Path, output: &Output) -> String {
        let histories = self.0.lock().expect("no thread is left that could hold it");
        let functions: Vec<_> = histories.values().map(|history| history.to_json(output)).collect();
        // Without a `<`, nothing in the data can end its element.
        let data =
            json!({ "input": input.to_string_lossy(), "functions": functions }).to_string().replace('<', "\\u003c");
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            data = data,
            script = include_str!("page.js")
        )
    }
}
