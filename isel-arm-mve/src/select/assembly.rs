//! Inline assembly: its operands and clobbers. Its text is assembled when the function is emitted.

use lanec_ir::{Constraints, Error, Inst, Operand, Reg, Result, Type};

use super::Selector;
use super::values::{Words, imm, word_count};
use crate::inline::{Constraint, Location, Specification};
use crate::machine::{ASSEMBLY, CORE, DOUBLE, FLOAT_BANK, SINGLE, SP, VECTOR, isa};

impl Selector<'_> {
    pub(super) fn inline_assembly(&mut self, inst: Inst) -> Result<()> {
        let (input, id) = (self.input, self.input[inst].call());
        let text = input[id].asm.as_deref().ok_or_else(|| self.unsupported(inst))?;
        let specification =
            Specification::parse(&text.constraints, input.results(inst).len(), input.sources(inst).len())?;
        let (mut results, mut sources) = (Words::new(), Words::new());
        let mut outputs = Vec::new();
        for (constraint, result) in specification.outputs().zip(input.results(inst)) {
            let start = results.len();
            let (class, count) = registers_for(constraint, result.ty());
            for index in 0..count {
                let value = constrain(self.output.new_value(class), constraint, index);
                let is_early = constraint.is_early && value.reg().is_none();
                results.push(if is_early { value.constrained(Constraints::EARLY) } else { value });
            }
            outputs.push((constraint, result.plain(), start..results.len()));
        }
        for (constraint, &source) in specification.inputs().zip(input.sources(inst)) {
            let tied = match constraint.location {
                Location::Tied(output) => outputs.get(output).cloned(),
                _ => None,
            };
            let constraint = tied.as_ref().map_or(constraint, |tied| tied.0);
            for (index, register) in self.assembly_input(constraint, source)?.into_iter().enumerate() {
                match tied.as_ref().and_then(|tied| tied.2.clone().nth(index)) {
                    Some(result) if results[result].reg().is_none() => {
                        results[result] = results[result].tied(sources.len() as u8);
                        sources.push(register.with_ty(results[result].ty()));
                    }
                    _ if register.is_value() => sources.push(constrain(register, constraint, index)),
                    _ => sources.push(register),
                }
            }
        }
        if !results.iter().chain(&sources).all(|&operand| suits_its_register(operand)) {
            return Err(Error::invalid(
                self.origin,
                "an operand of inline assembly does not fit the register named for it",
            ));
        }
        // What the text destroys may hold no operand unless that names it, and nor may a named early result.
        let is_free = |operand: &&mut Operand| operand.is_value() && operand.reg().is_none();
        let is_named_early = |output: &Constraint| output.is_early && matches!(output.location, Location::Fixed(_));
        if specification.destroys_registers() || specification.outputs().any(is_named_early) {
            let tied: Vec<usize> = results.iter().filter_map(|result| result.tie()).collect();
            sources
                .iter_mut()
                .enumerate()
                .filter(|(index, source)| is_free(source) && !tied.contains(index))
                .for_each(|(_, source)| *source = source.constrained(Constraints::LATE));
        }
        if specification.destroys_registers() {
            results.iter_mut().filter(is_free).for_each(|result| *result = result.constrained(Constraints::EARLY));
        }
        self.output[id].clobbers = specification.clobbers.clone();
        self.emit(ASSEMBLY.with_aux(id.as_u32()), &results, &sources);
        for (_, result, range) in outputs {
            let mut registers: Words = results[range].iter().map(|register| register.plain()).collect();
            if result.ty() == Type::I1 && !registers.is_empty() {
                registers[0] = self.temporary(lanec_arm_isa::Op::AND_IMM, &[registers[0], imm(1)]);
            }
            match registers[..] {
                [] => self.bind_to(result, Operand::undef(result.ty())),
                [register] if matches!(register.ty(), SINGLE | DOUBLE | VECTOR) => self.bind(result, register),
                _ => self.bind_words(result, &registers),
            }
        }
        Ok(())
    }

    fn assembly_input(&mut self, constraint: &Constraint, source: Operand) -> Result<Words> {
        if !source.is_value() && source.as_slot().is_none() && constraint.takes_constant {
            return Ok(Words::from_slice(&[source.as_signed().map_or(source, |number| imm(number as i32))]));
        }
        match (constraint.location, registers_for(constraint, source.ty())) {
            (Location::Nowhere, _) => {
                Err(Error::invalid(self.origin, "this operand of inline assembly must be a constant"))
            }
            (_, (class @ (SINGLE | DOUBLE | VECTOR), _)) => Ok(Words::from_slice(&[self.register_of(source, class)])),
            _ => Ok(self.words(source)),
        }
    }
}

/// The class and number of the registers that hold an operand of type `ty`.
fn registers_for(constraint: &Constraint, ty: Type) -> (Type, usize) {
    let is_float = match constraint.location {
        Location::Fixed(reg) => reg.bank() == FLOAT_BANK,
        location => location == Location::Float,
    };
    match (is_float, word_count(ty)) {
        _ if constraint.location == Location::Absent => (DOUBLE, 0),
        (true, 1) => (SINGLE, 1),
        (true, 2) => (DOUBLE, 1),
        (true, 4) => (VECTOR, 1),
        (_, words) => (if let Location::Core(class) = constraint.location { class } else { CORE }, words),
    }
}

/// Whether `operand` can lie in the register that it is fixed to, if there is one.
fn suits_its_register(operand: Operand) -> bool {
    let (Some(reg), Some(class)) = (operand.reg(), isa().class(operand.ty())) else { return true };
    let is_in_class =
        reg.bank() == class.bank && reg.unit().is_multiple_of(class.size) && reg.unit() + class.size <= class.end;
    is_in_class && Some(reg) != SP.reg()
}

fn constrain(register: Operand, constraint: &Constraint, index: usize) -> Operand {
    match constraint.location {
        Location::Fixed(reg) => register.fixed(Reg::plus(reg, index as u16)),
        Location::Core(class) if register.ty() == CORE => register.with_ty(class),
        _ => register,
    }
}
