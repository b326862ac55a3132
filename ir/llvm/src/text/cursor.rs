//! The tokens of LLVM's text. There is no token stream: each method takes what it expects straight from the bytes.

use lanec_ir::{Align, Error, Origin, Result};

/// Whether each byte may be part of a keyword or of a name without quotes.
static IS_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// Whether each byte is a blank, or may open a comment.
static MAY_BE_BLANK: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | b';' | b'/');
        byte += 1;
    }
    table
};

/// The name of a value, block, type or symbol, without its sigil and quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name {
    Number(u32),
    /// A range of the input.
    Text(u32, u32),
}

/// A place in the input, which is always the start of a token or the end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'t> {
    pub text: &'t [u8],
    pub at: usize,
}

impl<'t> Cursor<'t> {
    /// The first token from `at` on.
    #[inline]
    pub fn new(text: &'t [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.advance(0);
        cursor
    }

    #[inline]
    pub fn origin(&self) -> Origin {
        Origin::at(self.at)
    }

    /// The byte `distance` further on, or 0 past the end.
    #[inline]
    pub fn ahead(&self, distance: usize) -> u8 {
        self.text.get(self.at + distance).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    #[inline]
    pub fn rest(&self) -> &'t [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Passes `length` bytes, and the blanks and comments after them.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        let mut next = self.peek();
        if next == b' ' {
            self.at += 1;
            next = self.peek();
        }
        if MAY_BE_BLANK[usize::from(next)] {
            self.skip_blanks();
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        match *self.rest() {
            // The usual way from one instruction to the next.
            [b'\n', b' ', b' ', next, ..] if !MAY_BE_BLANK[usize::from(next)] => self.at += 3,
            _ => self.skip_any_blanks(),
        }
    }

    #[inline(never)]
    fn skip_any_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                b';' | b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    #[inline(never)]
    fn skip_comment(&mut self) -> bool {
        let rest = self.rest();
        let end = match rest {
            [b';', ..] => memchr::memchr2(b'\n', b'\r', rest),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + "/**/".len()),
            _ => return false,
        };
        self.at += end.unwrap_or(rest.len());
        true
    }

    /// Goes to the first token of a later line.
    #[inline]
    pub fn next_line(&mut self) {
        let rest = self.rest();
        self.advance(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    /// The keyword here, which is empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'t [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !IS_NAME[usize::from(byte)]).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn word(&mut self) -> &'t [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes()) && !IS_NAME[usize::from(self.ahead(word.len()))];
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word.as_bytes())) }
    }

    /// What `meaning` makes of the keyword here, which is passed only if it makes something.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&'t [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// The number in the decimal digits `distance` further on, and where they end. It stops before it overflows.
    #[inline(always)]
    pub fn digits(&self, distance: usize) -> (u64, usize) {
        let eight = self.text.get(self.at + distance..).and_then(|rest| rest.first_chunk());
        match eight.and_then(|&bytes| short_number(bytes)) {
            Some((number, length)) => (number, distance + length),
            None => self.many_digits(distance),
        }
    }

    #[inline(never)]
    fn many_digits(&self, mut distance: usize) -> (u64, usize) {
        let mut number = 0u64;
        while let digit @ 0..=9 = self.ahead(distance).wrapping_sub(b'0') {
            let Some(longer) = number.checked_mul(10).and_then(|tens| tens.checked_add(digit.into())) else { break };
            (number, distance) = (longer, distance + 1);
        }
        (number, distance)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        let (number, length) = self.digits(0);
        if length == 0 || self.ahead(length).is_ascii_digit() {
            return Err(self.expected("a number of at most 64 bits"));
        }
        self.advance(length);
        Ok(number)
    }

    /// `(number)`
    #[inline]
    pub fn number_in_parentheses(&mut self) -> Result<u64> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')').map(|()| number)
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let origin = self.origin();
        let bytes = if self.peek() == b'(' { self.number_in_parentheses()? } else { self.number()? };
        if !bytes.is_power_of_two() {
            return Err(Error::invalid(origin, "an alignment must be a power of two"));
        }
        Ok(Align::of(bytes))
    }

    /// The text between quotes, with its escapes as they stand.
    pub fn raw_string(&mut self) -> Result<&'t [u8]> {
        let [b'"', inside @ ..] = self.rest() else { return Err(self.expected("a string")) };
        let length =
            memchr::memchr(b'"', inside).ok_or_else(|| Error::syntax(self.origin(), "this string never ends"))?;
        self.advance(length + 2);
        Ok(&inside[..length])
    }

    pub fn string(&mut self) -> Result<String> {
        let origin = self.origin();
        to_string(self.raw_string()?, origin)
    }

    /// The name after the sigil here.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name> {
        self.at += 1;
        self.bare_name()
    }

    #[inline(always)]
    pub fn bare_name(&mut self) -> Result<Name> {
        let (number, length) = self.digits(0);
        if length > 0 && !IS_NAME[usize::from(self.ahead(length))] && number < u32::MAX.into() {
            self.advance(length);
            return Ok(Name::Number(number as u32));
        }
        self.spelt_name()
    }

    fn spelt_name(&mut self) -> Result<Name> {
        let start = self.at as u32;
        match self.word().len() as u32 {
            0 if self.peek() == b'"' && self.at as u32 == start => {
                Ok(Name::Text(start + 1, start + 1 + self.raw_string()?.len() as u32))
            }
            0 => Err(self.expected("a name")),
            length => Ok(Name::Text(start, start + length)),
        }
    }

    /// The name after `sigil`, which must be here.
    #[inline]
    pub fn name_after(&mut self, sigil: u8) -> Result<Name> {
        if self.peek() == sigil {
            self.name()
        } else {
            Err(self.expected(&format!("a name that starts with `{}`", sigil as char)))
        }
    }

    /// Passes one token, or a bracket with all up to its partner.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, mut depth) = (*self, 0usize);
        loop {
            match self.peek() {
                b'"' => drop(self.raw_string()?),
                b'(' | b'[' | b'{' | b'<' => {
                    depth += 1;
                    self.advance(1);
                }
                b')' | b']' | b'}' | b'>' if depth == 0 => return Err(self.expected("more")),
                b')' | b']' | b'}' | b'>' => {
                    depth -= 1;
                    self.advance(1);
                }
                _ if self.at >= self.text.len() && depth > 0 => {
                    return Err(Error::syntax(start.origin(), "this bracket is never closed"));
                }
                _ if self.at >= self.text.len() => return Err(self.expected("more")),
                b'%' | b'@' | b'!' if IS_NAME[usize::from(self.ahead(1))] => {
                    self.at += 1;
                    self.word();
                }
                _ => self.advance(self.peek_word().len().max(1)),
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Passes a comma, or else `close`, and says whether the list goes on.
    #[inline]
    pub fn goes_on(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') { Ok(true) } else { self.expect(close).map(|()| false) }
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        const LONGEST_SHOWN: usize = 40;
        if self.at >= self.text.len() {
            let end = Origin::at(self.text.trim_ascii_end().len());
            return Error::syntax(end, format!("expected {what}, but the input ends here"));
        }
        let after_first = Self { at: self.at + 1, ..*self };
        let token = &self.rest()[..(1 + after_first.peek_word().len()).min(LONGEST_SHOWN)];
        let token = if token[0] == b'"' { "\"".into() } else { token.escape_ascii().to_string() };
        Error::syntax(self.origin(), format!("expected {what}, found `{token}`"))
    }
}

/// The number that `bytes` start with and how many digits it has, unless all are digits. One word holds them all, so
/// there is no branch on the length.
#[inline(always)]
fn short_number(bytes: [u8; 8]) -> Option<(u64, usize)> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let digits = u64::from_le_bytes(bytes) ^ each(b'0');
    let over_nine = (digits.wrapping_add(each(0x80 - 10)) | digits) & each(0x80);
    let length = (over_nine != 0).then(|| over_nine.trailing_zeros() / u8::BITS)?;
    let digits = digits.unbounded_shl(u64::BITS - length * u8::BITS);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32), length as usize))
}

/// The bytes that a string stands for: `\\` is a backslash, and `\` with two hexadecimal digits any byte.
pub(super) fn unescape(mut raw: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(raw.len());
    while let [first, rest @ ..] = raw {
        let (byte, length) = match (first, rest) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) => {
                digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| (high << 4 | low, 3))
            }
            _ => (*first, 1),
        };
        bytes.push(byte);
        raw = &raw[length..];
    }
    bytes
}

pub(super) fn to_string(raw: &[u8], origin: Origin) -> Result<String> {
    let bytes = if raw.contains(&b'\\') { unescape(raw) } else { raw.to_vec() };
    String::from_utf8(bytes).map_err(|_| Error::unsupported(origin, "this text is not UTF-8"))
}

impl Name {
    /// How a message shows it.
    pub fn show(self, text: &[u8]) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(start, end) => String::from_utf8_lossy(&text[start as usize..end as usize]).into_owned(),
        }
    }

    /// Its spelling, unless it is a number.
    #[inline]
    pub fn bytes(self, text: &[u8]) -> &[u8] {
        if let Self::Text(start, end) = self { &text[start as usize..end as usize] } else { &[] }
    }
}
