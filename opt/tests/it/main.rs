//! The generic passes: cases whose output is compared and run, and random programs.
//!
//! `cases/STEP.lir` goes through the step of that name, and `cases/STEP.out` is what must come out;
//! `UPDATE_EXPECT=1` refreshes it. A function with the attribute `waves` is tuned for a GPU.

mod analyses;
mod random;
mod refinement;

use expect_test::expect_file;
use lanec_ir::{Function, Module, Stage, text, text::Program, verify};
use lanec_opt::{Inline, Optimiser, STEPS, Simplify, Step, TIDY_STEPS, Tuning};

fn steps() -> impl Iterator<Item = &'static Step> {
    STEPS.iter().chain(TIDY_STEPS)
}

fn has_attribute(module: &Module, func: &Function, name: &str) -> bool {
    module[func.symbol].as_function().is_some_and(|declaration| declaration.attributes.has(name))
}

fn tuning(module: &Module, func: &Function) -> Tuning {
    if has_attribute(module, func, "waves") { Tuning::GPU } else { Tuning::CPU }
}

fn case_path(name: &str, extension: &str) -> String {
    format!("{}/tests/it/cases/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))
}

fn read_case(name: &str) -> Program {
    let source = std::fs::read_to_string(case_path(name, "lir")).unwrap();
    let line = |error: &lanec_ir::Error| source[..error.origin().offset().unwrap_or(0)].lines().count();
    text::parse(&source, &[]).unwrap_or_else(|error| panic!("{name}.lir:{}: {error}", line(&error)))
}

fn check(name: &str, before: &Program, after: &Program) {
    for func in &after.functions {
        verify(func, &after.module).unwrap_or_else(|error| panic!("{name}: {error}\n{}", func.display(&after.module)));
        refinement::check(before, after, func);
    }
    expect_file![case_path(name, "out")].assert_eq(&after.to_string());
}

#[test]
fn each_step_gives_its_expected_output_and_keeps_the_meaning() {
    for step in steps().filter(|step| !matches!(step.name, "tidy" | "dead-code")) {
        let before = read_case(step.name);
        let mut after = before.clone();
        for func in &mut after.functions {
            (step.run)(&mut Optimiser::default(), func, &before.module, &tuning(&before.module, func)).unwrap();
        }
        check(step.name, &before, &after);
    }
}

#[test]
fn each_rule_fires_on_the_case_of_its_name() {
    let Program { module, functions } = read_case("simplify");
    for rule in Simplify::rules() {
        let case = functions.iter().find(|func| module[func.symbol].name == rule.name);
        let mut func = case.unwrap_or_else(|| panic!("`{}` has no case", rule.name)).clone();
        let (mut simplify, tuning) = (Simplify::default(), tuning(&module, &func));
        simplify.run(&mut func, &module, &tuning).unwrap();
        assert!(simplify.combiner.counts().any(|(other, fired)| other.name == rule.name && fired > 0), "{rule:?}");
    }
}

#[test]
fn inlining_copies_slots_blocks_and_arguments_passed_by_value() {
    let before = read_case("inline");
    let mut after = before.clone();
    for func in &mut after.functions {
        let body = |symbol| before.functions.iter().find(|callee| callee.symbol == symbol);
        Inline::default().run(func, &before.module, body).unwrap();
    }
    check("inline", &before, &after);
}

#[test]
fn every_step_refuses_allocated_code() {
    let Program { module, mut functions } = read_case("hoist");
    functions[0].stage = Stage::Allocated;
    for step in steps() {
        let error =
            (step.run)(&mut Optimiser::default(), &mut functions[0], &module, &Tuning::CPU).expect_err(step.name);
        assert_eq!(error.kind(), lanec_ir::ErrorKind::Stage);
    }
}
