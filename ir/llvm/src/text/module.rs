//! The syntax of declarations: functions without their bodies, variables and aliases.

use super::{
    Parser, Scope,
    attributes::{convention, function_attribute},
    cursor::{Cursor, Name, to_string},
    index::{Index, Statement},
    metadata::MetadataText,
    outline::Outline,
    types::{TypeParser, address_space},
};
use crate::{
    Family, Shared,
    attributes::{CallTraits, globalise_kernel_params, object_size},
    declarations,
    emit::{Data, Emitter},
    metadata::{Metadata, Node},
    types::{self, Ty, TypeTable, Types},
};
use lanec_ir::{
    Attributes, Builder, Declaration, EntityRef, Error, Function, Linkage, Module, Origin, Result, Signature, Symbol,
    SymbolData, SymbolKind, Variable, Visibility,
};
use std::ops::Range;
use std::sync::Mutex;

/// What reading a function's body needs beside the [`Module`].
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub braces: (usize, usize),
    /// Its parameters, in [`Source::params`].
    pub params: Range<usize>,
    /// The first number that the parameters leave free.
    pub next_number: u32,
}

/// The text of a module, and what its bodies share.
#[derive(Debug)]
pub(crate) struct Source<'t> {
    pub(super) text: &'t [u8],
    pub(super) family: Family,
    pub(super) index: Index,
    pub(super) types: TypeTable,
    pub(super) groups: Vec<(Attributes, CallTraits)>,
    /// By symbol.
    pub(super) functions: Vec<(Option<Body>, CallTraits)>,
    pub(super) params: Vec<(Name, Ty)>,
    /// The functions that some `blockaddress` has named.
    pub(super) addressed: Mutex<hashbrown::HashMap<Symbol, Outline>>,
}

impl Source<'_> {
    pub(super) fn body(&self, symbol: Symbol) -> Option<&Body> {
        self.functions[symbol.index()].0.as_ref()
    }

    /// The length of a function's text, as a measure of its size.
    pub(crate) fn body_length(&self, symbol: Symbol) -> usize {
        self.body(symbol).map_or(0, |body| body.braces.1 - body.braces.0)
    }

    #[inline]
    pub(super) fn metadata(&self) -> MetadataText<'_> {
        MetadataText { text: self.text, index: &self.index }
    }

    /// The group that `#n` names. Like LLVM, it takes one that is not defined for empty.
    pub(super) fn group(&self, cursor: &mut Cursor) -> Result<Option<&(Attributes, CallTraits)>> {
        let name = cursor.name()?;
        Ok(self.index.attribute_groups.get(self.text, name).map(|&(number, _)| &self.groups[number]))
    }
}

/// Reads all but the bodies.
pub(crate) fn read_module(text: &[u8], family: Option<Family>) -> Result<(Module, Source<'_>)> {
    let mut index = Index::new(text)?;
    let family = declarations::family(&index.triple, index.triple_origin, family)?;
    let mut module =
        Module { triple: std::mem::take(&mut index.triple), asm: std::mem::take(&mut index.asm), ..Module::default() };
    let groups = index
        .attribute_group_starts
        .iter()
        .map(|&start| attribute_group(Cursor::new(text, start)))
        .collect::<Result<_>>()?;
    let mut source = Source {
        text,
        family,
        index,
        types: TypeTable::default(),
        groups,
        functions: Vec::new(),
        params: Vec::new(),
        addressed: Mutex::default(),
    };
    if let Some(start) = source.index.module_flags {
        let metadata = source.metadata();
        module.flags = metadata.module_flags(&metadata.items(Node(start as u32))?)?;
    }
    let initialisers = read_heads(&mut source, &mut module)?;
    read_initialisers(&source, &mut module, &initialisers)?;
    declarations::resolve_aliases(&mut module)?;
    Ok((module, source))
}

fn attribute_group(mut cursor: Cursor) -> Result<(Attributes, CallTraits)> {
    let mut pairs = Vec::with_capacity(16);
    cursor.expect(b'{')?;
    while !cursor.eat(b'}') {
        function_attribute(&mut cursor, &mut pairs)?;
    }
    let attributes = pairs.into_iter().collect();
    let traits = CallTraits::of(&attributes);
    Ok((attributes, traits))
}

/// The rest of a variable's or an alias's statement, which may name symbols that come later.
struct Initialiser {
    symbol: Symbol,
    ty: Ty,
    start: usize,
    has_value: bool,
}

fn read_heads(source: &mut Source, module: &mut Module) -> Result<Vec<Initialiser>> {
    let mut own = TypeTable::default();
    own.named.resize(source.index.type_names.len(), None);
    let (mut functions, mut initialisers) = (Vec::with_capacity(source.index.statements.len()), Vec::new());
    let types = Types { family: source.family, shared: &source.types, own: &mut own };
    let mut heads = Heads { cursor: Cursor::new(source.text, 0), source, types, params: Vec::new() };
    for &name in &source.index.type_names {
        let &(number, start) = source.index.types.get(source.text, name).expect("it is in the index");
        heads.type_parser().definition(number, start, 0)?;
    }
    module.symbols.reserve_exact(source.index.statements.len());
    for statement in &source.index.statements {
        heads.cursor.at = statement.start;
        let mut data = SymbolData::new(symbol_name(source.text, statement)?, SymbolKind::Variable(Variable::default()));
        data.origin = heads.cursor.origin();
        let mut body = None;
        if heads.cursor.peek() == b'@' {
            initialisers.push(heads.variable(module.symbols.next_key(), &mut data)?);
        } else {
            body = heads.function(statement, &mut data)?;
        }
        functions
            .push((body, data.as_function().map(|function| CallTraits::of(&function.attributes)).unwrap_or_default()));
        module.symbols.push(data);
    }
    (source.params, source.functions, source.types) = (heads.params, functions, own);
    Ok(initialisers)
}

fn symbol_name(text: &[u8], statement: &Statement) -> Result<String> {
    match statement.name {
        Name::Number(number) => Ok(declarations::unnamed(number)),
        name => to_string(name.bytes(text), Origin::at(statement.start)).map(declarations::object_name),
    }
}

/// Reads statements up to their initialisers or bodies.
struct Heads<'a> {
    cursor: Cursor<'a>,
    source: &'a Source<'a>,
    types: Types<'a>,
    params: Vec<(Name, Ty)>,
}

impl<'a> Heads<'a> {
    fn type_parser(&mut self) -> TypeParser<'_, 'a, 'a> {
        TypeParser { cursor: &mut self.cursor, types: &mut self.types, index: &self.source.index }
    }

    /// Reads linkage, visibility and the like, and says whether they make a variable a mere declaration.
    fn prefixes(&mut self, data: &mut SymbolData) -> Result<bool> {
        let mut is_declaration = false;
        loop {
            let word = self.cursor.peek_word();
            is_declaration |= matches!(word, b"external" | b"extern_weak");
            match word {
                b"private" => data.linkage = Linkage::Private,
                b"internal" => data.linkage = Linkage::Internal,
                b"weak" | b"extern_weak" => data.linkage = Linkage::Weak,
                b"weak_odr" => data.linkage = Linkage::WeakOdr,
                b"linkonce" => data.linkage = Linkage::LinkOnce,
                b"linkonce_odr" => data.linkage = Linkage::LinkOnceOdr,
                b"common" => data.linkage = Linkage::Common,
                b"appending" => data.linkage = Linkage::Appending,
                b"available_externally" => data.linkage = Linkage::AvailableExternally,
                b"hidden" => data.visibility = Visibility::Hidden,
                b"protected" => data.visibility = Visibility::Protected,
                b"external"
                | b"default"
                | b"dso_local"
                | b"dso_preemptable"
                | b"unnamed_addr"
                | b"local_unnamed_addr"
                | b"dllimport"
                | b"dllexport" => {}
                b"thread_local" => {
                    return Err(declarations::thread_local(self.cursor.origin()));
                }
                _ => return Ok(is_declaration),
            }
            self.cursor.advance(word.len());
        }
    }

    fn variable(&mut self, symbol: Symbol, data: &mut SymbolData) -> Result<Initialiser> {
        self.cursor.name()?;
        self.cursor.expect(b'=')?;
        let has_value = !self.prefixes(data)?;
        let space = types::pointer(self.types.family, address_space(&mut self.cursor)?, data.origin)?.space();
        let changes_outside = self.cursor.eat_word("externally_initialized");
        let (start, keyword) = (self.cursor, self.cursor.word());
        let ty = match keyword {
            b"global" | b"constant" | b"alias" => self.type_parser().parse()?,
            b"ifunc" => return Err(Error::unsupported(start.origin(), "`ifunc` is not supported")),
            _ => return Err(start.expected("`global`, `constant` or `alias`")),
        };
        if keyword == b"alias" {
            data.kind = SymbolKind::Alias { target: symbol, offset: 0 };
        } else {
            let layout = if has_value {
                self.types.layout(ty, data.origin)?
            } else {
                self.types.try_layout(ty).unwrap_or_default()
            };
            let (size, constant) =
                (object_size(layout.size, data.origin)?.into(), keyword == b"constant" && !changes_outside);
            (data.kind, data.align) =
                (SymbolKind::Variable(Variable { space, size, constant, contents: None }), layout.align);
        }
        Ok(Initialiser { symbol, ty, start: self.cursor.at, has_value })
    }

    fn function(&mut self, statement: &Statement, data: &mut SymbolData) -> Result<Option<Body>> {
        self.cursor.word();
        while self.cursor.peek() == b'!' {
            self.source.metadata().attachment(&mut self.cursor)?;
        }
        self.prefixes(data)?;
        let mut signature = Signature { convention: convention(&mut self.cursor)?, ..Signature::default() };
        let result_attributes = self.type_parser().param_attributes()?;
        let result = self.type_parser().parse()?;
        result_attributes.flatten(result, &self.types, &mut signature.results, data.origin)?;
        self.cursor.name_after(b'@')?;
        let first = self.params.len();
        let next_number = self.params(&mut signature)?;
        globalise_kernel_params(signature.convention, &mut signature.params, &self.types);
        let attributes = self.suffixes(statement.body.map_or(statement.end, |(open, _)| open), data)?;
        data.kind = SymbolKind::Function(Declaration { signature, attributes, has_body: statement.body.is_some() });
        Ok(statement.body.map(|braces| Body { braces, params: first..self.params.len(), next_number }))
    }

    /// Reads the parameters, and gives the first number that they leave free.
    fn params(&mut self, signature: &mut Signature) -> Result<u32> {
        let mut next_number = 0;
        self.cursor.expect(b'(')?;
        let mut goes_on = !self.cursor.eat(b')');
        while goes_on {
            if self.cursor.eat_word("...") {
                signature.variadic = true;
                return self.cursor.expect(b')').map(|()| next_number);
            }
            let (origin, ty) = (self.cursor.origin(), self.type_parser().parse()?);
            self.type_parser().param_attributes()?.flatten(ty, &self.types, &mut signature.params, origin)?;
            let name = if self.cursor.peek() == b'%' { self.cursor.name()? } else { Name::Number(next_number) };
            if let Name::Number(number) = name {
                next_number = number.saturating_add(1);
            }
            self.params.push((name, ty));
            goes_on = self.cursor.goes_on(b')')?;
        }
        Ok(next_number)
    }

    /// Reads all from the parameters to `end`, and gives the function's attributes.
    fn suffixes(&mut self, end: usize, data: &mut SymbolData) -> Result<Attributes> {
        let (mut group, mut own) = (None::<&Attributes>, Vec::new());
        let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        while self.cursor.at < end {
            match self.cursor.peek_word() {
                b"" if self.cursor.peek() == b'#' => {
                    let next = self.source.group(&mut self.cursor)?.map(|(attributes, _)| attributes);
                    own.extend(std::mem::replace(&mut group, next).into_iter().flat_map(Attributes::iter).map(owned));
                }
                b"" if self.cursor.peek() == b'!' => {
                    let metadata = self.source.metadata();
                    if let (b"reqd_work_group_size", node) = metadata.attachment(&mut self.cursor)? {
                        own.extend(metadata.group_size(node)?.map(|size| ("reqd_work_group_size".to_owned(), size)));
                    }
                }
                b"unnamed_addr" | b"local_unnamed_addr" => drop(self.cursor.word()),
                b"addrspace" => drop(address_space(&mut self.cursor)?),
                b"personality" => {
                    while self.cursor.at < end && self.cursor.peek() != b'!' {
                        self.cursor.skip_group()?;
                    }
                }
                word @ (b"gc" | b"prefix" | b"prologue") => {
                    return Err(Error::unsupported(
                        self.cursor.origin(),
                        format!("`{}` is not supported", word.escape_ascii()),
                    ));
                }
                _ if placement(&mut self.cursor, data)? => {}
                _ => function_attribute(&mut self.cursor, &mut own)?,
            }
        }
        Ok(match group {
            Some(group) if own.is_empty() => group.clone(),
            _ => group.into_iter().flat_map(Attributes::iter).map(owned).chain(own).collect(),
        })
    }
}

/// Reads a symbol's alignment, section or comdat, and says whether one was here.
fn placement(cursor: &mut Cursor, data: &mut SymbolData) -> Result<bool> {
    if cursor.eat_word("align") {
        data.align = cursor.alignment()?;
    } else if cursor.eat_word("section") {
        data.section = Some(cursor.string()?);
    } else if cursor.eat_word("comdat") {
        data.comdat = Some(data.name.clone());
        if cursor.eat(b'(') {
            let (origin, name) = (cursor.origin(), cursor.name_after(b'$')?);
            data.comdat = Some(to_string(name.show(cursor.text).as_bytes(), origin)?);
            cursor.expect(b')')?;
        }
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn read_initialisers(source: &Source, module: &mut Module, initialisers: &[Initialiser]) -> Result<()> {
    let (mut shared, mut scope, mut func, mut data) =
        (Shared::default(), Scope::default(), Function::default(), Data::default());
    let block = func.new_block();
    for &Initialiser { symbol, ty, start, has_value } in initialisers {
        let types = Types { family: source.family, shared: &source.types, own: &mut shared.types };
        let emit = Emitter::new(Builder::new(&mut func, block), types, module, &mut shared.buffers);
        let cursor = Cursor::new(source.text, start);
        let mut parser = Parser { cursor, source, emit, scope: &mut scope, flow: &shared.flow, depth: 0 };
        let kind = match &module[symbol].kind {
            SymbolKind::Variable(variable) if has_value => {
                parser.initialiser(ty, 0, &mut data)?;
                SymbolKind::Variable(Variable { contents: Some(data.take()), ..variable.clone() })
            }
            SymbolKind::Alias { .. } => parser.aliasee()?,
            declaration => declaration.clone(),
        };
        let mut cursor = Cursor::new(source.text, parser.cursor.at);
        module.symbols[symbol].kind = kind;
        variable_suffixes(&mut cursor, source, &mut module.symbols[symbol])?;
        if cursor.at != source.index.statements[symbol.index()].end {
            return Err(cursor.expected("the next definition, on a line of its own"));
        }
    }
    Ok(())
}

impl Parser<'_> {
    /// What follows an alias's type.
    fn aliasee(&mut self) -> Result<SymbolKind> {
        if self.cursor.peek() == b'(' {
            self.cursor.skip_group()?;
        }
        self.comma()?;
        let start = self.cursor;
        self.emit.out.origin = start.origin();
        // An expression may stand without its type.
        let word = self.cursor.word();
        let address = match self.expression(word)? {
            Some(address) => address,
            None => {
                self.cursor = start;
                self.typed_operand()?
            }
        };
        self.emit.alias(address)
    }
}

fn variable_suffixes(cursor: &mut Cursor, source: &Source, data: &mut SymbolData) -> Result<()> {
    while cursor.eat(b',') {
        if cursor.peek() == b'!' {
            source.metadata().attachment(cursor)?;
        } else if cursor.eat_word("partition") || cursor.eat_word("code_model") {
            cursor.raw_string()?;
        } else if !placement(cursor, data)?
            && !cursor.eat_word("no_sanitize_address")
            && !cursor.eat_word("no_sanitize_hwaddress")
        {
            return Err(cursor.expected("`align`, `section`, `comdat` or metadata"));
        }
    }
    while cursor.peek() == b'#' {
        source.group(cursor)?;
    }
    Ok(())
}
