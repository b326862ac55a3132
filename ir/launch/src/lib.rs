//! Launch files: the arguments and results of one run of a GPU kernel.
//!
//! The AMDGPU simulator, the R600 simulator and the IR interpreter all read a [`Launch`], place its buffers in a
//! [`Memory`], count their work against [`Steps`] and return an [`Outcome`].
//!
//! ```
//! use lanec_launch::{Launch, Memory, Outcome};
//!
//! let launch = Launch::parse(
//!     r#"{"kernel": "fill", "groups": [1, 1, 1], "group_size": [1, 1, 1],
//!         "args": [{"buffer": "u16", "zeros": 2}, {"value": "i32", "values": [7]}]}"#,
//! )?;
//! let mut memory = Memory::new(0x1_0000);
//! let addresses = memory.map_buffers(&launch);
//! memory.bytes_mut(addresses[0].unwrap(), 1)?[0] = 7;
//! assert!(memory.bytes(addresses[0].unwrap() + 4, 1).is_err());
//!
//! let outcome = Outcome { args: memory.into_buffers(&launch, &addresses), instructions: 1, cycles: None };
//! assert_eq!(outcome.to_json(), r#"{"args":[{"hex":"07000000","values":[7,0]},null],"instructions":1}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bits;
mod data;
mod launch;
mod memory;
mod outcome;
mod steps;

pub use bits::{lanes_of, little_endian};
pub use data::{Data, Element};
pub use launch::{Argument, Launch, LaunchError};
pub use memory::{Access, AccessError, Memory};
pub use outcome::Outcome;
pub use steps::{StepLimitReached, Steps};
