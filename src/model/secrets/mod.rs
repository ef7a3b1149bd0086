//! The one classifier of secrets, for showing, comparing and keeping. It judges each value by its
//! place and by its looks.

mod looks;
mod mask;
mod names;
mod places;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::looks::{Looks, SHORTEST_RANDOM};
pub(super) use self::mask::mask_for_showing;
pub use self::mask::{MASK, mask_command, mask_tokens, mask_url, without_secrets};
use self::places::{Candidate, Place, offset};

/// What kind of text is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writing {
    /// A value of a setting, or a log: nobody writes an example there.
    Setting,
    /// A script, a file of data, or a deny rule, which names secrets in order to guard them.
    Code,
    Prose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is not shown.
    Possible,
    /// It also stays on this machine, and is not compared.
    Likely,
    /// It is also a fault in a tracked file.
    Certain,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    pub certainty: Certainty,
}

fn certainty(place: Place, looks: Looks, writing: Writing) -> Option<Certainty> {
    use Certainty::{Certain, Likely, Possible};
    use Looks::{Chosen, Example, Id, NoValue, Random, Words};
    use Place::{Bare, Key, Password, Prefixed, Token, UrlPath, Variable};
    use Writing::{Code, Setting};
    Some(match (place, looks, writing) {
        (_, NoValue, _) | (Prefixed, Words, _) => return None,
        (Prefixed | Password | Token, Random | Id, _) | (Password, Chosen, _) => Certain,
        (Prefixed, Chosen, _) | (Prefixed | Password, _, Setting) => Likely,
        (Token, Chosen, Setting | Code) | (Token, Example, Setting) | (Key, Chosen, Setting) => {
            Likely
        }
        (Key, Random, _) | (Key, Id, Setting | Code) => Likely,
        (Variable | Bare | UrlPath, Random | Id, Setting) | (Variable | Bare, Random, Code) => {
            Likely
        }
        (Prefixed | Password | Token, ..) | (_, Random | Id, _) => Possible,
        _ => return None,
    })
}

/// All that may be a secret in `text`, in order. Two can overlap.
pub fn find(text: &str, writing: Writing) -> Vec<Secret> {
    let mut found = private_keys(text);
    let (mut is_in_pem, mut previous) = (false, "");
    for (line, own) in text.lines().flat_map(windows) {
        // What else comes in that form, such as a certificate, is public.
        if is_in_pem && is_line_of_base64(line) {
            continue;
        }
        let is_header = ["Version: ", "Comment: "].iter().any(|name| line.starts_with(name));
        let begins = line.rsplit_once("-----BEGIN ").is_some_and(|(before, rest)| {
            !before.contains('=') && rest.contains("-----") || rest.trim_end().ends_with("-----")
        });
        is_in_pem = begins && !line.contains("-----END ") || is_in_pem && is_header;
        let after_flag = names::after_flag(std::mem::replace(&mut previous, line), line);
        let candidates = (places::slots(line).into_iter())
            .chain(after_flag)
            .chain(places::prefixed(line))
            .chain(names::candidates(line))
            .chain(places::marked_words(line))
            .chain(places::unnamed(line));
        let start = offset(text, line);
        for candidate in candidates.filter(|candidate| own.contains(&candidate.range.start)) {
            let range = start + candidate.range.start..start + candidate.range.end;
            found.extend(
                judge(line, &candidate, writing).map(|certainty| Secret { range, certainty }),
            );
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found
}

/// Also as a string in a program.
fn is_line_of_base64(line: &str) -> bool {
    let bare = line.trim_matches([' ', '\t', '"', '\'', ',', '+', '\\']).trim_end_matches("\\n");
    bare.trim_matches('=').bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

/// Each value is judged by what stands near it, so a minified file is read through windows that
/// overlap. Each comes with the part of it in which its own values start.
fn windows(line: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    const OWN: usize = 2048;
    const AROUND: usize = 256;
    let mut from = 0;
    std::iter::from_fn(move || {
        let far = line.as_bytes().get(from + OWN + AROUND..).unwrap_or_default();
        let cut = far.iter().position(|byte| b",;&".contains(byte));
        let end = cut.map_or(line.len(), |at| from + OWN + AROUND + at);
        let to = if cut.is_some() { end - AROUND } else { end };
        let start = line.floor_char_boundary(from.saturating_sub(AROUND));
        let own = from - start..to - start;
        from = to;
        (!own.is_empty()).then(|| (&line[start..end], own))
    })
}

/// Those that stay on this machine.
pub fn secrets(text: &str, writing: Writing) -> impl Iterator<Item = Secret> {
    find(text, writing).into_iter().filter(|secret| secret.certainty >= Certainty::Likely)
}

fn judge(
    line: &str,
    Candidate { range, place }: &Candidate,
    writing: Writing,
) -> Option<Certainty> {
    let value = &line[range.clone()];
    if line[range.end..].starts_with('…') {
        return None;
    }
    let looks = if *place == Place::Prefixed { Looks::of_token(value) } else { Looks::of(value) };
    let has_digit = value.contains(char::is_numeric);
    let is_one_word = has_digit && value.chars().all(char::is_alphanumeric);
    match (looks, place, writing) {
        (Looks::Id, ..) if is_public_id(*place, value) => Some(Certainty::Possible),
        // As `id2024`, and as `meeting123` in a document.
        (Looks::Chosen, Place::Key, _) if value.len() < 8 => Some(Certainty::Possible),
        (Looks::Chosen, Place::Password, Writing::Prose)
            if ["123", "456", "789"].iter().any(|end| value.ends_with(end)) =>
        {
            Some(Certainty::Possible)
        }
        (Looks::Example, Place::Bare | Place::Variable | Place::Key, Writing::Setting)
            if is_one_word
                && value.len() >= SHORTEST_RANDOM
                && !value.contains(char::is_uppercase) =>
        {
            Some(Certainty::Likely)
        }
        (Looks::Words, Place::Password, Writing::Code)
            if has_digit && value.len() >= 8 && !value.contains([' ', '_', '.']) =>
        {
            Some(Certainty::Likely)
        }
        _ => certainty(*place, looks, writing),
    }
}

/// The id of a commit, or of what a URL leads to.
fn is_public_id(place: Place, id: &str) -> bool {
    const COMMIT_DIGITS: usize = 40;
    place <= Place::Bare && id.len() == COMMIT_DIGITS || place == Place::UrlPath && id.contains('-')
}

/// Each line of a key in PEM form.
fn private_keys(text: &str) -> Vec<Secret> {
    const SHORTEST_LINE: usize = 32;
    let mut found = Vec::new();
    for block in text.split("-----BEGIN ").skip(1) {
        let Some((kind, rest)) = block.split_once("-----") else { continue };
        let body = rest.split("-----").next().filter(|_| kind.contains("PRIVATE KEY"));
        let lines = body
            .unwrap_or_default()
            .split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
        for line in lines.filter(|line| {
            line.len() >= SHORTEST_LINE
                && !rest[offset(rest, line) + line.len()..].starts_with("...")
        }) {
            let start = offset(text, line);
            found.push(Secret { range: start..start + line.len(), certainty: Certainty::Certain });
        }
    }
    found
}

/// Whether `word`, which is all that a file called `name` holds, is a secret.
pub fn is_lone_secret(name: &str, word: &str) -> bool {
    let place = name.split('.').find_map(names::place_of).unwrap_or(Place::Bare);
    let candidate = Candidate { range: 0..word.len(), place };
    (place != Place::Bare || word.len() <= places::LONGEST_BARE)
        && judge(word, &candidate, Writing::Setting) >= Some(Certainty::Likely)
}

/// Whether the variable `name` may hold a secret. Whatever it is called, it may hold a password.
pub fn may_be_secret(name: &str, value: &str) -> bool {
    names::place_of(name).is_some()
        || Looks::of(value) == Looks::Chosen
            && value.contains(char::is_uppercase)
            && value.contains(char::is_lowercase)
        || secrets(&format!("{name}='{value}'"), Writing::Setting).next().is_some()
}
