//! An object as a relocatable ELF file.

use std::borrow::Cow;

use gimli::write::RelocationTarget;
use hashbrown::HashMap;
use lanec_ir::{Contents, Linkage, Result, Symbol, SymbolKind, Table, Visibility};
use object::write::elf::{AttributesWriter, FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};

use super::{Body, Object, Section, attributes, dwarf, is_weak};
use crate::abi::WORD;
use crate::emit::{Bytes, Code, Fragment, Referent, RelocationKind};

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
    is_common: bool,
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
        file.declare_assembly_names();
        file.add_debug_sections()?;
        file.add_notes();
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
        self.symbols[id].visibility = match data.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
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

    /// Adds a section of module-level assembly.
    fn add_fragment(&mut self, fragment: &'a Fragment<'a>) {
        let families = [(".text", "ax"), (".data", "aw"), (".bss", "aw"), (".rodata", "a")];
        let letters = fragment
            .flags
            .or(families.into_iter().find(|family| fragment.section.starts_with(family.0)).map(|family| family.1));
        let flags = super::FLAG_LETTERS
            .iter()
            .filter(|flag| letters.unwrap_or_default().contains(flag.1))
            .fold(0, |all, flag| all | flag.0);
        let mut out = FileSection::new(fragment.section.into(), None, elf::SHT_PROGBITS, flags, fragment.align.bytes());
        let section = self.sections.len();
        self.add_code(&fragment.contents, &mut out, &mut Mapping { section, current: "" });
        self.sections.push(out);
        for &(name, value) in &fragment.labels {
            let id = self.named(name);
            (self.symbols[id].section, self.symbols[id].value) = (Some(section), value);
        }
    }

    /// Applies what module-level assembly says of each name. A label that it does not make global is local.
    fn declare_assembly_names(&mut self) {
        for &(name, declared) in &self.object.assembly.names {
            let id = self.named(name);
            let symbol = &mut self.symbols[id];
            if declared.is_weak {
                symbol.binding = elf::STB_WEAK;
            } else if !declared.is_global && symbol.section.is_some() && symbol.kind == elf::STT_NOTYPE {
                symbol.binding = elf::STB_LOCAL;
            }
            if declared.is_function && symbol.section.is_some() {
                (symbol.kind, symbol.value) = (elf::STT_FUNC, symbol.value | 1);
            }
            symbol.visibility |= if declared.is_hidden { elf::STV_HIDDEN } else { elf::STV_DEFAULT };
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
                    self.symbols[id].is_common = true;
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
        let Some(source) = &self.object.module.source else { return Ok(()) };
        let pieces = self.object.sections.iter().flat_map(|section| &section.pieces);
        let functions: Vec<&Code> =
            pieces.filter_map(|piece| if let Body::Code(code) = piece.body { Some(code) } else { None }).collect();
        let mut written = Vec::new();
        dwarf::sections(self.object.module, source, &functions)?.for_each_mut(|id, section| {
            written.extend(
                (!section.bytes.slice().is_empty())
                    .then(|| (id, section.bytes.take(), std::mem::take(&mut section.relocations))),
            );
            Result::Ok(())
        })?;
        let (first, ids): (_, Vec<_>) = (self.sections.len(), written.iter().map(|section| section.0).collect());
        for (id, bytes, relocations) in written {
            let mut out = FileSection { bytes, ..FileSection::new(id.name().into(), None, elf::SHT_PROGBITS, 0, 1) };
            for relocation in relocations {
                // Addresses go by section, since a function's own symbol has bit 0 set and may be replaced.
                let (section, offset) = match relocation.target {
                    RelocationTarget::Section(target) => {
                        (ids.iter().position(|&id| id == target).map(|index| first + index), 0)
                    }
                    RelocationTarget::Symbol(index) => {
                        let id = self.id(functions[index].symbol);
                        (self.symbols[id].section, self.symbols[id].value & !1)
                    }
                };
                out.bytes[relocation.offset..][..WORD as usize]
                    .copy_from_slice(&(offset + relocation.addend as u32).to_le_bytes());
                out.relocations.extend(
                    section.map(|section| (relocation.offset as u32, elf::R_ARM_ABS32, self.section_symbol(section))),
                );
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

    /// Each group's signature symbol, and the sections in it.
    fn groups(&mut self) -> Vec<(SymbolId, Vec<usize>)> {
        let (mut groups, mut known) = (Vec::new(), HashMap::new());
        for index in 0..self.sections.len() {
            let Some(name) = self.sections[index].group else { continue };
            let group = *known.entry(name).or_insert_with(|| {
                let local = FileSymbol { name, section: Some(index), ..FileSymbol::default() };
                groups.push((self.by_name.get(name).copied().unwrap_or_else(|| self.push_symbol(local)), Vec::new()));
                groups.len() - 1
            });
            groups[group].1.push(index);
        }
        groups
    }

    fn write(mut self) -> Vec<u8> {
        let groups = self.groups();
        let relocation_names: Vec<String> =
            self.sections.iter().map(|section| format!(".rel{}", section.name)).collect();
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, false, &mut bytes);
        let plan = self.reserve(&groups, &relocation_names, &mut writer);
        let (e_type, e_machine, e_flags) = (elf::ET_REL, elf::EM_ARM, elf::EF_ARM_EABI_VER5);
        let header = FileHeader { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_type, e_machine, e_entry: 0, e_flags };
        writer.write_file_header(&header).expect("a vector can grow");
        self.write_contents(&groups, &plan, &mut writer);
        self.write_headers(&groups, &plan, &mut writer);
        bytes
    }

    fn reserve<'w>(
        &'w self,
        groups: &[(SymbolId, Vec<usize>)],
        relocation_names: &'w [String],
        writer: &mut Writer<'w>,
    ) -> Plan {
        writer.reserve_file_header();
        let mut plan = Plan::default();
        for (_, members) in groups {
            let count =
                members.iter().map(|&member| 1 + usize::from(!self.sections[member].relocations.is_empty())).sum();
            writer.reserve_section_index();
            plan.groups.push((writer.add_section_name(b".group"), writer.reserve_comdat(count), count));
        }
        for (section, relocation_name) in self.sections.iter().zip(relocation_names) {
            let mut reserve = |name: &'w str, size, align| Reserved {
                name: writer.add_section_name(name.as_bytes()),
                index: writer.reserve_section_index(),
                offset: writer.reserve(size, align),
            };
            let contents = reserve(&section.name, section.bytes.len(), WORD as usize);
            let size = section.relocations.len() * size_of::<elf::Rel32<Endianness>>();
            plan.sections.push((contents, (size > 0).then(|| reserve(relocation_name, size, WORD as usize))));
        }
        let (locals, others): (Vec<_>, Vec<_>) =
            (0..self.symbols.len()).partition(|&id| self.symbols[id].binding == elf::STB_LOCAL);
        plan.first_global = locals.len() as u32 + 1;
        plan.symbol_indices = vec![SymbolIndex(0); self.symbols.len()];
        writer.reserve_null_symbol_index();
        for id in locals.into_iter().chain(others) {
            let symbol = &self.symbols[id];
            plan.symbol_indices[id] =
                writer.reserve_symbol_index(symbol.section.map(|section| plan.sections[section].0.index));
            plan.symbols.push((id, (!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes()))));
        }
        writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.require_strtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        plan
    }

    fn write_contents(&self, groups: &[(SymbolId, Vec<usize>)], plan: &Plan, writer: &mut Writer) {
        for (_, members) in groups {
            writer.write_comdat_header();
            for (contents, relocations) in members.iter().map(|&member| &plan.sections[member]) {
                [contents]
                    .into_iter()
                    .chain(relocations)
                    .for_each(|reserved| writer.write_comdat_entry(reserved.index));
            }
        }
        for (section, (contents, relocations)) in self.sections.iter().zip(&plan.sections) {
            writer.pad_until(contents.offset);
            writer.write(&section.bytes);
            relocations.iter().for_each(|reserved| writer.pad_until(reserved.offset));
            for &(offset, r_type, symbol) in &section.relocations {
                let r_sym = plan.symbol_indices[symbol].0;
                writer.write_relocation(false, &Rel { r_offset: offset.into(), r_sym, r_type, r_addend: 0 });
            }
        }
        writer.write_null_symbol();
        for &(id, name) in &plan.symbols {
            let symbol = &self.symbols[id];
            writer.write_symbol(&Sym {
                name,
                section: symbol.section.map(|section| plan.sections[section].0.index),
                st_info: symbol.binding << 4 | symbol.kind,
                st_other: symbol.visibility,
                st_shndx: if symbol.is_common { elf::SHN_COMMON } else { elf::SHN_UNDEF },
                st_value: symbol.value.into(),
                st_size: symbol.size.into(),
            });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();
    }

    fn write_headers(&self, groups: &[(SymbolId, Vec<usize>)], plan: &Plan, writer: &mut Writer) {
        let symtab = writer.symtab_index();
        writer.write_null_section_header();
        for ((signature, _), &(name, offset, count)) in groups.iter().zip(&plan.groups) {
            writer.write_comdat_section_header(name, symtab, plan.symbol_indices[*signature], offset, count);
        }
        for (section, (contents, relocations)) in self.sections.iter().zip(&plan.sections) {
            let grouped = if section.group.is_some() { elf::SHF_GROUP } else { 0 };
            let header = SectionHeader {
                name: Some(contents.name),
                sh_type: section.kind,
                sh_flags: (section.flags | grouped).into(),
                sh_addr: 0,
                sh_offset: contents.offset as u64,
                sh_size: section.size.max(section.bytes.len() as u64),
                sh_link: section.link.map_or(0, |link| plan.sections[link].0.index.0),
                sh_info: 0,
                sh_addralign: section.align.into(),
                sh_entsize: 0,
            };
            writer.write_section_header(&header);
            let Some(relocations) = relocations else { continue };
            let entry_size = size_of::<elf::Rel32<Endianness>>() as u64;
            writer.write_section_header(&SectionHeader {
                name: Some(relocations.name),
                sh_type: elf::SHT_REL,
                sh_flags: (elf::SHF_INFO_LINK | grouped).into(),
                sh_offset: relocations.offset as u64,
                sh_size: section.relocations.len() as u64 * entry_size,
                sh_link: symtab.0,
                sh_info: contents.index.0,
                sh_addralign: WORD.into(),
                sh_entsize: entry_size,
                ..header
            });
        }
        writer.write_symtab_section_header(plan.first_global);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

/// A section's place in the file.
struct Reserved {
    name: object::write::StringId,
    index: SectionIndex,
    offset: usize,
}

/// Where everything goes in the file.
#[derive(Default)]
struct Plan {
    /// The name, offset and number of members of each group.
    groups: Vec<(object::write::StringId, usize, usize)>,
    /// Each section, and its relocations.
    sections: Vec<(Reserved, Option<Reserved>)>,
    /// The symbols in the file's order, with their names.
    symbols: Vec<(SymbolId, Option<object::write::StringId>)>,
    symbol_indices: Vec<SymbolIndex>,
    first_global: u32,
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
