//! The installed Claude Code. Its version is read from where it lies; nothing is started.

use std::path::{Path, PathBuf};

use super::facts::versions::Version;
use crate::model::path::name_of;
use crate::system::context::Context;

const PROGRAM: &str = "claude";

pub struct Install {
    pub path: PathBuf,
    pub version: Option<Version>,
}

/// Each `claude` on `PATH`. The shell starts the first.
pub fn on_path(context: &Context) -> impl Iterator<Item = Install> {
    let programs = context.search_path().map(|folder| folder.join(PROGRAM));
    programs
        .filter(|path| context.disk.is_executable(path))
        .map(|path| Install { version: version_of(context, &path), path })
}

fn version_of(context: &Context, program: &Path) -> Option<Version> {
    let real = context.disk.real_path(program);
    let above = || real.ancestors().take(3);
    let is_package =
        |folder: &&Path| folder.parent().is_some_and(|it| it.ends_with("@anthropic-ai"));
    if let Some(package) = above().find(is_package) {
        let manifest = context.disk.json(&package.join("package.json")).ok()??;
        return Version::parse(manifest.root().text_at("version")?);
    }
    // As in `claude/versions/2.1.358`, `claude-code/2.1.358/claude` and `…-claude-code-2.1.358/bin`.
    // The `node/22.1.0/bin` of a version manager is not its own.
    above().find_map(|path| {
        let (name, holder) = (name_of(path), name_of(path.parent()?));
        match name.split_once("-claude-code-") {
            Some((_, version)) => Version::parse(version),
            None if holder.starts_with(PROGRAM) || path.parent()?.ends_with("claude/versions") => {
                Version::parse(&name)
            }
            None => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change::FileState;
    use crate::system::context::Variables;
    use crate::system::files::Files;

    #[test]
    fn each_installer_leaves_the_version_in_its_own_place() {
        const PACKAGE: &str = "/node/22.1.0/lib/node_modules/@anthropic-ai/claude-code";
        for (real, is_known) in [
            ("/h/.local/share/claude/versions/2.1.206", true),
            ("/opt/homebrew/Caskroom/claude-code@latest/2.1.206/claude", true),
            ("/nix/store/abc-claude-code-2.1.206/bin/claude", true),
            ("/h/.asdf/installs/claude/2.1.206/bin/claude", true),
            (&format!("{PACKAGE}/bin/claude.exe"), true),
            ("/node/22.1.0/bin/claude", false),
            ("/h/.local/share/mise/shims/claude", false),
        ] {
            let files = Files::in_memory([
                ("/bin/claude".into(), FileState::Link(real.into())),
                (real.into(), FileState::text("").made_executable()),
                (
                    format!("{PACKAGE}/package.json").into(),
                    FileState::text(r#"{"version": "2.1.206"}"#),
                ),
            ]);
            let none = Variables(Default::default());
            let context = Context::new(files, none, "/h".into(), "/h".as_ref(), &[]).unwrap();
            let found = on_path(&context).next().unwrap().version;
            assert_eq!(found, Version::parse("2.1.206").filter(|_| is_known), "{real}");
        }
    }
}
