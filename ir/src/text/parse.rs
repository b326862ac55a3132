//! Parses a module's declarations.

use super::{
    Program, VERSION, body,
    lex::{Kind, Token, Tokens},
    properties::Read,
};
use crate::{
    Attributes, ClassId, Contents, Convention, Declaration, EntityRef, Error, Isa, Param, Result, Signature, Space,
    StoredAddress, Symbol, SymbolData, SymbolKind, Type, Variable, verify,
};
use hashbrown::HashMap;
use std::borrow::Cow;

/// Reads and verifies `.lir` text. `isas` are the instruction sets that its `isa` line may name.
pub fn parse(source: &str, isas: &[&'static Isa]) -> Result<Program> {
    let mut parser = Parser { tokens: Tokens::new(source)?, isa: Isa::GENERIC, symbols: HashMap::new() };
    parser.header(isas)?;
    parser.find_symbols()?;
    let opcodes = body::opcodes_by_name(parser.isa);
    let mut program = Program::default();
    while !parser.tokens.at_end() {
        let keyword = parser.tokens.next();
        match keyword.text {
            "triple" => program.module.triple = parser.tokens.string()?,
            "asm" => program.module.asm = parser.tokens.string()?,
            "flags" => program.module.flags = parser.attributes()?,
            _ if is_symbol_keyword(keyword) => {
                let data = parser.declaration(keyword)?;
                let has_body = data.as_function().is_some_and(|function| function.has_body);
                let symbol = program.module.symbols.push(data);
                if has_body {
                    program.functions.push(body::parse(&mut parser, symbol, &opcodes)?);
                }
            }
            _ => return Err(keyword.unexpected("`function`, `variable` or `alias`")),
        }
        parser.tokens.end_line()?;
    }
    verify::module(&program.module)?;
    program.functions.iter().try_for_each(|function| verify(function, &program.module))?;
    Ok(program)
}

fn is_symbol_keyword(token: Token<'_>) -> bool {
    token.is("function") || token.is("variable") || token.is("alias")
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub isa: &'static Isa,
    symbols: HashMap<Cow<'a, str>, Symbol>,
}

impl<'a> Parser<'a> {
    fn header(&mut self, isas: &[&'static Isa]) -> Result<()> {
        self.tokens.expect("lir")?;
        let version = self.tokens.next();
        if version.number::<u32>()? != VERSION {
            let message = format!("this is version {} of .lir, and only {VERSION} is known", version.text);
            return Err(Error::unsupported(version.origin, message));
        }
        self.tokens.end_line()?;
        if self.tokens.eat("isa") {
            let name = self.tokens.next();
            let isa = isas.iter().chain([&Isa::GENERIC]).find(|isa| name.is(isa.name));
            self.isa = isa.ok_or_else(|| name.unexpected("an instruction set that this build has"))?;
            self.tokens.end_line()?;
        }
        Ok(())
    }

    /// Numbers the symbols ahead of time, so that one may be used before its line.
    fn find_symbols(&mut self) -> Result<()> {
        for line in self.tokens.lines().filter(|line| line.first().copied().is_some_and(is_symbol_keyword)) {
            let Some(name) = line.iter().find(|token| token.kind == Kind::Symbol) else { continue };
            if self.symbols.insert(name.string()?, Symbol::new(self.symbols.len())).is_some() {
                return Err(Error::invalid(name.origin, format!("`@{}` is declared twice", name.text)));
            }
        }
        Ok(())
    }

    pub fn symbol(&self, name: Token<'a>) -> Result<Symbol> {
        let symbol = self.symbols.get(&name.string()?).filter(|_| name.kind == Kind::Symbol);
        symbol.copied().ok_or_else(|| name.unexpected("a symbol that is declared"))
    }

    fn declaration(&mut self, keyword: Token<'a>) -> Result<SymbolData> {
        let mut list = Read::new(&mut self.tokens)?;
        let name = self.tokens.expect_kind(Kind::Symbol, "a name that starts with `@`")?;
        let kind = match keyword.text {
            "function" => {
                let (signature, attributes) = (self.signature(list.named())?, self.attributes()?);
                SymbolKind::Function(Declaration { signature, attributes, has_body: self.tokens.eat("{") })
            }
            "variable" => SymbolKind::Variable(Variable {
                space: space(&mut list)?,
                size: list.number("size")?,
                constant: list.flag("constant"),
                contents: self.tokens.eat("=").then(|| self.contents()).transpose()?,
            }),
            _ => {
                self.tokens.expect("=")?;
                let target = self.tokens.next();
                SymbolKind::Alias { target: self.symbol(target)?, offset: list.number("offset")? }
            }
        };
        let data = SymbolData {
            name: name.string()?.into_owned(),
            kind,
            linkage: list.named(),
            visibility: list.named(),
            align: list.align()?,
            section: list.string("section")?,
            comdat: list.string("comdat")?,
            origin: name.origin,
        };
        list.finish().map(|()| data)
    }

    fn contents(&mut self) -> Result<Contents> {
        let digits = self.tokens.peek();
        let bytes = hex::decode(self.tokens.string()?).map_err(|_| digits.unexpected("pairs of hex digits"))?;
        let mut addresses = Vec::new();
        while self.tokens.eat(",") {
            let target = self.tokens.next();
            self.tokens.expect(":")?;
            let (target, ty, mut list) = (self.symbol(target)?, self.ty()?, Read::new(&mut self.tokens)?);
            addresses.push(StoredAddress { offset: list.number("at")?, ty, target, addend: list.number("offset")? });
            list.finish()?;
        }
        Ok(Contents { bytes, addresses })
    }

    fn attributes(&mut self) -> Result<Attributes> {
        let mut pairs = Vec::new();
        while self.tokens.peek().kind == Kind::Quoted {
            let key = self.tokens.string()?;
            pairs.push((key, if self.tokens.eat("=") { self.tokens.string()? } else { String::new() }));
        }
        Ok(pairs.into_iter().collect())
    }

    pub fn signature(&mut self, convention: Convention) -> Result<Signature> {
        let (params, variadic) = self.params()?;
        let results = if self.tokens.eat("->") { self.params()?.0 } else { Vec::new() };
        Ok(Signature { convention, params, results, variadic })
    }

    fn params(&mut self) -> Result<(Vec<Param>, bool)> {
        self.tokens.expect("(")?;
        let mut params = Vec::new();
        while !self.tokens.eat(")") {
            if !params.is_empty() {
                self.tokens.expect(",")?;
            }
            if self.tokens.eat("...") {
                return self.tokens.expect(")").map(|()| (params, true));
            }
            let (ty, mut list) = (self.ty()?, Read::new(&mut self.tokens)?);
            let (flags, align) = (list.flags(), list.align()?);
            params.push(Param { ty, flags, align, size: list.number("size")?, offset: list.number("offset")? });
            list.finish()?;
        }
        Ok((params, false))
    }

    pub fn ty(&mut self) -> Result<Type> {
        let name = self.tokens.next();
        let class = self.isa.classes.iter().position(|class| name.is(class.name));
        let class = class.map(|index| Type::of_class(ClassId(index as u8)));
        class.or_else(|| generic_type(name.text)).ok_or_else(|| name.unexpected("a type"))
    }
}

pub(super) fn space(list: &mut Read<'_>) -> Result<Space> {
    let Some(token) = list.value("space") else { return Ok(Space::FLAT) };
    let space = Some(token.number()?).filter(|&space| usize::from(space) < Space::COUNT);
    space.map(Space).ok_or_else(|| token.unexpected("an address space"))
}

fn generic_type(name: &str) -> Option<Type> {
    let within = |digits: &str, most: u32| digits.parse().ok().filter(|number| (1..=most).contains(number));
    let (lane, lanes) = name.split_once('x').map_or((name, None), |(lane, lanes)| (lane, Some(lanes)));
    let lane = match (lane, lane.split_at_checked(1)?) {
        ("f16", _) => Type::F16,
        ("f32", _) => Type::F32,
        ("f64", _) => Type::F64,
        ("bf16", _) => Type::BF16,
        (_, ("i", bits)) => Type::int(within(bits, Type::MAX_INT_BITS)?),
        (_, ("p", rest)) => {
            let (bits, space) = rest.split_once('.').unwrap_or((rest, "0"));
            let space = space.parse().ok().filter(|&space| usize::from(space) < Space::COUNT)?;
            Type::pointer(Space(space), within(bits, u64::BITS)?)
        }
        _ => return None,
    };
    lanes.map_or(Some(lane), |lanes| Some(lane.vector(within(lanes, Type::MAX_LANES)?)))
}
