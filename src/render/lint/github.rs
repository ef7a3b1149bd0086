//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::{Annotation, outcome, reported, without_root};
use crate::engines::lint::LintReport;
use crate::model::ci_log::defused;
use crate::model::text::printable;

pub fn annotations(report: &LintReport, is_verbose: bool) -> String {
    let mut log: String =
        report.errors.iter().map(|cause| error(&without_root(&report.root, cause))).collect();
    for finding in reported(report, is_verbose) {
        let Annotation { file, line, column, end_column, message } =
            Annotation::of(&report.root, finding);
        let level = if finding.is_drift() { "error" } else { "notice" };
        let columns = end_column.map(|end| format!(",col={column},endColumn={end}"));
        // The log shows only the message, so that names the place too.
        log += &format!(
            "::{level} file={},line={line}{},title={}::{}\n",
            property(&file.to_string_lossy()),
            columns.unwrap_or_default(),
            finding.id,
            data(&format!("{}:{line}: {message}", file.display())),
        );
    }
    log + &outcome(report) + ".\n"
}

pub fn error(cause: &str) -> String {
    format!("::error title=bob lint::{}\n", data(cause))
}

fn data(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    defused(&printable(&escaped))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_ends_neither_its_property_nor_its_line() {
        assert_eq!(super::property("a,b::%0A\r\n##[x]\x1b"), r"a%2Cb%3A%3A%250A%0D%0A## [x]\u{1b}");
    }
}
