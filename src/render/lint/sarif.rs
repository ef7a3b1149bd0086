//! SARIF 2.1.0, as GitHub's code scanning takes it.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{Annotation, reported, without_root};
use crate::diagnostic::{Finding, Rule};
use crate::engines::lint::LintReport;
use crate::model::text::printable;
use crate::rules;
use crate::rules::signature::Signer;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// In GitHub Actions the upload adds a line hash of its own, and warns of any other that it finds.
pub fn log(report: &LintReport, is_verbose: bool, is_in_github_actions: bool) -> Value {
    let findings: Vec<_> = reported(report, is_verbose).collect();
    let raised = rules::all().filter(|rule| findings.iter().any(|finding| finding.id == *rule));
    let failure = |cause: &String| json!({"level": "error", "message": {"text": without_root(&report.root, cause)}});
    let results = findings.iter().zip(fingerprints(report, &findings)).map(|(finding, print)| {
        let mut result = result(report, finding);
        result["partialFingerprints"] = json!({"declaration/v1": print});
        if !is_in_github_actions {
            result["partialFingerprints"]["primaryLocationLineHash"] = print.into();
        }
        result
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "bob",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": raised.map(descriptor).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(),
                "toolExecutionNotifications": report.errors.iter().map(failure).collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    })
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": rule.fix, "markdown": format!("{}\n\n**Fix:** {}", rule.explanation, rule.fix)},
    })
}

/// What keeps an alert the same one when lines move. Declarations that read alike are numbered.
fn fingerprints(report: &LintReport, findings: &[&Finding]) -> Vec<String> {
    let mut signer = Signer::new(&report.root);
    let mut seen = HashMap::new();
    let print = |finding: &&Finding| {
        let diagnostic = &finding.diagnostic;
        let print = signer.fingerprint(diagnostic);
        let key = (finding.id.id, diagnostic.declared_in().map(Path::to_owned), print.clone());
        let occurrence: &mut usize = seen.entry(key).or_default();
        *occurrence += 1;
        format!("{print}:{occurrence}")
    };
    findings.iter().map(print).collect()
}

fn result(report: &LintReport, finding: &Finding) -> Value {
    let Annotation { file, line, column, end_column, message } =
        Annotation::of(&report.root, finding);
    let mut region = json!({"startLine": line, "endLine": line, "startColumn": column});
    if let Some(end) = end_column {
        region["endColumn"] = end.into();
    }
    let uri = percent_encode(file.as_os_str().as_bytes(), ESCAPED).to_string();
    // In a message, `[text](target)` would be a link.
    let text = printable(&message).replace("](", "] (");
    json!({
        "ruleId": finding.id,
        "level": if finding.is_drift() { "error" } else { "note" },
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": if uri.is_empty() { "." } else { &uri }},
            "region": region,
        }}],
    })
}
