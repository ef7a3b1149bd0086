//! Path rules: gitignore patterns below one of four folders, without regard to case.

use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;

use crate::claude::origin::LayerKind;
use crate::claude::session::Session;
use crate::system::files::Files;

/// The folders that patterns start from.
#[derive(Clone)]
pub struct Anchors {
    pub user_home: PathBuf,
    /// The folder of the user's settings.
    pub home: PathBuf,
    pub working: PathBuf,
    /// Further working folders, where the relative patterns of deny and ask rules start too.
    pub additional: Vec<PathBuf>,
    pub(super) files: Files,
}

/// Where `dir/**` matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// As in deny and ask rules.
    AnyDepth,
    /// As in allow rules and in a hook's `if`.
    TopOnly,
}

impl Anchors {
    /// Without a start, the working folder is one that no pattern names.
    pub fn of(session: &Session<'_>) -> Self {
        let context = session.context();
        Self {
            user_home: context.user_home.clone(),
            home: context.home.clone(),
            working: session.start().unwrap_or(Path::new("/\u{1}")).to_owned(),
            additional: Vec::new(),
            files: context.files.clone(),
        }
    }

    /// Whether `folder`, at which patterns start, is a real one.
    pub fn is_real(&self, folder: &Path) -> bool {
        self.files.presence(folder).is_surely_a_folder()
    }

    /// Whether a pattern that starts at `folder` can go on with `name`.
    pub fn has_entry(&self, folder: &Path, name: &str) -> bool {
        self.files.presence(folder.join(name)).is_surely_there()
    }

    /// The folder that `specifier` starts at, and the gitignore pattern below it.
    pub fn split<'a>(&self, specifier: &'a str, layer: LayerKind) -> (&Path, &'a str) {
        match specifier.as_bytes() {
            [b'/', b'/', ..] => (Path::new("/"), &specifier[1..]),
            [b'~', b'/', ..] => (&self.user_home, &specifier[1..]),
            [b'/', ..] if layer == LayerKind::User => (&self.home, specifier),
            _ => (&self.working, specifier.strip_prefix("./").unwrap_or(specifier)),
        }
    }

    pub fn matches(&self, specifier: &str, layer: LayerKind, spread: Spread, path: &Path) -> bool {
        let (base, glob) = self.split(specifier, layer);
        if !may_match(glob, path) {
            return false;
        }
        let below =
            path.strip_prefix(base).or_else(|_| path.strip_prefix(self.files.real_path(base)));
        let spreads = spread == Spread::AnyDepth
            && !specifier.starts_with('/')
            && !specifier.starts_with("~/");
        let elsewhere =
            self.additional.iter().filter(|_| spreads).flat_map(|folder| path.strip_prefix(folder));
        below.into_iter().chain(elsewhere).any(|below| matches_glob(glob, spread, below))
    }
}

/// Compiling a pattern takes far longer than seeing that the path lacks one of its words.
fn may_match(glob: &str, path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let literal = glob.split(['[', '\\']).next().unwrap_or_default().to_lowercase();
    literal.split(['*', '?', '/', ' ']).all(|word| path.contains(word))
}

/// Whether a gitignore pattern matches the relative `path`, or a folder above it.
pub fn matches_glob(glob: &str, spread: Spread, path: &Path) -> bool {
    let glob = match glob.strip_suffix("/**") {
        Some("") => "**".to_owned(),
        Some(folder) if spread == Spread::TopOnly && !folder.contains('/') && folder != "**" => {
            format!("/{folder}")
        }
        Some(folder) => folder.to_owned(),
        None => glob.to_owned(),
    };
    let mut builder = GitignoreBuilder::new("");
    let line = glob.replace('{', "\\{").replace('}', "\\}").to_lowercase();
    let path = PathBuf::from(path.to_string_lossy().to_lowercase());
    let built = builder.add_line(None, &line).and_then(|builder| builder.build());
    !path.as_os_str().is_empty()
        && built.is_ok_and(|ignore| ignore.matched_path_or_any_parents(path, false).is_ignore())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_starts_at_its_own_folder() {
        let anchors = Anchors {
            user_home: "/h".into(),
            home: "/h/.claude".into(),
            working: "/h/p".into(),
            additional: Vec::new(),
            files: Files::in_memory([]),
        };
        for (specifier, layer, spread, path, matches) in [
            ("/h/vault/**", LayerKind::User, Spread::AnyDepth, "/h/vault/a", false),
            ("//h/vault/**", LayerKind::User, Spread::AnyDepth, "/h/vault/a", true),
            ("/a", LayerKind::User, Spread::AnyDepth, "/h/.claude/a", true),
            ("/a", LayerKind::Project, Spread::AnyDepth, "/h/p/a", true),
            ("./V.ENV", LayerKind::User, Spread::AnyDepth, "/h/p/sub/v.env", true),
            ("src/**", LayerKind::User, Spread::AnyDepth, "/h/p/lib/src/a", true),
            ("src/**", LayerKind::User, Spread::TopOnly, "/h/p/lib/src/a", false),
            ("**/.ssh/**", LayerKind::User, Spread::AnyDepth, "/h/.ssh/id", false),
            ("*.{pem,key}", LayerKind::User, Spread::AnyDepth, "/h/p/a.pem", false),
        ] {
            assert_eq!(
                anchors.matches(specifier, layer, spread, path.as_ref()),
                matches,
                "{specifier} {path}"
            );
        }
    }
}
