//! The time of one call for a JIT that keeps its compiler: `library [INPUT [PROCESSOR]]`.

use lanec::{Compiler, Options};
use std::{
    env, fs,
    hint::black_box,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_millis(300);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let input = fs::read(arguments.next().unwrap_or("../examples/saxpy.ll".to_owned()))?;
    let options = Options { target: arguments.next(), ..Options::default() };
    let (mut compiler, first, mut least) = (Compiler::default(), Instant::now(), Duration::MAX);
    while first.elapsed() < PATIENCE {
        let start = Instant::now();
        black_box(compiler.compile(&input, &options)?);
        least = least.min(start.elapsed());
    }
    println!("{:.3} ms for each call", least.as_secs_f64() * 1e3);
    Ok(())
}
