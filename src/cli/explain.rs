//! `bob explain`.

use anyhow::{Result, bail};

use super::output::Output;
use crate::model::spelling::nearest;
use crate::model::verdict::Verdict;
use crate::render::explain;
use crate::render::glossary;
use crate::rules;
use crate::system::context::Context;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bob explain\n  bob explain hook-missing\n  bob explain drift")]
pub struct Args {
    /// A finding's id, or a word of the glossary [default: list all findings]
    #[arg(value_name = "ID")]
    words: Vec<String>,
    /// Print all of them as Markdown
    #[arg(long, conflicts_with = "words")]
    markdown: bool,
}

pub fn run(output: &Output, args: &Args) -> Result<Verdict> {
    let all: Vec<_> = rules::all().collect();
    let asked = args.words.join(" ");
    match Some(asked.trim_matches(['[', ']'])).filter(|id| !id.is_empty()) {
        None if args.markdown => output.text(&explain::markdown(&all))?,
        None => output.draw(|page| explain::list(page, &all))?,
        Some(id) => {
            if let Some((word, meaning)) = glossary::find(id) {
                output.draw(|page| explain::word(page, word, &meaning))?;
                return Ok(Verdict::Ok);
            }
            let Some(rule) = all.iter().find(|rule| rule.id == id) else {
                let (nearest, _) = nearest(
                    id,
                    rules::ids().into_iter().chain(glossary::entries().map(|(word, _)| word)),
                )
                .unwrap_or_default();
                bail!(
                    "no finding or word is called {id}\nThe nearest is {nearest}; bob explain lists them all."
                );
            };
            let config = Context::capture(&rules::ids())?.config_file;
            output.draw(|page| explain::rule(page, rule, &config))?;
        }
    }
    Ok(Verdict::Ok)
}
