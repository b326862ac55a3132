//! `--stats` and `--remarks`.

use crate::files;
use lanec::{Figure, FunctionStatistics};
use serde_json::{Map, Value, json};

pub fn statistics(functions: &[FunctionStatistics]) -> String {
    format!("{:#}\n", json!({ "functions": functions.iter().map(entry).collect::<Vec<_>>() }))
}

pub fn entry(function: &FunctionStatistics) -> Map<String, Value> {
    let figures = function.figures.iter().map(|(name, figure)| match figure {
        Figure::Number(number) => (*name, json!(number)),
        Figure::Text(text) => (*name, json!(text)),
        Figure::Remarks(remarks) => (*name, json!(remarks)),
    });
    // The generic combiner and a target's may each have a rule of one name.
    let mut rules = std::collections::BTreeMap::<_, u64>::new();
    function.rules.iter().for_each(|rule| *rules.entry(rule.name).or_default() += rule.fired);
    let entries = figures.chain([("name", json!(function.name)), ("rules", json!(rules))]);
    entries.map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn remarks(functions: &[FunctionStatistics]) {
    for function in functions {
        for (_, figure) in &function.figures {
            if let Figure::Remarks(remarks) = figure {
                remarks.iter().for_each(|remark| files::note(&format!("{}: {remark}\n", function.name)));
            }
        }
    }
}
