//! Texts compared and merged line by line, as git does it.

use git2::{DiffOptions, FileFavor, MergeFileInput, MergeFileOptions, Patch};

/// What a merge does where both sides changed the same lines.
#[derive(Clone, Copy)]
pub enum OnConflict {
    Fail,
    TakeOurs,
}

/// Both sides' changes since `base`.
pub fn merged(base: &[u8], ours: &[u8], theirs: &[u8], on_conflict: OnConflict) -> Option<Vec<u8>> {
    // git2 cannot hand over an empty result, so all three start with a line that is taken off again.
    const FIRST_LINE: &[u8] = b"\x01\n";
    if [base, ours, theirs].iter().any(|bytes| is_binary(bytes)) {
        return None;
    }
    let texts = [base, ours, theirs].map(|bytes| [FIRST_LINE, bytes].concat());
    let [base, ours, theirs] = texts.each_ref().map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text);
        input
    });
    // `merge_file` does not start the library by itself; making a buffer does.
    drop(git2::Buf::new());
    let mut options = MergeFileOptions::new();
    options.favor(match on_conflict {
        OnConflict::Fail => FileFavor::Normal,
        OnConflict::TakeOurs => FileFavor::Ours,
    });
    let result = git2::merge_file(&base, &ours, &theirs, Some(&mut options))
        .ok()
        .filter(|result| result.is_automergeable())?;
    result.content().strip_prefix(FIRST_LINE).map(Vec::from)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(8000).any(|&byte| byte == 0)
}

/// A line's number in the old text and in the new one. An added or a removed line has only one.
pub type LineNumbers = (Option<usize>, Option<usize>);

/// The changed lines, in groups, with `context` unchanged ones around each.
pub fn hunks(old: &str, new: &str, context: u32) -> Result<Vec<Vec<LineNumbers>>, git2::Error> {
    let mut options = DiffOptions::new();
    options.context_lines(context).force_text(true);
    let patch =
        Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    let hunk = |hunk: usize| {
        let mut numbers = Vec::new();
        for line in 0..patch.num_lines_in_hunk(hunk)? {
            let line = patch.line_in_hunk(hunk, line)?;
            let [old, new] = [line.old_lineno(), line.new_lineno()]
                .map(|number| number.map(|number| number as usize));
            numbers.extend(matches!(line.origin(), ' ' | '+' | '-').then_some((old, new)));
        }
        Ok(numbers)
    };
    (0..patch.num_hunks()).map(hunk).collect()
}
