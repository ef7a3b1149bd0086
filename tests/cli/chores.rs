//! `bob chores status`. The expected values in `tests/cases/chores` come from gzkit 0.34.9, except
//! where a case's `differs` names a departure.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::world::{NOW, World, ago, each};

const REGISTRY: &str = "shop/.gzkit/chores/registry.json";

fn elapsed(slug: &str) -> Value {
    json!({"slug": slug, "staleness": {"signal": "elapsed-time", "periodDays": 7, "graceDays": 3}})
}

fn recorded(slug: &str, record: &str) -> Value {
    let mut chore = elapsed(slug);
    chore["staleness"]["artifacts"] = json!([record]);
    chore
}

fn delta(slug: &str, surfaces: &[&str]) -> Value {
    json!({"slug": slug, "staleness": {"signal": "content-delta", "surfaces": surfaces, "graceDays": 3}})
}

fn register(world: &World, chores: &[Value]) {
    world.write_json(REGISTRY, &json!({"chores": chores}));
}

fn passed(world: &World, slug: &str, span: &str) {
    let log = format!("shop/.gzkit/chores/{slug}/proofs/CHORE-LOG.md");
    world.write(log, format!("## {}\n- Status: PASS\n", ago(span)));
}

/// Commits a change to each of `files`, dated `span` ago.
fn change(world: &mut World, files: &[&str], span: &str) {
    for file in files {
        world.write(format!("shop/{file}"), span);
    }
    world.set("GIT_COMMITTER_DATE", ago(span));
    world.commit("shop");
}

/// A repository, made with `flags`, whose chores are banded as in `SHOP`.
fn shop(flags: &str) -> World {
    let mut world = World::new();
    world.init("shop", flags);
    let chores = [delta("lint", &["src"]), delta("links", &["docs"]), recorded("scan", "out/r.md")];
    register(&world, &chores);
    passed(&world, "lint", "10d");
    passed(&world, "links", "10d");
    change(&mut world, &["src/a.rs", "docs/a.md"], "40d");
    change(&mut world, &["out/r.md"], "20d");
    change(&mut world, &["src/a.rs"], "2d");
    change(&mut world, &["README.md"], "1d");
    world.cd("shop");
    world
}

const SHOP: &str = "scan overdue 2026-06-10, lint due 2026-06-20, links current 2026-06-20";

/// Each row's slug, band and day of last run, from a command that must write nothing.
#[track_caller]
fn bands(world: &World) -> String {
    // git renews the date of a split index's shared half whenever it reads it.
    let files = || {
        let mut files = world.fingerprint();
        files.retain(|path, _| !path.to_string_lossy().contains(".git/sharedindex."));
        files
    };
    let before = files();
    let board = world.bob("chores status --json").exits(0).json();
    assert_eq!(files(), before);
    let row = |row: &Value| {
        let text = |field: &str| row[field].as_str().unwrap_or("-").to_owned();
        format!("{} {} {:.10}", text("slug"), text("band"), text("last_run"))
    };
    board["chores"].as_array().unwrap().iter().map(row).collect::<Vec<_>>().join(", ")
}

fn clone(world: &mut World, flags: &str) {
    world.git("shop", "config uploadpack.allowFilter true");
    world.git("", &format!("clone -q {flags} file://{} copy", world.abs("shop")));
    world.cd("copy");
}

/// Applies one step of a case, in the order branch, merge, write, delete, commit.
fn apply(world: &mut World, step: &Value) {
    if let Some(branch) = step["branch"].as_str() {
        world.sh(&format!("git switch -q {branch} || git switch -q -c {branch}")).exits(0);
    }
    if let Some(other) = step["merge"].as_str() {
        world.sh(&format!("git merge --no-ff --no-commit {other}"));
    }
    for (path, text) in step["write"].as_object().into_iter().flatten() {
        world.write(world.cwd.join(path), text.as_str().unwrap());
    }
    for path in step["delete"].as_array().into_iter().flatten() {
        world.remove(world.cwd.join(path.as_str().unwrap()));
    }
    if let Some(date) = step["commit"].as_str() {
        world.set("GIT_COMMITTER_DATE", date);
        world.set("GIT_AUTHOR_DATE", step["author_date"].as_str().unwrap_or(date));
        world.commit(&world.cwd);
    }
}

#[test]
fn recorded_cases_give_gzkits_answers() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/chores");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let case: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let mut world = World::new();
        world.init("shop", "");
        world.cd("shop");
        world.set("TZ", "Asia/Tokyo");
        world.set("BOB_NOW", case["now"].as_str().unwrap());
        case["steps"].as_array().unwrap().iter().for_each(|step| apply(&mut world, step));
        let run = world.bob("chores status --json");
        let mut got = if run.out.is_empty() { json!({}) } else { run.json() };
        for row in got.get_mut("chores").and_then(Value::as_array_mut).into_iter().flatten() {
            assert_ne!(row.as_object_mut().unwrap().remove("reason").unwrap(), "");
        }
        got["exit"] = run.code.into();
        let fields: &[_] = if run.code == 0 { &["exit", "chores", "counts"] } else { &["exit"] };
        for field in fields {
            assert_eq!(got[field], case["expect"][field], "{}: {}", file.display(), run.err);
        }
    }
}

#[test]
fn the_board_fits_80_columns_with_whole_slugs() {
    let world = shop("");
    let long = "control-surface-rule-versus-check-drift-and-conflicts-audit";
    let mut paused = elapsed("load-test");
    paused["staleness"]["paused"] = json!(true);
    let chores = [
        delta("lint", &["src"]),
        delta("api-docs", &["openapi.yaml", "schemas/"]),
        delta("frontmatter-and-ledger-coherence-of-the-docs", &["docs"]),
        recorded("scan", "out/r.md"),
        elapsed("links"),
        elapsed(long),
        json!({"slug": "tidy"}),
        paused,
    ];
    register(&world, &chores);
    passed(&world, long, "1d");
    let run = world.bob("chores status");
    assert!(run.out.lines().all(|line| line.chars().count() <= 80), "{}", run.out);
    insta::assert_snapshot!(run.screen());
}

#[test]
fn every_fault_is_listed_with_its_slug() {
    let world = shop("");
    let chores = [
        json!({"slug": "a", "staleness": {"signal": "elapsed-time", "graceDays": -1, "pased": true}}),
        json!({"slug": "b", "path": " ", "staleness": {"signal": "weekly", "paused": null}}),
        delta("c", &["../x", "/x", "a\\b", "./", "proofs/CHORE-LOG.md"]),
        recorded("d", "out/*.md"),
        json!({"slug": "d", "vendor": "other", "staleness": null}),
        json!({"slug": "Not a slug"}),
        json!({"path": "nameless"}),
    ];
    register(&world, &chores);
    insta::assert_snapshot!(world.bob("chores status --json").screen());
}

#[test]
fn spellings_that_gzkit_accepts_are_accepted() {
    let world = shop("");
    let staleness =
        json!({"signal": "elapsed-time", "period_days": "7", "graceDays": 3.0, "paused": "no"});
    register(&world, &[json!({"slug": "lint", "staleness": staleness})]);
    world.write(REGISTRY, format!("\u{feff}{}", world.read(REGISTRY).replace('\n', "\r\n")));
    assert_eq!(bands(&world), "lint due 2026-06-20");
}

#[test]
fn a_bad_byte_spoils_only_its_line() {
    let world = shop("");
    let log = "shop/.gzkit/chores/lint/proofs/CHORE-LOG.md";
    world.write(log, [b"caf\xe9\n", world.read(log).as_bytes()].concat());
    assert_eq!(bands(&world), SHOP);
}

#[test]
fn the_root_is_found_from_below_or_from_dir() {
    let mut world = shop("");
    world.cd("shop/src");
    assert_eq!(bands(&world), SHOP);
    world.cd("");
    let board = world.bob("chores status shop/docs --json").exits(0).json();
    assert_eq!(each(&board["chores"], "slug"), ["scan", "lint", "links"]);
    world.bob("chores status").exits(1).says("no chore registry");
    world.bob("chores status shop/typo").exits(2).says("is not a folder");
    world.remove(REGISTRY);
    world.bob("chores status shop").exits(1).says("no chore registry at ~/shop/.gzkit");
}

#[test]
fn a_project_can_be_a_subfolder_of_its_repository() {
    let mut world = World::new();
    world.init("", "");
    register(&world, &[delta("lint", &["src"]), recorded("scan", "./r.md")]);
    passed(&world, "lint", "10d");
    change(&mut world, &["src/a.rs", "r.md"], "40d");
    change(&mut world, &["../src/a.rs"], "9d");
    change(&mut world, &["src/a.rs"], "2d");
    world.write("shop/r.md", "edited");
    world.cd("shop");
    assert_eq!(bands(&world), "lint due 2026-06-20, scan current 2026-06-30");
}

#[test]
fn a_period_past_the_year_9999_is_refused() {
    let world = shop("");
    let mut chore = elapsed("lint");
    chore["staleness"]["periodDays"] = json!(u64::MAX);
    register(&world, &[chore]);
    world.bob("chores status").exits(1).says("lint: its period or grace ends after");
}

#[test]
fn repository_formats_agree() {
    assert_eq!(bands(&shop("--object-format=sha256")), SHOP);
    let mut world = shop("");
    world.git("shop", "update-index --split-index");
    assert_eq!(bands(&world), SHOP);
    // Older versions of git have no reftable.
    if world.sh("git init -q --ref-format=reftable ../probe").code == 0 {
        assert_eq!(bands(&shop("--ref-format=reftable")), SHOP);
    }
    clone(&mut world, "--filter=blob:none");
    assert_eq!(bands(&world), SHOP);
    world.git("copy", "sparse-checkout set --cone --sparse-index .gzkit");
    assert!(!world.path("copy/out/r.md").exists());
    assert_eq!(bands(&world), SHOP);
    world.git("copy", "sparse-checkout set --cone --no-sparse-index .gzkit");
    assert_eq!(bands(&world), SHOP);
}

#[test]
fn a_date_on_a_shallow_boundary_is_unmeasured() {
    let mut world = shop("");
    clone(&mut world, "--depth=1");
    assert_eq!(
        bands(&world),
        "links unmeasured 2026-06-20, lint unmeasured 2026-06-20, scan unmeasured -"
    );
    world.git("copy", "fetch -q --depth=3");
    assert_eq!(bands(&world), "lint due 2026-06-20, scan unmeasured -, links current 2026-06-20");
}

#[test]
fn a_treeless_clone_is_not_filled_in() {
    let mut world = shop("");
    clone(&mut world, "--filter=tree:0");
    assert_eq!(bands(&world).matches("unmeasured").count(), 3);
    world.bob("chores status").says("partial clone");
}

#[test]
fn no_repository_is_not_the_same_as_an_unreadable_one() {
    let world = shop("");
    let undated = "scan overdue -, links unmeasured 2026-06-20, lint unmeasured 2026-06-20";
    let tree = world.git("shop", "rev-parse HEAD~2^{tree}");
    world.remove(format!("shop/.git/objects/{}/{}", &tree[..2], &tree[2..]));
    world.bob("chores status").exits(1).says("cannot date the chores");
    world.write("shop/.git/refs/heads/main", "damaged\n");
    world.bob("chores status").exits(1).says("cannot date the chores");
    world.remove("shop/.git");
    assert_eq!(bands(&world), undated);
    world.bob("chores status").says("no git repository");
    world.init("shop", "");
    world.write("shop/.gitignore", "out\n");
    assert_eq!(bands(&world), undated);
}

#[test]
fn git_is_needed_only_by_chores_that_ask_it() {
    let mut world = shop("");
    world.set("PATH", world.path("nothing"));
    world.bob("chores status").exits(1).says("git is not installed");
    register(&world, &[elapsed("lint")]);
    assert_eq!(bands(&world), "lint due 2026-06-20");
}

#[test]
fn magic_is_gits_and_a_bad_word_affects_one_chore() {
    let world = shop("");
    register(&world, &[delta("lint", &["src", ":!src"]), delta("links", &[":(glob)src/*"])]);
    assert_eq!(bands(&world), "links due 2026-06-20, lint unmeasured 2026-06-20");
    register(&world, &[delta("lint", &["src"]), delta("links", &[":(odd)src"])]);
    assert_eq!(bands(&world), "lint due 2026-06-20, links unmeasured 2026-06-20");
}

#[test]
fn the_users_git_config_changes_no_band() {
    let mut world = shop("");
    register(&world, &[recorded("scan", "new/r.md"), delta("lint", &["docs/b.md"])]);
    change(&mut world, &["docs/a.md"], "9d");
    world.git("shop", "mv docs/a.md docs/b.md");
    change(&mut world, &[], "1d");
    world.write("shop/new/r.md", NOW);
    world.write(".config/git/ignore", "r.md\n");
    world.write(".gitconfig", "[log]\nfollow = true\n[status]\nshowUntrackedFiles = no\n");
    world.set("GIT_DIR", "/nowhere");
    assert_eq!(bands(&world), "lint due 2026-06-20, scan current 2026-06-30");
}

#[test]
fn nothing_that_the_repository_names_is_run() {
    let world = shop("");
    world.program("named", "cat");
    for key in ["filter.a=b.clean", "filter.c.process", "core.fsmonitor"] {
        world.git("shop", &format!("config {key} named"));
    }
    world.git("shop", "config filter.c.required true");
    for filter in ["a=b", "c"] {
        world.write("shop/.gitattributes", format!("* filter={filter}\n"));
        // The same content with another time, so that git has to compare it.
        world.sh("touch -t 200101010000 out/r.md").exits(0);
        assert_eq!(bands(&world), SHOP);
    }
    assert_eq!(world.calls("named"), [""; 0]);
}

#[test]
fn a_long_history_with_many_surfaces_is_read_in_order() {
    const COMMITS: usize = 600;
    let mut world = World::new();
    world.init("shop", "");
    let start = chrono::DateTime::parse_from_rfc3339(&ago("600h")).unwrap().timestamp();
    let commit = |hour: usize| {
        let by =
            format!("committer Dev <dev@example.invalid> {} +0000", start + hour as i64 * 3_600);
        let file = format!("M 644 inline src/{}\ndata <<.\n{hour}\n.", hour / 50);
        format!("commit refs/heads/main\n{by}\ndata 0\n{file}\n")
    };
    world.write("history", (0..COMMITS).map(commit).collect::<String>());
    world.cd("shop");
    world.sh("git fast-import --quiet < ../history").exits(0);
    let slugs: Vec<_> = (0..12).map(|file| format!("file-{file:02}")).collect();
    let chore = |(file, slug): (usize, &String)| {
        passed(&world, slug, "30d");
        delta(slug, &[&format!("src/{file}")])
    };
    register(&world, &Vec::from_iter(slugs.iter().enumerate().map(chore)));
    let first_change = |file: usize| ago(&format!("{}h", COMMITS - file * 50)).replace(".000", "");
    let board = world.bob("chores status --json").json();
    assert_eq!(each(&board["chores"], "due_since"), Vec::from_iter((0..12).map(first_change)));
}

#[test]
fn more_chores_do_not_start_more_runs_of_git() {
    let world = shop("");
    world.program("git", &format!("exec '{}' \"$@\"", crate::world::installed("git").display()));
    let mut chores = Vec::new();
    for day in 3..23 {
        let slug = format!("chore-{day}");
        passed(&world, &slug, &format!("{day}d"));
        chores.extend([
            delta(&slug, &[["docs", "*.rs"][day % 2]]),
            recorded(&format!("r{day}"), "out/r.md"),
        ]);
    }
    register(&world, &chores);
    assert_eq!(
        world.bob("chores status").last_line(),
        "20 overdue, 10 due, 0 unmeasured, 0 paused, 10 current"
    );
    assert!(world.calls("git").len() <= 6, "{:#?}", world.calls("git"));
}
