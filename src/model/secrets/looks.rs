//! What a value looks like by itself, wherever it stands.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

/// From the least to the most like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Looks {
    /// A variable, a path, a pattern, a switch, or a blank for the reader to fill in.
    NoValue,
    /// As documents and tests have them: `password123`, `abcdef123456`.
    Example,
    /// `postgres`, `mcp__github__create_or_update_file`.
    Words,
    /// A password that a person made up: `Tulip4711x`.
    Chosen,
    /// Hexadecimal or a UUID, as a commit's id is too.
    Id,
    Random,
}

#[rustfmt::skip]
const SWITCHES: [&str; 22] = [
    "0", "1", "true", "false", "yes", "no", "on", "off", "null", "none", "allow", "ask", "deny", "block", "warn",
    "error", "auto", "always", "never", "skip", "ignore", "redact",
];
/// What stands for a value that was left out.
const BLANKS: [&str; 11] = [
    "change_me",
    "change-me",
    "xxxx",
    "...",
    "…",
    "***",
    "your",
    "redacted",
    "placeholder",
    "changeme",
    "replace",
];
#[rustfmt::skip]
const EXAMPLE_WORDS: [&str; 25] = [
    "sha256", "sha512", "argon2",
    "pass", "p@ss", "pa$$", "secret", "token", "test", "example", "dummy", "fake", "sample", "demo",
    "mock", "invalid", "wrong", "secure", "strong", "admin", "hunter2", "abc123", "12345", "key", "change",
];
const SEPARATORS: [char; 8] = ['-', '_', '.', '/', '+', '=', ':', '~'];
const SHORTEST_CHOSEN: usize = 6;
pub const SHORTEST_RANDOM: usize = 16;

impl Looks {
    pub fn of(value: &str) -> Self {
        let lower = value.to_ascii_lowercase();
        if !value.contains(char::is_alphanumeric)
            || SWITCHES.contains(&&*lower)
            || BLANKS.iter().any(|blank| lower.contains(blank))
        {
            return Self::NoValue;
        }
        if is_id(value) || value.split('-').any(|part| part.len() >= 32 && is_id(part)) {
            return if is_counted_off(&lower) { Self::Example } else { Self::Id };
        }
        if is_random(value) {
            let is_example =
                is_counted_off(value) || lower.contains("example") || encodes_an_example(value);
            return if is_example { Self::Example } else { Self::Random };
        }
        if is_generated_with_signs(value) {
            return Self::Chosen;
        }
        if is_reference(value) {
            return Self::NoValue;
        }
        let is_typed = value.len() >= SHORTEST_RANDOM && is_counted_off(value);
        if is_typed
            || EXAMPLE_WORDS.iter().any(|word| lower.contains(word))
            || value.ends_with('=') && encodes_an_example(value)
        {
            return Self::Example;
        }
        if is_chosen(value) { Self::Chosen } else { Self::Words }
    }

    /// Of one with a service's prefix, which a name such as `sk-learn-notes-2026` can have too.
    pub fn of_token(value: &str) -> Self {
        const SHORTEST_BODY: usize = 12;
        let body = value.split(SEPARATORS).max_by_key(|part| part.len()).unwrap_or_default();
        let is_made_of_words = body.len() < SHORTEST_BODY
            || pieces(body).all(|piece| piece.len() < SHORTEST_RANDOM && is_word(piece));
        match Self::of(value) {
            looks @ (Self::NoValue | Self::Random) => looks,
            _ if encodes_an_example(value) => Self::Example,
            _ if is_made_of_words => Self::Words,
            _ if 4 * counted(body, 1) > 3 * body.len() || value.contains("EXAMPLE") => {
                Self::Example
            }
            _ if is_generated(body) => Self::Random,
            _ if EXAMPLE_WORDS.iter().any(|word| {
                is_word(word)
                    && !word.contains(char::is_numeric)
                    && body.to_lowercase().contains(word)
            }) =>
            {
                Self::Example
            }
            _ => Self::Chosen,
        }
    }
}

/// As a password manager makes them. Its signs are then no syntax.
fn is_generated_with_signs(value: &str) -> bool {
    const SYNTAX: [&str; 9] = ["${", "$(", "/", " ", ".*", "-z", "-Z", "-9", "\\d"];
    let letters: String = value.chars().filter(char::is_ascii_alphanumeric).collect();
    value.contains(|c: char| c.is_ascii_punctuation() && !SEPARATORS.contains(&c))
        && !value.starts_with(['$', '<'])
        && !SYNTAX.iter().any(|sign| value.contains(sign))
        && letters.contains(char::is_numeric)
        && letters.contains(char::is_uppercase)
        && is_generated(&letters)
}

/// It stands for a value that is elsewhere, or matches many.
fn is_reference(value: &str) -> bool {
    const STARTS: [&str; 13] = ["$", "/", "~", "./", "../", "<", "[", "(", "%", "@", "^", "#", "&"];
    const MARKS: [&str; 8] = ["/*", "${", "$(", "`", "|", "\\", "://", ".*"];
    STARTS.iter().any(|start| value.starts_with(start))
        || MARKS.iter().any(|mark| value.contains(mark))
        || value.split_once(['{', '[']).is_some_and(|(name, rest)| {
            match rest.rsplit_once(['}', ']']) {
                Some((_, end)) => !end.contains(char::is_numeric),
                None => rest.is_empty() || ![name, rest].concat().contains(char::is_numeric),
            }
        })
        || value.starts_with('*')
        || value.split('$').skip(1).any(is_variable)
}

fn is_variable(name: &str) -> bool {
    name.bytes().take_while(|byte| byte.is_ascii_uppercase() || *byte == b'_').count() > 2
}

fn is_chosen(value: &str) -> bool {
    // A `!` at the end also marks a type, and `*` ends emphasis.
    let has_mark = value
        .trim_end_matches(['!', '*', ':'])
        .contains(['!', '#', '@', '%', '^', '&', '$', '*', '?']);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    // `lint-cache-v2` and `id_ed25519` are names, and `apple-river7` is not.
    let last = value.rsplit(SEPARATORS).next().unwrap_or_default();
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_numbered = last.ends_with(char::is_numeric) && pieces(last).any(is_word);
    let is_name = !(has_mark || last == value || has_both_cases || is_numbered);
    value.len() >= SHORTEST_CHOSEN && !value.contains(' ') && (has_digit || has_mark) && !is_name
}

fn is_id(value: &str) -> bool {
    let is_uuid = value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    value.len() >= SHORTEST_RANDOM
        && value.chars().all(|c| c.is_ascii_hexdigit() || is_uuid && c == '-')
        && value.contains(char::is_alphabetic)
}

/// Whether most of `value` came from a generator.
fn is_random(value: &str) -> bool {
    if value.len() < SHORTEST_RANDOM
        || !value.chars().all(|c| c.is_ascii_alphanumeric() || SEPARATORS.contains(&c))
    {
        return false;
    }
    let generated: usize =
        value.split(SEPARATORS).filter(|part| is_generated(part)).map(str::len).sum();
    generated + 2 >= SHORTEST_RANDOM && 2 * generated >= value.len()
}

/// As `user:password` in a header, and the usual samples of a JSON Web Token.
fn encodes_an_example(value: &str) -> bool {
    let signs = if value.contains('.') { &["1234567890", "demo"][..] } else { &EXAMPLE_WORDS };
    let decoded =
        value.split(['.', '=']).filter_map(|part| BASE64_STANDARD_NO_PAD.decode(part).ok());
    let mut texts = decoded.filter_map(|bytes| String::from_utf8(bytes).ok());
    texts.any(|text| signs.iter().any(|sign| text.to_lowercase().contains(sign)))
}

/// Generated text changes between digits, capitals and small letters often, and forms few words.
fn is_generated(part: &str) -> bool {
    const SHORTEST_PART: usize = 8;
    if part.len() < SHORTEST_PART {
        return false;
    }
    let pieces: Vec<_> = pieces(part).collect();
    let in_words: usize = pieces.iter().filter(|it| is_word(it)).map(|it| it.len()).sum();
    let has_digit = part.contains(|c: char| c.is_ascii_digit());
    let longest_mean = if has_digit { 6 } else { 3 };
    pieces.len() > 4 && pieces.len() * longest_mean > part.len() && 2 * in_words < part.len()
}

/// `getHTTP2Url` as `get`, `HTTP`, `2` and `Url`. Separators are left out.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let run = |from: usize, is_alike: fn(&u8) -> bool| {
            rest.bytes().skip(from).take_while(is_alike).count()
        };
        let length = match run(0, u8::is_ascii_uppercase) {
            0 => run(0, u8::is_ascii_lowercase).max(run(0, u8::is_ascii_digit)),
            1 => 1 + run(1, u8::is_ascii_lowercase),
            capitals => capitals - run(capitals, u8::is_ascii_lowercase).min(1),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        (length > 0).then_some(piece)
    })
}

/// Whether `piece` can be spoken.
fn is_word(piece: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    piece.len() >= 4
        && 6 * piece.matches(is_vowel).count() >= piece.len()
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 3)
}

/// `1234567890abcdef`, `a1b2c3d4e5f6` and `00000000` are typed by hand.
fn is_counted_off(value: &str) -> bool {
    let most = counted(value, 1).max(counted(&value.to_ascii_lowercase(), 2));
    2 * most > value.bytes().filter(u8::is_ascii_alphanumeric).count()
}

/// How many characters repeat or follow the one that stands `step` places before them.
fn counted(value: &str, step: usize) -> usize {
    let bytes = value.bytes().filter(u8::is_ascii_alphanumeric);
    bytes.clone().zip(bytes.skip(step)).filter(|(a, b)| matches!(b.wrapping_sub(*a), 0 | 1)).count()
}
