//! Generated kernels give on the simulator what they give on the interpreter.

use lanec::{Compiler, Options};
use lanec_ir::generate::{Case, Probe, Settings};
use lanec_isel_r600::{Object, Processor};

use crate::support::simulator;

/// Each test tries this many times its usual number of cases if `LANEC_EFFORT` says so.
fn effort() -> usize {
    std::env::var("LANEC_EFFORT").map_or(1, |text| text.parse().unwrap())
}

fn check(case: &Case, processor: Processor, max_vgprs: Option<u32>) -> Result<(), Box<dyn std::error::Error>> {
    let options = Options { verify_each: true, max_vgprs, ..Options::for_target(processor.name()) };
    let output = Compiler::default().compile(case.program.to_string().as_bytes(), &options)?;
    let object = Object::parse(&output.bytes)?;
    assert!(max_vgprs.is_none_or(|limit| u32::from(object.kernels[0].config.gprs) <= limit));
    Ok(case.compare(&case.interpret(&case.program)?, &simulator().run(&object, &case.launch)?)?)
}

/// The processors in turn.
fn processor(index: usize) -> Processor {
    Processor::ALL[index % Processor::ALL.len()]
}

#[test]
fn random_kernels() {
    let failures: Vec<String> = (0..24 * effort())
        .filter_map(|seed| {
            let (case, limit) = (Case::from_seed(seed as u64, &Settings::R600), (seed % 2 == 0).then_some(12));
            check(&case, processor(seed), limit).err().map(|error| format!("seed {seed}: {error}"))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_operation_on_each_type() {
    let probes = Probe::all(&Settings::R600);
    let failures: Vec<String> = (probes.iter().enumerate().step_by(13usize.div_ceil(effort())))
        .filter_map(|(index, probe)| {
            let case = probe.case(16 * effort(), index as u64)?;
            check(&case, processor(index), None).err().map(|error| format!("{probe} on {}: {error}", processor(index)))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
