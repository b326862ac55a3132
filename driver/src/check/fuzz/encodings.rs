//! The encoder and the decoder of each opcode table against each other.

use arbitrary::{Result, Unstructured};
use lanec_amdgpu_isa::{self as amdgpu, Subtarget, WaveSize};
use lanec_arm_isa::{self as arm, Slot};
use lanec_r600_isa::{self as r600, Alu, Control, Fetch};

/// Whatever words decode, in any of the three tables, encode to words that decode to the same.
pub fn encodings(data: &[u8]) {
    for table in [amdgpu_words, r600_words, arm_words] {
        // An error only says that the bytes ran out.
        let _ = table(&mut Unstructured::new(data));
    }
}

fn amdgpu_words(input: &mut Unstructured<'_>) -> Result<()> {
    let (words, mut target): ([u32; 3], _) =
        (input.arbitrary()?, Subtarget::new(*input.choose(&amdgpu::Processor::ALL)?));
    if input.arbitrary()? {
        target.wave = WaveSize::Wave64;
    }
    let Ok(decoded) = amdgpu::decode(target, &words) else { return Ok(()) };
    let text = decoded.display(target).to_string();
    // The decoder also reads what breaks the rules of the hardware, so that the simulator can say which.
    let encoded = match &decoded.second {
        Some(second) => decoded.first.encode_pair(second, target),
        None => decoded.first.encode(target),
    };
    let Ok(encoded) = encoded else { return Ok(()) };
    let again = amdgpu::decode(target, &encoded).map(|again| (again.display(target).to_string(), again.dwords));
    assert_eq!(again, Ok((text, encoded.len())), "{words:08x?} on {target:?}");
    Ok(())
}

fn r600_words(input: &mut Unstructured<'_>) -> Result<()> {
    let words @ [word, _]: [u64; 2] = input.arbitrary()?;
    if let Ok(alu) = Alu::decode(word) {
        assert_eq!(Alu::decode(alu.encode()), Ok(alu), "{}", alu.display(&[]));
    }
    if let Ok((control, ends)) = Control::decode(word) {
        assert_eq!(Control::decode(control.encode(ends)), Ok((control, ends)), "{control}");
    }
    if let Ok(fetch) = Fetch::decode(words) {
        assert_eq!(Fetch::decode(fetch.encode(*input.choose(&r600::Processor::ALL)?)), Ok(fetch), "{fetch}");
    }
    Ok(())
}

/// Arm also has an assembler, which must read the text of an instruction as one that does the same.
fn arm_words(input: &mut Unstructured<'_>) -> Result<()> {
    let op = arm::Op::from_index(input.choose_index(arm::Op::COUNT)?).expect("it is below the count");
    let form = input.choose(op.forms())?;
    let (fixed, mask) = form.fixed_bits();
    let word = fixed | input.arbitrary::<u32>()? & !mask & u32::MAX >> (u32::BITS - u8::BITS * form.size());
    let Some(instruction) = form.decode(word) else { return Ok(()) };
    assert_eq!(form.encode(&instruction).and_then(|word| form.decode(word)), Some(instruction), "{word:#x}");
    let shortest = instruction.encode().expect("its own form fits");
    let text = shortest.text(&instruction).to_string();
    let has_label = op.operands().iter().any(|operand| operand.kind == arm::Kind::Label);
    if !has_label {
        let parsed = arm::parse(&text, Slot::FREE).map(|parsed| parsed.encoded.word);
        assert_eq!(parsed, Ok(shortest.word), "{text}");
    }
    Ok(())
}
