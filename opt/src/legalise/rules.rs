//! What a target says that it has.

use lanec_ir::{Align, Convention, Function, Head, Opcode, Operand, Space, Type, TypeKind};
use std::fmt;

/// The scalar types that rules can name. All pointers share the column after them, and vectors follow.
const SCALARS: [Type; 9] =
    [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
const POINTER_COLUMN: usize = SCALARS.len();
const FIRST_VECTOR_COLUMN: usize = POINTER_COLUMN + 1;

/// The column of each scalar type as a bit, by its kind and width. Every operand is looked up here.
static SCALAR_COLUMNS: [[u16; 65]; TypeKind::Class as usize + 1] = {
    let (mut columns, mut index) = ([[0; 65]; _], 0);
    columns[TypeKind::Void as usize] = [1 << POINTER_COLUMN; _];
    columns[TypeKind::Pointer as usize] = [1 << POINTER_COLUMN; _];
    while index < SCALARS.len() {
        columns[SCALARS[index].kind() as usize][SCALARS[index].bits() as usize] = 1 << index;
        index += 1;
    }
    columns
};

/// A set of types, as a bit for each column.
type Columns = u64;

/// A function of the run-time library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Helper {
    /// Its symbol.
    pub name: &'static str,
    /// How it is entered.
    pub convention: Convention,
}

/// The helpers that compare two floats of one type. Each returns an `i32` that is not 0 if its condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompareHelpers {
    /// `oeq`
    pub equal: Helper,
    /// `olt`
    pub less: Helper,
    /// `ole`
    pub less_or_equal: Helper,
    /// `uno`
    pub unordered: Helper,
}

/// One size of load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    /// The bytes that it moves: 2, or a multiple of 4. Single bytes always work.
    pub bytes: u32,
    /// The least alignment that it needs.
    pub align: Align,
}

impl Width {
    /// An access of `bytes` bytes at a multiple of `align`.
    pub const fn new(bytes: u32, align: u32) -> Self {
        Self { bytes, align: Align::of(align as u64) }
    }
}

/// What one address space allows.
#[derive(Clone, Debug, Default)]
pub(super) struct SpaceRules {
    /// The widest first.
    pub loads: Vec<Width>,
    pub stores: Vec<Width>,
    atomics: Vec<(Opcode, Type)>,
}

/// An instruction, given or derived, that the legaliser is about to take apart; see [`Rules::keep_if`].
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// Its opcode, flags and `aux` word.
    pub head: Head,
    /// The types of its results.
    pub results: &'a [Type],
    /// Its sources. Those of illegal type may have no producer, or one that is being replaced.
    pub sources: &'a [Operand],
}

type Keeps = dyn Fn(&Function, Operation<'_>) -> bool + Send + Sync;

/// The types, operations and accesses of one processor. Build it once, and share it between threads.
///
/// Whatever is not declared is expanded. Every target has, without saying so:
///
/// - `i1`, `i32` and scalar pointers;
/// - `phi`, `copy`, `freeze`, `bitcast`, `build` and `split` on its legal types, and `select` on its legal scalars;
/// - `and`, `or` and `xor` on `i1`; those, `add`, `sub`, `mul`, the three shifts and `icmp` on `i32`;
/// - `ptr_add`, `space_cast` and `icmp` on pointers;
/// - `trunc`, `zext` and `sext` between its legal scalar integers, `i1` included;
/// - control flow, calls, fences, and the operations on the stack and the launch.
pub struct Rules {
    legal: Columns,
    vectors: Vec<Type>,
    promotions: Vec<(Type, Type)>,
    /// For each generic opcode, the types on which it is native.
    native: Vec<Columns>,
    /// Opcode, source type and result type.
    conversions: Vec<(Opcode, Type, Type)>,
    helpers: Vec<(Opcode, Type, Type, Helper)>,
    divide_helpers: Vec<(Opcode, Type, Helper)>,
    compare_helpers: Vec<(Type, CompareHelpers)>,
    spaces: Vec<SpaceRules>,
    keeps: Option<Box<Keeps>>,
    /// Whether a float is loaded and stored as an integer unless it is aligned to its size, or to 4 bytes.
    pub floats_need_alignment: bool,
    /// The most stores that a `memcpy`, `memmove` or `memset` of constant size becomes. Longer ones stay if
    /// they are native on `i8`, else call their helper for `i8`, else become loops.
    pub inline_stores: u32,
    /// With this many cases or more, a dense run of a `switch` stays one, for a jump table.
    pub least_table_cases: Option<u32>,
    /// The type of the address of a helper.
    pub code_pointer: Type,
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types = SCALARS.iter().chain(&self.vectors).filter(|&&ty| self.is_legal(ty));
        f.debug_struct("Rules").field("types", &types.collect::<Vec<_>>()).finish_non_exhaustive()
    }
}

impl Rules {
    /// A target whose registers also hold `types`: any of `i16`, `i64`, `f16`, `f32`, `f64` and vectors.
    /// Until told otherwise, each space has aligned accesses of 1, 2 and 4 bytes.
    pub fn new(types: &[Type]) -> Self {
        let widths = vec![Width::new(4, 4), Width::new(2, 2)];
        let mut rules = Self {
            legal: 1 << POINTER_COLUMN,
            vectors: Vec::new(),
            promotions: Vec::new(),
            native: vec![0; Opcode::GENERIC_BOUND.into()],
            conversions: Vec::new(),
            helpers: Vec::new(),
            divide_helpers: Vec::new(),
            compare_helpers: Vec::new(),
            spaces: vec![SpaceRules { loads: widths.clone(), stores: widths, atomics: Vec::new() }; Space::COUNT],
            keeps: None,
            floats_need_alignment: false,
            inline_stores: 16,
            least_table_cases: None,
            code_pointer: Type::pointer(Space::FLAT, 32),
        };
        rules.legal |= rules.columns(types) | rules.columns(&[Type::I1, Type::I32]);
        for opcode in [Opcode::PHI, Opcode::COPY, Opcode::FREEZE] {
            rules.native[opcode.index()] = rules.legal;
        }
        rules.native[Opcode::SELECT.index()] = rules.legal & ((1 << FIRST_VECTOR_COLUMN) - 1);
        rules.native(&[Opcode::AND, Opcode::OR, Opcode::XOR], &[Type::I1, Type::I32]);
        rules.native(&[Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::ICMP], &[Type::I32]);
        rules.native(&[Opcode::SHL, Opcode::LSHR, Opcode::ASHR], &[Type::I32]);
        rules.native(&[Opcode::PTR_ADD, Opcode::SPACE_CAST, Opcode::ICMP], &[rules.code_pointer]);
        rules
    }

    /// Declares each of `opcodes` native on each of `types`.
    ///
    /// An operation goes by the type of its first source; `select`, `splat` and loads go by their result, and
    /// stores and `reduce_in_order` by their second source. The type need not be legal: the operands are then
    /// [foreign](super#foreign-values). `load` and `store` on a vector type keep every lane-aligned access of it.
    pub fn native(&mut self, opcodes: &[Opcode], types: &[Type]) -> &mut Self {
        let columns = self.columns(types);
        opcodes.iter().for_each(|opcode| self.native[opcode.index()] |= columns);
        self
    }

    /// Holds each of the integer vectors `narrow` in the legal vector `wide`, which has as many lanes. Their
    /// lane-aligned loads and stores stay whole, as widening and narrowing ones.
    pub fn promote(&mut self, narrow: &[Type], wide: Type) -> &mut Self {
        self.promotions.extend(narrow.iter().map(|&narrow| (narrow, wide)));
        self
    }

    /// Declares each of the conversions `opcodes` native from each of `from` to each of `to`.
    pub fn converts(&mut self, opcodes: &[Opcode], from: &[Type], to: &[Type]) -> &mut Self {
        for &opcode in opcodes {
            self.conversions.extend(from.iter().flat_map(|&from| to.iter().map(move |&to| (opcode, from, to))));
        }
        self
    }

    /// Names the helper for `opcode` on `ty`, used unless that is native. It takes the operation's sources and
    /// gives its results. Those for `memcpy`, `memmove` and `memset` are named for `i8`, and take C's arguments.
    pub fn helper(&mut self, opcode: Opcode, ty: Type, helper: Helper) -> &mut Self {
        self.conversion_helper(opcode, ty, ty, helper)
    }

    /// Names the helper for a conversion.
    pub fn conversion_helper(&mut self, opcode: Opcode, from: Type, to: Type, helper: Helper) -> &mut Self {
        self.helpers.push((opcode, from, to, helper));
        self
    }

    /// Names a helper that returns both the quotient of `division` (`udiv` or `sdiv`) and its remainder.
    pub fn divide_helper(&mut self, division: Opcode, ty: Type, helper: Helper) -> &mut Self {
        self.divide_helpers.push((division, ty, helper));
        self
    }

    /// Names the helpers for `fcmp` on `ty`.
    pub fn compare_helpers(&mut self, ty: Type, helpers: CompareHelpers) -> &mut Self {
        self.compare_helpers.push((ty, helpers));
        self
    }

    /// Sets the loads that `spaces` have.
    pub fn loads(&mut self, spaces: &[Space], widths: &[Width]) -> &mut Self {
        spaces.iter().for_each(|space| self.spaces[usize::from(space.0)].loads = widest_first(widths));
        self
    }

    /// Sets the stores that `spaces` have.
    pub fn stores(&mut self, spaces: &[Space], widths: &[Width]) -> &mut Self {
        spaces.iter().for_each(|space| self.spaces[usize::from(space.0)].stores = widest_first(widths));
        self
    }

    /// Declares atomic updates and `cmpxchg` native. Others become loops around `cmpxchg`; in the private
    /// space they become plain accesses. Pointers and floats are exchanged as integers.
    pub fn atomics(&mut self, spaces: &[Space], opcodes: &[Opcode], types: &[Type]) -> &mut Self {
        for space in spaces {
            let pairs = opcodes.iter().flat_map(|&opcode| types.iter().map(move |&ty| (opcode, ty)));
            self.spaces[usize::from(space.0)].atomics.extend(pairs);
        }
        self
    }

    /// Lets `keeps` see each operation before it is taken apart. If it says so, the operation stays as it is, and
    /// its operands of illegal type are [foreign](super#foreign-values).
    pub fn keep_if(&mut self, keeps: impl Fn(&Function, Operation<'_>) -> bool + Send + Sync + 'static) -> &mut Self {
        self.keeps = Some(Box::new(keeps));
        self
    }

    /// Whether registers hold values of type `ty`.
    #[inline]
    pub fn is_legal(&self, ty: Type) -> bool {
        self.legal & self.column(ty) != 0
    }

    /// Whether the generic `opcode`, which is no conversion or access, is native on `ty`.
    #[inline]
    pub fn is_native(&self, opcode: Opcode, ty: Type) -> bool {
        self.native[opcode.index()] & self.column(ty) != 0
    }

    /// Whether the conversion `opcode` is native between these types.
    pub fn is_native_conversion(&self, opcode: Opcode, from: Type, to: Type) -> bool {
        let resizes = matches!(opcode, Opcode::TRUNC | Opcode::ZEXT | Opcode::SEXT) && !from.is_vector();
        resizes && self.is_legal(from) && self.is_legal(to) || self.conversions.contains(&(opcode, from, to))
    }

    #[inline]
    fn column(&self, ty: Type) -> Columns {
        if ty.is_vector() {
            return self.vectors.iter().position(|&known| known == ty).map_or(0, |at| 1 << (FIRST_VECTOR_COLUMN + at));
        }
        SCALAR_COLUMNS[ty.kind() as usize].get(ty.lane_bits() as usize).map_or(0, |&column| column.into())
    }

    fn columns(&mut self, types: &[Type]) -> Columns {
        types.iter().fold(0, |columns, &ty| {
            if ty.is_vector() && !self.vectors.contains(&ty) {
                assert!(FIRST_VECTOR_COLUMN + self.vectors.len() < Columns::BITS as usize, "too many vector types");
                self.vectors.push(ty);
            }
            assert!(self.column(ty) != 0, "rules cannot name {ty}");
            columns | self.column(ty)
        })
    }

    pub(super) fn legal_vectors(&self) -> impl Iterator<Item = Type> {
        let is_legal = |at: usize| self.legal >> (FIRST_VECTOR_COLUMN + at) & 1 != 0;
        self.vectors.iter().enumerate().filter(move |&(at, _)| is_legal(at)).map(|(_, &ty)| ty)
    }

    pub(super) fn promotion(&self, vector: Type) -> Option<Type> {
        self.promotions.iter().find(|row| row.0 == vector).map(|row| row.1)
    }

    pub(super) fn find_helper(&self, opcode: Opcode, from: Type, to: Type) -> Option<Helper> {
        self.helpers.iter().find(|row| (row.0, row.1, row.2) == (opcode, from, to)).map(|row| row.3)
    }

    pub(super) fn find_divide_helper(&self, division: Opcode, ty: Type) -> Option<Helper> {
        self.divide_helpers.iter().find(|row| (row.0, row.1) == (division, ty)).map(|row| row.2)
    }

    pub(super) fn find_compare_helpers(&self, ty: Type) -> Option<CompareHelpers> {
        self.compare_helpers.iter().find(|row| row.0 == ty).map(|row| row.1)
    }

    pub(super) fn space(&self, space: Space) -> &SpaceRules {
        &self.spaces[usize::from(space.0)]
    }

    pub(super) fn has_atomic(&self, space: Space, opcode: Opcode, ty: Type) -> bool {
        self.space(space).atomics.contains(&(opcode, ty))
    }

    pub(super) fn keeps(&self, func: &Function, operation: Operation<'_>) -> bool {
        self.keeps.as_ref().is_some_and(|keeps| keeps(func, operation))
    }
}

fn widest_first(widths: &[Width]) -> Vec<Width> {
    let mut widths = widths.to_vec();
    widths.sort_by_key(|width| std::cmp::Reverse(width.bytes));
    widths
}
