//! The sections and symbols of module-level assembly.

use lanec_ir::{Error, Origin, Result, Visibility};
use object::elf;

use super::{File, FileSection, FileSymbol, Mapping, SymbolId, visibility};
use crate::emit::{Declared, Equate, Fragment};
use crate::object::{FLAG_LETTERS, is_in, section_kind};

/// The flags that a section has by its name, where the text gives none.
#[rustfmt::skip]
const DEFAULT_FLAGS: [(&str, &str); 9] = [
    (".text", "ax"), (".init", "ax"), (".fini", "ax"), (".rodata", "a"), (".data", "aw"), (".bss", "aw"),
    (".init_array", "aw"), (".fini_array", "aw"), (".preinit_array", "aw"),
];

impl<'a> File<'a> {
    pub(super) fn add_fragment(&mut self, fragment: &'a Fragment) {
        let Fragment { section: name, contents, .. } = fragment;
        let default = DEFAULT_FLAGS.into_iter().find(|family| is_in(name, family.0)).unwrap_or_default().1;
        let letters = fragment.flags.as_deref().unwrap_or_default();
        let given = FLAG_LETTERS.iter().filter(|flag| letters.contains(flag.1) || default.contains(flag.1));
        let is_zero = contents.relocations.is_empty() && contents.bytes.iter().all(|&byte| byte == 0);
        let kind = if is_zero && fragment.is_nobits { elf::SHT_NOBITS } else { section_kind(name, is_zero) };
        let flags = given.fold(0, |all, flag| all | flag.0);
        let mut out = FileSection::new(name.into(), None, kind, flags, fragment.align.bytes());
        self.add_code(contents, &mut out, &mut Mapping { section: self.sections.len(), current: "" });
        if kind == elf::SHT_NOBITS {
            out.size = std::mem::take(&mut out.bytes).len() as u64;
        }
        self.sections.push(out);
    }

    /// The symbol that assembly text means by `name`, which may be local to the module.
    fn meant_by(&mut self, name: &'a str) -> SymbolId {
        match self.object.module.find(name) {
            Some(symbol) => self.id(symbol),
            None => self.named(name),
        }
    }

    /// Applies what the text says of each name. An alias comes last, since it takes its target's type.
    pub(super) fn declare_assembly_names(&mut self) -> Result<()> {
        for aliases in [false, true] {
            for (name, declared) in &self.object.assembly.names {
                if matches!(declared.equate, Some(Equate::Alias(..))) == aliases {
                    self.declare(name, declared)?;
                }
            }
        }
        Ok(())
    }

    fn declare(&mut self, name: &'a str, declared: &'a Declared) -> Result<()> {
        let id = self.meant_by(name);
        let own = self.symbols[id];
        let mut symbol = match &declared.equate {
            None => own,
            &Some(Equate::Number(value)) => FileSymbol { value, special_section: elf::SHN_ABS, ..own },
            Some(Equate::Alias(target, offset)) => {
                let id = self.meant_by(target);
                let FileSymbol { kind, section, value, size, .. } = self.symbols[id];
                match section {
                    Some(_) => FileSymbol { kind, section, value: value.wrapping_add_signed(*offset), size, ..own },
                    // Each use of the name has been replaced.
                    None if !declared.is_global && !declared.is_weak => return Ok(()),
                    None => {
                        let message =
                            format!("assembly text makes `{name}` an alias of `{target}`, which is undefined");
                        return Err(Error::invalid(Origin::UNKNOWN, message));
                    }
                }
            }
        };
        symbol.binding = match declared {
            Declared { is_weak: true, .. } => elf::STB_WEAK,
            Declared { is_global: true, .. } => elf::STB_GLOBAL,
            Declared { equate: Some(_), .. } => elf::STB_LOCAL,
            _ => symbol.binding,
        };
        if declared.is_function && symbol.section.is_some() {
            (symbol.kind, symbol.value) = (elf::STT_FUNC, symbol.value | 1);
        } else if declared.is_object {
            symbol.kind = elf::STT_OBJECT;
        }
        if declared.visibility != Visibility::Default {
            symbol.visibility = visibility(declared.visibility);
        }
        self.symbols[id] = FileSymbol { size: symbol.size.max(declared.size), ..symbol };
        Ok(())
    }
}
