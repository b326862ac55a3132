//! An object as a relocatable ELF file.

mod fragments;
mod write;

use std::borrow::Cow;

use hashbrown::HashMap;
use lanec_ir::{Contents, Linkage, Result, Symbol, SymbolKind, Table, Visibility};
use object::write::elf::AttributesWriter;
use object::{Endianness, elf};

use super::dwarf::{DebugSection, Place};
use super::{Body, Object, Section, attributes, is_weak};
use crate::abi::WORD;
use crate::emit::{Bytes, Referent, RelocationKind};

/// The entry of a function through which nothing may unwind.
const CANNOT_UNWIND: u32 = 1;
/// The unwinding instruction that pads an entry.
const FINISH: u8 = 0xb0;
/// The first byte of an entry for each of the two compact models, and the routine that runs it.
const SHORT_MODEL: (u8, &str) = (0x80, "__aeabi_unwind_cpp_pr0");
const LONG_MODEL: (u8, &str) = (0x81, "__aeabi_unwind_cpp_pr1");
const NOP: [u8; 2] = [0x00, 0xbf];

/// An index into [`File::symbols`].
type SymbolId = usize;

struct FileSection<'a> {
    name: Cow<'a, str>,
    group: Option<&'a str>,
    kind: u32,
    flags: u32,
    align: u32,
    size: u64,
    /// The section whose order this one follows.
    link: Option<usize>,
    bytes: Vec<u8>,
    relocations: Vec<(u32, u32, SymbolId)>,
}

impl<'a> FileSection<'a> {
    fn new(name: Cow<'a, str>, group: Option<&'a str>, kind: u32, flags: u32, align: u32) -> Self {
        FileSection { name, group, kind, flags, align, size: 0, link: None, bytes: Vec::new(), relocations: Vec::new() }
    }

    fn relocated_word(&mut self, kind: u32, symbol: SymbolId, addend: u32) {
        self.relocations.push((self.bytes.len() as u32, kind, symbol));
        self.bytes.extend(addend.to_le_bytes());
    }
}

#[derive(Clone, Copy, Default)]
struct FileSymbol<'a> {
    name: &'a str,
    binding: u8,
    kind: u8,
    visibility: u8,
    section: Option<usize>,
    /// Without a section: whether it is undefined, common or absolute.
    special_section: u16,
    value: u32,
    size: u32,
}

/// The sections and symbols of the file, before they are numbered.
struct File<'a> {
    object: &'a Object<'a>,
    sections: Vec<FileSection<'a>>,
    symbols: Vec<FileSymbol<'a>>,
    /// Each symbol of the module, once it is defined or referred to.
    ids: Table<Symbol, Option<SymbolId>>,
    /// The symbols that are not local, for names that come from outside the module's list.
    by_name: HashMap<&'a str, SymbolId>,
    section_symbols: HashMap<usize, SymbolId>,
}

impl Object<'_> {
    /// The object as a relocatable ELF file.
    pub fn elf(&self) -> Result<Vec<u8>> {
        let ids = Table::filled(self.module.symbols.len(), None);
        let mut file = File {
            object: self,
            sections: Vec::new(),
            symbols: Vec::new(),
            ids,
            by_name: HashMap::new(),
            section_symbols: HashMap::new(),
        };
        self.assembly.fragments.iter().for_each(|fragment| file.add_fragment(fragment));
        self.sections.iter().for_each(|section| file.add_section(section));
        file.add_sectionless_symbols()?;
        file.declare_assembly_names()?;
        file.add_debug_sections()?;
        file.add_notes();
        let mut names = file.symbols.iter().map(|symbol| symbol.name).chain(file.sections.iter().map(|it| &*it.name));
        if let Some(name) = names.find(|name| name.contains('\0')) {
            let message = format!("the name `{}` holds a zero byte", name.escape_debug());
            return Err(lanec_ir::Error::invalid(lanec_ir::Origin::UNKNOWN, message));
        }
        Ok(file.write())
    }
}

impl<'a> File<'a> {
    fn push_symbol(&mut self, symbol: FileSymbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        self.symbols.len() - 1
    }

    fn named(&mut self, name: &'a str) -> SymbolId {
        *self.by_name.entry(name).or_insert_with(|| {
            self.symbols.push(FileSymbol { name, binding: elf::STB_GLOBAL, ..FileSymbol::default() });
            self.symbols.len() - 1
        })
    }

    fn id(&mut self, symbol: Symbol) -> SymbolId {
        if let Some(id) = self.ids[symbol] {
            return id;
        }
        let data = &self.object.module[symbol];
        let id = if data.linkage.is_local() {
            self.push_symbol(FileSymbol { name: &data.name, ..FileSymbol::default() })
        } else {
            self.named(&data.name)
        };
        if is_weak(data.linkage) {
            self.symbols[id].binding = elf::STB_WEAK;
        }
        self.symbols[id].visibility = visibility(data.visibility);
        self.ids[symbol] = Some(id);
        id
    }

    fn define(&mut self, symbol: Symbol, kind: u8, section: Option<usize>, value: u32, size: u64) -> SymbolId {
        let id = self.id(symbol);
        self.symbols[id] = FileSymbol { kind, section, value, size: size as u32, ..self.symbols[id] };
        id
    }

    fn add_section(&mut self, section: &'a Section<'a>) {
        let index = self.sections.len();
        let name = Cow::Borrowed(&*section.name);
        let mut out = FileSection::new(name, section.group, section.kind, section.flags, section.align.bytes());
        out.size = section.size;
        let is_code = section.flags & elf::SHF_EXECINSTR != 0;
        let mut mapping = Mapping { section: index, current: if is_code { "" } else { "$d" } };
        for piece in &section.pieces {
            if mapping.current == "$t" {
                out.bytes.extend(NOP.iter().cycle().take(piece.offset as usize - out.bytes.len()));
            } else if section.kind != elf::SHT_NOBITS {
                out.bytes.resize(piece.offset as usize, 0);
            }
            match piece.body {
                Body::Code(code) => {
                    // Bit 0 of a function's address says that it is Thumb code.
                    self.define(
                        code.symbol,
                        elf::STT_FUNC,
                        Some(index),
                        piece.offset | 1,
                        code.body.bytes.len() as u64,
                    );
                    self.add_code(&code.body, &mut out, &mut mapping);
                }
                Body::Data(symbol, variable, contents) => {
                    mapping.switch(self, "$d", piece.offset);
                    self.define(symbol, elf::STT_OBJECT, Some(index), piece.offset, variable.size);
                    if section.kind != elf::SHT_NOBITS {
                        self.add_data(contents, variable.size, &mut out);
                    }
                }
                Body::Initialiser(function) => out.relocated_word(elf::R_ARM_TARGET1, self.id(function), 0),
            }
        }
        self.sections.push(out);
        if is_code {
            self.add_unwind_tables(section, index);
        }
    }

    fn add_code(&mut self, code: &'a Bytes, out: &mut FileSection, mapping: &mut Mapping) {
        let start = out.bytes.len() as u32;
        out.bytes.extend_from_slice(&code.bytes);
        if code.data.first().is_none_or(|first| first.start > 0) {
            mapping.switch(self, "$t", start);
        }
        for range in &code.data {
            mapping.switch(self, "$d", start + range.start);
            if (range.end as usize) < code.bytes.len() {
                mapping.switch(self, "$t", start + range.end);
            }
        }
        for (name, offset) in &code.labels {
            let id = self.named(name);
            let symbol = &mut self.symbols[id];
            (symbol.section, symbol.value, symbol.binding) = (Some(mapping.section), start + offset, elf::STB_LOCAL);
        }
        for relocation in &code.relocations {
            let kind = match relocation.kind {
                RelocationKind::Word => elf::R_ARM_ABS32,
                RelocationKind::Call => elf::R_ARM_THM_PC22,
                RelocationKind::Jump => elf::R_ARM_THM_JUMP24,
                RelocationKind::ConditionalJump => elf::R_ARM_THM_JUMP19,
                RelocationKind::LowHalf => elf::R_ARM_THM_MOVW_ABS_NC,
                RelocationKind::HighHalf => elf::R_ARM_THM_MOVT_ABS,
            };
            let symbol = match &relocation.referent {
                Referent::Symbol(symbol) => self.id(*symbol),
                Referent::External(name) => self.named(name),
            };
            out.relocations.push((start + relocation.offset, kind, symbol));
        }
    }

    fn add_data(&mut self, contents: &Contents, size: u64, out: &mut FileSection) {
        let start = out.bytes.len();
        out.bytes.extend_from_slice(&contents.bytes);
        out.bytes.resize(start + size as usize, 0);
        for address in &contents.addresses {
            let at = start + address.offset as usize;
            out.bytes[at..][..WORD as usize].copy_from_slice(&(address.addend as u32).to_le_bytes());
            out.relocations.push((at as u32, elf::R_ARM_ABS32, self.id(address.target)));
        }
    }

    fn section_symbol(&mut self, section: usize) -> SymbolId {
        *self.section_symbols.entry(section).or_insert_with(|| {
            self.symbols.push(FileSymbol { kind: elf::STT_SECTION, section: Some(section), ..FileSymbol::default() });
            self.symbols.len() - 1
        })
    }

    /// Adds `.ARM.exidx` for a section of code, and `.ARM.extab` for the entries that do not fit in a word.
    fn add_unwind_tables(&mut self, section: &'a Section<'a>, code_index: usize) {
        let suffix = if section.name == ".text" { "" } else { &section.name };
        let new = |family, kind, flags| {
            FileSection::new(format!("{family}{suffix}").into(), section.group, kind, flags, WORD)
        };
        let mut index = new(".ARM.exidx", elf::SHT_ARM_EXIDX, elf::SHF_ALLOC | elf::SHF_LINK_ORDER);
        let mut table = new(".ARM.extab", elf::SHT_PROGBITS, elf::SHF_ALLOC);
        index.link = Some(code_index);
        let (code_symbol, mut table_symbol) = (self.section_symbol(code_index), None);
        for piece in &section.pieces {
            let Body::Code(code) = piece.body else { continue };
            let entry = index.bytes.len() as u32;
            index.relocated_word(elf::R_ARM_PREL31, code_symbol, piece.offset);
            let Some(instructions) = &code.unwind else {
                index.bytes.extend(CANNOT_UNWIND.to_le_bytes());
                continue;
            };
            let is_short = instructions.len() < WORD as usize;
            index.relocations.push((
                entry,
                elf::R_ARM_NONE,
                self.named(if is_short { SHORT_MODEL.1 } else { LONG_MODEL.1 }),
            ));
            if is_short {
                push_unwind_words(&[SHORT_MODEL.0], instructions, &mut index.bytes);
            } else {
                let symbol = *table_symbol.get_or_insert_with(|| self.section_symbol(code_index + 2));
                index.relocated_word(elf::R_ARM_PREL31, symbol, table.bytes.len() as u32);
                let further_words = (instructions.len() - 2).div_ceil(WORD as usize);
                push_unwind_words(&[LONG_MODEL.0, further_words as u8], instructions, &mut table.bytes);
                table.bytes.extend([0; WORD as usize]);
            }
        }
        self.sections.push(index);
        self.sections.extend(table_symbol.map(|_| table));
    }

    /// Defines the aliases and the common symbols.
    fn add_sectionless_symbols(&mut self) -> Result<()> {
        for (symbol, data) in &self.object.module.symbols {
            match &data.kind {
                SymbolKind::Variable(variable) if data.linkage == Linkage::Common => {
                    let id = self.define(symbol, elf::STT_OBJECT, None, data.align.bytes(), variable.size);
                    self.symbols[id].special_section = elf::SHN_COMMON;
                }
                SymbolKind::Alias { .. } => {
                    let (target, offset) = self.object.resolve_alias(symbol)?;
                    let target = self.id(target);
                    let FileSymbol { kind, section, value, size, .. } = self.symbols[target];
                    let size = u64::from(size).saturating_sub(offset as u64);
                    self.define(symbol, kind, section, value.wrapping_add(offset as u32), size);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_debug_sections(&mut self) -> Result<()> {
        let (first, sections) = (self.sections.len(), self.object.debug_sections()?);
        let names: Vec<&str> = sections.iter().map(|section| section.name).collect();
        for DebugSection { name, bytes, addresses } in sections {
            let mut out = FileSection { bytes, ..FileSection::new(name.into(), None, elf::SHT_PROGBITS, 0, 1) };
            for (at, place, addend) in addresses {
                // Addresses go by section, since a function's own symbol has bit 0 set and may be replaced.
                let (section, offset) = match place {
                    Place::Section(target) => {
                        (names.iter().position(|&name| name == target).map(|index| first + index), 0)
                    }
                    Place::Function(symbol) => {
                        let id = self.id(symbol);
                        (self.symbols[id].section, self.symbols[id].value & !1)
                    }
                };
                out.bytes[at as usize..][..WORD as usize].copy_from_slice(&(offset + addend).to_le_bytes());
                out.relocations.extend(section.map(|section| (at, elf::R_ARM_ABS32, self.section_symbol(section))));
            }
            self.sections.push(out);
        }
        Ok(())
    }

    fn add_notes(&mut self) {
        let mut writer = AttributesWriter::new(Endianness::Little);
        writer.start_subsection(b"aeabi");
        writer.start_subsubsection(elf::Tag_File);
        writer.write_attribute_tag(attributes::CPU_NAME.into());
        writer.write_attribute_string(self.object.subtarget.processor.name().as_bytes());
        for (tag, value) in attributes::numbers(self.object.module, &self.object.subtarget) {
            writer.write_attribute_tag(tag.into());
            writer.write_attribute_integer(value.into());
        }
        writer.end_subsubsection();
        writer.end_subsection();
        let attributes = FileSection::new(".ARM.attributes".into(), None, elf::SHT_ARM_ATTRIBUTES, 0, 1);
        self.sections.push(FileSection { bytes: writer.data(), ..attributes });
        self.sections.push(FileSection::new(".note.GNU-stack".into(), None, elf::SHT_PROGBITS, 0, 1));
    }
}

fn visibility(visibility: Visibility) -> u8 {
    match visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    }
}

/// Adds the mapping symbols that tell a section's code (`$t`) from its data (`$d`).
struct Mapping {
    section: usize,
    current: &'static str,
}

impl Mapping {
    fn switch(&mut self, file: &mut File, name: &'static str, value: u32) {
        if std::mem::replace(&mut self.current, name) != name {
            file.push_symbol(FileSymbol { name, section: Some(self.section), value, ..FileSymbol::default() });
        }
    }
}

/// Appends unwinding instructions, which fill each word from its top byte down.
fn push_unwind_words(header: &[u8], instructions: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.extend(header.iter().chain(instructions));
    out.resize(out.len().next_multiple_of(WORD as usize), FINISH);
    out[start..].chunks_mut(WORD as usize).for_each(<[u8]>::reverse);
}
