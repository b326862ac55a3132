//! The metadata note, which tells a runtime how to launch each kernel.

use std::fmt::{self, Write};

use lanec_amdgpu_isa::{Generation, Subtarget};
use lanec_ir::{ParamFlags, Space};

use super::Argument;
use super::descriptor::Kernel;

/// A document that is written as MessagePack in an object, and as YAML in assembly text.
pub enum Node<'a> {
    Flag(bool),
    Number(u32),
    Text(&'a str),
    List(Vec<Node<'a>>),
    Map(Vec<(&'static str, Node<'a>)>),
}

use Node::{Flag, List, Map, Number, Text};

/// The version of the metadata that goes with code object version 5.
const VERSION: [u32; 2] = [1, 2];

/// The target as the note and the assembler name it.
pub fn target_name(target: Subtarget) -> String {
    format!("amdgcn-amd-amdhsa--{}", target.processor.name())
}

pub fn document<'a>(kernels: &'a [Kernel], target_name: &'a str) -> Node<'a> {
    Map(vec![
        ("amdhsa.kernels", List(kernels.iter().map(kernel).collect())),
        ("amdhsa.target", Text(target_name)),
        ("amdhsa.version", List(VERSION.map(Number).into())),
    ])
}

fn kernel<'a>(kernel: &'a Kernel) -> Node<'a> {
    let Kernel { data, code, resources, arguments, descriptor_name } = kernel;
    let abi = &code.abi;
    let hidden = abi.hidden.entries().map(|(kind, offset, size)| {
        let offset = arguments.hidden_offset().saturating_add(offset);
        Map(vec![(".offset", Number(offset)), (".size", Number(size)), (".value_kind", Text(kind))])
    });
    let least_align = if abi.hidden.is_empty() { 4 } else { 8 };
    let mut fields = vec![
        (".name", Text(&data.name)),
        (".symbol", Text(descriptor_name)),
        (".args", List(arguments.list.iter().map(argument).chain(hidden).collect())),
        (".group_segment_fixed_size", Number(abi.lds_bytes)),
        (".kernarg_segment_align", Number(arguments.align.bytes().max(least_align))),
        (".kernarg_segment_size", Number(arguments.size(abi.hidden))),
        (".max_flat_workgroup_size", Number(abi.max_group_size)),
        (".private_segment_fixed_size", Number(resources.scratch_bytes)),
        (".sgpr_count", Number(resources.all_sgprs(abi))),
        (".uses_dynamic_stack", Flag(resources.dynamic_stack)),
        (".vgpr_count", Number(resources.vgprs)),
        (".wavefront_size", Number(abi.target.wave.lanes())),
    ];
    let attributes = data.as_function().map(|function| &function.attributes);
    if let Some(sizes) = attributes.and_then(|all| all.numbers::<3>("reqd_work_group_size")) {
        fields.push((".reqd_workgroup_size", List(sizes.map(Number).into())));
    }
    if matches!(attributes.and_then(|all| all.get("uniform-work-group-size")), Some("" | "true")) {
        fields.push((".uniform_work_group_size", Number(1)));
    }
    if abi.generation() > Generation::Gfx9 {
        fields.push((".workgroup_processor_mode", Number((!abi.cu_mode).into())));
    }
    Map(fields)
}

fn argument(argument: &Argument) -> Node<'static> {
    let mut fields = Vec::with_capacity(5);
    fields.extend([(".offset", Number(argument.offset)), (".size", Number(argument.size))]);
    let (kind, space) = match argument.space {
        None | Some(Space::PRIVATE) => ("by_value", None),
        Some(Space::LOCAL) => ("dynamic_shared_pointer", Some("local")),
        Some(Space::CONSTANT) => ("global_buffer", Some("constant")),
        Some(_) => ("global_buffer", Some("global")),
    };
    fields.push((".value_kind", Text(kind)));
    fields.extend(space.map(|space| (".address_space", Text(space))));
    if argument.space == Some(Space::LOCAL) {
        fields.push((".pointee_align", Number(argument.param.align.bytes())));
    } else if space.is_some() && argument.param.flags.contains(ParamFlags::NOALIAS | ParamFlags::READONLY) {
        fields.push((".actual_access", Text("read_only")));
    }
    Map(fields)
}

impl Node<'_> {
    pub fn write_message_pack(&self, out: &mut rmp::encode::ByteBuf) {
        use rmp::encode;
        // Writing to memory cannot fail.
        match self {
            Flag(flag) => _ = encode::write_bool(out, *flag),
            Number(number) => _ = encode::write_uint(out, (*number).into()),
            Text(text) => _ = encode::write_str(out, text),
            List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.write_message_pack(out));
            }
            Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    _ = encode::write_str(out, key);
                    value.write_message_pack(out);
                }
            }
        }
    }

    /// Writes it in YAML's block style, starting on a line that is indented by `indent` already.
    pub fn write_yaml(&self, out: &mut String, indent: usize) -> fmt::Result {
        let margin = |index: usize| if index == 0 { 0 } else { indent };
        match self {
            Flag(flag) => writeln!(out, "{flag}"),
            Number(number) => writeln!(out, "{number}"),
            Text(text) if super::listing::is_plain(text) => writeln!(out, "!str {text}"),
            Text(text) => {
                let escaped = text
                    .chars()
                    .map(|c| if c.is_ascii_alphanumeric() { c.into() } else { format!("\\U{:08x}", u32::from(c)) });
                writeln!(out, "!str \"{}\"", escaped.collect::<String>())
            }
            List(items) if items.is_empty() => writeln!(out, "[]"),
            List(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                write!(out, "{:1$}- ", "", margin(index))?;
                item.write_yaml(out, indent + 2)
            }),
            Map(entries) => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                write!(out, "{:1$}{key}:", "", margin(index))?;
                match value {
                    List(_) | Map(_) => write!(out, "\n{:1$}", "", indent + 2)?,
                    _ => out.push(' '),
                }
                value.write_yaml(out, indent + 2)
            }),
        }
    }
}
