//! A module's tables and symbols.

use super::{
    Decoder, Scratch,
    attributes::{self, List, convention},
    codes::{block, module as code},
    metadata::Table,
    stream::{Block, BlockInfo, Entry, Fields, Record, Stream, corrupt},
    types::TypeList,
    values::{Value, Values},
};
use crate::{
    Family, Shared,
    attributes::{CallTraits, globalise_kernel_params, object_size},
    declarations,
    emit::{Data, Emitter, Intrinsic},
    metadata::{Item, Kind, Metadata},
    types::{self, Ty, TypeTable, Types},
};
use hashbrown::HashMap;
use lanec_ir::{
    Align, Builder, Convention, Declaration, EntityRef, Error, Function, Linkage, Module, Operand, Origin, Result,
    Signature, Space, Symbol, SymbolData, SymbolKind, Variable, Visibility,
};

/// The version of the format since LLVM 5, in which names lie in a table of their own.
const VERSION: u64 = 2;

/// What reading a function's body needs beside the [`Module`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub block: Block,
    /// The id of its type.
    pub ty: u64,
}

/// The bytes of a module, and what its bodies share.
#[derive(Debug)]
pub(crate) struct Source<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) family: Family,
    pub(super) info: BlockInfo,
    pub(super) types: TypeTable,
    pub(super) type_list: TypeList,
    pub(super) attributes: Vec<List>,
    pub(super) values: Values,
    pub(super) metadata: Table,
    /// The kinds of attachment that are kept, by their ids.
    pub(super) kinds: HashMap<u64, Kind>,
    pub(super) scopes: Vec<String>,
    /// Each with its name after `llvm.`.
    pub(super) intrinsics: Vec<(Intrinsic, &'a [u8])>,
    /// By symbol.
    pub(super) functions: Vec<(Option<Body>, CallTraits)>,
    /// The space of an `alloca` that names none.
    pub(super) stack_space: u64,
}

/// The blocks and records of a module, before any is understood.
#[derive(Debug, Default)]
struct Parts<'a> {
    blocks: Vec<Block>,
    globals: Vec<Record>,
    pool: Vec<u64>,
    /// The names of all symbols, one after another.
    names: &'a [u8],
    sections: Vec<String>,
    comdats: Vec<String>,
    stack_space: u64,
    triple_origin: Origin,
}

impl<'a> Parts<'a> {
    fn find(bytes: &'a [u8], module: &mut Module) -> Result<Self> {
        let (mut top, mut parts, mut modules) = (Stream::open(bytes)?, Self::default(), Vec::new());
        let enter = |block| Stream::enter(bytes, block, &BlockInfo::default());
        while !top.is_spent() {
            match top.next(&mut parts.pool)? {
                Some(Entry::Block(block)) if block.id == block::MODULE => modules.push(block),
                Some(Entry::Block(block)) if block.id == block::STRINGS => {
                    enter(block).for_each(|_, mut fields| fields.blob(bytes).map(|names| parts.names = names))?;
                }
                Some(Entry::Block(_)) => {}
                _ => return Err(corrupt(top.origin(), "only blocks may stand at the top")),
            }
        }
        let [only] = modules[..] else { return Err(corrupt(top.origin(), "it must hold exactly one module")) };
        let mut stream = enter(only);
        while let Some(entry) = stream.next(&mut parts.pool)? {
            match entry {
                Entry::Block(block) => parts.blocks.push(block),
                Entry::Record(record) => parts.add(record, module)?,
            }
        }
        Ok(parts)
    }

    fn add(&mut self, record: Record, module: &mut Module) -> Result<()> {
        let (mut fields, origin) = (record.fields(&self.pool), record.origin);
        match record.code {
            code::VERSION if fields.number()? != VERSION => {
                return Err(Error::unsupported(origin, "this version of bitcode is not supported"));
            }
            code::TRIPLE => (module.triple, self.triple_origin) = (fields.into_text()?, origin),
            code::DATA_LAYOUT => {
                let layout = fields.into_text()?;
                declarations::check_layout(layout.as_bytes(), origin)?;
                self.stack_space = layout.split('-').find_map(|part| part.strip_prefix('A')?.parse().ok()).unwrap_or(0);
            }
            code::ASM => module.asm = fields.into_text()?,
            code::SECTION => self.sections.push(fields.into_text()?),
            code::COMDAT => self.comdats.push(String::from_utf8_lossy(self.name(&mut fields)?).into_owned()),
            code::VARIABLE | code::FUNCTION | code::ALIAS => self.globals.push(record),
            code::IFUNC => return Err(Error::unsupported(origin, "`ifunc` is not supported")),
            _ => {}
        }
        Ok(())
    }

    fn name(&self, fields: &mut Fields) -> Result<&'a [u8]> {
        let [start, length] = fields.numbers()?.map(|number| number as usize);
        self.names
            .get(start..start.saturating_add(length))
            .ok_or_else(|| corrupt(fields.origin, "the table of names is cut short"))
    }

    fn blocks(&self, id: u32) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(move |block| block.id == id)
    }

    /// Sets a symbol's linkage, visibility, alignment, section and comdat.
    fn place(
        &self,
        data: &mut SymbolData,
        [linkage, visibility, align, section, comdat]: [u64; 5],
        fields: &Fields,
    ) -> Result<()> {
        data.linkage = match linkage {
            0 => Linkage::External,
            2 => Linkage::Appending,
            3 => Linkage::Internal,
            7 | 16 => Linkage::Weak,
            8 => Linkage::Common,
            9 => Linkage::Private,
            12 => Linkage::AvailableExternally,
            17 => Linkage::WeakOdr,
            18 => Linkage::LinkOnce,
            19 => Linkage::LinkOnceOdr,
            _ => return Err(corrupt(fields.origin, "a linkage is of no known kind")),
        };
        data.visibility =
            *fields.look_up(&[Visibility::Default, Visibility::Hidden, Visibility::Protected], visibility)?;
        data.align = alignment(align).unwrap_or(data.align);
        let named = |names: &[String], id: u64| {
            id.checked_sub(1).map(|index| fields.look_up(names, index).cloned()).transpose()
        };
        (data.section, data.comdat) = (named(&self.sections, section)?, named(&self.comdats, comdat)?);
        Ok(())
    }
}

/// The alignment whose logarithm is one less than `code`; none for 0.
pub(super) fn alignment(code: u64) -> Option<Align> {
    Some(Align::of(1 << code.checked_sub(1)?.min(u32::BITS.into())))
}

/// Reads all but the bodies.
pub(crate) fn read_module(bytes: &[u8], family: Option<Family>) -> Result<(Module, Source<'_>)> {
    let mut module = Module::default();
    let parts = Parts::find(bytes, &mut module)?;
    let family = declarations::family(&module.triple, parts.triple_origin, family)?;
    let (mut source, group_size_kind) = Source::with_tables(bytes, family, &parts)?;
    let initialisers = source.read_symbols(&parts, &mut module)?;
    for block in parts.blocks(block::CONSTANTS) {
        source.values.read_constants(Stream::enter(bytes, block, &source.info), &source.type_list)?;
    }
    for block in parts.blocks(block::METADATA) {
        source.metadata.read(Stream::enter(bytes, block, &source.info), bytes)?;
    }
    let flags: Vec<_> = source.metadata.module_flags.iter().copied().map(Item::Node).collect();
    module.flags = Scratch::default().view(&source).module_flags(&flags)?;
    source.read_initialisers(&mut module, &initialisers)?;
    declarations::resolve_aliases(&mut module)?;
    group_size_kind.map_or(Ok(()), |kind| source.read_group_sizes(kind, &mut module))?;
    Ok((module, source))
}

/// A variable's first value or an alias's target: the symbol, its type and the id of the constant.
type Initialiser = (Symbol, Ty, u64);

impl<'a> Source<'a> {
    /// Reads the tables that symbols refer to. It also gives the id of `reqd_work_group_size`, if that is used.
    fn with_tables(bytes: &'a [u8], family: Family, parts: &Parts) -> Result<(Self, Option<u64>)> {
        let info = parts
            .blocks(block::INFO)
            .next()
            .map(|block| BlockInfo::read(bytes, block))
            .transpose()?
            .unwrap_or_default();
        let stream = |id| parts.blocks(id).next().map(|block| Stream::enter(bytes, block, &info));
        let mut table = TypeTable::default();
        let mut types = Types { family, shared: &TypeTable::default(), own: &mut table };
        let type_list =
            stream(block::TYPES).map(|stream| TypeList::read(stream, &mut types)).transpose()?.unwrap_or_default();
        let attributes =
            attributes::read(stream(block::ATTRIBUTE_GROUPS).zip(stream(block::ATTRIBUTE_LISTS)), &type_list, &types)?;
        let (mut kinds, mut scopes, mut group_size_kind) = (HashMap::new(), Vec::new(), None);
        let mut add_kind = |_, mut fields: Fields| {
            let (id, name) = (fields.number()?, fields.into_text()?);
            kinds.extend(Kind::from_name(name.as_bytes()).map(|kind| (id, kind)));
            group_size_kind = group_size_kind.or((name == "reqd_work_group_size").then_some(id));
            Ok(())
        };
        stream(block::METADATA_KINDS).map_or(Ok(()), |stream| stream.for_each(&mut add_kind))?;
        stream(block::SCOPES)
            .map_or(Ok(()), |stream| stream.for_each(|_, fields| fields.into_text().map(|name| scopes.push(name))))?;
        let (values, metadata, intrinsics, functions) = Default::default();
        let stack_space = parts.stack_space;
        let source = Self {
            bytes,
            family,
            info,
            types: table,
            type_list,
            attributes,
            values,
            metadata,
            kinds,
            scopes,
            intrinsics,
            functions,
            stack_space,
        };
        Ok((source, group_size_kind))
    }

    /// Declares the symbols in the order in which the text has them: variables, aliases, functions.
    fn read_symbols(&mut self, parts: &Parts<'a>, module: &mut Module) -> Result<Vec<Initialiser>> {
        let (mut initialisers, mut bodies, mut unnamed) = (Vec::new(), parts.blocks(block::FUNCTION), 0..);
        self.values.list.resize(parts.globals.len(), Value::Missing);
        let of_kind = |code| parts.globals.iter().enumerate().filter(move |(_, record)| record.code == code);
        for (id, record) in [code::VARIABLE, code::ALIAS, code::FUNCTION].into_iter().flat_map(of_kind) {
            let mut fields = record.fields(&parts.pool);
            let name = parts.name(&mut fields)?;
            let is_declared_function =
                record.code == code::FUNCTION && fields.rest.get(2).is_some_and(|&flag| flag != 0);
            if let Some(intrinsic) = Intrinsic::from_symbol(name).filter(|_| is_declared_function) {
                self.values.list[id] = Value::Intrinsic(self.intrinsics.len() as u32);
                self.intrinsics.push((intrinsic, &name["llvm.".len()..]));
                continue;
            }
            let name = match String::from_utf8(name.to_vec())
                .map_err(|_| Error::unsupported(record.origin, "this name is not UTF-8"))?
            {
                name if name.is_empty() => declarations::unnamed(unnamed.next().unwrap_or(0)),
                name => declarations::object_name(name),
            };
            let symbol = module.symbols.next_key();
            let mut data = SymbolData {
                origin: record.origin,
                ..SymbolData::new(name, SymbolKind::Alias { target: symbol, offset: 0 })
            };
            let (mut function, mut space) = (Default::default(), Space::FLAT);
            if record.code == code::FUNCTION {
                function = self.function(fields, parts, &mut data, &mut bodies)?;
            } else {
                let (ty, initial);
                (space, ty, initial) = self.variable(record.code, fields, parts, &mut data)?;
                initialisers.extend(initial.map(|initial| (symbol, ty, initial)));
            }
            self.values.list[id] = Value::Plain(Operand::symbol(self.family.pointer_to(space), symbol, 0));
            self.functions.push(function);
            module.symbols.push(data);
        }
        Ok(initialisers)
    }

    /// Reads a variable or an alias, and gives its space, its type and the id of its initialiser.
    fn variable(
        &self,
        code: u32,
        mut fields: Fields,
        parts: &Parts,
        data: &mut SymbolData,
    ) -> Result<(Space, Ty, Option<u64>)> {
        let (ty, origin) = (self.type_list.take(&mut fields)?, fields.origin);
        let space = |number| types::pointer(self.family, number, origin).map(|pointer| pointer.space());
        let later = |fields: &Fields, index: usize| fields.rest.get(index).copied().unwrap_or(0);
        if code == code::ALIAS {
            let [number, target, linkage, visibility] = fields.numbers()?;
            parts.place(data, [linkage, visibility, 0, 0, 0], &fields)?;
            return Ok((space(number)?, ty, Some(target)));
        }
        let [bits, initial, linkage, align, section] = fields.numbers()?;
        let [visibility, thread_local, _, changes_outside, _, comdat] =
            std::array::from_fn(|index| later(&fields, index));
        if thread_local != 0 {
            return Err(declarations::thread_local(origin));
        }
        let types = Types { family: self.family, shared: &self.types, own: &mut TypeTable::default() };
        let layout = if initial != 0 { types.layout(ty, origin)? } else { types.try_layout(ty).unwrap_or_default() };
        let (space, size) = (space(bits >> 2)?, object_size(layout.size, origin)?.into());
        data.kind = SymbolKind::Variable(Variable {
            space,
            size,
            constant: bits & 1 != 0 && changes_outside == 0,
            contents: None,
        });
        data.align = layout.align;
        parts.place(data, [linkage, visibility, align, section, comdat], &fields)?;
        Ok((space, ty, initial.checked_sub(1)))
    }

    fn function(
        &self,
        mut fields: Fields,
        parts: &Parts,
        data: &mut SymbolData,
        bodies: &mut impl Iterator<Item = Block>,
    ) -> Result<(Option<Body>, CallTraits)> {
        let (id, ty, origin) =
            (fields.rest.first().copied().unwrap_or(0), self.type_list.take_function(&mut fields)?, fields.origin);
        let [
            number,
            is_declaration,
            linkage,
            list,
            align,
            section,
            visibility,
            collector,
            _,
            prologue,
            _,
            comdat,
            prefix,
        ] = fields.numbers()?;
        if collector | prologue | prefix != 0 {
            return Err(Error::unsupported(origin, "`gc`, `prefix` and `prologue` are not supported"));
        }
        let list = fields.look_up(&self.attributes, list)?;
        let types = Types { family: self.family, shared: &self.types, own: &mut TypeTable::default() };
        let mut signature =
            Signature { convention: convention(number, origin)?, variadic: ty.variadic, ..Signature::default() };
        list.at(0)?.flatten(ty.result, &types, &mut signature.results, origin)?;
        for (position, &param) in (1..).zip(&ty.params) {
            list.at(position)?.flatten(param, &types, &mut signature.params, origin)?;
        }
        globalise_kernel_params(signature.convention, &mut signature.params, &types);
        let has_body = is_declaration == 0;
        data.kind = SymbolKind::Function(Declaration { signature, attributes: list.function.clone(), has_body });
        parts.place(data, [linkage, visibility, align, section, comdat], &fields)?;
        let block = has_body
            .then(|| bodies.next().ok_or_else(|| corrupt(origin, "a function's body is missing")))
            .transpose()?;
        Ok((block.map(|block| Body { block, ty: id }), list.traits))
    }

    fn read_initialisers(&self, module: &mut Module, initialisers: &[Initialiser]) -> Result<()> {
        let (mut shared, mut own, mut func, mut data) =
            (Shared::default(), Values::default(), Function::default(), Data::default());
        let (block, mut allowance) = (func.new_block(), self.allowance(self.bytes.len()));
        for &(symbol, ty, id) in initialisers {
            let types = Types { family: self.family, shared: &self.types, own: &mut shared.types };
            let builder = Builder { func: &mut func, block, origin: module[symbol].origin };
            let emit = Emitter::new(builder, types, module, &mut shared.buffers);
            let mut decoder = Decoder {
                source: self,
                emit,
                own: &mut own,
                metadata: &self.metadata,
                flow: &shared.flow,
                depth: 0,
                allowance,
            };
            let kind = match module[symbol].as_variable() {
                Some(variable) => {
                    decoder.initialiser(id, ty, 0, &mut data)?;
                    SymbolKind::Variable(Variable { contents: Some(data.take()), ..variable.clone() })
                }
                None => decoder.operand(id).and_then(|address| decoder.emit.alias(address))?,
            };
            allowance = decoder.allowance;
            module.symbols[symbol].kind = kind;
        }
        Ok(())
    }

    /// A kernel's attachments lie at the end of its body.
    fn read_group_sizes(&self, kind: u64, module: &mut Module) -> Result<()> {
        let mut scratch = Scratch::default();
        for (data, (body, _)) in module.symbols.values_mut().zip(&self.functions) {
            if let (SymbolKind::Function(declaration), Some(body)) = (&mut data.kind, body)
                && declaration.signature.convention == Convention::Kernel
            {
                scratch.decode(self, *body)?;
                let size = scratch.attachment(kind).map_or(Ok(None), |node| scratch.view(self).group_size(node))?;
                let size = size.as_deref().map(|size| ("reqd_work_group_size", size));
                declaration.attributes = declaration.attributes.iter().chain(size).collect();
            }
        }
        Ok(())
    }

    /// About how many bytes of text the body of `symbol` would take.
    pub(crate) fn body_length(&self, symbol: Symbol) -> usize {
        const TEXT_PER_BYTE: usize = 8;
        self.functions[symbol.index()].0.map_or(0, |body| body.block.bytes() * TEXT_PER_BYTE)
    }

    /// The function whose body `origin` lies in.
    pub(crate) fn function_at(&self, origin: Origin) -> Option<Symbol> {
        self.functions.iter().position(|(body, _)| body.is_some_and(|body| body.block.holds(origin))).map(Symbol::new)
    }
}
