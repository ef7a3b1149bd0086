//! The newest check, shared by all clients. Nothing is looked at until one of them asks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use askama::Template;
use axum::body::Bytes;
use axum::http::StatusCode;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use super::view::{Content, Frame};
use crate::model::bytes::hex;
use crate::ui::Follower;

/// Someone who reloads the page expects a new check, also of what is not watched.
const FRESH_FOR_A_REQUEST: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    Request,
    Stream,
}

/// One check, as it is sent.
#[derive(Clone)]
pub struct Rendered {
    pub html: Bytes,
    pub status: (StatusCode, Bytes),
    /// A digest of what the page shows.
    pub version: Arc<str>,
    /// How long a stream waits before it asks again.
    pub pause: Duration,
}

#[derive(Clone)]
pub struct Latest(Arc<Mutex<Cache>>);

struct Cache {
    follower: Follower,
    /// With the last moment at which it was known to be true.
    rendered: Option<(Rendered, Instant)>,
}

impl Latest {
    pub fn new(follower: Follower) -> Self {
        Self(Arc::new(Mutex::new(Cache { follower, rendered: None })))
    }

    pub async fn get(&self, asker: Asker) -> Result<Rendered, StatusCode> {
        let asked = Instant::now();
        let mut cache = Arc::clone(&self.0).lock_owned().await;
        if let Some((rendered, confirmed)) = &cache.rendered {
            let leeway = if asker == Asker::Stream { rendered.pause } else { Duration::ZERO };
            if *confirmed + leeway >= asked {
                return Ok(rendered.clone());
            }
        }
        let refreshed = tokio::task::spawn_blocking(move || cache.refresh(asker)).await;
        refreshed.ok().and_then(Result::ok).ok_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl Cache {
    fn refresh(&mut self, asker: Asker) -> Result<Rendered> {
        let looked = Instant::now();
        let is_outdated = self.follower.is_outdated()
            || asker == Asker::Request && self.follower.is_older_than(FRESH_FOR_A_REQUEST);
        let rendered = match self.rendered.take() {
            Some((rendered, _)) if !is_outdated => rendered,
            _ => self.check()?,
        };
        self.rendered = Some((rendered.clone(), looked));
        Ok(rendered)
    }

    fn check(&mut self) -> Result<Rendered> {
        let page = self.follower.page.clone();
        let checked = self.follower.check(
            |_, _| {},
            |_, survey| {
                (Content::of(&page, &survey), serde_json::to_vec(&survey.standing.front_door))
            },
        );
        let (content, code, json) = match checked {
            Ok((content, envelope)) => (content, StatusCode::OK, envelope?),
            Err(error) => {
                let cause = format!("{error:#}");
                let json = serde_json::to_vec(&serde_json::json!({"error": cause}))?;
                (Content::of_failure(&page, &cause), StatusCode::SERVICE_UNAVAILABLE, json)
            }
        };
        let version = hex(&Sha256::digest(content.render()?)[..8]);
        Ok(Rendered {
            html: Frame { content: &content, version: &version }.render()?.into(),
            status: (code, json.into()),
            version: version.into(),
            pause: self.follower.pause(),
        })
    }
}
