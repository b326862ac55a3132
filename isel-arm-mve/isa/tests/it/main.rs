//! Checks every form of the table against `llvm-mc`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use lanec_arm_isa::{
    BlockMask, Condition, Encoded, Flags, Form, Instruction, Kind, LanePredicate, Op, Slot, Traits, float_immediate,
    is_modified_immediate, parse,
};

const SAMPLES_PER_FORM: usize = 24;
const ATTEMPTS_PER_FORM: usize = 4000;

/// Parts of the assembler's complaints about operands that overlap. The table leaves those to the register allocator.
const OVERLAPS: &[&str] =
    &["identical", "can't be", "be different", "writeback register not allowed", "may not be in the register list"];

/// Instructions of one form, decoded from random bits and from the extremes of every field.
fn samples(form: &'static Form, seed: &mut u64) -> Vec<(Instruction, Encoded)> {
    let (fixed, mask) = form.fixed_bits();
    let free = !mask & u32::MAX >> (32 - 8 * form.size());
    let random = std::iter::repeat_with(|| {
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*seed >> 32) as u32
    });
    let words = [0, u32::MAX].into_iter().chain(random).take(ATTEMPTS_PER_FORM).map(|bits| fixed | bits & free);
    let decoded = words.filter_map(|word| Some((form.decode(word)?, Encoded { form, word })));
    // `llvm-mc` cannot spell a loop end that targets the next instruction.
    let decoded = decoded.filter(|(instruction, _)| match instruction.op {
        Op::LE | Op::LETP | Op::LE_FOREVER => instruction.operands.iter().any(|&distance| distance < 0),
        _ => true,
    });
    // An assembler takes the first form of a size that fits, so text cannot ask for a later one.
    let reachable = decoded.filter(|(instruction, encoded)| {
        let first = if form.size() == 4 { instruction.encode_wide() } else { instruction.encode() };
        let needs_width = form.size() == 4 && instruction.encode().unwrap().size() == 2;
        first.unwrap().word == encoded.word && (!needs_width || encoded.text(instruction).to_string().contains(".w"))
    });
    reachable.take(SAMPLES_PER_FORM).collect()
}

/// The instruction with whatever must stand around it, and sometimes inside an IT or VPT block.
fn in_context(mut instruction: Instruction, mut encoded: Encoded, predicate: bool) -> Vec<(Instruction, Encoded)> {
    let with_bits = |instruction: Instruction| (instruction, instruction.encode().unwrap());
    let single = i32::from(BlockMask::SINGLE.0);
    let traits = instruction.op.traits();
    let mut sequence = Vec::new();
    if predicate && traits.contains(Traits::VPT) {
        instruction.lanes = LanePredicate::Then;
        sequence.push(with_bits(Instruction::new(Op::VPST, &[single])));
    } else if predicate && !traits.intersects(Traits::NO_IT | Traits::MVE | Traits::MVE_FP | Traits::FP) {
        instruction = Instruction { condition: Condition::Gt, flags: Flags::Keep, ..instruction };
        encoded = instruction.encode().unwrap();
        sequence.push(with_bits(Instruction::new(Op::IT, &[Condition::Gt as i32, single])));
    }
    sequence.push((instruction, encoded));
    if let Some(index) = instruction.op.operands().iter().position(|operand| operand.kind == Kind::Block) {
        for is_else in [false].into_iter().chain(BlockMask(instruction.operands[index] as u8).later_slots()) {
            sequence.push(with_bits(if instruction.op == Op::IT {
                let condition = Condition::from_operand(instruction.operands[0] ^ i32::from(is_else)).unwrap();
                Instruction { condition, ..Instruction::new(Op::NOP, &[]) }
            } else {
                let lanes = if is_else { LanePredicate::Else } else { LanePredicate::Then };
                Instruction { lanes, ..Instruction::new(Op::VEOR, &[]) }
            }));
        }
    }
    sequence
}

fn text(instruction: &Instruction, encoded: Encoded) -> String {
    let label = instruction.op.operands().iter().position(|operand| operand.kind == Kind::Label);
    match label.filter(|_| instruction.op.name().ends_with("LITERAL")) {
        Some(index) => {
            encoded.text(instruction).with_symbol(&format!("[pc, #{}]", instruction.operands[index])).to_string()
        }
        None => encoded.text(instruction).to_string(),
    }
}

/// The bytes as `llvm-mc` lists them.
fn listed(encoded: Encoded) -> String {
    format!("[{}]", encoded.bytes().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(","))
}

/// What `llvm-mc` makes of each line: its bytes, or its complaint.
fn assemble(lines: &[String]) -> Vec<Result<String, String>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("forms.s"), lines.join("\n")).unwrap();
    let arguments = ["-triple=thumbv8.1m.main", "-mcpu=cortex-m55", "-mattr=+8msecext", "-show-encoding", "forms.s"];
    let output = Command::new("llvm-mc-22").args(arguments).current_dir(&folder).output().unwrap();
    let (listing, errors) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let mut results = vec![Ok(String::new()); lines.len()];
    for error in errors.lines().filter(|line| line.contains(": error: ")) {
        let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
        results[line - 1] = Err(error.to_owned());
    }
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: ")).map(|(_, bytes)| bytes);
    for (result, bytes) in results.iter_mut().flatten().zip(encodings) {
        *result = bytes.to_owned();
    }
    results
}

#[test]
fn every_form_agrees_with_llvm_mc() {
    if lanec_ir::testing::lacks("llvm-mc-22") {
        return;
    }
    let (mut seed, mut cases, mut faults) = (1, Vec::new(), String::new());
    for form in Op::all().flat_map(Op::forms) {
        let samples = samples(form, &mut seed);
        assert!(!samples.is_empty(), "a form of {:?} is never chosen", form.op());
        for (index, (instruction, encoded)) in samples.into_iter().enumerate() {
            cases.extend(in_context(instruction, encoded, index % 4 == 3));
        }
    }
    let lines: Vec<_> = cases.iter().map(|(instruction, encoded)| text(instruction, *encoded)).collect();
    let (mut confirmed, mut reported) = (BTreeSet::new(), BTreeSet::new());
    for (((instruction, encoded), line), theirs) in cases.iter().zip(&lines).zip(assemble(&lines)) {
        let ours = listed(*encoded);
        match theirs {
            Ok(theirs) if theirs == ours => drop(confirmed.insert(instruction.op)),
            Err(complaint) if OVERLAPS.iter().any(|overlap| complaint.contains(overlap)) => {}
            theirs if reported.insert(instruction.op) => writeln!(faults, "{line}: {ours}, not {theirs:?}").unwrap(),
            _ => {}
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert_eq!(Op::all().find(|op| !confirmed.contains(op)), None, "never confirmed");
}

#[test]
fn parsing_gives_back_the_bytes() {
    let mut seed = 3;
    for (index, (instruction, encoded)) in
        Op::all().flat_map(Op::forms).flat_map(|form| samples(form, &mut seed).into_iter().take(4)).enumerate()
    {
        for (instruction, encoded) in in_context(instruction, encoded, index % 4 == 3) {
            let line = text(&instruction, encoded);
            let parsed = parse(&line, Slot { condition: instruction.condition, lanes: instruction.lanes });
            assert_eq!(parsed.map(|parsed| parsed.encoded.word), Ok(encoded.word), "{line}");
        }
    }
}

#[test]
fn other_spellings_agree_with_llvm_mc() {
    if lanec_ir::testing::lacks("llvm-mc-22") {
        return;
    }
    let lines: Vec<String> = include_str!("spellings.s").lines().map(str::to_owned).collect();
    let ours = lines.iter().map(|line| parse(line, Slot::FREE).ok().map(|parsed| listed(parsed.encoded)));
    let mut differences = lines.iter().zip(ours).zip(assemble(&lines)).collect::<Vec<_>>();
    differences.retain(|((_, ours), theirs)| ours.as_ref() != theirs.as_ref().ok());
    assert_eq!(differences, []);
}

#[test]
fn decoding_gives_back_the_bytes() {
    let mut seed = 2;
    for (_, encoded) in Op::all().flat_map(Op::forms).filter_map(|form| samples(form, &mut seed).pop()) {
        let bytes: Vec<u8> = encoded.bytes().collect();
        let (instruction, found) = Instruction::decode(&bytes).unwrap();
        assert_eq!(found.form.encode(&instruction), Some(encoded.word));
    }
}

#[test]
fn ranges_end_at_their_limits() {
    let size = |op, operands: &[i32]| Instruction::new(op, operands).encode().map(Encoded::size);
    let limits: &[(Op, &[i32], i32, i32, u32)] = &[
        (Op::B, &[], -2048, 2046, 2),
        (Op::B, &[], -(1 << 24), (1 << 24) - 2, 4),
        (Op::B_COND, &[0], -256, 254, 2),
        (Op::B_COND, &[0], -(1 << 20), (1 << 20) - 2, 4),
        (Op::CBZ, &[0], 0, 126, 2),
        (Op::WLS, &[14, 0], 0, 4094, 4),
        (Op::LE, &[14], -4094, 0, 4),
        (Op::LDR_LITERAL, &[0], 0, 1020, 2),
        (Op::LDR_LITERAL, &[8], -4095, 4095, 4),
        (Op::FLDR_DOUBLE_LITERAL, &[0], -1020, 1020, 4),
    ];
    for &(op, before, least, most, bytes) in limits {
        let at = |distance| size(op, &[before, &[distance]].concat());
        assert_eq!([at(least), at(most)], [Some(bytes); 2], "{op:?}");
        assert!((1..=4).all(|step| at(least - step) != Some(bytes) && at(most + step) != Some(bytes)), "{op:?}");
    }
}

#[test]
fn immediates() {
    assert!(
        [0, 0xff, 0x1fe, 0xff00_0000, 0x00ab_00ab, 0xab00_ab00, 0xabab_abab].into_iter().all(is_modified_immediate)
    );
    assert!(![0x101, 0x8000_0001, 0xf000_000f, 0xabab_ab00, 0xffff].into_iter().any(is_modified_immediate));
    assert_eq!([1.0, -31.0, 0.125].map(float_immediate), [Some(0x70), Some(0xbf), Some(0x40)]);
    assert_eq!([0.0, 32.0, 0.1, f64::NAN].map(float_immediate), [None; 4]);
}
