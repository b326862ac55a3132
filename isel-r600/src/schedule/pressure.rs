//! How many values are live in each channel, as scheduling goes.
//!
//! A value counts from its definition to its last use in program order. That misses only the way round a loop, which
//! is counted apart.

use lanec_ir::{Block, Function, Inst, Table, Value};
use lanec_r600_isa::Channel;

use super::webs::Webs;
use crate::allocate::staging_unit;

/// Live values that cost nothing: those that fit in the clause temporaries and in the registers of the launch's ids.
const LEAST_BUDGET: u32 = 24;
/// How far past its share of the budget one channel may go.
const CHANNEL_SLACK: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Life {
    /// Its uses that are not scheduled yet.
    remaining: u32,
    /// Where it is defined, once it is.
    block: Block,
    channel: Channel,
}

#[derive(Debug, Default)]
pub(super) struct Pressure {
    lives: Table<Value, Life>,
    channels: [u32; 4],
    total: u32,
    /// How many values may be live before work is held back.
    budget: u32,
    /// The current block, the last loop header up to it, and the last latch of any loop that it lies in.
    block: Option<Block>,
    header: Option<Block>,
    latch: Option<Block>,
    /// The values that have had their last use, but may be needed in another trip.
    lingering: [u32; 4],
    peak: u32,
}

impl Pressure {
    pub(super) fn start(&mut self, func: &Function, webs: &Webs) {
        let mut lives = std::mem::take(&mut self.lives);
        lives.reset(func.value_bound(), Life { remaining: 0, block: Block::ENTRY, channel: Channel::X });
        webs.use_counts().for_each(|(value, uses)| lives[value].remaining = uses);
        let peak = webs.peak_in_order();
        let budget = (peak + peak / 4).max(LEAST_BUDGET).min(u32::from(staging_unit(func)) * 4 / 5);
        *self = Self { lives, budget, ..Self::default() };
    }

    pub(super) fn enter(&mut self, func: &Function, block: Block) {
        self.block = Some(block);
        if self.latch < self.block {
            (self.header, self.lingering) = (None, [0; 4]);
        }
        let latch = func.preds(block).iter().map(|edge| edge.block).filter(|&pred| pred >= block).max();
        if latch.is_some() {
            (self.header, self.latch) = (self.block, self.latch.max(latch));
        }
    }

    #[inline]
    pub(super) fn define(&mut self, value: Value, channel: Channel) {
        let life = &mut self.lives[value];
        (life.block, life.channel) = (self.block.unwrap_or(Block::ENTRY), channel);
        self.peak = self.peak.max(self.channels[channel as usize] + self.lingering[channel as usize] + 1);
        self.channels[channel as usize] += u32::from(life.remaining != 0);
        self.total += u32::from(life.remaining != 0);
    }

    #[inline]
    pub(super) fn consume(&mut self, value: Value) {
        let life = &mut self.lives[value];
        life.remaining -= 1;
        if life.remaining == 0 {
            self.channels[life.channel as usize] -= 1;
            self.total -= 1;
            self.lingering[life.channel as usize] += u32::from(Some(life.block) < self.header);
        }
    }

    /// Consumes what the phis after `block` take from it.
    pub(super) fn leave(&mut self, func: &Function, block: Block) {
        for edge in func.succs(block) {
            let inputs = func[edge.block].phis.iter().filter_map(|&phi| func.sources(phi)[edge.index()].as_value());
            inputs.for_each(|value| self.consume(value));
        }
    }

    /// The channel of a value that has been defined.
    #[inline]
    pub(super) fn channel(&self, value: Value) -> Channel {
        self.lives[value].channel
    }

    #[inline]
    pub(super) fn is_dead(&self, value: Value) -> bool {
        self.lives[value].remaining == 0
    }

    /// Whether `inst` can be scheduled within the budget, or frees as much as it takes.
    #[inline(always)]
    pub(super) fn allows(&self, func: &Function, inst: Inst, webs: &Webs) -> bool {
        let results = func.results(inst);
        let channel = results.first().and_then(|result| webs.channel(result.as_value()?));
        let frees = |life: Life| life.remaining == 1 && channel.is_none_or(|channel| life.channel == channel);
        (self.total + results.len() as u32 <= self.budget
            && channel.is_none_or(|channel| self.channels[channel as usize] < self.budget / 4 + CHANNEL_SLACK))
            || func.source_values(inst).filter(|&value| frees(self.lives[value])).count() >= results.len()
    }

    /// The least used of the channels that pass `test`. Stores need X, so it comes last among equals.
    #[inline]
    pub(super) fn least_used(&self, test: impl Fn(Channel) -> bool) -> Option<Channel> {
        Channel::ALL
            .into_iter()
            .rev()
            .filter(|&channel| test(channel))
            .min_by_key(|&channel| self.channels[channel as usize])
    }

    /// At most how many values are live at once in one channel.
    pub(super) fn channel_bound(&self) -> u32 {
        self.peak
    }
}
