//! Adds an `[[ignore]]` entry for one finding to the config.

use anyhow::{Context as _, Result};
use serde_json::Value;

use super::apply::Transaction;
use super::journal::WritingCommand;
use super::report::Changes;
use crate::diagnostic::Finding;
use crate::model::bytes::decode;
use crate::model::change::FileChange;
use crate::model::path::DocPath;
use crate::model::secrets::MASK;
use crate::model::text::with_tilde;
use crate::system::context::Context;

/// With the text that is added.
pub fn ignore(
    context: &Context,
    finding: &Finding,
    reason: &str,
    dry_run: bool,
) -> Result<(Changes, String)> {
    let mut transaction =
        (!dry_run).then(|| Transaction::begin(context, WritingCommand::Ignore)).transpose()?;
    let path = context.files.real_path(&context.config_file);
    let before = context.files.state(&path)?;
    let mut text = decode(before.bytes().unwrap_or_default());
    let start = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let added = start.to_owned() + &entries(context, finding, reason).join("\n");
    text += &if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added.clone() };
    text.parse::<toml::Table>().ok().with_context(|| {
        format!(
            "nothing can be added to {}\nWrite each of its entries as an [[ignore]] table.",
            path.display()
        )
    })?;
    let mut changes = Changes::new(dry_run);
    let change = FileChange { path, after: before.with_bytes(text.into_bytes()), before };
    changes.make(transaction.as_mut(), &[change]);
    changes.saved_in = transaction.and_then(Transaction::finish);
    Ok((changes, added))
}

/// As narrow as the finding, so that the same fault elsewhere still shows.
fn entries(context: &Context, finding: &Finding, reason: &str) -> Vec<String> {
    let portable = |text: &str| with_tilde(text, &context.user_home);
    // A finding that stands for many has words of its own, which none of them has.
    let is_single = finding.paths.is_empty();
    let words =
        Some(portable(&finding.diagnostic.message)).filter(|it| is_single && !it.contains(MASK));
    let mut paths: Vec<_> = finding.paths.iter().map(Some).collect();
    paths.extend(is_single.then_some(finding.path.as_ref()));
    let entry = |path: Option<&DocPath>| {
        let keys = [
            ("id", Some(finding.id.to_string())),
            ("path", path.map(|path| portable(&path.display().to_string()))),
            ("contains", words.clone()),
            ("reason", Some(reason.to_owned())),
        ];
        let lines = keys
            .into_iter()
            .filter_map(|(key, text)| Some(format!("{key} = {}\n", Value::from(text?))));
        "[[ignore]]\n".to_owned() + &lines.collect::<String>()
    };
    paths.into_iter().map(entry).collect()
}
