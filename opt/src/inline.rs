//! Putting the bodies of functions in place of calls.

use lanec_ir::{
    Access, AccessFlags, AuxKind, Base, Block, Builder, CallFlags, EntityRef, Function, Graph, Head, Inst, Module,
    Opcode, Operand, Param, ParamFlags, Renames, Result, Slot, SlotData, Stage, Symbol, Table, Type, Value,
};
use smallvec::SmallVec;
use std::mem;

type Operands = SmallVec<[Operand; 8]>;

/// Inlines direct calls. The caller chooses which, and in what order.
#[derive(Debug, Default)]
pub struct Inline {
    values: Table<Value, Operand>,
    slots: Table<Slot, Option<Slot>>,
    blocks: Table<Block, Block>,
    returns: Vec<(Block, Operands)>,
    renames: Renames,
}

impl Inline {
    /// Inlines each direct call in `func` for which `body` gives a generic function, and says whether there was any.
    ///
    /// Calls in the inlined code stay, so a module is best taken callees first. So does a call that does not match
    /// its callee's signature, and one of a function that reads variable arguments or its own frame. `body` may be
    /// asked more than once about one call. If inlined code must keep denormals, so must `func` from then on.
    pub fn run<'a>(
        &mut self,
        func: &mut Function,
        module: &Module,
        mut body: impl FnMut(Symbol) -> Option<&'a Function>,
    ) -> Result<bool> {
        func.expect_stage(Stage::Generic, "inline")?;
        if func.calls.is_empty() {
            return Ok(false);
        }
        self.renames.clear();
        let mut callee = |func: &Function, inst| {
            direct_callee(func, inst).and_then(&mut body).filter(|callee| fits(func, inst, callee))
        };
        let mut changed = false;
        for block in func.blocks() {
            if !func[block].insts.iter().any(|&inst| callee(func, inst).is_some()) {
                continue;
            }
            // The block's edges wait in another until its last instruction has a place.
            let waiting = func.split_block(block, 0);
            let mut builder = Builder::new(func, block);
            for inst in mem::take(&mut builder.func[waiting].insts) {
                match callee(builder.func, inst) {
                    Some(callee) => {
                        callee.expect_stage(Stage::Generic, "inline")?;
                        self.expand(&mut builder, module, inst, callee);
                        changed = true;
                    }
                    None => builder.keep(inst),
                }
            }
            let last = builder.block;
            func.move_successors(waiting, last);
        }
        if changed {
            func.sort_blocks();
            self.renames.apply_to_all(func);
        }
        Ok(changed)
    }

    fn expand(&mut self, builder: &mut Builder, module: &Module, call: Inst, callee: &Function) {
        builder.origin = builder.func.origin(call);
        self.values.reset(callee.value_bound(), Operand::ABSENT);
        self.slots.reset(callee.slots.len(), None);
        if !callee.float_mode.contains(builder.func.float_mode) && handles_floats(callee) {
            builder.func.float_mode &= callee.float_mode;
        }
        let declared = module.declaration(callee.symbol);
        for (index, param) in callee.params().iter().filter_map(|param| param.as_value()).enumerate() {
            let argument = builder.func.sources(call)[index + 1];
            let passing = declared.and_then(|declared| declared.signature.params.get(index));
            let copied = passing.filter(|passing| passing.flags.contains(ParamFlags::BYVAL));
            self.values[param] = copied.map_or(argument, |passing| private_copy(builder, argument, passing));
        }
        let grown = callee.all_insts().find(|&inst| callee.opcode(inst) == Opcode::ALLOCA);
        let stack = grown.map(|alloca| builder.op(Opcode::STACK_SAVE, callee.result(alloca).ty(), &[]));
        self.copy_graph(builder, callee);
        self.returns.clear();
        for block in callee.blocks() {
            callee[block].phis_and_insts().for_each(|inst| self.copy(builder.func, self.blocks[block], callee, inst));
        }
        self.join_returns(builder, call);
        if let Some(stack) = stack {
            builder.emit(Opcode::STACK_RESTORE, &[], &[stack]);
        }
    }

    fn copy_graph(&mut self, builder: &mut Builder, callee: &Function) {
        self.blocks.reset(callee.block_count(), builder.block);
        for block in callee.blocks().skip(1) {
            let copy = builder.func.new_block();
            builder.func[copy].frequency = builder.func[builder.block].frequency * callee[block].frequency;
            builder.func[copy].hints = callee[block].hints;
            self.blocks[block] = copy;
        }
        for block in callee.blocks() {
            for edge in callee.preds(block) {
                builder.func.add_edge(Graph::Linear, self.blocks[edge.block], self.blocks[block]);
            }
        }
    }

    fn copy(&mut self, func: &mut Function, block: Block, callee: &Function, inst: Inst) {
        if callee.opcode(inst) == Opcode::PARAMS {
            return;
        }
        let operands: Operands =
            callee.operands(inst).iter().map(|&operand| self.operand(func, callee, operand)).collect();
        if callee.opcode(inst) == Opcode::RETURN {
            return self.returns.push((block, operands));
        }
        let (results, sources) = operands.split_at(callee.results(inst).len());
        let head = self.head(func, callee, inst);
        let copy = func.new_inst(head, results, sources, callee.origin(inst));
        if head.opcode == Opcode::PHI { &mut func[block].phis } else { &mut func[block].insts }.push(copy);
    }

    fn slot(&mut self, func: &mut Function, callee: &Function, slot: Slot) -> Slot {
        *self.slots[slot].get_or_insert_with(|| func.slots.push(callee[slot]))
    }

    fn operand(&mut self, func: &mut Function, callee: &Function, operand: Operand) -> Operand {
        if let Some(value) = operand.as_value() {
            if self.values[value].is_absent() {
                self.values[value] = func.new_value(operand.ty());
            }
            self.values[value]
        } else if let Some(block) = operand.as_block() {
            Operand::block(self.blocks[block])
        } else if let Some(slot) = operand.as_slot() {
            Operand::slot(operand.ty(), self.slot(func, callee, slot), operand.offset())
        } else if let Some(external) = operand.as_external() {
            func.external(callee.externals[external].clone(), operand.ty())
        } else {
            operand
        }
    }

    /// The head of `inst`, with the rows of side tables that it names copied to `func`.
    fn head(&mut self, func: &mut Function, callee: &Function, inst: Inst) -> Head {
        let head = callee[inst].head();
        match callee.info(inst).aux {
            AuxKind::Call => {
                let mut site = callee[callee[inst].call()].clone();
                site.flags -= CallFlags::TAIL | CallFlags::MUST_TAIL;
                head.with_aux(func.calls.push(site).as_u32())
            }
            AuxKind::Access | AuxKind::AccessPair => {
                let first = func.accesses.next_key();
                for &access in callee.accesses_of(inst) {
                    let (base, offset) = match access.base {
                        Base::Slot(slot) => (Base::Slot(self.slot(func, callee, slot)), access.offset),
                        Base::Symbol(_) => (access.base, access.offset),
                        _ => (Base::Unknown, None),
                    };
                    // What held while the callee ran need not hold throughout the caller.
                    let mut flags = access.flags - AccessFlags::UNCLOBBERED - AccessFlags::DEREFERENCEABLE;
                    if matches!(access.base, Base::Param(_) | Base::Restricted(_)) {
                        flags -= AccessFlags::INVARIANT;
                    }
                    func.accesses.push(Access { base, offset, flags, ..access });
                }
                head.with_aux(first.index() as u32)
            }
            _ => head,
        }
    }

    /// Moves `builder` to where the callee has returned, and hands its results to the call's users.
    fn join_returns(&mut self, builder: &mut Builder, call: Inst) {
        let results = Operands::from_slice(builder.func.results(call));
        if let [(block, returned)] = &self.returns[..] {
            builder.block = *block;
            return results.iter().zip(returned).for_each(|(&result, &value)| self.renames.insert(result, value));
        }
        let join = builder.func.new_block();
        builder.func[join].frequency = builder.func[builder.block].frequency;
        for &(block, _) in &self.returns {
            builder.block = block;
            builder.jump(join);
        }
        for (index, &result) in results.iter().enumerate() {
            let sources: Operands = self.returns.iter().map(|(_, returned)| returned[index]).collect();
            let phi = builder.func.new_inst(Opcode::PHI, &[result], &sources, builder.origin);
            builder.func[join].phis.push(phi);
        }
        builder.block = join;
    }
}

fn direct_callee(func: &Function, inst: Inst) -> Option<Symbol> {
    let callee = *func.sources(inst).first().filter(|_| func.opcode(inst) == Opcode::CALL)?;
    callee.as_symbol().filter(|_| callee.offset() == 0)
}

fn handles_floats(func: &Function) -> bool {
    func.all_insts().any(|inst| func.operands(inst).iter().any(|operand| operand.ty().is_float()))
}

/// Whether the body of `callee` can stand in for `call`.
fn fits(func: &Function, call: Inst, callee: &Function) -> bool {
    let same_types = |ours: &[Operand], theirs: &[Operand]| {
        ours.iter().map(|operand| operand.ty()).eq(theirs.iter().map(|operand| operand.ty()))
    };
    same_types(&func.sources(call)[1..], callee.params())
        && callee.all_insts().all(|inst| match callee.opcode(inst) {
            Opcode::RETURN => same_types(func.results(call), callee.sources(inst)),
            Opcode::CALL => !callee[callee[inst].call()].flags.contains(CallFlags::RETURNS_TWICE),
            opcode => !matches!(opcode, Opcode::VA_START | Opcode::RETURN_ADDRESS | Opcode::FRAME_ADDRESS),
        })
}

/// The address of a copy of what a `byval` argument points at.
fn private_copy(builder: &mut Builder, argument: Operand, passing: &Param) -> Operand {
    let slot = builder.func.slots.push(SlotData::new(passing.size, passing.align));
    let (copy, space) = (Operand::slot(argument.ty(), slot, 0), argument.ty().space());
    let read = Access::new(space, passing.size, passing.align);
    let head = builder.accessing(Opcode::MEMCPY, Access { base: Base::Slot(slot), offset: Some(0), ..read });
    builder.func.accesses.push(read);
    builder.emit(head, &[], &[copy, argument, Operand::constant(Type::I32, passing.size.into())]);
    copy
}
