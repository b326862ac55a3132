//! Forming fetch clauses.
//!
//! No fetch may take its address from a register that an earlier fetch of its clause wrote (V19). So fetches fill whole
//! registers, several to one where they are narrow, and the results are split off afterwards.

use lanec_ir::{Inst, Opcode, Operand};
use lanec_r600_isa::limits::FETCH_CLAUSE_LENGTH;
use lanec_r600_isa::{Channel, Component};
use smallvec::SmallVec;

use super::Run;
use crate::machine::{REST, SWIZZLE, in_channel, tuple};
use crate::swizzle::Swizzle;

/// Fetches that share a register, and for each of its channels the fetch and the result that goes there.
#[derive(Default)]
struct Shared {
    fetches: SmallVec<[Inst; 4]>,
    channels: [Option<(Inst, usize)>; 4],
}

impl Run<'_> {
    /// Whether some fetch is ready, and an ALU clause will follow it in any case.
    pub(super) fn has_useful_fetch(&self) -> bool {
        self.state
            .lists
            .fetches
            .iter()
            .any(|&node| self.may_start(node) && self.state.graph.nodes[node as usize].feeds_alu)
    }

    /// Schedules the fetches that are ready, as far as registers allow.
    pub(super) fn fetch_clauses(&mut self) {
        let mut ready = std::mem::take(&mut self.state.lists.fetches);
        ready.sort_unstable();
        let (mut registers, mut count) = (SmallVec::<[Shared; 8]>::new(), 0);
        ready.retain(|&node| {
            if !self.may_start(node) {
                return true;
            }
            let inst = self.state.graph.nodes[node as usize].inst;
            self.consume(inst);
            if !registers.iter_mut().any(|register| self.share(register, inst)) {
                registers.push(Shared::default());
                let placed = registers.last_mut().is_some_and(|register| self.share(register, inst));
                debug_assert!(placed, "the results of one fetch want one channel");
            }
            self.retire(node);
            count += 1;
            if count % FETCH_CLAUSE_LENGTH == 0 {
                self.fill(std::mem::take(&mut registers));
            }
            false
        });
        self.fill(registers);
        self.state.lists.fetches = ready;
        self.advance();
    }

    /// Finds the results of `inst` free channels of `register`. In an empty one they always fit: a result that cannot
    /// have its web's channel is copied by the allocator.
    fn share(&mut self, register: &mut Shared, inst: Inst) -> bool {
        let results = self.builder.func.results(inst);
        let used = |index: &usize| results[*index].as_value().is_some_and(|value| !self.state.pressure.is_dead(value));
        let wanted = |index: usize| results[index].as_value().and_then(|value| self.state.webs.channel(value));
        let mut order: SmallVec<[usize; 4]> = (0..results.len()).filter(used).collect();
        order.sort_by_key(|&index| wanted(index).is_none());
        let mut channels = register.channels;
        for index in order {
            let is_free = |channel: &Channel| channels[*channel as usize].is_none();
            let any = self
                .state
                .pressure
                .least_used(|channel| is_free(&channel))
                .filter(|_| wanted(index).is_none() || register.fetches.is_empty());
            let Some(channel) = wanted(index).filter(is_free).or(any) else { return false };
            channels[channel as usize] = Some((inst, index));
        }
        register.channels = channels;
        register.fetches.push(inst);
        for (holder, channel) in channels.into_iter().zip(Channel::ALL) {
            let result =
                holder.filter(|holder| holder.0 == inst).map(|(_, index)| self.builder.func.results(inst)[index]);
            result.and_then(Operand::as_value).into_iter().for_each(|value| self.define(value, channel));
        }
        true
    }

    /// Emits the fetches of one clause.
    fn fill(&mut self, mut registers: SmallVec<[Shared; 8]>) {
        // The last fetch can spoil no address, so a lone scalar needs no whole register there.
        let is_lone =
            |register: &Shared| register.fetches.len() == 1 && register.channels.iter().flatten().count() == 1;
        let lone = registers.iter().rposition(is_lone).map(|index| registers.remove(index));
        registers.iter().for_each(|register| self.fill_register(register));
        for (inst, index) in lone.iter().flat_map(|register| register.channels).flatten() {
            let swizzle = Swizzle::MASKED.with(0, self.component(inst, index));
            self.emit_fetch(inst, self.builder.func.results(inst)[index], Operand::ABSENT, swizzle);
        }
    }

    /// What the fetch's result at `index` receives.
    fn component(&self, inst: Inst, index: usize) -> Component {
        Swizzle::of(self.builder.func.sources(inst)[SWIZZLE]).0[index]
    }

    fn fill_register(&mut self, register: &Shared) {
        let parts = Channel::ALL.map(|channel| match register.channels[channel as usize] {
            Some((inst, index)) => self.builder.func.results(inst)[index],
            None => self.builder.func.new_value(in_channel(channel)),
        });
        let mut whole = Operand::ABSENT;
        for &inst in &register.fetches {
            let own = register.channels.map(|holder| holder.filter(|holder| holder.0 == inst));
            let swizzle =
                Swizzle(own.map(|own| own.map_or(Component::Masked, |(_, index)| self.component(inst, index))));
            let result = self.builder.func.new_value(tuple(4));
            self.emit_fetch(inst, if whole.is_absent() { result } else { result.tied(REST as u8) }, whole, swizzle);
            whole = result;
        }
        self.builder.emit(Opcode::SPLIT, &parts, &[whole]);
    }

    fn emit_fetch(&mut self, inst: Inst, result: Operand, rest: Operand, swizzle: Swizzle) {
        self.gather_data(inst);
        let mut sources: SmallVec<[Operand; 12]> = self.builder.func.sources(inst).into();
        (sources[REST], sources[SWIZZLE]) = (rest, swizzle.operand());
        self.builder.origin = self.builder.func.origin(inst);
        self.builder.emit(self.builder.func[inst].head(), &[result], &sources);
    }
}
