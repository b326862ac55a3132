//! The tables of attributes.

use super::{
    stream::{Fields, Stream, corrupt},
    types::TypeList,
};
use crate::{
    attributes::{self, CallTraits, ParamAttributes},
    types::Types,
};
use hashbrown::HashMap;
use lanec_ir::{Align, Attributes, Convention, Error, Origin, ParamFlags, Result};

/// The attributes by their numbers, from 1 on, as the text spells them.
const NAMES: &str = "align alwaysinline byval inlinehint inreg minsize naked nest noalias nobuiltin nocapture \
    noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize readnone readonly returned \
    returns_twice signext alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread sanitize_memory \
    uwtable zeroext builtin cold optnone inalloca nonnull jumptable dereferenceable dereferenceable_or_null \
    convergent safestack argmemonly swiftself swifterror norecurse inaccessiblememonly \
    inaccessiblemem_or_argmemonly allocsize writeonly speculatable strictfp sanitize_hwaddress nocf_check \
    optforfuzzing shadowcallstack speculative_load_hardening immarg willreturn nofree nosync sanitize_memtag \
    preallocated nomerge null_pointer_is_valid noundef byref mustprogress nocallback hot noprofile vscale_range \
    swiftasync nosanitize_coverage elementtype disable_sanitizer_instrumentation nosanitize_bounds allocalign \
    allocptr allockind presplitcoroutine fn_ret_thunk_extern skipprofile memory nofpclass optdebug writable \
    coro_only_destroy_when_complete dead_on_unwind range sanitize_numerical_stability initializes hybrid_patchable \
    sanitize_realtime sanitize_realtime_blocking coro_elide_safe noext nodivergencesource sanitize_type captures";

/// The position that stands for the function itself. The result has 0, and the parameters follow.
const FUNCTION: u64 = u32::MAX as u64;

/// The attributes of one function or call.
#[derive(Debug, Default)]
pub(super) struct List {
    pub function: Attributes,
    pub traits: CallTraits,
    /// By rising position.
    params: Vec<(u64, Result<ParamAttributes>)>,
}

impl List {
    /// Those of the result, at position 0, or of a parameter.
    #[inline]
    pub fn at(&self, position: usize) -> Result<ParamAttributes> {
        let index = self.params.binary_search_by_key(&(position as u64), |param| param.0);
        index.map_or(Ok(ParamAttributes::default()), |index| self.params[index].1.clone())
    }
}

enum Group {
    Function(Attributes, CallTraits),
    Param(u64, Result<ParamAttributes>),
}

/// What an attribute carries beside its name.
enum Payload {
    None,
    Number(u64),
    Type(u64),
}

/// Reads the groups and then the lists. The first list is empty, and stands for none.
pub(super) fn read(blocks: Option<(Stream, Stream)>, list: &TypeList, types: &Types) -> Result<Vec<List>> {
    let (mut groups, mut lists) = (HashMap::new(), vec![List::default()]);
    let Some((group_block, list_block)) = blocks else { return Ok(lists) };
    let names: Vec<&str> = NAMES.split(' ').collect();
    group_block.for_each(|_, mut fields| {
        let [id, position] = fields.numbers()?;
        let group = match position {
            FUNCTION => function_group(fields, &names)?,
            _ => Group::Param(position, param_group(fields, &names, list, types)),
        };
        groups.insert(id, group);
        Ok(())
    })?;
    list_block.for_each(|_, fields| {
        let mut list = List::default();
        for id in fields.rest {
            match groups.get(id).ok_or_else(|| corrupt(fields.origin, "a group of attributes is not defined"))? {
                Group::Function(attributes, traits) => (list.function, list.traits) = (attributes.clone(), *traits),
                Group::Param(position, attributes) => list.params.push((*position, attributes.clone())),
            }
        }
        list.params.sort_by_key(|param| param.0);
        lists.push(list);
        Ok(())
    })?;
    Ok(lists)
}

/// The next attribute: a numbered one, or one of text, which gives an empty name and is added to `texts`.
fn attribute<'n>(
    fields: &mut Fields,
    names: &[&'n str],
    texts: &mut Vec<(String, String)>,
) -> Result<(&'n str, Payload)> {
    let kind = fields.number()?;
    if let 3 | 4 = kind {
        let mut text = || {
            let text = fields.text(fields.rest.iter().take_while(|&&byte| byte != 0).count() as u64)?;
            fields.number().map(|_| text)
        };
        let pair = (text()?, if kind == 4 { text()? } else { String::new() });
        texts.extend(Some(pair).filter(|(name, _)| attributes::is_kept(name.as_bytes())));
        return Ok(("", Payload::None));
    }
    let name = names.get((fields.number()? as usize).wrapping_sub(1)).copied().unwrap_or_default();
    let payload = match kind {
        0 | 5 => Payload::None,
        1 => Payload::Number(fields.number()?),
        6 => Payload::Type(fields.number()?),
        7 | 8 => {
            let (ranges, bits) = (if kind == 8 { fields.number()? } else { 1 }, fields.number()?);
            (0..ranges).try_for_each(|_| skip_range(fields, bits))?;
            Payload::None
        }
        _ => return Err(corrupt(fields.origin, "an attribute is of no known kind")),
    };
    Ok((name, payload))
}

/// Passes the bounds of a range of integers of this many bits.
pub(super) fn skip_range(fields: &mut Fields, bits: u64) -> Result<()> {
    let words =
        if bits > u64::BITS.into() { fields.number().map(|both| (both >> 32) + (both & 0xffff_ffff))? } else { 2 };
    fields.take(words).map(drop)
}

fn function_group(mut fields: Fields, names: &[&str]) -> Result<Group> {
    // `memory` has two bits for each kind of place, for reading and for writing.
    const READS: u64 = 0x5555_5555;
    let mut pairs = Vec::new();
    while !fields.rest.is_empty() {
        let (name, value) = match attribute(&mut fields, names, &mut pairs)? {
            ("", _) => continue,
            ("memory", Payload::Number(bits)) => {
                let effects = usize::from(bits & READS != 0) + 2 * usize::from(bits >> 1 & READS != 0);
                ("memory", ["none", "read", "write", "readwrite"][effects].to_owned())
            }
            (name @ "alignstack", Payload::Number(bytes)) => (name, bytes.to_string()),
            (name, _) => (name, String::new()),
        };
        pairs.push((name.to_owned(), value));
    }
    let attributes = pairs.into_iter().collect();
    let traits = CallTraits::of(&attributes);
    Ok(Group::Function(attributes, traits))
}

fn param_group(mut fields: Fields, names: &[&str], list: &TypeList, types: &Types) -> Result<ParamAttributes> {
    let mut attributes = ParamAttributes::default();
    while !fields.rest.is_empty() {
        match attribute(&mut fields, names, &mut Vec::new())? {
            ("align" | "alignstack", Payload::Number(bytes)) => attributes.align = Some(Align::of(bytes.max(1))),
            ("dereferenceable", Payload::Number(bytes)) => attributes.reach(bytes),
            ("elementtype", Payload::Type(id)) => attributes.access_as(list.get(id, &fields)?),
            ("captures", Payload::Number(0)) => attributes.flags |= ParamFlags::NOCAPTURE,
            (name, Payload::Type(id)) if let Some(flag) = attributes::pointee_flag(name.as_bytes()) => {
                attributes.point_at(flag, list.get(id, &fields)?, types, fields.origin)?;
            }
            (name, _) => {
                attributes.flags |= attributes::param_flag(name.as_bytes(), fields.origin)?.unwrap_or_default()
            }
        }
    }
    Ok(attributes)
}

pub(super) fn convention(number: u64, origin: Origin) -> Result<Convention> {
    Ok(match number {
        0 | 9 => Convention::C,
        8 => Convention::Fast,
        67 => Convention::Aapcs,
        68 => Convention::AapcsVfp,
        76 | 91 => Convention::Kernel,
        87 => Convention::VertexShader,
        88 => Convention::GeometryShader,
        89 => Convention::PixelShader,
        _ => return Err(Error::unsupported(origin, format!("the calling convention {number} is not supported"))),
    })
}
