//! `running here:`, `bob warp status` and the host's `processes` section.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::world::{World, ago, ids};

const STATE: &str = "code/shop/.claude/.warp-drive-state.json";

/// A managed project whose dashboard gives `answer` to everything.
fn with_dashboard(answer: &'static str) -> (World, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut held = Vec::new();
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let _ = stream.write_all(answer.as_bytes());
            held.push(stream);
        }
    });
    let mut world = World::new();
    world.project("shop");
    world.manage("shop", json!({}));
    world.write_json("code/shop/dev.json", &json!({"_bob_ports": {"dashboard": port}}));
    world.cd("");
    (world, port)
}

#[test]
fn the_best_url_is_taken() {
    let (world, port) = with_dashboard("HTTP/1.0 200 OK\r\n\r\n");
    let route = |address: &str, mount: &str, proxy: String| json!({"TCP": {"80": {"HTTP": true}}, "Web": {address: {"Handlers": {mount: {"Proxy": proxy}}}}});
    let url = |state: &str, magic: bool, serve: Value| {
        let status = json!({"BackendState": state, "TailscaleIPs": ["fd7a::1", "100.64.0.7"], "Self": {"DNSName": "a.ts.net."}, "CurrentTailnet": {"MagicDNSEnabled": magic}, "AuthURL": "s3cret"});
        world.program(
            "tailscale",
            &format!("case $1 in serve) echo '{serve}';; *) echo '{status}';; esac"),
        );
        let run = world.bob("status --json");
        assert!(!run.out.contains("s3cret"));
        run.json()["running"]["dashboards"][0]["url"].take()
    };
    assert_eq!(
        url("Running", true, route("a.ts.net:443", "/", format!("http://127.0.0.1:{port}"))),
        "https://a.ts.net/warp"
    );
    assert_eq!(
        url(
            "Running",
            true,
            json!({"Foreground": {"1": route("a.ts.net:80", "/d/", port.to_string())}})
        ),
        "http://a.ts.net/d/warp"
    );
    assert_eq!(
        url("Running", true, route("a.ts.net:443", "/", format!("other:{port}"))),
        format!("http://a.ts.net:{port}/warp")
    );
    let service = route("shop.ts.net:443", "/", format!("localhost:{port}"));
    assert_eq!(
        url("Running", true, json!({"Services": {"svc:shop": service}})),
        "https://shop.ts.net/warp"
    );
    for (path, public) in [
        ("/warp", "https://a.ts.net/d".to_owned()),
        ("/war", format!("http://a.ts.net:{port}/warp")),
        ("/api/", format!("http://a.ts.net:{port}/warp")),
    ] {
        let serve = route("a.ts.net:443", "/d", format!("http://127.0.0.1:{port}{path}"));
        assert_eq!(url("Running", true, serve), public);
    }
    assert_eq!(url("Running", false, json!({})), format!("http://100.64.0.7:{port}/warp"));
    assert_eq!(url("Stopped", true, json!({})), format!("http://localhost:{port}/warp"));
}

#[test]
fn a_run_behind_a_dashboard_is_listed_and_moves_nothing() {
    let (world, port) = with_dashboard("HTTP/1.0 404 Not Found\r\n\r\n");
    world.write_json(
        STATE,
        &json!({"phase": "coding", "requirement": "2641", "session": {"pid": std::process::id()}}),
    );
    insta::assert_snapshot!(world.bob("status").screen().replace(&port.to_string(), "6952"));
    assert_eq!(world.bob("status --json").json()["running"]["warp"][0]["issue"], 2641);
    world.write_json(STATE, &json!({"phase": "completed"}));
    world.bob("warp status").exits(0).says("No warp-drive run");
}

#[test]
fn a_dashboard_that_does_not_answer_is_a_note() {
    for answer in ["", "HTTP/1.1 503 Busy\r\n\r\n"] {
        let (world, _) = with_dashboard(answer);
        assert_eq!(
            ids(&world.bob("doctor --json").exits(0).json(), "note"),
            ["dashboard-unresponsive"]
        );
    }
}

#[test]
fn an_orphaned_run_comes_with_what_clears_it() {
    let mut world = World::new();
    world.project("shop");
    let session = json!({"pid": i32::MAX, "started_at": ago("3h")});
    world.write_json(STATE, &json!({"phase": "coding", "branch": "pay", "chunk": {"index": 2, "total": 5}, "session": session}));
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["warp-orphaned"]);
    insta::assert_snapshot!(world.bob("warp status").screen());
    assert!(world.calls("tailscale").is_empty());
}

#[test]
fn a_state_file_that_cannot_be_read_is_not_taken_for_no_run() {
    let mut world = World::new();
    world.project("shop");
    world.write(STATE, "{\"pha");
    assert_eq!(world.bob("warp status").exits(2).says(".warp-drive-state.json:1:").out, "");
    world.bob("doctor").exits(0).says("warp-unreadable");
}

#[test]
fn a_manifest_above_a_project_brings_its_dashboard() {
    let (world, _) = with_dashboard("HTTP/1.0 200 OK\r\n\r\n");
    world.config("project_roots = ['~/code']\n");
    world.write_json(".config/bob/provisions/shop.json", &json!({"_meta": {"path": "~/code"}}));
    world.bob("status").says("dashboard shop");
}

#[test]
fn a_worktrees_own_dashboard_is_seen_from_anywhere() {
    let (world, _) = with_dashboard("HTTP/1.0 200 OK\r\n\r\n");
    world.git("code/shop", "worktree add -q ../../feature");
    world.sh("mv code/shop/dev.json feature").exits(0);
    world.write_json("feature/.claude/.warp-drive-state.json", &json!({"phase": "coding"}));
    let envelope = world.bob("status --json").json();
    assert_eq!(envelope["running"]["warp"][0]["path"], world.abs("feature"));
}
