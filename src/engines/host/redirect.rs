//! Makes fixes agree with the source. A fix that changed only the home would be undone by the next
//! deploy, or would itself become a live edit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::own_command::{self, OwnCommand};
use crate::diagnostic::{Diagnostic, Op, Remedy};
use crate::dotfiles::drift::{Change, Comparison};
use crate::dotfiles::source::Source;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::rules::hooks::start::MISSING;
use crate::syntax::json::{JsonFile, on_one_line};
use crate::system::context::Context;

pub struct Redirector<'a> {
    context: &'a Context,
    comparison: &'a Comparison,
    real_home: PathBuf,
    own: OwnCommand,
    parsed: RefCell<HashMap<PathBuf, Option<Rc<JsonFile>>>>,
}

impl<'a> Redirector<'a> {
    pub fn new(context: &'a Context, source: &Source, comparison: &'a Comparison) -> Self {
        let own = own_command::find(context, source, comparison);
        Self {
            context,
            comparison,
            real_home: context.files.real_path(&context.home),
            own,
            parsed: RefCell::default(),
        }
    }

    /// The command that mends `change`. A user's own command may only ever add files.
    pub(super) fn remedy(&self, change: Change) -> Remedy {
        Remedy::Run(match &self.own {
            OwnCommand::Offered(own) if change != Change::Orphan => own.clone(),
            _ => ShellLine::new("bob deploy"),
        })
    }

    pub(super) fn has_own_command_failed(&self) -> bool {
        matches!(self.own, OwnCommand::Ineffective)
    }

    pub fn redirect(&self, finding: &mut Diagnostic) {
        let op = finding.fix.as_ref().and_then(|fix| fix.ops.first());
        let subject = finding.subject.as_deref().and_then(|path| self.relative(path));
        if let Some(Op::MakeExecutable(script)) = op {
            let source =
                self.relative(script).and_then(|script| self.comparison.source_of(&script));
            let is_generated =
                subject.is_some_and(|script| self.comparison.generated.contains_key(&script));
            if is_generated
                || source.is_some_and(|source| !source.is_executable(&self.context.files))
            {
                finding.remedy = Some(Remedy::Run(ShellLine::new("bob fix")));
            }
            return;
        }
        let is_on_its_way =
            |script: &PathBuf| self.comparison.pending(script, None) == Some(Change::Missing);
        if *finding.rule == MISSING && subject.as_ref().is_some_and(is_on_its_way) {
            return finding.remedy = Some(self.remedy(Change::Missing));
        }
        let (file, line) = match (&finding.remedy, op) {
            (Some(Remedy::Edit { file, line }), _) => (file.as_path(), *line),
            (_, Some(op)) => (op.path(), 1),
            _ => return,
        };
        let Some(relative) = self.relative(file) else { return };
        let span = finding.span.as_ref().filter(|span| span.path() == file);
        let pointer =
            span.and_then(|span| Some(self.json(file)?.root().pointer_to(span.range.start)));
        let pointer = pointer.filter(|pointer| !pointer.is_empty());
        let key = pointer.as_ref().and_then(|pointer| pointer.split('/').nth(1));
        let is_local = key.is_some_and(|key| {
            self.context.config.host.local_keys.iter().any(|local| local == key)
        });
        if let Some(template) = self.comparison.generated.get(&relative) {
            finding.unfixable =
                finding.fix.take().map(|_| redacted!("it comes from {}", template.display()));
            finding.remedy = Some(Remedy::edit(template, 1));
        } else if let Some(change) =
            self.comparison.pending(&relative, key).filter(|change| *change == Change::Behind)
        {
            // An old version is deployed before anyone changes it.
            (finding.fix, finding.remedy) = (None, Some(self.remedy(change)));
        } else if matches!(finding.remedy, Some(Remedy::Edit { .. })) && !is_local {
            let in_source = self.edit_in_source(&relative, line, pointer.as_deref());
            finding.remedy = in_source.or(finding.remedy.take());
        }
    }

    /// A current version is edited at its source.
    fn edit_in_source(
        &self,
        relative: &Path,
        line: usize,
        pointer: Option<&str>,
    ) -> Option<Remedy> {
        let source = &self.comparison.source_of(relative)?.path;
        if !self.comparison.merges.contains_key(relative) && pointer.is_none() {
            return Some(Remedy::edit(source, line));
        }
        let (here, there) = (self.json(&self.context.home.join(relative))?, self.json(source)?);
        let [ours, theirs] =
            [&here, &there].map(|file| file.root().nearest(pointer.unwrap_or_default()));
        let is_deployed =
            ours.key() == theirs.key() && on_one_line(ours.raw()) == on_one_line(theirs.raw());
        is_deployed.then(|| {
            Remedy::edit(
                source,
                theirs.key_span().line() + line.saturating_sub(ours.key_span().line()),
            )
        })
    }

    fn json(&self, path: &Path) -> Option<Rc<JsonFile>> {
        let parse = || Some(Rc::new(self.context.files.json(path).ok()??));
        self.parsed.borrow_mut().entry(path.to_owned()).or_insert_with(parse).clone()
    }

    fn relative(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.context.home)
            .or_else(|_| path.strip_prefix(&self.real_home))
            .ok()
            .map(Path::to_owned)
    }
}
