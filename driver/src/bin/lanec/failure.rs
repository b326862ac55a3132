//! How the program fails: a message on standard error, and an exit status.

use crate::files;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use lanec::Position;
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
            lanec::Error::Input(error) => match Position::of(error.origin(), input) {
                Some(position @ Position::Text { line, before, after }) => {
                    let text =
                        format!("{}:{position}: {}", name(path), point_at(line, before, after, &error.to_string()));
                    Self { status: Status::Input, text }
                }
                Some(position) => Self::file(path, format!("at {position}: {error}")),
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

pub fn name(path: &Path) -> String {
    if files::is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The message, then the line with a caret between its two parts.
fn point_at(line: usize, before: &[u8], after: &[u8], message: &str) -> String {
    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
    let shown = format!("{before}{}", String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]));
    let caret = AnnotationKind::Primary.span(before.len()..before.len());
    let snippet = Snippet::source(&shown).line_start(line).annotation(caret);
    let renderer = if io::stderr().is_terminal() { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[Level::ERROR.primary_title(message).element(snippet)])
}
