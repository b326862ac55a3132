//! The syntax of attributes and calling conventions.

use super::{
    cursor::{Cursor, to_string},
    types::TypeParser,
};
use crate::{
    attributes::{ParamAttributes, is_kept, param_flag, pointee_flag},
    types::Ty,
};
use lanec_ir::{Convention, Error, ParamFlags, Result};

impl TypeParser<'_, '_, '_> {
    /// The attributes of a parameter, an argument or a result.
    #[inline]
    pub fn param_attributes(&mut self) -> Result<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') && self.param_attribute(&mut attributes)? {}
        Ok(attributes)
    }

    fn param_attribute(&mut self, attributes: &mut ParamAttributes) -> Result<bool> {
        let start = *self.cursor;
        let word = self.cursor.word();
        match word {
            _ if let Some(flag) = param_flag(word, start.origin())? => attributes.flags |= flag,
            _ if let Some(flag) = pointee_flag(word) => {
                let ty = self.pointee()?;
                attributes.point_at(flag, ty, self.types, start.origin())?;
            }
            b"elementtype" => attributes.access_as(self.pointee()?),
            b"align" | b"alignstack" => attributes.align = Some(self.cursor.alignment()?),
            b"dereferenceable" => attributes.reach(self.cursor.number_in_parentheses()?),
            b"captures" => {
                attributes.flags.set(ParamFlags::NOCAPTURE, self.cursor.rest().starts_with(b"(none)"));
                self.cursor.skip_group()?;
            }
            b"range" | b"nofpclass" | b"initializes" | b"dereferenceable_or_null" | b"dead_on_return" => {
                if self.cursor.peek() == b'(' {
                    self.cursor.skip_group()?;
                }
            }
            b"" => drop(string_attribute(self.cursor)?),
            _ => {
                *self.cursor = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `(type)`
    fn pointee(&mut self) -> Result<Ty> {
        self.cursor.expect(b'(')?;
        let ty = self.parse()?;
        self.cursor.expect(b')').map(|()| ty)
    }
}

/// `"key"` or `"key"="value"`
fn string_attribute<'t>(cursor: &mut Cursor<'t>) -> Result<(&'t [u8], &'t [u8])> {
    Ok((cursor.raw_string()?, if cursor.eat(b'=') { cursor.raw_string()? } else { &[] }))
}

/// Reads one attribute of a function into `attributes`. The value of `name(text)` is its text.
pub(super) fn function_attribute(cursor: &mut Cursor, attributes: &mut Vec<(String, String)>) -> Result<()> {
    let start = *cursor;
    let (name, value) = match cursor.word() {
        b"" if cursor.peek() == b'"' => string_attribute(cursor)?,
        b"" => return Err(cursor.expected("an attribute")),
        name if cursor.eat(b'=') => (name, cursor.word()),
        name if cursor.peek() == b'(' => {
            let inside = &cursor.rest()[1..];
            cursor.skip_group()?;
            (name, &inside[..memchr::memchr(b')', inside).unwrap_or(0)])
        }
        name => (name, &[][..]),
    };
    if is_kept(name) {
        attributes.push((to_string(name, start.origin())?, to_string(value, start.origin())?));
    }
    Ok(())
}

/// Whether `word` is an attribute that a call may carry in place. No instruction starts with one of these.
pub(super) fn is_call_attribute(word: &[u8]) -> bool {
    const WORDS: &str = "alwaysinline allocsize argmemonly builtin cold convergent hot inaccessiblememonly inlinehint \
        memory minsize mustprogress nobuiltin nocallback noduplicate nofree noinline nomerge norecurse noreturn nosync \
        nounwind optsize readnone readonly returns_twice speculatable strictfp uwtable willreturn writeonly";
    WORDS.split(' ').any(|known| known.as_bytes() == word)
}

/// An optional calling convention.
pub(super) fn convention(cursor: &mut Cursor) -> Result<Convention> {
    let word = cursor.peek_word();
    let convention = match word {
        b"ccc" | b"coldcc" => Convention::C,
        b"fastcc" => Convention::Fast,
        b"amdgpu_kernel" | b"spir_kernel" => Convention::Kernel,
        b"amdgpu_ps" => Convention::PixelShader,
        b"amdgpu_vs" => Convention::VertexShader,
        b"amdgpu_gs" => Convention::GeometryShader,
        b"arm_aapcscc" => Convention::Aapcs,
        b"arm_aapcs_vfpcc" => Convention::AapcsVfp,
        _ if word.ends_with(b"cc") || word.starts_with(b"cc") || word.starts_with(b"amdgpu_") => {
            let message = format!("the calling convention `{}` is not supported", word.escape_ascii());
            return Err(Error::unsupported(cursor.origin(), message));
        }
        _ => return Ok(Convention::C),
    };
    cursor.advance(word.len());
    Ok(convention)
}
