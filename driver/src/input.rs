//! Tells the kinds of input apart, and hands out their functions one by one.

use crate::{Options, Result};
use lanec_ir::{EntityRef, Error, Function, Isa, Module, Origin, Symbol, text::Program};
use std::sync::Mutex;

/// The functions of one input.
pub(crate) enum Bodies<'a> {
    #[cfg(feature = "llvm")]
    Llvm(lanec_llvm::Bodies<'a>),
    /// By symbol, its size and its body until that is taken.
    Built(Vec<(usize, Mutex<Option<Function>>)>, Author, std::marker::PhantomData<&'a [u8]>),
}

/// Who has made a whole program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    /// A reader that knew the target.
    Reader,
    /// The caller, with the builder or as `.lir`.
    Anyone,
}

/// The buffers that one thread keeps for reading.
#[derive(Debug, Default)]
pub(crate) struct Readers {
    #[cfg(feature = "llvm")]
    llvm: lanec_llvm::Context,
}

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// Reads the declarations of `input`, for the family of `triple` if that is known.
pub(crate) fn read<'a>(input: &'a [u8], triple: Option<&str>, options: &Options) -> Result<(Module, Bodies<'a>)> {
    let magic = input.first_chunk().map(|&bytes| [u32::from_le_bytes(bytes), u32::from_be_bytes(bytes)]);
    if magic.is_some_and(|magic| magic.contains(&SPIRV_MAGIC)) {
        return read_spirv(input, triple, options).map(|program| built(program, Author::Reader));
    }
    if !is_lir(input) {
        return read_llvm(input, triple);
    }
    let text = str::from_utf8(input)
        .map_err(|error| Error::syntax(Origin::at(error.valid_up_to()), "this text is not UTF-8"))?;
    Ok(built(lanec_ir::text::parse(text, &crate::targets::isas())?, Author::Anyone))
}

/// Whether the first line that is no comment states a version of `.lir`.
fn is_lir(input: &[u8]) -> bool {
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let mut lines = input.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii_start);
    lines.find(|line| !line.is_empty() && !line.starts_with(b";")).is_some_and(|line| line.starts_with(b"lir"))
}

pub(crate) fn built<'a>(Program { module, functions }: Program, author: Author) -> (Module, Bodies<'a>) {
    let mut bodies: Vec<_> = module.symbols.keys().map(|_| (0, Mutex::new(None))).collect();
    for function in functions {
        let index = function.symbol.index();
        bodies[index] = (function.size(), Mutex::new(Some(function)));
    }
    (module, Bodies::Built(bodies, author, std::marker::PhantomData))
}

#[cfg(feature = "llvm")]
fn read_llvm<'a>(input: &'a [u8], triple: Option<&str>) -> Result<(Module, Bodies<'a>)> {
    let (module, bodies) = lanec_llvm::read(input, triple.and_then(lanec_llvm::Family::from_triple))?;
    Ok((module, Bodies::Llvm(bodies)))
}

#[cfg(not(feature = "llvm"))]
fn read_llvm<'a>(_: &'a [u8], _: Option<&str>) -> Result<(Module, Bodies<'a>)> {
    Err(Error::unsupported(Origin::UNKNOWN, "this build of lanec does not read LLVM IR").into())
}

#[cfg(feature = "spirv")]
fn read_spirv(input: &[u8], triple: Option<&str>, options: &Options) -> Result<Program> {
    let choices = lanec_spirv::Options { entry: options.entry.as_deref(), specialisations: &options.specialisations };
    let program = lanec_spirv::read(input, &choices)?;
    if triple.is_some_and(|triple| triple != program.module.triple) {
        return Err(Error::unsupported(Origin::UNKNOWN, "SPIR-V is only compiled for AMD GPUs from GCN on").into());
    }
    Ok(program)
}

#[cfg(not(feature = "spirv"))]
fn read_spirv(_: &[u8], _: Option<&str>, _: &Options) -> Result<Program> {
    Err(Error::unsupported(Origin::UNKNOWN, "this build of lanec does not read SPIR-V").into())
}

impl Bodies<'_> {
    /// Fails if the bodies hold what the processors of `triple` lack, unless that is empty.
    pub fn fit(&self, module: &Module, triple: &str) -> Result<(), Error> {
        match self {
            Self::Built(bodies, Author::Anyone, _) if !triple.is_empty() => {
                let mut bodies = bodies.iter().filter_map(|(_, body)| body.lock().ok());
                bodies.try_for_each(|body| body.iter().try_for_each(|func| crate::fit::pointers(func, module, triple)))
            }
            _ => Ok(()),
        }
    }

    /// About how many instructions the body of `symbol` has.
    pub fn size(&self, symbol: Symbol) -> usize {
        match self {
            #[cfg(feature = "llvm")]
            Self::Llvm(bodies) => {
                const BYTES_PER_INSTRUCTION: usize = 50;
                bodies.length(symbol) / BYTES_PER_INSTRUCTION
            }
            Self::Built(bodies, ..) => bodies[symbol.index()].0,
        }
    }

    /// Makes `func` the body of `symbol`, for `isa`. Each body is taken at most once.
    #[cfg_attr(not(feature = "llvm"), expect(unused_variables))]
    pub fn take(
        &self,
        module: &Module,
        symbol: Symbol,
        isa: &'static Isa,
        readers: &mut Readers,
        func: &mut Function,
    ) -> Result<(), Error> {
        match self {
            #[cfg(feature = "llvm")]
            Self::Llvm(bodies) => {
                (func.symbol, func.isa) = (symbol, isa);
                bodies.read(module, &mut readers.llvm, func)
            }
            Self::Built(bodies, ..) => {
                let origin = module[symbol].origin;
                let body = bodies[symbol.index()].1.lock().ok().and_then(|mut body| body.take());
                *func = body.ok_or_else(|| Error::invalid(origin, format!("`{}` has no body", module[symbol].name)))?;
                if func.isa.name == Isa::GENERIC.name {
                    func.isa = isa;
                } else if func.isa.name != isa.name && isa.name != Isa::GENERIC.name {
                    let message = format!("this function is for `{}`, but the target is `{}`", func.isa.name, isa.name);
                    return Err(Error::invalid(origin, message));
                }
                Ok(())
            }
        }
    }
}
