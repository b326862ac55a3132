//! Where the procedure call standard (AAPCS32) puts arguments and results.

use crate::machine::VECTOR_BYTES;
use std::ops::Range;

use lanec_arm_isa::reg;
use lanec_ir::{Convention, Param, ParamFlags, RegRange, Signature, Type};
use smallvec::SmallVec;

use crate::machine::{FLAGS_BANK, PREDICATE_BANK, core, float};

/// The bytes in a core register.
pub(crate) const WORD: u32 = 4;
/// What the stack pointer is a multiple of at a call.
pub(crate) const STACK_ALIGN: u32 = 8;
/// `r0` to `r3` carry arguments.
pub(crate) const ARGUMENT_REGISTERS: u8 = 4;
/// `s0` to `s15` carry arguments, and a callee keeps the rest.
pub(crate) const ARGUMENT_SINGLES: u8 = 16;
/// The core registers that a callee keeps: `r4` to `r11`.
pub(crate) const CALLEE_SAVED: u16 = 0x0ff0;

/// The most members of an aggregate that goes in floating-point registers.
const HOMOGENEOUS_MEMBERS: usize = 4;

/// What a call destroys.
pub(crate) const CALL_CLOBBERS: [RegRange; 6] = [
    RegRange { start: core(0), units: ARGUMENT_REGISTERS as u16 },
    RegRange { start: core(reg::IP), units: 1 },
    RegRange { start: core(reg::LR), units: 1 },
    RegRange { start: float(0), units: ARGUMENT_SINGLES as u16 },
    RegRange { start: lanec_ir::Reg::new(FLAGS_BANK, 0), units: 1 },
    RegRange { start: lanec_ir::Reg::new(PREDICATE_BANK, 0), units: 1 },
];

/// Where a parameter starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the floating-point register that starts at this S register.
    Float(u8),
    /// At this byte offset from the first stacked argument. `r0` to `r3` are the four words below offset 0, so an
    /// argument that is split between them and the stack needs no case of its own.
    Words(i32),
    /// On the stack from this offset, as it is in memory, although registers would have held it in another shape.
    Packed(i32),
    /// In these S registers, a bit for each, and the rest on the stack from this offset. Only a vector is parted so.
    Scattered { singles: u16, stack: i32 },
}

/// Where one word of a parameter is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    Core(u8),
    Single(u8),
    Stack(i32),
}

impl Place {
    /// The homes of the words of a parameter that starts here, and then some.
    pub(crate) fn homes(self) -> impl Iterator<Item = Home> {
        let (singles, start) = match self {
            Place::Float(first) => (u16::MAX << first, 0),
            Place::Words(start) | Place::Packed(start) => (0, start),
            Place::Scattered { singles, stack } => (singles, stack),
        };
        let words =
            (start..).step_by(WORD as usize).map(|offset| register_at(offset).map_or(Home::Stack(offset), Home::Core));
        (0..ARGUMENT_SINGLES).filter(move |unit| singles >> unit & 1 == 1).map(Home::Single).chain(words)
    }
}

/// The core register that holds the word at `offset` of [`Place::Words`], unless that is on the stack.
pub(crate) fn register_at(offset: i32) -> Option<u8> {
    (offset < 0).then(|| (i32::from(ARGUMENT_REGISTERS) + offset / WORD as i32) as u8)
}

/// The places of a list of parameters or results.
#[derive(Debug)]
pub(crate) struct Placement {
    pub places: SmallVec<[Place; 8]>,
    /// The bytes of stack that they take.
    pub stack_bytes: u32,
    next_register: u8,
    free_singles: u16,
    uses_float_registers: bool,
    has_vectors: bool,
}

impl Placement {
    /// Places `params`, which are the parameters or the results of `signature`.
    pub(crate) fn new(signature: &Signature, params: &[Param], hard_float: bool, has_vectors: bool) -> Placement {
        let uses_float_registers = !signature.variadic
            && match signature.convention {
                Convention::Aapcs => false,
                Convention::AapcsVfp => true,
                _ => hard_float,
            };
        let mut placement = Placement {
            places: SmallVec::new(),
            stack_bytes: 0,
            next_register: 0,
            free_singles: u16::MAX,
            uses_float_registers,
            has_vectors,
        };
        let is_open =
            |param: &Param| param.flags & (ParamFlags::MEMBER | ParamFlags::LAST_MEMBER) == ParamFlags::MEMBER;
        for group in params.split_inclusive(|param| !is_open(param)) {
            if placement.is_block(group) {
                placement.place(group);
            } else {
                group.chunks(1).for_each(|member| placement.place(member));
            }
        }
        placement
    }

    /// Where a further argument in core registers or on the stack would start.
    pub(crate) fn next_words(&self) -> i32 {
        match ARGUMENT_REGISTERS - self.next_register {
            0 => self.stack_bytes as i32,
            free => -(i32::from(free) * WORD as i32),
        }
    }

    /// Whether these members of an aggregate stay together. Front ends pass a C structure as an array of integers or as
    /// a homogeneous aggregate of floats; the members of anything else are separate arguments.
    fn is_block(&self, group: &[Param]) -> bool {
        group.iter().all(|member| member.ty == group[0].ty)
            && (group[0].flags.contains(ParamFlags::ARRAY) && group[0].ty.is_int()
                || self.is_for_float_registers(group))
    }

    fn is_for_float_registers(&self, group: &[Param]) -> bool {
        let ty = passed_type(group[0].ty, self.has_vectors);
        self.uses_float_registers
            && group.len() <= HOMOGENEOUS_MEMBERS
            && (ty.is_float() || ty.is_vector() && self.has_vectors)
    }

    fn place(&mut self, group: &[Param]) {
        let first = group[0];
        let by_value = first.flags.contains(ParamFlags::BYVAL);
        let ty = passed_type(first.ty, self.has_vectors);
        let size = if by_value { first.size } else { passed_bytes(ty) }.next_multiple_of(WORD);
        // The bytes of the widest register that may hold a part of it.
        let part = if self.has_vectors && ty.is_vector() { VECTOR_BYTES } else { passed_bytes(ty.lane()) };
        // A vector of the standard's two sizes stays together, as a homogeneous aggregate does.
        let is_standard = matches!(first.ty.bits(), 64 | 128);
        let is_parted = ty.is_vector() && !is_standard && (size > part || !size.is_power_of_two());
        if group.len() == 1 && is_parted && self.is_for_float_registers(group) {
            return self.place_parts(size, part);
        }
        let natural = if self.has_vectors { size } else { passed_bytes(first.ty) };
        let align = if by_value { first.align.bytes() } else { natural }.clamp(WORD, STACK_ALIGN);
        let (count, total) = (group.len() as u32, size * group.len() as u32);
        let start = if self.is_for_float_registers(group) {
            if let Some(units) = self.take_singles(total / WORD, size.min(part) / WORD) {
                return self.places.extend(units.step_by((size / WORD) as usize).map(Place::Float));
            }
            if ty != first.ty && !self.has_vectors && is_standard {
                let (size, start) = (natural, self.take_stack(natural * count, align));
                return self.places.extend((0..count).map(|member| Place::Packed(start + (member * size) as i32)));
            }
            self.take_stack(total, align)
        } else {
            self.take_words(total, align)
        };
        self.places.extend((0..count).map(|member| Place::Words(start + (member * size) as i32)));
    }

    /// Places a vector of `size` bytes as separate arguments of `part` bytes each.
    fn place_parts(&mut self, size: u32, part: u32) {
        let runs = (0..size.div_ceil(part)).map_while(|_| self.take_singles(part / WORD, part / WORD));
        let singles = runs.flatten().fold(0u16, |all, unit| all | 1 << unit);
        let rest = size.next_multiple_of(part) - singles.count_ones() * WORD;
        let stack = if rest == 0 { 0 } else { self.take_stack(rest, part.min(STACK_ALIGN)) };
        self.places.push(Place::Scattered { singles, stack });
    }

    /// The lowest free run of S registers. Once one argument misses, none that follows may fill a gap.
    fn take_singles(&mut self, count: u32, stride: u32) -> Option<Range<u8>> {
        let run = |start: u32| (((1u32 << count) - 1) << start) as u16;
        let starts = (0..(u32::from(ARGUMENT_SINGLES) + 1).saturating_sub(count)).step_by(stride as usize);
        let start = starts.into_iter().find(|&start| self.free_singles & run(start) == run(start));
        self.free_singles = start.map_or(0, |start| self.free_singles & !run(start));
        start.map(|start| start as u8..(start + count) as u8)
    }

    fn take_words(&mut self, size: u32, align: u32) -> i32 {
        self.next_register = self.next_register.next_multiple_of((align / WORD) as u8);
        let free_bytes = u32::from(ARGUMENT_REGISTERS - self.next_register) * WORD;
        if size <= free_bytes && free_bytes > 0 {
            self.next_register += (size / WORD) as u8;
            return -(free_bytes as i32);
        }
        self.next_register = ARGUMENT_REGISTERS;
        if self.stack_bytes > 0 {
            return self.take_stack(size, align);
        }
        self.stack_bytes = size - free_bytes;
        -(free_bytes as i32)
    }

    fn take_stack(&mut self, size: u32, align: u32) -> i32 {
        let start = self.stack_bytes.next_multiple_of(align);
        self.stack_bytes = start + size;
        start as i32
    }
}

/// The type as which a value of type `ty` is passed.
///
/// The standard packs a short vector into a D register, but LLVM passes what it computes with, and its objects are
/// those that ours are linked with. So with MVE a short vector fills a Q register: by wider lanes if those are integers,
/// and otherwise by more. Without, each lane takes at least a word.
pub(crate) fn passed_type(ty: Type, has_vectors: bool) -> Type {
    let (bits, lanes) = (VECTOR_BYTES * u8::BITS, ty.lanes().next_power_of_two());
    match ty.lane_bits() {
        _ if !ty.is_vector() => ty,
        _ if lanes == 1 => ty.lane(),
        8 | 16 if !has_vectors => ty.with_lane(if ty.is_float() { Type::F32 } else { Type::I32 }),
        width @ (8 | 16 | 32) if has_vectors && ty.bits() < bits => {
            if ty.is_float() {
                ty.vector(bits / width)
            } else {
                Type::int(bits / lanes).vector(lanes)
            }
        }
        _ => ty,
    }
}

/// The bytes that a value of type `ty` takes as an argument.
pub(crate) fn passed_bytes(ty: Type) -> u32 {
    ty.bytes().next_multiple_of(WORD)
}
