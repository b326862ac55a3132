//! Launching a kernel: its arguments, and what the hardware tells it of the launch.

use super::{Argument, Datum, Interpreter, Launch, Outcome, fault, item::Item};
use crate::{Align, Error, Opcode, Origin, Param, ParamFlags, Result, Space, Type};
use lanec_launch::Access;

/// The size of an HSA dispatch packet, and the offsets of its fields.
const PACKET_BYTES: usize = 64;
const PACKET_DIMENSIONS: usize = 2;
const PACKET_GROUP_SIZE: usize = 4;
const PACKET_GRID_SIZE: usize = 12;
/// The size of the hidden arguments of an HSA kernel, and their offsets.
const HIDDEN_BYTES: usize = 256;
const HIDDEN_GROUP_COUNT: usize = 0;
const HIDDEN_GROUP_SIZE: usize = 12;
const HIDDEN_GLOBAL_OFFSET: usize = 40;
const HIDDEN_DIMENSIONS: usize = 64;
const HIDDEN_ALIGN: usize = 8;

/// The launch that is running.
#[derive(Debug, Default)]
pub(super) struct Dispatch {
    groups: [u32; 3],
    group_size: [u32; 3],
    group_id: [u32; 3],
    packet: u64,
    arguments: u64,
    hidden: u64,
    /// What R600, whose pointers have 32 bits, has in place of the hidden arguments.
    implicit: u64,
}

/// Writes `numbers` one after another from `offset` on, each `size` bytes long.
fn put(bytes: &mut [u8], offset: usize, size: usize, numbers: impl IntoIterator<Item = impl Into<u64>>) {
    for (field, number) in bytes[offset..].chunks_exact_mut(size).zip(numbers) {
        field.copy_from_slice(&number.into().to_le_bytes()[..size]);
    }
}

fn dispatch_packet(launch: &Launch) -> Vec<u8> {
    let mut bytes = vec![0; PACKET_BYTES];
    put(&mut bytes, PACKET_DIMENSIONS, 2, [launch.work_dim]);
    put(&mut bytes, PACKET_GROUP_SIZE, 2, launch.group_size);
    put(&mut bytes, PACKET_GRID_SIZE, 4, launch.global_size());
    bytes
}

fn hidden_arguments(launch: &Launch) -> Vec<u8> {
    let mut bytes = vec![0; HIDDEN_BYTES];
    put(&mut bytes, HIDDEN_GROUP_COUNT, 4, launch.groups);
    put(&mut bytes, HIDDEN_GROUP_SIZE, 2, launch.group_size);
    put(&mut bytes, HIDDEN_GLOBAL_OFFSET, 8, launch.global_offset);
    put(&mut bytes, HIDDEN_DIMENSIONS, 2, [launch.work_dim]);
    bytes
}

fn implicit_arguments(launch: &Launch) -> Vec<u8> {
    [launch.work_dim]
        .into_iter()
        .chain(launch.global_offset.map(|offset| offset as u32))
        .flat_map(u32::to_le_bytes)
        .collect()
}

/// The parameters that each argument fills: one, or the members of an aggregate.
fn by_argument(params: &[Param]) -> impl Iterator<Item = &[Param]> {
    params.split_inclusive(|param| {
        param.flags.contains(ParamFlags::LAST_MEMBER) || !param.flags.contains(ParamFlags::MEMBER)
    })
}

impl Interpreter<'_> {
    /// Runs a kernel over a whole grid, and gives what it leaves in its buffers.
    pub fn launch(&mut self, launch: &Launch) -> Result<Outcome> {
        launch.validate().map_err(fault)?;
        let module = self.module;
        let kernel = module.find(&launch.kernel).and_then(|symbol| Some((symbol, module[symbol].as_function()?)));
        let (kernel, declaration) = kernel.ok_or_else(|| fault(format!("there is no kernel `{}`", launch.kernel)))?;
        let buffers = self.globals.memory.map_buffers(launch);
        let (blocks, local_bytes) = launch.local_layout(self.globals.static_local_bytes);
        let pointers: Vec<u64> =
            buffers.iter().zip(blocks).map(|(buffer, block)| buffer.or(block.map(u64::from)).unwrap_or(0)).collect();
        let arguments = self.pass_arguments(launch, &declaration.signature.params, &pointers)?;
        let start = self.steps.taken();
        for group_id in launch.group_ids() {
            self.dispatch.group_id = group_id;
            self.globals.local = vec![self.fresh_byte; local_bytes.max(Launch::MAX_LOCAL_BYTES) as usize];
            let mut items: Vec<Item> =
                (0..launch.items_per_group()).map(|index| Item::new(index, launch.local_id(index))).collect();
            items.iter_mut().try_for_each(|item| self.enter(item, kernel, arguments.clone(), module[kernel].origin))?;
            self.run_group(&mut items)?;
        }
        let args = self.globals.memory.clone().into_buffers(launch, &buffers);
        Ok(Outcome { args, instructions: self.steps.taken() - start, cycles: None })
    }

    /// Lays out all that a kernel can read of its launch, and gives the values of its parameters.
    fn pass_arguments(&mut self, launch: &Launch, params: &[Param], pointers: &[u64]) -> Result<Vec<Datum>> {
        let expected = by_argument(params).count();
        if expected != launch.args.len() {
            let message = format!("the kernel takes {expected} arguments, but the launch gives {}", launch.args.len());
            return Err(Error::invalid(Origin::UNKNOWN, message));
        }
        let (mut bytes, mut starts) = (Vec::new(), Vec::new());
        for ((members, argument), &pointer) in by_argument(params).zip(&launch.args).zip(pointers) {
            let first = members[0];
            let (size, align) = match first.flags.intersects(ParamFlags::MEMBER | ParamFlags::BYREF) {
                true => (first.size, first.align),
                false => (first.ty.bytes().next_power_of_two(), Align::of(first.ty.bytes().next_power_of_two().into())),
            };
            let start = align.round_up(bytes.len() as u64) as usize;
            bytes.resize(start, 0);
            match argument {
                Argument::Value(data) => bytes.extend(&data.bytes),
                Argument::Null if first.ty.is_pointer() && first.ty.space() == Space::LOCAL => {
                    bytes.extend(u32::MAX.to_le_bytes())
                }
                _ => bytes.extend(pointer.to_le_bytes()),
            }
            bytes.resize(start + size as usize, 0);
            starts.extend(members.iter().map(|member| start + member.offset as usize));
        }
        let hidden = bytes.len().next_multiple_of(HIDDEN_ALIGN);
        bytes.resize(hidden, 0);
        bytes.extend(hidden_arguments(launch));
        let mut map = |name: &str, bytes| self.globals.memory.map(name, bytes, Access::ReadOnly);
        let (packet, arguments) =
            (map("the dispatch packet", dispatch_packet(launch)), map("the arguments", bytes.clone()));
        let implicit = map("the implicit arguments", implicit_arguments(launch));
        let Launch { groups, group_size, .. } = *launch;
        self.dispatch = Dispatch {
            groups,
            group_size,
            group_id: [0; 3],
            packet,
            arguments,
            hidden: arguments + hidden as u64,
            implicit,
        };
        let value = |(param, start): (&Param, usize)| match param.flags.contains(ParamFlags::BYREF) {
            true => Datum::scalar(param.ty, arguments + start as u64),
            false => Datum::from_bytes(param.ty, bytes.get(start..).unwrap_or_default()),
        };
        Ok(params.iter().zip(starts).map(value).collect::<Vec<_>>())
    }

    /// The result, of type `ty`, of an instruction that asks about the launch.
    pub(super) fn launch_value(&self, item: &Item, opcode: Opcode, dimension: usize, ty: Type) -> u64 {
        let dispatch = &self.dispatch;
        match opcode {
            Opcode::LOCAL_ID => item.local_id[dimension].into(),
            Opcode::GROUP_ID => dispatch.group_id[dimension].into(),
            Opcode::GROUP_SIZE => dispatch.group_size[dimension].into(),
            Opcode::GROUP_COUNT => dispatch.groups[dimension].into(),
            Opcode::GLOBAL_SIZE => u64::from(dispatch.groups[dimension]) * u64::from(dispatch.group_size[dimension]),
            Opcode::DISPATCH_PTR => dispatch.packet,
            Opcode::KERNEL_ARGS_PTR => dispatch.arguments,
            Opcode::IMPLICIT_ARGS_PTR if ty.bits() == u32::BITS => dispatch.implicit,
            Opcode::IMPLICIT_ARGS_PTR => dispatch.hidden,
            Opcode::LANE_ID => (item.index % self.wave_size).into(),
            _ => self.wave_size.into(),
        }
    }
}
