//! Where a kernel's arguments lie.

use bitflags::bitflags;
use lanec_ir::{Align, Param, ParamFlags, Signature, Space};

bitflags! {
    /// Hidden arguments of code object version 5. Bit `n` stands for row `n` of their table.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hidden: u32 {
        const _ = (1 << HIDDEN.len()) - 1;
    }
}

/// The name, offset and size of each hidden argument.
const HIDDEN: [(&str, u32, u32); 23] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
    ("hidden_printf_buffer", 72, 8),
    ("hidden_hostcall_buffer", 80, 8),
    ("hidden_multigrid_sync_arg", 88, 8),
    ("hidden_heap_v1", 96, 8),
    ("hidden_default_queue", 104, 8),
    ("hidden_completion_action", 112, 8),
    ("hidden_dynamic_lds_size", 120, 4),
    ("hidden_private_base", 192, 4),
    ("hidden_shared_base", 196, 4),
    ("hidden_queue_ptr", 200, 8),
];

impl Hidden {
    /// The offset of the three 32-bit group counts among the hidden arguments.
    pub const GROUP_COUNTS: u32 = HIDDEN[0].1;
    /// The offset of the three 16-bit group sizes.
    pub const GROUP_SIZES: u32 = HIDDEN[3].1;
    /// Those that describe the launch, and ask no service of the runtime: what to enable when a kernel's reads are not
    /// known.
    pub const LAUNCH: Self = Self::from_bits_retain((1 << 13) - 1);
    /// The bytes that all hidden arguments span.
    pub const BYTES: u32 = 256;

    /// Those that a read of `size` bytes at `offset` from their start touches.
    pub fn touched(offset: u32, size: u32) -> Self {
        let overlaps =
            |&(_, start, length): &(_, u32, u32)| start < offset.saturating_add(size) && offset < start + length;
        Self::from_bits_retain(HIDDEN.iter().enumerate().map(|(row, entry)| u32::from(overlaps(entry)) << row).sum())
    }

    /// The name, offset and size of each.
    pub(super) fn entries(self) -> impl Iterator<Item = (&'static str, u32, u32)> + Clone {
        HIDDEN.into_iter().enumerate().filter(move |(row, _)| self.bits() >> row & 1 != 0).map(|(_, entry)| entry)
    }
}

/// One argument as a launch passes it. The members of an aggregate are one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Where it starts.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
    /// The space that it points into, if it is a pointer.
    pub space: Option<Space>,
    /// The parameter, or its first member.
    pub param: Param,
}

/// The layout of a kernel's explicit arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    /// The arguments, in order.
    pub list: Vec<Argument>,
    /// Where each parameter of the signature lies; for a `byref` one, where what it points at does.
    pub param_offsets: Vec<u32>,
    /// Where the last one ends.
    pub end: u32,
    /// The largest alignment among them.
    pub align: Align,
}

impl Arguments {
    /// Lays out the parameters of a kernel as LLVM does: each at its natural alignment, with its size in memory.
    pub fn of(signature: &Signature) -> Self {
        let mut layout = Self::default();
        let mut within_aggregate = false;
        for &param in &signature.params {
            let is_member = param.flags.contains(ParamFlags::MEMBER);
            if !within_aggregate {
                layout.push(param);
            }
            within_aggregate = is_member && !param.flags.contains(ParamFlags::LAST_MEMBER);
            let start = layout.list.last().map_or(0, |argument| argument.offset);
            layout.param_offsets.push(if is_member { start.saturating_add(param.offset) } else { start });
        }
        layout
    }

    fn push(&mut self, param: Param) {
        let in_place = param.flags.intersects(ParamFlags::MEMBER | ParamFlags::BYREF | ParamFlags::BYVAL);
        let natural = param.ty.bytes().next_power_of_two();
        let (size, align) = if in_place { (param.size, param.align) } else { (natural, Align::of(natural.into())) };
        let offset = u32::try_from(align.round_up(self.end.into())).unwrap_or(u32::MAX);
        let space = (!in_place && param.ty.is_pointer() && !param.ty.is_vector()).then(|| param.ty.space());
        self.list.push(Argument { offset, size, space, param });
        (self.end, self.align) = (offset.saturating_add(size), self.align.max(align));
    }

    /// Where the hidden arguments start.
    pub(crate) fn hidden_offset(&self) -> u32 {
        self.end.saturating_add(7) & !7
    }

    /// The bytes that a launch must provide when the kernel reads `hidden`.
    pub fn size(&self, hidden: Hidden) -> u32 {
        if hidden.is_empty() {
            self.end.saturating_add(3) & !3
        } else {
            self.hidden_offset().saturating_add(Hidden::BYTES)
        }
    }
}
