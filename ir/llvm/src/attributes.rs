//! What LLVM's attributes mean for signatures, calls and function bodies.

use crate::{
    limits,
    types::{Ty, Types},
};
use lanec_ir::{
    Align, Attributes, CallFlags, Convention, Effects, Error, FloatMode, Origin, Param, ParamFlags, Result, Space,
};

/// The attributes of one parameter, argument or result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ParamAttributes {
    pub flags: ParamFlags,
    pub align: Option<Align>,
    /// The bytes that it is known to point at.
    pub size: u32,
    /// The bytes that an intrinsic accesses through it, if they are those of a scalar or a vector.
    pub element_size: u16,
}

impl ParamAttributes {
    /// Notes `elementtype(ty)`.
    pub fn access_as(&mut self, ty: Ty) {
        if let Ty::Plain(ty) = ty {
            self.element_size = ty.bytes().try_into().unwrap_or(0);
        }
    }

    /// Notes `byval(ty)` or the like.
    pub fn point_at(&mut self, flag: ParamFlags, ty: Ty, types: &Types, origin: Origin) -> Result<()> {
        let layout = types.layout(ty, origin)?;
        self.flags |= flag;
        self.size = object_size(layout.size, origin)?;
        if flag != ParamFlags::SRET {
            self.align.get_or_insert(layout.align);
        }
        Ok(())
    }

    /// Notes `dereferenceable(bytes)`.
    pub fn reach(&mut self, bytes: u64) {
        if !self.flags.intersects(ParamFlags::BYVAL | ParamFlags::BYREF) {
            self.size = bytes.try_into().unwrap_or(u32::MAX);
        }
    }

    /// Appends a [`Param`] for each scalar and vector of `ty`.
    pub fn flatten(self, ty: Ty, types: &Types, params: &mut Vec<Param>, origin: Origin) -> Result<()> {
        let Self { mut flags, align, size, .. } = self;
        let Ty::Aggregate(id) = ty else {
            let align = align.unwrap_or_default();
            types.leaves(ty, origin, &mut |ty, _| params.push(Param { ty, flags, align, size, offset: 0 }))?;
            return check_count(params, origin);
        };
        let (aggregate, before) = (types.aggregate(id), params.len());
        let (align, size) = (aggregate.layout.align, aggregate.layout.size as u32);
        flags |= ParamFlags::MEMBER;
        flags.set(ParamFlags::ARRAY, aggregate.element().is_some());
        types.leaves(ty, origin, &mut |ty, at| params.push(Param { ty, flags, align, size, offset: at as u32 }))?;
        if let Some(last) = params[before..].last_mut() {
            last.flags |= ParamFlags::LAST_MEMBER;
        }
        check_count(params, origin)
    }
}

/// The flag for an attribute that carries nothing, if it has one.
#[inline]
pub(crate) fn param_flag(name: &[u8], origin: Origin) -> Result<Option<ParamFlags>> {
    Ok(Some(match name {
        b"noundef" | b"nonnull" | b"immarg" | b"nofree" | b"writable" | b"dead_on_unwind" | b"allocalign"
        | b"allocptr" | b"noext" => ParamFlags::empty(),
        b"zeroext" => ParamFlags::ZEXT,
        b"signext" => ParamFlags::SEXT,
        b"inreg" => ParamFlags::INREG,
        b"noalias" => ParamFlags::NOALIAS,
        b"readonly" | b"readnone" => ParamFlags::READONLY,
        b"writeonly" => ParamFlags::WRITEONLY,
        b"nocapture" => ParamFlags::NOCAPTURE,
        b"returned" => ParamFlags::RETURNED,
        b"nest" | b"inalloca" | b"preallocated" | b"swiftself" | b"swifterror" | b"swiftasync" => {
            return Err(Error::unsupported(
                origin,
                format!("the attribute `{}` is not supported", name.escape_ascii()),
            ));
        }
        _ => return Ok(None),
    }))
}

/// The flag for an attribute that carries the type that a parameter points at.
pub(crate) fn pointee_flag(name: &[u8]) -> Option<ParamFlags> {
    match name {
        b"byval" => Some(ParamFlags::BYVAL),
        b"byref" => Some(ParamFlags::BYREF),
        b"sret" => Some(ParamFlags::SRET),
        _ => None,
    }
}

/// Whether a function keeps this attribute. The others are many, and only list what LLVM saw that it does not use.
pub(crate) fn is_kept(name: &[u8]) -> bool {
    !name.starts_with(b"amdgpu-no-")
}

fn check_count(params: &[Param], origin: Origin) -> Result<()> {
    if params.len() as u64 > limits::MEMBERS {
        return Err(Error::limit(origin, format!("a function may have at most {} parameters", limits::MEMBERS)));
    }
    Ok(())
}

/// `size`, if a variable or a stack slot may be that large.
pub(crate) fn object_size(size: u64, origin: Origin) -> Result<u32> {
    if size > limits::OBJECT_BYTES {
        return Err(Error::limit(origin, format!("an object may have at most {} bytes", limits::OBJECT_BYTES)));
    }
    Ok(size as u32)
}

/// Makes the generic pointers among a kernel's parameters global, which is all that a host can pass.
pub(crate) fn globalise_kernel_params(convention: Convention, params: &mut [Param], types: &Types) {
    if convention == Convention::Kernel && types.family.is_gpu() {
        let is_generic = |param: &&mut Param| param.ty == types.family.pointer_to(Space::FLAT);
        for param in params.iter_mut().filter(is_generic) {
            let by_reference = param.flags.contains(ParamFlags::BYREF);
            param.ty = types.family.pointer_to(if by_reference { Space::CONSTANT } else { Space::GLOBAL });
        }
    }
}

/// What the attributes of a function or of a call say about calling it. Each field is a promise or a
/// demand, so those of callee and call site add up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallTraits {
    pub flags: CallFlags,
    /// What it is known not to do.
    never: Effects,
    convergent: bool,
}

impl CallTraits {
    pub fn of(attributes: &Attributes) -> Self {
        let mut traits = Self::default();
        for (name, value) in attributes.iter() {
            match name {
                "noreturn" => traits.flags |= CallFlags::NO_RETURN,
                "returns_twice" => traits.flags |= CallFlags::RETURNS_TWICE,
                "noinline" => traits.flags |= CallFlags::NO_INLINE,
                "nobuiltin" => traits.flags |= CallFlags::NO_BUILTIN,
                "cold" => traits.flags |= CallFlags::COLD,
                "convergent" => traits.convergent = true,
                "willreturn" => traits.never |= Effects::ORDERED,
                "readnone" => traits.never |= Effects::READS | Effects::WRITES,
                "readonly" => traits.never |= Effects::WRITES,
                "memory" => {
                    traits.never.set(Effects::READS, !value.contains("read"));
                    traits.never.set(Effects::WRITES, !value.contains("write"));
                }
                _ => {}
            }
        }
        traits
    }

    pub fn and(self, other: Self) -> Self {
        let convergent = self.convergent || other.convergent;
        Self { flags: self.flags | other.flags, never: self.never | other.never, convergent }
    }

    pub fn effects(self) -> Effects {
        let known = self.never.contains(Effects::WRITES);
        let mut effects = if known { Effects::UNKNOWN - self.never } else { Effects::UNKNOWN } | Effects::MAY_TRAP;
        effects.set(Effects::CONVERGENT, self.convergent);
        effects
    }
}

/// How a function with these attributes treats denormals.
pub(crate) fn float_mode(attributes: &Attributes) -> FloatMode {
    let flushes = |mode: &str| mode.split(',').all(|side| matches!(side, "preserve-sign" | "positive-zero"));
    let others = attributes.get("denormal-fp-math");
    let mut mode = FloatMode::empty();
    mode.set(FloatMode::FLUSH_OTHERS, others.is_some_and(flushes));
    mode.set(FloatMode::FLUSH_F32, attributes.get("denormal-fp-math-f32").or(others).is_some_and(flushes));
    mode
}
