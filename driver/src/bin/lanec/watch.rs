//! `--print-after` and `--time-passes`.

use crate::{arguments::Watch, failure::Failure, files};
use lanec::{Event, Observer, Options};
use std::{
    fmt::Write as _,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

/// One place in the pass table, summed over all functions.
#[derive(Debug)]
struct Row {
    pass: &'static str,
    time: Duration,
    instructions: usize,
}

#[derive(Debug, Default)]
struct Table {
    rows: Vec<Row>,
    /// The row after the one that was last added to. A name may stand in several.
    next: usize,
}

impl Table {
    fn add(&mut self, event: Event) {
        let mut order =
            (self.next..self.rows.len()).chain((0..self.next).filter(|_| matches!(event.pass, "read" | "inline")));
        let index = order.find(|&index| self.rows[index].pass == event.pass).unwrap_or_else(|| {
            self.rows.push(Row { pass: event.pass, time: Duration::ZERO, instructions: 0 });
            self.rows.len() - 1
        });
        self.rows[index].time += event.time;
        self.rows[index].instructions += event.function.size();
        self.next = index + 1;
    }
}

/// What has been seen of the passes.
#[derive(Debug)]
pub struct Watcher {
    table: Option<Arc<Mutex<Table>>>,
    start: Instant,
}

impl Watcher {
    /// Makes `options` report what `watch` asks for. That needs the functions one after another.
    pub fn attach(watch: &Watch, options: &mut Options) -> Result<Self, Failure> {
        watch.print_after.iter().try_for_each(|name| check_name(name))?;
        let table = watch.time_passes.then(Arc::<Mutex<Table>>::default);
        options.verify_each = watch.verify_each;
        if watch.time_passes || !watch.print_after.is_empty() {
            let (table, passes, only) = (table.clone(), watch.print_after.clone(), watch.print_function.clone());
            options.threads = 1;
            options.observer = Some(Observer::new(move |event| {
                if let Some(mut table) = table.as_ref().and_then(|table| table.lock().ok()) {
                    table.add(event);
                }
                let is_chosen = only.as_ref().is_none_or(|name| *name == event.module[event.function.symbol].name);
                if is_chosen && passes.iter().any(|pass| pass == event.pass || pass == "all") {
                    files::note(&format!("; after {}\n{}\n", event.pass, event.function.display(event.module)));
                }
            }));
        }
        Ok(Self { table, start: Instant::now() })
    }

    pub fn report(&self) {
        let Some(table) = self.table.as_ref().and_then(|table| table.lock().ok()) else { return };
        let total = self.start.elapsed();
        let mut text = format!("{:<24}{:>12}{:>8}{:>14}\n", "pass", "time", "share", "instructions");
        let mut line = |name: &str, time: Duration, instructions: &str| {
            let (micros, share) = (time.as_secs_f64() * 1e6, 100.0 * time.div_duration_f64(total));
            let _ =
                writeln!(text, "{}", format!("{name:<24}{micros:>9.0} us{share:>7.1}%{instructions:>14}").trim_end());
        };
        table.rows.iter().for_each(|row| line(row.pass, row.time, &row.instructions.to_string()));
        line("(module and files)", total.saturating_sub(table.rows.iter().map(|row| row.time).sum()), "");
        line("total", total, "");
        files::note(&text);
    }
}

/// Checks that some target has a pass called `name`. Which target counts may only be known from the input.
fn check_name(name: &str) -> Result<(), Failure> {
    let tables = lanec::processors().map(Some).chain([None]).filter_map(|processor| lanec::passes(processor).ok());
    let names: Vec<_> = tables.flatten().map(|pass| pass.name).chain(["all", "read", "encode"]).collect();
    if names.contains(&name) { Ok(()) } else { Err(Failure::usage(lanec::Error::unknown_name("pass", name, names))) }
}
