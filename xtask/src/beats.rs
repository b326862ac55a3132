//! `cargo xtask bench --beats`: the cycles of Helium loops beside llc's, by `llvm-mca`.

use crate::shell::{self, Result};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The instructions of the innermost vector loops of each function.
type Loops = BTreeMap<String, Vec<Vec<String>>>;

/// Prints the geometric mean of our cycles over llc's, for the functions in which both have as many vector loops.
///
/// Neither compiler unrolls, so a turn has the same elements on both sides.
pub fn measure(lanec: &Path, llc: &Path, inputs: &[PathBuf]) -> Result {
    let (mut names, mut sides) = (Vec::new(), [String::new(), String::new()]);
    for input in inputs {
        let ours = loops(
            Command::new(lanec).args(["compile", "--target", "cortex-m55", "--emit", "asm", "-o", "-"]).arg(input),
        )?;
        let theirs = loops(Command::new(llc).args(["-O2", "-mcpu=cortex-m55", "-o", "-"]).arg(input))?;
        for (name, ours) in ours {
            let Some(theirs) = theirs.get(&name).filter(|theirs| theirs.len() == ours.len()) else { continue };
            for (side, loops) in sides.iter_mut().zip([&ours, theirs]) {
                side.extend(
                    loops.iter().map(|body| format!("# LLVM-MCA-BEGIN\n{}\n# LLVM-MCA-END\n", body.join("\n"))),
                );
            }
            names.push((format!("{}: {name}", input.display()), ours.len()));
        }
    }
    let (mut ours, mut theirs) = (cycles(&sides[0])?.into_iter(), cycles(&sides[1])?.into_iter());
    let (mut logarithms, mut count) = (0.0, 0);
    for (name, loops) in names {
        let logarithm: f64 =
            ours.by_ref().zip(theirs.by_ref()).take(loops).map(|(ours, theirs)| (ours / theirs).ln()).sum();
        println!("{:>8.3}  {name}", (logarithm / loops as f64).exp());
        (logarithms, count) = (logarithms + logarithm, count + loops);
    }
    println!("{:>8.3}  of llc's cycles per element, over {count} loops", (logarithms / count as f64).exp());
    Ok(())
}

/// The loops of one block that use Q registers in the assembly that `compiler` prints, without their branches.
fn loops(compiler: &mut Command) -> Result<Loops> {
    let (text, _) = shell::output(compiler)?;
    let (mut found, mut function, mut body) = (Loops::new(), "", Vec::<String>::new());
    let mut labels = Vec::new();
    for line in text.lines().map(|line| line.split('@').next().unwrap_or_default().trim()) {
        if let Some(label) = line.strip_suffix(':') {
            function = if label.starts_with('.') { function } else { label };
            labels.push((label, body.len()));
        } else if let Some((_, target)) =
            line.rsplit_once([' ', '\t']).filter(|(_, target)| target.starts_with(".L") && !line.contains("dr"))
        {
            let turn = labels.iter().find(|label| label.0 == target).map_or(&[][..], |label| &body[label.1..]);
            if turn.iter().any(|line| line.contains("q0") || line.contains("q1")) {
                found.entry(function.to_owned()).or_default().push(turn.to_vec());
            }
            labels.clear();
            body.clear();
        } else if !line.is_empty() && !line.starts_with('.') {
            body.push(line.to_owned());
        }
    }
    Ok(found)
}

/// The cycles of each region of `text`.
fn cycles(text: &str) -> Result<Vec<f64>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, text)?;
    let arguments = [
        "-mtriple=thumbv8.1m.main",
        "-mcpu=cortex-m55",
        "-all-views=false",
        "-summary-view",
        "-skip-unsupported-instructions=any",
    ];
    let (report, _) = shell::output(Command::new("llvm-mca-22").args(arguments).arg(file.path()))?;
    let totals = report.lines().filter_map(|line| line.strip_prefix("Total Cycles:"));
    Ok(totals.map(|total| total.trim().parse()).collect::<std::result::Result<_, _>>()?)
}
