//! The pathspecs that are simple enough to match here exactly as git does.

use globset::{Glob, GlobMatcher};

/// An ASCII name, which may have `*`, `?` and a final `/`, but no magic and no character class.
pub struct Simple<'a> {
    name: &'a str,
    wildcard: Option<GlobMatcher>,
}

impl<'a> Simple<'a> {
    /// `None` for a pathspec that is left to git.
    pub fn new(pathspec: &'a str) -> Option<Self> {
        let name = pathspec.trim_start_matches("./");
        let mut parts = name.strip_suffix('/').unwrap_or(name).split('/');
        if !name.is_ascii()
            || name.contains([':', '[', '{', '}', '\\'])
            || parts.any(|part| matches!(part, "" | "." | ".."))
        {
            return None;
        }
        if !name.contains(['*', '?']) {
            return Some(Self { name, wildcard: None });
        }
        // To git, `**` is no more than `*`, which crosses `/` already.
        let mut glob: Vec<_> = name.chars().collect();
        glob.dedup_by(|a, b| (*a, *b) == ('*', '*'));
        let wildcard = Glob::new(&String::from_iter(glob)).ok()?.compile_matcher();
        Some(Self { name, wildcard: Some(wildcard) })
    }

    pub fn is_literal(&self) -> bool {
        self.wildcard.is_none()
    }

    /// A pathspec that matches at least as much: its first component, unless that has a wildcard.
    pub fn widened(&self) -> &'a str {
        let first = self.name.split('/').next().filter(|first| !first.contains(['*', '?']));
        first.unwrap_or(self.name)
    }

    /// `None` where it depends on whether `path` is a submodule, which `name/` matches.
    pub fn matches(&self, path: &[u8]) -> Option<bool> {
        if self.name.as_bytes().strip_suffix(b"/") == Some(path) {
            return None;
        }
        let by_name = path.strip_prefix(self.name.as_bytes()).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(b"/") || self.name.ends_with('/')
        });
        let by_wildcard = |glob: &GlobMatcher| glob.is_match(super::path_from(path));
        Some(by_name || self.wildcard.as_ref().is_some_and(by_wildcard))
    }
}

#[cfg(test)]
mod tests {
    use super::Simple;

    #[test]
    fn names_match_whole_components_and_wildcards_whole_paths() {
        for (pathspec, path, expected) in [
            ("./src", "src/a.py", Some(true)),
            ("src", "src2/a.py", Some(false)),
            ("src/", "src/a.py", Some(true)),
            ("src/", "src", None),
            ("*.py", "src/deep/a.py", Some(true)),
            ("src/**/*.py", "src/a.py", Some(false)),
            ("sr?", "src/a.py", Some(false)),
        ] {
            let matched = Simple::new(pathspec).unwrap().matches(path.as_bytes());
            assert_eq!(matched, expected, "{pathspec} {path}");
        }
    }

    #[test]
    fn the_rest_is_left_to_git() {
        for pathspec in [":!src", ":(glob)*", "[ab].py", "{a,b}*", "src//a", "src/.", "é"] {
            assert!(Simple::new(pathspec).is_none(), "{pathspec}");
        }
    }
}
