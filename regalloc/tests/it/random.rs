//! Seeded random functions on made-up machines. `LANEC_SEEDS=FIRST..END` runs other seeds.

use arbitrary::Unstructured;

const INPUT_BYTES: [usize; 4] = [200, 600, 2000, 8000];

fn bytes(seed: u64) -> Vec<u8> {
    let next =
        |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.map(|state| (state >> 56) as u8).take(INPUT_BYTES[seed as usize % INPUT_BYTES.len()]).collect()
}

#[test]
fn random_functions_keep_their_meaning() {
    let range = std::env::var("LANEC_SEEDS").unwrap_or("0..400".into());
    let (first, end) = range.split_once("..").unwrap();
    let fails = |&seed: &u64| {
        std::panic::catch_unwind(|| lanec_regalloc::fuzz::allocate(&mut Unstructured::new(&bytes(seed))).unwrap())
            .inspect_err(|_| eprintln!("seed {seed} fails"))
            .is_err()
    };
    let failures: Vec<u64> = (first.parse::<u64>().unwrap()..end.parse().unwrap()).filter(fails).collect();
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
}

/// A fuzzer's input, on which the checker's names for one register doubled at each join.
#[test]
fn repeated_names_do_not_multiply() {
    assert_eq!(lanec_regalloc::fuzz::allocate(&mut Unstructured::new(include_bytes!("many-names.bin"))), Ok(()));
}
