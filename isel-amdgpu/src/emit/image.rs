//! What goes into a code object, and where in its section each symbol lies.

use lanec_amdgpu_isa::{Generation, Instruction, Op, Operand, Subtarget};
use lanec_ir::{
    EntityRef, Error, Linkage, Module, Origin, Result, Space, Symbol, SymbolData, SymbolKind, Table, Variable,
};

use super::Code;
use super::descriptor::Kernel;
use super::resources::References;

/// Where kernels start (H24).
pub const KERNEL_ALIGN: u64 = 256;
/// The most bytes in a section, so that every distance fits 32 bits.
const MAX_SECTION_BYTES: u64 = 1 << 30;
const MAX_ALIGN: u64 = 1 << 16;

/// The sections that hold symbols, in address order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Descriptors, then constants.
    Rodata,
    Text,
    /// Variables, and constants that hold addresses.
    Data,
    Bss,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Rodata, Self::Text, Self::Data, Self::Bss];

    pub const fn name(self) -> &'static str {
        [".rodata", ".text", ".data", ".bss"][self as usize]
    }

    fn of(variable: &Variable) -> Self {
        match &variable.contents {
            Some(contents) if !contents.addresses.is_empty() => Self::Data,
            _ if variable.constant => Self::Rodata,
            Some(contents) if contents.bytes.iter().any(|&byte| byte != 0) => Self::Data,
            _ => Self::Bss,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub section: Section,
    pub offset: u64,
    pub size: u64,
    pub align: u64,
}

/// The size and alignment of a section.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

pub struct Image<'a> {
    pub module: &'a Module,
    pub target: Subtarget,
    /// The functions that are kept, in input order.
    pub codes: Vec<&'a Code>,
    /// Their descriptors open `.rodata`, in this order.
    pub kernels: Vec<Kernel<'a>>,
    pub places: Table<Symbol, Option<Place>>,
    pub extents: [Extent; Section::ALL.len()],
}

/// Whether a symbol is something that this object puts in global memory.
pub fn has_address(data: &SymbolData, code: Option<&Code>) -> bool {
    match &data.kind {
        SymbolKind::Function(_) => code.is_some(),
        SymbolKind::Variable(variable) => {
            let is_global = !matches!(variable.space, Space::LOCAL | Space::PRIVATE);
            is_global && variable.contents.is_some() && data.linkage != Linkage::Appending
        }
        SymbolKind::Alias { .. } => false,
    }
}

impl<'a> Image<'a> {
    pub fn new(module: &'a Module, target: Subtarget, codes: &'a [Code]) -> Result<Self> {
        let mut references = References::new(module, codes);
        let needed = references.needed();
        let mut image = Self {
            module,
            target,
            codes: codes.iter().filter(|code| needed[code.symbol.index()]).collect(),
            kernels: Vec::new(),
            places: Table::filled(module.symbols.len(), None),
            extents: [Extent { size: 0, align: 1 }; _],
        };
        for index in 0..image.codes.len() {
            let code = image.codes[index];
            let data = &module[code.symbol];
            if code.abi.target.processor != target.processor {
                return Err(Error::unsupported(data.origin, format!("`{}` is for another processor", data.name)));
            }
            if code.abi.is_kernel {
                image.kernels.push(Kernel::new(data, code, references.total(code))?);
                image.allot(Section::Rodata, Kernel::DESCRIPTOR_BYTES, Kernel::DESCRIPTOR_BYTES, data.origin)?;
            }
            let align = u64::from(data.align.bytes()).max(if code.abi.is_kernel { KERNEL_ALIGN } else { 4 });
            image.places[code.symbol] = Some(image.allot(Section::Text, code.bytes() as u64, align, data.origin)?);
        }
        let (line, lines) = image.padding();
        image.allot(Section::Text, lines * line, line, Origin::UNKNOWN)?;

        let others = || module.symbols.iter().filter(|(symbol, _)| needed[symbol.index()]);
        for (symbol, data) in others() {
            match &data.kind {
                SymbolKind::Alias { .. } => {}
                _ if !has_address(data, references.code(symbol)) => {
                    let message = format!(
                        "a code object is linked already, so `{}` must be defined in its global memory",
                        data.name
                    );
                    return Err(Error::unsupported(data.origin, message));
                }
                SymbolKind::Variable(variable) => {
                    let align = data.align.bytes().into();
                    image.places[symbol] =
                        Some(image.allot(Section::of(variable), variable.size, align, data.origin)?);
                }
                SymbolKind::Function(_) => {}
            }
        }
        for (symbol, data) in others().filter(|(_, data)| matches!(data.kind, SymbolKind::Alias { .. })) {
            let cycle = || Error::invalid(data.origin, format!("the alias `{}` leads to no definition", data.name));
            image.places[symbol] = Some(image.place_of_alias(symbol).ok_or_else(cycle)?);
        }
        Ok(image)
    }

    fn allot(&mut self, section: Section, size: u64, align: u64, origin: Origin) -> Result<Place> {
        let extent = &mut self.extents[section as usize];
        let offset = extent.size.next_multiple_of(align);
        *extent = Extent { size: offset.saturating_add(size), align: extent.align.max(align) };
        if extent.size > MAX_SECTION_BYTES || align > MAX_ALIGN {
            let message = format!("`{}` would be over 1 GiB, or aligned to over 64 KiB", section.name());
            return Err(Error::limit(origin, message));
        }
        Ok(Place { section, offset, size, align })
    }

    fn place_of_alias(&self, mut symbol: Symbol) -> Option<Place> {
        let mut distance = 0i64;
        for _ in 0..self.module.symbols.len() {
            match (self.places[symbol], &self.module[symbol].kind) {
                (Some(place), _) => {
                    return Some(Place { offset: place.offset.wrapping_add_signed(distance), size: 0, ..place });
                }
                (None, SymbolKind::Alias { target, offset }) => {
                    (symbol, distance) = (*target, distance.wrapping_add(*offset))
                }
                (None, _) => break,
            }
        }
        None
    }

    /// The size of a cache line, and how many whole ones follow the code, since the prefetcher reads ahead (H24).
    pub fn padding(&self) -> (u64, u64) {
        match self.target.generation() {
            Generation::Gfx9 => (4, 0),
            Generation::Gfx10 => (64, 3),
            Generation::Gfx11 | Generation::Gfx12 => (128, 3),
        }
    }

    /// The word that fills `.text` between and after functions.
    pub fn filler(&self) -> u32 {
        let encode = |op, sources: &[Operand]| Instruction::new(op, &[], sources).encode(self.target);
        encode(Op::SCodeEnd, &[]).or_else(|_| encode(Op::SNop, &[Operand::Constant(0)])).map_or(0, |words| words[0])
    }

    /// The symbols that have a place, in input order.
    pub fn symbols(&self) -> impl Iterator<Item = (Symbol, &'a SymbolData, Place)> {
        self.module.symbols.iter().filter_map(|(symbol, data)| Some((symbol, data, self.places[symbol]?)))
    }
}
