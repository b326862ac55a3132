//! Runs this allocator and regalloc2 on the same functions, with many registers and with few.
//!
//! The arguments are LLVM IR files; without any it takes those in the workspace's `examples/`. The cost is
//! the number of moves, loads and stores, each counted eight times for each loop around it.

mod machine;
mod peer;

use lanec_ir::{Function, Isa, Opcode};
use lanec_regalloc::{Allocator, Registers};
use peer::Peer;
use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const REGISTER_COUNTS: [u16; 2] = [60, 12];
/// Each function's time is the best of this many runs.
const RUNS: usize = 3;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Score {
    time: Duration,
    cost: f64,
}

impl Score {
    fn add(&mut self, mut run: impl FnMut() -> Result<(Duration, f64)>) -> Result<()> {
        let runs = (0..RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
        self.time += runs.iter().map(|run| run.0).min().unwrap_or_default();
        self.cost += runs[0].1;
        Ok(())
    }
}

fn inputs() -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|argument| argument != "--bench").map(PathBuf::from).collect();
    if paths.is_empty() {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"))? {
            paths
                .extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|extension| extension == "ll")));
        }
    }
    Ok(paths)
}

fn read(path: &Path, functions: &mut Vec<Function>) -> Result<()> {
    let text = fs::read(path)?;
    let (module, bodies) = lanec_llvm::read(&text, None)?;
    for symbol in module.symbols.keys().filter(|&symbol| bodies.length(symbol) > 0) {
        let mut func = Function::new(symbol, Isa::GENERIC);
        bodies.read(&module, &mut lanec_llvm::Context::default(), &mut func)?;
        machine::select(&mut func);
        functions.push(func);
    }
    Ok(())
}

fn cost(func: &Function) -> f64 {
    let is_move = |&&inst: &&_| matches!(func.opcode(inst), Opcode::COPY | Opcode::SPILL | Opcode::RELOAD);
    func.blocks()
        .map(|block| f64::from(func[block].frequency) * func[block].insts.iter().filter(is_move).count() as f64)
        .sum()
}

fn compare(functions: &[Function], registers: u16) -> Result<()> {
    let (mut ours, mut theirs) = (Score::default(), Score::default());
    let (mut allocator, target) = (Allocator::default(), [Registers::new(0..registers)]);
    let (mut context, machine) = (regalloc2::Ctx::default(), peer::machine(registers));
    for selected in functions {
        ours.add(|| {
            let (mut func, start) = (selected.clone(), Instant::now());
            allocator.run(&mut func, &target)?;
            Ok((start.elapsed(), cost(&func)))
        })?;
        let peer = Peer::new(selected);
        theirs.add(|| {
            let start = Instant::now();
            let output = regalloc2::run_with_ctx(&peer, &machine, &Default::default(), &mut context)?;
            Ok((start.elapsed(), peer.cost(output)))
        })?;
    }
    let size = functions.iter().map(Function::size).sum::<usize>() as f64;
    for (name, score) in [("lanec", &ours), ("regalloc2", &theirs)] {
        println!("{registers:9}  {name:9} {:14.0} {:12.0}", score.time.as_nanos() as f64 / size, score.cost);
    }
    let (time, cost) = (ours.time.div_duration_f64(theirs.time), ours.cost.max(1.0) / theirs.cost.max(1.0));
    println!("{registers:9}  {:9} {time:14.2} {cost:12.2}", "ratio");
    Ok(())
}

fn main() -> Result<()> {
    let mut functions = Vec::new();
    for path in inputs()? {
        if let Err(error) = read(&path, &mut functions) {
            eprintln!("skipped {}: {error}", path.display());
        }
    }
    println!("{} functions\nregisters  allocator ns/instruction         cost", functions.len());
    REGISTER_COUNTS.into_iter().try_for_each(|registers| compare(&functions, registers))
}
