//! git's default simplification of history, for whoever can compare a commit with its parents.

/// A commit, held against one of its parents.
pub struct Comparison {
    /// `None` where history, or what is known of it, ends.
    pub parent: Option<usize>,
    /// The paths in question are the same in both.
    pub is_same: bool,
}

pub enum Simplified {
    /// It changed nothing, and history goes on along this parent alone.
    Skipped(Option<usize>),
    /// It is listed, and history goes on along all of these.
    Listed(Vec<usize>),
}

/// The first parent with the same content explains it all, so a change that a merge discarded does
/// not count. Later `comparisons` are then never made.
pub fn simplify<E>(
    comparisons: impl Iterator<Item = Result<Comparison, E>>,
) -> Result<Simplified, E> {
    let mut parents = Vec::new();
    for comparison in comparisons {
        let Comparison { parent, is_same } = comparison?;
        if is_same {
            return Ok(Simplified::Skipped(parent));
        }
        parents.extend(parent);
    }
    Ok(Simplified::Listed(parents))
}
