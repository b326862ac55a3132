//! Prints a module's declarations.

use super::{
    VERSION,
    lex::{Quoted, is_word_byte},
    properties::Written,
};
use crate::{Attributes, Function, Isa, Module, Param, Signature, Symbol, SymbolKind, Table, Type, Variable};
use std::fmt::{self, Display, Write};

/// The `.lir` text of `module`, with these bodies. A function without one becomes a declaration.
pub fn print<'a>(module: &Module, functions: impl IntoIterator<Item = &'a Function>) -> String {
    let mut bodies = Table::filled(module.symbols.len(), None);
    let mut isa = Isa::GENERIC;
    for function in functions {
        bodies[function.symbol] = Some(function);
        isa = function.isa;
    }
    let mut text = String::new();
    write_module(&mut text, module, isa, &bodies).expect("strings take any text");
    text
}

fn write_module(
    out: &mut String,
    module: &Module,
    isa: &Isa,
    bodies: &Table<Symbol, Option<&Function>>,
) -> fmt::Result {
    writeln!(out, "lir {VERSION}")?;
    if isa.name != Isa::GENERIC.name {
        writeln!(out, "isa {}", isa.name)?;
    }
    for (keyword, text) in [("triple", &module.triple), ("asm", &module.asm)] {
        if !text.is_empty() {
            writeln!(out, "{keyword} {}", Quoted(text))?;
        }
    }
    if module.flags != Attributes::default() {
        writeln!(out, "flags{}", attributes(&module.flags))?;
    }
    let names = Names { module, isa };
    for symbol in module.symbols.keys() {
        match bodies[symbol] {
            Some(function) => write!(out, "\n{}", function.display(module))?,
            None => writeln!(out, "\n{}", names.declaration(symbol))?,
        }
    }
    Ok(())
}

fn attributes(attributes: &Attributes) -> impl Display {
    fmt::from_fn(move |f| {
        attributes.iter().try_for_each(|(key, value)| match value {
            "" => write!(f, " {}", Quoted(key)),
            _ => write!(f, " {}={}", Quoted(key), Quoted(value)),
        })
    })
}

/// Writes each of `items` with commas between.
pub(super) fn write_list(f: &mut fmt::Formatter<'_>, items: impl IntoIterator<Item: Display>) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
}

/// What gives symbols and types their names.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub module: &'a Module,
    pub isa: &'a Isa,
}

impl Names<'_> {
    pub fn symbol(self, symbol: Symbol) -> impl Display {
        fmt::from_fn(move |f| match self.module.symbols.get(symbol).map(|data| data.name.as_str()) {
            Some(name) if !name.is_empty() && name.bytes().all(is_word_byte) => write!(f, "@{name}"),
            Some(name) => write!(f, "@{}", Quoted(name)),
            None => write!(f, "@{symbol}"),
        })
    }

    pub fn ty(self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| match ty.class().and_then(|class| self.isa.classes.get(usize::from(class.0))) {
            Some(class) => f.write_str(class.name),
            None => ty.fmt(f),
        })
    }

    fn param(self, param: &Param) -> impl Display {
        let mut list = Written::default();
        list.flags(param.flags).align(param.align).number("size", param.size).number("offset", param.offset);
        format!("{}{list}", self.ty(param.ty))
    }

    /// All of a signature but its convention, which goes among the properties of what it belongs to.
    pub fn signature(self, signature: &Signature) -> impl Display {
        fmt::from_fn(move |f| {
            let params = signature.params.iter().map(|param| self.param(param).to_string());
            f.write_str("(")?;
            write_list(f, params.chain(signature.variadic.then(|| "...".into())))?;
            f.write_str(")")?;
            if !signature.results.is_empty() {
                f.write_str(" -> (")?;
                write_list(f, signature.results.iter().map(|result| self.param(result)))?;
                f.write_str(")")?;
            }
            Ok(())
        })
    }

    pub fn declaration(self, symbol: Symbol) -> impl Display {
        fmt::from_fn(move |f| {
            let name = self.symbol(symbol);
            let Some(data) = self.module.symbols.get(symbol) else { return write!(f, "function {name}()") };
            let mut list = Written::default();
            list.named(data.linkage).named(data.visibility).align(data.align);
            list.string("section", data.section.as_deref()).string("comdat", data.comdat.as_deref());
            match &data.kind {
                SymbolKind::Function(function) => {
                    let (list, signature) = (list.named(function.signature.convention), &function.signature);
                    write!(f, "function{list} {name}{}{}", self.signature(signature), attributes(&function.attributes))
                }
                SymbolKind::Variable(variable) => {
                    list.number("space", variable.space.0).number("size", variable.size);
                    write!(f, "variable{} {name}", list.flag("constant", variable.constant))?;
                    self.write_contents(f, variable)
                }
                SymbolKind::Alias { target, offset } => {
                    write!(f, "alias{} {name} = {}", list.number("offset", *offset), self.symbol(*target))
                }
            }
        })
    }

    fn write_contents(self, f: &mut fmt::Formatter<'_>, variable: &Variable) -> fmt::Result {
        let Some(contents) = &variable.contents else { return Ok(()) };
        write!(f, " = \"{}\"", hex::encode(&contents.bytes))?;
        for address in &contents.addresses {
            let mut list = Written::default();
            list.number("at", address.offset).number("offset", address.addend);
            write!(f, ", {}:{}{list}", self.symbol(address.target), address.ty)?;
        }
        Ok(())
    }
}
