//! Reading large JSON files in little more memory than their size.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A JSON object that has been checked but not built. A tree of values would take dozens of times
/// the room.
#[derive(Clone, Copy)]
pub struct RawObject<'a>(&'a RawValue);

impl<'a> RawObject<'a> {
    pub fn len(self) -> usize {
        self.0.get().len()
    }

    /// Parses the object. An error has no position, since that would count from the object rather
    /// than from the file.
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, String> {
        serde_json::from_str(self.0.get()).map_err(|error| {
            let position = format!(" at line {} column {}", error.line(), error.column());
            error.to_string().trim_end_matches(&position).to_owned()
        })
    }

    /// Returns the line on which the object begins in `whole`, the text that it was read from.
    pub fn line_in(self, whole: &str) -> usize {
        let offset = self.0.get().as_ptr().addr() - whole.as_ptr().addr();
        1 + whole[..offset].matches('\n').count()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawObject<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        if raw.get().starts_with('{') {
            Ok(Self(raw))
        } else {
            Err(serde::de::Error::custom("expected an object"))
        }
    }
}
