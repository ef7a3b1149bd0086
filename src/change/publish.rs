//! `bob fleet publish` and `pull`: store snapshots where the front door and other machines read them.

use std::path::Path;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use crate::engines::fleet::{Received, ssh, store};
use crate::model::path::DocPath;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::scopes::snapshot::{self, Purpose};
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::parallel;
use crate::system::write::{self, Mode};

pub const SCHEMA: &str = "bob-fleet-publish/1";

/// The snapshots that were stored, and those that could not be.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Publication {
    schema: &'static str,
    /// Drift when a machine did not answer; error when a file could not be written.
    pub verdict: Verdict,
    pub stored: Vec<StoredSnapshot>,
    pub failed: Vec<Unpublished>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoredSnapshot {
    pub machine: MachineName,
    pub path: DocPath,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Unpublished {
    pub machine: MachineName,
    pub error: String,
}

/// Writes this machine's snapshot to the cache and to the share.
pub fn publish(machine: &Machine<'_>, purpose: Purpose) -> Result<Publication> {
    let context = machine.context;
    let text = serde_json::to_string(&snapshot::build(machine, purpose))?;
    // With its children killed, the snapshot would report errors that are not there.
    ensure!(!context.supervisor.is_interrupted(), "interrupted");
    let mut publication = Publication {
        schema: SCHEMA,
        verdict: Verdict::Ok,
        stored: Vec::new(),
        failed: Vec::new(),
    };
    publication.store(&context.files, &store::cache(context), &context.machine, &text);
    match store::share(context) {
        Ok(Some(share)) => publication.share(context, &share, &text),
        Ok(None) => {}
        Err(error) => publication.fail(&context.machine, Verdict::Error, format!("{error:#}")),
    }
    Ok(publication)
}

/// Publishes, and caches the snapshot of each machine that answers.
pub fn pull(machine: &Machine<'_>) -> Result<Publication> {
    let context = machine.context;
    let (answers, publication) =
        parallel::both(|| ssh::ask_all(context), || publish(machine, Purpose::Publish));
    let mut publication = publication?;
    for (name, answer) in answers {
        match answer {
            Ok(snapshot) => publication.cache(context, &name, &snapshot),
            Err(refusal) => publication.fail(&name, Verdict::Drift, refusal.to_string()),
        }
    }
    Ok(publication)
}

impl Publication {
    /// An answer from a machine whose clock is wrong is better than none, but replaces nothing.
    fn cache(&mut self, context: &Context, name: &MachineName, answer: &Received) {
        let is_fresh = answer.is_fresh(context);
        if let Some(raw) = &answer.raw
            && (is_fresh || !store::is_cached(context, name))
        {
            self.store(&context.files, &store::cache(context), name, raw.get());
        }
        if !is_fresh {
            let date = answer.generated_at.relative_to(context.now);
            let error = format!("its answer is dated {date}; check that machine's clock");
            self.fail(name, Verdict::Drift, error);
        }
    }

    /// Notes that the share is in use, so that an empty folder in its place is not taken for it.
    fn share(&mut self, context: &Context, share: &Path, text: &str) {
        self.store(&context.files, share, &context.machine, text);
        if !store::has_held_snapshots(context, share)
            && store::is_bare(&context.files, share).is_ok_and(|it| !it)
        {
            let path = share.as_os_str().as_encoded_bytes();
            if let Err(error) =
                write::replace(&context.files, &store::share_note(context), path, Mode::Ordinary)
            {
                self.fail(&context.machine, Verdict::Error, error.to_string());
            }
        }
    }

    fn store(&mut self, files: &Files, folder: &Path, name: &MachineName, text: &str) {
        let path = store::file_in(folder, name);
        match write::replace(files, &path, format!("{text}\n").as_bytes(), Mode::Ordinary) {
            Ok(()) => self.stored.push(StoredSnapshot { machine: name.clone(), path: path.into() }),
            Err(error) => self.fail(name, Verdict::Error, error.to_string()),
        }
    }

    fn fail(&mut self, name: &MachineName, verdict: Verdict, error: String) {
        self.verdict = self.verdict.max(verdict);
        self.failed.push(Unpublished { machine: name.clone(), error });
    }
}
