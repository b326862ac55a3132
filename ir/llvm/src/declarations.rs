//! The rules for a module's symbols that do not depend on its encoding.

use crate::{Family, limits};
use lanec_ir::{Error, Module, Origin, Result, SymbolKind};

/// The family to lay data out for: that of the `triple`, which must agree with the one `asked` for.
pub(crate) fn family(triple: &str, origin: Origin, asked: Option<Family>) -> Result<Family> {
    let message = match (Family::from_triple(triple), asked) {
        (Some(family), None) => return Ok(family),
        (Some(family), Some(asked)) if family == asked => return Ok(family),
        (None, Some(asked)) if triple.is_empty() => return Ok(asked),
        (None, None) if triple.is_empty() => "the input has no target triple, so a target must be named".to_owned(),
        (None, _) => format!("the triple `{triple}` is not supported"),
        (Some(_), Some(_)) => format!("the triple `{triple}` is for another kind of processor than the target"),
    };
    Err(Error::unsupported(origin, message))
}

/// Refuses the one thing in a `target datalayout` that the target's own layout must not override.
pub(crate) fn check_layout(layout: &[u8], origin: Origin) -> Result<()> {
    if layout.starts_with(b"E") { Err(Error::unsupported(origin, "big-endian data is not supported")) } else { Ok(()) }
}

pub(crate) fn thread_local(origin: Origin) -> Error {
    Error::unsupported(origin, "thread-local variables are not supported")
}

/// The name in the object of the symbol `@number`.
pub(crate) fn unnamed(number: u32) -> String {
    format!("__unnamed_{}", u64::from(number) + 1)
}

/// `name` without the mark by which LLVM asks for it to be left as it is.
pub(crate) fn object_name(name: String) -> String {
    name.strip_prefix('\x01').map(str::to_owned).unwrap_or(name)
}

/// Makes each alias name a function or a variable directly.
pub(crate) fn resolve_aliases(module: &mut Module) -> Result<()> {
    for symbol in module.symbols.keys() {
        let SymbolKind::Alias { mut target, mut offset } = module[symbol].kind else { continue };
        let mut steps = 0..limits::NESTING;
        while let SymbolKind::Alias { target: next, offset: further } = module[target].kind {
            steps.next().ok_or_else(|| {
                let message =
                    format!("this alias never leads to a definition, or takes over {} steps to", limits::NESTING);
                Error::invalid(module[symbol].origin, message)
            })?;
            (target, offset) = (next, offset.wrapping_add(further));
        }
        if !module[target].is_defined() {
            return Err(Error::invalid(module[symbol].origin, "an alias must name something that the module defines"));
        }
        module.symbols[symbol].kind = SymbolKind::Alias { target, offset };
    }
    Ok(())
}
