//! Linked files that lag behind the source's commit, because a sync was undone or left them alone.
//! Without this record, git would show the lag as an edit, and the next sync would publish it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::journal::{Descent, store_json};
use crate::dotfiles::base::journal_folder;
use crate::model::file_error::FileError;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::write;

/// By a file's real path.
pub type Lagging = BTreeMap<PathBuf, Descent>;

fn path(context: &Context) -> PathBuf {
    journal_folder(context).join("lagging.json")
}

pub fn read(context: &Context) -> Result<Lagging, FileError> {
    let path = path(context);
    context.files.text(&path)?.map_or(Ok(Lagging::new()), |text| json::parse(&path, &text))
}

pub fn store(context: &Context, lagging: &Lagging) -> Result<(), FileError> {
    if *lagging == read(context)? {
        Ok(())
    } else if lagging.is_empty() {
        write::remove(&context.files, &path(context))
    } else {
        store_json(&context.files, &path(context), lagging)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn the_stored_sample_opens() {
        let sample = include_str!("../../tests/samples/lagging.json");
        let lagging: Lagging = json::parse(Path::new("lagging.json"), sample).unwrap();
        let commit = &lagging[Path::new("/home/dev/.claude/settings.json")];
        assert_eq!(*commit, Descent::Commit("961a1a2130d056f104c51708610e8af75ff12a74".into()));
        let sample = include_str!("../../tests/samples/lagging-in-conflict.json");
        let lagging: Lagging = json::parse(Path::new("lagging.json"), sample).unwrap();
        let settings = &lagging[Path::new("/home/dev/.claude/settings.json")];
        assert!(matches!(settings, Descent::Settings { text } if text.contains("Read(.env)")));
    }
}
