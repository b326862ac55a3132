//! Accesses to the local data share, which are ALU operations.

use lanec_ir::{Inst, Opcode, Result};
use lanec_r600_isa::AluOp::{self, *};

use super::{Context, Dwords};
use crate::machine::{DWORD, alu, constant};

/// The operations for an atomic: with its result, and without.
fn atomic_ops(opcode: Opcode) -> Option<[AluOp; 2]> {
    Some(match opcode {
        Opcode::ATOMIC_XCHG => [LdsXchgRet, LdsWrite],
        Opcode::CMPXCHG => [LdsCmpXchgRet, LdsCmpStore],
        Opcode::ATOMIC_ADD => [LdsAddRet, LdsAdd],
        Opcode::ATOMIC_SUB => [LdsSubRet, LdsSub],
        Opcode::ATOMIC_AND => [LdsAndRet, LdsAnd],
        Opcode::ATOMIC_OR => [LdsOrRet, LdsOr],
        Opcode::ATOMIC_XOR => [LdsXorRet, LdsXor],
        Opcode::ATOMIC_SMIN => [LdsMinIntRet, LdsMinInt],
        Opcode::ATOMIC_SMAX => [LdsMaxIntRet, LdsMaxInt],
        Opcode::ATOMIC_UMIN => [LdsMinUintRet, LdsMinUint],
        Opcode::ATOMIC_UMAX => [LdsMaxUintRet, LdsMaxUint],
        Opcode::ATOMIC_INC => [LdsIncRet, LdsInc],
        Opcode::ATOMIC_DEC => [LdsDecRet, LdsDec],
        _ => return None,
    })
}

impl Context<'_> {
    pub(super) fn access_local(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let head = func[inst].head();
        let mut sources: Dwords = func.sources(inst).iter().flat_map(|&source| self.dwords(source)).collect();
        let returns =
            head.opcode == Opcode::LOAD || func.results(inst).iter().any(|&result| self.state.survey.is_used(result));
        let data = func.results(inst).first().unwrap_or_else(|| &func.sources(inst)[1]);
        let op = match (head.opcode, data.ty().bytes()) {
            (Opcode::LOAD, 1) => LdsUbyteReadRet,
            (Opcode::LOAD, 2) => LdsUshortReadRet,
            (Opcode::LOAD, 4) => LdsReadRet,
            (Opcode::STORE, 1) => LdsByteWrite,
            (Opcode::STORE, 2) => LdsShortWrite,
            (Opcode::STORE, 4) => LdsWrite,
            (Opcode::STORE, 8) => {
                sources.push(constant(1));
                LdsWriteRel
            }
            (opcode, bytes) => atomic_ops(opcode).filter(|_| bytes == 4).ok_or_else(|| self.cannot_select(inst))?
                [usize::from(!returns)],
        };
        let result = returns.then(|| self.builder.func.new_value(DWORD));
        self.builder.emit(alu(op).with_aux(head.aux), result.as_slice(), &sources);
        result.into_iter().for_each(|old| self.define_atomic(inst, old));
        Ok(())
    }
}
