//! The first sweep over a body: where each block starts, and where it branches.
//!
//! It looks only at the start of each line, so a label and a branch must each be the first thing on theirs.

use super::{
    cursor::{Cursor, Name},
    index::defined_twice,
    names::Names,
};
use crate::emit::Flow;
use lanec_ir::{Error, Result};

/// The text of one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockText {
    /// Where its label is, or else its first instruction.
    pub label: usize,
    pub start: usize,
    /// The number that its first unnamed value gets.
    pub next_number: u32,
    /// About how many instructions it has.
    pub lines: usize,
    /// Where its terminator is, if that starts a line.
    pub terminator: Option<usize>,
    targets_end: usize,
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    pub blocks: Vec<BlockText>,
    /// The index of each label's block.
    pub labels: Names<u32>,
    /// The labels that branches name, with their offsets.
    targets: Vec<(Name, usize)>,
}

impl Outline {
    /// Outlines the body between the braces at these offsets. Unnamed values are numbered from `next_number` on.
    pub fn read(&mut self, text: &[u8], (open, close): (usize, usize), mut next_number: u32) -> Result<()> {
        self.blocks.clear();
        self.targets.clear();
        self.labels.reset(close - open);
        let mut cursor = Cursor::new(&text[..close], open + 1);
        if cursor.at == close {
            return Err(Error::syntax(cursor.origin(), "a function needs at least one block"));
        }
        while cursor.at < close {
            let start = cursor;
            let name = label(&mut cursor).unwrap_or(Name::Number(next_number));
            if let Name::Number(number) = name {
                next_number = number.saturating_add(1);
            }
            if !self.labels.insert(text, name, self.blocks.len() as u32) {
                return Err(defined_twice(b'%', name, start));
            }
            let mut block = BlockText {
                label: start.at,
                start: cursor.at,
                next_number,
                lines: 0,
                terminator: None,
                targets_end: 0,
            };
            if let Some(mut last) = self.instructions(&mut cursor, &mut block)?
                && let Name::Number(number) = last.name()?
            {
                next_number = number + 1;
            }
            self.blocks.push(BlockText { targets_end: self.targets.len(), ..block });
        }
        Ok(())
    }

    /// Passes the instructions of `block`, and gives the last of them that has a number.
    fn instructions<'t>(&mut self, cursor: &mut Cursor<'t>, block: &mut BlockText) -> Result<Option<Cursor<'t>>> {
        let mut numbered = None;
        while cursor.at < cursor.text.len() && block.terminator.is_none() {
            let mut ahead = *cursor;
            if cursor.peek() == b'%' {
                if cursor.ahead(1).is_ascii_digit() {
                    numbered = Some(ahead);
                }
            } else if matches!(cursor.peek_word(), b"br" | b"switch" | b"indirectbr" | b"ret" | b"unreachable") {
                block.terminator = Some(cursor.at);
                self.terminator(cursor)?;
            } else if label(&mut ahead).is_some() {
                break;
            }
            block.lines += 1;
            cursor.next_line();
        }
        Ok(numbered)
    }

    /// Notes the targets of the terminator here, and stops on its last line.
    fn terminator(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut ahead = *cursor;
        let mut labels = match ahead.word() {
            b"br" if ahead.peek_word() == b"label" => 1,
            b"br" => 2,
            b"switch" | b"indirectbr" => usize::MAX,
            _ => 0,
        };
        let mut in_list = false;
        while labels > 0 {
            *cursor = ahead;
            if ahead.eat_word("label") {
                *cursor = ahead;
                self.targets.push((ahead.name_after(b'%')?, cursor.at));
                labels -= 1;
            } else if in_list && ahead.peek() == b']' {
                break;
            } else if !in_list && ahead.eat(b'[') {
                in_list = true;
            } else {
                ahead.skip_group().map_err(|_| cursor.expected("a label"))?;
            }
        }
        Ok(())
    }

    /// The index of the block whose label is `name`, which is used at `place`.
    #[inline]
    pub fn find(&self, name: Name, place: Cursor) -> Result<u32> {
        let undefined =
            || Error::invalid(place.origin(), format!("the block `%{}` is not defined", name.show(place.text)));
        self.labels.get(place.text, name).copied().ok_or_else(undefined)
    }

    pub fn describe(&self, text: &[u8], flow: &mut Flow) -> Result<()> {
        flow.clear();
        let mut start = 0;
        for block in &self.blocks {
            for &(name, at) in &self.targets[start..block.targets_end] {
                flow.add_target(self.find(name, Cursor { text, at })?);
            }
            flow.end_block();
            start = block.targets_end;
        }
        Ok(())
    }
}

/// Passes a label, if one is here.
fn label(cursor: &mut Cursor) -> Option<Name> {
    let length =
        if cursor.peek() == b'"' { memchr::memchr(b'"', &cursor.rest()[1..])? + 2 } else { cursor.peek_word().len() };
    if length == 0 || cursor.ahead(length) != b':' {
        return None;
    }
    let name = cursor.bare_name().ok()?;
    cursor.advance(1);
    Some(name)
}
