//! The classifier on a model-labelled corpus. Every secret in it is made up, and is stored in two
//! halves, so that no scanner takes it for a real one.

use std::path::PathBuf;

use serde::Deserialize;

use super::*;
use crate::model::secrets::Certainty;

#[derive(Debug, Deserialize)]
struct Case {
    place: String,
    path: PathBuf,
    /// `{secret}` stands for the secret. A case without one is harmless.
    text: String,
    secret: Option<[String; 2]>,
}

impl Case {
    fn is_withheld(&self) -> bool {
        let text = self.text.replace("{secret}", &self.secret.clone().unwrap_or_default().concat());
        if self.path.ends_with("settings.json") {
            return certainty_in(&[], &serde_json::from_str(&text).unwrap())
                >= Some(Certainty::Likely);
        }
        is_credential_file(&self.path) || new_credential(&self.path, b"", text.as_bytes()).is_some()
    }
}

/// How many secrets are missed, and how many harmless cases are withheld.
fn errors(corpus: &str) -> (usize, usize) {
    let cases = corpus.lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let wrong: Vec<_> = cases.filter(|case| case.is_withheld() != case.secret.is_some()).collect();
    for Case { place, path, text, secret } in &wrong {
        println!("{place} {} {secret:?} {text:?}", path.display());
    }
    let missed = wrong.iter().filter(|case| case.secret.is_some()).count();
    (missed, wrong.len() - missed)
}

#[test]
fn the_corpus_that_it_was_fitted_to() {
    assert_eq!(errors(include_str!("../../../tests/corpus/secrets-fitted.jsonl")), (4, 5));
}

/// The manual gives these numbers.
#[test]
fn the_corpus_that_was_held_out() {
    assert_eq!(errors(include_str!("../../../tests/corpus/secrets-held-out.jsonl")), (5, 6));
}
