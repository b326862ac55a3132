//! `--stats` and `--remarks`.

use crate::{failure, files};
use lanec::{Figure, FunctionStatistics, Position};
use serde_json::{Map, Value, json};
use std::path::Path;

pub fn statistics(functions: &[FunctionStatistics]) -> String {
    format!("{:#}\n", json!({ "functions": functions.iter().map(entry).collect::<Vec<_>>() }))
}

pub fn entry(function: &FunctionStatistics) -> Map<String, Value> {
    let figures = function.figures.iter().map(|(name, figure)| match figure {
        Figure::Number(number) => (*name, json!(number)),
        Figure::Text(text) => (*name, json!(text)),
        Figure::Remarks(remarks) => (*name, remarks.iter().map(|remark| remark.text.as_str()).collect()),
    });
    // The generic combiner and a target's may each have a rule of one name.
    let mut rules = std::collections::BTreeMap::<_, u64>::new();
    function.rules.iter().for_each(|rule| *rules.entry(rule.name).or_default() += rule.fired);
    let entries = figures.chain([("name", json!(function.name)), ("rules", json!(rules))]);
    entries.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Prints each remark with its place in `input`, which was read from `path`.
pub fn remarks(path: &Path, input: &[u8], functions: &[FunctionStatistics]) {
    let locate = |origin| Position::of(origin, input);
    let place = |position: Option<Position>| {
        failure::name(path) + &position.map(|position| format!(":{position}")).unwrap_or_default()
    };
    for function in functions {
        let lists = function
            .figures
            .iter()
            .filter_map(|(_, figure)| if let Figure::Remarks(list) = figure { Some(list) } else { None });
        for remark in lists.flatten() {
            let mut text =
                format!("{}: remark: in `{}`: {}\n", place(locate(remark.origin)), function.name, remark.text);
            if let Some(position) = remark.obstacle.and_then(locate) {
                let line = if let Position::Text { before, after, .. } = position {
                    [before, after].concat()
                } else {
                    Vec::new()
                };
                text += &format!(
                    "{}: note: in the way: {}\n",
                    place(Some(position)),
                    String::from_utf8_lossy(line.trim_ascii())
                );
            }
            files::note(&text);
        }
    }
}
