//! Text of a bounded size, so that an event always fits in a line of the ledger.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::bytes::hex;

/// One of this program's own names. It is open text, so that a later version can add to them.
pub type Identifier = Clipped<32>;
/// A path, or a name that the user chose.
pub type Name = Clipped<200>;
pub type Message = Clipped<280>;

/// Text that takes at most `BYTES` in JSON. Longer text ends in `…` and a digest of the whole, so
/// that it still tells two subjects apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Clipped<const BYTES: usize>(String);

impl<const BYTES: usize> Clipped<BYTES> {
    pub fn new(text: impl fmt::Display) -> Self {
        let text = text.to_string();
        if text.chars().map(bytes_in_json).sum::<usize>() <= BYTES {
            return Self(text);
        }
        let ending = format!("…{}", hex(&Sha256::digest(&text)[..6]));
        let mut used = ending.len();
        let fits = |&c: &char| {
            used += bytes_in_json(c);
            used <= BYTES
        };
        Self(text.chars().take_while(fits).chain(ending.chars()).collect())
    }

    pub fn of_path(path: &Path) -> Self {
        Self::new(path.display())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }
}

fn bytes_in_json(c: char) -> usize {
    match c {
        '"' | '\\' => 2,
        ..' ' => 6,
        _ => c.len_utf8(),
    }
}

impl<const BYTES: usize> fmt::Display for Clipped<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Identifier;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn clipped_text_is_bounded_and_stays_distinct(text in "[a\"\\\\\u{1}é🦀]{0,60}") {
            let clipped = Identifier::new(&text);
            prop_assert!(serde_json::to_string(&clipped).unwrap().len() <= 32 + 2);
            prop_assert_ne!(clipped, Identifier::new(text + "a"));
        }
    }
}
