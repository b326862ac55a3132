//! The result of a run, and its JSON form.

use serde::{Serialize, Serializer};

use crate::Data;

/// What a kernel left in its buffers, and what that cost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// For each argument, its final contents if it is a buffer.
    pub args: Vec<Option<Data>>,
    /// The number of instructions executed.
    pub instructions: u64,
    /// The time taken, where the runner has a timing model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
}

impl Outcome {
    /// One line of JSON, in which each buffer appears both as `hex` and as `values`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an outcome holds only numbers and strings")
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Buffer<'a> {
            hex: String,
            #[serde(serialize_with = "elements")]
            values: &'a Data,
        }
        Buffer { hex: hex::encode(&self.bytes), values: self }.serialize(serializer)
    }
}

fn elements<S: Serializer>(data: &Data, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(data.bytes.chunks_exact(data.element.size()).map(|bytes| data.element.decode(bytes)))
}
