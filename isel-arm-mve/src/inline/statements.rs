//! Cutting assembly text into labels, directives and instructions.

use lanec_ir::{Error, Origin};

/// A label with its colon, a directive or an instruction.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub text: String,
    /// Its line in the assembly text, from 1.
    line: usize,
}

impl Statement {
    /// Other text for the same line.
    pub(crate) fn rewritten(&self, text: String) -> Statement {
        Statement { text, line: self.line }
    }

    pub(crate) fn label(&self) -> Option<&str> {
        self.text.strip_suffix(':').map(|name| name.trim_end().trim_matches('"'))
    }

    /// Its first word, and the rest.
    pub(crate) fn head(&self) -> (&str, &str) {
        self.text.split_once(char::is_whitespace).map_or((&self.text, ""), |(head, rest)| (head, rest.trim()))
    }

    /// The name of a directive, without its dot, and its arguments.
    pub(crate) fn directive(&self) -> Option<(&str, &str)> {
        let (head, arguments) = self.head();
        Some((head.strip_prefix('.').filter(|_| self.label().is_none())?, arguments))
    }

    /// The name and the value of `.equ name, value`, `name = value` and the like.
    pub(crate) fn equate(&self) -> Option<(&str, &str)> {
        let (name, value) = match self.directive() {
            Some(("equ" | "equiv" | "set" | "thumb_set", arguments)) => arguments.split_once(',')?,
            _ => self.text.split_once('=').filter(|(name, _)| name.trim_end().chars().all(is_name_character))?,
        };
        Some((name.trim(), value.trim())).filter(|(name, _)| !name.is_empty())
    }

    pub(crate) fn error(&self, origin: Origin, complaint: &str) -> Error {
        Error::invalid(origin, format!("line {} of the assembly text, `{}`: {complaint}", self.line, self.text))
    }
}

/// The statements of `text`, without its comments.
pub(super) fn statements(text: &str) -> Vec<Statement> {
    let (mut found, mut line, mut rest) = (Vec::new(), 1, text);
    while !rest.is_empty() {
        let (length, skipped) = measure(rest);
        let text = rest[..length].trim();
        found.extend((!text.is_empty()).then(|| Statement { text: text.to_owned(), line }));
        line += rest[..length + skipped].matches('\n').count();
        rest = &rest[length + skipped..];
    }
    found
}

/// The length of the statement that starts `text`, and of the separator or comment after it.
fn measure(text: &str) -> (usize, usize) {
    let (mut in_string, mut is_escaped, mut words) = (false, false, 0);
    for (at, next) in text.char_indices() {
        let (rest, is_quoted) = (&text[at..], text[..at].ends_with('\'') && text[at..].get(1..2) == Some("'"));
        let to_end = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        match next {
            _ if is_quoted => {}
            '"' if !is_escaped => in_string = !in_string,
            _ if in_string => {}
            '\n' | ';' => return (at, 1),
            '/' if rest.starts_with("/*") => return (at, to_end("*/")),
            '/' if rest.starts_with("//") => return (at, to_end("\n")),
            '@' if !is_escaped => return (at, to_end("\n")),
            '#' if words == 0 => return (at, to_end("\n")),
            ':' if words == 1 => return (at + 1, 0),
            _ if !next.is_whitespace() && !text[..at].ends_with(|before: char| !before.is_whitespace()) => words += 1,
            _ => {}
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    (text.len(), 0)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.$".contains(character)
}

/// A test of each character of a text in turn, which says whether it lies outside all quotes.
fn outside_quotes() -> impl FnMut(char) -> bool + Clone {
    let (mut open, mut is_escaped) = (None, false);
    move |next| {
        let was_open = open.is_some();
        if matches!(next, '"' | '\'') && !is_escaped && open.is_none_or(|quote| quote == next) {
            open = (!was_open).then_some(next);
        }
        is_escaped = next == '\\' && !is_escaped;
        !was_open && open.is_none()
    }
}

/// The arguments of a directive or a macro, which commas part outside quotes and brackets.
pub(crate) fn arguments(text: &str) -> impl Iterator<Item = &str> + Clone {
    let (mut is_outside, mut depth) = (outside_quotes(), 0);
    let is_separator = move |next: char| {
        is_outside(next) && {
            depth += i64::from("([{".contains(next)) - i64::from(")]}".contains(next));
            next == ',' && depth == 0
        }
    };
    text.split_terminator(is_separator).map(str::trim)
}

/// `text` with the value of each name outside quotes, if `value_of` knows any.
pub(super) fn replace_names<'v>(text: &str, value_of: impl Fn(&str) -> Option<&'v String>) -> Option<String> {
    let (mut is_outside, mut replaced, mut is_changed) = (outside_quotes(), String::new(), false);
    for piece in text.split_inclusive(|next| is_outside(next) && !is_name_character(next)) {
        let (name, rest) = piece.split_at(piece.find(|next| !is_name_character(next)).unwrap_or(piece.len()));
        let value = value_of(name);
        is_changed |= value.is_some();
        replaced.extend([value.map_or(name, String::as_str), rest]);
    }
    is_changed.then_some(replaced)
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
