//! The register file, as the shared allocator sees it.

use lanec_arm_isa::{Element, Op, reg};
use lanec_ir::{BankId, Block, Builder, ClassId, Function, Inst, Operand, Type};
use lanec_regalloc::{Registers, Swap, Target};

use crate::abi::ARGUMENT_REGISTERS;
use crate::frame::{BASE_POINTER, FRAME_POINTER, Needs};
use crate::machine::{
    CONSTANT, CORE, CORE_BANK, DOUBLE, FLAGS, FLAGS_BANK, FLOAT_BANK, FLOAT_UNITS, PREDICATE_BANK, VECTOR, VECTOR_PAIR,
    VECTOR_QUAD, op_of, opcode,
};
use crate::mve::{VectorMoves, has_hardware_loops, vector_moves};
use crate::subtarget::{Features, Subtarget};

/// The numbers of `apsr_nzcvq` in `mrs` and `msr`, and of `p0` in `vmrs` and `vmsr`.
const APSR: Operand = Operand::i32(0x200);
const P0: Operand = Operand::i32(13);

/// A function of more instructions than this is taken to need a push, and to gain more from narrow encodings.
const LARGE_FUNCTION: usize = 80;

impl Subtarget {
    /// The core registers in the order in which they are best taken. Low ones have narrow encodings, but those from
    /// `r4` on cost a push and a pop in a function that has none.
    fn core_registers(&self, func: &Function) -> Registers {
        let needs = Needs::of(func);
        let frame_pointer = u16::from(needs.has_frame_pointer(func, self)) << FRAME_POINTER;
        let reserved = self.reserved | frame_pointer | u16::from(needs.grows) << BASE_POINTER;
        let reserved = reserved | u16::from(has_hardware_loops(func)) << reg::LR;
        let pushes_anyway = func.inst_bound() > LARGE_FUNCTION
            || !func.calls.is_empty() && func.all_insts().any(|inst| func.opcode(inst) == crate::machine::CALL);
        let order: [u8; 10] = if pushes_anyway {
            [4, 5, 6, 7, reg::IP, reg::LR, 8, 9, 10, 11]
        } else {
            [reg::IP, 4, 5, 6, 7, reg::LR, 8, 9, 10, 11]
        };
        let usable = order.into_iter().map(u16::from).filter(|number| reserved >> number & 1 == 0);
        let mut runs: smallvec::SmallVec<[_; 8]> = smallvec::smallvec![0..u16::from(ARGUMENT_REGISTERS)];
        for number in usable {
            match runs.last_mut() {
                Some(run) if run.end == number => run.end += 1,
                _ => runs.push(number..number + 1),
            }
        }
        runs.into_iter().fold(Registers::default(), Registers::then)
    }
}

impl Target for Subtarget {
    fn registers(&self, func: &Function, bank: BankId) -> Registers {
        match bank {
            CORE_BANK => self.core_registers(func),
            FLOAT_BANK => Registers::new(0..FLOAT_UNITS),
            _ => Registers::new(0..1),
        }
    }

    fn accumulator(&self, func: &Function, inst: Inst) -> Option<usize> {
        let has_two_address_form = matches!(
            op_of(func.opcode(inst))?,
            Op::AND
                | Op::ORR
                | Op::EOR
                | Op::BIC
                | Op::ADC
                | Op::SBC
                | Op::MUL
                | Op::LSL
                | Op::LSR
                | Op::ASR
                | Op::ROR
                | Op::ADD_IMM
                | Op::SUB_IMM
        );
        has_two_address_form.then_some(0)
    }

    fn spills_through(&self, class: ClassId) -> Option<ClassId> {
        CORE.class().filter(|_| Type::of_class(class) == FLAGS)
    }

    fn masks_moves(&self, func: &Function, block: Block, class: ClassId) -> bool {
        matches!(Type::of_class(class), VECTOR | VECTOR_PAIR | VECTOR_QUAD)
            && vector_moves(func, block) == VectorMoves::Masked
    }

    fn copies_whole(&self, class: ClassId) -> bool {
        match Type::of_class(class) {
            DOUBLE => self.has(Features::FP64),
            VECTOR => self.has(Features::MVE),
            _ => false,
        }
    }

    fn emit_copy(&self, builder: &mut Builder<'_>, to: Operand, from: Operand) {
        let bank = |operand: Operand| operand.reg().map(|reg| reg.bank());
        let (op, sources): (_, &[Operand]) = match (bank(to), bank(from)) {
            (_, None) if from.is_undef() => return,
            (_, None) => {
                builder.emit(CONSTANT, &[to], &[from]);
                return;
            }
            (Some(CORE_BANK), Some(CORE_BANK)) => (Op::MOV, &[from]),
            (Some(CORE_BANK), Some(FLOAT_BANK)) => (Op::FMOV_TO_CORE, &[from]),
            (Some(CORE_BANK), Some(FLAGS_BANK)) => (Op::MRS, &[APSR, from]),
            (Some(CORE_BANK), _) => (Op::FMRS, &[P0, from]),
            (Some(FLAGS_BANK), _) => (Op::MSR, &[APSR, from]),
            (Some(PREDICATE_BANK), _) => (Op::FMSR, &[P0, from]),
            (_, Some(CORE_BANK)) => (Op::FMOV_FROM_CORE, &[from]),
            _ if to.ty() == VECTOR => (Op::VORR, &[from, from]),
            _ => (Op::FMOV, &[from, Operand::i32(if to.ty() == DOUBLE { Element::F64 } else { Element::F32 } as i32)]),
        };
        builder.emit(opcode(op), &[to], sources);
    }

    fn emit_swap(&self, builder: &mut Builder<'_>, swap: Swap<'_>) -> bool {
        let [first, second] = swap.registers;
        let (op, rest): (_, &[Operand]) = match first.reg().map(|reg| reg.bank()) {
            _ if swap.has_scratch => return false,
            Some(CORE_BANK) => (Op::EOR, &[Operand::i32(0)]),
            // A tail-predicated loop would leave some lanes unswapped.
            _ if first.ty() == VECTOR && self.has(Features::MVE) && !has_hardware_loops(builder.func) => {
                (Op::VEOR, &[])
            }
            _ => return false,
        };
        for (to, from) in [(first, second), (second, first), (first, second)] {
            builder.emit(opcode(op), &[to], &[&[to, from], rest].concat());
        }
        true
    }
}
