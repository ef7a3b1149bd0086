//! What linked files descend from once a sync is undone.

use std::collections::HashMap;

use anyhow::Result;

use super::checkout::Checkout;
use super::three_way::agreed;
use crate::change::journal::Descent;
use crate::change::lagging::Lagging;
use crate::project::Machine;
use crate::system::context::Context;

/// An undo leaves the commits. What they have of the restored settings is no new edit, or a rule
/// that another machine removes would be published again.
pub fn count_what_is_committed(context: &Context, undone: &mut Lagging) -> Result<()> {
    context.files.forget();
    let machine = Machine::new(context);
    let checkout = Checkout::of(&machine)?;
    let Some(head) = checkout.repo.head(context).commit else { return Ok(()) };
    let (head, mut commits) = (Descent::Commit(head), HashMap::new());
    for (path, descent) in undone {
        let inside = path.strip_prefix(&checkout.repo.root)?;
        if !checkout.is_settings(inside) {
            continue;
        }
        let base = checkout.version(inside, descent, &mut commits)?;
        let committed = checkout.version(inside, &head, &mut commits)?;
        if let Some(newer) =
            agreed(base.bytes().unwrap_or_default(), &context.files.state(path)?, &committed)
        {
            *descent = newer;
        }
    }
    Ok(())
}
