//! Cuts `.lir` into tokens.

use crate::{Error, Origin, Result};
use std::{borrow::Cow, fmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, type or number.
    Word,
    /// A string, with its quotes.
    Quoted,
    /// A word after `%`.
    Value,
    /// A word or string after `@`.
    Symbol,
    /// A word after `$`.
    Reg,
    Punctuation,
    /// One or more line ends; also the end of the file.
    Newline,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without its sigil.
    pub text: &'a str,
    pub origin: Origin,
}

impl<'a> Token<'a> {
    pub fn is(self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Punctuation) && self.text == text
    }

    /// The error of finding this token where `wanted` should be.
    pub fn unexpected(self, wanted: &str) -> Error {
        let found = if self.kind == Kind::Newline { "the end of the line".into() } else { format!("`{}`", self.text) };
        Error::syntax(self.origin, format!("expected {wanted}, found {found}"))
    }

    /// Its text without quotes and escapes.
    pub fn string(self) -> Result<Cow<'a, str>> {
        let Some(inner) = self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Ok(self.text.into());
        };
        let mut pieces = inner.split('\\');
        let mut string = Cow::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let code = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()).filter(u8::is_ascii);
            let code =
                code.ok_or_else(|| Error::syntax(self.origin, "an escape is `\\` and two hex digits, up to 7f"))?;
            string.to_mut().push(code.into());
            string.to_mut().push_str(&piece[2..]);
        }
        Ok(string)
    }

    /// The decimal or hexadecimal integer that it is.
    pub fn number<T: TryFrom<i128>>(self) -> Result<T> {
        let number = match self.text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => self.text.parse(),
        };
        let number = number.ok().filter(|_| self.kind == Kind::Word).ok_or_else(|| self.unexpected("an integer"))?;
        T::try_from(number).map_err(|_| Error::limit(self.origin, format!("{} is out of range here", self.text)))
    }
}

/// A string as [`Token::string`] reads it.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' | '\0'..='\x1f' | '\x7f' => write!(f, "\\{:02x}", character as u8)?,
                _ => write!(f, "{character}")?,
            }
        }
        f.write_str("\"")
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')
}

/// All tokens of a file, and a place among them.
pub(super) struct Tokens<'a> {
    all: Vec<Token<'a>>,
    place: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Result<Self> {
        let mut all: Vec<Token> = Vec::new();
        let mut at = source.len() - source.trim_start_matches('\u{feff}').len();
        while let Some(&byte) = source.as_bytes().get(at) {
            let origin = Origin::at(at);
            let (kind, start, end) = match byte {
                b' ' | b'\t' => (None, at, at + 1),
                b';' => (None, at, source[at..].find(['\n', '\r']).map_or(source.len(), |length| at + length)),
                b'\n' | b'\r' => {
                    (all.last().filter(|last| last.kind != Kind::Newline).map(|_| Kind::Newline), at, at + 1)
                }
                b'%' => (Some(Kind::Value), at + 1, word_end(source, at + 1)?),
                b'$' => (Some(Kind::Reg), at + 1, word_end(source, at + 1)?),
                b'@' => (Some(Kind::Symbol), at + 1, word_end(source, at + 1)?),
                b'"' => (Some(Kind::Quoted), at, word_end(source, at)?),
                b'-' if source[at..].starts_with("->") => (Some(Kind::Punctuation), at, at + 2),
                _ if b"()[]{}:,=+".contains(&byte) => (Some(Kind::Punctuation), at, at + 1),
                _ => (Some(Kind::Word), at, word_end(source, at)?),
            };
            all.extend(kind.map(|kind| Token { kind, text: &source[start..end], origin }));
            at = end;
        }
        all.push(Token { kind: Kind::Newline, text: "", origin: Origin::at(source.len()) });
        Ok(Self { all, place: 0 })
    }

    pub fn at_end(&self) -> bool {
        self.place + 1 >= self.all.len()
    }

    pub fn peek(&self) -> Token<'a> {
        self.all[self.place]
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.place += usize::from(!self.at_end());
        token
    }

    /// The lines from here on, without moving.
    pub fn lines(&self) -> impl Iterator<Item = &[Token<'a>]> {
        self.all[self.place..].split(|token| token.kind == Kind::Newline)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.place += usize::from(found);
        found
    }

    pub fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.next())
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.peek().unexpected(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, wanted: &str) -> Result<Token<'a>> {
        self.eat_kind(kind).ok_or_else(|| self.peek().unexpected(wanted))
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(self.expect_kind(Kind::Quoted, "a string")?.string()?.into_owned())
    }

    pub fn end_line(&mut self) -> Result<()> {
        self.expect_kind(Kind::Newline, "the end of the line").map(drop)
    }
}

/// Where the word or string that starts at `start` ends.
fn word_end(source: &str, start: usize) -> Result<usize> {
    let rest = &source.as_bytes()[start..];
    if let [b'"', inner @ ..] = rest {
        return match inner.iter().position(|&byte| byte == b'"' || byte == b'\n') {
            Some(length) if inner[length] == b'"' => Ok(start + length + 2),
            _ => Err(Error::syntax(Origin::at(start), "this string does not end on its line")),
        };
    }
    match rest.iter().take_while(|&&byte| is_word_byte(byte)).count() {
        0 => Err(Error::syntax(Origin::at(start), "expected a name, a number or punctuation")),
        length => Ok(start + length),
    }
}
