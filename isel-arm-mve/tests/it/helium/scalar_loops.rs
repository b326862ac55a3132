//! Random pairs of a vector loop and its scalar remainder. Half differ in some small way that forbids folding them.

use std::fmt::Write;

use super::arena::{ARRAYS, RESULTS, Random, Subject, check_on_board, seeds};
use crate::board::{Board, FloatAbi, assembly, options};

/// How the scalar loop fails to be the rest of the vector one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Twist {
    None,
    OtherConstant,
    OtherArray,
    OtherCondition,
    OtherCombiner,
    OtherStart,
    StartsLate,
    EndsLate,
    /// The output may be one element past the input, with no test for that.
    Overlaps,
    /// The test for that lets the overlap through.
    WeakTest,
    LanesAreRead,
}

#[rustfmt::skip]
const TWISTS: [Twist; 10] = [
    Twist::OtherConstant, Twist::OtherArray, Twist::OtherCondition, Twist::OtherCombiner, Twist::OtherStart,
    Twist::StartsLate, Twist::EndsLate, Twist::Overlaps, Twist::WeakTest, Twist::LanesAreRead,
];

#[derive(Clone, Copy)]
struct Plan {
    random: Random,
    twist: Twist,
    lanes: usize,
    /// The bits of an element in memory.
    stored: usize,
    combiner: &'static str,
    /// Whether each turn adds its lanes to a scalar, in place of keeping a total for each lane.
    sums_each_turn: bool,
    is_conditional: bool,
}

fn combined(combiner: &str, ty: &str, left: &str, right: &str) -> String {
    match combiner {
        "smax" | "umin" | "sadd.sat" => format!("call {ty} @llvm.{combiner}({ty} {left}, {ty} {right})"),
        _ => format!("{combiner} {ty} {left}, {right}"),
    }
}

impl Plan {
    /// One turn of the vector loop, whose names start with `v`, or of the scalar one, whose names start with `s`.
    fn turn(mut self, text: &mut String, name: char) {
        let (is_vector, bits, stored) = (name == 'v', 128 / self.lanes, self.stored);
        let twisted = |twist| !is_vector && self.twist == twist;
        let of = |bits: usize| if is_vector { format!("<{} x i{bits}>", self.lanes) } else { format!("i{bits}") };
        let constant = |number: usize| if is_vector { format!("splat (i{bits} {number})") } else { number.to_string() };
        let (ty, narrow, truth, align) = (of(bits), of(stored), of(1), stored / 8);
        let [widen, shorten] = if stored == bits { ["bitcast"; 2] } else { ["sext", "trunc"] };
        let mut line = |line: String| writeln!(text, "  {}", line.replace('$', &format!("%{name}"))).unwrap();
        for index in 0..2 {
            let array = if twisted(Twist::OtherArray) { 0 } else { index };
            line(format!("$at{index} = getelementptr i{stored}, ptr %array{array}, i32 $index"));
            line(format!("$loaded{index} = load {narrow}, ptr $at{index}, align {align}"));
            line(format!("$x{index} = {widen} {narrow} $loaded{index} to {ty}"));
        }
        line(format!("$x2 = xor {ty} $x1, {}", constant(5 + usize::from(twisted(Twist::OtherConstant)))));
        let last = 3 + self.random.below(4);
        for index in 3..=last {
            let (left, right) = (format!("$x{}", index - 1), format!("$x{}", self.random.below(index - 2)));
            match self.random.pick(&["add", "sub", "mul", "xor", "smax", "sadd.sat", "select"]) {
                "select" => {
                    line(format!("$is{index} = icmp slt {ty} {left}, {}", constant(9)));
                    line(format!("$x{index} = select {truth} $is{index}, {ty} {left}, {ty} {right}"));
                }
                operation => line(format!("$x{index} = {}", combined(operation, &ty, &left, &right))),
            }
        }
        line(format!("$short = {shorten} {ty} $x{last} to {narrow}"));
        line(format!("$to = getelementptr i{stored}, ptr %output, i32 $index"));
        line(format!("$is = icmp {} {ty} $x0, $x1", if twisted(Twist::OtherCondition) { "ult" } else { "slt" }));
        let store = format!("store {narrow} $short, ptr $to, align {align}");
        line(match (self.is_conditional, is_vector) {
            (false, _) => store,
            (true, true) => {
                format!("call void @llvm.masked.store({narrow} $short, ptr align {align} $to, {truth} $is)")
            }
            (true, false) => {
                format!("br i1 $is, label %side, label %latch\nside:\n  {store}\n  br label %latch\nlatch:")
            }
        });
        if is_vector && self.sums_each_turn {
            line(format!(
                "$sum = call i{bits} @llvm.vector.reduce.add({ty} $x{last})\n  $next = add i{bits} $total, $sum"
            ));
        } else {
            let combiner = if twisted(Twist::OtherCombiner) { "sub" } else { self.combiner };
            line(format!("$next = {}", combined(combiner, &ty, &format!("$x{last}"), "$total")));
        }
    }
}

/// The function `@loop{seed}(arena, length, overlaps)`, and whether it ought to be folded.
fn scalar_loop(seed: u64) -> (Subject, bool) {
    let mut random = Random::new(seed);
    let twist = if seed.is_multiple_of(2) { Twist::None } else { TWISTS[(seed / 2) as usize % TWISTS.len()] };
    let (lanes, combiner) = (random.pick(&[4usize, 8, 16]), random.pick(&["add", "add", "xor", "smax", "umin"]));
    let (bits, is_conditional) = (128 / lanes, twist == Twist::OtherCondition || random.below(3) == 0);
    let sums_each_turn = combiner == "add" && twist != Twist::LanesAreRead && random.below(2) == 0;
    let (stored, is_tested) =
        (random.pick(&[bits, bits, 8]), twist == Twist::WeakTest || twist == Twist::None && random.below(2) == 0);
    let plan = Plan { random, twist, lanes, stored, combiner, sums_each_turn, is_conditional };
    let (scalar, vector, size) = (format!("i{bits}"), format!("<{lanes} x i{bits}>"), stored / 8);
    let (total, start, reduced) = match combiner {
        _ if sums_each_turn => (&scalar, "%first", format!("bitcast {scalar} %vnext to {scalar}")),
        _ => (
            &vector,
            if matches!(combiner, "add" | "xor") { "%once" } else { "%everywhere" },
            format!("call {scalar} @llvm.vector.reduce.{combiner}({vector} %vnext)"),
        ),
    };
    let mut text = format!(
        "define void @loop{seed}(ptr %arena, i32 %length, i32 %overlaps) {{\nentry:
  %array0 = getelementptr i8, ptr %arena, i32 {}\n  %array1 = getelementptr i8, ptr %arena, i32 {}
  %is_near = icmp ne i32 %overlaps, 0\n  %offset = select i1 %is_near, i32 {}, i32 {}
  %output = getelementptr i8, ptr %arena, i32 %offset\n  %result = getelementptr i8, ptr %arena, i32 {RESULTS}
  %first = load {scalar}, ptr %result\n  %other = add {scalar} %first, {}
  %is_empty = icmp eq i32 %length, 0\n  br i1 %is_empty, label %done, label %guard
guard:\n  %is_short = icmp ult i32 %length, {lanes}\n  br i1 %is_short, label %scalar_entry, label %test
test:\n  %to = ptrtoint ptr %output to i32\n  %from0 = ptrtoint ptr %array0 to i32\n  %from1 = ptrtoint ptr %array1 to i32
  %gap0 = sub i32 %to, %from0\n  %gap1 = sub i32 %to, %from1\n  %near0 = icmp ult i32 %gap0, {least}\n  %near1 = icmp ult i32 %gap1, {least}
  %near = or i1 %near0, %near1\n  br i1 %near, label %scalar_entry, label %before
before:\n  %whole = and i32 %length, -{lanes}\n  %resume = add i32 %whole, {}
  %once = insertelement {vector} zeroinitializer, {scalar} %first, i32 0
  %everywhere = shufflevector {vector} %once, {vector} poison, <{lanes} x i32> zeroinitializer\n  br label %body
body:\n  %vindex = phi i32 [0, %before], [%vstep, %body]\n  %vtotal = phi {total} [{start}, %before], [%vnext, %body]\n",
        ARRAYS[0],
        ARRAYS[1],
        if is_tested || twist == Twist::Overlaps { ARRAYS[0] + size } else { ARRAYS[2] },
        ARRAYS[2],
        usize::from(twist == Twist::OtherStart),
        usize::from(twist == Twist::StartsLate),
        least = if twist == Twist::WeakTest { size } else { usize::from(is_tested) * lanes * size },
    );
    plan.turn(&mut text, 'v');
    let latch = if is_conditional { "%latch" } else { "%scalar" };
    writeln!(
        text,
        "  %vstep = add nuw i32 %vindex, {lanes}\n  %vends = icmp eq i32 %vstep, %whole\n  br i1 %vends, label %middle, label %body
middle:\n  %reduced = {reduced}\n  %lane = {}\n  %is_all = icmp eq i32 %length, %whole\n  br i1 %is_all, label %done, label %scalar_entry
scalar_entry:\n  %start = phi i32 [0, %guard], [0, %test], [%resume, %middle]
  %so_far = phi {scalar} [%other, %guard], [%first, %test], [%reduced, %middle]
  %seen = phi {scalar} [0, %guard], [0, %test], [%lane, %middle]\n  %end = add i32 %length, {}\n  br label %scalar
scalar:\n  %sindex = phi i32 [%start, %scalar_entry], [%sstep, {latch}]\n  %stotal = phi {scalar} [%so_far, %scalar_entry], [%snext, {latch}]",
        if twist == Twist::LanesAreRead { format!("extractelement {vector} %vnext, i32 0") } else { format!("add {scalar} 0, 0") },
        usize::from(matches!(twist, Twist::EndsLate | Twist::StartsLate)),
    )
    .unwrap();
    plan.turn(&mut text, 's');
    writeln!(
        text,
        "  %sstep = add nuw i32 %sindex, 1\n  %sends = icmp eq i32 %sstep, %end\n  br i1 %sends, label %done, label %scalar
done:\n  %answer = phi {scalar} [%first, %entry], [%reduced, %middle], [%snext, {latch}]
  %extra = phi {scalar} [0, %entry], [%lane, %middle], [%seen, {latch}]
  %both = xor {scalar} %answer, %extra\n  store {scalar} %both, ptr %result\n  ret void\n}}"
    )
    .unwrap();
    (Subject { seed, reference: text.clone(), text, lanes }, twist == Twist::None)
}

#[test]
fn every_length_agrees_with_the_interpreter() {
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let (subjects, are_foldable): (Vec<_>, Vec<_>) = seeds().map(scalar_loop).unzip();
    check_on_board(&board, "scalar_loops", &subjects);
    // Now and then the operations cancel out, and leave too little to compare.
    let foldable = subjects.iter().zip(are_foldable).filter(|(_, is_foldable)| *is_foldable);
    let missed = foldable.filter(|(subject, _)| !assembly(&subject.text, &options()).contains("letp"));
    let missed: Vec<u64> = missed.map(|(subject, _)| subject.seed).collect();
    assert!(missed.len() <= subjects.len() / 32, "not folded: {missed:?}");
}
