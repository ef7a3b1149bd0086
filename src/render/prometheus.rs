//! The envelope as gauges, in the text format that node_exporter's textfile collector reads.

use std::fmt::Display;
use std::path::Path;

use crate::adapters::Document;
use crate::diagnostic::Severity;
use crate::envelope::Envelope;
use crate::model::text::printable;

/// A sample's labels, already spelt, and its value.
type Sample = (String, i64);
type Samples = fn(&Envelope) -> Vec<Sample>;

const GAUGES: [(&str, &str, Samples); 7] = [
    ("bob_verdict", "The scope's verdict: 0 ok, 1 drift, 2 error.", verdict),
    ("bob_section_verdict", "A section's verdict: 0 ok, 1 drift, 2 error.", section_verdicts),
    ("bob_findings", "The host's findings, by section and severity.", findings),
    ("bob_project_open_steps", "The steps that keep a project from being ready.", open_steps),
    ("bob_rituals_overdue", "Rituals that are past their grace.", rituals_overdue),
    ("bob_machine_age_seconds", "The age of a machine's newest snapshot.", machine_ages),
    ("bob_machine_fresh", "Whether a machine's snapshot is fresh: 1 yes, 0 no.", machines_fresh),
];

pub fn metrics(envelope: &Envelope) -> String {
    let mut text = String::new();
    for (name, help, samples) in GAUGES {
        let samples = samples(envelope);
        if !samples.is_empty() {
            text.push_str(&format!("# HELP {name} {help}\n# TYPE {name} gauge\n"));
        }
        for (labels, value) in samples {
            text.push_str(&format!("{name}{{scope=\"{}\"{labels}}} {value}\n", envelope.scope));
        }
    }
    text
}

fn label(name: &str, value: impl Display) -> String {
    format!(
        ",{name}=\"{}\"",
        printable(&value.to_string()).replace('\\', r"\\").replace('"', "\\\"")
    )
}

/// Bytes that are not UTF-8 are spelt `\xff`, so that two paths never give one series.
fn spelt_out(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    let spell = |chunk: std::str::Utf8Chunk<'_>| {
        format!("{}{}", chunk.valid().replace('\\', r"\\"), chunk.invalid().escape_ascii())
    };
    chunks.map(spell).collect()
}

fn number(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

fn verdict(envelope: &Envelope) -> Vec<Sample> {
    vec![(String::new(), envelope.verdict.exit_code().into())]
}

fn section_verdicts(envelope: &Envelope) -> Vec<Sample> {
    envelope
        .sections
        .iter()
        .map(|section| (label("section", &section.name), section.verdict.exit_code().into()))
        .collect()
}

fn findings(envelope: &Envelope) -> Vec<Sample> {
    let mut samples = Vec::new();
    for document in envelope.documents() {
        let Document::Host(report) = document else { continue };
        for section in &report.sections {
            for severity in [Severity::Drift, Severity::Note] {
                let found = report.findings.iter().filter(|finding| {
                    finding.section == section.name && finding.severity == severity
                });
                samples.push((
                    label("section", section.name) + &label("severity", severity),
                    number(found.count()),
                ));
            }
        }
    }
    samples
}

fn open_steps(envelope: &Envelope) -> Vec<Sample> {
    let reports =
        envelope.sections.iter().flat_map(|section| match (&section.current, &section.document) {
            (Some(report), _) | (None, Some(Document::Ready(report))) => {
                std::slice::from_ref(report)
            }
            (None, Some(Document::Workspace(workspace))) => &workspace.projects,
            _ => &[],
        });
    reports
        .map(|report| {
            (
                label("project", &report.name) + &label("path", spelt_out(&report.path)),
                number(report.open_steps().count()),
            )
        })
        .collect()
}

fn rituals_overdue(envelope: &Envelope) -> Vec<Sample> {
    envelope.rituals_overdue.iter().map(|overdue| (String::new(), number(*overdue))).collect()
}

fn machine_ages(envelope: &Envelope) -> Vec<Sample> {
    envelope
        .fleet_rows()
        .filter_map(|row| Some((label("machine", &row.machine), row.age_seconds?)))
        .collect()
}

fn machines_fresh(envelope: &Envelope) -> Vec<Sample> {
    envelope
        .fleet_rows()
        .map(|row| (label("machine", &row.machine), row.is_fresh().into()))
        .collect()
}
