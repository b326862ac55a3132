//! Each pass alone, on the `.lir` file of its name in `tests/helium`. `UPDATE_EXPECT=1` rewrites the `.out` files.

use expect_test::expect_file;
use lanec_ir::{ErrorKind, Function, Module, Result, Stage, text, verify};
use lanec_isel_arm_mve::mve::{self, LoopKind, LoopReport, Obstacle};
use lanec_isel_arm_mve::{Emit, Processor, Subtarget, isa};

fn m55() -> Subtarget {
    Subtarget::new(Processor::CortexM55)
}

/// Checks what `pass` makes of the functions of its case, and that it refuses code of another stage.
#[track_caller]
fn check<T>(name: &str, mut pass: impl FnMut(&mut Function, &Module) -> Result<T>) {
    let path = format!("{}/tests/helium/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut program = text::parse(&std::fs::read_to_string(format!("{path}.lir")).unwrap(), &[isa()]).unwrap();
    let before = program.to_string();
    for func in &mut program.functions {
        pass(func, &program.module).unwrap();
        verify(func, &program.module).unwrap();
    }
    assert_ne!(program.to_string(), before);
    expect_file![format!("{path}.out")].assert_eq(&program.to_string());
    program.functions[0].stage = Stage::Allocated;
    assert_eq!(
        pass(&mut program.functions[0], &program.module).err().map(|error| error.kind()),
        Some(ErrorKind::Stage)
    );
}

fn outcomes(reports: &[LoopReport]) -> Vec<(LoopKind, Option<Obstacle>)> {
    reports.iter().map(|report| (report.kind, report.obstacle.map(|(obstacle, _)| obstacle))).collect()
}

#[test]
fn generic_passes() {
    check("fold-scalar-loops", |func, _| mve::FoldScalarLoops::default().run(func, &m55()));
    check("lower-vectors", |func, _| mve::LowerVectors::default().run(func, &m55()));
    check("fold-remainders", |func, _| mve::FoldRemainders::default().run(func));
    check("expand-bulk", |func, module| {
        mve::ExpandBulk::default().run(func, module[func.symbol].as_function().unwrap(), &m55())
    });
}

#[test]
fn hardware_loops() {
    let mut reports = Vec::new();
    check("hardware-loops", |func, _| mve::HardwareLoops::default().run(func, &m55(), &mut reports));
    let hardware = (LoopKind::Hardware, None);
    assert_eq!(outcomes(&reports), [hardware, (LoopKind::Ordinary, Some(Obstacle::Call)), hardware]);
}

#[test]
fn predicate_tails() {
    let mut reports = Vec::new();
    check("predicate-tails", |func, _| mve::PredicateTails::default().run(func, &mut reports));
    let predicated = (LoopKind::TailPredicated, None);
    assert_eq!(outcomes(&reports), [predicated, predicated, (LoopKind::Hardware, Some(Obstacle::TailIsRead))]);
}

#[test]
fn predicates_and_their_blocks() {
    check("order-predicates", |func, _| mve::OrderPredicates::default().run(func));
    check("form-vpt-blocks", |func, _| mve::FormVptBlocks::default().run(func));
}

#[test]
fn placement_and_scheduling() {
    check("share-vectors", |func, _| mve::ShareVectors::default().run(func));
    check("place-vector-steps", |func, _| mve::PlaceSteps::default().run(func));
    check("schedule-beats", |func, _| mve::ScheduleBeats::default().run(func));
    check("reschedule-beats", |func, _| mve::RescheduleBeats::default().run(func));
}

#[test]
fn starts_and_finalisation() {
    check("fuse-loop-starts", |func, _| mve::FuseLoopStarts::default().run(func));
    check("finish-loops", |func, _| mve::FinishLoops::default().run(func));
}

/// The first and last two lines of the code of a guarded loop of `words` four-byte instructions.
fn finished_loop(words: usize) -> [String; 2] {
    let body = "  arm.str[size=4 align=4] $r1:core, $r0:core, 2000:i32\n".repeat(words);
    let source = format!(
        "lir 1\nisa arm\nfunction @f(p32, i32) {{[lowered]\n  fact \"hardware_loops\" = 1\n  fact \"frame_bytes\" = 0
b0:\n  $r0:core, $r1:core = params\n  $r14:core = arm.wls $r1:core, b2\n  jump b1
b1:\n{body}  $r14:core = arm.le $r14:core, b1\n  jump b2\nb2:\n  arm.return\n}}"
    );
    let mut program = text::parse(&source, &[isa()]).unwrap();
    mve::FinishLoops::default().run(&mut program.functions[0]).unwrap();
    let code = Emit::default().run(&program.functions[0], &program.module, &m55(), true).unwrap();
    let text = code.body.assembly.unwrap();
    let mnemonics = text.lines().filter_map(|line| line.strip_prefix('\t')?.split([' ', '.']).next());
    let mnemonics = mnemonics.collect::<Vec<_>>().join(" ");
    let (start, end) = mnemonics.split_once(&" str".repeat(words)).unwrap();
    [start.into(), end.trim().into()]
}

#[test]
fn each_end_of_a_loop_reverts_exactly_when_it_is_out_of_range() {
    assert_eq!(finished_loop(1022), ["wls", "le bx"]);
    assert_eq!(finished_loop(1023), ["subs beq", "subs bhi bx"]);
}
