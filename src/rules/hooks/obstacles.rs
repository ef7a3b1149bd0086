//! Puts into words why a hook, a helper or a server cannot start. The caller says what follows.

use std::path::Path;

use super::start::rewritten;
use super::start::{
    ABSOLUTE_HOME, CRLF, MISSING, NOT_EXECUTABLE, PROGRAM_MISSING, SCRIPT_BROKEN, SHELL_SYNTAX,
    UNQUOTED_PATH,
};
use crate::claude::Setup;
use crate::claude::facts::SHELL;
use crate::claude::launch::Launch;
use crate::claude::start::plan::{Runs, ScriptLine};
use crate::claude::start::{Fault, Obstacle, ScriptFault};
use crate::diagnostic::{Diagnostic, Fix, Impact, Op, Remedy, Rule};
use crate::dotfiles::chezmoi;
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::project::Invocation;

/// What is started, which decides the variables that its command can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launched {
    /// A helper such as the status line counts as one.
    Hook,
    Server,
    PluginPart,
}

impl Launched {
    pub fn unless_in(self, plugin_root: Option<&Path>) -> Self {
        if plugin_root.is_some() { Self::PluginPart } else { self }
    }
}

pub struct Wording<'a> {
    pub setup: &'a Setup<'a>,
    pub invocation: Invocation,
    pub launch: &'a Launch,
    pub launched: Launched,
}

impl Wording<'_> {
    pub fn diagnostic(&self, obstacle: &Obstacle) -> Diagnostic {
        let mut diagnostic = self.of_fault(&obstacle.fault).note_if(obstacle.runs != Runs::Always);
        if let Some(ScriptLine { path, line }) = &obstacle.needed_by {
            diagnostic.message =
                redacted!("{} (needed by {}:{line})", diagnostic.message, path.display());
            let is_about_its_name =
                *diagnostic.rule == MISSING || *diagnostic.rule == PROGRAM_MISSING;
            if is_about_its_name && self.setup.any_clone().is_none() {
                diagnostic.remedy = Some(Remedy::edit(path, *line));
            }
        }
        diagnostic
    }

    fn of_fault(&self, fault: &Fault) -> Diagnostic {
        let (span, is_any_clone) = (&self.launch.span, self.setup.any_clone().is_some());
        let in_bash = |mark: &str, what: &str| {
            SHELL_SYNTAX
                .at(span, redacted!("`{mark}` is bash {what}, and hooks run under dash here"))
                .help("wrap the command in `bash -c`")
                .note_if(is_any_clone)
        };
        match fault {
            Fault::EmptyCommand => MISSING.at(span, "the command is empty"),
            Fault::PersonalHome { home, is_needed } => {
                let plural = redacted!(
                    "commands spell out the home folder of {}, which other machines lack",
                    name_of(Path::new(home))
                );
                ABSOLUTE_HOME.at(span, "the command spells out one person's home folder, which other machines lack").note_if(!is_needed).help(self.portable_start()).one_of(home, span.location(), plural)
            }
            Fault::Syntax { bash: Some(mark), .. } => in_bash(mark, "syntax"),
            Fault::Syntax { shell, bash: None } => SHELL_SYNTAX.at(
                span,
                redacted!(
                    "{} cannot parse this command",
                    if *shell == "sh" { SHELL } else { shell }
                ),
            ),
            Fault::BashWord { word, is_fatal: true } => in_bash(word, "only"),
            Fault::BashWord { word, is_fatal: false } => {
                in_bash(word, "only").so(Impact::NotLoaded, "that command fails").note()
            }
            Fault::Unquoted { variable, fixed } => {
                let cause = redacted!("${variable} is not in quotes, and its value has a space");
                UNQUOTED_PATH
                    .at(span, cause.clone())
                    .with_fix(rewritten(self.launch, fixed.as_deref()))
                    .help(redacted!("write \"${variable}\""))
                    .one_of(
                        variable,
                        span.location(),
                        redacted!("hooks do not run, because {cause}"),
                    )
            }
            Fault::Unexpanded { path, fixed } => {
                let help = match (&self.launch.args, self.launched) {
                    (None, _) => {
                        "write \"$HOME\" for `~`, and put variables in double quotes".into()
                    }
                    (_, Launched::Hook) => "no shell takes part here, so write the path out".into(),
                    _ => redacted!("no shell takes part here, so {}", self.portable_start()),
                };
                let cause = redacted!(
                    "{} is not expanded as it is written, so it does not exist",
                    Redacted::program(path)
                );
                MISSING
                    .at(span, cause)
                    .help(help)
                    .with_fix(rewritten(self.launch, fixed.as_deref()))
            }
            Fault::WindowsPath { path, is_under_wsl } => MISSING
                .at(span, redacted!("{} is a Windows path", Redacted::program(path)))
                .note_if(*is_under_wsl),
            Fault::NotSplit => MISSING
                .at(span, "`command` is one program, and is not split into words")
                .help("move the other words to `args`"),
            Fault::ProgramMissing(name) => {
                let name = name.as_deref().map_or_else(Redacted::hidden, |name| {
                    Redacted::shortened(&Redacted::program(name), 300)
                });
                let user = if self.launched == Launched::Server { "server" } else { "hook" };
                let help = redacted!("install {name}, or remove this {user}");
                self.without_program(&name, PROGRAM_MISSING.at(span, absence(&name)).help(help))
            }
            Fault::Script { path, real_path, fault } => self.of_script(path, real_path, fault),
        }
    }

    fn of_script(&self, path: &Path, real_path: &Path, fault: &ScriptFault) -> Diagnostic {
        let clone = self.setup.any_clone();
        let about = |rule: &'static Rule, fault: Redacted| {
            rule.about(path, redacted!("{} {fault}", path.display())).declared_at(&self.launch.span)
        };
        let broken = |fault: Redacted, line| {
            about(&SCRIPT_BROKEN, fault).with_remedy(Remedy::edit(path, line))
        };
        let root = clone.map_or(Path::new(""), |clone| clone.root());
        let git = |action, file: &Path| {
            ShellLine::new("git -C")
                .path(root)
                .syntax(action)
                .arg(file.strip_prefix(root).unwrap_or(file))
        };
        let real_path = real_path.to_owned();
        match fault {
            ScriptFault::Missing { absent_folder, may_be_installed } => {
                let mut diagnostic =
                    about(&MISSING, "does not exist".into()).note_if(*may_be_installed);
                diagnostic.absent_folder.clone_from(absent_folder);
                diagnostic
            }
            ScriptFault::InAnotherHome { here, fixed } => {
                about(&MISSING, redacted!("is in another home (yours is {})", here.display()))
                    .with_fix(rewritten(self.launch, fixed.as_deref()))
            }
            ScriptFault::IsFolder => about(&MISSING, "is a folder".into()),
            ScriptFault::NotExecutable => about(&NOT_EXECUTABLE, "is not executable".into())
                .with_fix(Fix::safe(Op::MakeExecutable(real_path))),
            ScriptFault::CarriageReturns => about(&CRLF, "has Windows line endings".into())
                .with_remedy(Remedy::edit(path, 1))
                .with_fix(Fix::safe(Op::StripCarriageReturns(real_path))),
            ScriptFault::InterpreterMissing(name) => {
                let name = Redacted::shortened(name, 80);
                let diagnostic =
                    about(&PROGRAM_MISSING, redacted!("cannot start: {}", absence(&name)));
                self.without_program(&name, diagnostic.with_remedy(Remedy::edit(path, 1)))
            }
            ScriptFault::ForeignBuild => {
                about(&SCRIPT_BROKEN, "was built for another system".into())
                    .help("install a build for this one")
                    .with_remedy(Remedy::inspect(path))
            }
            ScriptFault::LfsPointer => about(&SCRIPT_BROKEN, "is only a Git LFS pointer".into())
                .help("run `git lfs pull`")
                .with_remedy(Remedy::inspect(path)),
            ScriptFault::ByteOrderMark => broken("has a byte-order mark before its `#!`".into(), 1)
                .help("save it as UTF-8 without a BOM")
                .with_fix(Fix::safe(Op::StripByteOrderMark(real_path))),
            ScriptFault::NoShebang => broken("has no `#!` on its first line".into(), 1)
                .help("start it with a line such as `#!/usr/bin/env python3`"),
            ScriptFault::Syntax { line, bash: Some(mark), may_be_skipped, .. } => broken(
                redacted!("has the bash syntax `{mark}`, but dash runs it"),
                line.unwrap_or(1),
            )
            .help("run it with bash")
            .note_if(clone.is_some() || *may_be_skipped),
            ScriptFault::Syntax { shell, line, .. } => {
                broken("has a syntax error".into(), line.unwrap_or(1))
                    .help(redacted!("`{shell} -n` on the file shows where"))
            }
            ScriptFault::BashWord { word, line, is_fatal } => {
                let uses = broken(redacted!("uses bash's `{word}`, but dash runs it"), *line)
                    .help("run it with bash");
                if *is_fatal {
                    uses.note_if(clone.is_some())
                } else {
                    uses.so(Impact::NotLoaded, "that command fails").note()
                }
            }
            ScriptFault::NotAdded { is_being_committed } => {
                about(&MISSING, "has not been added to git, so a clone lacks it".into())
                    .with_remedy(Remedy::Run(git("add --", path)))
                    .note_if(!is_being_committed)
            }
            ScriptFault::BehindLocalLink => {
                about(&MISSING, "is reached by a symlink that works only in this clone".into())
                    .help("commit a relative symlink")
            }
            ScriptFault::Ignored { is_authored } => {
                let help = match self.launched {
                    Launched::Hook if clone.is_some_and(|it| it.tree.is_none()) => {
                        "commit it, or move the hook to settings.local.json"
                    }
                    Launched::Server => {
                        "commit it, or keep the server to yourself with `claude mcp add`"
                    }
                    Launched::Hook | Launched::PluginPart => "commit it",
                };
                about(&MISSING, "is ignored by git, so a clone lacks it".into())
                    .note_if(!is_authored)
                    .help(help)
            }
            ScriptFault::NotExecutableInGit => {
                let commands = [
                    ShellLine::new("chmod +x").path(&real_path),
                    git("add --chmod=+x --", &real_path),
                ];
                about(&NOT_EXECUTABLE, "is not executable in git".into())
                    .with_remedy(Remedy::Run(ShellLine::all(commands)))
            }
            ScriptFault::NotExecutableForChezmoi => {
                let rename = ShellLine::new("mv -n").path(path).path(&chezmoi::as_executable(path));
                about(&NOT_EXECUTABLE, "lacks chezmoi's `executable_` before its name".into())
                    .with_remedy(Remedy::Run(rename))
            }
        }
    }

    fn without_program(&self, name: &Redacted, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic
            .one_of(
                name,
                self.launch.span.location(),
                redacted!("hooks do not run, because {}", absence(name)),
            )
            .note_if(self.launch.is_powershell || self.invocation == Invocation::Unattended)
    }

    /// How to write a path that holds on every machine.
    fn portable_start(&self) -> &'static str {
        match (self.launched, self.launch.args.is_some()) {
            (Launched::Hook, false) => r#"start the path with "$HOME" or "$CLAUDE_PROJECT_DIR""#,
            (Launched::Hook, true) => "start the path with ${CLAUDE_PROJECT_DIR}",
            (Launched::Server, _) => "start the path with ${HOME}, or use a path in the project",
            (Launched::PluginPart, false) => r#"start the path with "${CLAUDE_PLUGIN_ROOT}""#,
            (Launched::PluginPart, true) => "start the path with ${CLAUDE_PLUGIN_ROOT}",
        }
    }
}

fn absence(program: &Redacted) -> Redacted {
    redacted!(
        "{program} {}",
        if program.contains('/') { "does not exist" } else { "is not on PATH" }
    )
}
