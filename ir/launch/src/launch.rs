//! The launch file and its reader.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Data, Element};

/// Why a launch file was refused.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The text is not JSON of the right shape. The message names the line and column.
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
    /// The text is longer than [`Launch::MAX_TEXT_BYTES`].
    #[error("a launch file may hold at most {} bytes", Launch::MAX_TEXT_BYTES)]
    TooLong,
    /// A field has a value that no launch can have.
    #[error("{field}: {cause}")]
    Invalid {
        /// The field's path, such as `args[2]`.
        field: String,
        /// What is wrong with it.
        cause: String,
    },
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A pointer to global memory with these contents.
    Buffer(Data),
    /// Bytes that are placed at the argument's offset as they stand.
    Value(Data),
    /// A pointer to this many bytes of work-group memory.
    Local(u32),
    /// A null pointer.
    Null,
}

/// One run of a kernel: its grid and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's name.
    pub kernel: String,
    /// The number of work-groups in each dimension.
    pub groups: [u32; 3],
    /// The number of work-items of a group in each dimension.
    pub group_size: [u32; 3],
    /// The number of dimensions that the kernel is told of; by default, up to the last one wider than 1.
    pub work_dim: u32,
    /// What is added to each global id.
    pub global_offset: [u64; 3],
    /// The kernel's explicit arguments.
    pub args: Vec<Argument>,
}

impl Launch {
    /// The longest launch file.
    pub const MAX_TEXT_BYTES: usize = 256 << 20;
    /// The most bytes that all buffers and values may hold together.
    pub const MAX_DATA_BYTES: usize = 1 << 30;
    /// The most arguments.
    pub const MAX_ARGUMENTS: usize = 4096;
    /// The most work-items in a group.
    pub const MAX_GROUP_SIZE: u32 = 1024;
    /// The most work-group memory, in bytes.
    pub const MAX_LOCAL_BYTES: u32 = 64 << 10;

    /// A one-dimensional launch.
    pub fn linear(kernel: &str, groups: u32, group_size: u32, args: Vec<Argument>) -> Self {
        let (groups, group_size) = ([groups, 1, 1], [group_size, 1, 1]);
        Self { kernel: kernel.to_owned(), groups, group_size, work_dim: 1, global_offset: [0; 3], args }
    }

    /// Reads a launch file.
    pub fn parse(text: &str) -> Result<Self, LaunchError> {
        if text.len() > Self::MAX_TEXT_BYTES {
            return Err(LaunchError::TooLong);
        }
        let file: File = serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text))?;
        let mut room = Self::MAX_DATA_BYTES;
        let args = file.args.into_iter().enumerate().map(|(index, entry)| {
            let argument = entry.map_or(Ok(Argument::Null), |entry| entry.into_argument(&mut room));
            argument.map_err(|cause| invalid(&format!("args[{index}]"), cause))
        });
        let last_wide = (0..3).rfind(|&axis| file.groups[axis] > 1 || file.group_size[axis] > 1);
        let launch = Self {
            kernel: file.kernel,
            groups: file.groups,
            group_size: file.group_size,
            work_dim: file.work_dim.unwrap_or(last_wide.unwrap_or(0) as u32 + 1),
            global_offset: file.global_offset,
            args: args.collect::<Result<_, _>>()?,
        };
        launch.validate()?;
        Ok(launch)
    }

    /// The launch file, on one line.
    pub fn to_json(&self) -> String {
        let entry = |kind: &str, data: &Data| match data.bytes.iter().all(|&byte| byte == 0) && kind == "buffer" {
            true => json!({ kind: data.element, "zeros": data.bytes.len() / data.element.size() }),
            false => json!({ kind: data.element, "hex": hex::encode(&data.bytes) }),
        };
        let args = self.args.iter().map(|argument| match argument {
            Argument::Buffer(data) => entry("buffer", data),
            Argument::Value(data) => entry("value", data),
            Argument::Local(bytes) => json!({ "local": bytes }),
            Argument::Null => Value::Null,
        });
        let Self { kernel, groups, group_size, work_dim, global_offset, .. } = self;
        let file = json!({
            "kernel": kernel, "groups": groups, "group_size": group_size, "work_dim": work_dim,
            "global_offset": global_offset, "args": args.collect::<Value>(),
        });
        file.to_string()
    }

    /// Checks the limits of a launch that was built in code. [`Launch::parse`] does this itself.
    pub fn validate(&self) -> Result<(), LaunchError> {
        let items = self.group_size.iter().fold(1, |items: u32, &size| items.saturating_mul(size));
        if !(1..=Self::MAX_GROUP_SIZE).contains(&items) {
            return Err(invalid("group_size", format!("a group has 1 to {} work-items", Self::MAX_GROUP_SIZE)));
        }
        if (0..3).any(|axis| matches!(self.groups[axis].checked_mul(self.group_size[axis]), None | Some(0))) {
            return Err(invalid("groups", format!("each dimension has 1 to {} work-items", u32::MAX)));
        }
        if !(1..=3).contains(&self.work_dim) {
            return Err(invalid("work_dim", "must be 1, 2 or 3".to_owned()));
        }
        if self.args.len() > Self::MAX_ARGUMENTS {
            return Err(invalid("args", format!("a launch has at most {} arguments", Self::MAX_ARGUMENTS)));
        }
        if self.local_layout(0).1 > Self::MAX_LOCAL_BYTES {
            return Err(invalid("args", format!("`local` blocks total at most {} bytes", Self::MAX_LOCAL_BYTES)));
        }
        Ok(())
    }

    /// The number of work-items in one group.
    pub fn items_per_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    /// The number of work-items in each dimension.
    pub fn global_size(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.groups[axis] * self.group_size[axis])
    }

    /// The id of every group, x fastest.
    pub fn group_ids(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let [width, height, depth] = self.groups;
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }

    /// The local id of a group's `item`th work-item, x fastest.
    pub fn local_id(&self, item: u32) -> [u32; 3] {
        let [width, height, _] = self.group_size;
        [item % width, item / width % height, item / (width * height)]
    }

    /// Places the `local` blocks, 16-aligned, after a kernel's static work-group memory.
    /// Returns the offset of each argument that is one, and the total size.
    pub fn local_layout(&self, static_bytes: u32) -> (Vec<Option<u32>>, u32) {
        let mut end = static_bytes;
        let place = |argument: &Argument| {
            let &Argument::Local(size) = argument else { return None };
            let offset = end.checked_next_multiple_of(16).unwrap_or(u32::MAX);
            end = offset.saturating_add(size);
            Some(offset)
        };
        (self.args.iter().map(place).collect(), end)
    }
}

fn invalid(field: &str, cause: String) -> LaunchError {
    LaunchError::Invalid { field: field.to_owned(), cause }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a launch object")]
struct File {
    kernel: String,
    groups: [u32; 3],
    group_size: [u32; 3],
    work_dim: Option<u32>,
    #[serde(default)]
    global_offset: [u64; 3],
    args: Vec<Option<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an argument object or null")]
struct Entry {
    buffer: Option<Element>,
    value: Option<Element>,
    local: Option<u32>,
    values: Option<Vec<Value>>,
    hex: Option<String>,
    zeros: Option<usize>,
}

impl Entry {
    /// `room` is how many more bytes the launch may hold.
    fn into_argument(self, room: &mut usize) -> Result<Argument, String> {
        let has_contents = self.values.is_some() || self.hex.is_some() || self.zeros.is_some();
        match (self.buffer, self.value, self.local) {
            (Some(element), None, None) => self.into_data(element, room).map(Argument::Buffer),
            (None, Some(element), None) => self.into_data(element, room).map(Argument::Value),
            (None, None, Some(_)) if has_contents => Err("a `local` block has no contents".to_owned()),
            (None, None, Some(size)) => Ok(Argument::Local(size)),
            _ => Err("needs exactly one of `buffer`, `value` and `local`".to_owned()),
        }
    }

    fn into_data(self, element: Element, room: &mut usize) -> Result<Data, String> {
        let size = element.size();
        let mut reserve = |length: usize| {
            let too_large = || format!("the arguments may hold at most {} bytes together", Launch::MAX_DATA_BYTES);
            *room = room.checked_sub(length).ok_or_else(too_large)?;
            Ok::<_, String>(length)
        };
        let bytes = match (self.values, self.hex, self.zeros) {
            (Some(values), None, None) => {
                let mut bytes = Vec::with_capacity(reserve(values.len() * size)?);
                for (index, value) in values.iter().enumerate() {
                    let misfit = || format!("values[{index}] is no {}", format!("{element:?}").to_lowercase());
                    bytes.extend(&element.encode(value).ok_or_else(misfit)?.to_le_bytes()[..size]);
                }
                bytes
            }
            (None, Some(digits), None) => {
                reserve(digits.len() / 2)?;
                hex::decode(digits).map_err(|error| format!("hex: {error}"))?
            }
            (None, None, Some(count)) => vec![0; reserve(count.saturating_mul(size))?],
            _ => return Err("needs exactly one of `values`, `hex` and `zeros`".to_owned()),
        };
        if !bytes.len().is_multiple_of(size) {
            return Err(format!("{} bytes are not a whole number of {size}-byte elements", bytes.len()));
        }
        Ok(Data { element, bytes })
    }
}
