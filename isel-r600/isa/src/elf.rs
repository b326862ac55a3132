//! The object format, which is `llc -mtriple=r600`'s (V27, V28).

use object::elf::{EM_AMDGPU, FileHeader32};
use object::read::elf::{ElfFile32, FileHeader, SectionHeader};
use object::write::elf::{self as writer, Writer};
use object::{Endianness, LittleEndian, Object as _, ObjectSection, ObjectSymbol, SymbolKind, elf};

use crate::{DecodeError, Processor, Program};

/// Why bytes are not a usable object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObjectError {
    /// The ELF structure is broken.
    #[error("not a 32-bit little-endian ELF object: {0}")]
    Elf(#[from] object::read::Error),
    /// The ELF structure is sound, but not that of an R600 object.
    #[error("not an R600 object: {0}")]
    Layout(&'static str),
    /// A function's code cannot be decoded.
    #[error("in {0}: {1}")]
    Code(String, DecodeError),
}

/// The pipeline stage that a function is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShaderKind {
    /// A kernel.
    #[default]
    Compute,
    /// A pixel shader.
    Pixel,
    /// A vertex shader.
    Vertex,
    /// A geometry shader.
    Geometry,
}

impl ShaderKind {
    const ALL: [Self; 4] = [Self::Compute, Self::Pixel, Self::Vertex, Self::Geometry];

    pub(crate) fn name(self) -> &'static str {
        ["kernel", "pixel_shader", "vertex_shader", "geometry_shader"][self as usize]
    }

    /// The stage's `SQ_PGM_RESOURCES` register.
    fn resources_register(self) -> u32 {
        [0x288D4, 0x28844, 0x28860, 0x28878][self as usize]
    }

    /// The stage's `SQ_*TMP_RING_ITEMSIZE` register.
    fn scratch_register(self) -> u32 {
        [0x28830, 0x28914, 0x28910, 0x2890C][self as usize]
    }
}

const DB_SHADER_CONTROL: u32 = 0x2880C;
const KILL_ENABLE: u32 = 0x40;
const SQ_LDS_ALLOC: u32 = 0x288E8;
const R_AMDGPU_ABS32: u32 = 6;
const CONFIG_SECTION: &str = ".AMDGPU.config";

/// What a function needs of the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// Its stage.
    pub kind: ShaderKind,
    /// Registers, clause temporaries aside.
    pub gprs: u8,
    /// Stack entries of four elements.
    pub stack: u8,
    /// Whether it kills pixels.
    pub kills: bool,
    /// Dwords of local data share that its variables take.
    pub lds_dwords: u32,
    /// Dwords of scratch memory for each lane.
    pub scratch_dwords: u32,
}

impl Config {
    /// The register writes that set the hardware up.
    fn pairs(self) -> impl Iterator<Item = [u32; 2]> {
        let pairs = [
            Some([self.kind.resources_register(), u32::from(self.gprs) | u32::from(self.stack) << 8]),
            Some([DB_SHADER_CONTROL, if self.kills { KILL_ENABLE } else { 0 }]),
            (self.kind == ShaderKind::Compute).then_some([SQ_LDS_ALLOC, self.lds_dwords]),
            (self.scratch_dwords != 0).then_some([self.kind.scratch_register(), self.scratch_dwords]),
        ];
        pairs.into_iter().flatten()
    }

    fn parse_all(section: &[u8]) -> Vec<Self> {
        let mut configs: Vec<Self> = Vec::new();
        for &[register, value] in section.as_chunks().0.as_chunks().0 {
            let (register, value) = (u32::from_le_bytes(register), u32::from_le_bytes(value));
            if let Some(kind) = ShaderKind::ALL.into_iter().find(|kind| kind.resources_register() == register) {
                configs.push(Self { kind, gprs: value as u8, stack: (value >> 8) as u8, ..Self::default() });
            } else if let Some(config) = configs.last_mut() {
                match register {
                    DB_SHADER_CONTROL => config.kills = value & KILL_ENABLE != 0,
                    SQ_LDS_ALLOC => config.lds_dwords = value,
                    _ if register == config.kind.scratch_register() => config.scratch_dwords = value,
                    _ => {}
                }
            }
        }
        configs
    }
}

/// A function in `.text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// Where it starts, a multiple of [`Object::FUNCTION_ALIGNMENT`].
    pub offset: u32,
    /// Its length in bytes.
    pub size: u32,
    /// What it needs of the hardware.
    pub config: Config,
}

impl Kernel {
    /// Decodes the function, given the object's [`Object::linked_text`].
    pub fn decode(&self, text: &[u8]) -> Result<Program, ObjectError> {
        let code = text.get(self.offset as usize..).unwrap_or_default();
        Program::decode(code).map_err(|error| ObjectError::Code(self.name.clone(), error))
    }
}

/// A constant in `.text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// Its symbol.
    pub name: String,
    /// Where it starts.
    pub offset: u32,
    /// Its length in bytes.
    pub size: u32,
    /// Whether other objects can see the symbol.
    pub exported: bool,
}

/// A dword of `.text` to which a constant's offset is to be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the dword is.
    pub offset: u32,
    /// The constant, as an index into [`Object::data`].
    pub data: usize,
}

/// The contents of an object file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// The processor that it is for.
    pub processor: Processor,
    /// The functions, then the constants.
    pub text: Vec<u8>,
    /// The functions, in the order of their offsets.
    pub kernels: Vec<Kernel>,
    /// The constants.
    pub data: Vec<Data>,
    /// The places that hold a constant's address.
    pub relocations: Vec<Relocation>,
}

impl Object {
    /// What a function's offset is a multiple of.
    pub const FUNCTION_ALIGNMENT: usize = 256;

    /// An object with nothing in it.
    pub fn new(processor: Processor) -> Self {
        Self { processor, text: Vec::new(), kernels: Vec::new(), data: Vec::new(), relocations: Vec::new() }
    }

    /// Whether `bytes` start like an R600 object.
    pub fn recognises(bytes: &[u8]) -> bool {
        FileHeader32::<LittleEndian>::parse(bytes).is_ok_and(|header| header.e_machine(LittleEndian) == EM_AMDGPU)
    }

    /// `.text` as a loader leaves it, with each relocation resolved to an offset into it.
    pub fn linked_text(&self) -> Result<Vec<u8>, ObjectError> {
        let mut text = self.text.clone();
        for relocation in &self.relocations {
            let place = text.get_mut(relocation.offset as usize..).and_then(<[u8]>::first_chunk_mut);
            let (Some(place), Some(data)) = (place, self.data.get(relocation.data)) else {
                return Err(ObjectError::Layout("a relocation lies outside .text"));
            };
            *place = u32::from_le_bytes(*place).wrapping_add(data.offset).to_le_bytes();
        }
        Ok(text)
    }

    /// Reads an object file.
    pub fn parse(bytes: &[u8]) -> Result<Self, ObjectError> {
        let file = ElfFile32::<LittleEndian>::parse(bytes)?;
        let flags = file.elf_header().e_flags(LittleEndian);
        let processor = Processor::ALL.into_iter().find(|each| each.elf_flags() == flags && Self::recognises(bytes));
        let mut object = Self::new(processor.ok_or(ObjectError::Layout("it is not for redwood, cypress or cayman"))?);
        let text = file.section_by_name(".text").ok_or(ObjectError::Layout("it has no .text"))?;
        object.text = text.data()?.to_vec();

        let mut symbols: Vec<_> = file.symbols().filter(|each| each.section_index() == Some(text.index())).collect();
        symbols.sort_by_key(ObjectSymbol::address);
        let configs = file.section_by_name(CONFIG_SECTION).map(|section| section.data()).transpose()?;
        let mut configs = Config::parse_all(configs.unwrap_or_default()).into_iter();
        let mut data_of_symbol = vec![None; file.elf_symbol_table().len()];
        for symbol in symbols {
            let (name, offset, size) = (symbol.name()?.to_owned(), symbol.address() as u32, symbol.size() as u32);
            if symbol.kind() == SymbolKind::Text {
                let config = configs.next().ok_or(ObjectError::Layout("a function has no entry in .AMDGPU.config"))?;
                object.kernels.push(Kernel { name, offset, size, config });
            } else {
                data_of_symbol[symbol.index().0] = Some(object.data.len());
                object.data.push(Data { name, offset, size, exported: symbol.is_global() });
            }
        }

        for section in file.elf_section_table().iter() {
            let Some((entries, _)) = section.rel(LittleEndian, bytes)? else { continue };
            for entry in entries.iter().filter(|_| section.info_link(LittleEndian) == text.index()) {
                let data = data_of_symbol.get(entry.r_sym(LittleEndian) as usize).copied().flatten();
                let data = data.filter(|_| entry.r_type(LittleEndian) == R_AMDGPU_ABS32);
                let data = data.ok_or(ObjectError::Layout("a relocation is not the address of a constant in .text"))?;
                object.relocations.push(Relocation { offset: entry.r_offset.get(LittleEndian), data });
            }
        }
        Ok(object)
    }

    /// The symbols, locals first as ELF asks, each with its index in `data` if it has one.
    fn symbols(&self) -> Vec<(&str, writer::Sym, Option<usize>)> {
        let symbol = |exported: bool, kind: u8, offset: u32, size: u32| writer::Sym {
            name: None,
            section: None,
            st_info: (if exported { elf::STB_GLOBAL } else { elf::STB_LOCAL }) << 4 | kind,
            st_other: elf::STV_DEFAULT,
            st_shndx: 0,
            st_value: offset.into(),
            st_size: size.into(),
        };
        let kernels = self.kernels.iter();
        let kernels = kernels.map(|each| (&*each.name, symbol(true, elf::STT_FUNC, each.offset, each.size), None));
        let data = self.data.iter().enumerate().map(|(index, each)| {
            (&*each.name, symbol(each.exported, elf::STT_OBJECT, each.offset, each.size), Some(index))
        });
        let mut symbols: Vec<_> = kernels.chain(data).collect();
        symbols.sort_by_key(|(_, symbol, _)| symbol.st_info >> 4);
        symbols
    }

    /// The object file. No name may hold a zero byte.
    pub fn write(&self) -> Vec<u8> {
        let pairs = self.kernels.iter().flat_map(|kernel| kernel.config.pairs());
        let config: Vec<u8> = pairs.flatten().flat_map(u32::to_le_bytes).collect();
        let mut bytes = Vec::new();
        let mut file = Writer::new(Endianness::Little, false, &mut bytes);

        file.reserve_file_header();
        let [text_name, config_name] = [".text", CONFIG_SECTION].map(|name| file.add_section_name(name.as_bytes()));
        let relocations_name = (!self.relocations.is_empty()).then(|| file.add_section_name(b".rel.text"));
        let [text_index, _] = [(); 2].map(|()| file.reserve_section_index());
        relocations_name.map(|_| file.reserve_section_index());
        let text_offset = file.reserve(self.text.len(), Self::FUNCTION_ALIGNMENT);
        let config_offset = file.reserve(config.len(), 1);
        let relocations_offset = file.reserve_relocations(self.relocations.len(), false);
        let mut symbols = self.symbols();
        let mut data_symbols = vec![0; self.data.len()];
        file.reserve_null_symbol_index();
        for (name, symbol, data) in &mut symbols {
            symbol.name = (!name.is_empty()).then(|| file.add_string(name.as_bytes()));
            symbol.section = Some(text_index);
            let index = file.reserve_symbol_index(symbol.section);
            data.iter().for_each(|&data| data_symbols[data] = index.0);
        }
        let symbols_index = file.reserve_symtab_section_index();
        file.reserve_symtab();
        file.reserve_strtab_section_index();
        file.reserve_strtab();
        file.reserve_shstrtab_section_index();
        file.reserve_shstrtab();
        file.reserve_section_headers();

        let e_flags = self.processor.elf_flags();
        let header = writer::FileHeader {
            os_abi: 0,
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: EM_AMDGPU,
            e_entry: 0,
            e_flags,
        };
        file.write_file_header(&header).expect("a vector can be grown");
        file.pad_until(text_offset);
        file.write(&self.text);
        file.write(&config);
        file.write_align_relocation();
        for relocation in &self.relocations {
            let (r_offset, r_sym) = (relocation.offset.into(), data_symbols[relocation.data]);
            file.write_relocation(false, &writer::Rel { r_offset, r_sym, r_type: R_AMDGPU_ABS32, r_addend: 0 });
        }
        file.write_null_symbol();
        symbols.iter().for_each(|(_, symbol, _)| file.write_symbol(symbol));
        file.write_strtab();
        file.write_shstrtab();

        let section = |name, flags: u32, offset: usize, size: usize, alignment: usize| writer::SectionHeader {
            name: Some(name),
            sh_type: elf::SHT_PROGBITS,
            sh_flags: flags.into(),
            sh_addr: 0,
            sh_offset: offset as u64,
            sh_size: size as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: alignment as u64,
            sh_entsize: 0,
        };
        let code = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        file.write_null_section_header();
        file.write_section_header(&section(text_name, code, text_offset, self.text.len(), Self::FUNCTION_ALIGNMENT));
        file.write_section_header(&section(config_name, 0, config_offset, config.len(), 1));
        if let Some(name) = relocations_name {
            let count = self.relocations.len();
            file.write_relocation_section_header(name, text_index, symbols_index, relocations_offset, count, false);
        }
        let locals = symbols.iter().filter(|(_, symbol, _)| symbol.st_info >> 4 == elf::STB_LOCAL).count();
        file.write_symtab_section_header(1 + locals as u32);
        file.write_strtab_section_header();
        file.write_shstrtab_section_header();
        bytes
    }
}
