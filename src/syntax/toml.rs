//! Errors in a TOML file, in plain words.

use crate::model::spelling::nearest;
use crate::model::text::pattern;

/// Turns serde's list of every right name into the nearest one.
pub fn explain(message: &str) -> String {
    let Some(unknown) =
        pattern(r"(?s)^unknown (field|variant) `(.*)`, expected (.*)").captures(message)
    else {
        // A string in the wrong place may be a whole command line.
        let message = pattern(r#"(?s)string ".*""#).replace(message, "a string");
        return message.replace("a sequence", "a list in square brackets");
    };
    let kind = if &unknown[1] == "field" { "key" } else { "value" };
    match nearest(&unknown[2], unknown[3].split('`').skip(1).step_by(2)) {
        Some((right, _)) => format!("unknown {kind} `{}`; the nearest is `{right}`", &unknown[2]),
        None => message.to_owned(),
    }
}
