//! The syntax of attributes and calling conventions.

use super::{
    cursor::{Cursor, to_string},
    types::TypeParser,
};
use crate::attributes::ParamAttributes;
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
            b"noundef" | b"nonnull" | b"immarg" | b"nofree" | b"writable" | b"dead_on_unwind" | b"allocalign"
            | b"allocptr" | b"noext" => {}
            b"zeroext" => attributes.flags |= ParamFlags::ZEXT,
            b"signext" => attributes.flags |= ParamFlags::SEXT,
            b"inreg" => attributes.flags |= ParamFlags::INREG,
            b"noalias" => attributes.flags |= ParamFlags::NOALIAS,
            b"readonly" | b"readnone" => attributes.flags |= ParamFlags::READONLY,
            b"writeonly" => attributes.flags |= ParamFlags::WRITEONLY,
            b"nocapture" => attributes.flags |= ParamFlags::NOCAPTURE,
            b"returned" => attributes.flags |= ParamFlags::RETURNED,
            b"align" | b"alignstack" => attributes.align = Some(self.cursor.alignment()?),
            b"dereferenceable" => {
                let size = self.cursor.number_in_parentheses()?.try_into().unwrap_or(u32::MAX);
                if !attributes.flags.intersects(ParamFlags::BYVAL | ParamFlags::BYREF) {
                    attributes.size = size;
                }
            }
            b"byval" => self.pointee(attributes, ParamFlags::BYVAL)?,
            b"byref" => self.pointee(attributes, ParamFlags::BYREF)?,
            b"sret" => self.pointee(attributes, ParamFlags::SRET)?,
            b"captures" => {
                attributes.flags.set(ParamFlags::NOCAPTURE, self.cursor.rest().starts_with(b"(none)"));
                self.cursor.skip_group()?;
            }
            b"range"
            | b"nofpclass"
            | b"initializes"
            | b"dereferenceable_or_null"
            | b"elementtype"
            | b"dead_on_return" => {
                if self.cursor.peek() == b'(' {
                    self.cursor.skip_group()?;
                }
            }
            b"nest" | b"inalloca" | b"preallocated" | b"swiftself" | b"swifterror" | b"swiftasync" => {
                let message = format!("the attribute `{}` is not supported", word.escape_ascii());
                return Err(Error::unsupported(start.origin(), message));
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
    fn pointee(&mut self, attributes: &mut ParamAttributes, flag: ParamFlags) -> Result<()> {
        let origin = self.cursor.origin();
        self.cursor.expect(b'(')?;
        let ty = self.parse()?;
        self.cursor.expect(b')')?;
        attributes.point_at(flag, ty, self.types, origin)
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
    // These are many, and only list what LLVM saw that the body does not use.
    if !name.starts_with(b"amdgpu-no-") {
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
