//! Settings that say what leaving them out would.

use crate::claude::facts::defaults::SETTING_DEFAULTS;
use crate::claude::facts::defaults::is_exhaustive;
use crate::claude::facts::keys::{self, Shape};
use crate::syntax::json::{JsonType, Node};

pub fn is_default(path: &str, value: Node<'_>) -> bool {
    let mut defaults =
        SETTING_DEFAULTS.iter().filter(|(_, keys)| keys.split(' ').any(|key| key == path));
    let adds_up =
        matches!(keys::demands(path), Some((Shape::List | Shape::Texts | Shape::Object, _)))
            && !is_exhaustive(path);
    let is_empty = || value.children().all(|child| adds_nothing(path, child));
    defaults.any(|(json, _)| value.raw() == *json) || adds_up && is_empty()
}

/// Whether `part` of the setting at `path` could be left out. The sandbox's lists only ever add.
pub fn adds_nothing(path: &str, part: Node<'_>) -> bool {
    path.starts_with("sandbox.") && part.is(JsonType::List) && part.items().next().is_none()
}
