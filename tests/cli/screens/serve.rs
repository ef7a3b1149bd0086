//! `bob serve`.

use std::io::Write;
use std::net::TcpListener;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::server::Server;
use super::{GUARD_FILE, crowd, guarded, healthy, troubled};
use crate::world::{NOW, World, hooks};

#[test]
fn it_serves_the_front_door_and_every_part_of_the_page() {
    let world = troubled(&["laptop", "studio"]);
    let server = Server::start(&world);
    let envelope: Value = serde_json::from_str(&server.get("/status.json").body).unwrap();
    assert_eq!(envelope, world.bob("status --json").json());
    let page = server.get("/").body;
    for part in [
        "<h1>Needs attention</h1>",
        "<code>chmod +x ~/.claude/hooks/guard.sh</code>",
        "&#34;Write(**/.env)&#34;",
        "project blog",
        "<mark>no such rule</mark>",
        ">2m ago</span>",
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn a_broken_project_elsewhere_is_not_called_healthy() {
    let world = healthy(&[]);
    let server = Server::start(&world);
    assert!(server.get("/").body.contains("<h1>Healthy</h1>"));
    world.write("code/blog/.claude/settings.json", "{,}");
    let page = server.get("/").body;
    assert!(
        page.contains("<h1>Needs attention</h1>") && page.contains("bob fix --project ~/code/blog")
    );
}

#[test]
fn a_large_fleet_shares_columns_and_what_is_unknown_is_not_called_alike() {
    let world = healthy(&["laptop"]);
    let own: Value = serde_json::from_str(&world.read("share/farm-01.json")).unwrap();
    for number in 0..30 {
        let mut snapshot = own.clone();
        snapshot["machine"] = json!(format!("twin-{number}"));
        world.write_json(format!("share/twin-{number}.json"), &snapshot);
    }
    let old = json!({"schema": "bob-fleet-snapshot/1", "machine": "old", "generated_at": NOW});
    world.write_json("share/old.json", &old);
    let page = Server::start(&world).get("/").body;
    assert_eq!(page.matches("<th scope=\"col\">").count(), 3);
    for part in ["farm-01<small>and 30 more", "<mark>no such rule<", "not known\">?<", "older bob"]
    {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn what_waits_is_listed_and_is_no_problem() {
    let world = healthy(&["laptop", "stranger"]);
    world.config("[fleet]\nshare = '~/share'\n[[fleet.machines]]\nname = 'laptop'\n");
    let page = Server::start(&world).get("/").body;
    for part in ["no problems, 1 waiting", "<code>bob fleet diff stranger</code>"] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert_eq!(world.bob("status --format waybar").json()["text"], "bob ! 1");
}

#[test]
fn only_its_own_user_and_page_get_an_answer() {
    let world = World::new();
    let server = Server::start(&world);
    let (host, cookie) = (&*server.host(), &*server.cookie());
    let foreign_host = format!("Host: localhost.example.invalid:{}", server.port);
    let with_user = format!("Host: localhost@127.0.0.1:{}", server.port);
    let refused: [&[&str]; 8] = [
        &[host],
        &[host, &cookie[..cookie.len() - 1]],
        &[cookie],
        &[&foreign_host, cookie],
        &[&with_user, cookie],
        &[host, cookie, "Origin: http://example.invalid"],
        &[host, cookie, "Origin: http://127.0.0.1:1"],
        &[host, cookie, "Origin: null"],
    ];
    for path in ["/", "/?token=", "/status.json", "/changes", "/page.css", "/nothing"] {
        for headers in refused {
            let answer = server.ask(&format!("GET {path}"), headers);
            assert_eq!(answer.status, 403, "{path} {headers:?}");
            assert!(answer.head.contains("default-src 'none'"));
        }
    }
    assert_eq!(server.ask("POST /", &[host, cookie]).status, 405);
    assert_eq!(server.get("/../.claude/settings.json").status, 404);
    let head = server.ask("HEAD /", &[host, cookie]);
    assert_eq!((head.status, &*head.body), (200, ""));
    assert_ne!(Server::start(&world).token, server.token);
}

#[test]
fn the_token_buys_a_cookie_also_through_a_tunnel_from_another_port() {
    let world = World::new();
    let server = Server::start(&world);
    let (host, token) = ("Host: localhost:9000", &server.token);
    let first = server.ask(&format!("GET /?token={token}"), &[host]);
    let cookie = format!("bob-9000={token}");
    assert_eq!(first.status, 200);
    // Another server of this host gets the cookie only at a path that it cannot guess.
    let browsers = server.ask(&format!("GET /?token={token}"), &[host, "Accept: text/html,*/*"]);
    let path = browsers.head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap();
    assert!(path.len() > 16 && !token.contains(path.trim_matches('/')), "{path}");
    assert!(first.head.contains(&format!("{cookie}; Path={path}; HttpOnly; SameSite=Lax")));
    assert!(!first.body.contains(token));
    let own = [host, "Origin: http://localhost:9000", &format!("Cookie: {cookie}")];
    for file in ["", "page.js", "status.json"] {
        assert_eq!(server.ask(&format!("GET {path}{file}"), &own).status, 200, "{file}");
    }
}

#[test]
fn names_stay_text_and_secrets_stay_out() {
    let mut world = World::new();
    world.project("<b>shop");
    world.link(".claude/skills/<img src=x>\x1b[2J\u{202e}", "/gone");
    world.write(".claude/settings.json", hooks(&["/gone.sh --key s3cret"]).to_string());
    let page = Server::start(&world).get("/").body;
    assert!(page.contains(r"&#60;img src=x&#62;\u{1b}[2J\u{202e}"), "{page}");
    for unwanted in ["<img src=x", "<b>shop", "\x1b", "\u{202e}", "s3cret"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_change_is_announced_although_another_client_never_reads() {
    let world = guarded();
    let server = Server::start(&world);
    let mut deaf = server.send("GET /changes", &[&server.host(), &server.cookie()]);
    deaf.write_all(b"GET / HT").unwrap();
    let mut versions = server.versions();
    let sound = versions.next().unwrap();
    world.chmod(GUARD_FILE, 0o644);
    let broken = versions.next().unwrap();
    assert!(server.get("/").body.contains(&broken) && broken != sound);
    world.chmod(GUARD_FILE, 0o755);
    assert_eq!(versions.next().unwrap(), sound);
}

#[test]
fn clients_share_a_check_and_without_one_nothing_is_checked() {
    let world = World::new();
    world.program("counted", "exit 0");
    world.config("[[engines]]\nname = 'counted'\ncommand = ['counted']\n");
    let server = Server::start(&world);
    assert_eq!(server.get("/page.css").status, 200);
    assert_eq!(world.calls("counted").len(), 0);
    let streams: Vec<_> = (0..20).map(|_| server.versions()).collect();
    assert_eq!(streams.into_iter().filter_map(|mut stream| stream.next()).count(), 20);
    assert!((1..=2).contains(&world.calls("counted").len()));
}

#[test]
fn a_config_that_breaks_is_shown_until_it_is_mended() {
    let world = World::new();
    let server = Server::start(&world);
    let mut versions = server.versions();
    let sound = versions.next();
    world.config("not toml [");
    assert_ne!(versions.next(), sound);
    let page = server.get("/").body;
    assert!(page.contains("<h1>Limited</h1>") && page.contains("config.toml:1"), "{page}");
    assert_eq!(server.get("/status.json").status, 503);
    world.config("");
    assert_eq!(versions.next(), sound);
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let run = World::new().bob(&format!("serve --port {port}")).exits(2);
    assert_eq!(run.says(&format!("{port}: address already in use")).says("--port 0").out, "");
}

#[test]
fn it_is_listed_only_while_it_runs_and_writes_nothing_else() {
    for signal in [Signal::TERM, Signal::KILL] {
        let mut world = guarded();
        world.set("BOB_STATE_DIR", world.root.join("state"));
        let before = world.fingerprint();
        let mut server = Server::start(&world);
        let _open = server.versions().next();
        let listed =
            world.bob("status").says(&format!("bob serve http://127.0.0.1:{}/", server.port));
        assert!(!listed.out.contains(&server.token));
        kill_process(Pid::from_child(&server.child), signal).unwrap();
        assert_eq!(server.child.wait().unwrap().success(), signal == Signal::TERM);
        assert_eq!(world.bob("status --json").json()["running"]["served"], json!(null));
        assert_eq!(world.fingerprint(), before);
        let _next = Server::start(&world);
        assert_eq!(std::fs::read_dir(world.root.join("state/serving")).unwrap().count(), 1);
    }
}

/// The cells of the matrix's row `name`, by machine, with `*` before a marked one.
fn matrix_row(world: &World, name: &str) -> Vec<String> {
    let page = Server::start(world).get("/").body;
    let all = |pattern, text: &str| -> Vec<String> {
        let pattern = regex_lite::Regex::new(pattern).unwrap();
        pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let row = page.split("<tr").find(|row| row.contains(&format!(">{name}</th>"))).unwrap();
    let cells = all("<td [^>]*>(.*)</td>", row).into_iter();
    let cell = |(machine, cell): (String, String)| {
        format!("{machine} {}", cell.replace("<mark>", "*").replace("</mark>", ""))
    };
    all(r#""col">([^<]*)"#, &page).into_iter().zip(cells).map(cell).collect()
}

/// `farm-01` and the machines `a`, `b`, …, each of which `set_up` makes from its own value.
fn fleet_of<T: Copy>(values: &[T], set_up: impl Fn(&World, T)) -> World {
    let mut world = guarded();
    world.write("share/.keep", "");
    for (name, value) in ["farm-01", "a", "b", "c", "d"].iter().zip(values).rev() {
        world.config("[fleet]\nshare = '~/share'\n");
        world.set("BOB_MACHINE", name);
        set_up(&world, *value);
        world.bob("fleet publish").exits(0);
    }
    world
}

#[test]
fn the_matrix_counts_values_and_not_their_words() {
    let values = ["dutch", "dutch", "french", "german", "greek"];
    let world = fleet_of(&values, |world, language| {
        world.write_json(".claude/settings.json", &json!({"language": language}));
    });
    let odd = ["b *another value #1", "c *another value #2", "d *another value #3"];
    assert_eq!(
        matrix_row(&world, "language"),
        [&["farm-01 dutch"][..], &odd, &["a dutch"]].concat()
    );
}

#[test]
fn the_matrix_marks_a_fault_however_many_have_it() {
    let world = fleet_of(&[0o755, 0o755, 0o644, 0o644, 0o644], |world, mode| {
        world.chmod(GUARD_FILE, mode);
    });
    let row = matrix_row(&world, "guard.sh (PreToolUse Bash)");
    assert_eq!([&row[0], &row[4]], ["farm-01 can start", "a can start"]);
    assert!(row[1..4].iter().all(|cell| cell.contains("*cannot start")), "{row:?}");
}

#[test]
fn the_matrix_shows_a_local_keys_own_value_and_gives_it_no_vote() {
    let values = [("plan", ""), ("auto", "'permissions'"), ("auto", "'permissions'"), ("auto", "")];
    let world = fleet_of(&values, |world, (mode, local)| {
        world.config(&format!("[fleet]\nshare = '~/share'\n[host]\nlocal_keys = [{local}]\n"));
        world.write_json(".claude/settings.json", &json!({"permissions": {"defaultMode": mode}}));
    });
    assert_eq!(
        matrix_row(&world, "permissions.defaultMode"),
        ["farm-01 plan", "c *auto", "a auto (not compared)", "b auto (not compared)"]
    );
}

#[test]
fn no_cell_is_cut_in_a_fleet_of_many() {
    let page = Server::start(&healthy(&["a", "b", "c", "d", "e", "f", "g"])).get("/").body;
    assert!(page.contains("guard.sh is not executable</mark>"), "{page}");
}

#[test]
fn an_empty_section_is_left_out() {
    let page = Server::start(&guarded()).get("/").body;
    for section in ["problems", "machines", "projects", "events"] {
        assert!(page.contains(&format!("<section id=\"{section}\" hidden>")), "{page}");
    }
}

#[test]
fn the_matrix_puts_harm_first_and_names_each_odd_machine() {
    let world = crowd(30);
    let page = Server::start(&world).get("/").body;
    let rows: Vec<_> =
        page.split("<tr data-key=\"").skip(3).filter_map(|row| row.split('"').next()).collect();
    assert_eq!(
        rows,
        ["guard.sh (PreToolUse Bash)", "permissions.defaultMode", "Bash(rm -rf:*)", "allow rules"]
    );
    for text in [
        "farm-07<small>and farm-11<",
        "dated in the future",
        "guard.sh is not executable",
        "7 more",
    ] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
}

#[test]
fn the_page_is_not_green_while_another_machine_has_a_problem() {
    let page = Server::start(&healthy(&["laptop", "studio"])).get("/").body;
    assert!(
        page.contains(r#"id="summary" class="attention""#) && page.contains("studio has 1 problem"),
        "{page}"
    );
}

#[test]
fn next_is_about_the_first_card_and_works_from_any_folder() {
    let mut world = troubled(&[]);
    world.write("code/shop/.claude/agents/a.md", format!("\n{}", crate::world::AGENT));
    world.remove(".claude/skills/notes");
    let server = Server::start(&world);
    world.project("unrelated");
    world.bob("ready").exits(1);
    let untouched = world.contents("code/unrelated");
    let command = regex_lite::Regex::new(r#"class="command"><code>([^<]*)"#).unwrap();
    for _ in 0..6 {
        let page = server.get("/").body;
        let commands: Vec<_> = command.captures_iter(&page).map(|it| it[1].to_owned()).collect();
        let Some(next) = commands.first() else { break };
        assert!(commands.get(1).is_none_or(|card| card == next), "{commands:?}");
        world.sh(next);
    }
    assert!(server.get("/").body.contains("<h1>Healthy</h1>"));
    assert_eq!(world.contents("code/unrelated"), untouched);
}

#[test]
fn a_lost_deny_rule_is_listed_above_a_flood_of_allow_rules() {
    let mut world = healthy(&[]);
    world.bob("monitor --once").exits(0);
    let mut settings = world.read_json(".claude/settings.json");
    let allow: Vec<_> = (0..22).map(|number| format!("Bash(tool{number} *)")).collect();
    settings["permissions"] = json!({"allow": allow, "deny": ["Read(**/.env)"]});
    world.write_json(".claude/settings.json", &settings);
    world.set("BOB_NOW", "2026-06-30T12:05:00Z");
    world.bob("monitor --once").exits(0);
    let events = world.bob("events").says("22 allow rules were added").out;
    assert!(
        events.starts_with("2026-06-30 12:05:00Z  deny rule Bash(rm -rf:*) was removed"),
        "{events}"
    );
    assert_eq!(world.bob("events -v --limit 99").out.matches("Bash(tool").count(), 22);
    let page = Server::start(&world).get("/").body;
    assert!(
        page.contains("deny rule Bash(rm -rf:*) was removed")
            && page.contains(">2026-06-30 12:05:00Z<")
    );
}
