//! The module's sections before its functions, and the order of all work.

use crate::{
    Options,
    code::Code,
    decorations::Decorations,
    ids::{Ids, Meaning},
    limits,
    survey::Survey,
    types::Types,
    words::{BOUND_WORD, HEADER_WORDS, Instruction},
};
use lanec_ir::{
    Convention, Declaration, Error, Flags, FloatMode, Module, Origin, Result, Signature, Symbol, SymbolData,
    SymbolKind, text::Program,
};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use std::collections::HashMap;

/// What Vulkan lets float arithmetic do unless a shader asks for more. NaN and infinity are kept all the same.
pub(crate) const LOOSE: Flags = PRECISE.union(Flags::CONTRACT).union(Flags::ARCP).union(Flags::NSZ);
/// What it may do even under `NoContraction`: division and the functions are only ever approximate.
pub(crate) const PRECISE: Flags = Flags::RELAXED.union(Flags::AFN);

/// About how many words an instruction with a result takes.
const WORDS_PER_RESULT: usize = 5;

/// Turns one module into one kernel.
#[derive(Debug)]
pub(crate) struct Reader<'a> {
    pub words: &'a [u32],
    pub options: Options<'a>,
    pub decorations: Decorations,
    pub types: Types,
    pub ids: Ids,
    pub survey: Survey,
    pub module: Module,
    pub code: Code,
    pub group_size: [u32; 3],
    /// The freedoms of float arithmetic that no decoration takes away.
    pub float_flags: Flags,
    /// The variable that holds each constant that is used as a table.
    pub tables: HashMap<u32, Symbol>,
    /// How many instructions and scalars have been looked at.
    pub steps: usize,
    /// How many calls are open.
    pub depth: u32,
}

/// The instructions of the first sections that can only be understood after the last.
#[derive(Debug, Default)]
struct Deferred<'a> {
    entries: Vec<Instruction<'a>>,
    modes: Vec<Instruction<'a>>,
    variables: Vec<Instruction<'a>>,
    /// The constant that overrides the entry point's group size.
    group_size: Option<Instruction<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u32], options: &Options<'a>) -> Self {
        let mut code = Code::new();
        code.func.reserve(words.len() / WORDS_PER_RESULT);
        code.func.float_mode = FloatMode::FLUSH_F32;
        Self {
            words,
            options: *options,
            decorations: Decorations::default(),
            types: Types::default(),
            ids: Ids::new(words[BOUND_WORD], words.len() / WORDS_PER_RESULT),
            survey: Survey::default(),
            module: Module::default(),
            code,
            group_size: [0; 3],
            float_flags: LOOSE,
            tables: HashMap::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn read(mut self) -> Result<Program> {
        let (mut at, mut deferred) = (HEADER_WORDS, Deferred::default());
        while at < self.words.len() {
            let inst = Instruction::decode(self.words, at)?;
            if inst.op == Op::Function {
                break;
            }
            self.start(&inst)?;
            self.declare(inst, &mut deferred)?;
            at = inst.end();
        }
        self.decorations.finish();
        let (entry, name) = self.choose_entry(&deferred.entries)?;
        self.apply_modes(&entry, &deferred)?;
        self.survey(at)?;
        self.code.origin = entry.origin();
        let params = self.bind_variables(&deferred.variables)?;
        self.ids.fix();
        self.inline(&entry, entry.arg(1)?, &[])?;
        self.code.builder().ret(&[]);
        self.code.func.sort_blocks();

        let [x, y, z] = self.group_size;
        let items = x * y * z;
        let attributes = [
            ("reqd_work_group_size", format!("{x},{y},{z}")),
            ("amdgpu-flat-work-group-size", format!("{items},{items}")),
            ("amdgpu-ieee", "false".to_owned()),
            ("uniform-work-group-size", "true".to_owned()),
        ];
        let signature = Signature { convention: Convention::Kernel, params, ..Signature::default() };
        let kernel = SymbolKind::Function(Declaration {
            signature,
            attributes: attributes.into_iter().collect(),
            has_body: true,
        });
        self.code.func.symbol =
            self.module.symbols.push(SymbolData { origin: entry.origin(), ..SymbolData::new(name, kernel) });
        self.module.triple = "amdgcn-amd-amdhsa".to_owned();
        Ok(Program { module: self.module, functions: vec![self.code.func] })
    }

    /// Counts `inst` against the limit on growth, and makes it the origin of what follows.
    #[inline]
    pub fn start(&mut self, inst: &Instruction) -> Result<()> {
        self.code.origin = inst.origin();
        self.steps += 1 + inst.operands.len() / WORDS_PER_RESULT;
        let limit = limits::GROWTH + limits::GROWTH_PER_WORD * self.words.len();
        if self.steps + self.ids.scalars.len() + self.code.func.inst_bound() > limit {
            return Err(Error::limit(
                inst.origin(),
                format!("inlined and taken apart, this shader has over {limit} instructions and scalars"),
            ));
        }
        Ok(())
    }

    fn declare(&mut self, inst: Instruction<'a>, deferred: &mut Deferred<'a>) -> Result<()> {
        match inst.op {
            // What a capability or an extension allows is refused where it is used.
            Op::Capability
            | Op::Extension
            | Op::MemoryModel
            | Op::Nop
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::Name
            | Op::MemberName
            | Op::String
            | Op::Line
            | Op::NoLine
            | Op::ModuleProcessed
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString
            | Op::ExtInst => {}
            Op::ExtInstImport => {
                let set = match inst.string(1)?.as_str() {
                    "GLSL.std.450" => Meaning::GlslSet,
                    name if name.starts_with("NonSemantic.") => Meaning::IgnoredSet,
                    name => return Err(inst.unsupported(&format!("of `{name}`"))),
                };
                self.ids.set(&inst, inst.arg(0)?, set)?;
            }
            Op::EntryPoint => deferred.entries.push(inst),
            Op::ExecutionMode | Op::ExecutionModeId => deferred.modes.push(inst),
            Op::Decorate | Op::MemberDecorate => self.decorations.add(&inst)?,
            Op::Variable => {
                if inst.arg(2)? == spirv::StorageClass::Private as u32 {
                    self.note_variable(&inst);
                }
                deferred.variables.push(inst);
            }
            Op::TypePointer if self.complete_pointer(&inst) => {}
            Op::TypeVoid
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeStruct
            | Op::TypePointer
            | Op::TypeForwardPointer
            | Op::TypeFunction => {
                self.decorations.finish();
                let ty = self.declare_type(&inst)?;
                self.survey.has_wide |= self.types[ty].lane == lanec_ir::Type::I64;
                self.ids.set(&inst, inst.arg(0)?, Meaning::Type(ty))?;
            }
            _ if self.declare_constant(&inst)? => {
                let is_composite = matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite);
                if is_composite
                    && self.decorations.get(inst.arg(1)?, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
                {
                    deferred.group_size = Some(inst);
                }
            }
            _ => return Err(inst.unsupported("")),
        }
        Ok(())
    }

    fn choose_entry(&self, entries: &[Instruction<'a>]) -> Result<(Instruction<'a>, String)> {
        let mut named = entries.iter().map(|entry| Ok((*entry, entry.string(2)?))).collect::<Result<Vec<_>>>()?;
        let names = named.iter().map(|(_, name)| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        named.retain(|(_, name)| self.options.entry.is_none_or(|wanted| wanted == name));
        let first = named.first().map(|&(entry, _)| entry);
        named.retain(|(entry, _)| entry.operands.first() == Some(&(ExecutionModel::GLCompute as u32)));
        let message = match (named.pop(), first, self.options.entry) {
            (Some(only), ..) if named.is_empty() => return Ok(only),
            (Some(_), ..) => format!("one of the entry points {names} must be chosen"),
            (None, Some(other), _) => {
                let stage =
                    ExecutionModel::from_u32(other.arg(0)?).map_or("this".to_owned(), |stage| format!("the {stage:?}"));
                return Err(other.unsupported(&format!("for {stage} stage")));
            }
            (None, None, Some(wanted)) if !entries.is_empty() => {
                format!("there is no entry point `{wanted}`, only {names}")
            }
            (None, None, _) => "the module has no entry point".to_owned(),
        };
        Err(Error::invalid(Origin::UNKNOWN, message))
    }

    fn apply_modes(&mut self, entry: &Instruction, deferred: &Deferred) -> Result<()> {
        let mut size = None;
        for inst in deferred.modes.iter().filter(|inst| inst.operands.first() == entry.operands.get(1)) {
            let mode = ExecutionMode::from_u32(inst.arg(1)?).ok_or_else(|| inst.unsupported("of this kind"))?;
            let denormals = if inst.rest(2) == [32] { FloatMode::FLUSH_F32 } else { FloatMode::FLUSH_OTHERS };
            match mode {
                ExecutionMode::LocalSize => size = Some(inst.args(2)?.map(u64::from)),
                ExecutionMode::LocalSizeId => size = Some(self.three_constants(inst)?),
                ExecutionMode::DenormPreserve => self.code.func.float_mode -= denormals,
                ExecutionMode::DenormFlushToZero if denormals == FloatMode::FLUSH_F32 => {}
                ExecutionMode::DenormFlushToZero => self.code.func.float_mode |= denormals,
                ExecutionMode::SignedZeroInfNanPreserve => self.float_flags -= Flags::NSZ,
                ExecutionMode::RoundingModeRTE | ExecutionMode::SubgroupUniformControlFlowKHR => {}
                _ => return Err(inst.unsupported(&format!("{mode:?}"))),
            }
        }
        if let Some(constant) = &deferred.group_size {
            size = Some(self.three_constants(constant)?);
        }
        let size = size.ok_or_else(|| entry.invalid("has no group size"))?;
        if !(1..=limits::GROUP_SIZE).contains(&size.into_iter().fold(1, u64::saturating_mul)) {
            return Err(Error::limit(
                entry.origin(),
                format!("a group must have 1 to {} work-items", limits::GROUP_SIZE),
            ));
        }
        self.group_size = size.map(|length| length as u32);
        Ok(())
    }

    fn three_constants(&self, inst: &Instruction) -> Result<[u64; 3]> {
        let [x, y, z] = inst.args(2)?.map(|id| self.constant(inst, id));
        Ok([x?, y?, z?])
    }
}
