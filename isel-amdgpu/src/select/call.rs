//! Calls and returns, by the convention of `crate::convention`.

use super::{
    Selector,
    values::{Dwords, dword_count},
};
use crate::{
    code::{dword, is_vector},
    convention::{Context, FIRST_ARGUMENT, RETURN_ADDRESS, STACK_POINTER_UNIT},
    emit::Hidden,
};
use lanec_amdgpu_isa::{
    Op, Subtarget,
    machine::{SCC, class, sgpr, vgpr},
    scalar,
};
use lanec_ir::{CallSite, Error, Head, Inst, Operand, ParamFlags, Reg, RegRange, Result, Signature, Type};
use smallvec::SmallVec;

/// The vector registers that arguments leave free, for the ids and for spilling.
const SPARE_VGPRS: u32 = 8;

type Operands = SmallVec<[Operand; 16]>;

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
        let most = self.entry.abi.vgpr_limit().min(self.entry.abi.max_vgprs) - SPARE_VGPRS;
        let fit = |params: &[lanec_ir::Param]| params.iter().map(|param| dword_count(param.ty)).sum::<u32>() <= most;
        if !fit(&signature.params) || !fit(&signature.results) {
            return Err(Error::limit(self.code.origin, format!("a call passes at most {most} dwords each way")));
        }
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

    /// Appends the dwords of `values`, each in its register.
    fn pass(&mut self, values: &[Operand], operands: &mut Operands) {
        let mut dwords = Operands::new();
        for &value in values {
            match value.ty() {
                Type::I1 => dwords.push(self.extended(value, false)),
                ty => dwords.extend((0..dword_count(ty)).map(|index| self.dword(value, index))),
            }
        }
        operands
            .extend((0..).zip(dwords).map(|(index, dword)| self.placed(dword, class::V1, FIRST_ARGUMENT.plus(index))));
    }

    /// Binds `results` to the `dwords` that were passed for them.
    fn receive(&mut self, results: &[Operand], dwords: &[Operand]) {
        let mut dwords = dwords.iter().map(|dword| dword.plain());
        for &result in results {
            let mut own: Dwords = dwords.by_ref().take(dword_count(result.ty()) as usize).collect();
            if !self.uniformity.is_divergent(result) {
                own.iter_mut().for_each(|dword| *dword = self.code.in_scalar(*dword));
            }
            if result.ty() == Type::I1 {
                own[0] = self.lowest_bit(own[0]);
            }
            self.bind(result, &own);
        }
    }

    fn argument_registers(values: &[Operand]) -> impl Iterator<Item = Reg> + use<> {
        (0..values.iter().map(|value| dword_count(value.ty())).sum::<u32>())
            .map(|index| FIRST_ARGUMENT.plus(index as u16))
    }

    pub(super) fn receive_arguments(&mut self, params: Inst) -> Result<()> {
        self.check_signature(&crate::declaration(self.input, self.module)?.signature)?;
        let results = self.input.results(params);
        let dwords: Operands = Self::argument_registers(results).map(|reg| self.arriving_in(reg, class::V1)).collect();
        self.receive(results, &dwords);
        Ok(())
    }

    pub(super) fn return_to_caller(&mut self, results: &[Operand]) -> Result<Inst> {
        let mut sources = Operands::new();
        sources.push(self.arriving_in(RETURN_ADDRESS, class::S2));
        self.pass(results, &mut sources);
        Ok(self.code.effect(Op::SSetpcB64, &sources))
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
        for context in Context::ALL {
            if !attributes.is_some_and(|attributes| context.waivers().iter().all(|waiver| attributes.has(waiver))) {
                let ((class, reg), value) = (context.place(), self.context(context));
                sources.push(self.placed(value, class, reg));
                self.entry.abi.hidden |=
                    if context == Context::HiddenArguments { Hidden::LAUNCH } else { Hidden::empty() };
            }
        }
        self.pass(arguments, &mut sources);

        let func = &mut *self.code.func;
        let mut results: Operands = [func.new_value(class::S2).fixed(RETURN_ADDRESS)].into_iter().collect();
        results.extend(Self::argument_registers(input.results(inst)).map(|reg| func.new_value(class::V1).fixed(reg)));
        let site = func.calls.push(CallSite { clobbers: clobbers(), ..CallSite::new(Signature::default()) });
        self.code.emit(Head::from(Op::SSwappcB64).with_aux(site.as_u32()), &results, &sources);
        self.receive(input.results(inst), &results[1..]);
        Ok(())
    }
}
