//! The entry point: from an input to a target, and on to a session for that target.

use crate::{
    Emit, Error, FloatAbi, Options, Output, Result,
    backend::Request,
    fit,
    input::{self, Author, Bodies},
    targets::{self, Target},
    worker::Worker,
};
use lanec_ir::{Module, text::Program};

/// Compiles inputs one after another, and keeps its buffers between them.
#[derive(Debug, Default)]
pub struct Compiler {
    workers: Vec<Worker>,
}

impl Compiler {
    /// Compiles LLVM IR, SPIR-V or `.lir`; the first bytes of `input` say which it is.
    pub fn compile(&mut self, input: &[u8], options: &Options) -> Result<Output> {
        let (module, bodies) = read(input, options)?;
        self.finish(module, &bodies, options)
    }

    /// Compiles functions that the caller has built. They are verified first.
    pub fn compile_program(&mut self, program: Program, options: &Options) -> Result<Output> {
        program.functions.iter().try_for_each(|func| lanec_ir::verify(func, &program.module))?;
        let (module, bodies) = input::built(program, Author::Anyone);
        self.finish(module, &bodies, options)
    }

    /// Reads `input` and runs the passes of [`Options::pipeline`], and gives the IR that they leave.
    pub fn translate(&mut self, input: &[u8], options: &Options) -> Result<Program> {
        let (module, bodies) = read(input, options)?;
        self.transform(module, &bodies, options)
    }

    fn transform(&mut self, mut module: Module, bodies: &Bodies, options: &Options) -> Result<Program> {
        let (target, processor) = settle_target(&mut module, options)?.unwrap_or(targets::NONE);
        bodies.fit(&module, target.triple)?;
        let request = Request { processor, module: &module, options };
        let functions = (target.transform)(request, bodies, &mut self.workers)?;
        Ok(Program { module, functions })
    }

    fn finish(&mut self, mut module: Module, bodies: &Bodies, options: &Options) -> Result<Output> {
        if options.emit == Emit::Ir {
            let text = self.transform(module, bodies, options)?.to_string();
            return Ok(Output { bytes: text.into_bytes(), functions: Vec::new() });
        }
        fit::names(&module)?;
        let unnamed = || Error::Usage("the input names no processor, so a target must be given".to_owned());
        let (target, processor) = settle_target(&mut module, options)?.ok_or_else(unnamed)?;
        bodies.fit(&module, target.triple)?;
        (target.compile)(Request { processor, module: &module, options }, bodies, &mut self.workers)
    }
}

fn read<'a>(input: &'a [u8], options: &Options) -> Result<(Module, Bodies<'a>)> {
    let named = options.target.as_deref().map(targets::named).transpose()?;
    let _span = tracing::info_span!("declarations").entered();
    input::read(input, named.map(|(target, _)| target.triple).or(options.triple.as_deref()), options)
}

/// Checks and applies what the options say of the target, and gives that with its processor.
fn settle_target(module: &mut Module, options: &Options) -> Result<Option<(&'static Target, &'static str)>> {
    let has_sign = |feature: &&str| feature.is_empty() || feature.starts_with(['+', '-']);
    if let Some(feature) = options.features.split(',').find(|feature| !has_sign(feature)) {
        return Err(Error::Usage(format!("a feature starts with `+` or `-`, but `{feature}` does not")));
    }
    if let Some(triple) = &options.triple {
        module.triple.clone_from(triple);
    }
    let chosen = targets::choose(module, options)?;
    if let (Some(abi), Some((target, _))) = (options.float_abi, chosen)
        && let Some(stem) = target.triple.strip_suffix("eabihf")
    {
        module.triple = format!("{stem}{}", if abi == FloatAbi::Hard { "eabihf" } else { "eabi" });
    }
    Ok(chosen)
}
