//! Lists what a clone would get if everything were committed now.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::work_tree::complete;
use super::{LIST_INDEX, Repo, entry_in, fields, path_from};
use crate::system::context::Context;
use crate::system::process::RunError;
use crate::system::read;
use crate::system::shared::{Recorded, SharedFiles};

const INDEX_VARIABLE: &str = "GIT_INDEX_FILE";

impl Repo {
    pub fn shared_files(&self, context: &Context) -> Result<SharedFiles, RunError> {
        let list = ["-t", "--stage", "--cached", "--others", "--exclude-standard"];
        let mut git = self.git(context).args(LIST_INDEX).args(list);
        // `git commit -a` shows its hooks what it is about to commit in an index of its own.
        let pending = context.path_var(INDEX_VARIABLE).map(|index| read::real_path(&index));
        let own_dir = read::real_path(&self.own_dir());
        let pending = pending.filter(|index| index.parent() == Some(&own_dir));
        if let Some(index) = &pending {
            git = git.env(&[(INDEX_VARIABLE, index)]);
        }
        let keeps_modes = !self.is_off(context, "core.fileMode");
        let (mut files, mut not_added) = (HashMap::new(), HashSet::new());
        for record in fields(&complete(git.run()?)?) {
            if let Some(untracked) = record.strip_prefix(b"? ") {
                let path = self.root.join(path_from(untracked));
                let recorded = as_added(&path, keeps_modes);
                not_added.insert(path.clone());
                files.insert(path, recorded);
            } else if let Some(([tag, mode, _, _], path)) = entry_in(record) {
                let path = self.root.join(path_from(path));
                let recorded = match mode {
                    _ if tag == "S" && !read::is_present(&path) => Recorded::Optional,
                    "100644" => Recorded::File,
                    "100755" => Recorded::Executable,
                    "120000" => Recorded::Symlink,
                    _ => Recorded::Optional,
                };
                files.insert(path, recorded);
            }
        }
        Ok(SharedFiles::new(&self.root, files, not_added, pending.is_some()))
    }
}

fn as_added(path: &Path, keeps_modes: bool) -> Recorded {
    match read::own_metadata(path) {
        Ok(Some(found)) if found.is_symlink() => Recorded::Symlink,
        Ok(Some(found)) if found.is_dir() => Recorded::Optional,
        Ok(Some(found)) if keeps_modes && found.permissions().mode() & 0o100 != 0 => {
            Recorded::Executable
        }
        _ => Recorded::File,
    }
}
