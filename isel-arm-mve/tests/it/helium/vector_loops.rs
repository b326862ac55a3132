//! Random vector loops: with sums, extremes, gathers, values that outlive them, and more of those than registers.

use std::fmt::Write;

use super::arena::{ARRAYS, RESULTS, Random, Subject, check_on_board, seeds};
use crate::board::{Board, FloatAbi, assembly, options};

const INDEX_WIDTHS: [usize; 4] = [8, 16, 32, 64];

/// One turn of a loop, written once for whole vectors and again under a mask.
struct Turn<'a> {
    text: &'a mut String,
    random: Random,
    /// What its values' names start with.
    prefix: &'a str,
    lanes: usize,
    mask: Option<&'a str>,
    vectors: Vec<String>,
    /// Whether it is to need more registers than there are, and still allow tail predication.
    is_crowded: bool,
}

impl Turn<'_> {
    fn ty(&self, bits: usize) -> String {
        format!("<{} x i{bits}>", self.lanes)
    }

    fn bits(&self) -> usize {
        128 / self.lanes
    }

    fn define(&mut self, expression: String) -> String {
        let name = format!("%{}v{}", self.prefix, self.text.len());
        writeln!(self.text, "  {name} = {expression}").unwrap();
        name
    }

    fn resize(&mut self, value: String, from: usize, to: usize) -> String {
        let cast = if from > to { "trunc" } else { self.random.pick(&["zext", "sext"]) };
        if from == to { value } else { self.define(format!("{cast} {} {value} to {}", self.ty(from), self.ty(to))) }
    }

    fn address(&mut self, array: usize, bits: usize) -> String {
        self.define(format!("getelementptr i{bits}, ptr %array{array}, i32 %{}index", self.prefix))
    }

    fn load(&mut self, bits: usize) -> String {
        let array = self.random.below(2);
        let (address, ty, align) = (self.address(array, bits), self.ty(bits), bits / 8);
        self.define(match self.mask {
            Some(mask) => format!(
                "call {ty} @llvm.masked.load(ptr align {align} {address}, {} {mask}, {ty} zeroinitializer)",
                self.ty(1)
            ),
            None => format!("load {ty}, ptr {address}, align {align}"),
        })
    }

    fn gather(&mut self) -> String {
        let (width, bits, ty) = (self.random.pick(&INDEX_WIDTHS), self.bits(), self.ty(self.bits()));
        let loaded = self.load(width.min(32));
        let (loaded, narrow) = (self.resize(loaded, width.min(32), width), self.ty(width));
        // An index is signed, unless it is extended with zeros first.
        let (indices, index_type) = if self.random.below(2) == 0 {
            (self.define(format!("ashr {narrow} {loaded}, splat (i{width} {})", width - 6)), narrow)
        } else {
            let byte = self.define(format!("lshr {narrow} {loaded}, splat (i{width} {})", width - 8));
            let wide = self.ty(width.max(32));
            (if width < 32 { self.define(format!("zext {narrow} {byte} to {wide}")) } else { byte }, wide)
        };
        let addresses = self
            .define(format!("getelementptr i{bits}, ptr %array1, {index_type} {indices} ; indices of {width} bits"));
        let (mask, pointers) =
            (self.mask.unwrap_or("splat (i1 true)"), format!("<{} x ptr> align {}", self.lanes, bits / 8));
        self.define(format!(
            "call {ty} @llvm.masked.gather({pointers} {addresses}, {} {mask}, {ty} zeroinitializer)",
            self.ty(1)
        ))
    }

    fn operand(&mut self) -> String {
        let index = self.vectors.len() - 1 - self.random.below(self.vectors.len()) / self.random.pick(&[1, 3]);
        self.vectors[index].clone()
    }

    fn compare(&mut self) -> String {
        let (predicate, left, right) =
            (self.random.pick(&["eq", "ne", "slt", "sge", "ult", "ugt"]), self.operand(), self.operand());
        self.define(format!("icmp {predicate} {} {left}, {right}", self.ty(self.bits())))
    }

    fn operation(&mut self) -> String {
        let (bits, left, right) = (self.bits(), self.operand(), self.operand());
        let (ty, truth, count) = (self.ty(bits), self.ty(1), self.random.below(bits));
        let expression = match self.random.below(if self.is_crowded { 13 } else { 16 }) {
            0..=4 => format!("{} {ty} {left}, {right}", self.random.pick(&["add", "sub", "mul", "and", "or", "xor"])),
            5..=7 => {
                let name = self.random.pick(&["smin", "umax", "sadd.sat", "usub.sat"]);
                format!("call {ty} @llvm.{name}({ty} {left}, {ty} {right})")
            }
            8 | 9 => format!(
                "{} {ty} {left}, splat (i{bits} {count})",
                self.random.pick(&["shl", "lshr", "ashr", "add", "and"])
            ),
            10 | 11 => format!("select {truth} {}, {ty} {left}, {ty} {right}", self.compare()),
            12 => {
                let (operation, first, second) =
                    (self.random.pick(&["and", "or", "xor"]), self.compare(), self.compare());
                format!(
                    "select {truth} {}, {ty} {left}, {ty} {right}",
                    self.define(format!("{operation} {truth} {first}, {second}"))
                )
            }
            13 => return self.gather(),
            14 => {
                let (left, right, wide) =
                    (self.resize(left, bits, 2 * bits), self.resize(right, bits, 2 * bits), self.ty(2 * bits));
                let operation = self.random.pick(&["mul", "add"]);
                let exact = self.define(format!("{operation} {wide} {left}, {right}"));
                let count = self.random.pick(&[1, count, bits]);
                let shifted = self.define(format!("ashr {wide} {exact}, splat (i{} {count})", 2 * bits));
                return self.resize(shifted, 2 * bits, bits);
            }
            _ => {
                let (flip, is_wild) = (self.random.pick(&[1, 3, self.lanes]), self.random.below(2) == 0);
                let pick =
                    |lane| format!("i32 {}", if is_wild { self.random.below(2 * self.lanes) } else { lane ^ flip });
                let picks: Vec<String> = (0..128 / bits).map(pick).collect();
                format!("shufflevector {ty} {left}, {ty} {right}, {} <{}>", self.ty(32), picks.join(", "))
            }
        };
        self.define(expression)
    }

    fn masked(&mut self, ty: &str, active: String, inactive: &str) -> String {
        let Some(mask) = self.mask else { return active };
        self.define(format!("select {} {mask}, {ty} {active}, {ty} {inactive}", self.ty(1)))
    }

    fn store(&mut self) {
        let (value, bits) = (self.operand(), self.random.pick(&[self.bits(), self.bits(), 8]));
        let (value, address, truth) = (self.resize(value, self.bits(), bits), self.address(2, bits), self.ty(1));
        let condition = (self.random.below(3) == 0).then(|| self.compare());
        let mask = match (self.mask, condition) {
            (Some(mask), Some(condition)) => Some(self.define(format!("and {truth} {mask}, {condition}"))),
            (mask, condition) => mask.map(String::from).or(condition),
        };
        let (ty, align) = (self.ty(bits), bits / 8);
        match mask {
            Some(mask) => writeln!(
                self.text,
                "  call void @llvm.masked.store({ty} {value}, ptr align {align} {address}, {truth} {mask})"
            ),
            None => writeln!(self.text, "  store {ty} {value}, ptr {address}, align {align}"),
        }
        .unwrap();
    }

    /// Writes the turn, which defines `next_total` and `next_lanes` from `total` and `lanes`, all with its prefix.
    fn write(mut self) {
        let (bits, prefix, ty, wide) = (self.bits(), self.prefix, self.ty(self.bits()), self.ty(32));
        for _ in 0..2 {
            let width = self.random.pick(&[bits, bits, 8]);
            let loaded = self.load(width);
            let extended = self.resize(loaded, width, bits);
            self.vectors.push(extended);
        }
        for _ in 0..self.random.pick(&[1, 2, 4, 20]) {
            let result = self.operation();
            self.vectors.push(result);
        }
        for index in (0..self.vectors.len()).filter(|_| self.is_crowded).collect::<Vec<_>>() {
            let (last, other) = (self.vectors[self.vectors.len() - 1].clone(), self.vectors[index].clone());
            let mixed = self.define(format!("call {ty} @llvm.sadd.sat({ty} {last}, {ty} {other})"));
            self.vectors.push(mixed);
        }
        self.store();
        let term = self.operand();
        let term = self.resize(term, bits, 32);
        let term = self.masked(&wide, term, "zeroinitializer");
        let sum = self.define(format!("call i32 @llvm.vector.reduce.add({wide} {term})"));
        let (operation, term) = (self.random.pick(&["smax", "umin", "sadd.sat"]), self.operand());
        let mut lanes = self.define(format!("call {ty} @llvm.{operation}({ty} %{prefix}lanes, {ty} {term})"));
        if self.random.below(6) > 0 || self.is_crowded {
            lanes = self.masked(&ty, lanes, &format!("%{prefix}lanes"));
        }
        writeln!(self.text, "  %{prefix}next_total = add i32 %{prefix}total, {sum}").unwrap();
        writeln!(self.text, "  %{prefix}next_lanes = bitcast {ty} {lanes} to {ty}").unwrap();
    }
}

/// The function `@loop{seed}(arena, length, first vector)`, and its lanes. The `reference` has no MVE intrinsics.
fn vector_loop(seed: u64, reference: bool) -> (String, usize) {
    let mut random = Random::new(seed);
    let (lanes, shape, held) = (random.pick(&[4usize, 8, 16]), random.below(4), random.pick(&[1, 1, 3, 9]));
    let is_crowded = seed.is_multiple_of(6);
    let held = if is_crowded { 9 } else { held };
    let (ty, truth, shift) = (format!("<{lanes} x i{}>", 128 / lanes), format!("<{lanes} x i1>"), lanes.ilog2());
    let lane_mask = |base: &str, end: &str| format!("call {truth} @llvm.get.active.lane.mask(i32 {base}, i32 {end})");
    let vctp = |left| {
        if reference {
            lane_mask("0", left)
        } else {
            format!("call {truth} @llvm.arm.mve.vctp{}(i32 {left})", 128 / lanes)
        }
    };
    let mut text = format!("define void @loop{seed}(ptr %arena, i32 %length, i32 %skipped) {{\nentry:\n");
    for (index, offset) in ARRAYS.iter().enumerate() {
        writeln!(text, "  %array{index} = getelementptr i8, ptr %arena, i32 {offset}").unwrap();
    }
    for index in 0..held + 2 {
        writeln!(text, "  %result{index} = getelementptr i8, ptr %arena, i32 {}", RESULTS + 32 * index).unwrap();
        writeln!(text, "  %held{index} = load {ty}, ptr %result{index}, align 4").unwrap();
    }
    let turn = |text: &mut String, prefix, mask| {
        Turn {
            text,
            random,
            prefix,
            lanes,
            mask,
            is_crowded,
            vectors: (0..held).map(|index| format!("%held{index}")).collect(),
        }
        .write();
    };
    let (start, enters, mask, goes_on) = match shape {
        0 => ("0", "ne i32 %length, 0", Some(lane_mask("%index", "%length")), "ne i32 %next_index, %rounded".into()),
        1 => (
            "%first",
            "ult i32 %first, %length",
            Some(lane_mask("%index", "%length")),
            "ult i32 %next_index, %length".into(),
        ),
        2 => ("0", "sgt i32 %length, 0", Some(vctp("%left")), format!("sgt i32 %left, {lanes}")),
        _ => ("0", "ne i32 %whole, 0", None, "ne i32 %next_index, %whole".into()),
    };
    writeln!(
        text,
        "  %first = shl i32 %skipped, {shift}\n  %raised = add i32 %length, {}\n  %rounded = and i32 %raised, -{lanes}
  %whole = and i32 %length, -{lanes}\n  %enters = icmp {enters}\n  br i1 %enters, label %body, label %middle
body:
  %index = phi i32 [{start}, %entry], [%next_index, %body]\n  %left = phi i32 [%length, %entry], [%next_left, %body]
  %total = phi i32 [7, %entry], [%next_total, %body]\n  %lanes = phi {ty} [%held{held}, %entry], [%next_lanes, %body]",
        lanes - 1
    )
    .unwrap();
    mask.iter().for_each(|mask| writeln!(text, "  %mask = {mask}").unwrap());
    turn(&mut text, "", mask.as_ref().map(|_| "%mask"));
    writeln!(
        text,
        "  %next_index = add nuw i32 %index, {lanes}\n  %next_left = add nsw i32 %left, -{lanes}\n  %goes_on = icmp {goes_on}
  br i1 %goes_on, label %body, label %middle
middle:
  %r.total = phi i32 [7, %entry], [%next_total, %body]\n  %r.lanes = phi {ty} [%held{held}, %entry], [%next_lanes, %body]
  %r.index = phi i32 [0, %entry], [%next_index, %body]\n  %rest = and i32 %length, {}\n  %has_rest = icmp ne i32 %rest, 0
  br i1 %has_rest, label %remainder, label %done\nremainder:\n  %r.mask = {}",
        if mask.is_none() { lanes - 1 } else { 0 },
        vctp("%rest")
    )
    .unwrap();
    turn(&mut text, "r.", Some("%r.mask"));
    writeln!(
        text,
        "  br label %done\ndone:\n  %sum = phi i32 [%r.total, %middle], [%r.next_total, %remainder]
  %kept = phi {ty} [%r.lanes, %middle], [%r.next_lanes, %remainder]
  store {ty} %kept, ptr %result{held}, align 4\n  store i32 %sum, ptr %result{}",
        held + 1
    )
    .unwrap();
    (1..held).for_each(|index| writeln!(text, "  store {ty} %held{index}, ptr %result{}, align 4", index - 1).unwrap());
    (text + "  ret void\n}\n", lanes)
}

#[test]
fn every_length_agrees_with_the_interpreter() {
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let subject = |seed| {
        let (text, lanes) = vector_loop(seed, false);
        Subject { seed, text, reference: vector_loop(seed, true).0, lanes }
    };
    let module = check_on_board(&board, "vector_loops", &seeds().map(subject).collect::<Vec<_>>());

    let gathers = INDEX_WIDTHS.map(|width| format!("indices of {width} bits"));
    for shape in gathers.iter().map(String::as_str).chain(["reduce.add", "%index = phi i32 [%first", "%held8"]) {
        assert!(module.contains(shape), "no loop has `{shape}`");
    }
    let code = assembly(&module, &options());
    let predicated: Vec<&str> =
        code.split("lstp.").skip(1).filter_map(|rest| Some(rest.split_once("letp")?.0)).collect();
    assert!(predicated.len() > seeds().count() / 4, "only {} loops are tail-predicated", predicated.len());
    assert!(predicated.iter().any(|body| body.contains("vldr d")), "no tail-predicated loop reloads a vector");
}
