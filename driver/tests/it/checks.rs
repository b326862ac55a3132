//! The fuzz targets on fixed seeds, and the checks themselves.

use lanec::{
    Compiler, CustomPass, Options, PassInfo, Pipeline,
    check::{self, Finding, fuzz},
    ir::{
        Opcode, Stage,
        generate::{Case, Probe, seeded_bytes},
    },
};

/// Runs `target` on `count` inputs, times `LANEC_TEST_EFFORT` if that is set.
fn seeded(count: u64, target: impl Fn(&[u8])) {
    let effort: u64 = std::env::var("LANEC_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("it is a number"));
    (0..count * effort).for_each(|seed| target(&seeded_bytes(seed)));
}

/// Runs `target` on copies of `file` in which a few bytes are changed, cut or repeated.
fn mutated(file: &[u8], count: u64, target: fn(&[u8])) {
    seeded(count, |random| {
        let mut bytes = file.to_vec();
        for &[kind, high, low, other] in random.as_chunks().0.iter().take(1 + random.len() % 3) {
            let start = usize::from(u16::from_be_bytes([high, low])) % bytes.len();
            let run = start..bytes.len().min(start + usize::from(other % 16));
            match kind % 4 {
                0 => bytes[start] = other,
                1 => bytes[start] = file[usize::from(other) * file.len() / 256],
                2 => drop(bytes.drain(run)),
                _ => drop(bytes.splice(start..start, bytes[run].to_vec())),
            }
        }
        target(&bytes);
    });
}

#[test]
fn generated_kernels_run_right_on_amdgpu() {
    seeded(40, fuzz::amdgpu);
}

#[test]
fn generated_kernels_run_right_on_r600() {
    seeded(30, fuzz::r600);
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
    let case = Case::from_seed(4, &check::settings(&Options::for_target("gfx1100")));
    for file in [super::SAXPY, super::SAXPY_R600, super::DOT, &case.program.to_string()] {
        mutated(file.as_bytes(), 150, fuzz::compile);
    }
    mutated(case.launch.to_json().as_bytes(), 100, fuzz::launch);
    for target in ["gfx1100", "cypress"] {
        let options = Options::for_target(target);
        let program = Case::from_seed(4, &check::settings(&options)).program;
        mutated(&Compiler::default().compile_program(program, &options).unwrap().bytes, 100, fuzz::object);
    }
}

#[test]
fn a_share_of_all_operations_is_right_on_each_processor() {
    const SHARE: usize = 61;
    for (first, processor) in fuzz::simulated_processors().enumerate() {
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
