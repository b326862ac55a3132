//! R600's side of register allocation.

use lanec_ir::analysis::Liveness;
use lanec_ir::{BankId, Builder, Error, Function, Operand, Origin, Result, Stage, Table, Type, Value};
use lanec_r600_isa::limits::GPRS;
use lanec_r600_isa::{AluOp, Channel};
use lanec_regalloc::{Registers, Swap, Target};

use crate::machine::{self, DWORD, GPR, TEMPORARY, TEMPORARY_UNITS, alu, channel_of, fact, width};
use crate::schedule::required_channels;

/// The register file, as [`lanec_regalloc`] sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterFile;

/// The fewest registers that a function can be held to.
const LEAST_LIMIT: u32 = 12;
const TEMPORARIES: u16 = TEMPORARY_UNITS / 4;

impl RegisterFile {
    /// Holds the generic function `func` to at most `gprs` registers, so that more waves can run. It spills past that.
    pub fn limit(func: &mut Function, gprs: u32) -> Result<()> {
        if gprs < LEAST_LIMIT {
            return Err(Error::limit(Origin::UNKNOWN, format!("R600 code needs at least {LEAST_LIMIT} registers")));
        }
        func.facts.set(fact::REGISTER_LIMIT, gprs.into());
        Ok(())
    }
}

/// How many registers `func` may use, leaving room for the clause temporaries to become ordinary ones.
pub(crate) fn usable_registers(func: &Function) -> u16 {
    let limit = func.facts.get(fact::REGISTER_LIMIT).unwrap_or(u64::MAX).clamp(LEAST_LIMIT.into(), GPRS.into());
    limit as u16 - TEMPORARIES
}

/// The first unit of the register that spills go through. Values lie below it, and private arrays above.
pub(crate) fn staging_unit(func: &Function) -> u16 {
    let below_frame =
        u64::from(usable_registers(func) - 1).saturating_sub(func.facts.get(fact::FRAME_REGISTERS).unwrap_or(0));
    4 * below_frame as u16
}

impl Target for RegisterFile {
    fn registers(&self, func: &Function, bank: BankId) -> Registers {
        match bank {
            GPR => Registers::new(0..staging_unit(func)),
            TEMPORARY => Registers::new(0..TEMPORARY_UNITS),
            _ => Registers::default(),
        }
    }

    fn emit_swap(&self, builder: &mut Builder<'_>, swap: Swap<'_>) -> bool {
        let [a, b] = swap.registers;
        let wanted = !swap.has_scratch && width(a.ty()) == 1;
        for to in [a, b, a].into_iter().filter(|_| wanted) {
            builder.emit(alu(AluOp::Xor), &[to], &[a, b]);
        }
        wanted
    }
}

/// Gives the choice of channels back to the allocator, where the scheduler's would not fit in the registers.
///
/// The allocator spills by the count of all live channels, so it cannot keep each of four within its own limit.
/// Operands that need a channel keep their class. The emitter packs whatever comes of it, into thinner groups.
#[derive(Debug, Default)]
pub struct RelaxChannels {
    liveness: Liveness,
    live: Table<Value, bool>,
}

/// Registers left for the tuples that stand beside scalars for a moment.
const TUPLE_MARGIN: u16 = 2;

impl RelaxChannels {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "relax-channels")?;
        machine::expect_isa(func)?;
        let limit = usize::from((staging_unit(func) / 4).saturating_sub(TUPLE_MARGIN));
        let bound = func.facts.get(fact::CHANNEL_DEMAND).map_or(usize::MAX, |bound| bound as usize);
        if bound > limit && self.peak(func)? > limit {
            relax(func);
        }
        Ok(())
    }

    /// The most values that are live at once in any one channel.
    fn peak(&mut self, func: &Function) -> Result<usize> {
        self.liveness.compute(func)?;
        self.live.reset(func.value_bound(), false);
        let mut peak = 0;
        for block in func.blocks() {
            let mut counts = [0; 4];
            let mut set = |value: Value, live: bool| {
                if std::mem::replace(&mut self.live[value], live) != live {
                    for channel in channels(func, func.value_type(value)) {
                        counts[channel] = if live { counts[channel] + 1 } else { counts[channel] - 1 };
                        peak = peak.max(counts[channel]);
                    }
                }
            };
            self.liveness.live_out(block).iter().for_each(|&value| set(value, true));
            for &inst in func[block].insts.iter().rev() {
                func.result_values(inst).for_each(|value| set(value, false));
                func.source_values(inst).for_each(|value| set(value, true));
            }
            func[block].phis.iter().flat_map(|&phi| func.result_values(phi)).for_each(|value| set(value, false));
            self.liveness.live_in(block).iter().for_each(|&value| set(value, false));
        }
        Ok(peak)
    }
}

/// The channels of the registers that a value of class `ty` is bound to.
fn channels(func: &Function, ty: Type) -> std::ops::Range<usize> {
    match channel_of(ty).filter(|_| func.isa.class(ty).is_some_and(|class| class.bank == GPR)) {
        Some(first) => first as usize..first as usize + width(ty),
        None => 0..0,
    }
}

fn relax(func: &mut Function) {
    let relaxed = |operand: Operand, required: Option<Channel>| match required {
        _ if !operand.is_value() || width(operand.ty()) > 1 => operand,
        Some(channel) => operand.with_ty(machine::in_channel(channel)),
        None => operand.with_ty(DWORD),
    };
    for inst in func.all_insts().collect::<Vec<_>>() {
        let required = required_channels(func, inst);
        let results = func.results(inst).len();
        for index in 0..results {
            let result = relaxed(func.results(inst)[index], required.of(index));
            func.results_mut(inst)[index] = result;
            result.as_value().into_iter().for_each(|value| func.set_value_type(value, result.ty()));
        }
        for (index, source) in func.sources_mut(inst).iter_mut().enumerate() {
            *source = relaxed(*source, required.of(results + index));
        }
    }
}
