//! Calls and returns, by the convention of `crate::convention`.

use super::{Selector, values::Dwords};
use crate::{
    code::{dword, is_vector},
    convention::{Context, FIRST_ARGUMENT, OVERFLOW_ADDRESS, RETURN_ADDRESS, STACK_POINTER_UNIT, argument_vgprs},
    emit::Hidden,
};
use lanec_amdgpu_isa::{
    Op, Subtarget,
    machine::{SCC, class, sgpr, vgpr},
    scalar,
};
use lanec_ir::{
    Access, Align, Attributes, CallSite, Error, Head, Inst, Operand, ParamFlags, Reg, RegRange, Result, Signature,
    Space, Type,
};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 16]>;

fn argument_registers() -> impl Iterator<Item = Reg> {
    (0..).map(|index| FIRST_ARGUMENT.plus(index))
}

fn clobbers() -> Vec<RegRange> {
    let (after_stack, end) = (STACK_POINTER_UNIT + 1, scalar::VCC_HI + 1);
    vec![
        RegRange { start: sgpr(0), units: STACK_POINTER_UNIT.into() },
        RegRange { start: sgpr(after_stack), units: (end - after_stack).into() },
        RegRange { start: vgpr(0), units: Subtarget::VGPRS as u16 },
        RegRange { start: SCC, units: 1 },
    ]
}

impl Selector<'_> {
    fn check_signature(&self, signature: &Signature) -> Result<()> {
        if signature.variadic || signature.params.iter().any(|param| param.flags.contains(ParamFlags::BYVAL)) {
            return Err(Error::unsupported(
                self.code.origin,
                "variadic and `byval` calls must be inlined, and this one cannot be",
            ));
        }
        Ok(())
    }

    /// `source` as a value of `class` that must be in `reg`.
    fn placed(&mut self, source: Operand, class: Type, reg: Reg) -> Operand {
        let suits = source.is_value() && is_vector(source) == (class == class::V1);
        if suits { source } else { self.code.copy(class, source) }.fixed(reg)
    }

    /// How many dwords of `values` are passed in registers, and how many in memory.
    fn shares(&self, values: &[Operand]) -> (usize, usize) {
        let all = values.iter().map(|value| value.ty().words() as usize).sum::<usize>();
        let in_registers = all.min(argument_vgprs(self.entry.abi.max_vgprs));
        (in_registers, all - in_registers)
    }

    /// Appends the first dwords of `values`, each in its register, and stores the others at `overflow`.
    fn pass(&mut self, values: &[Operand], overflow: Operand, operands: &mut Operands) {
        let mut dwords = Operands::new();
        for &value in values {
            match value.ty() {
                Type::I1 => dwords.push(self.extended(value, false)),
                ty => dwords.extend((0..ty.words()).map(|index| self.dword(value, index))),
            }
        }
        let (in_registers, in_memory) = dwords.split_at(self.shares(values).0);
        for (index, &dword) in (0..).zip(in_memory) {
            let (head, sources) = self.overflow_access(Op::ScratchStoreB32, overflow, index, &[dword]);
            self.code.effect(head, &sources);
        }
        operands.extend(
            in_registers.iter().zip(argument_registers()).map(|(&dword, reg)| self.placed(dword, class::V1, reg)),
        );
    }

    fn overflow_access(
        &mut self,
        op: Op,
        overflow: Operand,
        index: u32,
        data: &[Operand],
    ) -> (Head, SmallVec<[Operand; 6]>) {
        let address = self.private_address_at(overflow, 4 * index);
        self.memory_operands(op, Access::new(Space::PRIVATE, 4, Align::of(4)), address, data)
    }

    /// Binds `results` to the dwords that were passed for them, in `registers` and at `overflow`.
    fn receive(&mut self, results: &[Operand], registers: &[Operand], overflow: Operand) {
        let mut dwords: Operands = registers.iter().map(|dword| dword.plain()).collect();
        for index in 0..self.shares(results).1 as u32 {
            let (head, sources) = self.overflow_access(Op::ScratchLoadB32, overflow, index, &[]);
            dwords.push(self.code.run(head, &sources));
        }
        let mut dwords = dwords.into_iter();
        for &result in results {
            let mut own: Dwords = dwords.by_ref().take(result.ty().words() as usize).collect();
            if !self.uniformity.is_divergent(result) {
                own.iter_mut().for_each(|dword| *dword = self.code.in_scalar(*dword));
            }
            if result.ty() == Type::I1 {
                own[0] = self.lowest_bit(own[0]);
            }
            self.bind(result, &own);
        }
    }

    /// Where the caller has room for those dwords of `values` that get no register, if there are any.
    fn given_overflow(&mut self, values: &[Operand]) -> Operand {
        if self.shares(values).1 == 0 { Operand::ABSENT } else { self.arriving_in(OVERFLOW_ADDRESS, class::S1) }
    }

    pub(super) fn receive_arguments(&mut self, params: Inst) -> Result<()> {
        self.check_signature(&crate::declaration(self.input, self.module)?.signature)?;
        let results = self.input.results(params);
        let (registers, overflow) = (argument_registers().take(self.shares(results).0), self.given_overflow(results));
        let dwords: Operands = registers.map(|reg| self.arriving_in(reg, class::V1)).collect();
        self.receive(results, &dwords, overflow);
        Ok(())
    }

    pub(super) fn return_to_caller(&mut self, results: &[Operand]) -> Result<Inst> {
        let mut sources = Operands::new();
        sources.push(self.arriving_in(RETURN_ADDRESS, class::S2));
        let overflow = self.given_overflow(results);
        self.pass(results, overflow, &mut sources);
        Ok(self.code.effect(Op::SSetpcB64, &sources))
    }

    /// Appends what a callee with `attributes` may want to know of the launch.
    fn pass_context(&mut self, attributes: Option<&Attributes>, sources: &mut Operands) {
        for context in Context::ALL {
            if !attributes.is_some_and(|attributes| context.waivers().iter().all(|waiver| attributes.has(waiver))) {
                let ((class, reg), value) = (context.place(), self.context(context));
                sources.push(self.placed(value, class, reg));
                self.entry.abi.hidden |=
                    if context == Context::HiddenArguments { Hidden::LAUNCH } else { Hidden::empty() };
            }
        }
    }

    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let (input, origin) = (self.input, self.input.origin(inst));
        let (site, (&callee, arguments)) =
            (&input[input[inst].call()], input.sources(inst).split_first().expect("a callee"));
        let named = callee.as_symbol().map(|symbol| &self.module[symbol]);
        if let Some(named) = named.filter(|named| !named.is_defined()) {
            return Err(Error::unsupported(
                origin,
                format!("`{}` is not defined here, and a code object is not linked", named.name),
            ));
        }
        if self.uniformity.is_divergent(callee) {
            return Err(Error::unsupported(origin, "a call whose target may differ between lanes is not supported"));
        }
        self.check_signature(&site.signature)?;

        let address = self.whole(callee);
        let halves = [0, 1].map(|half| self.code.in_scalar(dword(address, half)));
        let mut sources: Operands = [self.tuple(&halves, false)].into_iter().collect();
        let attributes = named.and_then(|named| named.as_function()).map(|function| &function.attributes);
        self.pass_context(attributes, &mut sources);
        let (returned, returned_in_memory) = self.shares(input.results(inst));
        let overflow = match self.shares(arguments).1.max(returned_in_memory) {
            0 => Operand::ABSENT,
            dwords => {
                let address = self.overflow_area(dwords)?;
                sources.push(self.placed(address, class::S1, OVERFLOW_ADDRESS));
                address
            }
        };
        self.pass(arguments, overflow, &mut sources);

        let func = &mut *self.code.func;
        let mut results: Operands = [func.new_value(class::S2).fixed(RETURN_ADDRESS)].into_iter().collect();
        results.extend(argument_registers().take(returned).map(|reg| func.new_value(class::V1).fixed(reg)));
        let site = func.calls.push(CallSite { clobbers: clobbers(), ..CallSite::new(Signature::default()) });
        self.code.emit(Head::from(Op::SSwappcB64).with_aux(site.as_u32()), &results, &sources);
        self.receive(input.results(inst), &results[1..], overflow);
        Ok(())
    }
}
