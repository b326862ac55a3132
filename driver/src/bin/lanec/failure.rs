//! How the program fails: a message on standard error, and an exit status.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::{
    fmt::Display,
    io::{self, IsTerminal},
    path::Path,
    process::ExitCode,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Input = 1,
    Usage = 2,
    /// What a Rust program that panics exits with.
    Internal = 101,
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    text: String,
}

/// How many bytes of a long line are shown on either side of the caret.
const CONTEXT_BYTES: usize = 200;

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self { status: Status::Usage, text: format!("error: {message}") }
    }

    /// A check has found faults.
    #[cfg(feature = "check")]
    pub fn found(summary: String) -> Self {
        Self { status: Status::Input, text: summary }
    }

    /// Something is wrong with the file at `path`.
    pub fn file(path: &Path, message: impl Display) -> Self {
        Self { status: Status::Input, text: format!("{}: error: {message}", name(path)) }
    }

    /// The compilation of `input`, which was read from `path`, has failed.
    pub fn compilation(path: &Path, input: &[u8], error: lanec::Error) -> Self {
        match error {
            lanec::Error::Usage(message) => Self::usage(message),
            lanec::Error::Input(error) => match error.origin().offset() {
                Some(offset) if is_binary(input) => Self::file(path, format!("at byte {offset}: {error}")),
                Some(offset) => Self {
                    status: Status::Input,
                    text: point_at(path, input, offset.min(input.len()), &error.to_string()),
                },
                None => Self::file(path, error),
            },
            other => Self { status: Status::Internal, ..Self::file(path, other) },
        }
    }

    /// Both failures, with the graver status.
    pub fn and(self, other: Self) -> Self {
        if self.text == other.text {
            return self;
        }
        Self { status: self.status.max(other.status), text: self.text + "\n" + &other.text }
    }

    pub fn report(self) -> ExitCode {
        crate::files::note(&(self.text + "\n"));
        ExitCode::from(self.status as u8)
    }
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// SPIR-V and bitcode have a zero byte within their first words; text has none.
fn is_binary(input: &[u8]) -> bool {
    input.iter().take(16).any(|&byte| byte == 0)
}

/// `file:line:column` and the message, then the line with a caret under the place.
fn point_at(path: &Path, input: &[u8], offset: usize, message: &str) -> String {
    let (before, after) = input.split_at(offset);
    let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
    let before = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
    let after = after.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    let column = String::from_utf8_lossy(before).chars().count() + 1;

    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
    let shown = format!("{before}{}", String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]));
    let caret = AnnotationKind::Primary.span(before.len()..before.len());
    let snippet = Snippet::source(&shown).line_start(line).annotation(caret);
    let renderer = if io::stderr().is_terminal() { Renderer::styled() } else { Renderer::plain() };
    format!(
        "{}:{line}:{column}: {}",
        name(path),
        renderer.render(&[Level::ERROR.primary_title(message).element(snippet)])
    )
}
