//! `bob lint --accept`: an entry in `.claude/bob.toml` for each present fault.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::apply::Transaction;
use super::journal::WritingCommand;
use crate::engines::lint::{LintReport, lint};
use crate::model::bytes::decode;
use crate::model::change::FileChange;
use crate::model::text::printable;
use crate::rules::expectations;
use crate::rules::signature::{Signature, Signer};
use crate::rules::team::{TEAM_FILE, TeamFile};
use crate::system::context::Context;
use crate::system::git::Repo;

const HEADER: &str =
    "# Findings that `bob lint` lets pass. Remove an entry once its problem is fixed.\n";

/// Returns how many faults were accepted, and the report as it is afterwards.
pub fn accept(context: &Context, folder: Option<&Path>) -> Result<(usize, LintReport)> {
    let report = lint(context, folder)?;
    if faults(&report).is_empty() {
        return Ok((0, report));
    }
    let mut transaction = Transaction::begin(context, WritingCommand::Accept)?;
    let accepted = add_entries(context, folder, &mut transaction);
    transaction.finish();
    Ok((accepted?, lint(context, folder)?))
}

fn faults(report: &LintReport) -> Vec<Signature> {
    let faults =
        report.ungrouped.iter().filter(|it| it.is_drift() && *it.id != expectations::UNMET);
    let mut signer = Signer::new(&report.root);
    faults.filter_map(|fault| signer.sign(&fault.diagnostic)).collect()
}

fn add_entries(
    context: &Context,
    folder: Option<&Path>,
    transaction: &mut Transaction<'_>,
) -> Result<usize> {
    // Another run may have added them while this one waited for its turn.
    let report = lint(context, folder)?;
    let (root, faults) = (&*report.root, faults(&report));
    if faults.is_empty() {
        return Ok(0);
    }
    let path = writable_file(context, root)?;
    let before = context.files.state(&path)?;
    let mut text = before.bytes().map_or(HEADER.to_owned(), decode);
    let mut added = String::from(if text.ends_with('\n') { "" } else { "\n" });
    for Signature { id, path, comment, fingerprint, .. } in &faults {
        let path = serde_json::Value::from(path.to_string_lossy());
        let comment = printable(comment);
        write!(
            added,
            "\n# {comment}\n[[ignore]]\nid = \"{id}\"\npath = {path}\nfingerprint = \"{fingerprint}\"\n"
        )?;
    }
    text += &if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    TeamFile::parse(root, text.clone()).ok().with_context(|| {
        format!(
            "nothing can be added to {TEAM_FILE}\nWrite each of its entries as an [[ignore]] table."
        )
    })?;
    let change = FileChange { path, after: before.with_bytes(text.into_bytes()), before };
    transaction.apply(&[change]).into_iter().collect::<Result<(), _>>()?;
    Ok(faults.len())
}

/// The file's real path. A clone can commit a link that leads anywhere, into `.git` too.
fn writable_file(context: &Context, root: &Path) -> Result<PathBuf> {
    let spelt = root.join(TEAM_FILE);
    let path = context.files.real_path(&spelt);
    let is_own = |inside: &&Path| {
        inside.iter().all(|name| !name.eq_ignore_ascii_case(".git"))
            && !spelt.ancestors().take(2).any(|path| context.files.is_dead_link(path))
    };
    let inside = path.strip_prefix(root).ok().filter(is_own).with_context(|| {
        format!("{} leads out of the repository, so nothing was written there", spelt.display())
    })?;
    let repo = Repo::around(context, root)?.context("the repository is gone")?;
    ensure!(
        repo.tracks(context, inside)? || repo.ignored(context, &[inside])?.is_empty(),
        "git ignores {TEAM_FILE}, so its entries would not count\nLet it in with the line !{TEAM_FILE} in .gitignore."
    );
    Ok(path)
}
