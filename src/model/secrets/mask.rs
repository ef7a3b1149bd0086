//! Text with `***` in the place of its secrets.

use std::ops::Range;

use super::looks::Looks;
use super::{Writing, find, places, secrets};

/// Stands for text that is not shown.
pub const MASK: &str = "***";

/// For showing: all that may be a secret is masked.
pub(in crate::model) fn mask_for_showing(text: &str) -> String {
    masked(text, find(text, Writing::Setting).into_iter().map(|secret| secret.range))
}

/// For comparing: only what `keep` would withhold is masked.
pub fn without_secrets(text: &str, writing: Writing) -> String {
    masked(text, secrets(text, writing).map(|secret| secret.range))
}

/// For a path or a whole screen, which must stay usable: only a token with a known prefix is masked.
pub fn mask_tokens(text: &str) -> String {
    let ranges = places::prefixed(text).map(|candidate| candidate.range);
    let is_token = |token: &str| !matches!(Looks::of_token(token), Looks::NoValue | Looks::Words);
    masked(text, ranges.filter(|range| is_token(&text[range.clone()])))
}

/// The `ranges` are in order, and can overlap.
fn masked(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let (mut masked, mut end) = (String::new(), 0);
    for range in ranges {
        if range.start >= end {
            masked.extend([&text[end..range.start], MASK]);
        }
        end = end.max(range.end);
    }
    masked + &text[end..]
}

/// A URL's scheme and host. Its user, path and query can each be a credential.
pub fn mask_url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return MASK.to_owned() };
    let (authority, more) = rest.split_at(rest.find(['/', '?', '#', ' ']).unwrap_or(rest.len()));
    let host = authority.rsplit_once('@').map_or(authority, |(_, host)| host);
    // A password with a slash in it looks like a host with a port.
    if more.contains('@') && authority.contains(':') {
        return format!("{scheme}://{MASK}");
    }
    if more.len() > 1 {
        format!("{scheme}://{host}/{MASK}")
    } else {
        format!("{scheme}://{host}{more}")
    }
}

/// The first word of text that may be a whole command line.
pub fn mask_command(command: &str) -> String {
    let command = command.trim_start();
    let end = command.find(|c: char| c.is_whitespace() || ";|<>".contains(c));
    let (word, rest) = command.split_at(end.unwrap_or(command.len()));
    let word = match word.split_once('=') {
        _ if word.contains("://") => mask_url(word),
        Some((name, _)) => format!("{name}={MASK}"),
        None => mask_for_showing(word),
    };
    if rest.trim().is_empty() { word } else { format!("{word} {MASK}") }
}
