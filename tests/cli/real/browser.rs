//! The web page in headless Chromium, which is driven through its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Running;
use crate::generated::in_repository;
use crate::screens::server::Server;
use crate::screens::{GUARD_FILE, failing, healthy, troubled};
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

struct Browser {
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    calls: u64,
    session: Option<Value>,
    events: Vec<Value>,
    process: Running,
    _home: World,
}

impl Browser {
    fn start() -> Self {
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
    fn shows(&mut self, text: &str) {
        wait_until(&format!("the page shows {text:?}"), || {
            let shown =
                self.evaluate("document.readyState == 'complete' && document.body.innerText");
            shown.as_str().is_some_and(|shown| shown.contains(text))
        });
    }

    fn open(&mut self, server: &Server) {
        self.call("Page.navigate", json!({"url": server.url}));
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
    browser.open(&server);
    browser.shows("Live");
    browser.shows("<img src=x onerror=alert(1)>");
    assert_eq!(browser.evaluate("location.href"), origin);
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
    ] {
        let server = Server::start(&world);
        browser.call("Emulation.setScriptExecutionDisabled", json!({"value": name == "fleet"}));
        browser.open(&server);
        browser.shows(heading);
        for (width, scheme) in [(1200, "light"), (1200, "dark"), (360, "light"), (360, "dark")] {
            browser.window(width, 700, scheme);
            let overflow =
                "document.documentElement.scrollWidth - document.documentElement.clientWidth";
            assert_eq!(browser.evaluate(overflow), 0, "{name} at {width}");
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
