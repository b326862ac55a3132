//! A function's body: its records, blocks, phis and terminators.

use super::{
    Decoder, Source,
    call::result_type,
    codes::{block, inst},
    metadata::{Table, View},
    module::Body,
    stream::{Entry, Fields, Record, Stream, corrupt, signed},
    values::{Value, Values},
};
use crate::{
    Shared,
    emit::{Emitter, Flow, Notes, Operands, Phi, Val},
    keywords,
    metadata::{Metadata, Node},
    types::{Ty, Types},
};
use lanec_ir::{Block, Builder, EntityRef, Function, Module, Opcode, Operand, Origin, Result};

/// One instruction, not yet understood.
#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub record: Record,
    /// The id that its result gets, and from which it counts back to its sources.
    pub id: u32,
    pub has_bundle: bool,
    pub notes: Notes,
}

/// An input of a phi. It is read last, when all values are known.
#[derive(Clone, Copy, Debug)]
struct PhiInput {
    phi: Phi,
    ty: Ty,
    from: Block,
    id: u64,
    origin: Origin,
}

/// The memory that reading keeps from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    own: Values,
    metadata: Table,
    instructions: Vec<Instruction>,
    /// The operands of `instructions`.
    pool: Vec<u64>,
    /// The index of each block's first instruction, and then their count.
    starts: Vec<usize>,
    /// The kind and the node of each of the function's own attachments.
    attachments: Vec<[u64; 2]>,
    /// The line, the column, the scope and the inlined call of each instruction that has them.
    pub(super) locations: Vec<(Origin, [u64; 4])>,
    inputs: Vec<PhiInput>,
}

fn is_terminator(code: u32) -> bool {
    matches!(code, inst::RETURN | inst::BRANCH | inst::SWITCH | inst::INDIRECT_BRANCH | inst::UNREACHABLE)
}

/// The numbers of the blocks that a terminator names.
fn targets<'p>(code: u32, fields: Fields<'p>) -> impl Iterator<Item = u64> + 'p {
    let (first, step, most) = match code {
        inst::BRANCH => (0, 1, 2),
        inst::SWITCH => (2, 2, usize::MAX),
        inst::INDIRECT_BRANCH => (2, 1, usize::MAX),
        _ => (0, 1, 0),
    };
    fields.rest.iter().copied().skip(first).step_by(step).take(most)
}

impl Scratch {
    /// Reads all records of `body`, and numbers its values and blocks.
    pub(super) fn decode(&mut self, source: &Source, body: Body) -> Result<()> {
        let enter = |block| Stream::enter(source.bytes, block, &source.info);
        let mut stream = enter(body.block);
        self.own.clear();
        self.metadata.clear();
        self.instructions.clear();
        self.pool.clear();
        self.attachments.clear();
        self.locations.clear();
        self.starts.splice(.., [0]);
        self.own.list.resize(source.params(body, stream.origin())?.len(), Value::Missing);
        let mut has_bundle = false;
        while let Some(entry) = stream.next(&mut self.pool)? {
            match entry {
                Entry::Block(inner) if inner.id == block::CONSTANTS => {
                    self.own.read_constants(enter(inner), &source.type_list)?
                }
                Entry::Block(inner) if inner.id == block::METADATA => self.metadata.read(enter(inner), source.bytes)?,
                Entry::Block(inner) if inner.id == block::ATTACHMENTS => {
                    enter(inner).for_each(|_, fields| self.attach(source, fields))?
                }
                Entry::Block(_) => {}
                Entry::Record(record) => match record.code {
                    inst::LOCATION | inst::SAME_LOCATION => self.locate(&record),
                    inst::BLOCK_COUNT | inst::FIRST_NOTE..=inst::LAST_NOTE => {
                        self.pool.truncate(record.operands.start as usize);
                    }
                    inst::BUNDLE => has_bundle = true,
                    inst::INVOKE => return Err(keywords::unsupported_instruction("invoke", record.origin)),
                    inst::CALL_BRANCH => return Err(keywords::unsupported_instruction("callbr", record.origin)),
                    _ => self.add(source, record, std::mem::take(&mut has_bundle))?,
                },
            }
        }
        if self.starts.len() < 2 || self.starts.last() != Some(&self.instructions.len()) {
            return Err(corrupt(stream.origin(), "a function's last block has no end"));
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, source: &Source, record: Record, has_bundle: bool) -> Result<()> {
        let id = (source.values.list.len() + self.own.list.len()) as u32;
        match record.code {
            code if is_terminator(code) => self.starts.push(self.instructions.len() + 1),
            inst::STORE | inst::ATOMIC_STORE | inst::FENCE => {}
            inst::CALL if result_type(source, record.fields(&self.pool))? == Ty::VOID => {}
            _ => self.own.list.push(Value::Missing),
        }
        self.instructions.push(Instruction { record, id, has_bundle, notes: Notes::default() });
        Ok(())
    }

    /// Gives the last instruction the place that `record` states, or else that of the one before.
    fn locate(&mut self, record: &Record) {
        let place = record.fields(&self.pool).rest.first_chunk().copied().or(self.locations.last().map(|last| last.1));
        self.locations.extend(self.instructions.last().map(|last| last.record.origin).zip(place));
        self.pool.truncate(record.operands.start as usize);
    }

    /// Pairs of a kind and a node, after an instruction's index unless they are the function's.
    fn attach(&mut self, source: &Source, mut fields: Fields) -> Result<()> {
        if fields.rest.len().is_multiple_of(2) {
            self.attachments.extend(fields.rest.as_chunks().0);
            return Ok(());
        }
        let (index, view) = (fields.number()?, self.view(source));
        let mut notes = fields.look_up(&self.instructions, index)?.notes;
        for &[kind, node] in fields.rest.as_chunks().0 {
            source.kinds.get(&kind).map_or(Ok(()), |&kind| view.note(kind, Node(node as u32), &mut notes))?;
        }
        self.instructions[index as usize].notes = notes;
        Ok(())
    }

    /// The attachment of this kind of the function that was last decoded.
    pub(super) fn attachment(&self, kind: u64) -> Option<Node> {
        self.attachments.iter().find(|pair| pair[0] == kind).map(|pair| Node(pair[1] as u32))
    }

    /// The metadata of the module and of that function.
    pub(super) fn view<'v>(&'v self, source: &'v Source) -> View<'v> {
        View { bytes: source.bytes, tables: [&source.metadata, &self.metadata], values: [&source.values, &self.own] }
    }

    fn describe(&self, flow: &mut Flow) -> Result<()> {
        flow.clear();
        let ends = &self.starts[1..];
        for &end in ends {
            let record = &self.instructions[end - 1].record;
            let fields = record.fields(&self.pool);
            targets(record.code, fields)
                .try_for_each(|target| fields.look_up(ends, target).map(|_| flow.add_target(target as u32)))?;
            flow.end_block();
        }
        Ok(())
    }
}

impl Source<'_> {
    fn params(&self, body: Body, origin: Origin) -> Result<&[Ty]> {
        Ok(&self.type_list.take_function(&mut Fields { rest: &[body.ty], origin })?.params)
    }

    /// Reads the body of `func.symbol` into the empty `func`.
    pub(crate) fn read_body(
        &self,
        module: &Module,
        shared: &mut Shared,
        scratch: &mut Scratch,
        func: &mut Function,
    ) -> Result<()> {
        let (body, origin) =
            (self.functions[func.symbol.index()].0.expect("the function has a body"), module[func.symbol].origin);
        scratch.decode(self, body)?;
        scratch.describe(&mut shared.flow)?;
        shared.flow.build(func, origin)?;
        let Scratch { own, metadata, instructions, pool, starts, inputs, .. } = scratch;
        func.reserve(instructions.len() + instructions.len() / 4);
        let types = Types { family: self.family, shared: &self.types, own: &mut shared.types };
        let mut emit = Emitter::new(Builder { func, block: Block::ENTRY, origin }, types, module, &mut shared.buffers);
        let mut places = own.list.iter_mut();
        emit.params(self.params(body, origin)?.iter().copied(), |value| {
            *places.next().expect("each parameter has a place") = Value::Local(value, Block::ENTRY);
        })?;
        let mut decoder = Decoder {
            source: self,
            emit,
            own,
            metadata,
            flow: &shared.flow,
            depth: 0,
            allowance: self.allowance(body.block.bytes()),
        };
        inputs.clear();
        for block in decoder.emit.out.func.blocks() {
            let number = decoder.flow.number(block);
            decoder.block(block, &instructions[starts[number]..starts[number + 1]], pool, inputs)?;
        }
        for &PhiInput { phi, ty, from, id, origin } in &*inputs {
            decoder.emit.out.origin = origin;
            let reopened = decoder.emit.reopen(from);
            let value = decoder.typed(id, ty)?;
            decoder.emit.set_phi_input(phi, value, reopened)?;
        }
        decoder.emit.finish()
    }
}

impl Decoder<'_> {
    fn block(
        &mut self,
        block: Block,
        instructions: &[Instruction],
        pool: &[u64],
        inputs: &mut Vec<PhiInput>,
    ) -> Result<()> {
        self.emit.enter(block, self.flow);
        self.emit.out.func[block].insts.reserve(instructions.len() + instructions.len() / 4);
        for instruction in instructions {
            let fields = instruction.record.fields(pool);
            self.emit.out.origin = fields.origin;
            let value = match instruction.record.code {
                code if is_terminator(code) => return self.terminator(instruction, fields),
                inst::PHI => self.phi(instruction, fields, inputs)?,
                _ => self.instruction(instruction, fields)?,
            };
            if value.ty() != Ty::VOID {
                self.own.list[instruction.id as usize - self.source.values.list.len()] = Value::Local(value, block);
            }
        }
        Ok(())
    }

    fn phi(&mut self, instruction: &Instruction, mut fields: Fields, inputs: &mut Vec<PhiInput>) -> Result<Val> {
        let ty = self.source.type_list.take(&mut fields)?;
        let (pairs, flags) = fields.rest.as_chunks();
        let (value, phi) = self.emit.phi(ty, super::instruction::float_flags(flags.first().copied()))?;
        for &[distance, from] in pairs {
            if from >= self.flow.len() as u64 {
                return Err(self.corrupt("a phi names a block that is not there"));
            }
            let id = instruction.id.wrapping_sub(signed(distance) as u32).into();
            inputs.extend(self.flow.block(from as u32).map(|from| PhiInput {
                phi,
                ty,
                from,
                id,
                origin: fields.origin,
            }));
        }
        Ok(value)
    }

    fn terminator(&mut self, instruction: &Instruction, mut fields: Fields) -> Result<()> {
        let (code, flow) = (instruction.record.code, self.flow);
        let mut blocks =
            targets(code, fields).map(|number| flow.block(number as u32).expect("a successor is reachable"));
        match (code, fields.rest) {
            (inst::UNREACHABLE, _) => drop(self.emit.out.emit(Opcode::UNREACHABLE, &[], &[])),
            (inst::RETURN, []) => self.emit.ret(Val::VOID)?,
            (inst::RETURN, _) => {
                self.value(instruction.typed_source(&mut fields)?).and_then(|value| self.emit.ret(value))?
            }
            (inst::BRANCH, [_]) => blocks.for_each(|target| self.emit.jump(target, instruction.notes)),
            (inst::BRANCH, &[_, _, condition]) => {
                let targets = [(); 2].map(|()| blocks.next().expect("it names two blocks"));
                self.operand(instruction.back(condition))
                    .and_then(|condition| self.emit.branch(condition, targets, instruction.notes))?;
            }
            (inst::SWITCH, &[_, selector, _, ref cases @ ..]) if cases.len().is_multiple_of(2) => {
                let mut sources = Operands::new();
                for (id, block) in
                    [instruction.back(selector)].into_iter().chain(cases.iter().copied().step_by(2)).zip(blocks)
                {
                    sources.extend([self.operand(id)?, Operand::block(block)]);
                }
                self.emit.switch(&sources)?;
            }
            (inst::INDIRECT_BRANCH, &[_, address, ..]) => {
                let address = self.operand(instruction.back(address))?;
                self.emit.indirect_branch(address, blocks.collect(), flow)?;
            }
            _ => return Err(fields.too_short()),
        }
        Ok(())
    }
}

impl Instruction {
    /// The id of the value that is `distance` before its own.
    #[inline]
    pub fn back(&self, distance: u64) -> u64 {
        self.id.wrapping_sub(distance as u32).into()
    }

    /// The id of a source whose type is known.
    #[inline]
    pub fn source(&self, fields: &mut Fields) -> Result<u64> {
        fields.number().map(|distance| self.back(distance))
    }

    /// The id of any other source. One that comes later in the file is followed by its type.
    #[inline]
    pub fn typed_source(&self, fields: &mut Fields) -> Result<u64> {
        let id = self.source(fields)?;
        if id >= self.id.into() {
            fields.number()?;
        }
        Ok(id)
    }
}
