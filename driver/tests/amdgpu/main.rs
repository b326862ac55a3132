//! Runs code for AMDGPU on the simulator, beside the interpreter.

#![cfg(all(feature = "amdgpu", feature = "check"))]

mod programs;
mod rules;

use lanec::{
    Compiler, Options, Output,
    ir::{
        interpret::{Interpreter, Launch, Outcome},
        text::{self, Program},
    },
};
use lanec_amdgpu_sim::CodeObject;

fn parse(source: &str) -> Program {
    text::parse(source, &[&lanec_isel_amdgpu::ISA]).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn interpret(program: &Program, launch: &Launch, wave_size: u32) -> Outcome {
    let mut interpreter = Interpreter::new(&program.module, &program.functions).unwrap();
    interpreter.wave_size = wave_size;
    interpreter.launch(launch).unwrap()
}

fn compile(program: &Program, options: &Options) -> Output {
    let options = Options { verify_each: true, statistics: true, ..options.clone() };
    Compiler::default().compile_program(program.clone(), &options).unwrap_or_else(|error| panic!("{error}\n{program}"))
}

fn simulate(output: &Output, launch: &Launch) -> Result<Outcome, String> {
    let object = CodeObject::load(&output.bytes).unwrap();
    object.run(launch, &Default::default()).map_err(|fault| fault.to_string())
}

/// `options` without the generic optimisations, so that what is written is what selection sees.
fn unoptimised(options: Options) -> Options {
    let steps = lanec_opt::STEPS.iter().chain(lanec_opt::TIDY_STEPS).map(|step| step.name);
    let run: Vec<&str> = lanec::passes(options.target.as_deref()).unwrap().iter().map(|pass| pass.name).collect();
    let optional = steps.filter(|name| *name != "dead-code" && run.contains(name));
    Options { pipeline: optional.fold(options.pipeline.clone(), |pipeline, name| pipeline.skip(name)), ..options }
}
