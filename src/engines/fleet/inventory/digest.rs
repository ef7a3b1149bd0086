//! Digests that two machines agree on: secrets are masked first, and each home is spelt `~`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use crate::claude::inventory::is_installed;
use crate::claude::secrecy::{is_by_product, writing_of};
use crate::model::bytes::decode;
use crate::model::bytes::hex;
use crate::model::path::folder_of;
use crate::model::secrets::mask_tokens;
use crate::model::secrets::{Writing, without_secrets};
use crate::model::text::Rewrites;
use crate::system::context::Context;
use crate::system::files::{FileKind, Files, Visited};

const DIGEST_BYTES: usize = 6;
/// Masking is slow, and more than this is data rather than instructions.
const MOST_BYTES_READ: usize = 256 * 1024;

pub fn of(text: &str) -> String {
    hex(&Sha256::digest(text)[..DIGEST_BYTES])
}

/// `text` as it would stand on any machine.
pub fn portable(context: &Context, text: &str) -> String {
    let homes = [(&context.home, "~/.claude/"), (&context.user_home, "~/")];
    let variables = text.replace("${HOME}/", "~/").replace("$HOME/", "~/");
    homes.into_iter().fold(variables, |text, (home, spelt)| {
        home.parent().map_or(text.clone(), |_| text.replace(&format!("{}/", home.display()), spelt))
    })
}

pub fn portable_path(context: &Context, path: &Path) -> String {
    mask_tokens(&portable(context, &path.to_string_lossy()))
}

/// As much of a file as is compared.
pub fn text_of(files: &Files, path: &Path) -> Option<String> {
    files.head(path, MOST_BYTES_READ).ok()?.map(|bytes| decode(&bytes))
}

/// `text` without its secrets, and with every person's home as `~`: a copy of a file may name the
/// home of the machine that it was written on.
pub fn comparable(context: &Context, text: &str, writing: Writing) -> String {
    static OTHER_HOMES: LazyLock<Rewrites> =
        LazyLock::new(|| Rewrites::new(&[(r"/(home|Users)/[^/\s]+/", "~/")]));
    let line = |line: &str| match line.contains("/home/") || line.contains("/Users/") {
        true => OTHER_HOMES.apply(line),
        false => line.to_owned(),
    };
    let lines: Vec<_> = portable(context, text).trim_end().lines().map(line).collect();
    without_secrets(&lines.join("\n"), writing)
}

/// Of a text file, whatever its line endings. A program that was compiled differs by system, so all
/// such have one digest.
pub fn of_file(context: &Context, path: &Path) -> String {
    match text_of(&context.files, path) {
        None => of("no file"),
        Some(text) if text.contains('\0') => of("no text"),
        Some(text) => of(&comparable(context, &text, writing_of(path))),
    }
}

/// Of a `SKILL.md`, and of the files in its folder that it names. Any other may be a machine's own output.
pub fn of_skill(context: &Context, path: &Path) -> String {
    const MOST_LOOKED_AT: usize = 512;
    const MOST_NAMED: usize = 32;
    let (own, text) = (of_file(context, path), text_of(&context.files, path).unwrap_or_default());
    let (folder, mut named, mut looked_at) =
        (context.files.real_path(folder_of(path)), BTreeSet::new(), 0);
    // What cannot be listed counts as not there.
    let _ = context.files.walk(&folder, |Visited { path: file, kind, .. }| {
        let inside = file.strip_prefix(&folder).unwrap_or(file).to_string_lossy();
        let is_file = kind != FileKind::Folder && file.file_name() != path.file_name();
        if is_file && text.contains(&*inside) && !is_by_product(file) {
            named.insert(file.to_owned());
        }
        looked_at += 1;
        looked_at < MOST_LOOKED_AT && !file.file_name().is_some_and(is_installed)
    });
    if named.is_empty() {
        return own;
    }
    of(&named.iter().take(MOST_NAMED).fold(own, |all, file| all + &of_file(context, file)))
}
