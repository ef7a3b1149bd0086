//! What issue bodies say: an ask's `Unblocks:` line, and a plan's task list.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::model::text::{outside_code_fences, pattern};

static UNBLOCKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[\s*_+-]*unblocks[*_]*\s*:(.*)"));
static TASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s+\[([ xX])\]\s+(\S.*)"));
static AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\(\s*after\b((?:[^()]|\([^()]*\))*)\)"));
/// Issue templates keep their examples in these.
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
/// `acme/other#12` is another repository's issue.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^\w&])#(\d+)\b"));

/// One task-list line of a plan: `- [ ] #12 text (after #10, #11)`.
#[derive(Debug, PartialEq, Eq)]
pub struct PlanItem {
    pub issue: Option<u64>,
    pub ticked: bool,
    after: Vec<u64>,
}

fn references(text: &str) -> Vec<u64> {
    REFERENCE.captures_iter(text).filter_map(|reference| reference[1].parse().ok()).collect()
}

/// The issues that an ask says it holds up.
pub fn unblocks(body: &str) -> BTreeSet<u64> {
    outside_code_fences(&COMMENT.replace_all(body, ""))
        .filter_map(|(_, line)| UNBLOCKS.captures(line))
        .flat_map(|line| references(&line[1]))
        .collect()
}

pub fn items(body: &str) -> Vec<PlanItem> {
    let item = |(_, line)| {
        let task = TASK.captures(line)?;
        Some(PlanItem {
            issue: references(&AFTER.replace_all(&task[2], "")).first().copied(),
            ticked: &task[1] != " ",
            after: AFTER.captures_iter(&task[2]).flat_map(|after| references(&after[1])).collect(),
        })
    };
    outside_code_fences(&COMMENT.replace_all(body, "")).filter_map(item).collect()
}

/// Whether some unticked item comes only after ticked ones.
pub fn has_runnable(items: &[PlanItem]) -> bool {
    let ticked: BTreeSet<_> =
        items.iter().filter(|item| item.ticked).filter_map(|item| item.issue).collect();
    items
        .iter()
        .any(|item| !item.ticked && item.after.iter().all(|earlier| ticked.contains(earlier)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ask_names_this_repositorys_issues_outside_code() {
        let body = "See #1.\r\n**Unblocks:** #12, #14 and acme/other#15\n```\nUnblocks: #16\n```\nunblocks: #12";
        assert_eq!(unblocks(body), BTreeSet::from([12, 14]));
    }

    #[test]
    fn an_item_waits_for_all_that_it_comes_after() {
        for (body, runnable) in [
            ("- [ ] #1", true),
            ("- [x] #1", false),
            ("* [X] #1\n  - [ ] #2 pay (after #1)", true),
            ("- [x] #1\n- [ ] #2 (after #1, #3)\n- [ ] #3 (after #2)", false),
            ("- [ ] #2 (after #9)", false),
            ("<!--\n- [ ] #12 example\n-->\n- [x] #2", false),
            ("- [x] #1\n- [ ] #2 (after #1 (cards), #9)", false),
        ] {
            assert_eq!(has_runnable(&items(body)), runnable, "{body}");
        }
    }
}
