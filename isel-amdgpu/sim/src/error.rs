//! Why an object was refused, or a run stopped.

use std::fmt;

use lanec_launch::{AccessError, LaunchError, StepLimitReached};

use crate::Register;

/// Why a kernel could not be loaded, started or run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is no code object that a runtime would load.
    #[error("cannot load the object: {0}")]
    Object(String),
    /// The launch does not fit the object or its kernel.
    #[error("cannot launch: {0}")]
    Launch(String),
    /// The kernel did what hardware would not forgive.
    #[error("{place}: {fault}")]
    Fault {
        /// Where.
        place: Box<Place>,
        /// What.
        fault: Fault,
    },
}

pub(crate) fn bad_object(cause: impl Into<String>) -> Error {
    Error::Object(cause.into())
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        bad_object(error.to_string())
    }
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Launch(error.to_string())
    }
}

/// The instruction and the wave that faulted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The instruction's address, as a disassembler shows it.
    pub address: u64,
    /// The function that holds the address, and the offset into it.
    pub function: Option<(String, u64)>,
    /// The instruction as assembly text, if it could be decoded.
    pub instruction: Option<String>,
    /// The work-group's id.
    pub group: [u32; 3],
    /// The wave's number in its group.
    pub wave: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {:#x}", self.address)?;
        if let Some((name, offset)) = &self.function {
            write!(f, " ({name}+{offset:#x})")?;
        }
        if let Some(text) = &self.instruction {
            write!(f, " `{text}`")?;
        }
        write!(f, ", wave {} of group {:?}", self.wave, self.group)
    }
}

/// What a wave did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A global address outside every buffer, or a store to constant memory.
    #[error(transparent)]
    Access(#[from] AccessError),
    /// An access beyond the work-group or private memory that the kernel was given.
    #[error("an access of {size} bytes at offset {offset} is outside the {limit} bytes of {space} memory")]
    OutOfBounds {
        /// `work-group` or `private`.
        space: &'static str,
        /// The first byte.
        offset: i64,
        /// The number of bytes.
        size: usize,
        /// The size of the memory.
        limit: usize,
    },
    /// A scalar load or an atomic at an address that it cannot use.
    #[error("the address {address:#x} is not {alignment}-aligned")]
    Misaligned {
        /// The address.
        address: u64,
        /// What the instruction needs.
        alignment: usize,
    },
    /// The target of a load was used before a wait covered the load.
    #[error("{register} is {} before the wait for its load at {load:#x}",
        if *.written { "overwritten" } else { "read" })]
    MissingWait {
        /// The load's target.
        register: Register,
        /// Whether the use is a write.
        written: bool,
        /// The load's address.
        load: u64,
    },
    /// Instructions follow each other in a way that the hardware does not interlock.
    #[error("hazard: {0}")]
    Hazard(&'static str),
    /// A load may miss a store that the program ordered before it.
    #[error("the load from {address:#x} may be stale: {cause}")]
    Stale {
        /// The address, or the offset in work-group memory.
        address: u64,
        /// What is missing.
        cause: &'static str,
    },
    /// A register beyond those that the kernel descriptor asks for.
    #[error("{register} is beyond the {count} registers that the wave has")]
    Unallocated {
        /// The register.
        register: Register,
        /// The registers of that bank that the wave can use.
        count: usize,
    },
    /// The bytes are no instruction of this processor.
    #[error("unknown encoding: {0}")]
    Undecodable(String),
    /// An instruction that cannot work with these operands or in this state.
    #[error("{0}")]
    Illegal(&'static str),
    /// `s_trap`, with its code.
    #[error("the kernel trapped with code {0}")]
    Trap(u64),
    /// The run took more steps than [`Options::step_limit`](crate::Options::step_limit).
    #[error(transparent)]
    Steps(#[from] StepLimitReached),
}

/// Fails with [`Fault::Hazard`] if `found`.
#[inline]
pub(crate) fn hazard_if(found: bool, cause: &'static str) -> Result<(), Fault> {
    if found { Err(Fault::Hazard(cause)) } else { Ok(()) }
}

/// Fails with [`Fault::Illegal`] if `found`.
#[inline]
pub(crate) fn illegal_if(found: bool, cause: &'static str) -> Result<(), Fault> {
    if found { Err(Fault::Illegal(cause)) } else { Ok(()) }
}
