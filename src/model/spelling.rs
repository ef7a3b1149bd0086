//! What a misspelt name may have meant.

use super::text::shortened;

/// The name in `known` that is spelt most like `name`, with the number of edits between them.
pub fn nearest<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<(&'a str, usize)> {
    let name = shortened(name, 100).to_lowercase();
    known
        .into_iter()
        .map(|candidate| (candidate, strsim::osa_distance(&name, &candidate.to_lowercase())))
        .min_by_key(|&(_, edits)| edits)
}

/// The name in `known` that `name` is a slip for: the same but for case, `_`, `-` and a letter or two.
pub fn near_miss<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const SHORT_NAME: usize = 8;
    let letters = |text: &str| shortened(text, 100).replace(['_', '-'], "").to_lowercase();
    let name = letters(name);
    let most_edits = if name.len() < SHORT_NAME { 1 } else { 2 };
    let edits = |candidate: &str| strsim::osa_distance(&name, &letters(candidate));
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 2 * most_edits + 2)
        .map(|candidate| (edits(candidate), candidate))
        .filter(|(edits, _)| *edits <= most_edits)
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, candidate)| candidate)
}
