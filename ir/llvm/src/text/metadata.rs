//! The syntax of metadata. A [`Node`] is the offset of its text.

use super::{constant::float_literal, cursor::Cursor, index::Index};
use crate::{
    emit::Notes,
    metadata::{Item, Items, Kind, Metadata, Node},
};
use lanec_ir::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct MetadataText<'t> {
    pub text: &'t [u8],
    pub index: &'t Index,
}

impl<'t> MetadataText<'t> {
    /// `!7`, or a node that is written in place.
    #[inline]
    pub fn node(&self, cursor: &mut Cursor) -> Result<Node> {
        let start = *cursor;
        if cursor.peek() != b'!' {
            return Err(cursor.expected("metadata"));
        }
        if cursor.ahead(1).is_ascii_digit() {
            let name = cursor.name()?;
            let undefined =
                || Error::invalid(start.origin(), format!("the metadata `!{}` is not defined", name.show(self.text)));
            return self.index.metadata.get(self.text, name).map(|&at| Node(at)).ok_or_else(undefined);
        }
        cursor.advance(1);
        cursor.word();
        cursor.skip_group().map(|()| Node(start.at as u32))
    }

    /// `!name !node`, which gives the name.
    #[inline]
    pub fn attachment<'c>(&self, cursor: &mut Cursor<'c>) -> Result<(&'c [u8], Node)> {
        cursor.at += 1;
        Ok((cursor.word(), self.node(cursor)?))
    }

    /// Adds what one attachment of an instruction says to `notes`.
    #[inline]
    pub fn read_note(&self, cursor: &mut Cursor, notes: &mut Notes) -> Result<()> {
        let (name, node) = self.attachment(cursor)?;
        Kind::from_name(name).map_or(Ok(()), |kind| self.note(kind, node, notes))
    }

    fn item(&self, cursor: &mut Cursor<'t>) -> Result<Item<'t>> {
        if cursor.rest().starts_with(b"!\"") {
            cursor.at += 1;
            return cursor.raw_string().map(Item::Text);
        }
        if cursor.peek() == b'!' {
            return self.node(cursor).map(Item::Node);
        }
        let mut value = *cursor;
        while !matches!(cursor.peek(), b',' | b'}') {
            cursor.skip_group()?;
        }
        let (bits, _) = value.digits(1);
        Ok(match value.word() {
            b"float" => float_literal(&mut value, lanec_ir::Type::F64)?.as_float().map_or(Item::Other, Item::Float),
            [b'i', ..] if (1..=u64::BITS.into()).contains(&bits) => {
                let negative = value.eat(b'-');
                let magnitude = if value.eat_word("true") { 1 } else { value.digits(0).0 };
                let number = if negative { magnitude.wrapping_neg() } else { magnitude };
                Item::Int(number & u64::MAX >> (u64::BITS - bits as u32), bits as u32)
            }
            _ => Item::Other,
        })
    }
}

impl Metadata for MetadataText<'_> {
    fn items(&self, node: Node) -> Result<Items<'_>> {
        let (mut cursor, mut items) = (Cursor::new(self.text, node.0 as usize), Items::new());
        cursor.eat_word("distinct");
        let mut goes_on = cursor.eat(b'!') && cursor.eat(b'{') && !cursor.eat(b'}');
        while goes_on {
            items.push(self.item(&mut cursor)?);
            goes_on = cursor.goes_on(b'}')?;
        }
        Ok(items)
    }
}
