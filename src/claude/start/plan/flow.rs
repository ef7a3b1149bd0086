//! Lists, pipelines and compound commands: which of their parts always run.

use std::mem::replace;
use std::rc::Rc;

use super::{Function, Planner, Runs, WorkingFolder};
use crate::claude::start::exit::{ExitStatus, Step};
use crate::claude::start::expand::Unknown;
use crate::claude::start::handover::leaves;
use crate::claude::start::plan::Wanted;
use crate::syntax::shell::Redirect;
use crate::syntax::shell::WordPart;
use crate::syntax::shell::{Command, Join, Script, Statement};

/// Scripts that start each other are followed this far, counted in bodies.
const DEEPEST: usize = 96;

/// After `||`, these only choose the exit status. Anything else there is a fallback.
const CHOOSES_STATUS: [&str; 5] = ["true", ":", "false", "exit", "return"];
const PRINTS: [&str; 2] = ["echo", "printf"];

/// One part of a list, and whether what follows its `&&` or `||` depends on more than a set-up.
pub(super) struct Planned {
    pub step: Step,
    pub is_condition: bool,
}

impl Planned {
    pub fn plain(step: Step) -> Self {
        Self { step, is_condition: false }
    }

    pub fn condition(step: Step) -> Self {
        Self { step, is_condition: true }
    }
}

impl Planner<'_> {
    /// All that the present shell runs.
    pub(super) fn whole_shell(&mut self, script: &Script) -> Step {
        let step = Step::Shell(Box::new(self.script(script)));
        if self.shell.has_trap {
            Step::Sequence(vec![step, Step::Status(ExitStatus::Unknown)])
        } else {
            step
        }
    }

    pub(super) fn script(&mut self, script: &Script) -> Step {
        match script.limit {
            Some(limit) => self.unknown(Unknown::Past(limit)),
            None => self.body(&script.body),
        }
    }

    pub(super) fn body(&mut self, body: &[Statement]) -> Step {
        if self.depth == DEEPEST {
            return self.unknown(Unknown::Opaque);
        }
        self.depth += 1;
        let mut steps = Vec::new();
        for list in body.split_inclusive(|it| matches!(it.join, Join::Sequence | Join::Background))
        {
            if self.is_abandoned || self.statements_left == 0 {
                steps.push(self.unknown(Unknown::Opaque));
                break;
            }
            if list.last().is_some_and(|last| last.join == Join::Background) {
                let was_silenced = replace(&mut self.is_silenced, true);
                steps.push(Step::Background(Box::new(
                    self.in_subshell(|planner| planner.list(list)),
                )));
                self.is_silenced = was_silenced;
                continue;
            }
            steps.push(self.list(list));
            if matches!(list, [only] if leaves(only)) {
                break;
            }
        }
        self.depth -= 1;
        Step::Sequence(steps)
    }

    /// Pipelines that are joined by `&&` and `||`.
    fn list(&mut self, list: &[Statement]) -> Step {
        let pipelines: Vec<_> = list.split_inclusive(|it| it.join != Join::Pipe).collect();
        let join_after =
            |pipeline: &[Statement]| pipeline.last().map_or(Join::Sequence, |it| it.join);
        let last_fallback = pipelines
            .windows(2)
            .rposition(|pair| join_after(pair[0]) == Join::Or && is_fallback(pair[1]));
        let (was_conditional, was_handled) = (self.is_conditional, self.is_handled);
        let (mut steps, mut join, mut branch) = (Vec::new(), Join::Sequence, None);
        for (place, pipeline) in pipelines.iter().enumerate() {
            let is_last = place + 1 == pipelines.len();
            let is_negated = pipeline.iter().any(|it| it.is_negated);
            self.is_handled = was_handled || !is_last || is_negated;
            let first_need = self.needs.len();
            let Planned { mut step, is_condition } = self.pipeline(pipeline);
            if last_fallback.is_some_and(|fallback| place <= fallback) {
                self.needs[first_need..]
                    .iter_mut()
                    .for_each(|need| need.runs = Runs::Conditionally);
            }
            if is_negated {
                step = Step::Not(Box::new(step));
            } else if self.shell.has_errexit && !self.is_handled && is_checked_by_errexit(pipeline)
            {
                step = Step::Fatal(Box::new(step));
            }
            steps.push((join, step));
            join = join_after(pipeline);
            if !is_last && (is_condition || is_negated || join == Join::Or) {
                self.is_conditional = true;
                branch.get_or_insert_with(|| {
                    (self.shell.variables.mark(), self.shell.folder.clone())
                });
            }
        }
        (self.is_conditional, self.is_handled) = (was_conditional, was_handled);
        if let Some((mark, folder)) = branch {
            self.forget_branch(mark, &folder);
        }
        let mut steps = steps.into_iter();
        let first = steps.next().map_or(Step::Status(ExitStatus::Success), |(_, step)| step);
        if steps.len() == 0 { first } else { Step::AndOr(Box::new(first), steps.collect()) }
    }

    fn pipeline(&mut self, stages: &[Statement]) -> Planned {
        if let [only] = stages {
            return self.statement(only);
        }
        // The stages start together, so none can make a file for another.
        let (before, mut after) = (self.has_unknown_effects, self.has_unknown_effects);
        let (mut steps, mut is_condition) = (Vec::new(), false);
        let (was_captured, had_other_input) = (self.is_captured, self.has_other_input);
        for (place, stage) in stages.iter().enumerate() {
            self.has_unknown_effects = before;
            self.is_captured = was_captured || place + 1 < stages.len();
            self.has_other_input = had_other_input || place > 0;
            let planned = self.in_subshell(|planner| planner.statement(stage));
            after |= self.has_unknown_effects;
            is_condition = planned.is_condition;
            steps.push(planned.step);
        }
        (self.has_unknown_effects, self.has_other_input) = (after, had_other_input);
        Planned {
            step: Step::Pipeline { stages: steps, has_pipefail: self.shell.has_pipefail },
            is_condition,
        }
    }

    fn statement(&mut self, statement: &Statement) -> Planned {
        self.statements_left = self.statements_left.saturating_sub(1);
        if self.is_abandoned {
            return Planned::condition(Step::Status(ExitStatus::Unknown));
        }
        self.offset = statement.span.start;
        let mut steps = Vec::from_iter(self.expand_words(statement));
        for word in statement.all_words() {
            // As in `${a:-$(b)}`.
            let is_choice = |part: &WordPart| {
                matches!(part, WordPart::Opaque | WordPart::Variable { default: Some(_), .. })
            };
            let may_be_skipped = word.parts.iter().any(is_choice);
            for body in word.substitutions().filter(|body| !body.is_empty()) {
                let plan =
                    |planner: &mut Self| planner.substitution(body, statement.call().is_empty());
                steps.push(if may_be_skipped {
                    Step::Choice(vec![self.in_branch(plan), Step::Status(ExitStatus::Success)])
                } else {
                    plan(self)
                });
            }
        }
        self.offset = statement.span.start;
        let before = (self.is_silenced, self.is_captured, self.has_other_input);
        self.has_other_input |= statement.redirects.iter().any(Redirect::gives_input);
        self.is_silenced |= statement.redirects.iter().any(Redirect::takes_errors);
        self.is_captured |= statement.redirects.iter().any(Redirect::moves_output);
        self.observe(statement);
        let planned = match &statement.command {
            // It ends as its last substitution does.
            Command::Simple(words) if !steps.is_empty() && statement.call().is_empty() => {
                Planned { step: Step::Sequence(Vec::new()), ..self.simple(words, statement.join) }
            }
            Command::Simple(words) => self.simple(words, statement.join),
            command => self.compound(command),
        };
        // `exec >log` lasts.
        let lasts = statement.program() == Some("exec") && self.is_captured;
        (self.is_silenced, self.is_captured) = (before.0, before.1 || lasts);
        self.has_other_input &= before.2 || statement.program() == Some("exec");
        let written =
            statement.redirects.iter().filter(|it| it.writes()).filter_map(|it| it.file());
        let written: Vec<_> =
            written.filter_map(|file| self.shell.variables.expand(file).ok()).collect();
        self.written.extend(written.into_iter().map(|file| file.text));
        if steps.is_empty() {
            return planned;
        }
        steps.push(planned.step);
        Planned { step: Step::Sequence(steps), ..planned }
    }

    /// Forgets what an expansion may assign. Gives a step where the shell does not know one.
    fn expand_words(&mut self, statement: &Statement) -> Option<Step> {
        for name in statement.all_words().flat_map(|word| &word.may_assign) {
            self.shell.variables.assign(name, None);
        }
        let form = statement
            .all_words()
            .find_map(|word| word.bash_expansion)
            .filter(|_| self.is_in_dash())?;
        let start = self.next_start();
        self.need(Wanted::Bash(form), "", None);
        Some(Step::Fatal(Box::new(Step::Start(start, Box::new(Step::Status(ExitStatus::Success))))))
    }

    /// `decides_status` says that the command around it is only an assignment.
    fn substitution(&mut self, body: &[Statement], decides_status: bool) -> Step {
        self.is_leading = false;
        let before =
            (self.has_unknown_effects, self.is_handled, replace(&mut self.is_captured, true));
        let step = self.in_subshell(|planner| {
            planner.shell.has_errexit &= decides_status && planner.shell.name != "bash";
            planner.body(body)
        });
        (self.has_unknown_effects, self.is_handled, self.is_captured) = before;
        Step::Shell(Box::new(step))
    }

    fn compound(&mut self, command: &Command) -> Planned {
        let success = || Step::Status(ExitStatus::Success);
        Planned::condition(match command {
            Command::Group(body) => self.body(body),
            Command::Subshell(body) => {
                Step::Shell(Box::new(self.in_subshell(|planner| planner.body(body))))
            }
            Command::If { branches, otherwise } => {
                let mut steps = Vec::new();
                for (place, (condition, body)) in branches.iter().enumerate() {
                    let condition = if place == 0 {
                        self.condition(condition)
                    } else {
                        self.in_branch(|it| it.condition(condition))
                    };
                    steps.push((condition, self.in_branch(|planner| planner.body(body))));
                }
                let otherwise = otherwise
                    .as_ref()
                    .map_or_else(success, |body| self.in_branch(|it| it.body(body)));
                Step::If { branches: steps, otherwise: Box::new(otherwise) }
            }
            Command::Loop { keyword, head, condition, body } => {
                if let Some(name) = head.first().and_then(|word| word.bare()) {
                    self.shell.variables.assign(name, None);
                }
                let mut condition = self.condition(condition);
                if *keyword == "until" {
                    condition = Step::Not(Box::new(condition));
                }
                let body = self.in_branch(|planner| planner.body(body));
                if head.is_empty() {
                    Step::If { branches: vec![(condition, body)], otherwise: Box::new(success()) }
                } else {
                    Step::Choice(vec![body, success()])
                }
            }
            Command::Case { arms, .. } => {
                let mut steps = vec![success()];
                for (_, body) in arms {
                    steps.push(self.in_branch(|planner| planner.body(body)));
                }
                Step::Choice(steps)
            }
            Command::Function { name, body } => {
                let function = Function { body: body.clone(), file: self.file.clone() };
                self.shell.functions.insert(name.clone(), Rc::new(function));
                return Planned::plain(success());
            }
            Command::Arithmetic(names) => {
                names.iter().for_each(|name| self.shell.variables.assign(name, None));
                Step::Status(ExitStatus::Unknown)
            }
            Command::Simple(_) | Command::Unread(_) => {
                self.shell.variables.forget_all();
                self.may_have_exited = true;
                self.unknown(Unknown::Opaque)
            }
        })
    }

    fn condition(&mut self, condition: &[Statement]) -> Step {
        let was_handled = replace(&mut self.is_handled, true);
        let step = self.body(condition);
        self.is_handled = was_handled;
        step
    }

    fn in_branch(&mut self, plan: impl FnOnce(&mut Self) -> Step) -> Step {
        let (mark, folder) = (self.shell.variables.mark(), self.shell.folder.clone());
        let was_conditional = replace(&mut self.is_conditional, true);
        let step = plan(self);
        self.is_conditional = was_conditional;
        self.forget_branch(mark, &folder);
        step
    }

    /// Forgets what a branch has changed, since it may not have run.
    fn forget_branch(&mut self, mark: usize, folder: &WorkingFolder) {
        self.shell.variables.forget_since(mark);
        if self.shell.folder != *folder {
            self.shell.folder = WorkingFolder::Changed(Err(Unknown::Opaque));
        }
    }

    fn in_subshell<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let shell = &self.shell;
        let (mark, folder, options) =
            (shell.variables.mark(), shell.folder.clone(), (shell.has_errexit, shell.has_pipefail));
        let ends = (self.may_have_exited, self.may_have_returned);
        let was_subshell = replace(&mut self.shell.is_subshell, true);
        let planned = plan(self);
        self.shell.is_subshell = was_subshell;
        self.shell.variables.forget_since(mark);
        self.shell.folder = folder;
        (self.shell.has_errexit, self.shell.has_pipefail) = options;
        (self.may_have_exited, self.may_have_returned) = ends;
        planned
    }
}

/// Whether what follows a `||` is another way to do the work.
fn is_fallback(pipeline: &[Statement]) -> bool {
    let is_one_of = |statement: &Statement, names: &[&str]| {
        statement.program().is_some_and(|it| names.contains(&it))
    };
    match pipeline {
        [Statement { command: Command::Group(body), .. }] => {
            let Some((last, before)) = body.split_last() else { return false };
            !(is_one_of(last, &CHOOSES_STATUS) && before.iter().all(|it| is_one_of(it, &PRINTS)))
        }
        [only] => !is_one_of(only, &CHOOSES_STATUS),
        _ => true,
    }
}

/// Of a group, a condition or a loop, `set -e` looks only at the commands inside.
fn is_checked_by_errexit(pipeline: &[Statement]) -> bool {
    pipeline.len() > 1
        || pipeline.iter().all(|it| matches!(it.command, Command::Simple(_) | Command::Subshell(_)))
}
