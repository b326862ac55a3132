//! Spill slots, and how much of them each bank has.

use crate::pieces::bytes;
use lanec_ir::{Align, BankId, Function, Operand, SlotData, SlotKind, Type};

fn fact_name(func: &Function, bank: BankId) -> String {
    format!("spilled.{}", func.isa.banks[usize::from(bank.0)].name)
}

/// The size of all spill slots that hold values of `bank`. No slot serves two banks.
pub fn spilled_bytes(func: &Function, bank: BankId) -> u32 {
    let name = func.isa.banks[usize::from(bank.0)].name;
    let fact = func.facts.iter().find(|(key, _)| key.strip_prefix("spilled.") == Some(name));
    fact.map_or(0, |(_, bytes)| bytes as u32)
}

/// A new slot for values of the class `ty`, as the first source of a `spill` or `reload`.
pub(crate) fn new_slot(func: &mut Function, ty: Type) -> Operand {
    let bank = func.isa.class(ty).expect("only registers are spilled").bank;
    let size = u32::from(bytes(func.isa, Operand::undef(ty)));
    let align = Align::of(func.isa.banks[usize::from(bank.0)].unit_bytes.into());
    func.facts.set(fact_name(func, bank), (spilled_bytes(func, bank) + size).into());
    Operand::slot(ty, func.slots.push(SlotData { size, align, kind: SlotKind::Spill, offset: None }), 0)
}

/// Whether `operand` stands for what a spill slot holds, and not for an address.
pub(crate) fn is_spill_slot(func: &Function, operand: Operand) -> bool {
    operand.as_slot().is_some_and(|slot| func[slot].kind == SlotKind::Spill)
}
