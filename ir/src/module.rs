//! What the functions of one input share: its symbols. Bodies are separate, so that each can be compiled alone.

use crate::{Align, Origin, Signature, Space, Symbol, Type};
use cranelift_entity::PrimaryMap;
use std::{ops::Index, sync::Arc};

/// The declarations of one input. It does not change while functions are compiled.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The target triple, or nothing.
    pub triple: String,
    /// Its functions, variables and aliases, in input order.
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    /// Assembly text outside any function.
    pub asm: String,
    /// Settings for the whole input, such as `wchar_size`.
    pub flags: Attributes,
    /// Its places in the source program, if it has debug information. This is no part of `.lir`.
    pub source: Option<crate::SourceMap>,
}

impl Module {
    /// The symbol called `name`, by a linear search.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols.iter().find(|(_, data)| data.name == name).map(|(symbol, _)| symbol)
    }

    /// What is declared of `symbol`, if the module has it and it is a function.
    #[inline]
    pub fn declaration(&self, symbol: Symbol) -> Option<&Declaration> {
        self.symbols.get(symbol)?.as_function()
    }
}

impl Index<Symbol> for Module {
    type Output = SymbolData;

    #[inline]
    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol]
    }
}

/// Who else may see or define a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Every object sees it, and one defines it.
    #[default]
    External,
    /// This object alone sees it.
    Internal,
    /// As `Internal`, and it needs no entry in the symbol table.
    Private,
    /// Another definition may replace it; a declaration may stay undefined.
    Weak,
    /// An equivalent definition may replace it.
    WeakOdr,
    /// As `Weak`, and it may be dropped if unused.
    LinkOnce,
    /// As `WeakOdr`, and it may be dropped if unused.
    LinkOnceOdr,
    /// Zeros that the linker merges.
    Common,
    /// An array that the linker joins with those of the same name, such as `llvm.global_ctors`.
    Appending,
    /// Another object defines it; the definition here is only for optimising.
    AvailableExternally,
}

impl Linkage {
    /// Whether no other object can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may put something different in the definition's place.
    pub fn is_replaceable(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::Common)
    }

    /// Whether the definition may be left out when nothing here uses it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }
}

/// Whether a symbol is seen outside the linked program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// It is.
    #[default]
    Default,
    /// It is not.
    Hidden,
    /// It is, but cannot be replaced.
    Protected,
}

/// A function, a variable or an alias.
#[derive(Clone, Debug)]
pub struct SymbolData {
    /// Its name in the object.
    pub name: String,
    /// What it is.
    pub kind: SymbolKind,
    /// Who else may define it.
    pub linkage: Linkage,
    /// Who may see it.
    pub visibility: Visibility,
    /// What its address is a multiple of.
    pub align: Align,
    /// The section that it asks for.
    pub section: Option<String>,
    /// The group with which the linker keeps or drops it.
    pub comdat: Option<String>,
    /// Where the input declares it.
    pub origin: Origin,
}

impl SymbolData {
    /// A symbol that every object sees.
    pub fn new(name: impl Into<String>, kind: SymbolKind) -> Self {
        Self {
            name: name.into(),
            kind,
            linkage: Linkage::default(),
            visibility: Visibility::default(),
            align: Align::BYTE,
            section: None,
            comdat: None,
            origin: Origin::UNKNOWN,
        }
    }

    /// The function that it is.
    pub fn as_function(&self) -> Option<&Declaration> {
        if let SymbolKind::Function(declaration) = &self.kind { Some(declaration) } else { None }
    }

    /// The variable that it is.
    pub fn as_variable(&self) -> Option<&Variable> {
        if let SymbolKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether this module defines it.
    pub fn is_defined(&self) -> bool {
        match &self.kind {
            SymbolKind::Function(declaration) => declaration.has_body,
            SymbolKind::Variable(variable) => variable.contents.is_some(),
            SymbolKind::Alias { .. } => true,
        }
    }
}

/// What a symbol is.
#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// Code.
    Function(Declaration),
    /// Data.
    Variable(Variable),
    /// Another name for an address.
    Alias {
        /// The symbol that it lies in.
        target: Symbol,
        /// How far into it.
        offset: i64,
    },
}

/// A function seen from outside.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// What it takes and gives.
    pub signature: Signature,
    /// Its attributes, in LLVM's spelling. A fixed group size is `reqd_work_group_size` = `x,y,z`.
    pub attributes: Attributes,
    /// Whether this module has its body.
    pub has_body: bool,
}

/// Data at a fixed address.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Where it lives.
    pub space: Space,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it never changes.
    pub constant: bool,
    /// What it starts as, if this module defines it.
    pub contents: Option<Contents>,
}

/// The first value of a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// Its leading bytes. The rest are zero, as are those that an address covers.
    pub bytes: Vec<u8>,
    /// The addresses in it, by rising offset.
    pub addresses: Vec<StoredAddress>,
}

/// An address within [`Contents`], which the linker or loader fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredAddress {
    /// Where it is stored.
    pub offset: u64,
    /// The pointer type that it is stored as.
    pub ty: Type,
    /// What it points into.
    pub target: Symbol,
    /// How far into that.
    pub addend: i64,
}

/// Named settings such as `noinline` or `target-cpu` = `gfx1100`. Clones share their storage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(Arc<[(String, String)]>);

impl Attributes {
    /// The value of `name`, which is empty for a bare attribute. A later one wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().rfind(|&(key, _)| key == name).map(|(_, value)| value)
    }

    /// The value of `name`, if it starts with `N` positive numbers between commas.
    pub fn numbers<const N: usize>(&self, name: &str) -> Option<[u32; N]> {
        let (mut fields, mut numbers) = (self.get(name)?.split(','), [0; N]);
        for number in &mut numbers {
            *number = fields.next()?.trim().parse().ok().filter(|&number| number > 0)?;
        }
        Some(numbers)
    }

    /// Whether `name` is among them.
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// All names and values.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}
