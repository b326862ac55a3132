//! Vectors, in runs of lanes that the target has or lane by lane.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, Shape, WORD, run_type},
};
use lanec_ir::{Access, AccessId, Flags, Head, IntPredicate, Opcode, Operand, Type};
use smallvec::{SmallVec, smallvec};

impl Lowering<'_> {
    /// Each lane of `vector`.
    pub fn lanes(&mut self, vector: Operand) -> Operands {
        self.runs(vector, 1)
    }

    /// `vector` in runs of `length` lanes; the last may be shorter.
    fn runs(&mut self, vector: Operand, length: u32) -> Operands {
        let ty = vector.ty();
        let types = (0..ty.lanes()).step_by(length as usize).map(|start| run_type(ty, length.min(ty.lanes() - start)));
        match self.shape(ty) {
            _ if !vector.is_value() => types.map(|run| vector.with_ty(run)).collect(),
            _ if length == ty.lanes() && length > 1 => smallvec![vector],
            Shape::Runs(own) if own == length => self.parts(vector),
            Shape::Runs(own) if own.is_multiple_of(length) => {
                let mut runs = Operands::new();
                for part in self.parts(vector) {
                    runs.extend(if part.ty().is_vector() { self.runs(part, length) } else { smallvec![part] });
                }
                runs
            }
            Shape::Legal
                if length == 1 || self.is_one_value(ty.vector(length)) && ty.lanes().is_multiple_of(length) =>
            {
                if let Some((Opcode::SPLAT, &[lane])) = self.made_by(vector).filter(|_| length == 1) {
                    return smallvec![self.import(lane, false); ty.lanes() as usize];
                }
                self.split(vector, run_type(ty, length)).into_iter().map(|run| self.import(run, false)).collect()
            }
            Shape::Promoted(_) if length == 1 => {
                let held = self.extended(vector, Extension::Any);
                self.lanes(held).into_iter().map(|lane| self.resize(lane, ty.lane(), Extension::Any)).collect()
            }
            _ => {
                let lanes = self.lanes(vector);
                lanes.chunks(length as usize).zip(types).map(|(lanes, run)| self.join_runs(run, lanes)).collect()
            }
        }
    }

    /// Whether one legal vector holds all of `ty`.
    fn is_one_value(&self, ty: Type) -> bool {
        ty.is_vector() && matches!(self.shape(ty), Shape::Legal | Shape::Promoted(_))
    }

    /// The vector, or the single lane, of type `ty` that is made of `runs`.
    pub fn join_runs(&mut self, ty: Type, runs: &[Operand]) -> Operand {
        let (first, length) = (runs[0], runs[0].ty().lanes());
        match self.shape(ty) {
            _ if first.ty() == ty => first,
            Shape::Runs(own) if own.is_multiple_of(length) => {
                let groups = runs.chunks((own / length) as usize).zip(self.part_types(ty));
                let parts: Operands = groups.map(|(runs, part)| self.join_runs(part, runs)).collect();
                self.compose(ty, &parts)
            }
            Shape::Legal
                if runs.iter().all(|run| run.ty() == first.ty()) && (length == 1 || self.is_one_value(first.ty())) =>
            {
                let runs: Operands = runs.iter().map(|&run| self.export(run)).collect();
                self.build(ty, &runs)
            }
            Shape::Promoted(wide) if length == 1 => {
                let lanes: Operands = runs.iter().map(|&lane| self.resize(lane, wide.lane(), Extension::Any)).collect();
                let held = self.join_runs(wide, &lanes);
                self.narrowed(ty, held, Extension::Any)
            }
            _ => {
                let mut lanes = Operands::new();
                for &run in runs {
                    lanes.extend(if run.ty().is_vector() { self.lanes(run) } else { smallvec![run] });
                }
                self.join_runs(ty, &lanes)
            }
        }
    }

    /// Whether the code for scalars can take these vectors as they are, and give vector operations.
    pub fn works_on_whole_vectors(&self, opcode: Opcode, types: &[Type], sources: &[Operand]) -> bool {
        use Opcode as O;
        let (from, to) = (sources[0].ty(), types[0]);
        if !self.is_one_value(from) || !self.is_one_value(to) {
            return false;
        }
        let is_promoted = |ty| !self.rules.is_legal(ty);
        let has = |opcode| self.rules.is_native(opcode, from);
        match opcode {
            O::ZEXT | O::SEXT => is_promoted(from) || is_promoted(to) || from.lane() == Type::I1,
            O::TRUNC => is_promoted(from) || is_promoted(to) || to.lane() == Type::I1,
            O::UITOFP | O::SITOFP => is_promoted(from),
            O::FPTOUI | O::FPTOSI => is_promoted(to) && from.lane() == Type::F32,
            O::ADD | O::SUB | O::MUL | O::AND | O::OR | O::XOR | O::SHL | O::LSHR | O::ASHR | O::ICMP => {
                is_promoted(from)
            }
            O::UADD_SAT | O::USUB_SAT | O::SADD_SAT | O::SSUB_SAT | O::CTLZ | O::BSWAP => is_promoted(from),
            O::SMIN | O::SMAX | O::UMIN | O::UMAX => is_promoted(from),
            O::ABS => is_promoted(from) || has(O::SMAX) && has(O::SUB),
            O::FSHL | O::FSHR => sources[2].is_const() && (is_promoted(from) || has(O::SHL) && has(O::OR)),
            O::FMULADD => has(O::FMA) || has(O::FMUL) && has(O::FADD),
            O::UDIV | O::SDIV | O::UREM | O::SREM => {
                let has_parts = [O::UMULH, O::SMULH, O::MUL, O::SUB, O::LSHR, O::ASHR, O::ICMP].into_iter().all(has);
                sources[1].is_const() && !self.smallest && has_parts
            }
            O::FSUB => has(O::FADD) && has(O::FNEG),
            _ => false,
        }
    }

    /// The longest runs into which all of `types` fall, and that are shorter than they are.
    fn common_run(&self, types: impl Iterator<Item = Type>) -> u32 {
        let length = |ty| if let Shape::Runs(length) = self.shape(ty) { Some(length) } else { None };
        types.filter_map(length).min().unwrap_or(1)
    }

    /// An operation that treats each lane alone. Its scalar sources go to all lanes.
    pub fn lanewise(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        let lanes = types[0].lanes();
        let length = self.common_run(types.iter().copied().chain(sources.iter().map(|source| source.ty())));
        let in_runs =
            |&source: &Operand| if source.ty().is_vector() { self.runs(source, length) } else { Operands::new() };
        let columns: SmallVec<[Operands; 3]> = sources.iter().map(in_runs).collect();
        let mut results: SmallVec<[Operands; 2]> = smallvec![Operands::new(); types.len()];
        for (index, start) in (0..lanes).step_by(length as usize).enumerate() {
            let pick = |(column, &source): (&Operands, &Operand)| column.get(index).copied().unwrap_or(source);
            let run_sources: Operands = columns.iter().zip(sources).map(pick).collect();
            let run_types: SmallVec<[Type; 2]> =
                types.iter().map(|&ty| run_type(ty, length.min(lanes - start))).collect();
            let run_results = self.lower(head, &run_types, &run_sources);
            results.iter_mut().zip(run_results).for_each(|(column, result)| column.push(result));
        }
        types.iter().zip(results).map(|(&ty, runs)| self.join_runs(ty, &runs)).collect()
    }

    /// An operation that moves or combines lanes, or accesses memory for some of them.
    pub fn across_lanes(&mut self, head: Head, ty: Type, sources: &[Operand]) -> Operands {
        smallvec![match head.opcode {
            Opcode::SPLAT => self.splat(ty, sources[0]),
            Opcode::EXTRACT_LANE => self.extract_lane(sources[0], sources[1]),
            Opcode::INSERT_LANE => self.insert_lane(sources[0], sources[1], sources[2]),
            Opcode::SHUFFLE => self.shuffle(ty, sources),
            Opcode::ACTIVE_LANE_MASK => self.active_lanes(ty, sources[0], sources[1]),
            Opcode::REDUCE => self.reduce(head, sources[0]),
            Opcode::REDUCE_IN_ORDER => {
                let combine = combiner(head);
                let terms = match head.flags.contains(Flags::REASSOC) {
                    true => smallvec![self.op(Head { opcode: Opcode::REDUCE, ..head }, ty, &sources[1..])],
                    false => self.lanes(sources[1]),
                };
                terms.into_iter().fold(sources[0], |total, term| self.binary(combine, total, term))
            }
            _ => return self.masked_access(head, sources),
        }]
    }

    fn splat(&mut self, ty: Type, lane: Operand) -> Operand {
        match self.shape(ty) {
            _ if !ty.is_vector() || lane.is_const() || lane.is_undef() => lane.with_ty(ty),
            Shape::Legal => self.join_runs(ty, &Operands::from_elem(lane, ty.lanes() as usize)),
            Shape::Promoted(wide) => {
                let extension = self.common_extension(&[lane]);
                let lane = self.resize(lane, wide.lane(), extension);
                let held = self.op(Opcode::SPLAT, wide, &[lane]);
                self.narrowed(ty, held, extension)
            }
            _ => {
                let parts: Operands = self.part_types(ty).map(|part| self.cast(Opcode::SPLAT, part, lane)).collect();
                self.compose(ty, &parts)
            }
        }
    }

    fn extract_lane(&mut self, vector: Operand, index: Operand) -> Operand {
        let ty = vector.ty();
        match (index.as_const(), self.shape(ty)) {
            (Some(at), _) if at >= ty.lanes().into() => Operand::undef(ty.lane()),
            (Some(at), Shape::Runs(length)) => {
                let run = self.part(vector, at as usize / length as usize);
                let within = Operand::i32(at as i32 % length as i32);
                if run.ty().is_vector() { self.op(Opcode::EXTRACT_LANE, ty.lane(), &[run, within]) } else { run }
            }
            (Some(at), _) => self.lanes(vector)[at as usize],
            (None, _) if matches!(ty.lane_bits(), 8 | 16) && ty.bits() >= WORD => self.shift_out_lane(vector, index),
            (None, _) => {
                let (lanes, (base, step)) = (self.lanes(vector), self.base_and_step(index));
                self.choose(&lanes, base, 0, step)
            }
        }
    }

    /// Picks the word, or the double word, that holds a narrow lane, and shifts the lane down.
    fn shift_out_lane(&mut self, vector: Operand, index: Operand) -> Operand {
        let (ty, lane_bits) = (vector.ty(), vector.ty().lane_bits());
        let has_doubles = self.rules.is_legal(Type::I64) && self.rules.is_native(Opcode::LSHR, Type::I64);
        let unit = if has_doubles && ty.bits() > WORD { Type::I64 } else { Type::I32 };
        let (per_unit, padding) = (unit.bits() / lane_bits, Operand::int(unit, 0));
        let units = self.regroup(&[vector, padding], &vec![unit; ty.lanes().div_ceil(per_unit) as usize]);
        let within = if units.len() > 1 { self.and(index, per_unit - 1) } else { index };
        let (chosen, count) = (self.choose(&units, index, per_unit.ilog2(), 0), self.shl(within, lane_bits.ilog2()));
        let lowered = self.lshr(chosen, count);
        self.regroup(&[lowered], &[ty.lane()])[0]
    }

    /// The option `step` places after the one that `index` numbers, from its bit `lowest` up. Each bit halves the
    /// choice. The highest goes first, so that choices a few steps apart share most of their selects.
    fn choose(&mut self, options: &[Operand], index: Operand, lowest: u32, step: i64) -> Operand {
        let count = options.len().next_power_of_two();
        let option = |place: usize| options.get(place.wrapping_add(step as usize) % count).copied();
        let mut left: SmallVec<[Option<Operand>; 16]> = (0..count).map(option).collect();
        for bit in (0..count.ilog2()).rev() {
            let masked = self.and(index, 1 << (lowest + bit));
            let (is_set, (low, high)) = (self.icmp(IntPredicate::Ne, masked, 0), left.split_at(1 << bit));
            let either = |(&low, &high): (&Option<Operand>, &Option<Operand>)| {
                high.zip(low).map(|(high, low)| self.select(is_set, high, low)).or(low).or(high)
            };
            left = low.iter().zip(high).map(either).collect();
        }
        left[0].expect("there is an option")
    }

    fn insert_lane(&mut self, vector: Operand, lane: Operand, index: Operand) -> Operand {
        let ty = vector.ty();
        if let (Some(at), Shape::Runs(length)) = (index.as_const(), self.shape(ty)) {
            let (mut parts, within) = (self.parts(vector), Operand::int(Type::I32, (at % u64::from(length)) as i64));
            if let Some(run) = parts.get_mut((at / u64::from(length)) as usize) {
                *run = if run.ty().is_vector() { self.ternary(Opcode::INSERT_LANE, *run, lane, within) } else { lane };
            }
            return self.compose(ty, &parts);
        }
        let (mut lanes, (base, step)) = (self.lanes(vector), self.base_and_step(index));
        // The vector is poison unless the index that made it was in range, so a lane near an end may be out of reach.
        let earlier = self.last_insert.filter(|&(made, _)| made == vector).map(|(_, index)| self.base_and_step(index));
        let distance = earlier.filter(|earlier| earlier.0 == base).map_or(0, |earlier| step.wrapping_sub(earlier.1));
        for (at, old) in (0i64..).zip(&mut lanes).filter(|(at, _)| (at.wrapping_sub(distance) as u32) < ty.lanes()) {
            let is_here = self.icmp(IntPredicate::Eq, base, at.wrapping_sub(step));
            *old = self.select(is_here, lane, *old);
        }
        let changed = self.join_runs(ty, &lanes);
        // A legal vector may be one that something else made too.
        self.last_insert = (changed.is_value() && matches!(self.shape(ty), Shape::Runs(_))).then_some((changed, index));
        changed
    }

    /// `index` less a constant, and that constant. Accesses to neighbouring lanes then share their comparisons.
    fn base_and_step(&mut self, index: Operand) -> (Operand, i64) {
        let whole = if let Some((Opcode::TRUNC, &[wide])) = self.made_by(index) { wide } else { index };
        if index.ty() != Type::I32 || !self.rules.is_legal(whole.ty()) {
            return (index, 0);
        }
        let sum = if let Some((Opcode::ADD, &[base, step])) = self.made_by(whole) {
            Some(base).zip(step.as_signed())
        } else {
            None
        };
        let (base, step) = sum.unwrap_or((whole, 0));
        (self.resize(base, Type::I32, Extension::Any), step)
    }

    fn shuffle(&mut self, ty: Type, sources: &[Operand]) -> Operand {
        let (from, indices) = (sources[0].ty(), &sources[2..]);
        let length = match (self.shape(ty), self.shape(from)) {
            (Shape::Runs(length), _) => length,
            _ => ty.lanes(),
        };
        let mut runs = Operands::new();
        if length > 1 && from.lanes().is_multiple_of(length) && self.is_one_value(ty.vector(length)) {
            runs = self.runs(sources[0], length);
            runs.extend(self.runs(sources[1], length));
        }
        let (mut lanes, is_whole) = (Operands::new(), ty == from && length == ty.lanes());
        let part = |indices: &[Operand]| {
            if let Some(run) = self.shuffle_runs(&runs, indices, is_whole) {
                return run;
            }
            if lanes.is_empty() {
                lanes = self.lanes(sources[0]);
                lanes.extend(self.lanes(sources[1]));
            }
            let pick = |index: &Operand| index.as_const().map_or(Operand::undef(ty.lane()), |at| lanes[at as usize]);
            let picked: Operands = indices.iter().map(pick).collect();
            self.join_runs(run_type(ty, indices.len() as u32), &picked)
        };
        let parts: Operands = indices.chunks(length as usize).map(part).collect();
        self.join_runs(ty, &parts)
    }

    /// One run of a shuffle's result, if it is one of `runs` or a smaller shuffle of two of them.
    fn shuffle_runs(&mut self, runs: &[Operand], indices: &[Operand], is_whole: bool) -> Option<Operand> {
        let (ty, length) = (runs.first()?.ty(), indices.len() as u64);
        let mut used = indices.iter().filter_map(|index| index.as_const()).map(|at| at / length);
        let first = used.next().filter(|_| u64::from(ty.lanes()) == length)?;
        let second = used.find(|&run| run != first).unwrap_or(first);
        let is_in_place =
            |(lane, index): (u64, &Operand)| index.as_const().is_none_or(|at| at == first * length + lane);
        if (0..).zip(indices).all(is_in_place) {
            return Some(runs[first as usize]);
        } else if is_whole || used.any(|run| run != first && run != second) {
            return None;
        }
        let within =
            |at: u64| Operand::constant(Type::I32, at % length + if at / length == first { 0 } else { length });
        let mut sources: Operands = smallvec![runs[first as usize], runs[second as usize]];
        sources.extend(indices.iter().map(|&index| index.as_const().map_or(index, within)));
        Some(self.op(Opcode::SHUFFLE, ty, &sources))
    }

    fn active_lanes(&mut self, ty: Type, base: Operand, end: Operand) -> Operand {
        let mut left = self.binary(Opcode::USUB_SAT, end, base);
        if left.ty().bits() < WORD {
            left = self.resize(left, Type::I32, Extension::Zero);
        }
        let lanes: Operands = (0..ty.lanes()).map(|lane| self.icmp(IntPredicate::Ugt, left, lane)).collect();
        self.join_runs(ty, &lanes)
    }

    /// Combines whole runs while there are several, then lanes, each as a balanced tree.
    fn reduce(&mut self, head: Head, vector: Operand) -> Operand {
        let (ty, combine) = (vector.ty(), combiner(head));
        let length = self.common_run([ty].into_iter());
        let mut terms = self.runs(vector, if ty.lanes().is_multiple_of(length) { length } else { 1 });
        while terms.len() > 1 {
            let (lower, upper) = terms.split_at(terms.len().div_ceil(2));
            let pair =
                |(at, &term): (usize, &Operand)| upper.get(at).map_or(term, |&other| self.binary(combine, term, other));
            terms = lower.iter().enumerate().map(pair).collect();
        }
        if terms[0].ty().is_vector() { self.op(head, ty.lane(), &terms) } else { terms[0] }
    }

    /// A masked load or store, a gather or a scatter: in runs if the target has them, else with a branch per lane.
    fn masked_access(&mut self, head: Head, sources: &[Operand]) -> Operands {
        let loads = matches!(head.opcode, Opcode::MASKED_LOAD | Opcode::GATHER);
        let (mask, data) = if loads { (sources[1], sources[2]) } else { (sources[2], sources[1]) };
        let (ty, address, access) = (data.ty(), sources[0], self.func[AccessId::from_u32(head.aux)]);
        if !ty.lane_bits().is_multiple_of(8) && !address.ty().is_vector() {
            return smallvec![self.refuse_operation(head.opcode, ty, ty)];
        }
        let length = self.common_run([ty].into_iter());
        let addresses = if address.ty().is_vector() { self.runs(address, length) } else { Operands::new() };
        let (masks, mut runs) = (self.runs(mask, length), self.runs(data, length));
        for (index, (run, mask)) in runs.iter_mut().zip(masks).enumerate() {
            let (offset, size) = (index as u32 * length * ty.lane().bytes(), run.ty().bytes());
            let (address, access) = match addresses.get(index) {
                Some(&own) if own.ty().is_vector() => (own, access),
                Some(&own) => (own, Access { size, offset: None, ..access }),
                None => (self.builder().offset_address(address, offset), access.piece(offset, size)),
            };
            let data = *run;
            if data.ty().is_vector() {
                let head = self.builder().accessing(head, access);
                match loads {
                    true => *run = self.op(head, data.ty(), &[address, mask, data]),
                    false => drop(self.lower(head, &[], &[address, data, mask])),
                }
            } else if loads {
                *run =
                    self.either(mask, |this| smallvec![this.load(data.ty(), address, access)], |_| smallvec![data])[0];
            } else {
                self.when(mask, |this| this.store(address, data, access));
            }
        }
        if loads { smallvec![self.join_runs(ty, &runs)] } else { Operands::new() }
    }
}

/// The operation with which a reduction combines two lanes.
fn combiner(reduction: Head) -> Head {
    Opcode::from_index(reduction.aux as usize).with_flags(reduction.flags)
}
