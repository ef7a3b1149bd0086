use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn traced(
    here: &Value,
    source: &Value,
    known: Option<&Value>,
    versions: &[Value],
) -> SettingsMerge {
    let parsed =
        |value: &Value| JsonFile::from_bytes("f".as_ref(), format!("{value:#}").into()).unwrap();
    let mut merge = SettingsMerge::new(parsed(here), parsed(source), &[]);
    merge.trace(&Ancestry {
        known: known.cloned(),
        versions: versions.to_vec(),
        is_whole: true,
        is_deployed_by_other_means: true,
    });
    merge
}

fn deployed(merge: &SettingsMerge) -> Value {
    serde_json::from_str(&merge.in_home(|delta| delta.origin == ChangedIn::Source).unwrap())
        .unwrap()
}

fn on_bash(commands: &[&str]) -> Value {
    let hooks: Vec<_> =
        commands.iter().map(|command| json!({"type": "command", "command": command})).collect();
    json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]}})
}

#[test]
fn hooks_under_one_matcher_merge_one_by_one() {
    let merge =
        traced(&on_bash(&["a", "b", "c"]), &on_bash(&["b", "d"]), Some(&on_bash(&["a", "b"])), &[]);
    assert_eq!(deployed(&merge), on_bash(&["b", "c", "d"]));
}

#[test]
fn a_hook_that_both_sides_rewrote_is_a_conflict() {
    let merge = traced(&on_bash(&["a -x"]), &on_bash(&["a -y"]), Some(&on_bash(&["a"])), &[]);
    assert!(merge.deltas.iter().all(Delta::is_conflict) && merge.deltas.len() == 2);
}

#[test]
fn changes_that_do_not_load_together_are_a_conflict() {
    let line = json!({"statusLine": {"type": "command", "command": "a"}});
    let padded = json!({"statusLine": {"type": "command", "command": "a", "padding": 1}});
    let merge = traced(&padded, &json!({}), Some(&line), &[]);
    assert!(merge.has(|delta| delta.origin == ChangedIn::Both));
}

#[test]
fn a_guessed_base_never_takes_a_deny_rule_away() {
    let source = json!({"permissions": {"allow": ["A", "B"], "deny": ["D"]}});
    let here = json!({"permissions": {"allow": ["A"]}});
    let merge = traced(&here, &source, None, std::slice::from_ref(&source));
    assert_eq!(deployed(&merge), json!({"permissions": {"allow": ["A"], "deny": ["D"]}}));
    assert_eq!(deployed(&traced(&here, &source, Some(&source), &[])), here);
}

#[test]
fn a_value_may_change_its_type() {
    let (text, object) = (json!({"own": "a"}), json!({"own": {"b": 1}}));
    assert_eq!(deployed(&traced(&text, &object, Some(&text), &[])), object);
    assert_eq!(deployed(&traced(&object, &text, Some(&object), &[])), text);
}

#[test]
fn text_merges_by_line() {
    let relation = |here: &str, source: &str| {
        let ancestry = Ancestry {
            known: Some(b"a\nb\nc\n".into()),
            versions: Vec::new(),
            is_whole: true,
            is_deployed_by_other_means: true,
        };
        Relation::of_text(here.as_bytes(), source.as_bytes(), ancestry)
    };
    assert!(
        matches!(relation("A\nb\nc\n", "a\nb\nC\n"), Relation::Merged { merged, .. } if merged == b"A\nb\nC\n")
    );
    assert!(matches!(relation("A\nb\nc\n", "Z\nb\nc\n"), Relation::Conflict { .. }));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_rule_is_lost_only_where_a_side_removed_it(
        [base, here, source] in prop::array::uniform3(prop::collection::btree_set("[A-E]", 0..5))
    ) {
        let settings = |rules: &BTreeSet<String>| json!({"permissions": {"deny": rules}});
        let merged = deployed(&traced(&settings(&here), &settings(&source), Some(&settings(&base)), &[]));
        let merged: BTreeSet<String> = serde_json::from_value(merged["permissions"]["deny"].clone()).unwrap();
        let removed = &base - &(&here & &source);
        prop_assert_eq!(merged, &(&here | &source) - &removed);
    }
}
