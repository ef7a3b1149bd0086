//! Credentials in the files that a repository shares.

use super::Check;
use crate::claude::secrecy::sure_secrets;
use crate::diagnostic::Impact;
use crate::model::redacted::redacted;

rules! { Settings;
    TRACKED = "settings-secret" {
        summary: "A tracked settings file holds a credential",
        explanation: "Whoever can read the repository can use it. Claude Code writes such a rule when you approve a \
            command that has a token in it. Only `bob lint` reports this, for settings and `.mcp.json`.",
        fix: "Remove it, and replace the credential: git's history keeps it. Name a variable in its place, or move the \
            line to `settings.local.json`.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(PGPASSWORD=Tulip4711x psql *)"]}}"#),
                Commit("~/shop"),
                ReportedBy(crate::diagnostic::Reporter::Lint)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(psql *)"]}}"#), Commit("~/shop")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    if setup.any_clone().is_none() {
        return;
    }
    let documents = setup.files().map(|file| &file.document).chain(&setup.servers().files);
    for value in documents.filter_map(|document| document.root()).flat_map(sure_secrets) {
        let span = value.span();
        let diagnostic = (TRACKED.at(&span, "this value holds a credential"))
            .so(Impact::Unprotected, "whoever can read the repository can use it")
            .help("remove it and replace the credential, since git's history keeps it");
        check.report(diagnostic.one_of(
            span.path().display(),
            span.location(),
            redacted!("values hold credentials"),
        ));
    }
}
