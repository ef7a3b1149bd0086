//! Makes fixes agree with the source. A fix that changed only the home would be undone by the next
//! deploy, or would itself become a live edit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Remedy};
use crate::dotfiles::drift::{Change, Comparison, Deployable, SETTINGS};
use crate::dotfiles::source::{Source, Tree};
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::rules::hooks::start::MISSING;
use crate::system::context::Context;
use crate::system::json::{JsonFile, same_value};
use crate::system::read;

const OWN_SCRIPT: &str = "scripts/deploy.sh";

/// A script may skip a folder or keep a lost mode, and would then be suggested for ever.
const THEN_THE_REST: &str = "&& bob deploy";

/// How this home gets deployed.
pub struct Deploy<'a> {
    context: &'a Context,
    comparison: &'a Comparison,
    /// The user's own command, where there is one and it is safe to run.
    own: Option<ShellLine>,
    /// `chezmoi`, with the flag that points it at the source where it needs one.
    chezmoi: Option<ShellLine>,
    tree: Option<&'a Tree>,
}

impl<'a> Deploy<'a> {
    pub fn new(context: &'a Context, source: &'a Source, comparison: &'a Comparison) -> Self {
        let chezmoi =
            source.tree.as_ref().and_then(|tree| tree.chezmoi.as_ref()).map(
                |chezmoi| match chezmoi.is_default {
                    true => ShellLine::new("chezmoi"),
                    false => ShellLine::new("chezmoi --source").path(&source.root),
                },
            );
        let script = source.root.join(OWN_SCRIPT);
        let own = match chezmoi.clone() {
            // It may overwrite anything, so it is offered only when everything is known to be safe to replace.
            _ if !comparison.is_safe_to_overwrite() => None,
            Some(chezmoi) => chezmoi_apply(context, chezmoi, comparison),
            None if read::is_executable(&script) => {
                Some(ShellLine::running(&script).syntax(THEN_THE_REST))
            }
            None => {
                script.is_file().then(|| ShellLine::new("bash").path(&script).syntax(THEN_THE_REST))
            }
        };
        Self { context, comparison, own, chezmoi, tree: source.tree.as_ref() }
    }

    /// The command that mends `change`. A user's own command may only ever add files.
    pub fn remedy(&self, change: Change) -> Remedy {
        let own = self.own.clone().filter(|_| change != Change::Orphan);
        Remedy::Run(own.unwrap_or_else(|| ShellLine::new("bob deploy")))
    }

    pub fn redirect(&self, finding: &mut Diagnostic) {
        if let Some(remedy) = self.redirected(finding) {
            finding.remedy = Some(remedy);
        }
    }

    fn redirected(&self, finding: &Diagnostic) -> Option<Remedy> {
        let remedy = finding.remedy.as_ref()?;
        let subject = finding.path().and_then(|path| self.relative(path));
        let change = subject.as_ref().and_then(|subject| self.comparison.pending(subject, None));
        if let Remedy::Edit { file, line } = remedy {
            let span = finding.span.as_ref().filter(|span| span.path() == file);
            let parsed =
                span.and_then(|span| Some((JsonFile::read(file).ok()??, span.range.start)));
            let pointer = parsed
                .map(|(json, offset)| json.root().pointer_to(offset))
                .filter(|pointer| !pointer.is_empty());
            return match change {
                Some(Change::Missing) if *finding.rule == MISSING && finding.subject.is_some() => {
                    Some(self.remedy(Change::Missing))
                }
                None if *finding.rule == MISSING && finding.subject.is_some() => subject
                    .and_then(|script| self.copy_of(&script))
                    .or_else(|| self.redirected_edit(file, *line, pointer.as_deref())),
                _ => self.redirected_edit(file, *line, pointer.as_deref()),
            };
        }
        let subject = subject?;
        let home = self.context.home.join(&subject);
        let source = self
            .comparison
            .source_of(&subject)
            .filter(|source| !read::lead_to_same(&source.path, &home));
        let in_source = match (remedy, change) {
            (Remedy::MakeExecutable(_), _)
                if source.is_some_and(|source| !source.is_executable()) =>
            {
                self.make_executable(source?, &home)?
            }
            (Remedy::Link { .. } | Remedy::RemoveLink(_), _) => {
                self.mirrored_link(remedy, source?)?
            }
            (_, Some(change)) => return Some(self.remedy(change)),
            (Remedy::StripCarriageReturns(_), None) if has_carriage_return(&source?.path) => {
                Remedy::StripCarriageReturns(read::real_path(&source?.path))
            }
            (Remedy::Rename { to, .. }, None) => Remedy::Rename {
                from: source?.path.clone(),
                to: source?.path.with_file_name(to.file_name()?),
            },
            _ => return None,
        };
        // Both sides change together, which also holds where the source's file is not committed yet.
        Some(Remedy::All(vec![remedy.clone(), in_source]))
    }

    /// A missing script that the source has outside the entries that are deployed.
    fn copy_of(&self, script: &Path) -> Option<Remedy> {
        let (from, to) = (self.tree?.folder.join(script), self.context.home.join(script));
        let copy = [
            ShellLine::new("mkdir -p").path(folder_of(&to)),
            ShellLine::new("cp -p").path(&from).path(&to),
        ];
        (from.is_file() && !read::is_present(&to)).then(|| Remedy::Run(ShellLine::all(copy)))
    }

    /// chezmoi keeps the mode in the file's name.
    fn make_executable(&self, source: &Deployable, home: &Path) -> Option<Remedy> {
        let Some(chezmoi) = self.chezmoi.clone() else {
            return Some(Remedy::MakeExecutable(source.path.clone()));
        };
        self.context.find_program(Path::new("chezmoi"))?;
        Some(Remedy::Run(chezmoi.syntax("chattr +executable").path(home)))
    }

    fn mirrored_link(&self, remedy: &Remedy, source: &Deployable) -> Option<Remedy> {
        let link = Some(source.path.clone()).filter(|link| read::is_dead_link(link))?;
        Some(match remedy {
            Remedy::Link { target, .. } => Remedy::Link { link, target: target.clone() },
            _ => Remedy::RemoveLink(link),
        })
    }

    /// An old version is deployed before anyone edits it, and a current one is edited at its source.
    fn redirected_edit(&self, file: &Path, line: usize, pointer: Option<&str>) -> Option<Remedy> {
        let relative = self.relative(file)?;
        let key = pointer.and_then(|pointer| pointer.split('/').nth(1));
        if let Some(change) =
            self.comparison.pending(&relative, key).filter(|change| *change != Change::Mode)
        {
            return Some(self.remedy(change));
        }
        let source = &self.comparison.source_of(&relative)?.path;
        let line = match pointer.zip(key) {
            Some((pointer, key)) => {
                let (here, there) = (JsonFile::read(file).ok()??, JsonFile::read(source).ok()??);
                let is_local = self.context.config.host.local_keys.iter().any(|local| local == key);
                let is_deployed = !is_local && same_value(&here.value()[key], &there.value()[key]);
                is_deployed
                    .then(|| there.line_of(pointer) + line.saturating_sub(here.line_of(pointer)))?
            }
            None => (read::bytes(file).ok()? == read::bytes(source).ok()?).then_some(line)?,
        };
        Some(Remedy::edit(source, line))
    }

    fn relative(&self, path: &Path) -> Option<PathBuf> {
        let home = &self.context.home;
        let real_home = read::real_path(home);
        path.strip_prefix(home).or_else(|_| path.strip_prefix(&real_home)).ok().map(Path::to_owned)
    }
}

/// Only for the paths that lag. Applied to the whole home, chezmoi would also empty `exact_` folders
/// of local files, and render templates over files that it has never written.
fn chezmoi_apply(
    context: &Context,
    chezmoi: ShellLine,
    comparison: &Comparison,
) -> Option<ShellLine> {
    const MOST_TARGETS: usize = 12;
    context.find_program(Path::new("chezmoi"))?;
    // chezmoi does not make the folders above a target.
    let target = |relative: &PathBuf| {
        let path = context.home.join(relative);
        let is_absent = |part: &&Path| part.starts_with(&context.home) && !read::is_present(part);
        path.ancestors().take_while(is_absent).last().unwrap_or(&path).to_owned()
    };
    let lagging = comparison.differences.iter().filter(|difference| {
        difference.is_deployable() && difference.change != Change::Orphan && !difference.in_flight
    });
    let mut targets: BTreeSet<_> = lagging.map(|difference| target(&difference.relative)).collect();
    let writes_settings = targets.contains(&context.home.join(SETTINGS));
    if writes_settings {
        // New settings may name a script that only chezmoi can render.
        let is_absent = |relative: &&PathBuf| !read::is_present(&context.home.join(relative));
        targets.extend(comparison.uncompared.iter().filter(is_absent).map(target));
    }
    let drops_local_keys = writes_settings && comparison.has_local_keys;
    // Without input chezmoi stops at a file that has changed since it wrote it.
    ((1..=MOST_TARGETS).contains(&targets.len()) && !drops_local_keys)
        .then(|| chezmoi.syntax("apply --no-tty").paths(targets).syntax("</dev/null || bob deploy"))
}

fn has_carriage_return(script: &Path) -> bool {
    read::bytes(script).ok().flatten().is_some_and(|bytes| bytes.contains(&b'\r'))
}
