//! Broken objects and unfit launches give errors, never a panic or a hang.

use lanec_amdgpu_isa::{Instruction, Op, Operand, Place, decode};
use lanec_amdgpu_sim::{CodeObject, Options, Reciprocal};
use lanec_launch::{Argument, Launch};

use crate::harness::*;

const BRIEF: Options = Options { step_limit: 2_000, reciprocal: Reciprocal::Nearest };

#[test]
fn launches_must_fit_the_kernel() {
    let object = CodeObject::load(&object(GFX1100, &[])).unwrap();
    for (launch, expected) in [
        (Launch { kernel: "other".to_owned(), ..launch(1) }, "no kernel `other`; it has: test"),
        (Launch { args: Vec::new(), ..launch(1) }, "takes 1 arguments, but `args` has 0"),
        (Launch { args: vec![Argument::Local(4)], ..launch(1) }, "args[0] is a pointer of 4 bytes"),
        (launch(512), "at most 256 work-items"),
        (launch(0), "group_size"),
        (Launch { groups: [u32::MAX; 3], ..launch(1) }, "did not end"),
    ] {
        let message = object.run(&launch, &BRIEF).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn damaged_objects_do_not_panic() {
    let file = object(GFX1100, &encode(GFX1100, &[store(v(0))]));
    assert!((0..file.len()).all(|length| CodeObject::load(&file[..length]).is_err()));
    let damaged =
        (0..file.len()).flat_map(|index| [0x01, 0x10, 0xff].map(|flip| (index, flip))).map(|(index, flip)| {
            let mut file = file.clone();
            file[index] ^= flip;
            CodeObject::load(&file).and_then(|object| object.run(&launch(1), &BRIEF))
        });
    assert!(damaged.filter(Result::is_err).count() > 100);
}

/// SplitMix64.
fn random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// Some legal form of `code`, on the registers that [`edge_values`] fills.
fn sample(code: Op) -> Instruction {
    let operand = |place, first| match place {
        Place::Any | Place::AnyButLiteral | Place::Vgpr | Place::VgprOrInline => v(first),
        Place::Sgpr | Place::SgprOrConstant => s(first),
        Place::Literal | Place::Immediate | Place::Label | Place::SgprOrInline | Place::Inline => k(1),
        _ => NONE,
    };
    let results: Vec<Operand> = code.results().iter().map(|slot| operand(slot.place, 16)).collect();
    let sources: Vec<Operand> =
        code.sources().iter().zip([4, 8, 12, 4]).map(|(slot, at)| operand(slot.place, at)).collect();
    Instruction::new(code, &results, &sources)
}

fn edge_values(state: &mut u64) -> Vec<Instruction> {
    const EDGES: [u64; 8] = [0, 1, 0xffff_ffff, 0x8000_0000, 0x7fff_ffff, 0x7f80_0000, 0x7ff0_0000, 0x7c01_8001];
    let registers = [4, 5, 8, 9, 12, 13].into_iter().flat_map(|number| [v(number), s(number)]);
    registers.map(|register| mov(register, k(EDGES[random(state) as usize % EDGES.len()]))).collect()
}

/// Each opcode runs on edge values, first as it is and then with random bits of its encoding flipped.
#[test]
fn no_instruction_panics() {
    let (mut state, mut completed) = (0, 0);
    for (target, code) in ALL.into_iter().flat_map(|target| Op::ALL.iter().map(move |&code| (target, code))) {
        let Ok(words) = sample(code).encode(target) else { continue };
        for flips in 0..3 {
            let mut words = words.to_vec();
            for _ in 0..flips {
                let bit = random(&mut state) as usize % (32 * words.len());
                words[bit / 32] ^= 1 << (bit % 32);
            }
            if decode(target, &words).is_err() {
                words.push(random(&mut state) as u32);
            }
            let body = [encode(target, &edge_values(&mut state)), words].concat();
            completed += usize::from(run_words(target, 3, &body, &BRIEF).is_ok());
        }
    }
    assert!(completed > 3000, "{completed}");
}
