//! Numbers the sections and symbols of a file, and writes its bytes.

use hashbrown::HashMap;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};

use super::{File, FileSymbol, SymbolId};
use crate::abi::WORD;

impl File<'_> {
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

    pub(super) fn write(mut self) -> Vec<u8> {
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

    /// All but the assembler's temporary labels that no relocation needs.
    fn kept_symbols(&self) -> impl Iterator<Item = SymbolId> {
        let is_lasting = |symbol: &FileSymbol| symbol.binding != elf::STB_LOCAL || !symbol.name.starts_with(".L");
        let mut is_kept: Vec<bool> = self.symbols.iter().map(is_lasting).collect();
        self.sections.iter().flat_map(|section| &section.relocations).for_each(|&(.., id)| is_kept[id] = true);
        (0..self.symbols.len()).filter(move |&id| is_kept[id])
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
            self.kept_symbols().partition(|&id| self.symbols[id].binding == elf::STB_LOCAL);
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
                st_shndx: symbol.special_section,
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
