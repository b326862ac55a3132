//! The first sweep over a module: where each statement starts, and what each name stands for.
//!
//! It looks only at the start of each line, and finds the end of a body by its braces.

use super::{
    cursor::{Cursor, Name},
    names::Names,
};
use crate::emit::Intrinsic;
use lanec_ir::{EntityRef, Error, Origin, Result, Symbol};

#[derive(Clone, Copy, Debug)]
pub(super) enum Global {
    Symbol(Symbol),
    Intrinsic(Intrinsic),
}

/// A statement that declares a symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct Statement {
    pub name: Name,
    pub start: usize,
    /// Where the next statement starts.
    pub end: usize,
    /// The offsets of the braces around a function's body.
    pub body: Option<(usize, usize)>,
}

/// A definition that is read when it is needed: its number among those of its kind, and where its right side is.
pub(super) type Definition = (usize, usize);

#[derive(Debug, Default)]
pub(super) struct Index {
    pub triple: String,
    pub triple_origin: Origin,
    pub asm: String,
    pub globals: Names<Global>,
    /// One for each symbol, in the same order.
    pub statements: Vec<Statement>,
    pub types: Names<Definition>,
    pub type_names: Vec<Name>,
    pub attribute_groups: Names<Definition>,
    pub attribute_group_starts: Vec<usize>,
    /// Where the right side of each metadata definition is.
    pub metadata: Names<u32>,
    pub module_flags: Option<usize>,
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

impl Index {
    pub fn new(text: &[u8]) -> Result<Self> {
        if Origin::at(text.len()) == Origin::UNKNOWN {
            return Err(Error::limit(Origin::at(0), "an input must be smaller than 4 GiB"));
        }
        let mut index = Self::default();
        index.globals.reset(text.len());
        index.metadata.reset(text.len());
        index.attribute_groups.reset(text.len());
        let mut cursor = Cursor::new(text, if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        let mut last = None;
        while cursor.at < text.len() {
            let (start, symbols) = (cursor, index.statements.len());
            if index.statement(&mut cursor)? {
                if let Some(previous) = index.statements[..symbols].last_mut() {
                    previous.end = previous.end.min(start.at);
                }
                last = Some(start);
            } else if last.is_some_and(|last| last.peek() != b't' && last.peek_word() != b"define") {
                // The rest of a statement that takes several lines.
                cursor = start;
                cursor.next_line();
            } else {
                return Err(start.expected("a function, a variable or another definition of LLVM IR"));
            }
        }
        // Most statements are only read on demand, so an input that is cut short would go unnoticed.
        last.map_or(Ok(()), check_whole)?;
        Ok(index)
    }

    /// Passes the statement that starts here, and says whether one does.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<bool> {
        let start = *cursor;
        if let sigil @ (b'@' | b'%' | b'!' | b'$') = cursor.peek() {
            let Some(name) = cursor.name().ok().filter(|_| cursor.eat(b'=')) else { return Ok(false) };
            self.definition(sigil, name, start, cursor.at)?;
            cursor.next_line();
            return Ok(true);
        }
        match cursor.word() {
            keyword @ (b"define" | b"declare") => self.function(cursor, start, keyword == b"define")?,
            b"attributes" => {
                let name = cursor.name_after(b'#')?;
                cursor.expect(b'=')?;
                self.attribute_groups.insert(cursor.text, name, (self.attribute_group_starts.len(), cursor.at));
                self.attribute_group_starts.push(cursor.at);
                cursor.next_line();
            }
            b"target" => self.target(cursor)?,
            b"module" => {
                cursor.expect_word("asm")?;
                self.asm += &cursor.string()?;
                self.asm.push('\n');
            }
            b"source_filename" | b"uselistorder" | b"uselistorder_bb" => cursor.next_line(),
            b"" if cursor.peek() == b'^' => cursor.next_line(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn target(&mut self, cursor: &mut Cursor) -> Result<()> {
        let is_triple = cursor.eat_word("triple");
        if !is_triple {
            cursor.expect_word("datalayout")?;
        }
        cursor.expect(b'=')?;
        let origin = cursor.origin();
        if is_triple {
            (self.triple, self.triple_origin) = (cursor.string()?, origin);
        } else {
            crate::declarations::check_layout(cursor.raw_string()?, origin)?;
        }
        Ok(())
    }

    fn definition(&mut self, sigil: u8, name: Name, start: Cursor, right_side: usize) -> Result<()> {
        let text = start.text;
        let is_new = match sigil {
            b'@' => self.add_symbol(name, start, None),
            b'%' => {
                self.type_names.push(name);
                self.types.insert(text, name, (self.type_names.len() - 1, right_side))
            }
            b'!' if matches!(name, Name::Number(_)) => self.metadata.insert(text, name, right_side as u32),
            _ => {
                if name.bytes(text) == b"llvm.module.flags" {
                    self.module_flags = Some(right_side);
                }
                true
            }
        };
        if is_new { Ok(()) } else { Err(defined_twice(sigil, name, start)) }
    }

    fn add_symbol(&mut self, name: Name, start: Cursor, body: Option<(usize, usize)>) -> bool {
        let symbol = Symbol::new(self.statements.len());
        self.statements.push(Statement { name, start: start.at, end: start.text.len(), body });
        self.globals.insert(start.text, name, Global::Symbol(symbol))
    }

    fn function(&mut self, cursor: &mut Cursor, start: Cursor, has_body: bool) -> Result<()> {
        while cursor.peek() != b'@' {
            cursor.skip_group()?;
        }
        let name = cursor.name()?;
        let mut body = None;
        if has_body {
            while cursor.peek() != b'{' {
                // An attachment may be written in place, as `!{...}`.
                cursor.at += usize::from(cursor.rest().starts_with(b"!{"));
                cursor.skip_group()?;
            }
            let unfinished = || Error::syntax(start.origin(), "the input ends before this function's closing `}`");
            let end = closing_brace(cursor.text, cursor.at).ok_or_else(unfinished)?;
            body = Some((cursor.at, end));
            *cursor = Cursor::new(cursor.text, end + 1);
        } else {
            cursor.next_line();
            if let Some(intrinsic) = Intrinsic::from_symbol(name.bytes(cursor.text)) {
                self.globals.insert(cursor.text, name, Global::Intrinsic(intrinsic));
                return Ok(());
            }
        }
        if self.add_symbol(name, start, body) { Ok(()) } else { Err(defined_twice(b'@', name, start)) }
    }
}

pub(super) fn defined_twice(sigil: u8, name: Name, at: Cursor) -> Error {
    Error::invalid(at.origin(), format!("`{}{}` is defined twice", char::from(sigil), name.show(at.text)))
}

/// Checks that the last statement closes all that it opens.
fn check_whole(mut cursor: Cursor) -> Result<()> {
    let is_function = cursor.peek_word() == b"define";
    while !is_function && cursor.at < cursor.text.len() {
        cursor.skip_group()?;
    }
    Ok(())
}

/// The partner of the brace at `open`. Only lines with a brace in them are looked at byte by byte.
fn closing_brace(text: &[u8], open: usize) -> Option<usize> {
    let (mut at, mut depth) = (open, 0usize);
    loop {
        let brace = at + memchr::memchr2(b'{', b'}', &text[at..])?;
        at += memchr::memrchr2(b'\n', b'\r', &text[at..brace]).map_or(0, |newline| newline + 1);
        loop {
            match *text.get(at)? {
                b'{' => depth += 1,
                b'}' if depth == 1 => return Some(at),
                b'}' => depth -= 1,
                b'"' => at += 1 + memchr::memchr(b'"', &text[at + 1..])?,
                b';' | b'/' if Cursor::new(text, at).at > at => {
                    at = Cursor::new(text, at).at;
                    break;
                }
                b'\n' | b'\r' => break,
                _ => {}
            }
            at += 1;
        }
    }
}
