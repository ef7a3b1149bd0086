//! `[[expect]]`: a verdict that must stay true, in the config or in a team's file.

use std::fmt;

use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::permission::{Behavior, PermissionMode};

/// Each costs time at the front door.
pub const MOST_EXPECTATIONS: usize = 1000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// As for `bob why`.
    pub call: String,
    /// Any one of these will do.
    #[serde(deserialize_with = "one_or_more")]
    pub verdict: Vec<Behavior>,
    pub reason: Option<String>,
    pub mode: Option<PermissionMode>,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Behavior>, D::Error> {
    struct Verdicts;

    impl<'de> Visitor<'de> for Verdicts {
        type Value = Vec<Behavior>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("`allow`, `ask` or `deny`, or a list of them")
        }

        fn visit_str<E: Error>(self, word: &str) -> Result<Self::Value, E> {
            Ok(vec![Behavior::deserialize(StrDeserializer::new(word))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Self::Value, A::Error> {
            let all = Self::Value::deserialize(SeqAccessDeserializer::new(words))?;
            if all.is_empty() { Err(Error::invalid_length(0, &self)) } else { Ok(all) }
        }
    }

    deserializer.deserialize_any(Verdicts)
}
