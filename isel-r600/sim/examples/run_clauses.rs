//! Runs an object on the simulator: `run_clauses [--strict] OBJECT --launch LAUNCH.json`. Without a launch, lists its code.

use std::error::Error;
use std::{env, fs};

use lanec_launch::Launch;
use lanec_r600_isa::{Object, disassemble};
use lanec_r600_sim::Simulator;

fn main() -> Result<(), Box<dyn Error>> {
    let (strict, arguments): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument == "--strict");
    let simulator = Simulator { strict: !strict.is_empty(), ..Simulator::default() };
    let path = arguments.first().ok_or("usage: run_clauses [--strict] OBJECT [--launch LAUNCH.json]")?;
    let object = Object::parse(&fs::read(path)?)?;
    match arguments.iter().skip_while(|argument| *argument != "--launch").nth(1) {
        Some(path) => {
            let launch = Launch::parse(&fs::read_to_string(path)?)?;
            println!("{}", simulator.run(&object, &launch).map_err(|error| error.to_string())?.to_json());
        }
        None => {
            print!("{}", disassemble(&object)?);
            simulator.check(&object).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}
