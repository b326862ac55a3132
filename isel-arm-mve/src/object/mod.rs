//! Gathers a module's code and data into sections, and writes them as an ELF object or as assembly text.

mod assembly;
mod attributes;
mod dwarf;
mod elf;

use std::borrow::Cow;

use hashbrown::HashMap;
use lanec_ir::{Align, Contents, Error, Linkage, Module, Result, Symbol, SymbolData, Variable};
use object::elf::{
    SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS, SHT_NOTE, SHT_PREINIT_ARRAY,
    SHT_PROGBITS,
};

use crate::abi::WORD;
use crate::emit::{Code, ModuleAssembly};
use crate::subtarget::{Features, Subtarget};
pub(crate) use assembly::Address;

/// The section holds instructions only.
const SHF_ARM_PURECODE: u32 = 0x2000_0000;
/// The linker keeps the section even if nothing refers to it.
const SHF_GNU_RETAIN: u32 = 0x0020_0000;
/// The letter of each flag in a `.section` directive.
const FLAG_LETTERS: [(u32, char); 5] =
    [(SHF_ALLOC, 'a'), (SHF_WRITE, 'w'), (SHF_EXECINSTR, 'x'), (SHF_ARM_PURECODE, 'y'), (SHF_GNU_RETAIN, 'R')];
/// The priority of a constructor that asks for none.
const DEFAULT_PRIORITY: u32 = 65535;
/// The most bytes in one section.
const SECTION_LIMIT: u64 = 1 << 31;
/// The most bytes of code and data in one object. Zeros that are not stored do not count.
const FILE_LIMIT: u64 = 256 << 20;

/// How an object is divided into sections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sections {
    /// Whether each function has a section of its own.
    pub per_function: bool,
    /// Whether each variable has a section of its own.
    pub per_variable: bool,
}

/// A module with its compiled functions, divided into sections.
pub struct Object<'a> {
    module: &'a Module,
    /// What the build attributes claim.
    subtarget: Subtarget,
    assembly: ModuleAssembly,
    sections: Vec<Section<'a>>,
    /// The index in `sections` of each name and group.
    by_name: HashMap<(Cow<'a, str>, Option<&'a str>), usize>,
    /// The most bytes that the sections take in a file.
    stored_bytes: u64,
}

struct Section<'a> {
    name: Cow<'a, str>,
    group: Option<&'a str>,
    kind: u32,
    flags: u32,
    align: Align,
    size: u64,
    pieces: Vec<Piece<'a>>,
}

impl Section<'_> {
    /// The most bytes that it takes in a file, with the padding before it.
    fn stored_bytes(&self) -> u64 {
        if self.kind == SHT_NOBITS || self.size == 0 { 0 } else { self.size + u64::from(self.align.bytes()) }
    }
}

struct Piece<'a> {
    offset: u32,
    align: Align,
    body: Body<'a>,
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Code(&'a Code),
    Data(Symbol, &'a Variable, &'a Contents),
    /// The address of a constructor or destructor.
    Initialiser(Symbol),
}

impl Body<'_> {
    fn size(self) -> u64 {
        match self {
            Body::Code(code) => code.body.bytes.len() as u64,
            Body::Data(_, variable, _) => variable.size,
            Body::Initialiser(_) => WORD.into(),
        }
    }
}

impl<'a> Object<'a> {
    /// Lays out `functions` and the variables of `module`. The build attributes follow `subtarget`, and also claim
    /// every feature that some function was compiled with.
    pub fn new(
        module: &'a Module,
        functions: impl IntoIterator<Item = &'a Code>,
        subtarget: &Subtarget,
        sections: Sections,
    ) -> Result<Self> {
        let mut object = Object {
            module,
            subtarget: *subtarget,
            assembly: ModuleAssembly::default(),
            sections: Vec::new(),
            by_name: HashMap::new(),
            stored_bytes: 0,
        };
        for code in functions {
            object.subtarget.features |= code.subtarget.features;
            let pure = if code.subtarget.has(Features::EXECUTE_ONLY) { SHF_ARM_PURECODE } else { 0 };
            let name = section_name(&module[code.symbol], ".text", sections.per_function);
            object.place(code.symbol, name, SHT_PROGBITS, SHF_EXECINSTR | pure, code.align, Body::Code(code))?;
        }
        for (symbol, data) in &module.symbols {
            let Some(variable @ Variable { contents: Some(contents), .. }) = data.as_variable() else { continue };
            match (data.linkage, data.name.as_str()) {
                (Linkage::Appending, "llvm.global_ctors") => object.initialisers(".init_array", contents)?,
                (Linkage::Appending, "llvm.global_dtors") => object.initialisers(".fini_array", contents)?,
                (Linkage::Appending | Linkage::Common | Linkage::AvailableExternally, _) => {}
                _ => object.variable(symbol, variable, contents, sections.per_variable)?,
            }
        }
        object.retain_used();
        object.assembly = ModuleAssembly::new(module, &object.subtarget)?;
        Ok(object)
    }

    fn variable(&mut self, symbol: Symbol, variable: &'a Variable, contents: &'a Contents, apart: bool) -> Result<()> {
        let data = &self.module[symbol];
        let is_zero = contents.addresses.is_empty() && contents.bytes.iter().all(|&byte| byte == 0);
        let default = if variable.constant {
            ".rodata"
        } else if is_zero {
            ".bss"
        } else {
            ".data"
        };
        let name = section_name(data, default, apart);
        let kind = section_kind(&name, is_zero);
        let flags = if variable.constant && kind != SHT_NOBITS { 0 } else { SHF_WRITE };
        self.place(symbol, name, kind, flags, data.align, Body::Data(symbol, variable, contents))
    }

    /// Places the entries of `llvm.global_ctors` or its twin, which are a priority, a function and a key each.
    fn initialisers(&mut self, family: &'static str, contents: &'a Contents) -> Result<()> {
        const ENTRY_BYTES: u64 = 3 * WORD as u64;
        let kind = if family == ".init_array" { SHT_INIT_ARRAY } else { SHT_FINI_ARRAY };
        for entry in
            contents.addresses.chunk_by(|first, second| first.offset / ENTRY_BYTES == second.offset / ENTRY_BYTES)
        {
            let start = (entry[0].offset - entry[0].offset % ENTRY_BYTES) as usize;
            let priority =
                u32::from_le_bytes(std::array::from_fn(|byte| contents.bytes.get(start + byte).copied().unwrap_or(0)));
            let name =
                if priority == DEFAULT_PRIORITY { family.into() } else { format!("{family}.{priority:05}").into() };
            // The entry is kept or dropped with its key.
            let owner = entry.last().map_or(entry[0].target, |key| key.target);
            self.place(owner, name, kind, SHF_WRITE, Align::of(WORD.into()), Body::Initialiser(entry[0].target))?;
        }
        Ok(())
    }

    /// Appends `body` to the section of this name in the group of `owner`.
    fn place(
        &mut self,
        owner: Symbol,
        name: Cow<'a, str>,
        kind: u32,
        flags: u32,
        align: Align,
        body: Body<'a>,
    ) -> Result<()> {
        let owner = &self.module[owner];
        let group = owner.comdat.as_deref();
        let index = *self.by_name.entry((name, group)).or_insert_with_key(|(name, _)| {
            let (name, flags) = (name.clone(), flags | SHF_ALLOC);
            self.sections.push(Section { name, group, kind, flags, align, size: 0, pieces: Vec::new() });
            self.sections.len() - 1
        });
        let section = &mut self.sections[index];
        let (offset, stored) = (align.round_up(section.size), section.stored_bytes());
        section.size = offset.saturating_add(body.size());
        if section.size > SECTION_LIMIT {
            return Err(Error::limit(owner.origin, format!("`{}` takes `{}` past 2 GiB", owner.name, section.name)));
        }
        if section.kind == SHT_NOBITS {
            section.kind = kind;
        }
        section.flags = (section.flags | flags) & (flags | !SHF_ARM_PURECODE) & (section.flags | !SHF_ARM_PURECODE);
        section.align = section.align.max(align);
        self.stored_bytes += section.stored_bytes() - stored;
        if self.stored_bytes > FILE_LIMIT {
            return Err(Error::limit(owner.origin, format!("with `{}`, the object passes 256 MiB", owner.name)));
        }
        section.pieces.push(Piece { offset: offset as u32, align, body });
        Ok(())
    }

    /// Marks the sections of what `llvm.used` lists, so that `--gc-sections` keeps them.
    fn retain_used(&mut self) {
        let list =
            self.module.symbols.values().find(|data| data.linkage == Linkage::Appending && data.name == "llvm.used");
        let Some(contents) = list.and_then(|list| list.as_variable()?.contents.as_ref()) else { return };
        let mut used: Vec<Symbol> = contents.addresses.iter().map(|address| address.target).collect();
        used.sort_unstable();
        for section in &mut self.sections {
            if section.pieces.iter().filter_map(Piece::symbol).any(|symbol| used.binary_search(&symbol).is_ok()) {
                section.flags |= SHF_GNU_RETAIN;
            }
        }
    }

    /// The symbol that is not an alias in which `symbol` lies, and how far into it.
    fn resolve_alias(&self, mut symbol: Symbol) -> Result<(Symbol, i64)> {
        let (alias, mut total) = (&self.module[symbol], 0i64);
        for _ in 0..self.module.symbols.len() {
            match self.module[symbol].kind {
                lanec_ir::SymbolKind::Alias { target, offset } => {
                    (symbol, total) = (target, total.wrapping_add(offset))
                }
                _ if self.module[symbol].is_defined() => return Ok((symbol, total)),
                _ => break,
            }
        }
        Err(Error::invalid(alias.origin, format!("the alias `{}` does not lead to a definition", alias.name)))
    }
}

impl Piece<'_> {
    fn symbol(&self) -> Option<Symbol> {
        match self.body {
            Body::Code(code) => Some(code.symbol),
            Body::Data(symbol, ..) => Some(symbol),
            Body::Initialiser(_) => None,
        }
    }
}

fn section_name<'a>(symbol: &'a SymbolData, default: &'static str, apart: bool) -> Cow<'a, str> {
    match &symbol.section {
        Some(name) => name.into(),
        None if apart || symbol.comdat.is_some() => format!("{default}.{}", symbol.name).into(),
        None => default.into(),
    }
}

/// Whether the section `name` is `family`, or that and a dotted suffix.
fn is_in(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The type that a section has by its name, and by whether it holds only zeros.
fn section_kind(name: &str, is_zero: bool) -> u32 {
    let kinds = [
        (".init_array", SHT_INIT_ARRAY),
        (".fini_array", SHT_FINI_ARRAY),
        (".preinit_array", SHT_PREINIT_ARRAY),
        (".note", SHT_NOTE),
    ];
    match kinds.into_iter().find(|&(family, _)| is_in(name, family)) {
        Some((_, kind)) => kind,
        None if is_zero && is_in(name, ".bss") => SHT_NOBITS,
        None => SHT_PROGBITS,
    }
}

fn is_weak(linkage: Linkage) -> bool {
    matches!(linkage, Linkage::Weak | Linkage::WeakOdr | Linkage::LinkOnce | Linkage::LinkOnceOdr)
}
