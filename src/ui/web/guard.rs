//! Who gets an answer. Loopback alone is not enough: other users of the machine can connect to it,
//! and so can any site whose name is made to resolve to it.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use subtle::ConstantTimeEq;

use crate::model::bytes::{digest, hex};

const OWN_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const ON_EVERY_ANSWER: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
];

const NO_TOKEN: &str = "Open the address that bob serve printed. Each start has a new token.\n";
const FOREIGN: &str = "bob serve answers only its own page, at 127.0.0.1 or localhost.\n";
const READ_ONLY: &str = "This page is read-only.\n";

/// The secret of one run of the server.
pub struct Token(String);

impl Token {
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        Ok(Self(hex(&bytes)))
    }

    /// Where a browser has the page. It sends a host's cookies to all of its ports, so the cookie
    /// is for a path that no other server knows.
    pub fn private_path(&self) -> String {
        format!("/{}/", &digest(self.0.as_bytes())[..16])
    }

    fn is(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    /// Whether one of these `name=value` pairs gives this token as `name`.
    fn is_among<'a>(&self, mut pairs: impl Iterator<Item = &'a str>, name: &str) -> bool {
        pairs.any(|pair| {
            pair.trim().split_once('=').is_some_and(|(key, value)| key == name && self.is(value))
        })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub async fn admit(State(token): State<Arc<Token>>, request: Request, next: Next) -> Response {
    let mut response = match credentials(&token, &request) {
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        Ok(_) if ![Method::GET, Method::HEAD].contains(request.method()) => {
            let allowed = [(header::ALLOW, "GET, HEAD")];
            (StatusCode::METHOD_NOT_ALLOWED, allowed, READ_ONLY).into_response()
        }
        Ok(Some(cookie)) if request.uri().path() == "/" && is_of_a_browser(&request) => {
            ([(header::SET_COOKIE, cookie)], Redirect::to(&token.private_path())).into_response()
        }
        Ok(cookie) => {
            let cookie = cookie.map(|cookie| [(header::SET_COOKIE, cookie)]);
            (cookie, next.run(request).await).into_response()
        }
    };
    for (name, value) in ON_EVERY_ANSWER {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn is_of_a_browser(request: &Request) -> bool {
    request.headers().get(header::ACCEPT).is_some_and(|it| it.as_bytes().starts_with(b"text/html"))
}

/// Why the request is refused, or else any cookie to give in exchange for its token.
fn credentials(token: &Token, request: &Request) -> Result<Option<String>, &'static str> {
    let all = |name: HeaderName| {
        let values = request.headers().get_all(name).into_iter();
        values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>()
    };
    let hosts = all(header::HOST);
    let [host] = &hosts[..] else { return Err(FOREIGN) };
    let port = own_port(host).ok_or(FOREIGN)?;
    if all(header::ORIGIN).iter().any(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(FOREIGN);
    }

    let name = format!("bob-{port}");
    if token.is_among(request.uri().query().unwrap_or_default().split('&'), "token") {
        let path = token.private_path();
        // With `Strict`, a click on another site's link would lose the cookie in the redirect.
        return Ok(Some(format!("{name}={token}; Path={path}; HttpOnly; SameSite=Lax")));
    }
    let cookies = all(header::COOKIE);
    let has_cookie = token.is_among(cookies.iter().flat_map(|line| line.split(';')), &name);
    if has_cookie { Ok(None) } else { Err(NO_TOKEN) }
}

/// Any port will do, since `ssh -L` can forward from another.
fn own_port(host: &str) -> Option<u16> {
    let authority: Authority = host.parse().ok()?;
    let name = OWN_HOSTS.into_iter().find(|own| own.eq_ignore_ascii_case(authority.host()))?;
    match host.get(name.len()..)? {
        "" => Some(80),
        port => port.strip_prefix(':')?.parse().ok(),
    }
}
