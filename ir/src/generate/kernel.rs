//! The frame of a random program: its module, its launch, and the state of one function's making.

use super::{Case, Settings, choices::Choices, edges, memory::Regions};
use crate::{
    Align, Builder, Convention, Declaration, Function, Isa, Linkage, Module, Opcode, Operand, ParamFlags, Signature,
    Symbol, SymbolData, SymbolKind, Type,
    interpret::{Argument, Launch},
    text::Program,
};
use arbitrary::Unstructured;
use lanec_launch::{Data, Element};

/// The bytes of the buffer that all work-items read.
pub(super) const INPUT_BYTES: u32 = 512;
/// The bytes of the output that each work-item owns.
pub(super) const OWN_BYTES: u32 = 1536;
/// The bytes of the counters that all work-items update.
pub(super) const COUNTER_BYTES: u32 = 16;
/// Groups and their size: part of a wave, a wave and a bit, and several groups.
const GRIDS: [(u32, u32); 6] = [(1, 4), (1, 7), (2, 3), (1, 12), (1, 34), (1, 66)];
const CPU_ATTRIBUTES: [&[(&str, &str)]; 6] =
    [&[], &[], &[("nounwind", "")], &[("optsize", "")], &[("minsize", "")], &[("frame-pointer", "all")]];

/// The making of one function.
pub(super) struct Generator<'a, 'input, 'data> {
    pub choices: &'a mut Choices<'input, 'data>,
    pub builder: Builder<'a>,
    /// The values that dominate the current place.
    pub pool: Vec<Operand>,
    /// Those that nothing has read yet.
    pub unread: Vec<Operand>,
    /// Those that are the same for all work-items.
    pub uniform: Vec<Operand>,
    /// The memory of a kernel; other functions have none.
    pub regions: Option<Regions>,
    /// The functions that it may call.
    pub callees: &'a [(Symbol, Signature)],
    /// Whether all work-items of the group are here together.
    pub converged: bool,
    /// The number of the work-item within its group, where that is known.
    pub item: Operand,
    /// Whether no work-item can have returned yet.
    pub all_alive: bool,
}

pub(super) fn buffer(bytes: Vec<u8>) -> Argument {
    Argument::Buffer(Data { element: Element::U8, bytes })
}

pub(super) fn zeros(bytes: usize) -> Argument {
    buffer(vec![0; bytes])
}

/// Declares a function with `results`, or else a kernel.
pub(super) fn declare(
    module: &mut Module,
    name: &str,
    settings: &Settings,
    params: &[Type],
    results: Option<&[Type]>,
) -> Symbol {
    let convention = if results.is_none() && settings.is_gpu() { Convention::Kernel } else { Convention::C };
    let signature = Signature::new(convention, params, results.unwrap_or_default());
    let declaration = Declaration { signature, has_body: true, ..Declaration::default() };
    module.symbols.push(SymbolData::new(name, SymbolKind::Function(declaration)))
}

fn declaration(module: &mut Module, symbol: Symbol) -> &mut Declaration {
    match &mut module.symbols[symbol].kind {
        SymbolKind::Function(declaration) => declaration,
        _ => unreachable!("it was declared as a function"),
    }
}

pub(super) fn generate(input: &mut Unstructured<'_>, settings: &Settings) -> Case {
    let mut choices = Choices::new(input, *settings);
    let (mut program, mut callees) = (Program::default(), Vec::new());
    while callees.len() < 2 && choices.one_in(6) {
        let callee = add_callee(&mut choices, &mut program, &callees);
        callees.push(callee);
    }
    let (groups, size) = if settings.is_gpu() { choices.among(&GRIDS) } else { (1, 1) };
    let mut scatter = edges::Scatter(choices.below(1 << 16).into());
    let word = |scatter: &mut edges::Scatter| {
        let (ty, kind) = ([Type::I32, Type::F32][scatter.below(2)], scatter.below(3));
        let edges = edges::of(ty);
        (if kind == 0 { edges[scatter.below(edges.len())].low() } else { scatter.number(ty).low() }) as u32
    };
    let words: Vec<u32> = (0..INPUT_BYTES / 4).map(|_| word(&mut scatter)).collect();
    let numbers =
        [word(&mut scatter), scatter.below(6) as u32].map(|number| Argument::Value(Data::from_words([number])));
    let buffers = [
        Argument::Buffer(Data::from_words(words)),
        zeros((groups * size * OWN_BYTES) as usize),
        zeros(COUNTER_BYTES as usize),
    ];
    add_kernel(&mut choices, &mut program, &callees, size);
    let launch = Launch::linear("kernel", groups, size, buffers.into_iter().chain(numbers).collect());
    Case { wave_size: settings.wave_size, ..Case::new(program, launch) }
}

fn add_callee(
    choices: &mut Choices<'_, '_>,
    program: &mut Program,
    callees: &[(Symbol, Signature)],
) -> (Symbol, Signature) {
    let params: Vec<Type> = (0..=choices.below(6)).map(|_| choices.ty()).collect();
    let results: Vec<Type> = (0..=choices.below(2)).map(|_| choices.ty()).collect();
    let name = format!("callee{}", callees.len());
    let symbol = declare(&mut program.module, &name, &choices.settings, &params, Some(&results));
    program.module.symbols[symbol].linkage = Linkage::Internal;
    let declaration = declaration(&mut program.module, symbol);
    declaration.attributes = choices.one_in(2).then_some(("noinline", "")).into_iter().collect();
    for param in declaration.signature.params.iter_mut().filter(|param| matches!(param.ty, Type::I8 | Type::I16)) {
        param.flags = choices.among(&[ParamFlags::empty(), ParamFlags::ZEXT, ParamFlags::SEXT]);
    }
    let signature = declaration.signature.clone();
    let mut func = Function::new(symbol, Isa::GENERIC);
    let mut generator = Generator::new(choices, &mut func, &params, callees);
    generator.pool = generator.builder.func.params().to_vec();
    generator.statement(1);
    generator.statement(1);
    let results: Vec<Operand> = results.iter().map(|&ty| generator.value(ty)).collect();
    generator.builder.ret(&results);
    func.sort_blocks();
    program.functions.push(func);
    (symbol, signature)
}

fn add_kernel(choices: &mut Choices<'_, '_>, program: &mut Program, callees: &[(Symbol, Signature)], group_size: u32) {
    let settings = choices.settings;
    let params = [settings.pointer, settings.pointer, settings.pointer, Type::I32, Type::I32];
    let mut func = Function::default();
    let mut generator = Generator::new(choices, &mut func, &params, callees);
    generator.converged = true;
    let numbers = generator.builder.func.params()[3..].to_vec();
    generator.pool.extend(&numbers);
    generator.uniform.extend(&numbers);
    let [item, group] = [Opcode::LOCAL_ID, Opcode::GROUP_ID].map(|id| match settings.is_gpu() {
        true => generator.builder.op(id, Type::I32, &[Operand::i32(0)]),
        false => Operand::i32(0),
    });
    generator.pool.push(item);
    generator.item = item;
    generator.set_up_memory(&mut program.module, item, group, group_size);
    generator.body();
    func.symbol = declare(&mut program.module, "kernel", &settings, &params, None);
    let declaration = declaration(&mut program.module, func.symbol);
    let size = choices.one_in(3).then(|| ("reqd_work_group_size", format!("{group_size},1,1")));
    declaration.attributes = match settings.is_gpu() {
        true => size.into_iter().collect(),
        false => choices.among(&CPU_ATTRIBUTES).iter().copied().collect(),
    };
    for param in &mut declaration.signature.params[..3] {
        param.align = Align::of(16);
        param.flags.set(ParamFlags::NOALIAS, choices.one_in(2));
    }
    func.sort_blocks();
    program.functions.push(func);
}

impl<'a, 'input, 'data> Generator<'a, 'input, 'data> {
    fn new(
        choices: &'a mut Choices<'input, 'data>,
        func: &'a mut Function,
        params: &[Type],
        callees: &'a [(Symbol, Signature)],
    ) -> Self {
        func.float_mode = choices.settings.float_mode;
        let (builder, pool, unread, uniform) = (Builder::entry(func, params), Vec::new(), Vec::new(), Vec::new());
        Self {
            choices,
            builder,
            pool,
            unread,
            uniform,
            regions: None,
            callees,
            converged: false,
            item: Operand::i32(0),
            all_alive: true,
        }
    }

    fn body(&mut self) {
        const DEEPEST: u32 = 3;
        const MOST_STATEMENTS: u32 = 40;
        // Values that are loaded here and stored at the end take registers all the way.
        let count = self.choices.among(&[0, 0, 0, 0, 0, 8, 30, 70]);
        let kept: Vec<Operand> = (0..count).map(|_| self.load_input(Type::I32)).collect();
        for _ in 0..MOST_STATEMENTS {
            if self.choices.is_spent() {
                break;
            } else if self.choices.one_in(MOST_STATEMENTS) {
                self.return_early();
            }
            self.statement(DEEPEST);
        }
        self.unread.extend(kept);
        self.output_unread(0);
        self.builder.ret(&[]);
    }
}
