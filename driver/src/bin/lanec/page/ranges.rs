//! Where each value of machine code is live, for the page's pictures of pressure and assignment.

use lanec::ir::{EntityRef, Function, Operand, Stage, Table, Value, analysis::Liveness};

/// A value, its bank, its size and its first register or -1; then the first line on which it is live, and the last.
pub type Range = [i64; 6];

/// The ranges of all values, over lines that are counted through the whole function. It is empty unless `func` is
/// machine code in SSA form.
pub fn of(func: &Function) -> Vec<Range> {
    let mut liveness = Liveness::default();
    if !matches!(func.stage, Stage::Selected | Stage::Allocated) || liveness.compute(func).is_err() {
        return Vec::new();
    }
    let mut sweep = Sweep { func, ranges: Vec::new(), latest: Table::filled(func.value_bound(), None) };
    let mut line = 0;
    for block in func.blocks() {
        liveness.live_in(block).iter().for_each(|&value| sweep.enter(func.operand(value), line));
        for (index, inst) in func[block].phis_and_insts().enumerate() {
            if index >= func[block].phis.len() {
                func.source_values(inst).for_each(|value| sweep.extend(value, line));
            }
            func.results(inst).iter().for_each(|&result| sweep.enter(result, line));
            line += 1;
        }
        liveness.live_out(block).iter().for_each(|&value| sweep.extend(value, line));
    }
    sweep.ranges
}

struct Sweep<'a> {
    func: &'a Function,
    ranges: Vec<Range>,
    /// The index of each value's last range.
    latest: Table<Value, Option<usize>>,
}

impl Sweep<'_> {
    /// Starts a range, unless one reaches this line already. A value keeps the register that defined it.
    fn enter(&mut self, operand: Operand, line: i64) {
        let (Some(value), Some(class)) = (operand.as_value(), self.func.isa.class(operand.ty())) else { return };
        let register = match self.latest[value].map(|index| self.ranges[index]) {
            Some([.., end]) if end == line => return,
            Some([_, _, _, register, ..]) => register,
            None => operand.reg().filter(|_| self.func.stage == Stage::Allocated).map_or(-1, |reg| reg.unit().into()),
        };
        self.latest[value] = Some(self.ranges.len());
        self.ranges.push([value.index() as i64, class.bank.0.into(), class.size.into(), register, line, line]);
    }

    fn extend(&mut self, value: Value, line: i64) {
        if let Some([.., end]) = self.latest[value].map(|index| &mut self.ranges[index]) {
            *end = line;
        }
    }
}
