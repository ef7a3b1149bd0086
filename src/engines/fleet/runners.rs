//! The agents that are installed: their versions, and whether each is signed in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text::pattern;
use crate::system::context::Context;
use crate::system::parallel;
use crate::system::process::Program;

pub const CLAUDE: &str = "claude";

/// Each agent, and the arguments with which it says offline whether it is signed in.
pub const AGENTS: [(&str, Option<[&str; 3]>); 3] =
    [(CLAUDE, Some(["auth", "status", "--json"])), ("codex", None), ("copilot", None)];

/// Well inside the deadline of a machine that is asking over SSH.
const ANSWER_WITHIN: Duration = Duration::from_secs(4);

/// Only those that are installed.
pub type Runners = BTreeMap<String, Runner>;

/// An installed agent. Nothing about its account is kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Runner {
    pub path: Option<String>,
    pub version: Option<String>,
    /// Null where it cannot say.
    pub signed_in: Option<bool>,
}

impl Runner {
    /// Where `name` was found when this was noted, if it is still there and this `PATH` lacks it.
    pub fn off_the_path(&self, context: &Context, name: &str) -> Option<PathBuf> {
        let path = PathBuf::from(self.path.as_ref()?);
        let is_lost = context.find_program(Path::new(name)).is_none();
        Some(path).filter(|path| is_lost && path.is_absolute() && context.files.is_executable(path))
    }
}

/// Asks each agent. A service or SSH has a shorter `PATH` than the shell that found the `earlier` ones.
pub fn probe(context: &Context, earlier: &Runners) -> Runners {
    let probe = |(name, sign_in): &(&str, Option<[&str; 3]>)| {
        let path = locate(context, name, earlier)?;
        let (version, signed_in) = parallel::both(
            || version_of(context, &path),
            || is_signed_in(context, &path, (*sign_in)?),
        );
        let path = path.to_str().map(String::from);
        Some(((*name).to_owned(), Runner { path, version, signed_in }))
    };
    parallel::map_waiting(&AGENTS, probe).into_iter().flatten().collect()
}

pub fn locate(context: &Context, name: &str, earlier: &Runners) -> Option<PathBuf> {
    context.find_program(Path::new(name)).or_else(|| earlier.get(name)?.off_the_path(context, name))
}

/// Away from any project, whose settings the agent would read.
fn agent<'a>(context: &'a Context, path: &Path) -> Program<'a> {
    Program::new(context, path).in_folder(Path::new("/")).within(ANSWER_WITHIN)
}

pub fn version_of(context: &Context, path: &Path) -> Option<String> {
    let answer = String::from_utf8(agent(context, path).args(["--version"]).output().ok()?).ok()?;
    Some(pattern(r"\d+(\.\d+)+(-[\w.]+)?").find(&answer)?.as_str().to_owned())
}

/// Signed out, Claude Code exits 1 and still prints the document.
fn is_signed_in(context: &Context, path: &Path, args: [&str; 3]) -> Option<bool> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        logged_in: bool,
    }
    let offline = [("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")];
    let answer = agent(context, path).env(&offline).args(args).run().ok()?;
    Some(serde_json::from_slice::<Status>(&answer.stdout).ok()?.logged_in)
}
