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
/// Neither compiler unrolls them, so a turn has the same elements on both sides.
pub fn measure(lanec: &Path, llc: &Path, inputs: &[PathBuf]) -> Result {
    let (mut names, mut sides, mut unpaired) = (Vec::new(), [String::new(), String::new()], 0);
    for input in inputs {
        let mut ours = loops(
            Command::new(lanec).args(["compile", "--target", "cortex-m55", "--emit", "asm", "-o", "-"]).arg(input),
        )?;
        for (name, theirs) in loops(Command::new(llc).args(["-O2", "-mcpu=cortex-m55", "-o", "-"]).arg(input))? {
            let Some(ours) = ours.remove(&name).filter(|ours| ours.len() == theirs.len()) else {
                unpaired += 1;
                continue;
            };
            for (side, loops) in sides.iter_mut().zip([&ours, &theirs]) {
                side.extend(
                    loops.iter().map(|body| format!("# LLVM-MCA-BEGIN\n{}\n# LLVM-MCA-END\n", body.join("\n"))),
                );
            }
            names.push((format!("{}: {name}", input.display()), ours.len()));
        }
    }
    let count: usize = names.iter().map(|(_, loops)| loops).sum();
    if count == 0 {
        return Err("`--beats` needs LLVM IR files with vector loops".into());
    }
    let (ours, theirs) = (cycles(&sides[0])?, cycles(&sides[1])?);
    if (ours.len(), theirs.len()) != (count, count) {
        return Err("llvm-mca did not time every loop".into());
    }
    let (mut logarithms, mut total) = (ours.iter().zip(theirs).map(|(ours, theirs)| (ours / theirs).ln()), 0.0);
    for (name, loops) in &names {
        let sum: f64 = logarithms.by_ref().take(*loops).sum();
        println!("{:>8.3}  {name}", (sum / *loops as f64).exp());
        total += sum;
    }
    println!("{:>8.3}  of llc's cycles per element, over {count} loops", (total / count as f64).exp());
    println!("{unpaired:>8}  functions are left out, as the two compilers give them unequal numbers of vector loops");
    Ok(())
}

/// The loops of one block that use Q registers in the assembly that `compiler` prints, without their branches.
fn loops(compiler: &mut Command) -> Result<Loops> {
    let (text, _) = shell::output(compiler)?;
    let (mut found, mut function, mut body, mut labels) = (Loops::new(), "", Vec::<String>::new(), Vec::new());
    for line in text.lines().map(|line| line.split('@').next().unwrap_or_default().trim()) {
        let (mnemonic, operands) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let target = operands.rsplit(' ').next().filter(|last| last.starts_with(".L") && !mnemonic.contains("dr"));
        let leaves = matches!(mnemonic, "b" | "b.w" | "bx" | "tbb" | "tbh")
            || mnemonic.starts_with("pop") && operands.contains("pc");
        if let Some(label) = line.strip_suffix(':') {
            function = if label.starts_with('.') { function } else { label };
            labels.push((label, body.len()));
        } else if leaves || target.is_some() {
            let top = labels.iter().find(|label| Some(label.0) == target && !leaves);
            if let Some(turn) = top.map(|top| &body[top.1..]).filter(|turn| turn.iter().any(|line| names_vector(line)))
            {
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

fn names_vector(line: &str) -> bool {
    line.split(|letter: char| !letter.is_alphanumeric()).any(|word| matches!(word.as_bytes(), [b'q', b'0'..=b'7']))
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
