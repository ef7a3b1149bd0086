//! Lists open issues with the GitHub CLI.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::ForgeQuery;
use super::origin::{GITHUB, Repository};
use crate::model::bytes::decode;
use crate::model::time::Stamp;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::process::Program;

/// The most that GitHub's search returns. Left alone, `gh` stops at 30 without saying so.
pub const LIMIT: usize = 1000;

/// One unknown field fails the call, so only long-standing ones are asked for.
const FIELDS: &str = "number,title,body,url,createdAt,labels";

const QUIET: [(&str, &str); 4] = [
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "0"),
    ("NO_COLOR", "1"),
];

/// These would put colours into piped JSON, log requests, or choose another repository.
const DISRUPTIVE: [&str; 5] = ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "GH_REPO", "GH_HOST"];

const EXIT_SIGNED_OUT: i32 = 4;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Issue {
    pub number: u64,
    pub title: Option<String>,
    pub url: Option<String>,
    body: Option<String>,
    created_at: Option<Stamp>,
    labels: Option<Vec<Label>>,
}

#[derive(Debug, Deserialize)]
struct Label {
    name: String,
}

impl Issue {
    pub fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    /// GitHub ignores letter case in labels.
    pub fn has(&self, label: &str) -> bool {
        self.labels.iter().flatten().any(|own| own.name.eq_ignore_ascii_case(label))
    }

    /// Oldest first. A search comes back in no particular order.
    pub fn age_order(&self) -> (Option<Stamp>, u64) {
        (self.created_at, self.number)
    }
}

/// gh sends these to any host but github.com, and a clone chooses its own origin.
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// Whether the user has told gh about `host`, by signing in or with `GH_HOST`. No network is used.
pub fn knows(context: &Context, host: &str) -> bool {
    let has_login = || {
        let gh = Program::new(context, "gh")
            .env(&QUIET)
            .without_env(&DISRUPTIVE)
            .without_env(&ENTERPRISE_TOKENS);
        // In a codespace, gh gives github.com's token for any host.
        gh.without_env(&["GH_TOKEN", "GITHUB_TOKEN"])
            .args(["auth", "token", "--hostname", host])
            .output()
            .is_ok()
    };
    host == GITHUB
        || context.var("GH_HOST").is_some_and(|chosen| chosen.eq_ignore_ascii_case(host))
        || has_login()
}

pub fn open_issues(
    context: &Context,
    root: &Path,
    repository: &Repository,
    part: ForgeQuery,
) -> Result<Vec<Issue>> {
    let labels = &context.config.labels;
    // `--label` combines with AND; only a search can say "either".
    let filter = match part {
        ForgeQuery::Asks => [
            "--search".to_owned(),
            format!("label:{},{}", quoted(&labels.todo), quoted(&labels.brief)),
        ],
        ForgeQuery::Plans => ["--label".to_owned(), in_csv(&labels.flightplan)],
        ForgeQuery::Approved => ["--label".to_owned(), in_csv(&labels.approved)],
    };
    let list = [
        "issue",
        "list",
        "--repo",
        // With its host, or gh would ask the one that it is signed in to.
        &format!("{}/{}", repository.host, repository.path),
        "--state",
        "open",
        "--limit",
        &LIMIT.to_string(),
        "--json",
        FIELDS,
    ];
    let gh = Program::new(context, "gh").in_folder(root).env(&QUIET).without_env(&DISRUPTIVE);
    let answer = gh.args(list).args(filter).run()?;
    if answer.code == Some(EXIT_SIGNED_OUT) {
        bail!("gh is not signed in; run gh auth login");
    }
    Ok(json::parse(Path::new("gh's answer"), &decode(&answer.success()?))?)
}

/// `--label` splits its value at commas.
fn in_csv(label: &str) -> String {
    if label.contains([',', '"']) {
        format!("\"{}\"", label.replace('"', "\"\""))
    } else {
        label.to_owned()
    }
}

fn quoted(label: &str) -> String {
    let is_plain = label.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain { label.to_owned() } else { format!("\"{}\"", label.replace('"', "")) }
}
