//! What an instruction asks of its registers, whatever they hold.

use super::tokens::unplaced;
use crate::{
    Target,
    operands::{clobbers, fixed_reg, range_of, units_of},
    pieces::is_copy_like,
};
use lanec_ir::{BankId, Constraints, Function, Inst, Opcode, Operand, RegRange};

/// The rule that is broken.
pub(super) type Verdict = Result<(), &'static str>;

pub(super) fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// Checks an instruction that both functions have, and that is no phi.
pub(super) fn kept(before: &Function, after: &Function, inst: Inst) -> Verdict {
    let same_shape = before[inst].head() == after[inst].head()
        && before.results(inst).len() == after.results(inst).len()
        && before.sources(inst).len() == after.sources(inst).len();
    require(same_shape, "an instruction has changed")?;
    let takes_any = is_copy_like(before.opcode(inst));
    for (&old, &new) in before.operands(inst).iter().zip(after.operands(inst)) {
        if !old.is_value() {
            require(unplaced(old) == unplaced(new) || old.as_block().is_some(), "an operand has changed")?;
            continue;
        }
        require(new.is_value() && (old.ty(), old.mods()) == (new.ty(), new.mods()), "an operand has changed")?;
        let (reg, class) = new.reg().zip(after.isa.class(new.ty())).ok_or("a value has no register")?;
        match fixed_reg(old) {
            Some(fixed) => require(reg == fixed, "an operand is not in its fixed register")?,
            None => require(
                class.contains(reg) || takes_any && reg.bank() == class.bank,
                "an operand is outside its class",
            )?,
        }
    }
    if takes_any { Ok(()) } else { overlaps(before, after, inst) }
}

fn overlaps(before: &Function, after: &Function, inst: Inst) -> Verdict {
    let placed = |old: &[Operand], new: &[Operand]| -> Vec<(usize, Operand, RegRange)> {
        let values = old.iter().zip(new).enumerate().filter(|(_, (old, _))| old.is_value());
        values.filter_map(|(index, (&old, &new))| Some((index, old, range_of(after.isa, new)?))).collect()
    };
    let results = placed(before.results(inst), after.results(inst));
    let sources = placed(before.sources(inst), after.sources(inst));
    let is = |operand: Operand, constraint| operand.constraints().contains(constraint);
    for (position, &(_, result, range)) in results.iter().enumerate() {
        require(!results[..position].iter().any(|other| other.2.overlaps(range)), "two results overlap")?;
        let tie_holds = result.tie().is_none_or(|tie| after.sources(inst)[tie].reg() == Some(range.start));
        require(tie_holds, "a result is not in the register of the source that it is tied to")?;
        for &(_, source, _) in
            sources.iter().filter(|source| source.2.overlaps(range) && result.tie() != Some(source.0))
        {
            require(!is(result, Constraints::EARLY), "an early result overlaps a source")?;
            require(!is(source, Constraints::LATE), "a result overlaps a late source")?;
        }
    }
    let mut exposed = results.iter().chain(&sources).filter(|(_, operand, _)| {
        operand.constraints().intersects(Constraints::EARLY | Constraints::LATE) && fixed_reg(*operand).is_none()
    });
    let is_clobbered = |range: RegRange| clobbers(after, inst).iter().any(|clobber| clobber.overlaps(range));
    require(!exposed.any(|operand| is_clobbered(operand.2)), "an early result or late source is clobbered")
}

/// Checks that nothing is written outside the target's registers, but where the selected code fixes it.
pub(super) fn limits(before: &Function, after: &Function, target: &dyn Target) -> Result<(), (Inst, &'static str)> {
    let banks = (0..after.isa.banks.len() as u8).map(BankId);
    let mut allowed: Vec<_> = banks.map(|bank| target.registers(after, bank).units()).collect();
    for &operand in before.all_insts().flat_map(|inst| before.operands(inst)) {
        let range = range_of(before.isa, operand).filter(|_| !operand.is_value() || fixed_reg(operand).is_some());
        range.into_iter().for_each(|range| allowed[usize::from(range.start.bank().0)].insert(units_of(range)));
    }
    for inst in after.all_insts().filter(|&inst| after.opcode(inst) != Opcode::SPLIT) {
        for range in after.results(inst).iter().filter_map(|&result| range_of(after.isa, result)) {
            let allowed = &allowed[usize::from(range.start.bank().0)];
            if !units_of(range).all(|unit| unit >= crate::MAX_UNITS || allowed.contains(unit)) {
                return Err((inst, "a result is in a register that the target does not allow"));
            }
        }
    }
    Ok(())
}
