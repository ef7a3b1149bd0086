//! A Bash command that no deny or ask rule matches: every part must be allowed or read-only, and
//! so must each file that it touches.

use super::command::{self, behind_wrappers, behind_xargs, has_glob, raw_text, texts};
use super::form::{Form, may_be_read_only};
use super::narrowest::narrowest_rule;
use super::operands::{self, Access, Operand, Part};
use super::policy::{Decision, Policy, Ruling};
use super::programs::{self, Class};
use super::{Behavior, PermissionRule};
use crate::claude::facts::commands::{EDITS_FILES, NEEDS_EXACT_RULE};
use crate::claude::facts::commands::{READS_OPERANDS, WRITES_OPERANDS, lists};
use crate::claude::facts::versions::Feature;
use crate::claude::permissions::line::CommandLine;
use crate::claude::permissions::line::Compound;
use crate::model::redacted::Redacted;
use crate::model::text::some_of;
use crate::syntax::shell::Join;
use crate::syntax::shell::Word;

pub(super) struct Bash<'p, 'a> {
    policy: &'p Policy<'a>,
    line: &'p CommandLine,
    form: Form,
    parts: Vec<Part<'p>>,
}

impl<'p, 'a> Bash<'p, 'a> {
    pub fn new(policy: &'p Policy<'a>, line: &'p CommandLine) -> Self {
        let form = Form::of(line);
        let inner = line.substituted.iter().filter(|_| form.is_taken_apart());
        Self {
            policy,
            line,
            form,
            parts: operands::parts(policy, line.commands.iter().chain(inner)),
        }
    }

    /// A deny or ask rule that matches the line's whole text, and perhaps none of its commands.
    pub fn rule_for_whole_line(&self, behavior: Behavior) -> Option<&'a PermissionRule> {
        let text =
            self.line.text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let bare = text.splitn(1 + self.leading_assignments(), ' ').last().unwrap_or(&text);
        let asks_to_write = |part: &Part<'_>| {
            lists(EDITS_FILES, part.program())
                && self.of_part(part).is_some_and(|it| it.ruling == Ruling::Ask)
        };
        let is_wildcard_tried = || {
            !self.form.is_taken_apart()
                || self.line.has_pipe() && self.decide().ruling != Ruling::Allow
                || self.parts.iter().any(asks_to_write)
        };
        self.policy.rules(behavior).find(|rule| {
            let Some(specifier) = rule.specifier_for("Bash") else { return false };
            let is_spelt_out =
                behavior == Behavior::Deny && specifier.trim_end_matches(":*") == text;
            is_spelt_out
                || [&text, bare].iter().any(|text| command::matches(specifier, text))
                    && is_wildcard_tried()
        })
    }

    fn leading_assignments(&self) -> usize {
        let words = self.line.commands.first().map_or(&[][..], |command| &command.words);
        words.iter().take_while(|word| word.is_assignment()).count()
    }

    /// What asks in any mode while reads outside the project are blocked.
    pub fn read_outside(&self) -> Option<Decision<'a>> {
        let is_read = |it: &Operand| {
            it.access.denied_by().contains(&"Read") && !self.policy.is_inside(&it.file.real)
        };
        if matches!(self.form, Form::Opaque(_)) || self.operands().any(is_read) {
            return Some(
                Ruling::Ask.because("it may read outside the project, which a setting blocks"),
            );
        }
        let others = self.parts.iter().filter(|part| part.operands.is_empty());
        let mut arguments = others.flat_map(|part| part.words.iter().skip(1));
        arguments.any(|word| word.starts_with(['/', '~']) || word.starts_with("../")).then(|| {
            Ruling::Unknown.because(
                "it names a path that may be outside the project, where a setting blocks reads",
            )
        })
    }

    fn operands(&self) -> impl Iterator<Item = &Operand> {
        let is_looked_at = !matches!(self.form, Form::Opaque(_));
        self.parts.iter().filter(move |_| is_looked_at).flat_map(|part| &part.operands)
    }

    /// The Read or Edit rule that denies one of its files.
    pub fn denial(&self) -> Option<&'a PermissionRule> {
        let is_looked_up = |operand: &&Operand| {
            let changes_many =
                operand.is_glob && matches!(operand.access, Access::Write | Access::Rewrite);
            !operand.is_lost && !changes_many
        };
        self.operands().filter(is_looked_up).find_map(
            |Operand { file, unmoved, access, .. }| {
                let paths = || {
                    file.both().chain(unmoved.both().filter(|_| unmoved.written != file.written))
                };
                let denying = |tool| {
                    paths().find_map(|path| self.policy.path_rule(Behavior::Deny, tool, path))
                };
                access.denied_by().iter().copied().find_map(denying)
            },
        )
    }

    /// What asks even in `bypassPermissions`.
    pub fn dangerous_removal(&self) -> Option<Decision<'a>> {
        let removals = || self.parts.iter().filter(|part| matches!(part.program(), "rm" | "rmdir"));
        let is_vital = |Operand { file, access, is_glob, .. }: &Operand| {
            let emptied = file.written.parent().filter(|_| *is_glob && file.written.ends_with("*"));
            let (path, anchors) = (emptied.unwrap_or(&file.written), &self.policy.anchors);
            *access == Access::Write
                && (anchors.working.starts_with(path)
                    || anchors.user_home == path
                    || path.components().count() <= 2)
        };
        if removals().flat_map(|part| &part.operands).any(is_vital) {
            return Some(Ruling::Ask.because("removing this folder always asks"));
        }
        (removals().any(|part| {
            part.words
                .iter()
                .any(|word| word.contains('$') && word.trim_end_matches(['*', '"']).ends_with('/'))
        }))
        .then(|| Ruling::Unknown.because("what it removes depends on what the shell expands"))
    }

    /// `rule` allows all of Bash.
    pub fn under_whole_tool(&self, rule: &'a PermissionRule) -> Decision<'a> {
        // The rule answers the first ask, and what comes after that is never looked at.
        let is_in_background = self.parts.iter().any(|part| part.command.join == Join::Background);
        let redirects = || self.operands().filter(|it| it.access == Access::Redirect);
        let is_answered = redirects().any(|it| self.of_file(it).is_some());
        let is_seen = (!matches!(self.form, Form::Nested(_)) || is_in_background)
            && self.of_cd().is_none()
            && !self.parts.iter().any(Part::is_unusual_copy);
        let mut written = self.operands().filter(|it| {
            is_seen && it.access.writes() && (it.access == Access::Redirect || !is_answered)
        });
        let in_background = || {
            let is_free = |text: &str| {
                Bash::new(self.policy, &CommandLine::parse(text)).decide().ruling == Ruling::Allow
            };
            (is_in_background
                && self.line.text.split(" &").filter(|it| !it.is_empty()).all(is_free))
            .then(|| Ruling::Ask.because("a read-only command in the background always asks"))
        };
        written
            .find_map(|operand| self.policy.despite_whole_tool(&operand.file))
            .or_else(in_background)
            .unwrap_or_else(|| Decision::by(rule))
    }

    pub fn decide(&self) -> Decision<'a> {
        let is_verbatim = |rule: &&PermissionRule| {
            rule.specifier_for("Bash")
                .is_some_and(|text| text == self.line.text && command::is_exact(text))
        };

        let verbatim = self
            .policy
            .rules(Behavior::Allow)
            .find(is_verbatim)
            .filter(|_| !self.line.has_pipe() && !self.parts.iter().any(Part::is_unusual_copy));
        let within = |compound| self.parts.iter().any(|part| part.command.within == Some(compound));
        let of_form = match (self.form, verbatim.filter(|_| !within(Compound::Subshell))) {
            (Form::Unmeasured, _) => {
                return Ruling::Unknown.because("it depends on what the shell expands");
            }
            (_, Some(rule)) => Some(Decision::by(rule)),
            (Form::Nested(what) | Form::Opaque(what), None) => Some(
                Ruling::Ask.because(format!("it has {what}, which no wildcard in a rule allows")),
            ),
            (Form::Plain | Form::Decorated(_), None) => None,
        };
        let of_parts =
            self.parts.iter().filter(|_| verbatim.is_none()).filter_map(|part| self.of_part(part));
        let of_files = self.operands().filter_map(|operand| self.of_file(operand));
        let decisions = of_form.into_iter().chain(self.of_cd()).chain(of_parts).chain(of_files);
        (decisions.min_by_key(|decision| (decision.ruling, decision.rule.is_none())))
            .unwrap_or_else(|| Ruling::Unknown.because("the command is empty"))
    }

    fn has_read_denial(&self) -> bool {
        self.policy.rules(Behavior::Deny).any(|rule| rule.specifier_for("Read").is_some())
    }

    /// What xargs hands on could be a file that a Read rule denies or asks about.
    fn guards_reads(&self) -> bool {
        self.has_read_denial()
            || self.policy.rules(Behavior::Ask).any(|rule| rule.specifier_for("Read").is_some())
    }

    /// After a change of folder, Claude Code does not trust itself to know which files are meant.
    fn of_cd(&self) -> Option<Decision<'a>> {
        let (changes, others): (Vec<_>, Vec<_>) =
            self.parts.iter().partition(|part| part.program() == "cd");

        if changes.iter().all(|part| self.stays(part)) {
            return None;
        }
        let operands = || others.iter().flat_map(|part| &part.operands);
        let cases = [
            ("more than one cd always asks", changes.len() > 1),
            ("git beside cd always asks", others.iter().any(|part| part.program() == "git")),
            ("a write beside cd always asks", operands().any(|operand| operand.access.writes())),
            (
                "a read beside cd asks while any Read rule denies",
                self.has_read_denial() && operands().any(|operand| operand.is_relative),
            ),
        ];
        cases
            .into_iter()
            .find(|(_, applies)| *applies)
            .map(|(reason, _)| Ruling::Ask.because(reason))
    }

    /// A `cd` to the working folder itself is dropped first.
    fn stays(&self, part: &Part<'_>) -> bool {
        part.program() == "cd"
            && part.operands.first().is_some_and(|to| to.file.real == self.policy.anchors.working)
    }

    /// `None` for a file that stands in nobody's way.
    fn of_file(&self, operand: &Operand) -> Option<Decision<'a>> {
        let (policy, file) = (self.policy, &operand.file);
        let is_readable = || {
            policy.is_inside(&file.real)
                || policy.path_rule(Behavior::Allow, "Read", &file.real).is_some()
        };
        let is_writable =
            || policy.is_inside(&file.real) || policy.allowing("Edit", file).is_some();
        let outside = |verb| {
            Ruling::Ask.because(format!("it {verb} outside the project, and no rule allows that"))
        };
        match operand.access {
            _ if operand.turns_back || operand.climbs => {
                Some(Ruling::Ask.because("a path with `..` after a folder always asks"))
            }
            Access::Read => {
                (!is_readable()).then(|| outside("reads").lifted_by(policy.rule_for("Read", file)))
            }
            _ if operand.is_glob => {
                Some(Ruling::Ask.because("changing files by a pattern always asks"))
            }
            Access::Redirect => {
                Some(policy.write(file)).filter(|decision| decision.ruling != Ruling::Allow)
            }
            Access::Copy => (!is_writable()).then(|| outside("copies from")),
            Access::Write | Access::Rewrite => {
                Policy::protection(file).or_else(|| (!is_writable()).then(|| outside("writes")))
            }
        }
    }

    /// `None` for what runs no program, such as the end of a compound command.
    fn of_part(&self, part: &Part<'_>) -> Option<Decision<'a>> {
        if part.words.is_empty() {
            let is_alone = part.command.within.is_none() && part.command.words.is_empty();
            return is_alone.then(|| Ruling::Ask.because("no rule allows a redirection alone"));
        }
        if self.parts.len() > 1
            && self.stays(part)
            && part.command.words.iter().all(|it| it.literal().is_some())
        {
            return None;
        }
        let words = behind_wrappers(&part.command.words);
        let texts = texts(words);
        let unquoted_program = [texts.first()?.clone(), raw_text(&words[1..])].join(" ");
        let spellings = [
            raw_text(&part.command.words),
            raw_text(words),
            unquoted_program.trim_end().to_owned(),
        ];
        // What xargs hands to a program that takes files could be any file.
        let takes_files = |words: &&[Word]| {
            lists(WRITES_OPERANDS, &words[0].raw)
                || lists(READS_OPERANDS, &words[0].raw) && self.guards_reads()
        };
        let after_xargs = behind_xargs(words).filter(|words| !takes_files(words)).map(raw_text);
        let allows = |specifier: &str| {
            let through_xargs = after_xargs.iter().filter(|_| !command::is_exact(specifier));
            (command::is_exact(specifier) || !lists(NEEDS_EXACT_RULE, &words[0].raw))
                && spellings
                    .iter()
                    .chain(through_xargs)
                    .any(|spelling| command::matches(specifier, spelling))
        };
        let rule = self
            .policy
            .rules(Behavior::Allow)
            .find(|rule| rule.specifier_for("Bash").is_some_and(allows));
        let class = programs::class_of(
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
            words.iter().any(has_glob),
        );
        let program = words.iter().find(|word| !word.is_assignment());
        let program = program.map(|word| Redacted::program(&word.raw)).unwrap_or_default();
        let name = Redacted::program(&words[0].raw);
        let is_free_move =
            name.as_str() == "mv" && !self.policy.session.home.has(Feature::MovesAsk);
        let class = if is_free_move { Class::EditsFiles } else { class };
        let needs_no_rule = match class {
            Class::ReadOnly if name.as_str() == "xargs" && self.guards_reads() => {
                texts.iter().any(|word| word == "echo")
            }
            Class::ReadOnly | Class::Unmeasured => may_be_read_only(part.command),
            // Of these only touch is not seen behind a wrapper.
            Class::EditsFiles => {
                self.policy.accepts_edits()
                    && (name.as_str() != "touch" || words.len() == part.command.words.len())
            }
            Class::Other => false,
        };
        let decision = match (rule, self.form, class) {
            _ if part.is_unusual_copy() => {
                Ruling::Ask.because(format!("{name} with a flag always asks"))
            }
            (Some(_), _, Class::Other) if name.as_str() == "find" => Ruling::Ask.because(
                "no rule allows find to delete, to run a command or to take an unquoted pattern",
            ),
            (Some(rule), ..) => Decision::by(rule),
            _ if !needs_no_rule && words[0].is_assignment() && !program.is_empty() => {
                Ruling::Ask.because(format!("no rule allows {program} with {name} before it"))
            }
            _ if lists(NEEDS_EXACT_RULE, &name) => {
                Ruling::Ask.because(format!("only a rule without a wildcard allows {name}"))
            }
            _ if !needs_no_rule => Ruling::Ask.because(self.lack_of_rule(&name)),
            (_, Form::Decorated(what) | Form::Nested(what) | Form::Opaque(what), _) => Ruling::Ask
                .because(format!("no rule allows {name}, and it needs one in a line with {what}")),
            (.., Class::ReadOnly) => Ruling::Allow.because("it only reads, which needs no rule"),
            (.., Class::EditsFiles) => Ruling::Allow
                .because(format!("{} allows changing files inside the project", self.policy.mode)),
            _ => Ruling::Unknown.because(format!(
                "no rule matches, and {name} may count as read-only in this form"
            )),
        };
        let is_wanted = rule.is_none() && decision.ruling != Ruling::Allow;
        Some(decision.lifted_by(is_wanted.then(|| narrowest_rule(words)).flatten()))
    }

    fn lack_of_rule(&self, program: &str) -> String {
        let specifiers =
            self.policy.rules(Behavior::Allow).filter_map(|rule| rule.specifier_for("Bash"));
        let own = specifiers
            .filter(|it| it.strip_prefix(program).is_some_and(|rest| rest.starts_with(' ')));
        let own: Vec<_> = own
            .map(|it| {
                format!("`{}`", Redacted::shortened(it.trim_end_matches([':', '*', ' ']), 40))
            })
            .collect();
        match own[..] {
            [] => format!("no rule allows {program}"),
            _ => format!("your {program} rules cover only {}", some_of(&own)),
        }
    }
}
