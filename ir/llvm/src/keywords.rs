//! The meaning of words that stand in both encodings of LLVM IR.

use lanec_ir::{Error, Ordering, Origin, Result, Scope};

/// The scope that `syncscope` names. One that orders a single address space is taken to order all.
pub(crate) fn scope(name: &[u8], origin: Origin) -> Result<Scope> {
    Ok(match name.strip_suffix(b"-one-as").unwrap_or(name) {
        b"singlethread" => Scope::Thread,
        b"wavefront" => Scope::Wave,
        b"workgroup" => Scope::Group,
        b"agent" | b"cluster" => Scope::Device,
        b"" | b"one-as" => Scope::System,
        _ => return Err(Error::unsupported(origin, format!("the scope `{}` is not supported", name.escape_ascii()))),
    })
}

/// The one ordering that serves a `cmpxchg` both when it succeeds and when it fails.
pub(crate) fn stronger(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (_, Ordering::Sequential) => Ordering::Sequential,
        (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
        (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
        _ => success,
    }
}

/// The refusal of an instruction for exceptions or for `asm goto`.
pub(crate) fn unsupported_instruction(name: &str, origin: Origin) -> Error {
    let advice = if name == "callbr" { "" } else { "; build with `-fno-exceptions` or `-C panic=abort`" };
    Error::unsupported(origin, format!("`{name}` is not supported{advice}"))
}
