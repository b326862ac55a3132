//! `lanec run` and `lanec disassemble`.

use crate::{
    arguments::{Disassemble, Run},
    failure::Failure,
    files,
};
use lanec::Compiler;
use lanec_launch::{Launch, Outcome};
use std::error::Error;

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub fn run(arguments: &Run) -> Result<(), Failure> {
    let launch =
        String::from_utf8(files::read(&arguments.launch)?).map_err(|error| Failure::file(&arguments.launch, error))?;
    let launch = Launch::parse(&launch).map_err(|error| Failure::file(&arguments.launch, error))?;
    let mut bytes = files::read(&arguments.input)?;
    let failed = |bytes: &[u8], error| Failure::compilation(&arguments.input, bytes, error);
    let outcome = if arguments.interpret {
        interpret(&bytes, &launch, arguments).map_err(|error| failed(&bytes, error))?
    } else {
        if !bytes.starts_with(ELF_MAGIC) {
            bytes = Compiler::default()
                .compile(&bytes, &arguments.target.options())
                .map_err(|error| failed(&bytes, error))?
                .bytes;
        }
        simulate(&bytes, &launch, arguments).map_err(|error| Failure::file(&arguments.input, error))?
    };
    files::print((outcome.to_json() + "\n").as_bytes())
}

#[cfg(feature = "interpret")]
fn interpret(input: &[u8], launch: &Launch, arguments: &Run) -> lanec::Result<Outcome> {
    let pipeline = match &arguments.stop_after {
        Some(pass) => lanec::Pipeline::default().stop_after(pass),
        None => lanec::Pipeline::default().only([""; 0]),
    };
    let options = lanec::Options { pipeline, ..arguments.target.options() };
    let program = Compiler::default().translate(input, &options)?;
    let mut interpreter = lanec::ir::interpret::Interpreter::new(&program.module, &program.functions)?;
    interpreter.steps = lanec_launch::Steps::new(arguments.max_steps);
    interpreter.wave_size = arguments.wave_size;
    Ok(interpreter.launch(launch)?)
}

#[cfg(not(feature = "interpret"))]
fn interpret(_: &[u8], _: &Launch, _: &Run) -> lanec::Result<Outcome> {
    Err(lanec::Error::Usage("this build of lanec has no interpreter".to_owned()))
}

#[cfg(any(feature = "amdgpu-sim", feature = "r600-sim"))]
fn simulate(object: &[u8], launch: &Launch, arguments: &Run) -> Result<Outcome, lanec::SimulationError> {
    let target = arguments.target.target.as_deref();
    lanec::Simulation { target, step_limit: arguments.max_steps, strict: false }.run(object, launch)
}

#[cfg(not(any(feature = "amdgpu-sim", feature = "r600-sim")))]
fn simulate(_: &[u8], _: &Launch, _: &Run) -> Result<Outcome, &'static str> {
    Err("this build of lanec has no simulator")
}

pub fn disassemble(arguments: &Disassemble) -> Result<(), Failure> {
    let text = listing(&files::read(&arguments.object)?).map_err(|error| Failure::file(&arguments.object, error))?;
    files::print(text.as_bytes())
}

#[cfg_attr(not(any(feature = "amdgpu", feature = "r600", feature = "r600-sim")), expect(unused_variables))]
fn listing(bytes: &[u8]) -> Result<String, Box<dyn Error>> {
    #[cfg(any(feature = "r600", feature = "r600-sim"))]
    if lanec_r600_isa::Object::recognises(bytes) {
        return Ok(lanec_r600_isa::disassemble(&lanec_r600_isa::Object::parse(bytes)?)?);
    }
    #[cfg(feature = "amdgpu")]
    return Ok(lanec_isel_amdgpu::emit::disassemble(bytes)?);
    #[cfg(not(feature = "amdgpu"))]
    Err("this is no object that this build of lanec can disassemble".into())
}
