//! Builds a code object from instructions, and runs it.

use lanec_amdgpu_isa::{Generation, Instruction, Op, Operand, Processor, Subtarget, WaitCounts, WaveSize, scalar};
use lanec_amdgpu_sim::{CodeObject, Error, Options};
use lanec_launch::{Argument, Data, Launch, Outcome};
use object::write::elf::{FileHeader, ProgramHeader, Sym, Writer};
use object::{Endianness, elf};
use rmpv::Value;

pub const GFX900: Subtarget = Subtarget::new(Processor::Gfx900);
pub const GFX1030: Subtarget = Subtarget::new(Processor::Gfx1030);
pub const GFX1100: Subtarget = Subtarget::new(Processor::Gfx1100);
pub const GFX1201: Subtarget = Subtarget::new(Processor::Gfx1201);
pub const GFX1100_WAVE64: Subtarget = Subtarget { wave: WaveSize::Wave64, ..GFX1100 };
pub const ALL: [Subtarget; 5] = [GFX900, GFX1030, GFX1100, GFX1100_WAVE64, GFX1201];

pub const VCC: Operand = Operand::Scalar(scalar::VCC);
pub const EXEC: Operand = Operand::Scalar(scalar::EXEC);
pub const M0: Operand = Operand::Scalar(scalar::M0);
pub const NONE: Operand = Operand::None;
/// When a test's code starts, this pair holds the address of the kernel's one buffer.
pub const BUFFER: Operand = Operand::Scalar(2);
/// Four times the local id, which is in `v0`.
pub const OFFSET: Operand = Operand::Vector(31);

pub const BUFFER_WORDS: usize = 128;
pub const LDS_BYTES: u32 = 512;
pub const SCRATCH_BYTES: u32 = 16;
const VGPRS: u32 = 32;

pub fn v(number: u8) -> Operand {
    Operand::Vector(number)
}

pub fn s(number: u8) -> Operand {
    Operand::Scalar(number)
}

pub fn k(bits: u64) -> Operand {
    Operand::Constant(bits)
}

pub fn op<const R: usize, const S: usize>(op: Op, results: [Operand; R], sources: [Operand; S]) -> Instruction {
    Instruction::new(op, &results, &sources)
}

pub fn mov(to: Operand, from: Operand) -> Instruction {
    op(if matches!(to, Operand::Vector(_)) { Op::VMovB32 } else { Op::SMovB32 }, [to], [from])
}

pub fn immediate(code: Op, bits: u64) -> Instruction {
    op(code, [], [k(bits)])
}

pub fn nop(extra: u64) -> Instruction {
    immediate(Op::SNop, extra)
}

pub fn load(to: Operand) -> Instruction {
    op(Op::GlobalLoadB32, [to], [OFFSET, BUFFER])
}

pub fn store(from: Operand) -> Instruction {
    op(Op::GlobalStoreB32, [], [OFFSET, from, BUFFER])
}

/// Waits until at most `count` vector loads are in flight.
pub fn wait_loads(target: Subtarget, count: u8) -> Instruction {
    let generation = target.generation();
    match generation {
        Generation::Gfx12 => immediate(Op::SWaitLoadcnt, count.into()),
        _ => {
            immediate(Op::SWaitcnt, WaitCounts { vm: count, ..WaitCounts::none(generation) }.to_bits(generation).into())
        }
    }
}

/// Waits on `lgkm`, or on gfx12 with `separate`.
pub fn wait_lgkm(target: Subtarget, separate: Op, count: u8) -> Instruction {
    let generation = target.generation();
    match generation {
        Generation::Gfx12 => immediate(separate, count.into()),
        _ => immediate(
            Op::SWaitcnt,
            WaitCounts { lgkm: count, ..WaitCounts::none(generation) }.to_bits(generation).into(),
        ),
    }
}

/// Runs one group on a buffer whose words are their own indices.
pub fn run(target: Subtarget, items: u32, body: &[Instruction]) -> Result<Outcome, Error> {
    run_words(target, items, &encode(target, body), &Options { step_limit: 10_000, ..Options::default() })
}

pub fn run_words(target: Subtarget, items: u32, body: &[u32], options: &Options) -> Result<Outcome, Error> {
    CodeObject::load(&object(target, body))?.run(&launch(items), options)
}

pub fn launch(items: u32) -> Launch {
    Launch::linear("test", 1, items, vec![Argument::Buffer(Data::from_words(0..BUFFER_WORDS as u32))])
}

/// What `v1` holds in each lane of one wave after `body`.
pub fn lanes_of_v1(target: Subtarget, body: &[Instruction]) -> Vec<u32> {
    let lanes = target.wave.lanes();
    let outcome = run(target, lanes, &[body, &[nop(7), store(v(1))]].concat());
    words(&outcome.unwrap_or_else(|error| panic!("{error}")))[..lanes as usize].to_vec()
}

pub fn words(outcome: &Outcome) -> Vec<u32> {
    outcome.args[0].as_ref().unwrap().words()
}

pub fn encode(target: Subtarget, code: &[Instruction]) -> Vec<u32> {
    let words = |instruction: &Instruction| match instruction.encode(target) {
        Ok(words) => words.to_vec(),
        Err(error) => panic!("{}: {error}", instruction.display(target)),
    };
    code.iter().flat_map(words).collect()
}

fn text(target: Subtarget, body: &[u32]) -> Vec<u8> {
    const PADDING_WORDS: usize = 128;
    const CODE_END: u32 = 0xbf9f_0000;
    let prologue = [
        op(Op::SLoadB64, [BUFFER], [s(0)]),
        op(Op::VLshlrevB32, [OFFSET], [k(2), v(0)]),
        wait_lgkm(target, Op::SWaitKmcnt, 0),
    ];
    let end = encode(target, &[op(Op::SEndpgm, [], [])]);
    let words = [&encode(target, &prologue), body, &end, &[CODE_END; PADDING_WORDS]].concat();
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The SGPRs start with the argument address and `flat_scratch`'s initial value; `s16` has the scratch offset.
fn descriptor(target: Subtarget, entry_offset: u32) -> Vec<u8> {
    const KEEP_DENORMALS_IEEE_WGP: u32 = 0x20af_0000;
    const SGPRS_40: u32 = 4 << 6;
    const SCRATCH_AND_16_USER_SGPRS: u32 = 1 | 16 << 1;
    const ARGUMENTS_AND_FLAT_SCRATCH: u32 = 1 << 3 | 1 << 5;
    let is_wave32 = target.wave == WaveSize::Wave32;
    let mut words = [0; 16];
    (words[0], words[1], words[4]) = (LDS_BYTES, SCRATCH_BYTES, entry_offset);
    words[12] = KEEP_DENORMALS_IEEE_WGP | SGPRS_40 | (VGPRS / if is_wave32 { 8 } else { 4 } - 1);
    words[13] = SCRATCH_AND_16_USER_SGPRS;
    words[14] = ARGUMENTS_AND_FLAT_SCRATCH | u32::from(is_wave32) << 10;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn note() -> Vec<u8> {
    let map = |entries: &[(&str, Value)]| Value::Map(entries.iter().map(|(k, v)| ((*k).into(), v.clone())).collect());
    let argument = map(&[(".value_kind", "global_buffer".into()), (".offset", 0.into()), (".size", 8.into())]);
    let kernel = map(&[
        (".name", "test".into()),
        (".symbol", "test.kd".into()),
        (".args", vec![argument].into()),
        (".kernarg_segment_size", 8.into()),
        (".max_flat_workgroup_size", 256.into()),
    ]);
    let mut body = Vec::new();
    rmpv::encode::write_value(&mut body, &map(&[("amdhsa.kernels", vec![kernel].into())])).unwrap();
    let header = [7, body.len() as u32, 32].map(u32::to_le_bytes);
    body.resize(body.len().next_multiple_of(4), 0);
    [header.as_flattened(), b"AMDGPU\0\0", &body].concat()
}

/// A code object with one kernel, `test`, which is one segment: the descriptor, then the code.
pub fn object(target: Subtarget, body: &[u32]) -> Vec<u8> {
    const ENTRY: usize = 256;
    let mut image = descriptor(target, ENTRY as u32);
    image.resize(ENTRY, 0);
    image.extend(text(target, body));
    let note = note();

    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(2);
    let name = writer.add_dynamic_string(b"test.kd");
    writer.reserve_dynamic_symbol_index();
    let section = Some(writer.reserve_dynsym_section_index());
    writer.reserve_dynstr_section_index();
    writer.reserve_shstrtab_section_index();
    let parts = [(elf::PT_NOTE, &note), (elf::PT_LOAD, &image)];
    let offsets = parts.map(|(_, bytes)| writer.reserve(bytes.len(), 4));
    writer.reserve_dynsym();
    writer.reserve_dynstr();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let (e_type, e_machine, e_flags) = (elf::ET_DYN, elf::EM_AMDGPU, target.processor.elf_flags());
    writer
        .write_file_header(&FileHeader { os_abi: 64, abi_version: 3, e_type, e_machine, e_entry: 0, e_flags })
        .unwrap();
    for ((p_type, bytes), offset) in parts.into_iter().zip(offsets) {
        let (p_offset, p_filesz, p_flags) = (offset as u64, bytes.len() as u64, elf::PF_R | elf::PF_X);
        let (p_vaddr, p_paddr, p_memsz, p_align) = (0, 0, p_filesz, 4);
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr,
            p_paddr,
            p_filesz,
            p_memsz,
            p_align,
        });
    }
    parts.iter().for_each(|(_, bytes)| writer.write(bytes));
    writer.write_null_dynamic_symbol();
    let st_info = elf::STB_GLOBAL << 4 | elf::STT_OBJECT;
    writer.write_dynamic_symbol(&Sym {
        name: Some(name),
        section,
        st_info,
        st_other: 0,
        st_shndx: 0,
        st_value: 0,
        st_size: 64,
    });
    writer.write_dynstr();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_dynsym_section_header(0, 1);
    writer.write_dynstr_section_header(0);
    writer.write_shstrtab_section_header();
    file
}
