//! Making up a launch for a kernel that has none.

use super::{Finding, POISON_BYTE};
use lanec_ir::{
    Convention, Declaration, Operand, Param, ParamFlags, Space, Symbol, Type,
    generate::{Case, Column, Leeway, seeded_bytes},
    interpret::{Argument, Launch, Outcome},
    text::Program,
};
use lanec_launch::{Data, Element};
use lanec_opt::gpu::Lanes;

const BUFFER_WORDS: usize = 1 << 16;
const STEP_LIMIT: u64 = 2_000_000;
const LOCAL_BYTES: u32 = 8192;
/// Fused and approximate operations may each be a little off, and a kernel has many of them.
const FLOATS: Column = Column { ty: Type::F32, stride: 4, leeway: Some(Leeway { units: 1 << 10, absolute: 1e-4 }) };

/// What buffers hold.
#[derive(Clone, Copy)]
enum Filling {
    /// Floats from 0 to 4 with few digits, so that many sums are exact.
    Floats,
    /// Integers that will do as indices and counts.
    SmallIntegers,
    Zeros,
}

/// The kernels that `program` defines.
pub fn kernels(program: &Program) -> impl Iterator<Item = Symbol> {
    let is_kernel = |declaration: &Declaration| declaration.signature.convention == Convention::Kernel;
    let symbols = program.functions.iter().map(|func| func.symbol);
    symbols.filter(move |&symbol| program.module[symbol].as_function().is_some_and(is_kernel))
}

/// The first of several launches of `kernel` that the interpreter runs to its end; one that changes a buffer if
/// there is any. Words that look like floats may then differ a little, and nothing rules out races.
pub fn guess_case(program: &Program, kernel: Symbol, wave_size: Option<u32>) -> Result<Case, Finding> {
    let data = &program.module[kernel];
    let declaration = data.as_function().ok_or_else(|| Finding::Undefined(format!("`{}` is no kernel", data.name)))?;
    let group_size = Lanes::of(declaration, 1).group_size.unwrap_or([8, 1, 1]);
    let mut best = Err(Finding::Undefined(String::new()));
    for (filling, count) in [Filling::Floats, Filling::SmallIntegers, Filling::Zeros]
        .into_iter()
        .flat_map(|it| [(it, 16), (it, 64), (it, 1)])
    {
        let ends_argument =
            |param: &Param| !param.flags.contains(ParamFlags::MEMBER) || param.flags.contains(ParamFlags::LAST_MEMBER);
        let groups = declaration.signature.params.split_inclusive(ends_argument);
        let args = (0..).zip(groups).map(|(seed, members)| argument(members, seed, filling, count)).collect();
        let launch = Launch { group_size, work_dim: 3, ..Launch::linear(&data.name, 1, 1, args) };
        let columns = vec![FLOATS; launch.args.len()];
        let case = Case { columns, wave_size, step_limit: STEP_LIMIT, ..Case::new(program.clone(), launch) };
        match case.interpret(program) {
            Ok(outcome) if has_poison(&outcome) => {
                best = best.map_err(|_| Finding::Undefined("it stores poison".to_owned()));
            }
            Ok(outcome) => {
                let is_changed = |(before, after): (&Argument, &Option<Data>)| matches!((before, after), (Argument::Buffer(before), Some(after)) if before != after);
                if case.launch.args.iter().zip(&outcome.args).any(is_changed) {
                    return Ok(case);
                }
                best = best.or(Ok(case));
            }
            Err(error) => best = best.map_err(|_| Finding::Undefined(error.to_string())),
        }
    }
    best
}

fn has_poison(outcome: &Outcome) -> bool {
    outcome.args.iter().flatten().any(|buffer| buffer.words().contains(&u32::from_le_bytes([POISON_BYTE; 4])))
}

fn argument(members: &[Param], seed: u64, filling: Filling, count: u64) -> Argument {
    let first = members[0];
    let is_aggregate = first.flags.intersects(ParamFlags::MEMBER | ParamFlags::BYREF);
    if first.ty.is_pointer() && !is_aggregate {
        return if first.ty.space() == Space::LOCAL {
            Argument::Local(LOCAL_BYTES)
        } else {
            Argument::Buffer(words(seed, filling, BUFFER_WORDS))
        };
    } else if first.flags.contains(ParamFlags::BYREF) {
        let mut data = words(seed, filling, first.size.div_ceil(4) as usize);
        data.bytes.truncate(first.size as usize);
        return Argument::Value(data);
    }
    let mut bytes = vec![0; if is_aggregate { first.size } else { first.ty.bytes().next_power_of_two() } as usize];
    for member in members.iter().filter(|member| !member.ty.is_pointer()) {
        let lane = member.ty.lane();
        // Numbers of 64 bits are mostly byte offsets, which have to keep addresses aligned.
        let number = if lane == Type::I64 { count.next_multiple_of(16) } else { count };
        let bits =
            if lane.is_float() { Operand::float(lane, 0.75) } else { Operand::constant(lane, number) }.as_const();
        let lanes = bytes[member.offset as usize..].chunks_mut(lane.bytes() as usize).take(member.ty.lanes() as usize);
        lanes.for_each(|lane| {
            lane.iter_mut().zip(bits.unwrap_or_default().to_le_bytes()).for_each(|(byte, new)| *byte = new)
        });
    }
    Argument::Value(Data { element: Element::U8, bytes })
}

fn words(seed: u64, filling: Filling, count: usize) -> Data {
    let word = |byte: u8| match filling {
        Filling::Floats => (f32::from(byte) / 64.0).to_bits(),
        Filling::SmallIntegers => u32::from(byte % 8),
        Filling::Zeros => 0,
    };
    Data::from_words(seeded_bytes(seed).into_iter().cycle().take(count).map(word))
}
