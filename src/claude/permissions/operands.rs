//! The files that a command names, as far as Claude Code looks for them.

use std::path::{Component, Path, PathBuf};

use super::call::FilePath;
use super::command::{behind_assignments, has_glob, texts};
use super::policy::Policy;
use super::programs::{Class, class_of};
use crate::claude::facts::commands::{self, lists};
use crate::claude::permissions::line::SimpleCommand;
use crate::model::path::normalize_lexically;
use crate::syntax::shell::Word;
use crate::syntax::shell::WordPart;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// The source of a `cp` that is neither recursive nor behind a wrapper.
    Copy,
    /// It is read, and changed or removed.
    Rewrite,
    Write,
    /// The target of `>`.
    Redirect,
}

impl Access {
    /// The tools whose deny rules forbid it.
    pub fn denied_by(self) -> &'static [&'static str] {
        match self {
            Self::Read | Self::Copy => &["Read"],
            Self::Rewrite => &["Read", "Edit"],
            Self::Write | Self::Redirect => &["Edit"],
        }
    }

    pub fn writes(self) -> bool {
        self.denied_by().contains(&"Edit")
    }
}

pub struct Operand {
    pub file: FilePath,
    /// What it would be without any `cd`. Deny rules are tried on both.
    pub unmoved: FilePath,
    pub access: Access,
    pub is_glob: bool,
    pub is_relative: bool,
    /// It has `..` after a folder, which could be a link.
    pub turns_back: bool,
    /// That folder does not exist, so no rule is tried on it.
    pub is_lost: bool,
    /// It has `..` after a `cd`.
    pub climbs: bool,
}

/// One simple command.
pub struct Part<'l> {
    pub command: &'l SimpleCommand,
    /// Without wrappers, assignments and quotes.
    pub words: Vec<String>,
    pub operands: Vec<Operand>,
}

impl Part<'_> {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// It is `cp` or `mv` with a flag, which could change what its operands mean.
    pub fn is_unusual_copy(&self) -> bool {
        matches!(self.program(), "cp" | "mv") && self.words.iter().any(|word| word.starts_with('-'))
    }
}

/// Each command with its files, which start where the last `cd` led.
pub fn parts<'l>(
    policy: &Policy<'_>,
    commands: impl Iterator<Item = &'l SimpleCommand>,
) -> Vec<Part<'l>> {
    let (files, working) = (&policy.anchors.files, &policy.anchors.working);
    let mut folder = working.clone();
    let part = |command: &'l SimpleCommand| {
        let words = behind_assignments(&command.words);
        let texts = texts(words);
        let operand = |path: PathBuf, access: Access, is_glob: bool| {
            // A pattern that is read counts as the folder that it starts in.
            let is_literal =
                |step: &Component<'_>| !step.as_os_str().to_string_lossy().contains(['*', '?']);
            let path = match is_glob && access == Access::Read {
                true => path.components().take_while(is_literal).collect(),
                false => path,
            };
            let is_up = |step: Component<'_>| step == Component::ParentDir;
            let turns_back = path
                .components()
                .skip_while(|step| !matches!(step, Component::Normal(_)))
                .any(is_up);
            Operand {
                file: FilePath::new(files, normalize_lexically(&folder.join(&path))),
                unmoved: FilePath::new(files, normalize_lexically(&working.join(&path))),
                access,
                is_glob,
                is_relative: path.is_relative(),
                turns_back,
                is_lost: turns_back
                    && !folder
                        .join(&path)
                        .parent()
                        .is_some_and(|path| policy.anchors.files.is_present(path)),
                climbs: folder != *working && path.components().any(is_up),
            }
        };
        let of_word = |(word, access): (&Word, Access)| {
            operand(path_of(word, &policy.anchors.user_home), access, has_glob(word))
        };
        let named = files_of(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        let is_wrapped = words.len() < command.words.len();
        let strictly =
            |access| if is_wrapped && access == Access::Copy { Access::Rewrite } else { access };
        let mut operands: Vec<_> =
            named.into_iter().map(|(at, access)| of_word((&words[at], strictly(access)))).collect();
        // The last operand of cp and mv may be a folder, where each file then keeps its name.
        if let ([program, ..], [sources @ .., target]) = (&texts[..], &operands[..])
            && lists("cp mv", program)
        {
            let names = sources.iter().filter_map(|source| source.file.written.file_name());
            let inside: Vec<_> = names
                .map(|name| operand(target.file.written.join(name), Access::Write, false))
                .collect();
            operands.extend(inside);
        }
        let implied = match texts.first().map(String::as_str).filter(|_| operands.is_empty()) {
            Some("ls" | "find" | "rg") => Some(PathBuf::from(".")),
            Some("cd") if texts.len() == 1 => Some(policy.anchors.user_home.clone()),
            _ => None,
        };
        operands.extend(implied.map(|path| operand(path, Access::Read, false)));
        let redirects =
            command.redirects.iter().filter(|redirect| redirect.file.raw != "/dev/null");
        operands.extend(redirects.map(|to| {
            of_word((&to.file, if to.writes { Access::Redirect } else { Access::Read }))
        }));
        let part = Part { command, words: texts, operands };
        if let ("cd", Some(target)) = (part.program(), part.operands.first()) {
            folder.clone_from(&target.file.written);
        }
        part
    };
    commands.map(part).collect()
}

fn path_of(word: &Word, user_home: &Path) -> PathBuf {
    let text = |part: &WordPart| match part {
        WordPart::Text { text, .. } => Some(text.clone()),
        WordPart::Tilde => user_home.to_str().map(String::from),
        WordPart::Variable { name, .. } if name == "HOME" => user_home.to_str().map(String::from),
        _ => None,
    };
    word.parts
        .iter()
        .map(text)
        .collect::<Option<String>>()
        .unwrap_or_else(|| word.raw.clone())
        .into()
}

/// The place of each file among `words`.
fn files_of(words: &[&str]) -> Vec<(usize, Access)> {
    let (start, access) = match words {
        ["git", "diff" | "grep", ..] => (2, Access::Read),
        ["sed", ..] if class_of(words, false) != Class::ReadOnly => (1, Access::Rewrite),
        [program, ..] if lists(commands::READS_OPERANDS, program) => (1, Access::Read),
        [program, ..] if lists(commands::WRITES_OPERANDS, program) => (1, Access::Write),
        _ => return Vec::new(),
    };
    let program = words[start - 1];
    let is_flag = |at: usize| words[at].starts_with('-');
    let valued = match program {
        "grep" | "egrep" | "fgrep" => "-A -B -C -e -m --include --exclude --exclude-dir",
        "rg" => "-A -B -C -e -m -g -t -T --glob --type --max-count --max-depth --context",
        "cut" => "-c -d -f",
        "awk" => "-F -v",
        "sed" => "-e",
        _ => "",
    };
    let is_operand = |&at: &usize| match program {
        "find" => {
            !(start..=at).any(is_flag) && !lists("( !", words[at]) || words[at - 1] == "-newer"
        }
        _ => !is_flag(at) && !lists(valued, words[at - 1]),
    };
    let gives_pattern = |word: &&str| *word == "-f" || *word == "-e" && program != "jq";
    let starts_with_pattern =
        lists("grep egrep fgrep rg sed jq awk", program) && !words.iter().any(gives_pattern);
    let places: Vec<_> =
        (start..words.len()).filter(is_operand).skip(starts_with_pattern.into()).collect();
    let is_recursive = |word: &&str| word.starts_with('-') && word.contains(['r', 'R', 'a']);
    let access_at = |at: usize| match program {
        _ if Some(&at) == places.last() => access,
        "cp" if !words.iter().any(is_recursive) => Access::Copy,
        "cp" | "mv" => Access::Rewrite,
        _ => access,
    };
    places.iter().map(|&at| (at, access_at(at))).collect()
}
