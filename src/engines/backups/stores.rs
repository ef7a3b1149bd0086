//! Asks a store for the time of its newest backup. `Ok(None)` means that the store is there and empty.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;

use super::declaration::Store;
use crate::model::bytes::decode;
use crate::model::time::Stamp;
use crate::project::roots::Project;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::files::Visited;
use crate::system::git::{self, Repo};
use crate::system::process::Program;

/// Both programs read config from their working directory, so they are kept out of the project's.
const NEUTRAL_FOLDER: &str = "/";

const WRANGLER_ENV: [(&str, &str); 5] = [
    ("WRANGLER_SEND_METRICS", "false"),
    ("WRANGLER_SEND_ERROR_REPORTS", "false"),
    ("WRANGLER_HIDE_BANNER", "true"),
    ("WRANGLER_WRITE_LOGS", "false"),
    ("NO_COLOR", "1"),
];

/// By default rclone retries a dead endpoint for minutes, and asks for an encrypted config's password.
const RCLONE_FLAGS: [&str; 8] = [
    "--recursive",
    "--files-only",
    "--no-mimetype",
    "--use-server-modtime",
    "--retries=1",
    "--low-level-retries=1",
    "--contimeout=5s",
    "--ask-password=false",
];

/// These put more than the listing on standard output.
const RCLONE_NOISE: [&str; 2] = ["RCLONE_PROGRESS", "RCLONE_PROGRESS_TERMINAL_TITLE"];

pub fn newest(context: &Context, project: &Project<'_>, store: &Store) -> Result<Option<Stamp>> {
    match store {
        Store::Bucket { bucket, prefix, jurisdiction } => {
            in_bucket(context, bucket, prefix, jurisdiction.as_deref())
        }
        Store::Rclone(target) => in_remote(context, target),
        Store::Directory(folder) => {
            in_directory(context, &context.resolve_from(&project.root, folder))
        }
    }
}

/// wrangler cannot list objects, so the backup job leaves a marker with its time.
fn in_bucket(
    context: &Context,
    bucket: &str,
    prefix: &str,
    jurisdiction: Option<&str>,
) -> Result<Option<Stamp>> {
    #[derive(Deserialize)]
    struct Marker {
        created_at: Stamp,
    }
    // Left alone it caches in its working directory, where an ordinary user cannot write.
    let cache = tempfile::tempdir().context("wrangler's cache folder cannot be made")?;
    let wrangler = |args: &[&str]| {
        let program = Program::new(context, "wrangler")
            .in_folder(Path::new(NEUTRAL_FOLDER))
            .env(&WRANGLER_ENV);
        let place = jurisdiction.into_iter().flat_map(|name| ["--jurisdiction", name]);
        program.env(&[("WRANGLER_CACHE_DIR", cache.path())]).args(args).args(place)
    };
    let key = format!("{bucket}/{prefix}latest.json");
    let answer = wrangler(&["r2", "object", "get", &key, "--remote", "--pipe"]).run()?;
    let is_too_old = String::from_utf8_lossy(&answer.stderr).contains("Unknown argument");
    ensure!(
        answer.code == Some(0) || !is_too_old,
        "this wrangler is too old; version 4.86 or later is needed"
    );
    if answer.code != Some(0)
        && String::from_utf8_lossy(&answer.stderr).contains("key does not exist")
    {
        // A bucket that is not there gives the same message.
        let info = wrangler(&["r2", "bucket", "info", bucket, "--json"]).output();
        return info
            .map(|_| None)
            .with_context(|| format!("{key} is missing, and the bucket could not be confirmed"));
    }
    Ok(Some(json::parse::<Marker>(Path::new(&key), &decode(&answer.success()?))?.created_at))
}

fn in_remote(context: &Context, target: &str) -> Result<Option<Stamp>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Listed {
        #[serde(default)]
        path: PathBuf,
        size: i64,
        mod_time: Stamp,
        #[serde(default)]
        is_dir: bool,
    }
    let rclone = Program::new(context, "rclone")
        .in_folder(Path::new(NEUTRAL_FOLDER))
        .without_env(&RCLONE_NOISE);
    let listing = rclone.args(["lsjson"]).args(RCLONE_FLAGS).args(["--", target]).output()?;
    let files: Vec<Listed> = json::parse(Path::new("rclone's listing"), &decode(&listing))?;
    // A size of -1 is rclone's "not known".
    let is_backup =
        |file: &&Listed| file.size != 0 && !file.is_dir && !file.path.iter().any(is_litter);
    Ok(files.iter().filter(is_backup).map(|file| file.mod_time).max())
}

/// What a system or an unfinished upload leaves in a store.
fn is_litter(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.ends_with(b".partial") || name == b"lost+found"
}

/// A checkout gives tracked files today's date, so they say nothing about backups.
fn in_directory(context: &Context, folder: &Path) -> Result<Option<Stamp>> {
    ensure!(
        context.files.metadata(folder)?.is_some_and(|found| found.is_dir()),
        "{} is not a directory",
        folder.display()
    );
    let folder = context.files.real_path(folder);
    let tracked: HashSet<_> = match Repo::around(context, &folder)? {
        Some(repo) => repo
            .tracked(context, folder.strip_prefix(&repo.root)?)?
            .iter()
            .map(|file| repo.root.join(file))
            .collect(),
        None => HashSet::new(),
    };
    let deadline = Instant::now() + context.config.timeout.0;
    let (files, mut newest, mut is_late) = (Files::live(), None, false);
    let errors = files.walk(&folder, |Visited { path, kind, depth }| {
        is_late = is_late || Instant::now() >= deadline;
        if is_late || depth > 0 && path.file_name().is_some_and(is_litter) {
            return false;
        }
        if kind == FileKind::File && !tracked.contains(path) {
            let file = files.own_metadata(path).ok().flatten().filter(|file| file.len > 0);
            newest = newest.max(file.and_then(|file| Stamp::from_unix(file.modified)));
        }
        kind == FileKind::Folder && (depth == 0 || !git::is_root(&files, path))
    });
    ensure!(!is_late, "{} holds more than could be listed within the timeout", folder.display());
    errors.into_iter().next().map_or(Ok(newest), |error| Err(error.into()))
}
