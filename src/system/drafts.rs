//! Files as a plan would leave them. A check that runs inside `Drafts::assumed` reads these in
//! place of the disk, so a fix is proved before anything is written.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub mode: u32,
}

/// By real path.
#[derive(Clone, Debug, Default)]
pub struct Drafts(pub BTreeMap<PathBuf, Draft>);

thread_local! {
    static ASSUMED: RefCell<Drafts> = RefCell::default();
}

impl Drafts {
    pub fn assumed<R>(&mut self, check: impl FnOnce() -> R) -> R {
        ASSUMED.with_borrow_mut(|assumed| mem::swap(assumed, self));
        let result = check();
        ASSUMED.with_borrow_mut(|assumed| mem::swap(assumed, self));
        result
    }
}

/// Only this thread sees them, so its reads must not be handed to others.
pub(super) fn are_assumed() -> bool {
    ASSUMED.with_borrow(|assumed| !assumed.0.is_empty())
}

/// Looks at the draft of the file that `path` leads to, if it has one.
pub(super) fn look_at<R>(path: &Path, look: impl FnOnce(&Draft) -> R) -> Option<R> {
    let real = are_assumed().then(|| path.canonicalize().ok())??;
    ASSUMED.with_borrow(|assumed| assumed.0.get(&real).map(look))
}
