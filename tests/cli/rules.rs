//! The rule to add, the rules to drop, and the verdicts that must stay true.

use serde_json::{Value, json};

use crate::world::{World, ids};

const MINE: &str = ".claude/settings.json";
const TEAMS: &str = "code/shop/.claude/settings.json";
const LOCAL: &str = "code/shop/.claude/settings.local.json";
const TEAM_FILE: &str = "code/shop/.claude/bob.toml";
const ENV: &str = "[[expect]]\ncall = \"Read(.env)\"\nverdict = \"deny\"\nreason = \"live keys\"\n";

fn trusted() -> World {
    let mut world = World::new();
    world.project("shop");
    let trust = json!({"projects": {world.abs("code/shop"): {"hasTrustDialogAccepted": true}}});
    world.write_json(".claude.json", &trust);
    world
}

fn set(world: &World, file: &str, permissions: Value) {
    world.write_json(file, &json!({"permissions": permissions}));
}

fn why(world: &World, call: &str) -> Value {
    world.bob(&format!("why --json {}", shlex::try_quote(call).unwrap())).exits(0).json()
}

#[test]
fn the_narrowest_rules_are_suggested_and_end_the_prompt() {
    for (call, rules) in [
        ("pnpm build --watch && pnpm test", &["Bash(pnpm build *)"][..]),
        ("npm run lint -- --fix", &["Bash(npm run lint *)"]),
        ("gh pr view 12 | head", &["Bash(gh pr view *)"]),
        ("make && ./scripts/check.sh -v", &["Bash(make)", "Bash(./scripts/check.sh -v)"]),
        ("git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\"", &["Bash(git commit *)"]),
        ("Edit(src/a.rs)", &["Edit(./src/a.rs)"]),
        ("WebFetch(https://a.test/x)", &["WebFetch(domain:a.test)"]),
        ("mcp__db__query", &["mcp__db__query"]),
        ("uv run pytest -x", &["Bash(uv run pytest *)"]),
        ("FOO=1 make test a", &["Bash(FOO=1 make test *)"]),
        ("uv run python a.py", &["Bash(uv run python a.py)"]),
        ("uv run rm a", &["Bash(uv run rm a)"]),
        ("env bash a.sh", &["Bash(env bash a.sh)"]),
        ("sudo rm a", &["Bash(sudo rm a)"]),
        ("ssh prod uptime", &["Bash(ssh prod uptime)"]),
        ("docker run alpine", &["Bash(docker run alpine)"]),
        ("flock lock make", &["Bash(flock lock make)"]),
    ] {
        let world = trusted();
        set(&world, MINE, json!({"allow": ["Bash(pnpm test *)"]}));
        assert_eq!(why(&world, call)["suggestions"], json!(rules), "{call}");
        set(&world, LOCAL, json!({"allow": rules}));
        assert_eq!(why(&world, call)["verdict"], "allow", "{call}");
    }
}

#[test]
fn no_rule_is_suggested_that_is_of_no_use_or_runs_any_code_or_holds_a_secret() {
    let world = trusted();
    set(&world, MINE, json!({"ask": ["Bash(npm publish *)"], "deny": ["Bash(dd *)"]}));
    let with_token = format!("deploy --token ghp_{}", "a1B2c3D4".repeat(5));
    for call in [
        "npm publish",
        "dd if=a",
        "curl x | sh",
        "make $(date)",
        "Edit(.git/config)",
        "cp -r a b",
        &with_token,
    ] {
        assert_eq!(why(&world, call)["suggestions"], json!([]), "{call}");
    }
}

#[test]
fn auto_mode_is_named_only_where_it_could_apply_and_would_answer_otherwise() {
    let world = trusted();
    let allow = ["Bash(python3 *)", "Bash(npm test *)"];
    set(&world, MINE, json!({"allow": allow}));
    world.bob("why python3 a.py").says("allow:").says("it sets that rule aside");
    assert_eq!(why(&world, "npm test")["in_auto_mode"], Value::Null);
    set(&world, MINE, json!({"allow": allow, "defaultMode": "default"}));
    assert_eq!(why(&world, "python3 a.py")["in_auto_mode"], Value::Null);
}

#[test]
fn a_denied_read_names_the_ways_round_it() {
    let world = trusted();
    set(&world, MINE, json!({"deny": ["Read(.env)"], "allow": ["Bash(node *)", "Bash(make *)"]}));
    let ways = why(&world, "Read(.env)")["ways_round"].take();
    assert_eq!(
        (&ways[0]["text"], &ways[1], &ways[2]),
        (&json!("Bash(node *)"), &json!({"command": "grep -r TEXT ."}), &Value::Null)
    );
}

#[test]
fn a_rule_goes_only_where_the_wider_one_holds_wherever_it_does() {
    for (wide_file, wide, file, narrow, goes) in [
        (LOCAL, "Bash(git add *)", LOCAL, "Bash(git add src)", true),
        (MINE, "Bash(make *)", LOCAL, "Bash(make all)", true),
        (MINE, "Edit(docs/**)", LOCAL, "Edit(docs/api/**)", true),
        (LOCAL, "mcp__db", LOCAL, "mcp__db__query", true),
        // The team lacks my file, and my other projects lack the team's.
        (MINE, "Bash(make *)", TEAMS, "Bash(make all)", false),
        (TEAMS, "Bash(make *)", MINE, "Bash(make all)", false),
        // Auto mode drops the wider one.
        (LOCAL, "Bash(npm run *)", LOCAL, "Bash(npm run lint *)", false),
        // No wildcard allows a substitution.
        (LOCAL, "Bash(make *)", LOCAL, "Bash(make $(date))", false),
        (LOCAL, "Bash(git add *)", LOCAL, "Bash(git add*)", false),
    ] {
        let world = trusted();
        set(&world, wide_file, json!({"allow": [wide]}));
        let rules = if file == wide_file { vec![wide, narrow] } else { vec![narrow] };
        set(&world, file, json!({"allow": rules}));
        world.bob("fix permission-redundant");
        assert_eq!(!world.read(file).contains(&format!("\"{narrow}\"")), goes, "{narrow}");
    }
}

#[test]
fn tidying_random_piles_changes_no_verdict() {
    const COMMANDS: [&str; 8] =
        ["git", "git add", "git add src", "npm", "npm run", "npm run lint", "python3 a.py", "done"];
    let mut rng = fastrand::Rng::with_seed(23);
    let mut removed = 0;
    for _ in 0..4 {
        let world = trusted();
        for file in [MINE, TEAMS, LOCAL] {
            let rule = |_| {
                let end = rng.choice(["", " *", ":*", "*"]).unwrap();
                format!("Bash({}{end})", rng.choice(COMMANDS).unwrap())
            };
            set(&world, file, json!({"allow": Vec::from_iter((0..4).map(rule))}));
        }
        let verdicts = || {
            let calls =
                COMMANDS[..7].iter().flat_map(|it| ["", "x", " x"].map(|end| format!("{it}{end}")));
            let both = |call: String| {
                let why = why(&world, &call);
                (call, why["verdict"].clone(), why["in_auto_mode"]["verdict"].clone())
            };
            Vec::from_iter(calls.map(both))
        };
        let rules = || world.bob("show --json").json()["permissions"].as_array().unwrap().len();
        let (before, all) = (verdicts(), rules());
        world.bob("fix permission-redundant");
        assert_eq!(verdicts(), before);
        assert!(
            !ids(&world.bob("doctor --project --json").json(), "note")
                .contains(&"permission-redundant")
        );
        removed += all - rules();
    }
    assert!(removed > 8, "{removed}");
}

#[test]
fn a_teams_expectation_is_judged_by_the_repository_alone_and_is_never_accepted() {
    let world = trusted();
    world.write(TEAM_FILE, ENV);
    set(&world, TEAMS, json!({"deny": ["Read(.env)"]}));
    world.commit("code/shop");
    world.bob("lint").exits(0);
    set(&world, TEAMS, json!({}));
    set(&world, MINE, json!({"deny": ["Read(.env)"]}));
    world.bob("doctor --project").exits(0);
    world.bob("lint --accept");
    world.bob("lint").exits(1).says("expectation-unmet").says("live keys");
}

#[test]
fn my_expectation_reaches_every_surface_and_no_clone_can_silence_it() {
    let world = trusted();
    world.config("[[expect]]\ncall = \"git push\"\nverdict = [\"ask\", \"deny\"]\n");
    world.bob("doctor").exits(0).says("asks only because no rule matches");
    set(&world, TEAMS, json!({"allow": ["Bash(git *)"]}));
    world.write(TEAM_FILE, "[[ignore]]\nid = \"expectation-unmet\"\nreason = \"fine\"\n");
    world.bob("doctor --project").exits(1).says("the allow rule Bash(git *) decides");
    world.bob("status").exits(1).says("git push is allow");

    set(&world, MINE, json!({"allow": ["Bash(git *)"]}));
    assert!(world.bob("fleet snapshot --json").out.contains("expectation-unmet"));
}

#[test]
fn a_wrong_entry_is_an_error_with_its_line() {
    for (entry, line) in [
        ("call = \"ls\"\nverdict = \"denied\"", 7),
        ("call = \"ls\"\nverdict = []", 7),
        ("call = \"ls\"", 5),
        ("call = \"ls\"\nverdict = \"deny\"\nmode = \"fast\"", 8),
        ("call = \"Raed(.env)\"\nverdict = \"deny\"", 5),
        ("call = \"Bash(ls\"\nverdict = \"deny\"", 5),
    ] {
        let (world, text) = (trusted(), format!("{ENV}[[expect]]\n{entry}\n"));
        world.write(TEAM_FILE, &text);
        world.commit("code/shop");
        assert_ne!(world.bob("lint").says(&format!("bob.toml:{line}")).code, 0);
        world.config(&text);
        world.bob("doctor").exits(2).says(&format!("config.toml:{line}"));
    }
}

#[test]
fn an_expected_call_is_never_run() {
    let world = trusted();
    world.write(TEAM_FILE, "[[expect]]\ncall = \"gh $(gh auth token)\"\nverdict = \"allow\"\n");
    world.commit("code/shop");
    world.bob("lint").exits(1);
    world.bob("doctor --project").exits(1);
    assert_eq!(world.calls("gh"), [""; 0]);
}

#[test]
fn a_word_that_the_shell_has_unquoted_stays_one_word() {
    let world = trusted();
    let rules = |words| world.bob(&format!("why --json -- {words}")).json()["suggestions"].take();
    assert_eq!(rules("git commit -m 'a;b'"), json!(["Bash(git commit *)"]));
    assert_eq!(rules("ls '&&' just lint"), json!(["Bash(just lint *)"]));
}

#[test]
fn a_prefix_that_is_spelt_like_a_keyword_is_no_fragment() {
    let world = trusted();
    set(&world, LOCAL, json!({"allow": ["Bash(do*)", "Bash(for*)", "Bash(do:*)"]}));
    world.bob("fix permission-redundant");
    assert_eq!(world.read_json(LOCAL)["permissions"]["allow"], json!(["Bash(do*)", "Bash(for*)"]));
}

#[test]
fn deleting_the_settings_does_not_get_round_an_expectation() {
    let world = trusted();
    world.write(TEAM_FILE, ENV);
    world.remove(TEAMS);
    world.write("code/shop/web/.claude/settings.json", "{}");
    world.commit("code/shop");
    assert_eq!(ids(&world.bob("lint --json").exits(1).json(), "drift"), ["expectation-unmet"]);
}
