//! Lists such as `[volatile size=4]`, which hold all that is optional in `.lir`. Defaults are left out.

use super::{
    lex::{Kind, Quoted, Token, Tokens},
    names::Named,
};
use crate::{Align, Error, Field, Result};
use bitflags::Flags;
use std::fmt::{self, Display, Write};

/// A list that is being printed.
#[derive(Default)]
pub(super) struct Written(String);

impl Written {
    pub fn word(&mut self, word: impl Display) -> &mut Self {
        let separator = if self.0.is_empty() { "" } else { " " };
        write!(self.0, "{separator}{word}").expect("strings take any text");
        self
    }

    pub fn flag(&mut self, key: &str, on: bool) -> &mut Self {
        if on { self.word(key) } else { self }
    }

    pub fn optional(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.word(format_args!("{key}={value}")),
            None => self,
        }
    }

    pub fn number<T: Display + Default + PartialEq>(&mut self, key: &str, number: T) -> &mut Self {
        self.optional(key, Some(number).filter(|number| *number != T::default()))
    }

    pub fn string(&mut self, key: &str, string: Option<&str>) -> &mut Self {
        self.optional(key, string.map(Quoted))
    }

    pub fn align(&mut self, align: Align) -> &mut Self {
        self.optional("align", (align != Align::BYTE).then_some(align.bytes()))
    }

    pub fn named<T: Named>(&mut self, variant: T) -> &mut Self {
        self.flag(variant.word(), variant != T::default())
    }

    pub fn flags(&mut self, flags: impl Flags) -> &mut Self {
        flags.iter_names().fold(self, |list, (name, _)| list.word(name.to_ascii_lowercase()))
    }

    pub fn fields(&mut self, fields: &[Field], word: u32) -> &mut Self {
        let mut rest = word;
        for field in fields {
            match field.width {
                1 => self.flag(field.name, field.get(rest) == 1),
                _ => self.number(field.name, field.get(rest)),
            };
            rest = field.set(rest, 0);
        }
        self.number("bits", rest)
    }
}

impl Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "[{}]", self.0) }
    }
}

/// A list that was read. Each query takes its entries out, and [`finish`](Self::finish) refuses the rest.
pub(super) struct Read<'a>(Vec<(Token<'a>, Option<Token<'a>>)>);

impl<'a> Read<'a> {
    /// Reads a list, or nothing if none starts here.
    pub fn new(tokens: &mut Tokens<'a>) -> Result<Self> {
        let mut entries = Vec::new();
        if tokens.eat("[") {
            while !tokens.eat("]") {
                let key = tokens.expect_kind(Kind::Word, "a property or `]`")?;
                entries.push((key, tokens.eat("=").then(|| tokens.next())));
            }
        }
        Ok(Self(entries))
    }

    /// Takes the first bare word that `meaning` knows.
    pub fn word<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let bare = self.0.iter().enumerate().filter(|(_, (_, value))| value.is_none());
        let (index, found) = bare.into_iter().find_map(|(index, (key, _))| Some((index, meaning(key.text)?)))?;
        self.0.remove(index);
        Some(found)
    }

    pub fn flag(&mut self, key: &str) -> bool {
        self.word(|word| (word == key).then_some(())).is_some()
    }

    /// Takes the values of all entries called `key`.
    pub fn values(&mut self, key: &str) -> Vec<Token<'a>> {
        self.0.extract_if(.., |(name, value)| name.text == key && value.is_some()).filter_map(|entry| entry.1).collect()
    }

    pub fn value(&mut self, key: &str) -> Option<Token<'a>> {
        let index = self.0.iter().position(|(name, value)| name.text == key && value.is_some())?;
        self.0.remove(index).1
    }

    pub fn optional<T: TryFrom<i128>>(&mut self, key: &str) -> Result<Option<T>> {
        self.value(key).map(Token::number).transpose()
    }

    pub fn number<T: TryFrom<i128> + Default>(&mut self, key: &str) -> Result<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    pub fn string(&mut self, key: &str) -> Result<Option<String>> {
        self.value(key).map(|token| Ok(token.string()?.into_owned())).transpose()
    }

    pub fn align(&mut self) -> Result<Align> {
        let Some(token) = self.value("align") else { return Ok(Align::BYTE) };
        let bytes: u32 = token.number()?;
        if bytes.is_power_of_two() { Ok(Align::of(bytes.into())) } else { Err(token.unexpected("a power of two")) }
    }

    pub fn named<T: Named>(&mut self) -> T {
        self.word(T::from_word).unwrap_or_default()
    }

    pub fn flags<T: Flags>(&mut self) -> T {
        let mut flags = T::empty();
        self.0.retain(|(key, value)| {
            let flag = T::from_name(&key.text.to_ascii_uppercase()).filter(|_| value.is_none());
            flag.map(|flag| flags.insert(flag)).is_none()
        });
        flags
    }

    pub fn fields(&mut self, fields: &[Field]) -> Result<u32> {
        let mut word = self.number("bits")?;
        for field in fields {
            if self.flag(field.name) {
                word = field.set(word, 1);
            } else if let Some(token) = self.value(field.name) {
                let contents = Some(token.number()?).filter(|&contents| contents <= field.max());
                word = field.set(word, contents.ok_or_else(|| token.unexpected(&format!("at most {}", field.max())))?);
            }
        }
        Ok(word)
    }

    pub fn finish(self) -> Result<()> {
        match self.0.first() {
            Some((key, _)) => Err(Error::syntax(key.origin, format!("`{}` is unknown or repeated here", key.text))),
            None => Ok(()),
        }
    }
}
