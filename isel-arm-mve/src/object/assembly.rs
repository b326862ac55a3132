//! An object as text for `llvm-mc` or GNU `as`.

use std::fmt::{self, Display, Formatter, Write};

use lanec_ir::text::quoted_for_assembler;
use lanec_ir::{Contents, Linkage, Result, Symbol, SymbolKind, Visibility};
use object::elf::{SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS, SHT_NOTE, SHT_PREINIT_ARRAY};

use super::dwarf::{DebugSection, Place};
use super::{Body, FLAG_LETTERS, Object, SHF_ARM_PURECODE, SHF_GNU_RETAIN, Section, attributes, is_weak};
use crate::emit::Code;

const BYTES_PER_LINE: usize = 64;

/// A symbol's or section's name, in quotes if it holds anything that an assembler would read as syntax.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_plain = self.0.starts_with(|first: char| !first.is_ascii_digit())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        if is_plain { out.write_str(self.0) } else { quoted_for_assembler(self.0).fmt(out) }
    }
}

/// Bytes as an assembler's string.
struct Quoted<'a>(&'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:03o}")?,
            }
        }
        out.write_char('"')
    }
}

/// An address as an assembler's expression.
pub(crate) struct Address<'a> {
    pub name: &'a str,
    pub offset: i64,
}

impl Display for Address<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.offset {
            0 => Name(self.name).fmt(out),
            offset => write!(out, "({}{offset:+})", Name(self.name)),
        }
    }
}

impl Object<'_> {
    /// The object as assembly text. Its functions must have been [emitted](crate::Emit::run) with their text.
    pub fn assembly(&self) -> Result<String> {
        let aliases = self.module.symbols.iter().filter(|(_, data)| matches!(data.kind, SymbolKind::Alias { .. }));
        let aliases = aliases.map(|(alias, _)| Ok((alias, self.resolve_alias(alias)?))).collect::<Result<Vec<_>>>()?;
        let mut text = String::new();
        self.write_text(&aliases, &mut text).expect("a string takes any text");
        for section in self.debug_sections()? {
            debug_section(&section, &mut text).expect("a string takes any text");
        }
        Ok(text)
    }

    fn write_text(&self, aliases: &[(Symbol, (Symbol, i64))], out: &mut String) -> fmt::Result {
        writeln!(out, "\t.syntax unified\n\t.cpu {}\n\t.thumb", self.subtarget.processor.name())?;
        for (tag, value) in attributes::numbers(self.module, &self.subtarget) {
            writeln!(out, "\t.eabi_attribute {tag}, {value}")?;
        }
        out.push_str(&self.module.asm);
        for section in &self.sections {
            self.section(section, out)?;
        }
        for &(alias, (target, offset)) in aliases {
            let directive = if self.module[target].as_function().is_some() { "thumb_set" } else { "set" };
            self.binding(alias, out)?;
            let address = Address { name: &self.module[target].name, offset };
            writeln!(out, "\t.{directive} {}, {address}", Name(&self.module[alias].name))?;
        }
        for (symbol, data) in &self.module.symbols {
            match data.as_variable() {
                Some(variable) if data.linkage == Linkage::Common => {
                    writeln!(out, "\t.comm {}, {}, {}", Name(&data.name), variable.size, data.align.bytes())?;
                }
                _ if !data.is_defined() && is_weak(data.linkage) => self.binding(symbol, out)?,
                _ => {}
            }
        }
        writeln!(out, "\t.section .note.GNU-stack, \"\", %progbits")
    }

    fn section(&self, section: &Section, out: &mut String) -> fmt::Result {
        let flags: String =
            FLAG_LETTERS.iter().filter(|letter| section.flags & letter.0 != 0).map(|letter| letter.1).collect();
        let kind = match section.kind {
            SHT_NOBITS => "nobits",
            SHT_NOTE => "note",
            SHT_INIT_ARRAY => "init_array",
            SHT_FINI_ARRAY => "fini_array",
            SHT_PREINIT_ARRAY => "preinit_array",
            _ => "progbits",
        };
        write!(out, "\n\t.section {}, ", Name(&section.name))?;
        match section.group {
            Some(group) => writeln!(out, "\"{flags}G\", %{kind}, {}, comdat", Name(group))?,
            // The assembler's own `.text` exists already, with other flags.
            None if section.flags & (SHF_ARM_PURECODE | SHF_GNU_RETAIN) != 0 => {
                writeln!(out, "\"{flags}\", %{kind}, unique, 0")?
            }
            None => writeln!(out, "\"{flags}\", %{kind}")?,
        }
        for piece in &section.pieces {
            writeln!(out, "\n\t.balign {}", piece.align.bytes())?;
            match piece.body {
                Body::Code(code) => self.function(code, out)?,
                Body::Data(symbol, variable, contents) => {
                    let name = Name(&self.module[symbol].name);
                    self.binding(symbol, out)?;
                    writeln!(out, "\t.type {name}, %object\n\t.size {name}, {}\n{name}:", variable.size)?;
                    self.contents(contents, variable.size, out)?;
                }
                Body::Initialiser(function) => {
                    writeln!(out, "\t.4byte {}(target1)", Name(&self.module[function].name))?
                }
            }
        }
        Ok(())
    }

    fn binding(&self, symbol: Symbol, out: &mut String) -> fmt::Result {
        let data = &self.module[symbol];
        if !data.linkage.is_local() {
            writeln!(out, "\t.{} {}", if is_weak(data.linkage) { "weak" } else { "globl" }, Name(&data.name))?;
        }
        match data.visibility {
            Visibility::Default => Ok(()),
            Visibility::Hidden => writeln!(out, "\t.hidden {}", Name(&data.name)),
            Visibility::Protected => writeln!(out, "\t.protected {}", Name(&data.name)),
        }
    }

    fn function(&self, code: &Code, out: &mut String) -> fmt::Result {
        let name = Name(&self.module[code.symbol].name);
        if self.module.source.is_some() {
            writeln!(out, "{}:", Place::Function(code.symbol))?;
        }
        self.binding(code.symbol, out)?;
        writeln!(out, "\t.type {name}, %function\n\t.thumb_func\n{name}:\n\t.fnstart")?;
        out.push_str(code.body.assembly.as_deref().unwrap_or_default());
        match code.unwind.as_deref() {
            None => writeln!(out, "\t.cantunwind")?,
            Some([]) => {}
            Some(instructions) => {
                out.push_str("\t.unwind_raw 0");
                instructions.iter().try_for_each(|byte| write!(out, ", {byte:#04x}"))?;
                out.push('\n');
            }
        }
        writeln!(out, "\t.size {name}, {}\n\t.fnend", code.body.bytes.len())
    }

    fn contents(&self, contents: &Contents, size: u64, out: &mut String) -> fmt::Result {
        let plain = |start: u64, end: u64, out: &mut String| {
            let stored =
                &contents.bytes[contents.bytes.len().min(start as usize)..contents.bytes.len().min(end as usize)];
            let stored = &stored[..stored.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
            ascii(stored, out)?;
            match end.saturating_sub(start + stored.len() as u64) {
                0 => Ok(()),
                zeros => writeln!(out, "\t.zero {zeros}"),
            }
        };
        let mut written = 0;
        for address in &contents.addresses {
            plain(written, address.offset, out)?;
            writeln!(out, "\t.4byte {}", Address { name: &self.module[address.target].name, offset: address.addend })?;
            written = address.offset + u64::from(crate::abi::WORD);
        }
        plain(written, size, out)
    }
}

fn ascii(bytes: &[u8], out: &mut String) -> fmt::Result {
    bytes.chunks(BYTES_PER_LINE).try_for_each(|line| writeln!(out, "\t.ascii {}", Quoted(line)))
}

/// Its label.
impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Place::Section(name) => write!(out, ".L{name}"),
            Place::Function(symbol) => write!(out, ".Lfunction{}", symbol.as_u32()),
        }
    }
}

/// Every instruction's size is settled in the text too, so the tables can be given as they are.
fn debug_section(section: &DebugSection, out: &mut String) -> fmt::Result {
    writeln!(out, "\n\t.section {}, \"\", %progbits\n{}:", section.name, Place::Section(section.name))?;
    let mut written = 0;
    for &(at, place, addend) in &section.addresses {
        ascii(&section.bytes[written..at as usize], out)?;
        writeln!(out, "\t.4byte {place}+{addend}")?;
        written = (at + crate::abi::WORD) as usize;
    }
    ascii(&section.bytes[written..], out)
}
