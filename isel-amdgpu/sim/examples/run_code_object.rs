//! Runs one launch: `run_code_object OBJECT --launch LAUNCH.json [--target TARGET]`.

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use lanec_amdgpu_sim::{CodeObject, Options};
use lanec_launch::Launch;

fn run(object: &str, launch: &str, target: Option<&str>) -> Result<String, Box<dyn Error>> {
    let object = CodeObject::load(&fs::read(object).map_err(|error| format!("{object}: {error}"))?)?;
    if target.is_some_and(|target| target != object.processor().name()) {
        return Err(format!("the object is for {}", object.processor().name()).into());
    }
    let text = fs::read_to_string(launch).map_err(|error| format!("{launch}: {error}"))?;
    Ok(object.run(&Launch::parse(&text)?, &Options::default())?.to_json())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [object, "--launch", launch] => run(object, launch, None),
        [object, "--launch", launch, "--target", target] => run(object, launch, Some(target)),
        _ => {
            eprintln!("usage: run_code_object OBJECT --launch LAUNCH.json [--target TARGET]");
            return ExitCode::from(2);
        }
    };
    match result {
        Ok(json) => println!("{json}"),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
