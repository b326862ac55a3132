//! Loops over arrays, a vector at a time, as vectorisers and people write them.

use super::{kernel::Generator, memory::access, values::INTEGER_COMBINERS};
use crate::{Flags, Inst, IntPredicate, Opcode, Operand, Type};
use std::mem;

const VECTOR_BITS: u32 = 128;
/// No loop takes more turns, its remainder among them.
const MOST_TURNS: u32 = 4;
const ARRAY_BYTES: u32 = MOST_TURNS * VECTOR_BITS / u8::BITS;

/// How a loop deals with a length that is no multiple of its lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Each turn is masked, and the index runs from 0 to the length rounded up.
    Rounded,
    /// Each turn is masked, and the index runs from any vector until it passes the length.
    Bounded,
    /// Each turn is masked by a count of the elements that are left.
    Counted,
    /// Whole vectors, and then one masked turn.
    WithRemainder,
}

/// What one turn of a loop works on.
#[derive(Clone, Copy)]
struct Turn {
    ty: Type,
    /// The array that it writes.
    output: Operand,
    /// The first of its elements.
    index: Operand,
    mask: Option<Operand>,
}

/// What a turn leaves for the next: a sum of all elements, and a value for each lane.
type Carried = [Operand; 2];

impl Generator<'_, '_, '_> {
    pub fn vector_loop(&mut self) {
        let lane = self.choices.among(&[Type::I32, Type::I16, Type::I8, Type::I32, Type::I16, Type::F32, Type::F16]);
        let ty = lane.vector(VECTOR_BITS / lane.bits());
        let shape = self.choices.among(&[Shape::Rounded, Shape::Bounded, Shape::Counted, Shape::WithRemainder]);
        let (length, output) = (self.length(ty.lanes()), self.reserve_output(ARRAY_BYTES).0);
        for _ in 0..self.choices.among(&[0, 1, 3, 9]) {
            let held = self.load_input(ty);
            self.offer(held);
        }
        let carried = [self.value(Type::I32), self.value(ty)];
        let (outer, palette) = (mem::take(&mut self.unread), mem::replace(&mut self.choices.palette, vec![ty]));
        let (turn, decisions) = (Turn { ty, output, index: Operand::i32(0), mask: None }, self.choices.rest());
        let (index, mut carried) = self.turns(shape, length, turn, carried);
        if shape == Shape::WithRemainder {
            self.choices.rewind(decisions);
            carried = self.remainder(length, Turn { index, ..turn }, carried);
        }
        (self.unread, self.choices.palette) = (outer, palette);
        carried.into_iter().for_each(|value| self.offer(value));
    }

    /// From 0 to three vectors and one element. It comes from the last parameter, of which the compiler knows nothing.
    fn length(&mut self, lanes: u32) -> Operand {
        let below_six = *self.builder.func.params().last().expect("a kernel has parameters");
        let halves = self.builder.binary_imm(Opcode::MUL, below_six, (lanes / 2).into());
        self.builder.binary_imm(Opcode::ADD, halves, self.choices.below(lanes / 2 + 2).into())
    }

    fn lane_mask(&mut self, ty: Type, first: Operand, end: Operand) -> Operand {
        self.builder.op(Opcode::ACTIVE_LANE_MASK, ty.with_lane(Type::I1), &[first, end])
    }

    /// Runs `body` if `condition` holds, and gives what it makes or else `otherwise`.
    fn guarded<const N: usize>(
        &mut self,
        condition: Operand,
        otherwise: [Operand; N],
        body: impl FnOnce(&mut Self) -> [Operand; N],
    ) -> [Operand; N] {
        let (inside, after, pool) = (self.builder.func.new_block(), self.builder.func.new_block(), self.pool.clone());
        let phis = otherwise.map(|value| self.builder.phi(after, value.ty()));
        self.builder.branch(condition, inside, after);
        self.feed(after, &phis, otherwise.to_vec());
        self.builder.block = inside;
        let made = body(self);
        self.builder.jump(after);
        self.feed(after, &phis, made.to_vec());
        (self.builder.block, self.pool) = (after, pool);
        self.results(phis)
    }

    fn results<const N: usize>(&self, phis: [Inst; N]) -> [Operand; N] {
        phis.map(|phi| self.builder.func.result(phi))
    }

    /// The loop itself. Gives the index at which it stops, and what its last turn leaves.
    fn turns(&mut self, shape: Shape, length: Operand, turn: Turn, carried: Carried) -> (Operand, Carried) {
        let (lanes, zero) = (i64::from(turn.ty.lanes()), Operand::i32(0));
        let raised = self.builder.binary_imm(Opcode::ADD, length, if shape == Shape::Rounded { lanes - 1 } else { 0 });
        let rounded = self.builder.binary_imm(Opcode::AND, raised, -lanes);
        let first = Operand::int(Type::I32, if shape == Shape::Bounded && self.choices.one_in(2) { lanes } else { 0 });
        let enters = match shape {
            Shape::Rounded => self.builder.icmp(IntPredicate::Ne, length, zero),
            Shape::Bounded => self.builder.icmp(IntPredicate::Ult, first, length),
            Shape::Counted => self.builder.icmp(IntPredicate::Sgt, length, zero),
            Shape::WithRemainder => self.builder.icmp(IntPredicate::Ne, rounded, zero),
        };
        let [index, sum, kept] = self.guarded(enters, [first, carried[0], carried[1]], |this| {
            let (header, exit) = (this.builder.func.new_block(), this.builder.func.new_block());
            let initial = [first, length, carried[0], carried[1]];
            let phis = initial.map(|value| this.builder.phi(header, value.ty()));
            this.builder.jump(header);
            this.feed(header, &phis, initial.to_vec());
            this.builder.block = header;
            let [index, left, sum, kept] = this.results(phis);
            let mask = match shape {
                Shape::Rounded | Shape::Bounded => Some(this.lane_mask(turn.ty, index, length)),
                Shape::Counted => Some(this.lane_mask(turn.ty, zero, left)),
                Shape::WithRemainder => None,
            };
            let [sum, kept] = this.turn(Turn { index, mask, ..turn }, [sum, kept]);
            let next = this.builder.binary_imm(Opcode::ADD.with_flags(Flags::NUW), index, lanes);
            let fewer = this.builder.binary_imm(Opcode::ADD.with_flags(Flags::NSW), left, -lanes);
            let goes_on = match shape {
                Shape::Rounded | Shape::WithRemainder => this.builder.icmp(IntPredicate::Ne, next, rounded),
                Shape::Bounded => this.builder.icmp(IntPredicate::Ult, next, length),
                Shape::Counted => this.builder.icmp(IntPredicate::Sgt, left, Operand::int(Type::I32, lanes)),
            };
            this.builder.branch(goes_on, header, exit);
            this.feed(header, &phis, vec![next, fewer, sum, kept]);
            this.builder.block = exit;
            [next, sum, kept]
        });
        (index, [sum, kept])
    }

    fn remainder(&mut self, length: Operand, turn: Turn, carried: Carried) -> Carried {
        let rest = self.builder.binary_imm(Opcode::AND, length, (turn.ty.lanes() - 1).into());
        let has_rest = self.builder.icmp(IntPredicate::Ne, rest, Operand::i32(0));
        self.guarded(has_rest, carried, |this| {
            let mask = Some(this.lane_mask(turn.ty, Operand::i32(0), rest));
            this.turn(Turn { mask, ..turn }, carried)
        })
    }

    /// The body. Its decisions do not depend on the mask, so that a remainder can repeat them.
    fn turn(&mut self, turn: Turn, [sum, kept]: Carried) -> Carried {
        for _ in 0..2 {
            let loaded = self.load_elements(turn);
            self.pool.push(loaded);
        }
        for _ in 0..self.choices.among(&[1, 0, 2, 4, 16]) {
            let is_int = turn.ty.is_int();
            match self.choices.below(16) {
                0..6 => self.plain_operation(turn.ty),
                6..9 => self.idiom(),
                9 => self.lanewise_operation(),
                10 => self.vector_operation(),
                11 => self.store_elements(turn),
                12 if is_int => self.gather(turn),
                13 | 14 if is_int => self.widened_operation(turn.ty),
                _ => {
                    let scalar = self.value(turn.ty.lane());
                    let splat = self.builder.op(Opcode::SPLAT, turn.ty, &[scalar]);
                    self.pool.push(splat);
                }
            }
        }
        self.store_elements(turn);
        let sum = if turn.ty.is_int() && self.choices.one_in(2) { self.summed(turn, sum) } else { sum };
        [sum, if self.choices.one_in(2) { self.accumulated(turn, kept) } else { kept }]
    }

    /// One of the latest vectors of the turn.
    fn vector(&mut self, ty: Type) -> Operand {
        let reach = self.choices.among(&[1, 2, 3, 12]);
        let latest = self.pool.iter().rev().copied().filter(|value| value.ty() == ty).take(reach);
        self.choices.among(&latest.collect::<Vec<_>>())
    }

    fn plain_operation(&mut self, ty: Type) {
        use Opcode as O;
        let opcodes: &[Opcode] = match ty.is_float() {
            true => &[O::FADD, O::FMUL, O::FSUB],
            false => &[O::ADD, O::SUB, O::MUL, O::AND, O::XOR, O::SMIN, O::UMAX, O::SADD_SAT, O::USUB_SAT],
        };
        let (opcode, left, right) = (self.choices.among(opcodes), self.vector(ty), self.vector(ty));
        let result = self.builder.binary(opcode, left, right);
        self.pool.push(result);
    }

    fn resized(&mut self, value: Operand, ty: Type) -> Operand {
        let extension = self.choices.among(&[Opcode::ZEXT, Opcode::SEXT]);
        self.builder.cast(if ty.bits() < value.ty().bits() { Opcode::TRUNC } else { extension }, ty, value)
    }

    /// Fixed-point arithmetic, which is exact in twice the bits and then shifted back.
    fn widened_operation(&mut self, ty: Type) {
        let (bits, opcode) = (ty.lane_bits(), self.choices.among(&[Opcode::MUL, Opcode::ADD, Opcode::SUB]));
        let (wide, extension) = (ty.with_lane(Type::int(2 * bits)), self.choices.among(&[Opcode::SEXT, Opcode::ZEXT]));
        let [left, right] = [self.vector(ty), self.vector(ty)].map(|source| self.builder.cast(extension, wide, source));
        let (exact, any) = (self.builder.binary(opcode, left, right), self.choices.below(bits));
        let shifted =
            self.builder.binary_imm(Opcode::ASHR, exact, self.choices.among(&[1, bits, bits - 1, any]).into());
        let result = self.builder.cast(Opcode::TRUNC, ty, shifted);
        self.pool.push(result);
    }

    /// The type in memory of a vector of type `ty`, whose lanes may be narrower there.
    fn stored_type(&mut self, ty: Type) -> Type {
        let narrow = ty.with_lane(self.choices.among(&[Type::I8, Type::I16]));
        if ty.is_int() && narrow.bits() < ty.bits() && self.choices.one_in(3) { narrow } else { ty }
    }

    fn load_elements(&mut self, turn: Turn) -> Operand {
        let (ty, input) = (self.stored_type(turn.ty), self.builder.func.params()[0]);
        let array = self.builder.offset_address(input, self.choices.below(4) * ARRAY_BYTES);
        let array = if self.choices.one_in(6) { turn.output } else { array };
        let address = self.element(array, turn.index, ty.lane().bytes());
        let (access, inactive) = (access(address, ty.bytes(), ty.lane().bytes()), self.inactive(ty));
        let loaded = match turn.mask {
            Some(mask) => {
                let head = self.builder.accessing(Opcode::MASKED_LOAD, access);
                self.builder.op(head, ty, &[address, mask, inactive])
            }
            None => self.builder.load(ty, address, access),
        };
        let tamed = self.tamed(loaded);
        self.resized(tamed, turn.ty)
    }

    /// What a load gives in the lanes that are off.
    fn inactive(&mut self, ty: Type) -> Operand {
        if self.choices.one_in(8) { self.choices.constant(ty) } else { Operand::constant(ty, 0) }
    }

    fn gather(&mut self, turn: Turn) {
        const ELEMENTS: u32 = 32;
        let (ty, input, any) = (self.stored_type(turn.ty), self.builder.func.params()[0], self.vector(turn.ty));
        let (indices, size) = (self.index_below(any, ELEMENTS), ty.lane().bytes());
        let start = self.builder.op(Opcode::SPLAT, input.ty().vector(ty.lanes()), &[input]);
        let addresses = self.element(start, indices, size);
        let mask = turn.mask.unwrap_or(Operand::constant(ty.with_lane(Type::I1), 1));
        let (head, inactive) = (self.builder.accessing(Opcode::GATHER, access(input, 0, size)), self.inactive(ty));
        let loaded = self.builder.op(head, ty, &[addresses, mask, inactive]);
        let result = self.resized(loaded, turn.ty);
        self.pool.push(result);
    }

    fn store_elements(&mut self, turn: Turn) {
        let (ty, value) = (self.stored_type(turn.ty), self.vector(turn.ty));
        let (settled, address) = (self.settled(value), self.element(turn.output, turn.index, ty.lane().bytes()));
        let (value, access) = (self.resized(settled, ty), access(address, ty.bytes(), ty.lane().bytes()));
        let condition = (ty.is_int() && self.choices.one_in(4)).then(|| {
            let (left, right) = (self.vector(turn.ty), self.vector(turn.ty));
            self.builder.icmp(self.choices.among(IntPredicate::ALL), left, right)
        });
        match turn.mask.into_iter().chain(condition).reduce(|mask, more| self.builder.binary(Opcode::AND, mask, more)) {
            Some(mask) => {
                let head = self.builder.accessing(Opcode::MASKED_STORE, access);
                self.builder.emit(head, &[], &[address, value, mask])
            }
            None => self.builder.store(address, value, access),
        };
    }

    /// Mostly `active` under the mask and `inactive` elsewhere; but sometimes the lanes that are off count too.
    fn under_mask(&mut self, turn: Turn, active: Operand, inactive: Operand) -> Operand {
        let is_heeded = !self.choices.one_in(6);
        turn.mask.filter(|_| is_heeded).map_or(active, |mask| self.builder.select(mask, active, inactive))
    }

    fn summed(&mut self, turn: Turn, sum: Operand) -> Operand {
        let (wide, narrow) = (turn.ty.with_lane(Type::I32), self.vector(turn.ty));
        let mut terms = self.resized(narrow, wide);
        if self.choices.one_in(2) {
            let other = self.vector(turn.ty);
            let factor = self.resized(other, wide);
            terms = self.builder.binary(Opcode::MUL, terms, factor);
        }
        let terms = self.under_mask(turn, terms, Operand::constant(wide, 0));
        let total = self.builder.op(Opcode::REDUCE.with_aux(Opcode::ADD.index() as u32), Type::I32, &[terms]);
        self.builder.binary(Opcode::ADD, sum, total)
    }

    fn accumulated(&mut self, turn: Turn, kept: Operand) -> Operand {
        let opcode = if turn.ty.is_float() { Opcode::FADD } else { self.choices.among(&INTEGER_COMBINERS) };
        let term = self.vector(turn.ty);
        let next = self.builder.binary(opcode, kept, term);
        self.under_mask(turn, next, kept)
    }
}
