//! `lanec passes`, `lanec rules` and `lanec targets`.

use crate::{failure::Failure, files};

fn print(lines: impl Iterator<Item = String>) -> Result<(), Failure> {
    files::print(lines.map(|line| line + "\n").collect::<String>().as_bytes())
}

pub fn passes(processor: Option<&str>) -> Result<(), Failure> {
    let passes = lanec::passes(processor).map_err(Failure::usage)?;
    print(passes.iter().map(|pass| format!("{:<22}{:<11}{}", pass.name, pass.stage.name(), pass.summary)))
}

pub fn rules(processor: Option<&str>) -> Result<(), Failure> {
    let mut rules = lanec::rules(processor).map_err(Failure::usage)?;
    for processor in lanec::processors().filter(|_| processor.is_none()) {
        let mut more = lanec::rules(Some(processor)).map_err(Failure::usage)?;
        more.retain(|rule| !rules.contains(rule));
        rules.extend(more);
    }
    print(rules.iter().map(|rule| format!("{:<31} {}", rule.name, rule.summary)))
}

pub fn targets() -> Result<(), Failure> {
    print(lanec::processors().map(str::to_owned))
}
