//! Credentials in text, known by their shape.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::{Match, Regex};

use super::text::pattern;

/// Stands for text that is not shown.
pub const MASK: &str = "***";

/// When text of a shape is taken for a credential. All of it is masked.
#[derive(Clone, Copy)]
enum Certainty {
    Always,
    /// As `InSettings`, and in code too, where it looks like a password that somebody chose.
    Password,
    /// In a setting, where nobody writes an example. Elsewhere as `IfRandom`.
    InSettings,
    /// Prose, code and placeholders have the shape too, but are short or have no digit.
    IfRandom,
    Never,
}

/// What kind of text is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writing {
    Setting,
    /// A script or a deny rule, which also names secrets in order to guard them.
    Code,
    Prose,
}

struct SecretShape {
    /// One of these is in every match. Compiling a pattern takes longer than a whole check, so only
    /// those are compiled whose sign is seen. Without any, the sign is a long word.
    signs: &'static [&'static str],
    /// Its one group is the secret.
    pattern: &'static str,
    certainty: Certainty,
    /// It is known by its own looks, and not by what stands before it.
    is_token: bool,
    /// It is masked before a text is hashed. Stored digests depend on which shapes are.
    is_in_digests: bool,
}

const LONG_WORD: usize = 32;
const SHORTEST_RANDOM: usize = 16;
const SECRET_NAMES: &[&str] = &["token", "secret", "pass", "key", "signature", "_pwd", "_pat"];

macro_rules! after_a_secret_name {
    ($before:literal, $between:literal) => {
        concat!(
            $before,
            r"(?:(?i:token|secret|passw(?:or)?d|(?:api|access|private)[_-]?key|signature)\w*|_KEY|_PASS|_PWD|_PAT)",
            $between,
            r#"("[^"\n]+"|'[^'\n]+'|[^\s&-](?:[^\s&]*[^\s&)])?|-[^\s&]{8,})"#
        )
    };
}

#[rustfmt::skip]
static SHAPES: [SecretShape; 27] = {
    use Certainty::{Always, IfRandom, InSettings, Never, Password};
    const fn shape(
        signs: &'static [&'static str], certainty: Certainty, pattern: &'static str,
    ) -> SecretShape {
        SecretShape { signs, pattern, certainty, is_token: false, is_in_digests: true }
    }
    const fn token(
        signs: &'static [&'static str], certainty: Certainty, pattern: &'static str,
    ) -> SecretShape {
        SecretShape { signs, pattern, certainty, is_token: true, is_in_digests: true }
    }
    const fn unhashed(shape: SecretShape) -> SecretShape {
        SecretShape { is_in_digests: false, ..shape }
    }
    [
        unhashed(shape(&["sudo"], Password, r#"\b(?:echo|printf)\s+("[^"\n]+"|'[^'\n]+'|[^\s|]+)\s*\|\s*sudo\s(?:[^|;&\n]*?\s)?-\w*S"#)),
        unhashed(shape(&["mongo"], Password, r#"\bmongo\w*\s(?:[^|;&\n]*?\s)?-p +("[^"\n]+"|'[^'\n]+'|[^\s)]+)"#)),
        unhashed(shape(&["pwd="], Password, r#"(?i);\s*pwd=([^\s;"')$]+)"#)),
        unhashed(shape(&["password", "passwd"], Password, r#"(?i)passw(?:or)?d["']?\s*[=:]\s*("[^"\s]{8,}"|'[^'\s]{8,}')"#)),
        unhashed(shape(&["getenv", "environ", "env.", "env["], IfRandom, r#"(?i)(?:key|token|secret|passw(?:or)?d)["'\])]*\s*(?:,|\|\||\?\?|or\s)\s*["']([^"'\s]{16,})["']"#)),
        shape(&["@"], Password, r"://[^/\s:]*:([^/\s]+)@"),
        shape(&["@"], IfRandom, r"://([^/\s]+)@"),
        shape(&["bearer", "basic", "authorization"], IfRandom, r"(?i)\b(?:bearer|basic|authorization:\s*\w+)\s+([\w.~+/=-]{8,})"),
        shape(&["cookie:"], Password, r#"(?i)\bcookie:\s*[\w.-]+=([^\s"';)]+(?:; *[\w.-]+=[^\s"';)]+)*)"#),
        shape(&["key=", "sig=", "auth="], IfRandom, r"[?&](?:key|sig|auth)=([\w%-]{16,})"),
        shape(&[":-"], IfRandom, r"(?:TOKEN|SECRET|PASSWORD|_KEY)\w*:-([\w+/=-]{16,})\}"),
        shape(&["_access_key", "authtoken", "_token"], IfRandom, r"(?i)(?:_access_key|_authtoken|_token) +([\w+/=-]{16,})"),
        shape(&["password", "secret"], Password, r#"(?i)"\w*(?:password|secret)\\?"\s*:\s*\\?"([^"\\\s]+)"#),
        shape(SECRET_NAMES, Password, r#"(?:(?:(?i:passw(?:or)?d)\w*|_PASS|_PWD|TOKEN|SECRET|API_KEY)=|--(?:password|token) +)("[^"\n]+"|'[^'\n]+'|[^\s&|;<>)-][^\s&;)]*)"#),
        shape(SECRET_NAMES, InSettings, after_a_secret_name!("", "=")),
        shape(SECRET_NAMES, IfRandom, after_a_secret_name!("", r#"\\?["']?\s*[=:]\s*"#)),
        shape(SECRET_NAMES, InSettings, r#"(?i)\s--?[\w-]*(?:token|secret|password|api-?key) +("[^"\n]+"|'[^'\n]+'|[^\s&|;<>)-][^\s)]*)"#),
        shape(&["curl"], Password, r#"\bcurl\b.*?\s(?:-u|--user)[ =]?["']?[^\s:]*:([^\s"')]+)"#),
        shape(&["mysql", "mariadb"], Password, r#"\b(?:mysql|mariadb)[\w-]*\s(?:[^|;&\n]*?\s)?-p("[^"\n]+"|'[^'\n]+'|[^\s)]+)"#),
        shape(&["sshpass", "redis-cli", "sqlcmd", "login"], Password, r#"\b(?:sshpass\s+-p\s*|(?:redis-cli\b[^|;&\n]*?\s-a|sqlcmd\b[^|;&\n]*?\s-P|(?:docker|podman|az) login\b[^|;&\n]*?\s-p)\s+)("[^"\n]+"|'[^'\n]+'|[^\s)]+)"#),
        shape(&["hooks.slack", "webhook", "telegram", "hc-ping"], IfRandom, r"(?:hooks\.slack\.com/\w+/|/api/webhooks/|\.webhook\.office\.com/|api\.telegram\.org/bot|hc-ping\.com/)([\w:@/-]+)"),
        token(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "k_live_", "glpat-", "sk-", "xox", "tskey-", "akia", "asia", "aiza"], IfRandom, r"\b((?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|tskey-|AKIA|ASIA|AIza)[\w-]{8,})"),
        token(&["hf_", "npm_", "_pat_", "shpat_", "lin_api_", "sbp_", "ntn_", "gsk_"], Always, r"\b((?:hf|npm|shpat|lin_api|sbp|ntn|gsk)_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})"),
        token(&["eyj"], IfRandom, r"\b(eyJ[\w-]{8,}\.[\w.-]+)"),
        shape(&["private key"], Always, r"PRIVATE KEY[A-Z ]*-----(?:\s|\\n)*([A-Za-z0-9+/]{32,})"),
        token(&[], Never, r"^\s*([A-Za-z0-9+/]{64,76})$"),
        token(&[], Never, r"(?:^|[^\w/.-])([\w+-]{32,})"),
    ]
};

/// Values that are settings of their own, whatever they are called: `CHECK_SECRETS=1`, `--token *`.
const NO_SECRETS: [&str; 10] = ["0", "1", "true", "false", "yes", "no", "on", "off", "*", ""];

/// A name with such an end, as in `SECRET_FILES`, says where secrets are or what they look like.
const ABOUT_SECRETS: [&str; 7] = ["file", "path", "dir", "pattern", "regex", "name", "limit"];

/// Whether `value` can be a secret, given the text `before` it.
fn may_be_secret(before: &str, value: &str) -> bool {
    const LONGEST_COUNT: usize = 7;
    let value = value.trim_matches(['"', '\'', ',', ';']);
    let name = before.trim_end_matches([' ', '"', '\'', '\\']).strip_suffix(['=', ':']);
    let name = name.unwrap_or_default().trim_end_matches([' ', '"', '\'', '\\']);
    // Not so the `file` of `profile`.
    let is_own_word = |before: &str| {
        before.ends_with(['_', '-', '.'])
            || ["token", "secret", "key", "password"]
                .iter()
                .any(|word| before.trim_end_matches('s').ends_with(word))
    };
    let name = name.trim_end_matches('s');
    let is_about = ABOUT_SECRETS.iter().filter_map(|end| name.strip_suffix(end)).any(is_own_word);
    let is_count = before.trim_end_matches(|c: char| !c.is_alphanumeric()).ends_with("tokens")
        && value.len() <= LONGEST_COUNT
        && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = NO_SECRETS.iter().any(|plain| plain.eq_ignore_ascii_case(value));
    !(is_plain || is_count || is_about && !is_random(value) && !value.contains('@'))
}

/// Where `text` has something of a secret's shape.
fn matches(text: &str) -> Vec<(Range<usize>, &'static SecretShape)> {
    matches_among(text, |_| true)
}

fn matches_among(
    text: &str,
    is_wanted: fn(&SecretShape) -> bool,
) -> Vec<(Range<usize>, &'static SecretShape)> {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let lower = text.to_ascii_lowercase();
    let is_word_char = |c: char| c.is_ascii_alphanumeric() || "_+-".contains(c);
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/".contains(c);
    let has_long_word = text.split(|c| !is_word_char(c)).any(|word| word.len() >= LONG_WORD)
        || text.len() >= 2 * LONG_WORD && text.trim_start().chars().all(is_base64);
    let may_match = |shape: &SecretShape| match shape.signs {
        [] => has_long_word,
        signs => signs.iter().any(|sign| lower.contains(sign)),
    };
    let is_secret = |at: &Match<'_>| may_be_secret(&lower[..at.start()], at.as_str());
    let mut found = Vec::new();
    for (shape, compiled) in
        SHAPES.iter().zip(&COMPILED).filter(|(shape, _)| is_wanted(shape) && may_match(shape))
    {
        let all = compiled.get_or_init(|| pattern(shape.pattern)).captures_iter(text);
        let secrets = all.filter_map(|groups| groups.get(1)).filter(is_secret);
        found.extend(secrets.map(|secret| (secret.range(), shape)));
    }
    found
}

/// `text` with everything that looks like a credential replaced by `***`.
pub fn mask_secrets(text: &str) -> String {
    masked(text, matches_among(text, |shape| shape.is_in_digests))
}

/// For showing: a long name that is made of words stays.
pub(super) fn mask_for_showing(text: &str) -> String {
    let mut found = matches(text);
    found.retain(|(range, shape)| {
        let (before, value) = (&text[..range.start], &text[range.clone()]);
        // As in `~/Visual Basic Projects/a`.
        let is_in_a_name = shape.signs.contains(&"basic")
            && !before.to_lowercase().contains("authorization")
            && value.split(['/', '.', '-', '_']).next().is_some_and(is_word);
        !(is_in_a_name || shape.is_token && is_made_of_words(value))
    });
    masked(text, found)
}

/// For a path or a whole screen, which must stay usable: only a token with a known prefix is masked.
pub fn mask_tokens(text: &str) -> String {
    let is_generated = |word: &str| is_random(word) && !is_made_of_words(word);
    if !text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).any(is_generated) {
        return text.to_owned();
    }
    let mut found = matches_among(text, |shape| shape.is_token && !shape.signs.is_empty());
    found.retain(|(range, _)| is_generated(&text[range.clone()]));
    masked(text, found)
}

/// As `sk-learn-notes-2026` and `mcp__github__create_pull_request_review` are.
fn is_made_of_words(name: &str) -> bool {
    name.split(['_', '-', '+']).count() > 2 && name.split(['_', '-', '+']).all(is_word)
}

fn is_word(piece: &str) -> bool {
    let rest = piece.get(1..).unwrap_or_default();
    let has_one_case = rest.bytes().all(|it| it.is_ascii_lowercase())
        || piece.bytes().all(|it| it.is_ascii_uppercase());
    piece.len() <= 3
        || matches!(piece.len(), 4 | 8) && piece.starts_with("20") && piece.parse::<u32>().is_ok()
        || piece.len() <= 15 && has_one_case
}

/// For comparing: a pattern, a list or a variable stays, whatever it is called.
pub fn mask_literal_secrets(text: &str) -> String {
    let mut found = matches_among(text, |shape| shape.is_in_digests);
    found.retain(|(range, _)| is_literal(&text[range.clone()]));
    masked(text, found)
}

fn masked(text: &str, mut found: Vec<(Range<usize>, &SecretShape)>) -> String {
    found.sort_by_key(|(range, _)| range.start);
    let (mut masked, mut end) = (String::new(), 0);
    for (range, _) in found {
        if range.start >= end {
            masked.extend([&text[end..range.start], MASK]);
        }
        end = end.max(range.end);
    }
    masked + &text[end..]
}

/// What in `text` is very probably a credential, and not only a long name or an example.
pub fn credentials(text: &str, writing: Writing) -> BTreeSet<&str> {
    let credential = |(range, shape): (Range<usize>, &SecretShape)| {
        let (written, value) = (&text[range.clone()], unquoted(&text[range]));
        let is_one = match shape.certainty {
            Certainty::Always => true,
            Certainty::Never => false,
            _ if value.ends_with("...") || value.ends_with('…') => false,
            _ if shape.signs.contains(&"getenv") && is_made_of_words(value) => false,
            _ if writing == Writing::Code && is_placeholder(value) && !is_random(value) => false,
            Certainty::Password if writing != Writing::Prose && is_password(written) => true,
            Certainty::Password | Certainty::InSettings if writing == Writing::Setting => {
                is_literal(written)
            }
            // Of a URL, such as `TOKEN_URL`'s, only a part of the path can be one.
            _ if value.contains("://") => value.split('/').skip(3).any(is_random),
            Certainty::Password | Certainty::InSettings | Certainty::IfRandom => is_random(value),
        };
        is_one.then_some(value)
    };
    matches(text).into_iter().filter_map(credential).collect()
}

fn unquoted(written: &str) -> &str {
    written.trim_end_matches(":*").trim_matches(['"', '\'', '\\', ',', ';'])
}

/// Whether what is `written` is the value itself: no variable, pattern, path or placeholder.
fn is_literal(written: &str) -> bool {
    let value = unquoted(written);
    let is_variable = |rest: &str| rest.starts_with(|c: char| c.is_uppercase() || "{(".contains(c));
    let expands = !written.starts_with('\'') && value.split('$').skip(1).any(is_variable);
    value.contains(char::is_alphanumeric)
        && !value.starts_with(['$', '`', '/', '~', '.', '<', '{', '[', '('])
        && !value.contains(['*', '|', '\\'])
        && !expands
}

/// As in examples and tests.
fn is_placeholder(value: &str) -> bool {
    const SIGNS: [&str; 7] = ["password", "passw0rd", "test", "example", "dummy", "your", "xxx"];
    let value = value.to_lowercase();
    SIGNS.iter().any(|sign| value.contains(sign))
}

/// Placeholders such as `PASSWORD` have no digit. A password may have what marks a pattern or a path.
fn is_password(written: &str) -> bool {
    let value = unquoted(written);
    let has_wildcard = !written.starts_with('\'') && value.trim_matches('*') != value;
    value.len() >= 6
        && !has_wildcard
        && value.contains(char::is_numeric)
        && !value.starts_with("./")
        && is_literal(&written.replace(['*', '.'], "x"))
}

/// Whether `word` looks generated.
pub fn is_random(word: &str) -> bool {
    word.len() >= SHORTEST_RANDOM
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/=.:~@".contains(c))
        && word.contains(|c: char| c.is_ascii_digit())
        && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// A URL's scheme and host. Its user, path and query can each be a credential.
pub fn mask_url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return MASK.to_owned() };
    let rest = rest.rsplit_once('@').map_or(rest, |(_, host)| host);
    match rest.split_once(['/', '?', '#', ' ']) {
        Some((host, more)) if !more.is_empty() => format!("{scheme}://{host}/{MASK}"),
        _ => format!("{scheme}://{rest}"),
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
        None => mask_secrets(word),
    };
    if rest.trim().is_empty() { word } else { format!("{word} {MASK}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IN_SETTINGS: [&str; 22] = [
        "Bash(PGPASSWORD='s3cret*dor' psql:*)",
        "Bash(PGPASSWORD=.s3cret psql:*)",
        "PASSWORD_FOR_PROFILE=s3cret",
        "curl -H 'Cookie: theme=on; session=s3cret'",
        "Bash(PGPASSWORD='s3cret$X!' psql:*)",
        "Bash(PGPASSWORD='!s3cret' psql:*)",
        "psql postgres://me:s3cret$$w0rd@db.x.test/app",
        "MYSQL_PWD=s3cret mysql",
        "docker login -u me -p s3cret",
        "sqlcmd -U sa -P s3cret",
        r#"curl -d '{"password":"s3cret"}'"#,
        "curl -H 'Cookie: session=s3cret'",
        "fatal: https://me:s3cret@example.invalid/x.git",
        "CLOUDFLARE_API_TOKEN=s3cret was refused",
        "Bash(PGPASSWORD=s3cret psql:*)",
        "DB_PASS='my s3cret phrase' run",
        "curl -s -u me:s3cret https://x.test",
        "deploy --token s3cret",
        "login --password 'a s3cret'",
        "Bash(mysql -u root -ps3cret:*)",
        "sshpass -p s3cret ssh a",
        "redis-cli -h a -a s3cret ping",
    ];
    const ANYWHERE: [&str; 13] = [
        "Authorization: token s3cretABCDEFGHIJKL",
        "export GH_PAT=s3cretABCDEFGHIJKL",
        "hf auth hf_s3cretABCDEFGHIJKLMNOPQRSTUVWXYZab",
        "aws configure set aws_secret_access_key s3cret/ABCDEFG/HIJKL",
        "curl https://x.test/maps?key=s3cretABCDEFGHIJKL",
        "T=${PUSH_TOKEN:-s3cretABCDEFGHIJKL}",
        "https://hc-ping.com/s3cret-0000-0000-0000",
        "Authorization: Bearer s3cret-s3cret-s3cret",
        "bad token ghp_s3cretABCDEFGH",
        "{'api_key': 's3cretABCDEFGHIJKL'}",
        "curl -H \"X-API-Key: s3cretABCDEFGHIJKL\"",
        "curl https://hooks.slack.com/services/T0/B0/s3cretABCDEFGHIJKL",
        "-----BEGIN RSA PRIVATE KEY-----\ns3cretAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
    ];

    #[test]
    fn credentials_are_masked() {
        let pem_line = format!("s3cret/{}", "AAAAAAA/".repeat(8));
        let vague = ["key s3cret0123456789abcdef0123456789abcdef", "password: s3cret", &pem_line];
        for text in IN_SETTINGS.iter().chain(&ANYWHERE).chain(&vague) {
            assert!(!mask_secrets(text).contains("s3cret"), "{text}");
        }
    }

    #[test]
    fn a_short_value_is_a_credential_only_in_a_setting() {
        let has = |text, writing| !credentials(text, writing).is_empty();
        for text in IN_SETTINGS {
            assert!(has(text, Writing::Setting) && !has(text, Writing::Prose), "{text}");
        }
        ANYWHERE.iter().for_each(|text| assert!(has(text, Writing::Prose), "{text}"));
        for text in ["TOKEN=$MINE run", "grep -E 'password=|secret='", "ssh://git@x.test/a"] {
            assert!(!has(text, Writing::Setting), "{text}");
        }
    }

    #[test]
    fn code_may_name_secrets_but_not_hold_passwords() {
        let has = |text| !credentials(text, Writing::Code).is_empty();
        for text in [
            "Bash(mysql -uroot -ps3cret prod:*)",
            "PGPASSWORD=s3cret psql",
            "DB_PASS=s3cret",
            "export PGPASSWORD=\"s3c*ret\"",
            "curl -u \"admin:s3c*ret\" https://x.test",
            "DB_PASSWORD_PROD=s3cret",
            "export CLIENT_SECRET=\"s3cret\"",
            "API_TOKEN=s3cret",
            "vault login --token s.s3cret",
            "curl -H 'Cookie: session=s3cret' x",
            "HOOK_SECRET_URL=https://x.test/9f8a7b6c5d4e3f2a1b0c/notify",
        ] {
            assert!(has(text), "{text}");
        }
        for text in [
            "CACHE_KEY=lint-cache-v2 TOKENIZER=cl100k_base SSH_KEY=id_ed25519",
            "SECRET_SCANNER=gitleaks-v8 SECRET_PAT=\"AKIA[0-9A-Z]{16}\"",
            "TOKEN_URL=https://auth.example.com/oauth2/token",
            "tokens=0;count=12",
            "usage: login --password PASSWORD",
            "Bash(get --secret=prod-2 *)",
            "Bash(*PASSWORD=*base64*) Bash(curl -u *:*@10.0.0.1*) Bash(mysql * -p*3306*)",
        ] {
            assert!(!has(text), "{text}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "Set CLOUDFLARE_API_TOKEN",
            "/srv/a-folder-with-quite-a-long-name-indeed/x",
            "CHECK_SECRETS=1 SCAN_TOKENS=\"false\"",
            "Bash(gh auth login --with-token *)",
            "MAX_THINKING_TOKENS=8000 llm --max-tokens=200; max_tokens: 100",
            "SECRET_PATTERNS='AKIA' SECRET_FILES = ['.env'] TOKEN_PATH=~/.token",
            "npm_config_registry hf_hub_download; aws sso login -p dev",
            "docker run -u 1000:1000 mysql; mkdir -pv a",
        ] {
            assert_eq!(mask_secrets(text), text);
        }
    }
}
