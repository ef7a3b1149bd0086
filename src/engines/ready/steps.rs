//! What each step demands, and which of its faults `bob ready` can mend by itself.

use super::{Action, Step, StepName, StepState};
use crate::claude::{Checked, Depth, Hook, Session, Setup, absorb_missing_hooks, is_provided};
use crate::discover::manifests::Manifest;
use crate::discover::projects::Project;
use crate::discover::provisions::Provisions;
use crate::discover::{Site, dev};
use crate::model::finding::{Consequence, Finding, Id, Remedy, settle};
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::system::read::{self, FileError};

pub struct Grader<'a> {
    site: &'a Site<'a>,
    project: &'a Project<'a>,
    setup: &'a Setup,
    depth: Depth,
    provisions: Provisions,
}

impl<'a> Grader<'a> {
    pub fn new(
        site: &'a Site<'a>,
        project: &'a Project<'a>,
        setup: &'a Setup,
        depth: Depth,
    ) -> Self {
        Self { site, project, setup, depth, provisions: Provisions::of(site.context, project) }
    }

    pub fn steps(&self) -> Vec<Step> {
        let context = self.site.context;
        let (links, hooks) = self.links_and_hooks();
        let steps = [
            (StepName::Git, self.git()),
            (StepName::ClaudeDir, self.claude_dir()),
            (StepName::Manifest, self.manifest()),
            (StepName::Links, links),
            (StepName::Settings, with_unread(self.setup.check_settings())),
            (StepName::Hooks, hooks),
            (StepName::Extensions, with_unread(self.setup.check_extensions(context))),
            (StepName::Dev, self.dev()),
        ];
        steps.into_iter().map(|(name, findings)| self.step(name, findings)).collect()
    }

    fn step(&self, name: StepName, findings: Vec<Finding>) -> Step {
        let ignores = &self.site.context.config.ignore;
        let faults = findings.iter().filter(|finding| {
            finding.is_drift() && !ignores.iter().any(|rule| rule.matches(finding))
        });
        let actions: Vec<_> = faults.map(|fault| self.action_for(fault)).collect();
        let state = match actions.iter().all(Option::is_some) {
            _ if name == StepName::Manifest && !self.wants_manifest() => StepState::Skipped,
            _ if actions.is_empty() => StepState::Ok,
            true => StepState::Pending,
            false => StepState::Manual,
        };
        Step {
            name,
            state,
            findings: settle(findings, ignores),
            actions: actions.into_iter().flatten().collect(),
        }
    }

    fn action_for(&self, fault: &Finding) -> Option<Action> {
        let path = fault.path.clone()?;
        match (fault.id, fault.remedy.as_ref()?) {
            (Id::ClaudeDirMissing, Remedy::Run(_)) => Some(Action::CreateFolder(path)),
            (Id::ManifestMissing, _) => Some(Action::WriteManifest(path)),
            (Id::LinkMissing, _) => {
                let provision =
                    self.provisions.wanted.iter().find(|provision| provision.link == path)?;
                Some(Action::Link { link: path, target: provision.target.clone() })
            }
            (_, Remedy::Link { link, target })
                if self.project.contains(folder_of(link))
                    && is_provided(self.site.context, target) =>
            {
                Some(Action::Link { link: link.clone(), target: target.clone() })
            }
            (_, Remedy::MakeExecutable(script)) if self.project.contains(script) => {
                Some(Action::MakeExecutable(script.clone()))
            }
            _ => None,
        }
    }

    fn converge(&self) -> Remedy {
        Remedy::Run(ShellLine::new("bob ready").path(&self.project.root))
    }

    fn git(&self) -> Vec<Finding> {
        let root = &self.project.root;
        let git = ShellLine::new("git -C").path(root);
        let (id, message, remedy) = match &self.project.repo {
            Ok(Some(_)) => return Vec::new(),
            Ok(None) => (
                Id::NotACheckout,
                format!("{} is not a git checkout", root.display()),
                Remedy::Run(git.syntax("init")),
            ),
            Err(unreadable) => {
                (Id::Unreadable, unreadable.to_string(), Remedy::Show(git.syntax("status")))
            }
        };
        vec![Finding::drift(id, Consequence::NotLoaded, message, remedy).at(root)]
    }

    fn claude_dir(&self) -> Vec<Finding> {
        let folder = self.project.root.join(".claude");
        let (fault, remedy) = match read::is_present(&folder) {
            _ if folder.is_dir() => return Vec::new(),
            true => ("is not a folder", Remedy::inspect(&folder)),
            false => ("does not exist", self.converge()),
        };
        let message =
            format!("{} {fault}; this project has no set-up of its own", folder.display());
        vec![
            Finding::drift(Id::ClaudeDirMissing, Consequence::NotLoaded, message, remedy)
                .at(&folder),
        ]
    }

    fn wants_manifest(&self) -> bool {
        !matches!(self.project.manifest, Ok(None))
            || self.site.manifests().are_expected
            || self.project.is_renamed
    }

    fn manifest(&self) -> Vec<Finding> {
        let manifests = self.site.manifests();
        let advice = |error: &FileError, effect| {
            error.as_finding(Id::ManifestInvalid, Consequence::Advice, effect)
        };
        match self.project.manifest {
            Err(error) => vec![error.as_finding(
                Id::ManifestInvalid,
                Consequence::NotLoaded,
                "this project's items are not linked",
            )],
            Ok(Some(manifest)) => {
                let rivals = manifests.found.iter().filter(|other| {
                    other.path == manifest.path && other.file.path != manifest.file.path
                });
                let rival = |other: &Manifest| {
                    advice(
                        &other.file.fault("/_meta/path", "another manifest has it too"),
                        "this one is not used",
                    )
                };
                let rituals = manifest
                    .rituals()
                    .err()
                    .map(|error| advice(&error, "its rituals are not graded"));
                rivals.map(rival).chain(rituals).collect()
            }
            Ok(None) => {
                let unplaced = manifests.broken.iter().filter(|broken| broken.path.is_none());
                let missing = self.wants_manifest().then(|| self.missing_manifest());
                missing
                    .into_iter()
                    .chain(unplaced.map(|broken| advice(&broken.error, "it manages no project")))
                    .collect()
            }
        }
    }

    fn missing_manifest(&self) -> Finding {
        let Project { name, root, .. } = self.project;
        let named = |name: &str| {
            Remedy::Run(ShellLine::new("bob ready").path(root).syntax("--name").arg(name))
        };
        let manifests = self.site.manifests();
        let is_free =
            |name: &String| manifests.file_for(name).is_some_and(|file| !read::is_present(&file));
        if let Some(file) = manifests.file_for(name).filter(|_| is_free(name)) {
            let remedy = if self.project.is_renamed { named(name) } else { self.converge() };
            let message = format!("no manifest manages this project; {} would", file.display());
            return Finding::drift(Id::ManifestMissing, Consequence::NotLoaded, message, remedy)
                .at(&file);
        }
        let stem: String = name.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect();
        let free =
            (2..1000).map(|number| format!("{stem}-{number}")).find(is_free).unwrap_or_default();
        let message = format!(
            "no manifest manages this project, and the name {name} is taken or cannot be a manifest's"
        );
        Finding::drift(Id::ManifestNameTaken, Consequence::NotLoaded, message, named(&free))
            .at(&manifests.folder)
    }

    fn links_and_hooks(&self) -> (Vec<Finding>, Vec<Finding>) {
        let context = self.site.context;
        let session = Session {
            context,
            project: Some(&self.project.root),
            setups: vec![&self.site.home, self.setup],
            depth: self.depth,
        };
        let mut findings =
            self.provisions.findings(self.project, with_unread(self.setup.check_links(context)));
        // The settings step has already named a settings file that cannot be read.
        let mut hooks = self.setup.check_hooks(&session);
        hooks.errors.retain(|error| folder_of(&error.path) != self.project.root.join(".claude"));
        let (missing, mut hooks): (Vec<_>, Vec<_>) =
            with_unread(hooks).into_iter().partition(|finding| finding.id == Id::HookMissing);
        findings.extend(missing);
        absorb_missing_hooks(&mut findings);
        hooks.splice(..0, findings.extract_if(.., |finding| finding.id == Id::HookMissing));
        if self.depth != Depth::FilesOnly {
            hooks.extend(self.worktree_note().into_iter().chain(self.below_root_note()));
        }
        (findings, hooks)
    }

    fn worktree_note(&self) -> Option<Finding> {
        let main = Some(self.project.main_checkout()).filter(|main| *main != self.project.root)?;
        let own: Vec<_> = self.setup.hooks().iter().map(Hook::judged_text).collect();
        let lacking = Setup::of_project(main)
            .hooks()
            .iter()
            .filter(|hook| !own.contains(&hook.judged_text()))
            .count();
        let message =
            format!("this worktree lacks {} that {} has", count(lacking, "hook"), main.display());
        (lacking > 0)
            .then(|| Finding::note(Id::WorktreeHooksMissing, message).at(&self.project.root))
    }

    fn below_root_note(&self) -> Option<Finding> {
        let (cwd, root) = (&self.site.context.cwd, &self.project.root);
        let message = format!(
            "claude started in this folder would not load the project's hooks; start it in {}",
            root.display()
        );
        (cwd != root && cwd.starts_with(root))
            .then(|| Finding::note(Id::BelowRoot, message).at(cwd))
    }

    fn dev(&self) -> Vec<Finding> {
        let invalid = |error: FileError, consequence, effect| {
            error.as_finding(Id::DevInvalid, consequence, effect)
        };
        match dev::ports(&self.project.root) {
            Err(error) => {
                vec![invalid(error, Consequence::NotLoaded, "its ports and backups are not known")]
            }
            Ok((_, faults)) => faults
                .into_iter()
                .map(|error| invalid(error, Consequence::Advice, "that port is left out"))
                .collect(),
        }
    }
}

/// A step has no error state, so what it could not read is a fault for a person.
fn with_unread(Checked { findings, errors }: Checked) -> Vec<Finding> {
    let unread = |error: &FileError| {
        error.as_finding(Id::Unreadable, Consequence::NotLoaded, "it could not be checked")
    };
    errors.iter().map(unread).chain(findings).collect()
}
