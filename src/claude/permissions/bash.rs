//! A Bash command that no deny or ask rule matches: every part must be allowed or read-only, and
//! so must each file that it touches.

use std::path::{Path, PathBuf};

use super::call::FilePath;
use super::command::{self, CommandLine, behind_xargs, spelt, unwrapped};
use super::policy::{Decision, Mode, Policy, Ruling};
use super::programs::{self, Class};
use super::{Behavior, PermissionRule};
use crate::claude::shell::syntax::{Compound, Join, SimpleCommand, Word, WordPart};
use crate::model::path::by_spelling;
use crate::model::text::mask_command;

/// A file that a command names.
struct Operand {
    file: FilePath,
    writes: bool,
    has_tilde: bool,
    is_glob: bool,
    is_redirect: bool,
}

fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.literal().unwrap_or_else(|| word.raw.clone())).collect()
}

fn operands(policy: &Policy<'_>, part: &SimpleCommand, folder: &Path) -> Vec<Operand> {
    let words = unwrapped(&part.words);
    let texts = texts(words);
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let operand = |text: &str, raw: &str, writes| {
        let path = match raw.starts_with('~') {
            true => policy.session.context().resolve_from(folder, Path::new(text)),
            false => folder.join(text),
        };
        Operand {
            file: FilePath::new(by_spelling(&path)),
            writes,
            has_tilde: raw.starts_with('~'),
            is_glob: raw.contains(['*', '?']),
            is_redirect: false,
        }
    };
    let named = programs::files_of(&texts).into_iter();
    let mut operands: Vec<_> =
        named.map(|(at, writes)| operand(texts[at], &words[at].raw, writes)).collect();
    if operands.is_empty()
        && texts.first().is_some_and(|program| programs::reads_working_folder(program))
    {
        operands.push(operand(".", ".", false));
    }
    for redirect in part.redirects.iter().filter(|redirect| redirect.file.raw != "/dev/null") {
        let Word { raw, .. } = &redirect.file;
        let file = operand(redirect.file.literal().as_ref().unwrap_or(raw), raw, redirect.writes);
        operands.push(Operand { is_redirect: true, ..file });
    }
    operands
}

fn program(part: &SimpleCommand) -> &str {
    unwrapped(&part.words).first().map_or("", |word| &word.raw)
}

/// Each part with the files that it names, which start where the last `cd` led.
fn with_operands<'l>(
    policy: &Policy<'_>,
    parts: impl Iterator<Item = &'l SimpleCommand>,
) -> Vec<(&'l SimpleCommand, Vec<Operand>)> {
    let mut folder: PathBuf = policy.anchors.working.clone();
    let pair = |part| {
        let operands = operands(policy, part, &folder);
        if let ("cd", Some(target)) = (program(part), operands.first()) {
            folder.clone_from(&target.file.written);
        }
        (part, operands)
    };
    parts.map(pair).collect()
}

pub(super) fn denied_file<'a>(
    policy: &Policy<'a>,
    line: &CommandLine,
) -> Option<&'a PermissionRule> {
    let parts = with_operands(policy, line.script.commands.iter());
    parts.iter().flat_map(|(_, operands)| operands).find_map(|operand| {
        let tool = if operand.writes { "Edit" } else { "Read" };
        operand.file.both().find_map(|path| policy.path_rule(Behavior::Deny, tool, path))
    })
}

pub(super) fn decide<'a>(policy: &Policy<'a>, line: &CommandLine) -> Decision<'a> {
    let parts = with_operands(policy, line.script.commands.iter());
    let decisions = parts.iter().flat_map(|(part, operands)| {
        let files = operands.iter().filter_map(|operand| of_file(policy, operand));
        files.chain(of_part(policy, line, part))
    });
    let decision = of_syntax(policy, line)
        .into_iter()
        .chain(decisions)
        .min_by_key(|decision| (decision.ruling, decision.rule.is_none()));
    let decision = decision.unwrap_or_else(|| Ruling::Unknown.because("the command is empty"));
    let is_verbatim = |rule: &&PermissionRule| rule.specifier_for("Bash") == Some(&line.text);
    match policy.rules(Behavior::Allow).find(is_verbatim) {
        Some(rule) if decision.ruling == Ruling::Ask && !is_plain(line) => Decision {
            rule: Some(rule),
            ..Ruling::Unknown
                .because("an allow rule spells out the whole line, which may outweigh its parts")
        },
        _ => decision,
    }
}

fn is_plain(line: &CommandLine) -> bool {
    matches!(&line.script.commands[..], [only] if only.redirects.is_empty() && only.words.iter().all(|word| word.bare().is_some()))
}

/// What the line's form decides, whatever its programs are.
fn of_syntax<'a>(policy: &Policy<'a>, line: &CommandLine) -> Option<Decision<'a>> {
    let parts = &line.script.commands;
    let words = || {
        parts.iter().flat_map(|part| {
            part.words.iter().chain(part.redirects.iter().map(|redirect| &redirect.file))
        })
    };
    let has = |wanted: fn(&WordPart) -> bool| words().flat_map(|word| &word.parts).any(wanted);
    let within = |compound| parts.iter().any(|part| part.within == Some(compound));
    let after_cd = || parts.iter().skip_while(|part| program(part) != "cd").skip(1);
    let has_read_denial =
        || policy.rules(Behavior::Deny).any(|rule| rule.specifier_for("Read").is_some());
    let reads_here = |part: &SimpleCommand| {
        operands(policy, part, Path::new("/")).iter().any(|operand| !operand.writes)
    };
    let writes = |part: &SimpleCommand| {
        operands(policy, part, Path::new("/")).iter().any(|operand| operand.writes)
    };
    let is_assigned = parts.iter().any(|part| {
        part.words.iter().all(|word| word.assignment().is_some()) && !part.words.is_empty()
    });
    let cases = [
        (
            Ruling::Unknown,
            "it has a loop, braces or a variable of its own",
            within(Compound::Loop) || within(Compound::Braces) || is_assigned,
        ),
        (Ruling::Ask, "no rule but a bare Bash allows a subshell", within(Compound::Subshell)),
        (
            Ruling::Ask,
            "no rule but a bare Bash allows a command in the background",
            parts.iter().any(|part| part.join == Join::Background),
        ),
        (
            Ruling::Ask,
            "no rule but a bare Bash allows an unquoted variable",
            has(
                |part| matches!(part, WordPart::Variable { name, quoted: false, .. } if name != "HOME"),
            ),
        ),
        (
            Ruling::Ask,
            "no rule but a bare Bash allows a substitution",
            words().any(|word| {
                word.raw.starts_with(['$', '`']) && word.parts.contains(&WordPart::Opaque)
            }) && !line.script.substitutions.is_empty(),
        ),
        (
            Ruling::Unknown,
            "it depends on what the shell expands",
            has(|part| matches!(part, WordPart::Variable { .. } | WordPart::Opaque)),
        ),
        (
            Ruling::Ask,
            "no rule but a bare Bash allows a brace expansion",
            has(
                |part| matches!(part, WordPart::Text { text, quoted: false } if text.contains('{') && text.contains(',')),
            ),
        ),
        (Ruling::Ask, "git after cd always asks", after_cd().any(|part| program(part) == "git")),
        (
            Ruling::Ask,
            "a read after cd asks while any Read rule denies",
            has_read_denial() && after_cd().any(reads_here),
        ),
        (Ruling::Unknown, "it writes after cd", after_cd().any(writes)),
    ];
    cases
        .into_iter()
        .find(|(.., applies)| *applies)
        .map(|(ruling, reason, _)| ruling.because(reason))
}

/// `None` for a file that stands in nobody's way.
fn of_file<'a>(policy: &Policy<'a>, operand: &Operand) -> Option<Decision<'a>> {
    let Operand { file, writes, has_tilde, is_glob, is_redirect } = operand;
    let is_readable = || {
        policy.is_inside(&file.real)
            || policy.path_rule(Behavior::Allow, "Read", &file.real).is_some()
    };
    let decision = match writes {
        true if *is_glob => Ruling::Ask.because("it writes to a pattern"),
        true if !is_redirect
            && Policy::protection(file).is_none()
            && policy.is_inside(&file.real) =>
        {
            return None;
        }
        true => policy.write(file),
        false
            if *is_glob
                && policy
                    .rules(Behavior::Deny)
                    .any(|rule| rule.specifier_for("Read").is_some()) =>
        {
            Ruling::Unknown.because("its pattern may match a file that a rule denies")
        }
        false if *has_tilde || !is_readable() => {
            Ruling::Ask.because("it reads outside the project, or by a path that starts with ~")
        }
        false => return None,
    };
    Some(decision).filter(|decision| decision.ruling != Ruling::Allow)
}

/// `None` for the end of a compound command, which has no words.
fn of_part<'a>(
    policy: &Policy<'a>,
    line: &CommandLine,
    part: &SimpleCommand,
) -> Option<Decision<'a>> {
    let words = Some(unwrapped(&part.words)).filter(|words| !words.is_empty())?;
    let spellings = [spelt(&part.words), spelt(words)];
    let after_xargs = behind_xargs(words).map(spelt);
    let allows = |specifier: &str| {
        let through_xargs = after_xargs.iter().filter(|_| !command::is_exact(specifier));
        spellings.iter().chain(through_xargs).any(|spelling| command::matches(specifier, spelling))
    };
    let texts = texts(words);
    let class = programs::class_of(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    let name = mask_command(&words[0].raw);
    if let Some(rule) =
        policy.rules(Behavior::Allow).find(|rule| rule.specifier_for("Bash").is_some_and(allows))
    {
        let runs_others = name == "find" && class == Class::Other;
        return Some(if runs_others {
            Ruling::Ask.because("no rule allows find to delete or to run a command")
        } else {
            Decision::by(rule)
        });
    }
    let is_bare = matches!(
        (part.words.len() - words.len(), part.words[0].raw.as_str()),
        (0, _) | (2, "timeout")
    );
    Some(match class {
        Class::ReadOnly if is_bare && !line.script.has_comment && part.within.is_none() => {
            Ruling::Allow.because("it only reads, which needs no rule")
        }
        Class::EditsFiles if policy.mode == Mode::AcceptEdits => {
            Ruling::Allow.because("acceptEdits allows changing files inside the project")
        }
        Class::Unmeasured => Ruling::Unknown
            .because(format!("no rule matches, and {name} may count as read-only in this form")),
        _ => Ruling::Ask.because(format!("no rule allows {name}")),
    })
}
