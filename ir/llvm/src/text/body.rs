//! The syntax of a function's body: its blocks, phis and terminators.

use super::{
    Local, Parser, Source,
    cursor::{Cursor, Name},
    index::defined_twice,
    names::Names,
    outline::{BlockText, Outline},
};
use crate::{
    Shared,
    emit::{Emitter, Notes, Operands, Phi, Val},
    types::{Ty, Types},
};
use lanec_ir::{Block, Builder, Error, Function, Graph, Module, Opcode, Operand, Result};

/// The names of one function.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    pub(super) locals: Names<Local>,
    outline: Outline,
    inputs: Vec<PhiInput>,
}

/// An input of a phi. It is read last, when all values are known.
#[derive(Clone, Copy, Debug)]
struct PhiInput {
    phi: Phi,
    ty: Ty,
    from: Block,
    start: usize,
}

impl Source<'_> {
    /// Reads the body of `func.symbol` into the empty `func`.
    pub(crate) fn read_body(
        &self,
        module: &Module,
        shared: &mut Shared,
        scope: &mut Scope,
        func: &mut Function,
    ) -> Result<()> {
        let (body, origin) = (self.body(func.symbol).expect("the function has a body"), module[func.symbol].origin);
        let Shared { flow, types, buffers } = shared;
        scope.outline.read(self.text, body.braces, body.next_number)?;
        scope.outline.describe(self.text, flow)?;
        flow.build(func, origin)?;
        scope.locals.reset(body.braces.1 - body.braces.0 + body.params.len());
        scope.inputs.clear();
        let lines: usize = scope.outline.blocks.iter().map(|block| block.lines).sum();
        scope.locals.reserve(lines + body.params.len());
        // The passes that follow add to the same pools.
        func.reserve(lines + lines / 2);

        let types = Types { family: self.family, shared: &self.types, own: types };
        let mut emit = Emitter::new(Builder { func, block: Block::ENTRY, origin }, types, module, buffers);
        let params = &self.params[body.params.clone()];
        let (mut names, mut all_new) = (params.iter().map(|&(name, _)| name), true);
        emit.params(params.iter().map(|&(_, ty)| ty), |value| {
            let name = names.next().expect("each parameter has a name");
            all_new &= scope.locals.insert(self.text, name, Local { value, block: Block::ENTRY });
        })?;
        if !all_new {
            return Err(Error::invalid(origin, "two parameters of this function have the same name"));
        }
        Parser { cursor: Cursor::new(self.text, 0), source: self, emit, scope, flow, depth: 0 }.blocks(body.braces.1)
    }
}

impl Parser<'_> {
    fn blocks(&mut self, close: usize) -> Result<()> {
        for block in self.emit.out.func.blocks() {
            let number = self.flow.number(block);
            self.emit.enter(block, self.flow);
            self.block(self.scope.outline.blocks[number])?;
            if self.cursor.at != self.scope.outline.blocks.get(number + 1).map_or(close, |next| next.label) {
                return Err(self.cursor.expected("a label on a new line, or `}`"));
            }
        }
        for index in 0..self.scope.inputs.len() {
            let PhiInput { phi, ty, from, start } = self.scope.inputs[index];
            self.cursor.at = start;
            self.emit.out.origin = self.cursor.origin();
            let reopened = self.emit.reopen(from);
            let value = self.value(ty)?;
            self.comma()?;
            self.emit.set_phi_input(phi, value, reopened)?;
        }
        self.emit.finish()
    }

    fn block(&mut self, text: BlockText) -> Result<()> {
        let (block, mut next_number) = (self.emit.out.block, text.next_number);
        self.emit.out.func[block].insts.reserve(text.lines + text.lines / 4);
        self.cursor.at = text.start;
        loop {
            let start = self.cursor;
            self.emit.out.origin = start.origin();
            let name = match start.peek() {
                b'%' => Some(self.cursor.name().and_then(|name| self.cursor.expect(b'=').map(|()| name))?),
                b'#' => {
                    self.skip_debug_record()?;
                    continue;
                }
                _ if self.terminator(text.terminator == Some(start.at))? => return Ok(()),
                _ => None,
            };
            let value = self.instruction()?;
            if value.ty() == Ty::VOID {
                if name.is_some() {
                    return Err(self.emit.invalid("this instruction gives no value to name"));
                }
                continue;
            }
            let name = name.unwrap_or(Name::Number(next_number));
            if let Name::Number(number) = name {
                next_number = number.saturating_add(1);
            }
            if !self.scope.locals.insert(start.text, name, Local { value, block }) {
                return Err(defined_twice(b'%', name, start));
            }
        }
    }

    /// `#dbg_value(...)` and its kin.
    fn skip_debug_record(&mut self) -> Result<()> {
        if !self.cursor.rest().starts_with(b"#dbg_") {
            return Err(self.cursor.expected("an instruction"));
        }
        self.cursor.name()?;
        self.cursor.skip_group()
    }

    pub(super) fn phi(&mut self) -> Result<Val> {
        let flags = self.flags();
        let ty = self.ty()?;
        let (value, phi) = self.emit.phi(ty, flags)?;
        loop {
            self.cursor.expect(b'[')?;
            let start = self.cursor.at;
            while !self.cursor.eat(b',') {
                self.cursor.skip_group()?;
            }
            if let Some(from) = self.block_name()? {
                self.scope.inputs.push(PhiInput { phi, ty, from, start });
            }
            self.cursor.expect(b']')?;
            if !self.more_operands() {
                return self.notes().map(|_| value);
            }
        }
    }

    /// `%name`, as a block; none if nothing leads there.
    fn block_name(&mut self) -> Result<Option<Block>> {
        let (place, name) = (self.cursor, self.cursor.name_after(b'%')?);
        Ok(self.flow.block(self.scope.outline.find(name, place)?))
    }

    /// `label %name`, which the outline has seen too.
    fn target(&mut self) -> Result<Block> {
        self.cursor.expect_word("label")?;
        let (place, block) = (self.cursor, self.block_name()?);
        let from = self.emit.out.block;
        let is_edge = |&to: &Block| self.emit.out.func.pred_index(Graph::Linear, from, to).is_some();
        block.filter(is_edge).ok_or_else(|| place.expected("a target of this branch"))
    }

    /// Reads a terminator, and says whether one was here.
    fn terminator(&mut self, starts_line: bool) -> Result<bool> {
        let start = self.cursor;
        match self.cursor.word() {
            b"br" | b"switch" | b"indirectbr" if !starts_line => {
                return Err(Error::unsupported(start.origin(), "a branch must be the first thing on its line"));
            }
            b"br" => self.branch()?,
            b"switch" => self.switch()?,
            b"indirectbr" => self.indirect_branch()?,
            b"ret" => {
                let value = match self.ty()? {
                    Ty::VOID => Val::VOID,
                    ty => self.value(ty)?,
                };
                self.emit.ret(value)?;
            }
            b"unreachable" => drop(self.emit.out.emit(Opcode::UNREACHABLE, &[], &[])),
            _ => {
                self.cursor = start;
                return Ok(false);
            }
        }
        self.notes().map(|_: Notes| true)
    }

    fn branch(&mut self) -> Result<()> {
        if self.cursor.peek() == b'l' {
            let (target, notes) = (self.target()?, self.notes()?);
            self.emit.jump(target, notes);
            return Ok(());
        }
        let condition = self.typed_operand()?;
        let mut target = || self.comma().and_then(|()| self.target());
        let (targets, notes) = ([target()?, target()?], self.notes()?);
        self.emit.branch(condition, targets, notes)
    }

    fn switch(&mut self) -> Result<()> {
        let mut sources = Operands::new();
        while sources.is_empty() || !self.cursor.eat(b']') {
            sources.push(self.typed_operand()?);
            self.comma()?;
            sources.push(Operand::block(self.target()?));
            if sources.len() == 2 {
                self.cursor.expect(b'[')?;
            }
        }
        self.emit.switch(&sources)
    }

    fn indirect_branch(&mut self) -> Result<()> {
        let (address, mut targets) = (self.typed_operand()?, Vec::new());
        self.comma()?;
        self.cursor.expect(b'[')?;
        let mut goes_on = !self.cursor.eat(b']');
        while goes_on {
            targets.push(self.target()?);
            goes_on = self.cursor.goes_on(b']')?;
        }
        self.emit.indirect_branch(address, targets, self.flow)
    }
}
