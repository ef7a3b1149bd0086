//! A repository's marketplace, as those who add it get it.

use crate::claude::any_clone::AnyClone;
use crate::claude::document::ConfigFile;
use crate::claude::plugins::{Marketplace, PluginSource};
use crate::diagnostic::Reporter;
use crate::diagnostic::{Diagnostic, HostSection, Impact, Reach};
use crate::model::redacted::redacted;
use crate::project::Checked;

rules! { Plugins;
    INVALID = "marketplace-invalid" {
        summary: "A marketplace cannot be added, or one of its plugins cannot be installed",
        explanation: "`.claude-plugin/marketplace.json` must be JSON, with a `name` without spaces, `owner.name` and a \
            `plugins` list. Each entry needs a `name` and a `source`, and its `author` is an object. \
            A `source` that is a path starts with `./`, or is a name below `metadata.pluginRoot`. It has no `..`, \
            and its folder must be in git. Only `bob lint` looks for this.",
        fix: "Correct the value that the finding names, or commit the plugin's folder.",
        fires: [File(".claude-plugin/marketplace.json", r#"{"name": "team", "plugins": []}"#),
                Commit("~/shop"),
                ReportedBy(Reporter::Lint)],
        sound: [File(".claude-plugin/marketplace.json", r#"{"name": "team", "owner": {"name": "Shop"}, "plugins": []}"#),
                Commit("~/shop")],
    }
}

pub fn check(marketplace: &Marketplace, clone: &AnyClone<'_>) -> Checked {
    let mut found = Checked::default();
    let refusal = match &marketplace.file {
        ConfigFile::Invalid(error) => Some(INVALID.at(&error.span, &error.cause)),
        ConfigFile::Unreadable(error) => {
            found.errors.push((HostSection::Extensions, error.clone()));
            None
        }
        _ => marketplace.flaw().map(|flaw| INVALID.at(&flaw.span, flaw.cause)),
    };
    let whole = refusal.map(|fault| fault.so(Impact::NotLoaded, "nobody can add this marketplace"));
    let entries = marketplace.sources().filter_map(|source| of_source(clone, source));
    let entries =
        entries.map(|fault| fault.so(Impact::NotLoaded, "this plugin cannot be installed"));
    let conflicts = marketplace.conflicts(clone.files()).map(|flaw| {
        INVALID
            .at(&flaw.span, flaw.cause)
            .so(Impact::NotLoaded, "nothing of this plugin loads")
            .help("remove `strict`, or the plugin.json")
    });
    found.diagnostics.extend(whole.into_iter().chain(entries).chain(conflicts));
    found.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.reach = Reach::Project);
    found
}

fn of_source(clone: &AnyClone<'_>, source: PluginSource) -> Option<Diagnostic> {
    match source {
        PluginSource::Remote => None,
        PluginSource::Refused(flaw) => Some(INVALID.at(&flaw.span, flaw.cause)),
        PluginSource::Local(folder, span) => {
            let name = folder.strip_prefix(clone.root()).unwrap_or(&folder).to_string_lossy();
            clone.lacks(&folder).then(|| INVALID.at(&span, redacted!("{} is not in git", &name)))
        }
    }
}
