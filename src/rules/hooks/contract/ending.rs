//! How a hook ends: refusals that stop nothing, and Stop hooks that never let go.

use super::{CANNOT_BLOCK, Judge, NEVER_STOPS};
use crate::claude::facts::contract::{STOPS, WRAPPER};
use crate::claude::start::plan::Runs;
use crate::claude::start::plan::acts::{Act, Deed, EXPANDED};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::path::name_of;
use serde_json::Value;

impl Judge<'_> {
    pub(super) fn refusal(&self) -> Option<Diagnostic> {
        const REFUSING: [&str; 9] = [
            "block",
            "denied",
            "deny",
            "refus",
            "reject",
            "forbid",
            "prohibit",
            "not allowed",
            "not permitted",
        ];
        if !self.hook.event.can_block {
            return None;
        }
        let exits = |code| self.acts().find(|act| act.deed == Deed::Exits(code));
        if self.hook.is_async {
            let act = exits(Some(2)).filter(|_| !self.hook.rewakes)?;
            let diagnostic = self.report(
                &CANNOT_BLOCK,
                act,
                "is `async`, so its `exit 2` comes too late".into(),
            );
            return Some(
                diagnostic.so(Impact::Unprotected, "the call runs").note().help("remove `async`"),
            );
        }
        let says_no = |act: &Act| {
            let (Deed::Prints(text) | Deed::Complains(text)) = &act.deed else { return false };
            REFUSING.iter().any(|word| text.to_lowercase().contains(word))
        };
        let mut stretches =
            self.conduct.acts.split_inclusive(|act| matches!(act.deed, Deed::Exits(_)));
        let act = stretches.find_map(|acts| {
            acts.last().filter(|last| last.deed == Deed::Exits(Some(1)) && acts.iter().any(says_no))
        })?;
        let has_another_way = self.hook.blocks_on_failure
            || exits(Some(2)).is_some()
            || ["ecision", "\"continue", "exit(2"].iter().any(|text| self.mentions(text));
        let diagnostic =
            self.report(&CANNOT_BLOCK, act, "refuses with `exit 1`, which does not block".into());
        let name = act
            .line
            .as_ref()
            .map_or_else(|| self.hook.span.location().to_string(), |it| name_of(&it.path));
        let diagnostic =
            diagnostic.so(Impact::Unprotected, "the call runs").note().help("write `exit 2`");
        (!has_another_way).then(|| {
            diagnostic.one_of("exit 1", name, "guards refuse with `exit 1`, which does not block")
        })
    }

    pub(super) fn endless_stop(&self) -> Option<Diagnostic> {
        if !STOPS.contains(&self.hook.event.name) || self.hook.is_async {
            return None;
        }
        let goes_on = |(_, answer): &(usize, Value)| {
            let inner = &answer[WRAPPER];
            let has_text = inner["additionalContext"]
                .as_str()
                .is_some_and(|it| it.contains(|c| c != EXPANDED));
            answer["decision"] == "block"
                || has_text && inner["hookEventName"] == self.hook.event.name
        };
        let by_answer = self.answers().filter(goes_on).map(|(place, _)| &self.conduct.acts[place]);
        let by_code = self.acts().filter(|act| act.deed == Deed::Exits(Some(2)));
        let act = by_code.chain(by_answer).find(|act| act.runs == Runs::Always)?;
        let diagnostic = self.report(&NEVER_STOPS, act, "always sends Claude back to work".into());
        Some(
            diagnostic
                .so(Impact::Advice, "each prompt costs about nine requests")
                .help("exit with 0 when `stop_hook_active` is true"),
        )
    }
}
