//! How many values are live in each channel, as scheduling goes.
//!
//! A value counts from its definition to its last use in program order. That misses only the way round a loop.

use lanec_ir::{Block, EntityRef, Function, Inst, Table, UseCounts, Value};
use lanec_r600_isa::Channel;

use super::webs::{Webs, values};
use crate::allocate::staging_unit;

/// Live values that cost nothing: those that fit in the clause temporaries and in the registers of the launch's ids.
const LEAST_BUDGET: u32 = 24;


/// How far past its share of the budget one channel may go.
const CHANNEL_SLACK: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Pressure {
    /// The uses of each value that are not scheduled yet.
    remaining: Table<Value, u32>,
    channels: [u32; 4],
    peak: u32,
    /// How many values are used outside the block that defines them.
    travellers: u32,
    /// How many values may be live before work is held back.
    budget: u32,
}

impl Pressure {
    pub(super) fn start(&mut self, func: &Function, uses: &UseCounts) {
        self.count_uses(func, uses);
        let (mut live, mut peak, mut travellers) = (0u32, 0, 0);
        for block in func.blocks() {
            let inputs = func.succs(block).iter().flat_map(|edge| {
                func[edge.block].phis.iter().filter_map(move |&phi| func.sources(phi)[edge.index()].as_value())
            });
            live += func[block].phis.len() as u32;
            for &inst in &func[block].insts {
                values(func.sources(inst)).for_each(|value| live -= u32::from(self.count_down(value)));
                live += values(func.results(inst)).filter(|&value| self.remaining[value] != 0).count() as u32;
                peak = peak.max(live);
            }
            let defined = func[block].phis_and_insts().flat_map(|inst| values(func.results(inst)));
            travellers += defined.filter(|&value| self.remaining[value] != 0).count() as u32;
            inputs.for_each(|value| live -= u32::from(self.count_down(value)));
        }
        self.count_uses(func, uses);
        (self.channels, self.peak, self.travellers) = ([0; 4], 0, travellers);
        self.budget = (peak + peak / 4).max(LEAST_BUDGET).min(u32::from(staging_unit(func)) * 4 / 5);
    }

    fn count_uses(&mut self, func: &Function, uses: &UseCounts) {
        self.remaining.reset(func.value_bound(), 0);
        (0..func.value_bound()).map(Value::new).for_each(|value| self.remaining[value] = uses.of(func.operand(value)));
    }

    /// Notes one use of `value`, and says whether it was the last.
    #[inline]
    fn count_down(&mut self, value: Value) -> bool {
        self.remaining[value] -= 1;
        self.remaining[value] == 0
    }

    #[inline]
    pub(super) fn define(&mut self, value: Value, channel: Channel) {
        let live = &mut self.channels[channel as usize];
        self.peak = self.peak.max(*live + 1);
        *live += u32::from(self.remaining[value] != 0);
    }

    #[inline]
    pub(super) fn consume(&mut self, value: Value, webs: &Webs) {
        if self.count_down(value) {
            let live = &mut self.channels[webs.channel(value).unwrap_or_default() as usize];
            *live = live.saturating_sub(1);
        }
    }

    /// Consumes what the phis after `block` take from it.
    pub(super) fn leave(&mut self, func: &Function, block: Block, webs: &Webs) {
        for edge in func.succs(block) {
            let inputs = func[edge.block].phis.iter().filter_map(|&phi| func.sources(phi)[edge.index()].as_value());
            inputs.for_each(|value| self.consume(value, webs));
        }
    }

    #[inline]
    pub(super) fn is_dead(&self, value: Value) -> bool {
        self.remaining[value] == 0
    }

    /// Whether `inst` can be scheduled within the budget, or frees as much as it takes.
    #[inline]
    pub(super) fn allows(&self, func: &Function, inst: Inst, webs: &Webs) -> bool {
        let results = func.results(inst);
        let channel = results.first().and_then(|result| webs.channel(result.as_value()?));
        let is_dying = |&value: &Value| self.remaining[value] == 1 && (channel.is_none() || webs.channel(value) == channel);
        (self.channels.iter().sum::<u32>() + results.len() as u32 <= self.budget
            && channel.is_none_or(|channel| self.channels[channel as usize] < self.budget / 4 + CHANNEL_SLACK))
            || values(func.sources(inst)).filter(is_dying).count() >= results.len()
    }

    /// The channels, the least used first. Stores need X, so it comes last among equals.
    #[inline]
    pub(super) fn by_use(&self) -> [Channel; 4] {
        let mut keys = [0, 1, 2, 3].map(|channel| self.channels[channel] << 2 | (3 - channel as u32));
        keys.sort_unstable();
        keys.map(|key| Channel::of(3 - (key & 3) as usize))
    }

    /// At most how many values are live at once in one channel, loops included.
    pub(super) fn channel_bound(&self) -> u32 {
        self.peak + self.travellers
    }
}
