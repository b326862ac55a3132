//! Kernels of one operation each, run over edge values.

use super::{
    Case, Column, Leeway, Settings,
    edges::{self, Scatter},
    kernel::{declare, zeros},
    operations::{self, Typed},
};
use crate::{
    Access, Align, Builder, Flags, Function, IntPredicate, Isa, Module, Opcode, Operand, Type,
    eval::{self, Number},
    interpret::{Argument, Datum, Launch},
    text::Program,
};
use std::fmt;

const INTEGERS: [u32; 12] = [1, 5, 8, 16, 24, 32, 33, 48, 64, 96, 128, 136];
const FLOATS: [Type; 4] = [Type::F16, Type::BF16, Type::F32, Type::F64];
const VECTORS: [Type; 10] = [
    Type::I1.vector(4),
    Type::I8.vector(4),
    Type::I8.vector(16),
    Type::I16.vector(3),
    Type::I16.vector(8),
    Type::I32.vector(4),
    Type::I32.vector(9),
    Type::I64.vector(2),
    Type::F16.vector(4),
    Type::F32.vector(4),
];
/// Constants that take each way through the expansions of division, shifts and masks.
const CONSTANTS: [i64; 15] = [1, 2, 3, 5, 7, 14, 16, 31, 32, 45, 641, 0x7fff_fffb, -1, -7, -16];
/// Masks of `fclass`: NaN, infinite, finite, normal, zero or denormal, negative, and two with gaps.
const CLASS_MASKS: [i64; 8] = [0x3, 0x204, 0x1f8, 0x108, 0xf0, 0x3c, 0x155, 0x2aa];
/// The widths that an exponent may have besides 32 bits.
const EXPONENTS: [Type; 3] = [Type::I16, Type::int(33), Type::I64];
const GROUP_SIZE: usize = 32;
/// How many rows are tried for each that has a defined result.
const ATTEMPTS: usize = 40;

/// One operation on one type.
#[derive(Clone, Debug)]
pub struct Probe {
    operation: Typed,
    /// The last source, if it is a constant.
    constant: Option<Operand>,
    settings: Settings,
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Typed { head, sources, results } = &self.operation;
        write!(f, "{:?}[{} {:#x}] {sources:?} -> {results:?}", head.opcode, head.aux, head.flags.bits())?;
        self.constant.and_then(Operand::as_signed).map_or(Ok(()), |constant| write!(f, " by {constant}"))
    }
}

impl Probe {
    /// Every lanewise operation on a spread of narrow, odd, wide and vector types.
    pub fn all(settings: &Settings) -> Vec<Self> {
        let floats = FLOATS.into_iter().filter(|&ty| settings.doubles || ty != Type::F64);
        let scalars: Vec<Type> = INTEGERS.into_iter().map(Type::int).chain(floats).collect();
        let mut probes = Vec::new();
        for head in operations::lanewise().flat_map(operations::heads) {
            let targets = if operations::is_conversion(head.opcode) { &scalars[..] } else { &[Type::VOID] };
            for (&ty, &to) in scalars.iter().chain(&VECTORS).flat_map(|ty| targets.iter().map(move |to| (ty, to))) {
                let is_odd_vector = ty.is_vector() && !to.lane_bits().is_power_of_two() && to != Type::VOID;
                let is_lacking = settings.is_gpu() && ty == Type::F64 && operations::is_elementary(head.opcode);
                if let Some(operation) = operations::typed(head, ty, to).filter(|_| !is_odd_vector && !is_lacking) {
                    Self { operation, constant: None, settings: *settings }.add_variants(&mut probes);
                }
            }
        }
        probes
    }

    fn add_variants(self, probes: &mut Vec<Self>) {
        use Opcode as O;
        let (opcode, last) = (self.operation.head.opcode, self.operation.sources[self.operation.sources.len() - 1]);
        let constants: &[i64] = match opcode {
            O::FCLASS => &CLASS_MASKS,
            O::UDIV | O::SDIV | O::UREM | O::SREM | O::SHL | O::LSHR | O::ASHR | O::FSHL | O::FSHR => &CONSTANTS,
            O::MUL | O::ICMP | O::LDEXP | O::POWI => &[0, 5, -1],
            _ => &[],
        };
        let constants = constants.iter().step_by(if last.is_vector() && opcode != O::FCLASS { 4 } else { 1 });
        probes.extend(constants.map(|&number| Self { constant: Some(Operand::int(last, number)), ..self.clone() }));
        let exponents: &[Type] = match opcode {
            O::FREXP | O::LDEXP => &EXPONENTS,
            O::POWI => &[Type::I16],
            _ => &[],
        };
        probes.extend(exponents.iter().map(|&lane| self.with_exponent(lane)));
        let flags: &[Flags] = match opcode {
            O::FCLASS => &[],
            O::FDIV | O::SQRT => &[Flags::empty(), Flags::RELAXED],
            O::CTLZ | O::CTTZ => &[Flags::empty(), Flags::NONZERO],
            _ => &[Flags::empty()],
        };
        for &flags in flags {
            probes.push(Self {
                operation: Typed { head: self.operation.head.with_flags(flags), ..self.operation.clone() },
                ..self
            });
        }
    }

    fn with_exponent(&self, lane: Type) -> Self {
        let mut probe = self.clone();
        let Typed { sources, results, .. } = &mut probe.operation;
        sources.iter_mut().chain(results).filter(|ty| ty.is_int()).for_each(|ty| *ty = ty.with_lane(lane));
        probe
    }

    /// The kernel, with about `rows` rows of inputs, unless no input gives a defined result. Each `seed` picks
    /// other rows; a few thousand cover all pairs of edge values.
    pub fn case(&self, rows: usize, seed: u64) -> Option<Case> {
        let Typed { sources, results, .. } = &self.operation;
        let rows = rows.div_ceil(results[0].lanes() as usize).next_multiple_of(self.rows_per_group());
        let inputs = &sources[..sources.len() - usize::from(self.constant.is_some())];
        let mut columns: Vec<Column> = inputs.iter().map(|&ty| column(ty, None)).collect();
        columns.extend(results.iter().map(|&ty| column(ty, ty.is_float().then(|| self.leeway()))));
        let mut buffers: Vec<Vec<u8>> = vec![Vec::new(); inputs.len()];
        let (mut scatter, edges) = (Scatter(seed), sources.iter().map(|ty| edges::of(ty.lane())).collect::<Vec<_>>());
        for _ in 0..rows {
            let row = self.row(&mut scatter, &edges)?;
            for ((buffer, column), datum) in buffers.iter_mut().zip(&columns).zip(row) {
                // The bits above a narrow source are not its own, so they must not matter.
                let mut bytes = datum.to_bytes();
                if let (Some(top), spare @ 1..) = (bytes.last_mut(), column.ty.bits() % u8::BITS) {
                    *top |= (scatter.next() as u8) << spare;
                }
                buffer.extend(
                    bytes.into_iter().chain(std::iter::repeat_with(|| scatter.next() as u8)).take(column.stride),
                );
            }
        }
        let mut args: Vec<Argument> = buffers.into_iter().map(super::kernel::buffer).collect();
        args.extend(columns[inputs.len()..].iter().map(|column| zeros(column.stride * rows)));
        let (groups, size) = if self.settings.is_gpu() { (rows / GROUP_SIZE, GROUP_SIZE) } else { (1, 1) };
        let launch = Launch::linear("probe", groups as u32, size as u32, args);
        let program = self.program(&columns, inputs.len(), rows);
        Some(Case { columns, ..Case::new(program, launch) })
    }

    fn rows_per_group(&self) -> usize {
        if self.settings.is_gpu() { GROUP_SIZE } else { 1 }
    }

    /// A value for each source.
    fn row(&self, scatter: &mut Scatter, edges: &[Vec<Number>]) -> Option<Vec<Datum>> {
        let sources = &self.operation.sources;
        let mut row: Vec<Datum> = sources.iter().map(|&ty| Datum { ty, lanes: Default::default() }).collect();
        for lane in 0..self.operation.results[0].lanes() {
            let draw = |_| {
                let at_edges = scatter.below(2) == 0;
                let mut number = |index: usize| match self.constant.filter(|_| index + 1 == sources.len()) {
                    Some(constant) => Number::of(constant),
                    None if lane > 0 && !sources[index].is_vector() => row[index].lanes[0].clone(),
                    None if at_edges || scatter.below(4) == 0 => {
                        Some(edges[index][scatter.below(edges[index].len())].clone())
                    }
                    None => Some(scatter.number(sources[index].lane())),
                };
                (0..sources.len()).map(&mut number).collect::<Option<Vec<Number>>>()
            };
            let numbers = (0..ATTEMPTS).filter_map(draw).find(|numbers| self.is_defined(numbers))?;
            for (datum, number) in row.iter_mut().zip(numbers).filter(|(datum, _)| lane < datum.ty.lanes()) {
                datum.lanes.push(Some(number));
            }
        }
        Some(row)
    }

    fn is_defined(&self, numbers: &[Number]) -> bool {
        let Typed { head, results, .. } = &self.operation;
        let is_fair = |number: &Number| {
            let ty = number.ty();
            if !ty.is_float() {
                let magnitude = (number.low() as i32).unsigned_abs();
                return match head.opcode {
                    Opcode::POWI => magnitude < 8,
                    // A processor calls the C library, and newlib's sum of the two exponents overflows.
                    Opcode::LDEXP => self.settings.is_gpu() || magnitude < 1 << 30,
                    _ => true,
                };
            }
            let (value, normal) = (number.to_f64(), edges::least_normal(ty));
            let is_signalling = value.is_nan() && number.low() & normal >> 1 == 0;
            let is_flushed = self.settings.flushes() && value != 0.0 && value.abs() < f32::MIN_POSITIVE.into();
            let is_in_range = match head.opcode {
                Opcode::SIN | Opcode::COS => value == 0.0 || (1e-30..100.0).contains(&value.abs()),
                Opcode::TAN => value == 0.0 || (1e-30..1.5).contains(&value.abs()),
                Opcode::POWI => (0.25..4.0).contains(&value.abs()),
                Opcode::FREXP => value.is_finite(),
                Opcode::MINNUM | Opcode::MAXNUM | Opcode::POW => !is_signalling,
                _ => true,
            };
            is_in_range && !is_flushed
        };
        numbers.iter().all(is_fair) && eval::evaluate(*head, numbers, results, self.settings.float_mode).is_ok()
    }

    /// The errors that GPUs are allowed, which are about those of OpenCL.
    fn leeway(&self) -> Leeway {
        let head = self.operation.head;
        let (units, absolute) = match head.opcode {
            Opcode::SIN | Opcode::COS => (2, 1e-4),
            Opcode::TAN => (64, 1e-5),
            Opcode::POW => (1024, 0.0),
            Opcode::MINNUM | Opcode::MAXNUM => (0, f64::MIN_POSITIVE),
            Opcode::EXP | Opcode::EXP2 | Opcode::EXP10 | Opcode::LOG | Opcode::LOG2 | Opcode::LOG10 => (3, 0.0),
            _ if operations::is_elementary(head.opcode) => (8, 0.0),
            _ => (if head.flags.contains(Flags::RELAXED) { 3 } else { 0 }, 0.0),
        };
        let flushed = if self.settings.flushes() { 2.0 * f64::from(f32::MIN_POSITIVE) } else { 0.0 };
        Leeway { units, absolute: flushed.max(absolute) }
    }

    /// Each work-item takes one row. With a single thread, a loop takes them all.
    fn program(&self, columns: &[Column], inputs: usize, rows: usize) -> Program {
        let (mut module, params) = (Module::default(), vec![self.settings.pointer; columns.len()]);
        let mut func = Function::new(declare(&mut module, "probe", &self.settings, &params, None), Isa::GENERIC);
        func.float_mode = self.settings.float_mode;
        let mut builder = Builder::entry(&mut func, &params);
        if self.settings.is_gpu() {
            let [item, group] =
                [Opcode::LOCAL_ID, Opcode::GROUP_ID].map(|id| builder.op(id, Type::I32, &[Operand::i32(0)]));
            let first = builder.binary_imm(Opcode::MUL, group, GROUP_SIZE as i64);
            let row = builder.binary(Opcode::ADD, first, item);
            self.one_row(&mut builder, columns, inputs, row);
        } else {
            let (entry, body, end) = (builder.block, builder.func.new_block(), builder.func.new_block());
            builder.jump(body);
            builder.block = body;
            let phi = builder.phi(body, Type::I32);
            let row = builder.func.result(phi);
            self.one_row(&mut builder, columns, inputs, row);
            let next = builder.binary_imm(Opcode::ADD, row, 1);
            let goes_on = builder.icmp(IntPredicate::Ult, next, Operand::i32(rows as i32));
            builder.branch(goes_on, body, end);
            builder.set_phi_source(body, phi, entry, Operand::i32(0));
            builder.set_phi_source(body, phi, body, next);
            builder.block = end;
        }
        builder.ret(&[]);
        Program { module, functions: vec![func] }
    }

    fn one_row(&self, builder: &mut Builder<'_>, columns: &[Column], inputs: usize, row: Operand) {
        let pointer = self.settings.pointer;
        let place = |builder: &mut Builder<'_>, index: usize, ty: Type| {
            let stride = columns[index].stride;
            let offset = builder.binary_imm(Opcode::MUL, row, stride as i64);
            let offset = builder.cast(Opcode::ZEXT, pointer.as_int(), offset);
            let address = builder.binary(Opcode::PTR_ADD, builder.func.params()[index], offset);
            (address, Access::new(pointer.space(), ty.bytes(), Align::of(stride as u64 | 16)))
        };
        let mut sources = Vec::new();
        for (index, &Column { ty, stride, .. }) in columns[..inputs].iter().enumerate() {
            let loaded = if ty.is_int() && !ty.is_vector() { Type::int(stride as u32 * u8::BITS) } else { ty };
            let (address, access) = place(builder, index, loaded);
            let value = builder.load(loaded, address, access);
            sources.push(builder.cast(Opcode::TRUNC, ty, value));
        }
        sources.extend(self.constant);
        let inst = builder.inst(self.operation.head, &self.operation.results, &sources);
        for (index, &ty) in self.operation.results.iter().enumerate() {
            let (address, access) = place(builder, inputs + index, ty);
            builder.store(address, builder.func.results(inst)[index], access);
        }
    }
}

fn column(ty: Type, leeway: Option<Leeway>) -> Column {
    Column { ty, stride: ty.bytes().next_multiple_of(4) as usize, leeway }
}
