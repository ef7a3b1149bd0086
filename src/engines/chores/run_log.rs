//! The passing runs in a chore's `CHORE-LOG.md`.

use std::path::Path;

use super::moment::Moment;
use crate::model::file_error::FileError;
use crate::system::files::Files;

pub const FILE_NAME: &str = "CHORE-LOG.md";
const BLANKS: [char; 2] = [' ', '\t'];

/// The latest passing run of the chore that lives in `folder`.
pub fn last_pass(files: &Files, folder: &Path) -> Result<Option<Moment>, FileError> {
    Ok(files.text(&folder.join("proofs").join(FILE_NAME))?.as_deref().and_then(last_pass_in))
}

/// A run is a stamped heading with its status on the very next line. Of equal ones the first wins.
fn last_pass_in(log: &str) -> Option<Moment> {
    let lines = log.lines().flat_map(|line| line.split('\r'));
    (lines.clone().zip(lines.skip(1)))
        .filter(|(_, status)| status.trim_end_matches(BLANKS) == "- Status: PASS")
        .filter_map(|(heading, _)| heading.strip_prefix("##")?.strip_prefix(BLANKS))
        .filter_map(|stamp| Moment::parse(stamp.trim_matches(BLANKS)))
        .reduce(|latest, run| if run > latest { run } else { latest })
}

#[cfg(test)]
mod tests {
    use super::last_pass_in;

    #[test]
    fn the_first_of_equal_instants_gives_the_offset() {
        let log = ["2026-06-01T00", "2026-06-02T02+02", "2026-06-02T00Z", "2026-05-01T00"]
            .map(|stamp| format!("## {stamp}\n- Status: PASS\n"))
            .concat();
        assert_eq!(last_pass_in(&log).unwrap().to_string(), "2026-06-02T02:00:00+02:00");
    }
}
