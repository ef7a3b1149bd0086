//! The project's next step, through the real `gh` and a mock of GitHub on a unix socket.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

use super::{IMPATIENT, PATIENT};
use crate::world::{World, ago, each};

const ORIGIN: &str = "acme/shop";
const UPSTREAM: &str = "vendor/shop";
const PAGE_SIZE: usize = 100;

struct Issue {
    repository: &'static str,
    number: u64,
    labels: &'static [&'static str],
    body: &'static str,
}

fn issue(number: u64, labels: &'static [&'static str], body: &'static str) -> Issue {
    Issue { repository: ORIGIN, number, labels, body }
}

impl Issue {
    /// Qualifiers combine with AND, and the names within one `label:` with OR.
    fn matches(&self, query: &str) -> bool {
        let terms = shlex::split(&query.replace(['(', ')'], " ")).unwrap();
        terms.iter().all(|term| match term.split_once(':') {
            Some(("repo", repository)) => repository == self.repository,
            Some(("label", names)) => names.split(',').any(|name| self.labels.contains(&name)),
            Some(("state" | "is" | "type", "open" | "issue")) => true,
            // Free text, such as the second half of an unquoted label.
            _ => self.body.contains(term),
        })
    }

    fn node(&self) -> Value {
        let labels: Vec<_> = self.labels.iter().map(|name| json!({"name": name})).collect();
        json!({
            "number": self.number,
            "title": format!("Issue {}", self.number),
            "body": self.body,
            "url": format!("https://github.com/{}/issues/{}", self.repository, self.number),
            "createdAt": ago(&format!("{}h", 1000 - self.number)),
            "labels": {"totalCount": labels.len(), "nodes": labels},
        })
    }
}

/// One page of a search. Any other operation only probes for features.
fn reply(issues: &[Issue], variables: &Value) -> Value {
    let Some(query) = variables["query"].as_str() else { return json!({"data": {}}) };
    let found: Vec<_> = issues.iter().filter(|issue| issue.matches(query)).collect();
    let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let limit = usize::try_from(variables["limit"].as_u64().unwrap()).unwrap();
    let end = found.len().min(start + limit.min(PAGE_SIZE));
    json!({"data": {
        "repository": {"hasIssuesEnabled": true},
        "search": {
            "issueCount": found.len(),
            "nodes": found[start..end].iter().map(|issue| issue.node()).collect::<Vec<_>>(),
            "pageInfo": {"hasNextPage": end < found.len(), "endCursor": end.to_string()},
        },
    }})
}

/// A ready project whose `gh` is signed in to the mock.
struct Forge {
    world: World,
    server: Arc<Server>,
    thread: Option<JoinHandle<()>>,
}

impl Forge {
    fn with(issues: Vec<Issue>) -> Self {
        Self::serving(move |mut request| {
            let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
            let answer = reply(&issues, &body["variables"]).to_string();
            request.respond(Response::from_string(answer)).unwrap();
        })
    }

    fn serving(handle: impl FnMut(Request) + Send + 'static) -> Self {
        let mut world = World::new();
        let socket = world.root.join("github.sock");
        let server = Arc::new(Server::http_unix(&socket).unwrap());
        let listener = Arc::clone(&server);
        let thread = thread::spawn(move || listener.incoming_requests().for_each(handle));
        world.install("gh");
        world.write(
            ".config/gh/config.yml",
            format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
        );
        world.set("GH_TOKEN", "dummy");
        world.config(PATIENT);
        world.project("shop");
        world.git("code/shop", &format!("remote add origin git@github.com:{ORIGIN}.git"));
        Self { world, server, thread: Some(thread) }
    }

    /// The next step, for which everything could be read.
    #[track_caller]
    fn next(&self) -> Value {
        let mut envelope = self.world.bob("status --scope project --json").exits(0).json();
        assert_eq!(envelope["next_unread"], json!([]));
        envelope["next"].take()
    }

    /// Asserts that every part is unread for `reason`, and that the verdict does not suffer.
    #[track_caller]
    fn is_unread(&self, reason: &str) {
        let envelope = self.world.bob("status --scope project --json").exits(0).json();
        assert_eq!(envelope["next"], Value::Null);
        assert_eq!(each(&envelope["next_unread"], "part"), ["asks", "plans", "approved"]);
        for given in each(&envelope["next_unread"], "reason") {
            assert!(given.contains(reason), "{given}");
        }
        let table = self.world.bob("status --scope project").exits(0).says(reason);
        assert!(!table.out.contains("nothing to do"), "{}", table.out);
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.server.unblock();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[test]
#[ignore = "needs gh"]
fn a_blocking_ask_is_found_on_the_third_page() {
    let mut issues: Vec<_> =
        (1..=230).map(|number| issue(number, &["todo"], "Some day.")).collect();
    issues.push(issue(231, &["todo", "completed"], "Unblocks: #300, #301"));
    issues.push(issue(232, &["brief"], "Please decide.\r\n\r\nUnblocks: #300\r\n"));
    issues.extend([300, 301].map(|number| issue(number, &["approved"], "")));
    let next = Forge::with(issues).next();
    assert_eq!(next["finding"], "blocking-ask");
    assert_eq!(next["command"], "gh issue view 232 --repo acme/shop");
    assert_eq!(next["ask"]["url"], "https://github.com/acme/shop/issues/232");
}

#[test]
#[ignore = "needs gh"]
fn the_newest_runnable_plan_is_named() {
    let forge = Forge::with(vec![
        issue(20, &["flightplan"], "- [ ] #1 older"),
        issue(21, &["flightplan"], "- [x] #2 first\n- [ ] #3 second (after #2)"),
        issue(22, &["flightplan"], "- [x] #4 all done"),
    ]);
    assert_eq!(forge.next()["command"], "bob warp start --flightplan 21");
}

#[test]
#[ignore = "needs gh"]
fn origin_is_read_whatever_gh_would_prefer() {
    let mut forge = Forge::with(vec![
        issue(1, &["approved"], ""),
        Issue { repository: UPSTREAM, ..issue(2, &["flightplan"], "- [ ] #3 theirs") },
    ]);
    forge.world.git("code/shop", &format!("remote add upstream git@github.com:{UPSTREAM}.git"));
    assert_eq!(forge.next()["finding"], "approved-unplanned");
    forge.world.set("GH_REPO", UPSTREAM);
    assert_eq!(forge.next()["finding"], "approved-unplanned");
}

#[test]
#[ignore = "needs gh"]
fn forced_colour_does_not_spoil_the_answer() {
    let mut forge = Forge::with(vec![issue(1, &["approved"], "")]);
    forge.world.set("CLICOLOR_FORCE", "1");
    forge.world.set("GH_FORCE_TTY", "1");
    assert_eq!(forge.next()["finding"], "approved-unplanned");
}

#[test]
#[ignore = "needs gh"]
fn renamed_labels_replace_the_defaults() {
    let forge = Forge::with(vec![
        issue(1, &["todo"], "Unblocks: #3, #4"),
        issue(2, &["needs human"], "Unblocks: #3, #4"),
        issue(3, &["status: go"], ""),
        issue(5, &["plan"], "- [ ] #4 build"),
        issue(6, &["needs human"], "Unblocks: #4"),
    ]);
    assert_eq!(forge.next(), Value::Null);
    let labels =
        "[labels]\ntodo = \"needs human\"\napproved = \"status: go\"\nflightplan = \"plan\"\n";
    forge.world.config(&format!("{PATIENT}{labels}"));
    let next = forge.next();
    assert_eq!(next["ask"]["number"], 2);
    assert!(next["why"].as_str().unwrap().contains("2 items"), "{next}");
}

#[test]
#[ignore = "needs gh"]
fn signed_out_is_not_nothing_to_do() {
    let mut forge = Forge::with(vec![issue(1, &["approved"], "")]);
    forge.world.unset("GH_TOKEN");
    forge.is_unread("gh auth login");
}

#[test]
#[ignore = "needs gh"]
fn a_rejected_token_is_not_nothing_to_do() {
    let forge = Forge::serving(|request| request.respond(Response::empty(401)).unwrap());
    forge.is_unread("401");
}

#[test]
#[ignore = "needs gh"]
fn a_server_that_never_answers_meets_the_deadline() {
    let mut held = Vec::new();
    let forge = Forge::serving(move |request| held.push(request));
    forge.world.config(IMPATIENT);
    forge.is_unread("1s");
}

/// The mock, with each request's host and credential.
fn recording() -> (Forge, Arc<std::sync::Mutex<Vec<String>>>) {
    let asked = Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = Arc::clone(&asked);
    let forge = Forge::serving(move |mut request| {
        let header = |name: &'static str| {
            request
                .headers()
                .iter()
                .find(|header| header.field.equiv(name))
                .map(|header| header.value.to_string())
        };
        log.lock().unwrap().push(format!(
            "{} {}",
            header("Host").unwrap(),
            header("Authorization").unwrap_or_default()
        ));
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        request.respond(Response::from_string(reply(&[], &body["variables"]).to_string())).unwrap();
    });
    (forge, asked)
}

#[test]
#[ignore = "needs gh and ssh"]
fn each_token_reaches_only_its_own_host() {
    for (origin, expected) in [
        ("https://forge.example.invalid/acme/shop", None),
        ("https://ghe.example.invalid/acme/shop", Some("ghe.example.invalid token enterprise")),
        ("git@github.com:acme/shop", Some("api.github.com token dummy")),
        ("git@work:acme/shop", Some("api.github.com token dummy")),
    ] {
        let (mut forge, asked) = recording();
        let world = &mut forge.world;
        world.set("GH_ENTERPRISE_TOKEN", "enterprise");
        world.write(
            ".config/gh/hosts.yml",
            "ghe.example.invalid:\n  user: me\n  oauth_token: enterprise\n",
        );
        // ssh takes its config from the password file's home, and not from HOME.
        world.write("ssh_config", "Host work\n  HostName github.com\n");
        world.program(
            "ssh",
            &format!("exec {} -F ~/ssh_config \"$@\"", crate::world::installed("ssh").display()),
        );
        world.git("code/shop", &format!("remote set-url origin {origin}"));
        world.bob("status --scope project").exits(0);
        let mut asked = asked.lock().unwrap().clone();
        asked.dedup();
        assert_eq!(asked, Vec::from_iter(expected), "{origin}");
    }
}

#[test]
#[ignore = "needs gh"]
fn a_label_with_a_comma_is_one_label() {
    let queries = Arc::new(std::sync::Mutex::new(String::new()));
    let log = Arc::clone(&queries);
    let forge = Forge::serving(move |mut request| {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        *log.lock().unwrap() += body["variables"]["query"].as_str().unwrap_or_default();
        request.respond(Response::from_string(reply(&[], &body["variables"]).to_string())).unwrap();
    });
    forge.world.config(&format!("{PATIENT}[labels]\napproved = 'yes, please'\n"));
    forge.next();
    assert!(queries.lock().unwrap().contains(r#"label:"yes, please""#));
}
