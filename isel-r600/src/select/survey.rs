//! What selection learns in one backward sweep.

use lanec_ir::{Function, Opcode, Operand, OperandKind, Table, Value};

/// How a value is used. Each way includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    /// Only as the address of whole dwords that are stored, or as a term of one.
    ForStores,
    Any,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    uses: Table<Value, Use>,
    /// Whether the function names a variable, and whether it casts a pointer to another space.
    pub(super) has_symbols: bool,
    pub(super) has_casts: bool,
}

impl Survey {
    pub(super) fn compute(&mut self, func: &Function) {
        self.uses.reset(func.value_bound(), Use::None);
        (self.has_symbols, self.has_casts) = (false, false);
        for block in func.blocks().rev() {
            for inst in func[block].phis_and_insts().rev() {
                let (opcode, sources) = (func.opcode(inst), func.sources(inst));
                let mut way = match opcode {
                    Opcode::STORE if sources[1].ty().bits() >= 32 => Use::ForStores,
                    Opcode::PTR_ADD if !self.is_needed_in_bytes(func.result(inst)) => Use::ForStores,
                    _ => Use::Any,
                };
                self.has_casts |= opcode == Opcode::SPACE_CAST;
                for source in sources {
                    if let Some(value) = source.as_value() {
                        self.uses[value] = self.uses[value].max(way);
                    }
                    self.has_symbols |= source.kind() == OperandKind::Symbol;
                    way = Use::Any;
                }
            }
        }
    }

    pub(super) fn is_used(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.uses[value] != Use::None)
    }

    /// Whether something other than a store needs `address`, so that it is computed in bytes in any case.
    pub(super) fn is_needed_in_bytes(&self, address: Operand) -> bool {
        address.as_value().is_none_or(|value| self.uses[value] == Use::Any)
    }
}
