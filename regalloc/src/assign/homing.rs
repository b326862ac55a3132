//! Sending values home before a branch.
//!
//! A value that is not where the plan wants it, such as a parameter that lives across a call, moves only
//! when it must, so a path that leaves early pays nothing. But one move before a branch beats one in each arm.

use super::Walk;
use crate::{edges, file::ClassInfo};
use lanec_ir::{Block, Graph, Opcode, Operand, Value};
use smallvec::SmallVec;
use std::ops::Range;

impl Walk<'_> {
    /// The index in the block before which values go home: ahead of the test that its branch reads, if any.
    pub(super) fn homing_index(&self) -> usize {
        let (insts, end) = (&self.func[self.block].insts, self.func.terminators_start(self.block));
        let reads_last = |source: &Operand| end > 1 && self.func.producer(*source) == Some(insts[end - 1]);
        end - usize::from(self.func.sources(insts[end]).iter().any(reads_last))
    }

    pub(super) fn send_home(&mut self) {
        let (mut results, mut sources) = (SmallVec::<[Operand; 4]>::new(), SmallVec::<[Operand; 4]>::new());
        let is_live_out = |&value: &Value| self.survey.liveness.is_live_out(self.block, value);
        let away: SmallVec<[Value; 8]> =
            self.state.occupancy.strays().map(|stray| stray.0).filter(is_live_out).collect();
        for value in away {
            let (ty, start) = (self.func.value_type(value), self.state.occupancy.start(value));
            let class = self.survey.file.class(ty);
            let home = self.state.plan.home(value).filter(|&home| self.state.occupancy.is_free(class, home));
            if let Some(home) = home.filter(|_| self.moves_in_several_places(value, class, start)) {
                self.state.occupancy.relocate(value, class, home);
                results.push(Operand::register(ty, class.reg(home)));
                sources.push(Operand::register(ty, class.reg(start)));
            }
        }
        if !results.is_empty() {
            let origin = self.func.origin(self.func[self.block].insts[self.index]);
            let copy = self.func.new_inst(Opcode::PARALLEL_COPY, &results, &sources, origin);
            self.state.additions.push((self.block, self.index, copy));
        }
    }

    /// Whether `value` will have to leave `start` after more than one of the block's edges, or on a critical one.
    fn moves_in_several_places(&self, value: Value, class: &ClassInfo, start: u16) -> bool {
        let (func, survey) = (&*self.func, self.survey);
        let graph = survey.file.banks[class.bank].graph;
        if graph == Graph::Logical && self.index > edges::bottom(func, self.target, graph, self.block) {
            return false;
        }
        let is_pushed_out = |next: Block| {
            let Range { start: from, end } = match survey.liveness.is_live_out(next, value) {
                true => self.position..survey.position_count(),
                false => survey.positions(next),
            };
            let spans =
                survey.spans(value).map(|span| span.start.max(from)..span.end.min(end)).filter(|span| !span.is_empty());
            self.state.plan.booked(class, spans).contains(start)
        };
        let places = func.succs_in(graph, self.block).iter().map(|edge| match func.preds_in(graph, edge.block).len() {
            _ if !survey.liveness.is_live_in(edge.block, value) => 0,
            1 => usize::from(is_pushed_out(edge.block)),
            _ => 2 * usize::from(is_pushed_out(edge.block)),
        });
        places.scan(0, |sum, count| Some(*sum + count).inspect(|&total| *sum = total)).any(|sum| sum > 1)
    }
}
