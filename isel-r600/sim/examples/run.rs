//! Runs an object on the simulator: `run OBJECT --launch LAUNCH.json`. Without a launch, lists its code.

use std::error::Error;
use std::{env, fs};

use lanec_launch::Launch;
use lanec_r600_isa::{Object, disassemble};
use lanec_r600_sim::Simulator;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let object = Object::parse(&fs::read(arguments.first().ok_or("usage: run OBJECT [--launch LAUNCH.json]")?)?)?;
    match arguments.iter().skip_while(|argument| *argument != "--launch").nth(1) {
        Some(path) => {
            let launch = Launch::parse(&fs::read_to_string(path)?)?;
            println!("{}", Simulator::default().run(&object, &launch).map_err(|error| error.to_string())?.to_json());
        }
        None => print!("{}", disassemble(&object)?),
    }
    Ok(())
}
