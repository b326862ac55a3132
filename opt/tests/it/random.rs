//! All steps on generated programs.

use lanec_ir::{
    generate::{Case, Settings},
    verify,
};
use lanec_opt::{Optimiser, Tuning};

fn check(settings: &Settings, tuning: &Tuning) {
    let seeds = std::env::var("LANEC_SEEDS").map_or(8, |count| count.parse().unwrap());
    let mut optimiser = Optimiser::default();
    for seed in 0..seeds {
        let case = Case::from_seed(seed, settings);
        let mut program = case.program.clone();
        for func in &mut program.functions {
            for step in crate::steps() {
                (step.run)(&mut optimiser, func, &program.module, tuning).unwrap();
                verify(func, &program.module).unwrap_or_else(|error| panic!("seed {seed}, {}: {error}", step.name));
            }
        }
        let expected = case.interpret(&case.program).unwrap();
        let outcome = case.interpret(&program).and_then(|outcome| case.compare(&expected, &outcome));
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn kernels_keep_their_results() {
    check(&Settings::AMDGPU, &Tuning::GPU);
}

#[test]
fn single_threads_keep_their_results() {
    check(&Settings::CPU, &Tuning::CPU);
}
