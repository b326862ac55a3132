//! The loader: from an HSA code object to an image in memory and its kernels.

use std::ops::Range;

use lanec_amdgpu_isa::Processor;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SymbolIndex};

use crate::descriptor::Descriptor;
use crate::error::{Error, bad_object};
use crate::memory::IMAGE_BASE;
use crate::metadata::{self, KernelNote};

type Header = FileHeader64<LE>;

const MAX_IMAGE_BYTES: u64 = 256 << 20;
const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;
const XNACK_MASK: u32 = 0x300;
const XNACK_OFF: u32 = 0x200;

/// A loaded HSA code object, whose kernels can be run any number of times.
#[derive(Clone, Debug)]
pub struct CodeObject {
    pub(crate) processor: Processor,
    /// Whether memory instructions may be replayed after a page fault.
    pub(crate) replays: bool,
    /// All segments, relocated for [`IMAGE_BASE`].
    pub(crate) image: Vec<u8>,
    pub(crate) code: Vec<Range<usize>>,
    pub(crate) writable: Vec<Range<usize>>,
    pub(crate) kernels: Vec<(KernelNote, Descriptor)>,
    /// The name of each function, by its offset in the image.
    functions: Vec<(u64, String)>,
}

impl CodeObject {
    /// Loads a linked code object of version 4 or later, whose image takes at most 256 MiB.
    pub fn load(file: &[u8]) -> Result<Self, Error> {
        let header = Header::parse(file).map_err(|_| bad_object("it is not a 64-bit ELF file"))?;
        header.endian()?;
        if header.e_machine(LE) != elf::EM_AMDGPU || header.e_ident().os_abi != ELFOSABI_AMDGPU_HSA {
            return Err(bad_object("it is not for AMDGPU under HSA"));
        }
        if header.e_type(LE) != elf::ET_DYN {
            return Err(bad_object("it is not linked; `ld.lld -shared` links it"));
        }
        let flags = header.e_flags(LE);
        let processor = Processor::from_elf_flags(flags);
        let processor =
            processor.ok_or_else(|| bad_object(format!("its flags, {flags:#x}, name no simulated processor")))?;
        let mut object = Self {
            processor,
            replays: processor == Processor::Gfx900 && flags & XNACK_MASK != XNACK_OFF,
            image: Vec::new(),
            code: Vec::new(),
            writable: Vec::new(),
            kernels: Vec::new(),
            functions: Vec::new(),
        };
        let sections = header.sections(LE, file)?;
        object.map_segments(header, file)?;
        object.relocate(&sections, file)?;
        object.find_kernels(read_note(header, file)?, &sections, file)?;
        Ok(object)
    }

    /// The processor that the object names.
    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// The names of the kernels, in the object's order.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|(note, _)| note.name.as_str())
    }

    /// The function that holds this offset in the image, and how far into it that is.
    pub(crate) fn function_at(&self, offset: u64) -> Option<(&str, u64)> {
        let before = self.functions.iter().filter(|(start, _)| *start <= offset);
        before.max_by_key(|(start, _)| start).map(|(start, name)| (name.as_str(), offset - start))
    }

    fn map_segments(&mut self, header: &Header, file: &[u8]) -> Result<(), Error> {
        for segment in header.program_headers(LE, file)?.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
            let data = segment.data(LE, file).map_err(|()| bad_object("a segment lies outside the file"))?;
            let end = segment.p_vaddr(LE).saturating_add(segment.p_memsz(LE).max(data.len() as u64));
            if end > MAX_IMAGE_BYTES {
                return Err(bad_object(format!("its image takes over {MAX_IMAGE_BYTES} bytes")));
            }
            let range = segment.p_vaddr(LE) as usize..end as usize;
            if range.start < self.image.len() {
                return Err(bad_object("its segments overlap or are out of order"));
            }
            self.image.resize(range.end, 0);
            self.image[range.start..][..data.len()].copy_from_slice(data);
            if segment.p_flags(LE) & elf::PF_X != 0 {
                self.code.push(range);
            } else if segment.p_flags(LE) & elf::PF_W != 0 {
                self.writable.push(range);
            }
        }
        Ok(())
    }

    fn relocate(&mut self, sections: &SectionTable<Header>, file: &[u8]) -> Result<(), Error> {
        let symbols = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        let is_loaded = |section: &&elf::SectionHeader64<LE>| section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0;
        for section in sections.iter().filter(is_loaded) {
            for relocation in section.rela(LE, file)?.into_iter().flat_map(|(relocations, _)| relocations) {
                let target = match relocation.r_type(LE, false) {
                    R_AMDGPU_RELATIVE64 => 0,
                    R_AMDGPU_ABS64 => {
                        let symbol = symbols.symbol(SymbolIndex(relocation.r_sym(LE, false) as usize))?;
                        if symbol.is_undefined(LE) {
                            let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?);
                            return Err(bad_object(format!("it needs `{name}`, which it does not define")));
                        }
                        symbol.st_value(LE)
                    }
                    kind => return Err(bad_object(format!("it has a dynamic relocation of type {kind}"))),
                };
                let value = IMAGE_BASE.wrapping_add(target).wrapping_add_signed(relocation.r_addend.get(LE));
                let place =
                    self.image.get_mut(relocation.r_offset.get(LE) as usize..).and_then(<[u8]>::first_chunk_mut);
                *place.ok_or_else(|| bad_object("a relocation lies outside the image"))? = value.to_le_bytes();
            }
        }
        Ok(())
    }

    fn find_kernels(
        &mut self,
        notes: Vec<KernelNote>,
        sections: &SectionTable<Header>,
        file: &[u8],
    ) -> Result<(), Error> {
        let mut exported = std::collections::HashMap::new();
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let symbols = sections.symbols(LE, file, kind)?;
            for symbol in symbols.iter().filter(|symbol| !symbol.is_undefined(LE)) {
                let name = symbols.symbol_name(LE, symbol)?;
                if symbol.st_type() == elf::STT_FUNC {
                    self.functions.push((symbol.st_value(LE), String::from_utf8_lossy(name).into_owned()));
                } else if kind == elf::SHT_DYNSYM {
                    exported.insert(name, symbol.st_value(LE));
                }
            }
        }
        for note in notes {
            let refuse = |cause| bad_object(format!("the kernel descriptor `{}` {cause}", note.symbol));
            let &address = exported.get(note.symbol.as_bytes()).ok_or_else(|| refuse("is not exported"))?;
            let bytes = self.image.get(address as usize..).and_then(<[u8]>::first_chunk);
            let bytes = bytes.ok_or_else(|| refuse("lies outside the image"))?;
            let descriptor = Descriptor::parse(bytes, address, self.processor, self.replays).map_err(refuse)?;
            self.kernels.push((note, descriptor));
        }
        Ok(())
    }
}

fn read_note(header: &Header, file: &[u8]) -> Result<Vec<KernelNote>, Error> {
    for segment in header.program_headers(LE, file)? {
        for note in segment.notes(LE, file)?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
                return metadata::parse(note.desc());
            }
        }
    }
    Err(bad_object("it has no metadata note"))
}
