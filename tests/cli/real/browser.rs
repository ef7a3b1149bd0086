//! The web page in headless Chromium, which is driven through its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::Running;
use crate::generated::in_repository;
use crate::screens::server::Server;
use crate::screens::{GUARD_FILE, crowd, failing, healthy, many_projects, troubled};
use crate::world::{World, installed, wait_until};

const FLAGS: [&str; 9] = [
    "--headless",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
    // The sandbox does not start as root, and only the page under test is loaded.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    calls: u64,
    session: Option<Value>,
    events: Vec<Value>,
    process: Running,
    _home: World,
}

impl Browser {
    pub fn start() -> Self {
        let home = World::new();
        let mut shell = home.command("/bin/sh");
        shell.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        shell.arg(installed("chromium")).args(FLAGS);
        shell.arg(format!("--user-data-dir={}", home.abs("profile"))).arg("about:blank");
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut browser = Self {
            commands: child.stdin.take().unwrap(),
            answers: BufReader::new(child.stdout.take().unwrap()),
            calls: 0,
            session: None,
            events: Vec::new(),
            process: Running(child),
            _home: home,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut command = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| command["sessionId"] = session.clone());
        self.commands.write_all(format!("{command}\0").as_bytes()).unwrap();
        loop {
            let text = (&mut self.answers).split(0).next().expect("Chromium has ended").unwrap();
            let mut message: Value = serde_json::from_slice(&text).unwrap();
            if message["id"] == self.calls {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn evaluate(&mut self, script: &str) -> Value {
        let params = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) {
        wait_until(&format!("the page shows {text:?}"), || {
            let shown =
                self.evaluate("document.readyState == 'complete' && document.body.innerText");
            shown.as_str().is_some_and(|shown| shown.contains(text))
        });
    }

    pub fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    /// Puts another tab in front.
    fn hide(&mut self) {
        let tab = self.call("Target.createTarget", json!({"url": "about:blank"}));
        self.call("Target.activateTarget", json!({"targetId": tab["targetId"]}));
        wait_until("the tab is hidden", || self.evaluate("document.hidden") == true);
    }

    /// Asserts that the title and a banner that is in sight say so within 15 seconds.
    #[track_caller]
    pub fn turns_stale(&mut self) {
        let began = Instant::now();
        wait_until("the title says so", || {
            self.evaluate("document.title.startsWith('Out of date')") == true
        });
        assert!(began.elapsed() < Duration::from_secs(15));
        let banner =
            self.evaluate("document.getElementById('offline').getBoundingClientRect().bottom");
        assert!((50.0..200.0).contains(&banner.as_f64().unwrap()), "{banner}");
        assert_eq!(self.evaluate("document.getElementById('connection').textContent"), "Offline");
    }

    fn window(&mut self, width: u32, height: u32, scheme: &str) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", features);
    }

    /// Of the page, down to the end of the `last` element.
    fn take_picture(&mut self, file: &Path, last: &str) {
        let height =
            format!("document.querySelector('{last}').getBoundingClientRect().bottom + 20");
        let clip = self
            .evaluate(&format!("({{x: 0, y: 0, scale: 1, width: innerWidth, height: {height}}})"));
        let params = json!({"captureBeyondViewport": true, "clip": clip});
        let picture = self.call("Page.captureScreenshot", params);
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
    }

    fn events(&self, method: &str) -> Vec<&Value> {
        let named = self.events.iter().filter(|event| event["method"] == method);
        named.map(|event| &event["params"]).collect()
    }
}

impl Drop for Browser {
    /// Lets it end its own helper processes.
    fn drop(&mut self) {
        let _ = self.commands.write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0");
        let _ = std::io::copy(&mut self.answers, &mut std::io::sink());
        let _ = self.process.0.wait();
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_page_follows_the_disk_with_no_error_and_no_other_origin() {
    let world = healthy(&["laptop", "studio"]);
    world.link(".claude/skills/<img src=x onerror=alert(1)>", "/gone");
    let server = Server::start(&world);
    let mut browser = Browser::start();
    let origin = format!("http://127.0.0.1:{}/", server.port);
    browser.open(&server.url);
    browser.shows("Live");
    browser.shows("<img src=x onerror=alert(1)>");
    assert_eq!(browser.evaluate("location.origin + '/' + location.search"), origin);
    browser.evaluate("window.isSameLoad = document.querySelector('details').open = true");

    world.chmod(GUARD_FILE, 0o644);
    browser.shows("chmod +x ~/.claude/hooks/guard.sh");
    assert_eq!(browser.evaluate("window.isSameLoad"), true);
    let open = "[...document.querySelectorAll('details')].map(part => part.open)";
    assert_eq!(browser.evaluate(open), json!([false, true]));

    browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
    browser.call("Browser.grantPermissions", json!({"permissions": permissions}));
    browser.evaluate("document.querySelector('#problems .copy').click()");
    browser.shows("Copied");
    let copied = browser.evaluate("navigator.clipboard.readText()");
    assert_eq!(copied, "chmod +x ~/.claude/hooks/guard.sh");

    for method in ["Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"] {
        assert_eq!(browser.events(method), [&Value::Null; 0]);
    }
    let requests = browser.events("Network.requestWillBeSent");
    let urls: Vec<_> = requests.iter().filter_map(|sent| sent["request"]["url"].as_str()).collect();
    assert!(urls.len() >= 5 && urls.iter().all(|url| url.starts_with(&origin)), "{urls:?}");

    drop(server);
    browser.shows("This page is out of date");
}

/// With `BOB_PICTURES=FOLDER` it keeps a picture of each; `BOB_BLESS=1` renews the manual's.
#[test]
#[ignore = "needs chromium"]
fn the_page_fits_a_phone_and_reads_without_scripts() {
    let farm: Vec<_> = (2..=10).map(|number| format!("farm-{number:02}")).collect();
    let many: Vec<_> =
        ["laptop", "studio"].into_iter().chain(farm.iter().map(String::as_str)).collect();
    let mut browser = Browser::start();
    for (name, world, heading) in [
        ("healthy", healthy(&[]), "Healthy"),
        ("troubled", troubled(&many[..4]), "Needs attention"),
        ("failing", failing(), "Limited"),
        ("fleet", healthy(&many), "farm-10"),
        ("3-machines", crowd(3), "farm-03"),
        ("30-machines", crowd(30), "farm-05"),
        ("20-projects", many_projects(3, 1), "3 problems"),
        ("100-problems", many_projects(20, 5), "100 problems"),
    ] {
        let server = Server::start(&world);
        browser.call("Emulation.setScriptExecutionDisabled", json!({"value": name == "fleet"}));
        browser.open(&server.url);
        browser.shows(heading);
        for (width, scheme) in [(1200, "light"), (1200, "dark"), (390, "light"), (390, "dark")] {
            browser.window(width, 700, scheme);
            let overflow =
                "document.documentElement.scrollWidth - document.documentElement.clientWidth";
            assert_eq!(browser.evaluate(overflow), 0, "{name} at {width}");
            let marks = "[...document.querySelectorAll('pre mark')].every(it => it.getBoundingClientRect().right <= innerWidth)";
            assert_eq!(browser.evaluate(marks), true, "{name} at {width}");
            if let Some(folder) = std::env::var_os("BOB_PICTURES") {
                browser.take_picture(
                    &Path::new(&folder).join(format!("{name}-{width}-{scheme}.png")),
                    "footer",
                );
            }
        }
        if name == "troubled" && std::env::var_os("BOB_BLESS").is_some() {
            browser.window(1000, 700, "light");
            browser.take_picture(&in_repository("docs/page.png"), "#events li:nth-child(3)");
        }
    }
}

#[test]
#[ignore = "needs chromium"]
fn an_update_keeps_the_readers_place_focus_and_opened_items() {
    let world = many_projects(10, 1);
    let server = Server::start(&world);
    let mut browser = Browser::start();
    browser.window(1200, 700, "light");
    browser.open(&server.url);
    browser.shows("Live");
    browser.evaluate(
        "window.card = document.querySelectorAll('.card')[3]; card.scrollIntoView();
         card.querySelector('summary').focus(); card.querySelector('summary').click();
         window.place = card.getBoundingClientRect().top",
    );
    let state =
        "[Math.abs(card.getBoundingClientRect().top - place) < 2, card.contains(document.activeElement),
        [...document.querySelectorAll('details[open]')].map(it => card.contains(it))]";
    let before = browser.evaluate(state);
    assert_eq!(before, json!([true, true, [true]]));

    // Above the card one more comes, and one goes; in it, the line moves.
    world.program("python3", "");
    world.write_json(".claude/settings.json", &crate::world::hooks(&["python3 ~/gone.py"]));
    browser.shows("11 problems");
    assert_eq!(browser.evaluate(state), before);
    world.remove("code/project-01/.claude/settings.local.json");
    world.write("code/project-03/.claude/settings.local.json", "\n\n{\"model\": \"opus\",}");
    browser.shows("settings.local.json:3");
    browser.shows("10 problems");
    assert_eq!(browser.evaluate(state), before);
}

#[test]
#[ignore = "needs chromium"]
fn a_suspended_server_and_a_restart_are_noticed_in_any_tab() {
    let world = many_projects(10, 1);
    for is_hidden in [false, true] {
        let server = Server::start(&world);
        let (port, pid) = (server.port, Pid::from_child(&server.child));
        let mut browser = Browser::start();
        browser.open(&server.url);
        browser.shows("Live");
        browser.evaluate("scrollTo(0, 1500)");
        if is_hidden {
            browser.hide();
        }
        kill_process(pid, Signal::STOP).unwrap();
        browser.turns_stale();
        kill_process(pid, Signal::CONT).unwrap();
        browser.shows("Live");
        drop(server);
        let _again = Server::on_port(&world, port);
        browser.turns_stale();
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_tab_whose_timers_fire_together_reconnects() {
    let world = healthy(&[]);
    let server = Server::start(&world);
    let mut browser = Browser::start();
    browser.open(&server.url);
    browser.shows("Live");
    // A browser runs the timers of a long-hidden tab in batches, the earliest first.
    browser.evaluate(
        "const due = new Map();
        let last = 1e6;
        window.setTimeout = (run, delay) => (due.set(++last, { run, delay }), last);
        window.clearTimeout = (id) => due.delete(id) || clearInterval(id);
        setInterval(() => {
            for (const [id, { run }] of [...due].sort((a, b) => a[1].delay - b[1].delay))
                if (due.delete(id)) run();
        }, 3000);
        loseConnection()",
    );
    browser.shows("Live");
}

#[test]
#[ignore = "needs chromium"]
fn a_quiet_server_stays_live_and_a_hidden_tab_stays_current() {
    let world = healthy(&[]);
    let server = Server::start(&world);
    let mut browser = Browser::start();
    browser.open(&server.url);
    browser.shows("Live");
    browser.evaluate("window.wasStale = false;
        new MutationObserver(() => (wasStale ||= document.title.startsWith('Out'))).observe(document.head, {subtree: true, childList: true})");
    browser.evaluate("new Promise(done => setTimeout(done, 12000))");
    browser.hide();
    world.chmod(GUARD_FILE, 0o644);
    wait_until("the title changes", || {
        browser.evaluate("document.title") == "1 problem · bob farm-01"
    });
    assert_eq!(browser.evaluate("wasStale"), false);
}
