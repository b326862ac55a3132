//! Parameters, calls and returns.

use lanec_arm_isa::reg;
use lanec_ir::{
    Align, CallFlags, CallSite, Convention, Error, Inst, Opcode, Operand, OperandKind, Param, ParamFlags, Result,
    Signature, SlotData, SlotKind,
};
use smallvec::SmallVec;

use super::Selector;
use super::returned::memory_layout;
use super::values::{Words, imm, number};
use crate::abi::{CALL_CLOBBERS, Place, Placement, STACK_ALIGN, WORD};
use crate::machine::{CALL, CONSTANT, CORE, IN_PLACE, POINTER, RETURN, SP, TAIL_CALL, core, unit};
use crate::subtarget::Features;

/// The words in a Q register.
pub(super) const VECTOR_WORDS: usize = 4;

pub(super) type Registers = SmallVec<[Operand; 8]>;

/// A signature's parameters and results, placed.
struct Placed {
    params: Placement,
    results: Placement,
    /// Whether the results do not fit in registers, so that `r0` brings an address for them.
    returns_in_memory: bool,
}

impl<'a> Selector<'a> {
    pub(super) fn signature(&self) -> &'a Signature {
        static NONE: Signature =
            Signature { convention: Convention::C, params: Vec::new(), results: Vec::new(), variadic: false };
        self.module[self.input.symbol].as_function().map_or(&NONE, |declaration| &declaration.signature)
    }

    fn place(&self, signature: &Signature) -> Placed {
        let hard_float = self.subtarget.hard_float && self.subtarget.has(Features::FP_REGISTERS);
        let place = |params: &[Param]| Placement::new(signature, params, hard_float, self.subtarget.has(Features::MVE));
        let results = place(&signature.results);
        if results.stack_bytes == 0 {
            return Placed { params: place(&signature.params), results, returns_in_memory: false };
        }
        let with_address: Vec<Param> = [POINTER.into()].into_iter().chain(signature.params.iter().copied()).collect();
        let mut params = place(&with_address);
        params.places.remove(0);
        Placed { params, results, returns_in_memory: true }
    }

    /// A slot at `offset` of [`Place::Words`]. Argument registers that it covers are pushed on entry.
    pub(super) fn incoming(&mut self, offset: i32, size: u32) -> Operand {
        self.needs.pushed_arguments = self.needs.pushed_arguments.max((-offset).max(0) as u32 / WORD);
        let slot = SlotData { size, align: Align::of(WORD.into()), kind: SlotKind::Incoming, offset: Some(offset) };
        Operand::slot(POINTER, self.output.slots.push(slot), 0)
    }

    /// The address of the first variable argument.
    pub(super) fn variadic_arguments(&mut self) -> Operand {
        let offset = self.place(self.signature()).params.next_words();
        self.incoming(offset, WORD)
    }

    pub(super) fn parameters(&mut self, inst: Inst) {
        let (signature, mut registers) = (self.signature(), Registers::new());
        let placed = self.place(signature);
        for ((&result, param), &place) in
            self.input.results(inst).iter().zip(&signature.params).zip(&placed.params.places)
        {
            match place {
                _ if !self.is_wanted(result) && !self.is_awaited(result.plain()) => {}
                Place::Words(offset) if param.flags.contains(ParamFlags::BYVAL) => {
                    let (address, home) = (self.incoming(offset, param.size), self.home(result));
                    self.emit(CONSTANT, &[home], &[address]);
                }
                _ => self.receive(result.plain(), place, &mut registers),
            }
        }
        registers.extend(self.return_address.into_iter().chain(self.result_address));
        let params = self.output.new_inst(Opcode::PARAMS, &registers, &[], self.origin);
        self.state.group.insert(0, params);
    }

    /// Calls a run-time helper that takes words and gives nothing.
    pub(super) fn call_helper(&mut self, name: &'static str, arguments: &[Operand]) {
        let arguments =
            (0..).zip(arguments).filter(|(_, word)| word.is_value()).map(|(number, word)| word.fixed(core(number)));
        let (mut sources, callee) = (arguments.collect(), self.output.external(name, POINTER));
        self.add_callee(&mut sources, callee, false);
        let site = CallSite { clobbers: CALL_CLOBBERS.to_vec(), ..CallSite::new(Signature::default()) };
        let site = self.output.calls.push(site);
        self.emit(CALL.with_aux(site.as_u32()), &[], &sources);
    }

    /// `memcpy`, `memmove` and `memset`, by the helpers that may count on an alignment.
    pub(super) fn block_operation(&mut self, inst: Inst) {
        let [to, source, bytes] = self.input.args(inst);
        let (names, arguments): (_, &[Operand]) = match self.input.opcode(inst) {
            Opcode::MEMCPY => (["__aeabi_memcpy", "__aeabi_memcpy4", "__aeabi_memcpy8"], &[to, source, bytes]),
            Opcode::MEMMOVE => (["__aeabi_memmove", "__aeabi_memmove4", "__aeabi_memmove8"], &[to, source, bytes]),
            _ if number(source) == Some(0) => (["__aeabi_memclr", "__aeabi_memclr4", "__aeabi_memclr8"], &[to, bytes]),
            _ => (["__aeabi_memset", "__aeabi_memset4", "__aeabi_memset8"], &[to, bytes, source]),
        };
        let align = self.input.accesses_of(inst).iter().map(|access| access.align.bytes()).min().unwrap_or(1);
        let arguments: Words = arguments.iter().map(|&argument| self.argument(argument)).collect();
        self.call_helper(names[(align.min(STACK_ALIGN) / WORD) as usize], &arguments);
    }

    /// Puts `callee` ahead of the arguments of a call. A direct call takes its constants unmade, so that they hold no
    /// register while the other arguments move into theirs.
    fn add_callee(&mut self, arguments: &mut Registers, callee: Operand, is_tail: bool) {
        let is_direct = match callee.kind() {
            OperandKind::Symbol => {
                callee.offset() == 0
                    && callee.as_symbol().is_some_and(|symbol| self.module[symbol].as_variable().is_none())
            }
            kind => kind == OperandKind::External,
        };
        if !is_direct || self.subtarget.has(Features::LONG_CALLS) {
            let register = self.register(callee);
            return arguments
                .insert(0, if is_tail && register.is_value() { register.fixed(core(reg::IP)) } else { register });
        }
        let mut constants = Registers::new();
        arguments.retain(|argument| {
            let is_own =
                |&maker: &Inst| self.output.opcode(maker) == CONSTANT && IN_PLACE.get(self.output[maker].aux) != 0;
            let Some(maker) = self.output.producer(*argument).filter(is_own).filter(|_| argument.ty() == CORE) else {
                return true;
            };
            constants.extend([imm(unit(*argument).into()), self.output.sources(maker)[0]]);
            self.state.group.retain(|&inst| inst != maker);
            false
        });
        arguments.insert(0, callee);
        arguments.extend(constants);
    }

    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let (input, id) = (self.input, self.input[inst].call());
        let (site, sources) = (&input[id], input.sources(inst));
        if site.flags.contains(CallFlags::MUST_TAIL) {
            return Err(Error::unsupported(
                self.origin,
                "this `musttail` call cannot be a jump, as it needs the caller's stack",
            ));
        }
        let placed = self.place(&site.signature);
        let stack_bytes = placed.params.stack_bytes.next_multiple_of(STACK_ALIGN);
        if self.needs.grows && stack_bytes > 0 {
            self.add_constant(SP, SP, -(stack_bytes as i32));
        } else {
            self.needs.outgoing_bytes = self.needs.outgoing_bytes.max(placed.params.stack_bytes);
        }
        let mut arguments = self.send(&sources[1..], &site.signature.params, &placed.params.places);
        let buffer = placed.returns_in_memory.then(|| {
            let slot = self
                .output
                .slots
                .push(SlotData::new(memory_layout(&site.signature.results).1, Align::of(STACK_ALIGN.into())));
            Operand::slot(POINTER, slot, 0)
        });
        arguments.extend(buffer.map(|buffer| self.argument(buffer).fixed(core(0))));
        self.add_callee(&mut arguments, sources[0], false);

        let (position, mut results) = (self.state.group.len(), Registers::new());
        if self.needs.grows && stack_bytes > 0 {
            self.add_constant(SP, SP, stack_bytes as i32);
        }
        match buffer {
            Some(buffer) => self.fetch_results(inst, buffer),
            None => {
                for (&result, &place) in input.results(inst).iter().zip(&placed.results.places) {
                    if self.is_wanted(result) {
                        self.receive(result.plain(), place, &mut results);
                    }
                }
            }
        }
        self.output[id].clobbers = CALL_CLOBBERS.to_vec();
        let call = self.output.new_inst(CALL.with_aux(id.as_u32()), &results, &arguments, self.origin);
        self.state.group.insert(position, call);
        Ok(())
    }

    pub(super) fn leave(&mut self, inst: Inst) -> Result<()> {
        let (signature, values) = (self.signature(), self.input.sources(inst));
        let placed = self.place(signature);
        if self.tail_call(values, &placed).is_some() {
            return Ok(());
        }
        if !placed.returns_in_memory {
            let registers = self.send(values, &signature.results, &placed.results.places);
            self.emit(RETURN, &[], &registers);
            return Ok(());
        }
        let address = self.result_address.get_or_insert_with(|| self.output.new_value(CORE).fixed(core(0))).plain();
        self.store_results(values, &signature.results, address);
        self.emit(RETURN, &[], &[]);
        Ok(())
    }

    /// Selects the call before a return of `values` as a jump, if it leaves them where this function's caller looks.
    fn tail_call(&mut self, values: &[Operand], own: &Placed) -> Option<()> {
        let input = self.input;
        let is_idle = |inst| {
            !input.effects(inst).must_stay() && !input.effects(inst).contains(lanec_ir::Effects::READS)
                || input.opcode(inst) == Opcode::LIFETIME_END
        };
        let position = input[self.block].insts[..self.position]
            .iter()
            .rposition(|&inst| !is_idle(inst) || input.opcode(inst) == Opcode::CALL)?;
        let call = input[self.block].insts[position];
        let site = &input[(input.opcode(call) == Opcode::CALL).then(|| input[call].call())?];
        let (sources, theirs) = (input.sources(call), self.place(&site.signature));
        let extension = |param: &Param| param.flags & (ParamFlags::ZEXT | ParamFlags::SEXT);
        let passes_on = |(index, &value): (usize, &Operand)| {
            let is_result = input.results(call).get(index).is_some_and(|result| result.plain() == value);
            value.is_undef()
                || is_result
                    && own.results.places[index] == theirs.results.places[index]
                    && extension(&site.signature.results[index]).contains(extension(&self.signature().results[index]))
        };
        // The linker turns a call of a missing weak function into nothing, which would not do for a jump.
        let is_missing_weak = sources[0].as_symbol().is_some_and(|symbol| {
            self.module[symbol].linkage == lanec_ir::Linkage::Weak && !self.module[symbol].is_defined()
        });
        let is_possible = site.flags.intersects(CallFlags::TAIL | CallFlags::MUST_TAIL)
            && !(self.calls_setjmp || self.signature().variadic || self.subtarget.realigns_stack || is_missing_weak)
            && !(own.returns_in_memory || theirs.returns_in_memory || theirs.params.stack_bytes > 0)
            && site.signature.params.iter().all(|param| !param.flags.contains(ParamFlags::BYVAL))
            && values.iter().enumerate().all(passes_on);
        if !is_possible {
            return None;
        }
        (self.position, self.origin) = (position, input.origin(call));
        let mut arguments = self.send(&sources[1..], &site.signature.params, &theirs.params.places);
        self.add_callee(&mut arguments, sources[0], true);
        self.emit(TAIL_CALL, &[], &arguments);
        Some(())
    }
}
