//! What the home itself says is not for sharing.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;

use crate::system::files::Files;

/// Whether a `.gitignore` of the home's, or of one of its folders such as a skill, lists `relative`.
pub fn is_ignored_in_home(files: &Files, home: &Path, relative: &Path) -> bool {
    if relative.ends_with(".gitignore") {
        return false;
    }
    let path = home.join(relative);
    let verdict_in = |folder: &Path| {
        let text = files.text(&folder.join(".gitignore")).ok()??;
        let mut rules = GitignoreBuilder::new(folder);
        // As in git, a line that is no pattern matches nothing.
        text.lines().for_each(|line| drop(rules.add_line(None, line)));
        let is_folder = files.presence(&path).is_surely_a_folder();
        let rules = rules.build().ok()?;
        let found = rules.matched_path_or_any_parents(&path, is_folder);
        (!found.is_none()).then(|| found.is_ignore())
    };
    path.ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(home))
        .find_map(verdict_in)
        .unwrap_or(false)
}
