//! The encoder and the decoder agree with each other, and with the bytes that `llc -show-mc-encoding` shows.

use expect_test::expect;
use lanec_r600_isa::{
    Alu, Config, Control, Data, DecodeError, Fetch, Kernel, Object, Processor, Program, Relocation, ShaderKind,
    disassemble,
};

#[test]
fn alu_words_are_llvms() {
    let words = [
        (0x6020_0b90_801f_a000, "LSHL_INT T1.W, T0.X, LITERAL.X"),
        (0x0000_6600_8000_0cfe, "MOVA_INT _.X, PV.W"),
        (0x1000_0c90_8000_0000, "MOV T0[AR].X, T0.X"),
        (0x0180_0c90_0000_0200, "MOV T12.X, T0[AR].X"),
        (0x6000_0c90_0000_0482, "MOV T0.W, KC0[2].Y"),
        (0x0000_2104_801f_00ff, "PRED_SETE_INT _.X, PS, 0 UPDATE_MASK"),
        (0x6040_a0fd_801f_0000, "BFE_INT T2.W, T0.X, 0, LITERAL.X"),
        (0x0402_2000_8000_0c01, "LDS_ADD_RET _.X, T1.W, T0.X"),
        (0x0602_2c02_8000_0c01, "LDS_CMP_XCHG_RET _.X, T1.W, T0.X, T2.W"),
        (0x0000_0c90_0000_00dd, "MOV T0.X, OQAP"),
        (0x6004_1680_8000_00f8, "KILLGT _.W, 0, T0.X BS:1"),
    ];
    for (word, text) in words {
        let alu = Alu::decode(word).unwrap();
        assert_eq!((alu.display(&[]).to_string().as_str(), alu.encode()), (text, word));
    }
}

#[test]
fn control_words_are_llvms() {
    let words = [
        (0xa434_0000_8000_0012, "ALU_PUSH_BEFORE KC0=CB0[0..32]"),
        (0xa010_0008_8040_000c, "ALU KC0=CB1[32..64]"),
        (0x8280_0001_0000_000b, "JUMP @11 POP:1"),
        (0x8040_0400_0000_0006, "TEX @6"),
        (0x9580_f000_0007_2110, "MEM_RAT MSKOR RAT0[T0.X], T14.XYZW"),
        (0x95e0_3000_0100_a020, "MEM_RAT_CACHELESS STORE_RAW RAT0[T2.X], T1.XY__"),
        (0x95c0_1000_0006_2140, "MEM_RAT_CACHELESS STORE_DWORD RAT0[T0.X], T12.X___"),
        (0x9500_0688_c000_a03c, "EXPORT_DONE POSITION60, T1.XYZW"),
        (0x8800_0000_0000_0000, "CF_END"),
    ];
    for (word, text) in words {
        let (control, ends) = Control::decode(word).unwrap();
        assert_eq!((control.to_string().as_str(), control.encode(ends)), (text, word));
    }
}

#[test]
fn fetch_words_are_llvms() {
    let fetches = [
        (Processor::Redwood, [0x105f_f000_0400_0340, 0x8_0028], "VFETCH T0.X___, BUFFER3[T0.X + 40] 1x8"),
        (Processor::Redwood, [0x188d_1000_4000_0140, 0x8_0000], "VFETCH T0.XYZW, BUFFER1[T0.X + 0] 4x32"),
        (Processor::Cayman, [0x135f_f000_0000_0240, 0], "VFETCH T0.X___, BUFFER2[T0.X + 0] 1x32"),
        (
            Processor::Redwood,
            [0x500d_1000_0000_0410, 0x6882_8c41],
            "SAMPLE T0.XYZW, T0.XYZW RESOURCE:4 SAMPLER:5 NORMALISED:X_Z_ OFFSETS:[1, 2, 3]",
        ),
    ];
    for (processor, words, text) in fetches {
        let fetch = Fetch::decode(words).unwrap();
        assert_eq!((fetch.to_string().as_str(), fetch.encode(processor)), (text, words));
    }
}

#[test]
fn whatever_decodes_encodes_to_the_same() {
    arbtest::arbtest(|input| {
        // Clearing bits makes opcodes that exist, and plain index modes, likely.
        let [a, b, c, d]: [u64; 4] = input.arbitrary()?;
        let word = a & b & !(7 << 26);
        if let Ok(alu) = Alu::decode(word) {
            assert_eq!(Alu::decode(alu.encode()), Ok(alu));
        }
        if let Ok((control, ends)) = Control::decode(c & !(0xF << 48)) {
            assert_eq!(Control::decode(control.encode(ends)), Ok((control, ends)));
        }
        if let Ok(fetch) = Fetch::decode([c & a, d]) {
            assert_eq!(Fetch::decode(fetch.encode(Processor::Cypress)), Ok(fetch));
        }
        Ok(())
    })
    .budget_ms(100);
}

fn object() -> Object {
    let words: [u64; 4] = [0xa004_0000_0000_0002, 0x8020_0000_0000_0000, 0x0000_0c90_8000_00fd, 4];
    let text = words.iter().flat_map(|word| word.to_le_bytes()).chain(1..=8).collect();
    let config =
        Config { kind: ShaderKind::Compute, gprs: 3, stack: 1, kills: false, lds_dwords: 5, scratch_dwords: 8 };
    Object {
        processor: Processor::Redwood,
        text,
        kernels: vec![Kernel { name: "look\"up".into(), offset: 0, size: 32, config }],
        data: vec![Data { name: "table".into(), offset: 32, size: 8, exported: false }],
        relocations: vec![Relocation { offset: 24, data: 0 }],
    }
}

#[test]
fn an_object_reads_back_and_disassembles() {
    let read = Object::parse(&object().write()).unwrap();
    assert_eq!(read, object());
    expect![[r#"
        .processor redwood

        .kernel "look\"up" gprs=3 stack=1 lds=20 scratch=32
           0  ALU
                  @2  MOV T0.X, 0x24
           1  NOP END_OF_PROGRAM

        .data "table" offset=0x20
              01 02 03 04 05 06 07 08
    "#]]
    .assert_eq(&disassemble(&read).unwrap());
}

#[test]
fn a_damaged_object_is_an_error() {
    let bytes = object().write();
    for index in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[index] ^= 0xA5;
        _ = Object::parse(&damaged).and_then(|object| disassemble(&object));
        assert!(Object::parse(&bytes[..index]).is_err());
    }
    assert_eq!(Program::decode(&object().text[..24]), Err(DecodeError::Truncated(3)));
}
