//! What can be wrong inside a rule's parentheses.

use std::path::Path;

use super::Defect;
use super::NEVER_MATCHES;
use crate::claude::LayerKind;
use crate::claude::facts::commands::{EVALUATES, lists};
use crate::claude::facts::tools::PARAMETERS;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::pattern::host_in;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::model::path::normalize_lexically;

/// Folders at the root of a system, which a project seldom has.
const SYSTEM_FOLDERS: [&str; 13] = [
    "home", "Users", "root", "etc", "usr", "opt", "mnt", "srv", "proc", "sys", "boot", "Volumes",
    "System",
];
/// Those that a project may well have too.
const COMMON_FOLDERS: [&str; 7] = ["tmp", "var", "bin", "sbin", "dev", "private", "Library"];

/// Variables, and what a rule has in their place.
const VARIABLES: [(&str, &str); 3] = [("HOME", "~"), ("CLAUDE_PROJECT_DIR", "."), ("PWD", ".")];

pub fn defect(
    anchors: &Anchors,
    rule: &PermissionRule,
    tool: &str,
    specifier: &str,
) -> Option<Defect> {
    let is_unquoted = |inner: &&str| !inner.contains(['"', '\'']);
    let unquoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| specifier.strip_prefix(quote)?.strip_suffix(quote).filter(is_unquoted));
    let named = PARAMETERS
        .iter()
        .filter(|(owner, _)| *owner == tool)
        .find_map(|(_, name)| specifier.strip_prefix(name));
    let defect = match (unquoted, named.filter(|rest| *rest != "*"), tool) {
        // A quoted program is how a path with spaces is typed, and an exact rule repeats that.
        (Some(inner), ..) if tool != "Bash" || !inner.contains('/') => {
            dead("quotes inside a rule are literal", [inner.to_owned()])
        }
        (_, Some(rest), _) => {
            dead("a rule takes only the pattern, with no name before it", [rest.trim().to_owned()])
        }
        (.., "Bash") => {
            let defect = command(specifier, rule.behavior)?;
            // Some of the commands are no answer, since they would take the whole rule's place.
            let is_answer = defect.meant.iter().all(|meant| is_one_command(meant));
            Defect { meant: if is_answer { defect.meant } else { Vec::new() }, ..defect }
        }
        (.., "Read" | "Edit") => path(anchors, specifier, rule.layer)?,
        (.., "WebFetch") if specifier.contains('/') => {
            dead("a domain has no path", [format!("domain:{}", host_in(specifier))])
        }
        _ => return None,
    };
    Some(Defect {
        meant: defect.meant.iter().map(|meant| format!("{tool}({meant})")).collect(),
        ..defect
    })
}

fn dead(cause: impl Into<String>, meant: impl IntoIterator<Item = String>) -> Defect {
    Defect::new(&NEVER_MATCHES, cause, meant)
}

/// A rule sees one command at a time, and a `|` may have been meant as a pipe or as "or".
fn is_one_command(pattern: &str) -> bool {
    !pattern.contains('|')
        && !pattern.starts_with([' ', ':'])
        && !pattern.trim_matches('*').is_empty()
}

fn command(specifier: &str, behavior: Behavior) -> Option<Defect> {
    let program = specifier.split([' ', ':']).next().unwrap_or_default();
    if behavior == Behavior::Allow && specifier.ends_with('*') && lists(EVALUATES, program) {
        return Some(Defect {
            is_harmless: true,
            ..dead(format!("no wildcard allows `{program}`"), None)
        });
    }
    if specifier.contains('*')
        && !specifier.contains(['|', '"', '\'', '(', '\\'])
        && specifier.contains(" && ")
    {
        let defect = dead(
            "a rule with a wildcard mostly sees one command at a time, and not the `&&`",
            None,
        );
        return Some(Defect { is_harmless: behavior == Behavior::Allow, ..defect });
    }
    if specifier.contains(":*,") {
        return Some(dead(
            "each command needs a rule of its own",
            specifier.split(',').map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()),
        ));
    }
    if let Some(prefix) = specifier.strip_suffix(":*") {
        // A star that stands where a shell glob would, as in `rm -rf /*`, is meant literally.
        let is_wildcard = prefix.starts_with('*')
            || prefix.contains(" * ")
            || prefix.contains(":*")
            || prefix.split(' ').next().is_some_and(|program| program.contains("/*/"))
            || behavior != Behavior::Allow
                && prefix
                    .strip_suffix('*')
                    .is_some_and(|word| word.ends_with(char::is_alphanumeric));
        return match prefix {
            _ if prefix.ends_with(' ') => {
                Some(dead("a space before `:*` is literal", [format!("{prefix}*")]))
            }
            _ if is_wildcard => {
                let meant = format!("{}*", prefix.replace(":*", " *").trim_end_matches('*'));
                Some(dead("before `:*` another `*` is literal", [meant]))
            }
            _ => None,
        };
    }
    let (before, after) = specifier.split_once(":*").unwrap_or((specifier, "/"));
    // `npm run test:* -w` and `scp host:* .` have a colon of their own.
    let has_own_colon =
        before.contains("run ") || before.contains(['/', '@']) || before.starts_with("scp");
    if after.starts_with([' ', '|']) && !has_own_colon {
        return Some(
            dead("`:*` works only at the very end", [specifier.replace(":*", " *")])
                .certain_if(false),
        );
    }
    let takes_files = ["rm ", "cat ", "ls ", "cp ", "mv ", "git add ", "chmod ", "chown ", "find "]
        .iter()
        .any(|program| specifier.contains(program));
    let is_regex = specifier.contains(" .*") && !takes_files;
    is_regex.then(|| {
        dead("a rule is no regular expression", [specifier.replace(".*", "*")]).certain_if(false)
    })
}

fn path(anchors: &Anchors, specifier: &str, layer: LayerKind) -> Option<Defect> {
    if specifier.contains("${")
        || specifier.starts_with('$')
            && specifier[1..].starts_with(|c: char| c.is_ascii_uppercase())
    {
        let replaced = VARIABLES.iter().find_map(|(name, anchor)| {
            let rest = specifier
                .strip_prefix(&format!("${name}/"))
                .or(specifier.strip_prefix(&format!("${{{name}}}/")))?;
            Some(format!("{anchor}/{rest}"))
        });
        return Some(dead("variables are not expanded in a rule", replaced));
    }
    if let Some((before, rest)) = specifier.split_once('{')
        && let Some((choices, after)) =
            rest.split_once('}').filter(|(choices, _)| choices.contains(','))
    {
        return Some(dead(
            "braces are literal in a rule",
            choices.split(',').take(16).map(|choice| format!("{before}{choice}{after}")),
        ));
    }
    let (base, glob) = anchors.split(specifier, layer);
    if glob.split('/').any(|part| part == "..") {
        let meant = anchors.is_real(base).then(|| {
            absolute(anchors, &normalize_lexically(&base.join(glob.trim_start_matches('/'))))
        });
        return Some(dead("`..` does not work in a rule", meant));
    }
    if specifier.contains(", ") {
        return Some(
            dead("a comma is literal in a path", specifier.split(", ").map(String::from))
                .certain_if(false),
        );
    }
    if specifier.contains("\\*") {
        return Some(
            dead("a backslash does not separate folders here", [specifier.replace('\\', "/")])
                .certain_if(false),
        );
    }
    one_slash(anchors, specifier, layer)
}

fn one_slash(anchors: &Anchors, specifier: &str, layer: LayerKind) -> Option<Defect> {
    let first = specifier.strip_prefix('/')?.split('/').next().filter(|first| !first.is_empty())?;
    let (base, _) = anchors.split(specifier, layer);
    let is_users = layer == LayerKind::User;
    let is_in_home = Path::new(specifier).starts_with(&anchors.user_home)
        && anchors.user_home.parent().is_some();
    let is_system = is_in_home || SYSTEM_FOLDERS.contains(&first);
    if !(is_users || is_system || COMMON_FOLDERS.contains(&first))
        || !is_in_home && anchors.has_entry(base, first)
    {
        return None;
    }
    let cause =
        format!("one slash starts at {}", if is_users { "~/.claude" } else { "the project" });
    let is_absolute = is_system
        || COMMON_FOLDERS.contains(&first)
        || anchors.is_real(&Path::new("/").join(first));
    let meant =
        if is_absolute { absolute(anchors, Path::new(specifier)) } else { format!(".{specifier}") };
    Some(dead(cause, [meant]).certain_if(is_system || is_users && is_absolute))
}

/// An absolute path, as a rule spells it.
fn absolute(anchors: &Anchors, path: &Path) -> String {
    match path.strip_prefix(&anchors.user_home) {
        Ok(rest) => format!("~/{}", rest.display()),
        Err(_) => format!("/{}", path.display()),
    }
}
