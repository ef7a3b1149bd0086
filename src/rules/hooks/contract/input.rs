//! Where a hook looks for its input.

use super::{INPUT, Judge};
use crate::claude::facts::commands::lists;
use crate::claude::facts::contract::{self, Contract, MEANT_FIELDS};
use crate::claude::start::plan::Runs;
use crate::claude::start::plan::acts::Deed;
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::redacted;
use crate::rules::flaws::hook_impact;

impl Judge<'_> {
    pub(super) fn field(&self, contract: &Contract) -> Option<Diagnostic> {
        self.acts().find_map(|act| {
            let Deed::Asks(path) = &act.deed else { return None };
            let (field, meant) =
                MEANT_FIELDS.iter().find(|(it, _)| path.split('.').nth(1) == Some(it))?;
            let what = redacted!("reads `.{field}`, which its input lacks");
            let diagnostic =
                self.report(&INPUT, act, what).so(Impact::NotLoaded, "it gets null").note();
            if lists(contract.fields, meant) {
                return (!self.mentions(&format!(".{meant}")))
                    .then(|| diagnostic.help(redacted!("write `.{meant}`")));
            }
            let is_shared = act.line.is_some()
                && self.setup.hooks().any(|it| {
                    it.event != self.hook.event
                        && it.launch.as_ref().is_some_and(|it| it.command == self.launch.command)
                });
            let chooses = self.mentions("hook_event_name")
                || self.mentions("transcript")
                || self.has_arguments();
            (!is_shared && !chooses).then_some(diagnostic)
        })
    }

    pub(super) fn argument(&self) -> Option<Diagnostic> {
        let act = self.acts().find(|act| act.deed == Deed::TakesArgument)?;
        if self.has_arguments()
            || self.may_read_input
            || self.mentions("set --")
            || self.mentions("xargs")
        {
            return None;
        }
        let has_input = contract::of(self.hook.event.name)
            .is_some_and(|it| it.fields.contains("tool") || it.fields == "prompt");
        let diagnostic = self.report(&INPUT, act, "reads `$1`, and is given no argument".into());
        let diagnostic =
            diagnostic.so(hook_impact(self.hook.can_block()), "it never sees its input");
        has_input.then(|| {
            diagnostic
                .note_if(self.conduct.is_partial || self.mentions("${1:-"))
                .help("read the JSON on standard input, as `jq -r .tool_input.command` does")
        })
    }

    /// Its input is a socket, which Linux does not open by that name.
    pub(super) fn opened_input(&self) -> Option<Diagnostic> {
        let act = self.acts().find(|act| act.deed == Deed::OpensInput)?;
        let is_sure = act.runs == Runs::Always && self.setup.any_clone().is_none();
        let diagnostic = self.report(&INPUT, act, "opens /dev/stdin, which fails on Linux".into());
        let diagnostic =
            diagnostic.so(hook_impact(self.hook.can_block()), "it never sees its input");
        (!self.setup.is_macos() || self.setup.any_clone().is_some())
            .then(|| diagnostic.note_if(!is_sure).help("leave out `/dev/stdin`"))
    }
}
