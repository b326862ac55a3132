//! Cutting assembly text into labels, directives and instructions.

use lanec_ir::{Error, Origin};

/// A label with its colon, a directive or an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Statement<'a> {
    pub text: &'a str,
    /// Its line in the assembly text, from 1.
    line: usize,
}

impl<'a> Statement<'a> {
    pub(crate) fn label(&self) -> Option<&'a str> {
        self.text.strip_suffix(':').map(str::trim_end)
    }

    /// The name of a directive, without its dot, and its arguments.
    pub(crate) fn directive(&self) -> Option<(&'a str, &'a str)> {
        let text = self.text.strip_prefix('.').filter(|_| self.label().is_none())?;
        Some(text.split_once(char::is_whitespace).map_or((text, ""), |(name, arguments)| (name, arguments.trim())))
    }

    pub(crate) fn error(&self, origin: Origin, complaint: &str) -> Error {
        Error::invalid(origin, format!("line {} of the assembly text, `{}`: {complaint}", self.line, self.text))
    }
}

/// The statements of `text`, without its comments.
pub(crate) fn statements(text: &str) -> Vec<Statement<'_>> {
    let (mut found, mut line, mut rest) = (Vec::new(), 1, text);
    while !rest.is_empty() {
        let (length, skipped) = measure(rest);
        let text = rest[..length].trim();
        found.extend((!text.is_empty()).then_some(Statement { text, line }));
        line += rest[..length + skipped].matches('\n').count();
        rest = &rest[length + skipped..];
    }
    found
}

/// The length of the statement that starts `text`, and of the separator or comment after it.
fn measure(text: &str) -> (usize, usize) {
    let (mut in_string, mut is_escaped, mut words) = (false, false, 0);
    for (at, next) in text.char_indices() {
        let rest = &text[at..];
        let to_end = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        match next {
            '"' if !is_escaped => in_string = !in_string,
            _ if in_string => {}
            '\n' | ';' => return (at, 1),
            '/' if rest.starts_with("/*") => return (at, to_end("*/")),
            '/' if rest.starts_with("//") => return (at, to_end("\n")),
            '@' => return (at, to_end("\n")),
            '#' if words == 0 => return (at, to_end("\n")),
            ':' if words == 1 => return (at + 1, 0),
            _ if !next.is_whitespace() && !text[..at].ends_with(|before: char| !before.is_whitespace()) => words += 1,
            _ => {}
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    (text.len(), 0)
}

/// The bytes of a string in quotes.
pub(crate) fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut bytes = text.strip_prefix('"')?.strip_suffix('"')?.bytes().peekable();
    let mut unquoted = Vec::new();
    while let Some(byte) = bytes.next() {
        unquoted.push(match if byte == b'\\' { bytes.next()? } else { b'\\' } {
            b'\\' | b'"' if byte != b'\\' => byte,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            first @ b'0'..=b'7' => {
                let more = std::iter::from_fn(|| bytes.next_if(|digit| (b'0'..=b'7').contains(digit))).take(2);
                more.fold(first - b'0', |value, digit| value << 3 | (digit - b'0'))
            }
            escaped @ (b'\\' | b'"') => escaped,
            _ => return None,
        });
    }
    Some(unquoted)
}
