//! Encoding, decoding and assembling agree, for every opcode on every processor.

use std::fmt::Write;
use std::process::Command;

use arbitrary::Unstructured;
use lanec_amdgpu_isa::*;

use crate::random;

const TRIES_PER_OPCODE: usize = 60;

fn subtargets() -> impl Iterator<Item = Subtarget> {
    let wide = Processor::ALL[1..].iter().map(|&processor| Subtarget { processor, wave: WaveSize::Wave64 });
    Processor::ALL.map(Subtarget::new).into_iter().chain(wide)
}

/// Legal instructions of every opcode, and legal pairs, with their encodings.
fn samples(target: Subtarget) -> Vec<(Decoded, Encoded)> {
    let mut samples = Vec::new();
    let ops = Op::ALL.iter().filter(|op| op.exists_on(target.generation()) && op.format() != Format::Pseudo);
    for &op in ops {
        let (noise, before) = (random::noise(op as u64, 64 * TRIES_PER_OPCODE), samples.len());
        let mut random = Unstructured::new(&noise);
        for _ in 0..TRIES_PER_OPCODE {
            let first = random::instruction(&mut random, op, target).unwrap();
            samples.extend(
                first.encode(target).map(|words| (Decoded { first, second: None, dwords: words.len() }, words)),
            );
        }
        assert!(samples.len() > before, "no legal {} for {target:?}", op.name());
    }
    let halves: Vec<_> =
        samples.iter().map(|sample| sample.0.first).filter(|half| half.op.dual_number().is_some()).collect();
    for (&first, &second) in halves.iter().flat_map(|first| halves.iter().step_by(7).map(move |second| (first, second)))
    {
        if let Ok(words) = first.encode_pair(&second, target) {
            samples.push((Decoded { first, second: Some(second), dwords: words.len() }, words));
        }
    }
    samples
}

#[test]
fn decoding_gives_back_the_instruction() {
    for target in subtargets() {
        for (sample, words) in samples(target) {
            let text = sample.display(target).to_string();
            let decoded = decode(target, &words).unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!(decoded.display(target).to_string(), text);
            assert_eq!(decoded.dwords, words.len(), "{text}");
            // SDWA and the aliases have more than one description.
            let is_alias = sample.first.op.has(Flags::ALIAS | Flags::WRITES_EXEC);
            assert!(decoded == sample || is_alias || text.contains("_sdwa"), "{decoded:?}\n{sample:?}");
        }
    }
}

#[test]
fn any_words_decode_or_are_refused() {
    let noise = random::noise(1, 120_000);
    let words: Vec<u32> = noise.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    for target in subtargets() {
        for (index, window) in words.windows(3).enumerate() {
            let window = &window[..1 + index % 3];
            if let Ok(decoded) = decode(target, window) {
                assert!(decoded.dwords <= window.len() && !decoded.display(target).to_string().is_empty());
            }
        }
    }
}

#[test]
fn llvm_assembles_the_text_to_the_same_words() {
    if lanec_ir::testing::lacks("llvm-mc-22") {
        return;
    }
    let mut report = String::new();
    for target in subtargets() {
        let samples = samples(target);
        let lines: Vec<_> = samples.iter().map(|(sample, _)| sample.display(target).to_string()).collect();
        let source = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&source, lines.iter().map(|line| format!("{line}\n.text\n.long 0\n")).collect::<String>())
            .unwrap();
        let output = Command::new("llvm-mc-22")
            .args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", "-mcpu", target.processor.name()])
            .arg(format!("-mattr=+wavefrontsize{}", target.wave.lanes()))
            .arg(source.path())
            .output()
            .unwrap();
        let listing = String::from_utf8(output.stdout).unwrap();
        assert!(listing.matches(".long").count() == lines.len(), "{}", String::from_utf8_lossy(&output.stderr));
        for ((line, (_, words)), theirs) in lines.iter().zip(&samples).zip(listing.split(".long")) {
            let bytes: Vec<_> =
                words.iter().flat_map(|word| word.to_le_bytes()).map(|byte| format!("{byte:#04x}")).collect();
            let (ours, theirs) = (bytes.join(","), theirs.split_once("encoding: [").map_or("refused", |split| split.1));
            let theirs = theirs.split(']').next().unwrap();
            if ours != theirs {
                writeln!(
                    report,
                    "{} {}: {line}: ours {ours}, LLVM's {theirs}",
                    target.processor.name(),
                    target.wave.lanes()
                )
                .unwrap();
            }
        }
    }
    assert!(report.is_empty(), "\n{report}");
}
