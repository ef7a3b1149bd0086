//! `bob fleet rules`: the text behind the digests by which other machines know this one's rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inventory::Inventory;

pub const SCHEMA: &str = "bob-fleet-rules/1";

/// The permission rules that apply in every folder of one machine.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RuleTexts {
    schema: String,
    pub rules: Vec<RuleText>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RuleText {
    pub digest: String,
    /// `deny`, `ask` or `allow`.
    pub list: String,
    /// With its secrets masked.
    pub text: String,
}

impl RuleTexts {
    /// Those with one of the `digests`, or all where none is given.
    pub fn of(inventory: &Inventory, digests: &[String]) -> Self {
        let wanted =
            inventory.items.iter().filter(|it| digests.is_empty() || digests.contains(&it.digest));
        let rules = wanted.filter_map(|item| {
            let (list, text) = (item.rule_list()?.to_owned(), item.text.clone()?);
            Some(RuleText { digest: item.digest.clone(), list, text })
        });
        Self { schema: SCHEMA.to_owned(), rules: rules.collect() }
    }
}
