//! How a kernel receives its arguments (V29, V30).

use lanec_ir::{
    Access, AccessFlags, Align, Block, Builder, Convention, Declaration, Error, FloatMode, Function, Opcode, Operand,
    Param, ParamFlags, Renames, Result, Space, Stage, Type,
};
use lanec_r600_isa::{limits, resource};

/// The address space of constant buffer 0 as a kernel sees it: the launch's sizes, then the arguments.
pub(crate) const ARGUMENTS: Space = Space(7);
const ARGUMENT_POINTER: Type = Type::pointer(ARGUMENTS, 32);

/// Tells the generic passes what R600 gives a function, so that they can optimise and legalise that like all else.
///
/// A kernel's parameters become loads from constant buffer 0. Denormals may be flushed. Private accesses cease to be
/// volatile, since they go to registers in any case.
#[derive(Debug, Default)]
pub struct LowerInterface {
    renames: Renames,
}

impl LowerInterface {
    /// Runs the pass on `func`, which `declaration` declares, once calls have been inlined.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration) -> Result<()> {
        func.expect_stage(Stage::Generic, "lower-interface")?;
        func.float_mode |= FloatMode::FLUSH_F32;
        func.facts.set("max_group_count", limits::MAX_GROUPS.into());
        for access in func.accesses.values_mut().filter(|access| access.space == Space::PRIVATE) {
            access.flags -= AccessFlags::VOLATILE;
        }
        if declaration.signature.convention == Convention::Kernel {
            self.load_arguments(func, &declaration.signature.params)?;
        }
        Ok(())
    }

    fn load_arguments(&mut self, func: &mut Function, params: &[Param]) -> Result<()> {
        self.renames.clear();
        let values = func.params().to_vec();
        let has_params = func[Block::ENTRY].insts.first().is_some_and(|&first| func.opcode(first) == Opcode::PARAMS);
        let body = func[Block::ENTRY].insts.split_off(has_params.into());
        let mut builder = Builder::new(func, Block::ENTRY);
        builder.origin = builder.func[Block::ENTRY]
            .insts
            .iter()
            .chain(&body)
            .next()
            .map(|&inst| builder.func.origin(inst))
            .unwrap_or_default();

        let mut layout = Layout::default();
        for (param, value) in params.iter().zip(values) {
            let offset = layout.place(param);
            if layout.end > (limits::CONSTANT_BUFFER_BYTES / 2).into() {
                return Err(Error::limit(builder.origin, "the kernel's arguments take more than 32 KiB"));
            }
            let address = argument_address(offset);
            let argument = if param.flags.contains(ParamFlags::BYREF) {
                builder.cast(Opcode::SPACE_CAST, value.ty(), address)
            } else if param.flags.contains(ParamFlags::BYVAL) {
                return Err(Error::unsupported(builder.origin, "a kernel's parameter cannot be `byval`"));
            } else {
                let align = Align::of(offset + u64::from(resource::ARGUMENTS_OFFSET));
                let flags = AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE;
                builder.load(value.ty(), address, Access { flags, ..Access::new(ARGUMENTS, value.ty().bytes(), align) })
            };
            self.renames.insert(value.plain(), argument);
        }
        func[Block::ENTRY].insts.extend(body);

        let mut pointers = Vec::new();
        func.for_each_inst(|inst| match func.opcode(inst) {
            Opcode::IMPLICIT_ARGS_PTR => pointers.push((inst, layout.end.next_multiple_of(4))),
            Opcode::KERNEL_ARGS_PTR => pointers.push((inst, 0)),
            _ => {}
        });
        for (inst, offset) in pointers {
            let opcode = if func.result(inst).ty() == ARGUMENT_POINTER { Opcode::COPY } else { Opcode::SPACE_CAST };
            func.rewrite(inst, opcode, &[argument_address(offset)]);
        }
        self.renames.apply_to_all(func);
        Ok(())
    }
}

fn argument_address(offset: u64) -> Operand {
    Operand::constant(ARGUMENT_POINTER, offset + u64::from(resource::ARGUMENTS_OFFSET))
}

/// The arguments so far. Offsets, and so alignment, count from the first.
#[derive(Default)]
struct Layout {
    end: u64,
    /// Where the aggregate starts whose members are being placed.
    aggregate: Option<u64>,
}

impl Layout {
    fn place(&mut self, param: &Param) -> u64 {
        let (size, align) = match param.flags.intersects(ParamFlags::MEMBER | ParamFlags::BYREF) {
            true => (u64::from(param.size), param.align),
            false => {
                let size = u64::from(param.ty.bytes().next_power_of_two());
                (size, Align::of(if param.ty.is_vector() { size } else { size.min(8) }))
            }
        };
        let start = self.aggregate.unwrap_or(align.round_up(self.end));
        self.end = start + size;
        let continues = param.flags.contains(ParamFlags::MEMBER) && !param.flags.contains(ParamFlags::LAST_MEMBER);
        self.aggregate = continues.then_some(start);
        start + u64::from(param.offset)
    }
}
