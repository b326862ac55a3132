//! lanec as a shared library. `include/lanec.h` declares these functions for C.
//!
//! ```
//! use lanec_capi::*;
//!
//! let text = b"define void @idle() {\n ret void\n}";
//! let mut context = lanec_context_new();
//! let (mut object, mut length) = (std::ptr::null(), 0);
//! unsafe {
//!     assert_eq!(lanec_set_option(Some(&mut context), c"target".as_ptr(), c"cortex-m55".as_ptr()), Status::Ok);
//!     assert_eq!(lanec_compile(Some(&mut context), text.as_ptr(), text.len(), Some(&mut object), Some(&mut length)), Status::Ok);
//!     assert!(std::slice::from_raw_parts(object, length).starts_with(b"\x7fELF"));
//! }
//! lanec_context_free(Some(context));
//! ```

#![expect(unsafe_code, reason = "C passes raw pointers, and finds functions by their plain names")]

use lanec::{Compiler, Emit, Error, Options, Position};
use std::{
    ffi::{CStr, CString, c_char},
    panic::{self, AssertUnwindSafe},
    slice,
};

/// Options, buffers and the last result.
#[derive(Debug, Default)]
pub struct Context {
    compiler: Compiler,
    options: Options,
    output: Vec<u8>,
    error: CString,
}

/// How a call went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    /// It worked.
    Ok,
    /// The input is wrong, or uses something that is not supported.
    BadInput,
    /// An option or an argument is wrong.
    BadUsage,
    /// A bug in lanec.
    Internal,
}

type Outcome = Result<(), (Status, String)>;

impl Context {
    /// Runs `work`, keeps what it says of a failure, and lets no panic through.
    fn guard(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> Status {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.compiler = Compiler::default();
            Err((Status::Internal, "internal error".to_owned()))
        });
        let (status, message) = outcome.err().unwrap_or((Status::Ok, String::new()));
        self.error = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        status
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let (options, text) = (&mut self.options, Some(value.to_owned()).filter(|text| !text.is_empty()));
        match (name, value) {
            ("target", _) => options.target = text,
            ("features", _) => options.features = value.to_owned(),
            ("entry", _) => options.entry = text,
            ("emit", "obj") => options.emit = Emit::Object,
            ("emit", "asm") => options.emit = Emit::Assembly,
            ("emit", "ir") => options.emit = Emit::Ir,
            ("threads", _) => options.threads = value.parse().ok()?,
            ("max-vgprs", _) => options.max_vgprs = Some(value.parse().ok()?),
            ("max-sgprs", _) => options.max_sgprs = Some(value.parse().ok()?),
            ("spec", "") => options.specialisations.clear(),
            ("spec", _) => {
                let (id, value) = value.split_once('=')?;
                options.specialisations.push((id.parse().ok()?, value.to_owned()));
            }
            _ => return None,
        }
        Some(())
    }

    fn compile(&mut self, input: &[u8]) -> Outcome {
        let explain = |error| match error {
            Error::Input(error) => match Position::of(error.origin(), input) {
                Some(position) => (Status::BadInput, format!("{position}: {error}")),
                None => (Status::BadInput, error.to_string()),
            },
            Error::Usage(message) => (Status::BadUsage, message),
            other => (Status::Internal, other.to_string()),
        };
        self.output = self.compiler.compile(input, &self.options).map_err(explain)?.bytes;
        Ok(())
    }
}

fn null_argument() -> Outcome {
    Err((Status::BadUsage, "an argument is null".to_owned()))
}

/// A new context, for [`lanec_context_free`] to free.
#[unsafe(no_mangle)]
pub extern "C" fn lanec_context_new() -> Box<Context> {
    Box::default()
}

/// Frees a context with its output and its error text.
#[unsafe(no_mangle)]
pub extern "C" fn lanec_context_free(_context: Option<Box<Context>>) {}

/// Sets an option of `lanec compile` for all later calls.
///
/// # Safety
///
/// `name` and `value` are null, or point at text that ends in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lanec_set_option(
    context: Option<&mut Context>,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    let Some(context) = context else { return Status::BadUsage };
    context.guard(|context| {
        if name.is_null() || value.is_null() {
            return null_argument();
        }
        // SAFETY: neither is null, so the caller vouches for both.
        let [name, value] = [name, value].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
        context
            .set(&name, &value)
            .ok_or_else(|| (Status::BadUsage, format!("there is no option `{name}` that takes `{value}`")))
    })
}

/// Compiles `input`. The output belongs to the context, and lasts until its next compilation.
///
/// # Safety
///
/// `input` is null, or points at `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lanec_compile(
    context: Option<&mut Context>,
    input: *const u8,
    length: usize,
    output: Option<&mut *const u8>,
    output_length: Option<&mut usize>,
) -> Status {
    let Some(context) = context else { return Status::BadUsage };
    context.guard(|context| {
        let (Some(output), Some(output_length), false) = (output, output_length, input.is_null()) else {
            return null_argument();
        };
        (*output, *output_length) = (std::ptr::null(), 0);
        // SAFETY: it is not null, so the caller vouches for it. If it is the last output, that lives until the new one is done.
        context.compile(unsafe { slice::from_raw_parts(input, length) })?;
        (*output, *output_length) = (context.output.as_ptr(), context.output.len());
        Ok(())
    })
}

/// Why the last call on `context` failed; empty if it did not.
#[unsafe(no_mangle)]
pub extern "C" fn lanec_error(context: Option<&Context>) -> *const c_char {
    context.map_or(c"the context is null", |context| &context.error).as_ptr()
}
