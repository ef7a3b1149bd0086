//! `bob serve`: one read-only page that updates itself.

mod guard;
mod latest;
mod view;

use self::latest::Rendered;
use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, Sse};
use axum::response::{Html, IntoResponse};
use axum::routing::get;

pub use self::guard::Token;
use self::latest::{Asker, Latest};
use super::Follower;

/// Each file's path, type and text.
const ASSETS: [(&str, &str, &str); 3] = [
    ("/page.css", "text/css; charset=utf-8", include_str!("assets/page.css")),
    ("/page.js", "text/javascript; charset=utf-8", include_str!("assets/page.js")),
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Answers on a thread of its own, until the process ends.
pub fn start(listener: TcpListener, token: Token, follower: Follower) -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(1).build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let routes = Router::new()
        .route("/", get(page))
        .route("/status.json", get(status))
        .route("/changes", get(changes));
    let with_asset = |routes: Router<Latest>,
                      (path, kind, text): (&str, &'static str, &'static str)| {
        routes.route(path, get(([(CONTENT_TYPE, kind)], text)))
    };
    let routes = ASSETS.into_iter().fold(routes, with_asset);
    let app = routes
        .clone()
        .nest(&token.private_path(), routes)
        .fallback((StatusCode::NOT_FOUND, "There is no such page.\n"))
        .layer(axum::middleware::from_fn_with_state(Arc::new(token), guard::admit))
        .with_state(Latest::new(follower));
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
    Ok(())
}

async fn page(State(latest): State<Latest>) -> Result<impl IntoResponse, StatusCode> {
    Ok(Html(latest.get(Asker::Request).await?.html))
}

async fn status(State(latest): State<Latest>) -> Result<impl IntoResponse, StatusCode> {
    let (code, json) = latest.get(Asker::Request).await?.status;
    Ok((code, [(CONTENT_TYPE, "application/json")], json))
}

/// Sends only the page's version, so that a client which never reads costs next to nothing. It is
/// repeated while it holds: a page that hears nothing says that it is out of date.
async fn changes(State(latest): State<Latest>) -> impl IntoResponse {
    const HEARTBEAT: Duration = Duration::from_secs(2);
    let next = async |(latest, sent): (Latest, Option<Arc<str>>)| {
        let due = Instant::now() + HEARTBEAT;
        loop {
            let Rendered { version, pause, .. } = latest.get(Asker::Stream).await.ok()?;
            if sent.as_ref() != Some(&version) || Instant::now() >= due {
                let event = Event::default().data(&*version);
                return Some((Ok::<_, Infallible>(event), (latest, Some(version))));
            }
            tokio::time::sleep(pause.min(HEARTBEAT)).await;
        }
    };
    Sse::new(futures_util::stream::unfold((latest, None), next))
}
