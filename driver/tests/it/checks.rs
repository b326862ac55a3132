//! The fuzz targets on fixed seeds, and the checks themselves.

use lanec::{
    Compiler, CustomPass, Emit, Options, PassInfo, Pipeline,
    check::{self, Family, Finding, fuzz},
    ir::{
        Opcode, Stage,
        generate::{Case, Probe, seeded_bytes},
        testing::lacks,
    },
};
use std::{fs, ops::Range, path::PathBuf, process::Command};

/// The seeds for `count` inputs, times `LANEC_TEST_EFFORT` if that is set.
fn seeds(count: u64) -> Range<u64> {
    0..count * std::env::var("LANEC_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("it is a number"))
}

fn seeded(count: u64, target: impl Fn(&[u8])) {
    seeds(count).for_each(|seed| target(&seeded_bytes(seed)));
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn lacks_a_board() -> bool {
    check::ARM_TOOLS.into_iter().any(lacks)
}

#[test]
fn generated_kernels_run_right_on_amdgpu() {
    seeded(40, |data| fuzz::whole_pipeline(data, Family::Amdgpu));
}

#[test]
fn generated_kernels_run_right_on_r600() {
    seeded(30, |data| fuzz::whole_pipeline(data, Family::R600));
}

#[test]
fn generated_functions_run_right_on_arm() {
    if !lacks_a_board() {
        seeded(60, |data| fuzz::whole_pipeline(data, Family::Arm));
    }
}

#[test]
fn generated_vector_loops_are_often_tail_predicated() {
    let options = Options { emit: Emit::Assembly, ..Options::for_target("cortex-m55") };
    let is_predicated = |&seed: &u64| {
        let program = Case::from_seed(seed, &check::settings(&options)).program;
        String::from_utf8(Compiler::default().compile_program(program, &options).unwrap().bytes)
            .unwrap()
            .contains("letp")
    };
    assert_eq!((0..40).filter(is_predicated).take(8).count(), 8);
}

#[test]
fn programs_that_once_went_wrong_are_right() {
    for path in files_in("tests/findings") {
        if fs::read_to_string(&path).unwrap().contains("--target cortex") && lacks_a_board() {
            continue;
        }
        let output = Command::new(env!("CARGO_BIN_EXE_lanec")).arg("check").arg(&path).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "1 passed, 0 failed, 0 could not be run\n", "{path:?}");
    }
}

#[test]
fn encodings_round_trip() {
    seeded(5000, fuzz::encodings);
}

#[test]
fn generic_passes_work_in_any_order() {
    seeded(20, fuzz::passes);
}

#[test]
fn text_round_trips_after_any_pass() {
    seeded(40, fuzz::round_trip);
}

#[test]
fn damaged_files_give_errors_or_results() {
    for path in [files_in("../fuzz/seeds"), files_in("../examples")].concat() {
        let target: fn(&[u8]) = match path.extension().and_then(|extension| extension.to_str()) {
            Some("bc") => fuzz::bitcode,
            Some("json") => fuzz::launch,
            Some("lir") => fuzz::lir,
            Some("ll") => fuzz::llvm_text,
            Some("o") => fuzz::object,
            Some("s") => fuzz::assembly,
            Some("spv") => fuzz::spirv,
            _ => continue,
        };
        let file = fs::read(&path).unwrap();
        target(&file);
        seeds(60).for_each(|seed| target(&fuzz::mutate(&file, seed)));
    }
}

#[test]
fn a_share_of_all_operations_is_right_on_each_processor() {
    const SHARE: usize = 61;
    let can_run = |&processor: &&str| Family::of(processor) != Family::Arm || !lacks_a_board();
    for (first, processor) in lanec::processors().filter(can_run).enumerate() {
        let options = Options::for_target(processor);
        for probe in Probe::all(&check::settings(&options)).iter().skip(first).step_by(SHARE) {
            let outcome = probe.case(32, 0).map_or(Ok(()), |case| check::pipeline(&case, &options));
            assert_eq!(outcome, Ok(()), "{probe} on {processor}");
        }
    }
}

#[test]
fn a_planted_fault_is_found_blamed_and_reduced() {
    let info = PassInfo { name: "spoil", summary: "turns each `xor` into an `or`", stage: Stage::Generic };
    let spoil = CustomPass::new(info, |func, _| {
        let spoilt: Vec<_> = func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::XOR).collect();
        spoilt.into_iter().for_each(|inst| func[inst].opcode = Opcode::OR);
        Ok(())
    });
    let options =
        Options { pipeline: Pipeline::default().insert_before("simplify", spoil), ..Options::for_target("gfx1100") };
    let examine = |case: &Case| check::pipeline(case, &options);
    let mut cases = (0..50).map(|seed| Case::from_seed(seed, &check::settings(&options)));
    let case =
        cases.find(|case| case.launch.items_per_group() < 8 && examine(case).is_err()).expect("a kernel shows it");
    let blamed = check::generic_passes(&case, &options).unwrap_err().to_string();
    assert!(blamed.starts_with("wrong result: after `spoil`"), "{blamed}");
    let small = check::reduce(&case, examine);
    assert!(matches!(examine(&small), Err(Finding::Wrong(_))));
    assert!(!small.shows_fresh_memory(&small.interpret(&small.program).unwrap()));
    assert!(small.program.to_string().lines().count() < 60, "{}", small.program);
}

#[test]
fn a_kernel_without_a_launch_gets_one() {
    let options = Options::for_target("gfx1100");
    let unchanged = Options { pipeline: Pipeline::default().only([""; 0]), ..options.clone() };
    let program = Compiler::default().translate(super::SAXPY.as_bytes(), &unchanged).unwrap();
    let case = check::guess_case(&program, check::kernels(&program).next().unwrap(), None).unwrap();
    assert_eq!(check::pipeline(&case, &options), Ok(()));
}
