//! The code object: a shared ELF object with three segments, which are read-only, executable and writable.

use lanec_amdgpu_isa::Subtarget;
use lanec_ir::{Error, Module, Origin, Result, Symbol, Visibility};
use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::descriptor::Kernel;
use super::image::{Image, Place, Section};
use super::{Code, metadata};

const PAGE: u64 = 4096;
const OS_ABI_HSA: u8 = 64;
const ABI_VERSION_5: u8 = 3;
const NT_AMDGPU_METADATA: u32 = 32;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";
const R_AMDGPU_RELATIVE64: u32 = 13;
const SYMBOL_BYTES: u64 = 24;
const RELOCATION_BYTES: u64 = 24;
const DYNAMIC_ENTRY_BYTES: u64 = 16;

/// Joins the functions of `module` and its variables into an HSA code object of version 5.
///
/// Descriptors open `.rodata`. The loader has nothing to relocate, unless a variable starts as an address.
pub fn link(module: &Module, target: Subtarget, codes: &[Code]) -> Result<Vec<u8>> {
    let image = Image::new(module, target, codes)?;
    let (note, stored) = (note(&image), stored_addresses(&image)?);
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    let layout = Layout::reserve(&mut writer, &image, note.len(), stored.len());
    layout.write_headers(&mut writer)?;
    writer.pad_until(layout.note.offset as usize);
    writer.write(&note);
    layout.write_dynamic_symbols(&mut writer);
    if !stored.is_empty() {
        writer.write_align_relocation();
    }
    for (place, target, addend) in stored {
        let r_addend = (layout.symbol_address(target) as i64).wrapping_add(addend);
        writer.write_relocation(
            true,
            &Rel { r_offset: layout.address(place), r_sym: 0, r_type: R_AMDGPU_RELATIVE64, r_addend },
        );
    }
    layout.write_contents(&mut writer);
    layout.write_tables(&mut writer);
    Ok(bytes)
}

fn note(image: &Image) -> Vec<u8> {
    let mut document = rmp::encode::ByteBuf::with_capacity(1024);
    metadata::document(&image.kernels, &metadata::target_name(image.target)).write_message_pack(&mut document);
    let header = [NOTE_OWNER.len() as u32 - 1, document.as_slice().len() as u32, NT_AMDGPU_METADATA];
    let mut note = [header.map(u32::to_le_bytes).as_flattened(), NOTE_OWNER, document.as_slice()].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    note
}

/// Where each address in the variables lies, with its symbol and addend.
fn stored_addresses(image: &Image) -> Result<Vec<(Place, Symbol, i64)>> {
    let mut stored = Vec::new();
    for (_, data, place) in image.symbols() {
        for address in
            data.as_variable().iter().flat_map(|variable| &variable.contents).flat_map(|contents| &contents.addresses)
        {
            if address.ty.bits() != 64 {
                return Err(Error::unsupported(
                    data.origin,
                    format!("`{}` starts as an address of under 64 bits", data.name),
                ));
            }
            stored.push((Place { offset: place.offset + address.offset, ..place }, address.target, address.addend));
        }
    }
    Ok(stored)
}

/// A stretch of the file and of memory.
#[derive(Clone, Copy, Default)]
struct Span {
    offset: u64,
    address: u64,
    size: u64,
}

impl Span {
    /// Takes room in the first segment, whose addresses are its offsets.
    fn at(offset: usize, size: usize) -> Self {
        Self { offset: offset as u64, address: offset as u64, size: size as u64 }
    }

    fn up_to(self, last: Self) -> Self {
        Self { size: last.address + last.size - self.address, ..self }
    }
}

struct ElfSymbol {
    name: StringId,
    /// Its name in the dynamic table, with the hash of that, if it is exported.
    export: Option<(StringId, u32)>,
    kind: u8,
    visibility: u8,
    place: Place,
}

/// Where all parts of the object go.
struct Layout<'a> {
    image: &'a Image<'a>,
    /// The local ones first.
    symbols: Vec<ElfSymbol>,
    locals: usize,
    names: [StringId; 2],
    sections: [Option<(SectionIndex, StringId)>; Section::ALL.len()],
    spans: [Span; Section::ALL.len()],
    note: Span,
    dynsym: u64,
    hash: u64,
    dynstr: Span,
    relocations: Span,
    dynamic: Span,
}

impl<'a> Layout<'a> {
    fn reserve(writer: &mut Writer<'a>, image: &'a Image<'a>, note_bytes: usize, stored: usize) -> Self {
        writer.reserve_null_section_index();
        let names = [&b".note"[..], b".rela.dyn"].map(|name| writer.add_section_name(name));
        writer.reserve_section_index();
        writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        (stored != 0).then(|| writer.reserve_section_index());
        let sections = Section::ALL.map(|section| {
            (section == Section::Data).then(|| writer.reserve_dynamic_section_index());
            let is_used = matches!(section, Section::Rodata | Section::Text)
                || image.symbols().any(|(.., place)| place.section == section);
            is_used.then(|| (writer.reserve_section_index(), writer.add_section_name(section.name().as_bytes())))
        });
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();

        let symbols = Self::symbols(writer, image);
        let locals = symbols.partition_point(|symbol| symbol.export.is_none());
        let exports = (symbols.len() - locals) as u32;
        writer.reserve_file_header();
        writer.reserve_program_headers(5);
        let note = Span::at(writer.reserve(note_bytes, 4), note_bytes);
        let dynsym = writer.reserve_dynsym() as u64;
        let hash = writer.reserve_hash(exports + 1, exports + 1) as u64;
        let dynstr = Span::at(writer.reserve_dynstr(), writer.dynstr_len());
        let relocations = if stored == 0 { 0 } else { writer.reserve_relocations(stored, true) };
        let relocations = Span::at(relocations, stored * RELOCATION_BYTES as usize);
        let (spans, dynamic) = (Default::default(), Span::default());
        let mut layout =
            Self { image, symbols, locals, names, sections, spans, note, dynsym, hash, dynstr, relocations, dynamic };
        layout.reserve_contents(writer);
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        layout
    }

    fn symbols(writer: &mut Writer<'a>, image: &'a Image<'a>) -> Vec<ElfSymbol> {
        writer.require_dynstr();
        writer.require_strtab();
        writer.reserve_null_symbol_index();
        writer.reserve_null_dynamic_symbol_index();
        let mut symbols = Vec::new();
        let mut add = |name: &'a str, is_exported: bool, kind, place| {
            let name = name.split('\0').next().unwrap_or(name).as_bytes();
            if name.is_empty() {
                return;
            }
            writer.reserve_symbol_index(None);
            let export = is_exported.then(|| {
                writer.reserve_dynamic_symbol_index();
                (writer.add_dynamic_string(name), elf::hash(name))
            });
            let visibility = if is_exported { elf::STV_PROTECTED } else { elf::STV_DEFAULT };
            symbols.push(ElfSymbol { name: writer.add_string(name), export, kind, visibility, place });
        };
        let mut kernels = image.kernels.iter().zip(0..).peekable();
        let functions = image
            .codes
            .iter()
            .filter_map(|code| Some((code.symbol, &image.module[code.symbol], image.places[code.symbol]?)));
        for (symbol, data, place) in
            functions.chain(image.symbols().filter(|(_, data, _)| data.as_function().is_none()))
        {
            let kernel = kernels.next_if(|(kernel, _)| kernel.code.symbol == symbol);
            let is_exported = kernel.is_some() || !data.linkage.is_local() && data.visibility != Visibility::Hidden;
            add(
                &data.name,
                is_exported,
                if place.section == Section::Text { elf::STT_FUNC } else { elf::STT_OBJECT },
                place,
            );
            if let Some((kernel, index)) = kernel {
                let size = Kernel::DESCRIPTOR_BYTES;
                add(
                    &kernel.descriptor_name,
                    true,
                    elf::STT_OBJECT,
                    Place { section: Section::Rodata, offset: index * size, size, align: size },
                );
            }
        }
        symbols.sort_by_key(|symbol| symbol.export.is_some());
        symbols
    }

    /// A segment starts on a page of its own in memory, but not in the file.
    fn reserve_contents(&mut self, writer: &mut Writer) {
        let page = self.page();
        for section in Section::ALL {
            let extent = self.image.extents[section as usize];
            let segment = (section as u64).min(Section::Data as u64);
            if section == Section::Data {
                let count = self.dynamic_entries().len();
                let offset = writer.reserve_dynamic(count) as u64;
                self.dynamic =
                    Span { offset, address: offset + segment * page, size: count as u64 * DYNAMIC_ENTRY_BYTES };
            }
            let offset = (writer.reserved_len() as u64).next_multiple_of(extent.align);
            if section != Section::Bss {
                writer.reserve_until((offset + extent.size) as usize);
            }
            self.spans[section as usize] = Span { offset, address: offset + segment * page, size: extent.size };
        }
    }

    fn page(&self) -> u64 {
        self.image.extents.iter().fold(PAGE, |page, extent| page.max(extent.align))
    }

    fn address(&self, place: Place) -> u64 {
        self.spans[place.section as usize].address.wrapping_add(place.offset)
    }

    fn symbol_address(&self, symbol: Symbol) -> u64 {
        self.address(self.image.places[symbol].expect("the image places all that is named"))
    }

    fn dynamic_entries(&self) -> Vec<(u32, u64)> {
        let mut entries = vec![
            (elf::DT_SYMTAB, self.dynsym),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, self.dynstr.address),
            (elf::DT_STRSZ, self.dynstr.size),
            (elf::DT_HASH, self.hash),
        ];
        if self.relocations.size != 0 {
            let Span { address, size, .. } = self.relocations;
            entries.extend([(elf::DT_RELA, address), (elf::DT_RELASZ, size), (elf::DT_RELAENT, RELOCATION_BYTES)]);
        }
        entries.push((elf::DT_NULL, 0));
        entries
    }

    fn write_headers(&self, writer: &mut Writer) -> Result<()> {
        let header = FileHeader {
            os_abi: OS_ABI_HSA,
            abi_version: ABI_VERSION_5,
            e_type: elf::ET_DYN,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: self.image.target.processor.elf_flags(),
        };
        writer.write_file_header(&header).map_err(|error| Error::limit(Origin::UNKNOWN, error.to_string()))?;
        let [rodata, text, data, bss] = self.spans;
        let (read_only, page) = (Span::default().up_to(rodata), self.page());
        let segments = [
            (elf::PT_LOAD, 0, read_only, read_only.size, page),
            (elf::PT_LOAD, elf::PF_X, text, text.size, page),
            (elf::PT_LOAD, elf::PF_W, self.dynamic.up_to(data), self.dynamic.up_to(bss).size, page),
            (elf::PT_DYNAMIC, elf::PF_W, self.dynamic, self.dynamic.size, 8),
            (elf::PT_NOTE, 0, self.note, self.note.size, 4),
        ];
        writer.write_align_program_headers();
        for (p_type, flags, span, p_memsz, p_align) in segments {
            let Span { offset: p_offset, address: p_vaddr, size: p_filesz } = span;
            let p_flags = elf::PF_R | flags;
            writer.write_program_header(&ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz,
                p_memsz,
                p_align,
            });
        }
        Ok(())
    }

    fn entry(&self, symbol: &ElfSymbol, name: StringId) -> Sym {
        let binding = if symbol.export.is_some() { elf::STB_GLOBAL } else { elf::STB_LOCAL };
        Sym {
            name: Some(name),
            section: self.sections[symbol.place.section as usize].map(|(index, _)| index),
            st_info: binding << 4 | symbol.kind,
            st_other: symbol.visibility,
            st_shndx: 0,
            st_value: self.address(symbol.place),
            st_size: symbol.place.size,
        }
    }

    fn write_dynamic_symbols(&self, writer: &mut Writer) {
        let exports = &self.symbols[self.locals..];
        writer.write_null_dynamic_symbol();
        for (symbol, (name, _)) in exports.iter().filter_map(|symbol| Some((symbol, symbol.export?))) {
            writer.write_dynamic_symbol(&self.entry(symbol, name));
        }
        let count = exports.len() as u32 + 1;
        writer.write_hash(count, count, |index| Some(exports[(index as usize).checked_sub(1)?].export?.1));
        writer.write_dynstr();
    }

    fn write_contents(&self, writer: &mut Writer) {
        let rodata = self.spans[Section::Rodata as usize];
        writer.pad_until(rodata.offset as usize);
        for kernel in &self.image.kernels {
            let distance = self.symbol_address(kernel.code.symbol) - writer.len() as u64;
            writer.write(&kernel.descriptor(distance as i64).collect::<Vec<_>>());
        }
        self.write_variables(writer, Section::Rodata);
        self.write_text(writer);
        writer.write_align_dynamic();
        self.dynamic_entries().into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value));
        self.write_variables(writer, Section::Data);
    }

    fn write_variables(&self, writer: &mut Writer, section: Section) {
        let span = self.spans[section as usize];
        for (_, data, place) in self.image.symbols().filter(|(.., place)| place.section == section) {
            if let Some(contents) = data.as_variable().and_then(|variable| variable.contents.as_ref()) {
                writer.pad_until((span.offset + place.offset) as usize);
                writer.write(&contents.bytes[..contents.bytes.len().min(place.size as usize)]);
            }
        }
        writer.pad_until((span.offset + span.size) as usize);
    }

    fn write_text(&self, writer: &mut Writer) {
        let span = self.spans[Section::Text as usize];
        let mut words = vec![self.image.filler().to_le_bytes(); span.size as usize / 4];
        for code in &self.image.codes {
            let start = self.symbol_address(code.symbol);
            let words = &mut words[(start - span.address) as usize / 4..];
            words.iter_mut().zip(&code.words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
            for relocation in &code.relocations {
                let target = self.symbol_address(relocation.symbol).wrapping_add_signed(relocation.addend);
                let distance = target.wrapping_sub(start + 4 * relocation.word as u64);
                words[relocation.word] =
                    ((if relocation.is_high { distance >> 32 } else { distance }) as u32).to_le_bytes();
            }
        }
        writer.pad_until(span.offset as usize);
        writer.write(words.as_flattened());
    }

    fn write_tables(&self, writer: &mut Writer) {
        writer.write_null_symbol();
        self.symbols.iter().for_each(|symbol| writer.write_symbol(&self.entry(symbol, symbol.name)));
        writer.write_strtab();
        writer.write_shstrtab();

        let header = |name, sh_type, flags: u32, span: Span, sh_addralign| SectionHeader {
            name: Some(name),
            sh_type,
            sh_flags: (elf::SHF_ALLOC | flags).into(),
            sh_addr: span.address,
            sh_offset: span.offset,
            sh_size: span.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign,
            sh_entsize: 0,
        };
        writer.write_null_section_header();
        writer.write_section_header(&header(self.names[0], elf::SHT_NOTE, 0, self.note, 4));
        writer.write_dynsym_section_header(self.dynsym, 1);
        writer.write_hash_section_header(self.hash);
        writer.write_dynstr_section_header(self.dynstr.address);
        if self.relocations.size != 0 {
            let (sh_link, plain) =
                (writer.dynsym_index().0, header(self.names[1], elf::SHT_RELA, 0, self.relocations, 8));
            writer.write_section_header(&SectionHeader { sh_link, sh_entsize: RELOCATION_BYTES, ..plain });
        }
        for section in Section::ALL {
            let (kind, flags) = match section {
                Section::Rodata => (elf::SHT_PROGBITS, 0),
                Section::Text => (elf::SHT_PROGBITS, elf::SHF_EXECINSTR),
                Section::Data => (elf::SHT_PROGBITS, elf::SHF_WRITE),
                Section::Bss => (elf::SHT_NOBITS, elf::SHF_WRITE),
            };
            if section == Section::Data {
                writer.write_dynamic_section_header(self.dynamic.address);
            }
            if let Some((_, name)) = self.sections[section as usize] {
                let align = self.image.extents[section as usize].align;
                writer.write_section_header(&header(name, kind, flags, self.spans[section as usize], align));
            }
        }
        writer.write_symtab_section_header(self.locals as u32 + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
