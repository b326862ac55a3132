//! Reads LLVM IR, as text or bitcode of LLVM 15 to 22, into lanec's IR.
//!
//! ```
//! use lanec_ir::{Function, Isa};
//! use lanec_llvm::{Context, Family};
//!
//! let text = "define i32 @twice(i32 %number) {
//!   %doubled = shl i32 %number, 1
//!   ret i32 %doubled
//! }";
//! let (module, bodies) = lanec_llvm::read(text.as_bytes(), Some(Family::Arm))?;
//! let mut func = Function::new(module.find("twice").unwrap(), Isa::GENERIC);
//! bodies.read(&module, &mut Context::default(), &mut func)?;
//! assert_eq!(func.size(), 3);
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! [`read`] takes the declarations and only locates the bodies. Each body is then read alone, in any order
//! and on any thread. What comes out passes the verifier: types are checked, and so is that each definition
//! dominates its uses. Blocks that nothing leads to are skipped unread.

mod attributes;
mod bitcode;
mod debug;
mod declarations;
mod emit;
mod family;
mod keywords;
pub mod limits;
mod metadata;
mod text;
mod types;

pub use family::Family;

use lanec_ir::{Error, Function, Module, Result, Symbol};

/// The module flag that debug information comes with.
const DEBUG_FLAG: &str = "Debug Info Version";

/// Reads all of `input` but the bodies of its functions.
///
/// Data is laid out for `family` or, without one, for the input's triple. If there are both, they must agree.
pub fn read(input: &[u8], family: Option<Family>) -> Result<(Module, Bodies<'_>)> {
    if bitcode::recognises(input) {
        let (mut module, source) = bitcode::read_module(input, family)?;
        module.source = module.flags.get(DEBUG_FLAG).and_then(|_| bitcode::debug::source_map(&source, &module));
        return Ok((module, Bodies(Source::Bitcode(source.into()))));
    }
    let (mut module, source) = text::read_module(input, family)?;
    module.source = module.flags.get(DEBUG_FLAG).and_then(|_| text::debug::source_map(input));
    Ok((module, Bodies(Source::Text(source.into()))))
}

/// The function bodies of one input, not yet read.
#[derive(Debug)]
pub struct Bodies<'a>(Source<'a>);

#[derive(Debug)]
enum Source<'a> {
    Text(Box<text::Source<'a>>),
    Bitcode(Box<bitcode::Source<'a>>),
}

/// The buffers that one thread keeps from one body to the next, of any module.
#[derive(Debug, Default)]
pub struct Context {
    shared: Shared,
    text: text::Scope,
    bitcode: bitcode::Scratch,
}

/// The buffers that both encodings need.
#[derive(Debug, Default)]
struct Shared {
    flow: emit::Flow,
    types: types::TypeTable,
    buffers: emit::Buffers,
}

impl Bodies<'_> {
    /// About how many bytes of text the body of `symbol` takes, as a measure of the work in it.
    pub fn length(&self, symbol: Symbol) -> usize {
        match &self.0 {
            Source::Text(source) => source.body_length(symbol),
            Source::Bitcode(source) => source.body_length(symbol),
        }
    }

    /// `error` with what helps a reader to find its place: the function, since an offset into bitcode says little,
    /// and the source line if there is debug information.
    pub fn explain(&self, module: &Module, error: Error) -> Error {
        let mut message = error.to_string();
        if let Source::Bitcode(source) = &self.0
            && let Some(symbol) = source.function_at(error.origin())
        {
            message = format!("in `{}`: {message}", module[symbol].name);
        }
        if let Some(map) = &module.source
            && let Some(place) = map.place(error.origin()).filter(|place| place.line != 0)
            && let Some(file) = map.files.get(place.file as usize)
        {
            message = format!("{message} (from {}:{})", file.name, place.line);
        }
        Error::new(error.kind(), error.origin(), message)
    }

    /// Fills `func` with the body of `func.symbol`. `module` is the one that came with these bodies.
    ///
    /// An intrinsic that is no generic operation is looked up in `func.isa`.
    pub fn read(&self, module: &Module, context: &mut Context, func: &mut Function) -> Result<()> {
        let data = &module[func.symbol];
        let declaration = data.as_function().filter(|declaration| declaration.has_body);
        let declaration =
            declaration.ok_or_else(|| Error::invalid(data.origin, format!("`@{}` has no body", data.name)))?;
        func.reset(func.symbol, func.isa);
        func.float_mode = attributes::float_mode(&declaration.attributes);
        match &self.0 {
            Source::Text(source) => source.read_body(module, &mut context.shared, &mut context.text, func),
            Source::Bitcode(source) => source.read_body(module, &mut context.shared, &mut context.bitcode, func),
        }
    }
}
