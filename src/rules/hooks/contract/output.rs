//! Plain text that a hook prints.

use super::{Judge, OUTPUT};
use crate::claude::facts::contract::{Contract, LONGEST_CONTEXT, Output, WRAPPER};
use crate::claude::start::plan::acts::{Act, Deed, EXPANDED};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::path::name_of;
use crate::model::redacted::redacted;

impl Judge<'_> {
    pub(super) fn output(&self, contract: &Contract) -> Option<Diagnostic> {
        let prints =
            |act: &&Act| matches!(act.deed, Deed::Prints(_) | Deed::PrintsFile(_) | Deed::MayPrint);
        match contract.output {
            Output::Context => self.acts().find_map(|act| {
                let Deed::PrintsFile(file) = &act.deed else { return None };
                let length = self.setup.length_above(file, LONGEST_CONTEXT)?;
                let what = redacted!("prints the {length} characters of {}", name_of(file));
                let effect = redacted!("above {LONGEST_CONTEXT}, Claude gets only the start");
                Some(
                    self.report(&OUTPUT, act, what)
                        .so(Impact::Advice, effect)
                        .help("shorten it, or import it from CLAUDE.md"),
                )
            }),
            Output::Unseen => {
                let is_sentence = |act: &Act| matches!(&act.deed, Deed::Prints(it) if it.contains(' ') && !it.contains(['{', '\\']) && !it.starts_with(EXPANDED));
                let only_prints = self
                    .launch
                    .script()
                    .statements()
                    .all(|it| matches!(it.program(), Some("echo" | "printf")));
                let act =
                    self.acts().next().filter(|_| only_prints && self.acts().all(is_sentence))?;
                let diagnostic =
                    self.report(&OUTPUT, act, "only prints text, which Claude does not get".into());
                let plural = "hooks only print text, which Claude does not get";
                let help = redacted!(
                    "print JSON with `{WRAPPER}.additionalContext`, or with `systemMessage` for yourself"
                );
                Some(diagnostic.help(help).one_of("unseen", self.hook.span.location(), plural))
            }
            Output::Worktree if !self.conduct.is_partial && !self.hook.is_async => {
                let others =
                    self.setup.hooks().filter(|it| it.event == self.hook.event).count() > 1;
                let is_silent = self
                    .acts()
                    .filter(prints)
                    .all(|act| act.line.is_none() && !self.conduct.scripts.is_empty());
                let diagnostic = OUTPUT.at(
                    &self.hook.span,
                    "this WorktreeCreate hook takes the place of git, and prints no path",
                );
                (is_silent && !others).then(|| {
                    diagnostic
                        .so(Impact::NotLoaded, "no worktree can be made")
                        .note()
                        .help("remove it, or make it create the folder and print its path")
                })
            }
            Output::Worktree | Output::Other => None,
        }
    }
}
