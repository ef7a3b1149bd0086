//! `bob explain`.

use anyhow::{Result, bail};

use super::output::Output;
use crate::model::text::nearest;
use crate::model::verdict::Verdict;
use crate::render::explain;
use crate::rules;
use crate::system::context::Context;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bob explain\n  bob explain hook-missing")]
pub struct Args {
    /// A finding's id [default: list them all]
    id: Option<String>,
    /// Print all of them as Markdown
    #[arg(long, conflicts_with = "id")]
    markdown: bool,
}

pub fn run(output: &Output, args: &Args) -> Result<Verdict> {
    let all: Vec<_> = rules::all().collect();
    match args.id.as_deref().map(|id| id.trim_matches(['[', ']'])) {
        None if args.markdown => output.text(&explain::markdown(&all))?,
        None => output.draw(|page| explain::list(page, &all))?,
        Some(id) => {
            let Some(rule) = all.iter().find(|rule| rule.id == id) else {
                let (nearest, _) = nearest(id, rules::ids()).unwrap_or_default();
                bail!(
                    "no finding is called {id}\nThe nearest is {nearest}; bob explain lists them all."
                );
            };
            let config = Context::capture(&rules::ids())?.config_file;
            output.draw(|page| explain::rule(page, rule, &config))?;
        }
    }
    Ok(Verdict::Ok)
}
