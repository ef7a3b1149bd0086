//! `CLAUDE.md` files, their imports, and rules.

use std::path::Path;

use super::Check;
use crate::claude::Sourced;
use crate::claude::any_clone::AnyClone;
use crate::claude::facts::MOST_IMPORT_HOPS;
use crate::claude::facts::files::AGENTS_FILE;
use crate::claude::facts::files::LOCAL_MEMORY_FILE;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::memory::EXCLUDES;
use crate::claude::memory::{MemoryFile, MemoryState, has_unquoted_star};
use crate::claude::strays::Strays;
use crate::diagnostic::Safety;
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Remedy};
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;

rules! { Memory;
    NOT_READ = "memory-not-read" {
        summary: "Claude Code does not read a file of instructions",
        explanation: "The names are `CLAUDE.md`, `CLAUDE.local.md` (only at a project's root) and `rules/**/*.md`. \
            `AGENTS.md` is read only where there is neither of the first two. `MEMORY.md` is cut after 200 lines or 25,000 characters. \
            These are notes. A file above 4 MiB is \
            skipped, which is drift.",
        fix: "Rename or move the file, or import it from `CLAUDE.md` with a line such as `@AGENTS.md`.",
        fires: [File(".claude/CLAUDE.local.md", "Use tabs.\n")],
        sound: [Removed(".claude/CLAUDE.local.md"), File("CLAUDE.local.md", "Use tabs.\n")],
    }
    IMPORT_MISSING = "import-missing" {
        summary: "An `@path` import leads nowhere",
        explanation: "The path starts beside the importing file, or beside its target if that is a symlink. It ends at \
            a space, unless a backslash comes before it. A note, since a personal file may be optional.",
        fix: "Correct the path, or remove the import.",
        fires: [File("CLAUDE.md", "See @docs/style.md\n")],
        sound: [File("docs/style.md", "Use tabs.\n")],
    }
    IMPORT_NOT_LOADED = "import-not-loaded" {
        summary: "An import names something that does not load",
        explanation: "Imports are followed for four hops; a fifth is drift. A folder or a PDF is skipped, and a \
            project's import from outside waits for your approval; these are notes.",
        fix: "Import the text files themselves, nearer to `CLAUDE.md`.",
        fires: [File("CLAUDE.md", "See @./docs\n"), File("docs/style.md", "Use tabs.\n")],
        sound: [File("CLAUDE.md", "See @./docs/style.md\n")],
    }
    RULE_PATHS = "rule-paths" {
        summary: "A rule's `paths`, or `claudeMdExcludes`, does not match as meant",
        explanation: "A pattern that starts with `./` never matches. An unquoted `*` at the start of a list item is not \
            YAML, so the rule loads in every session. So it does with Cursor's `globs`, which is a note. A pattern in \
            `claudeMdExcludes` must start with `/` or `**`.",
        fix: "Use the key `paths`, put each pattern in quotes, and leave out `./`.",
        fires: [File(".claude/rules/go.md", "---\npaths:\n  - **/*.go\n---\nUse gofmt.\n")],
        sound: [File(".claude/rules/go.md", "---\npaths:\n  - \"**/*.go\"\n---\nUse gofmt.\n")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let memory = check.setup.memory();
    check.cannot_read(HostSection::Extensions, &memory.errors);
    let patterns = check.setup.values(EXCLUDES).flat_map(|(_, list)| list.items());
    check.report_all(patterns.filter_map(|pattern| {
        let text = pattern.as_str().filter(|it| {
            !it.starts_with(['/', '{']) && !["**", "*/**"].iter().any(|start| it.starts_with(start))
        })?;
        let message = redacted!(
            "a pattern in `{EXCLUDES}` is tried on absolute paths, so this one never matches"
        );
        // Without a folder of its own, the new pattern would match every such file.
        let inside = text.trim_start_matches("./");
        let meant = (inside.contains('/') && !inside.starts_with(['~', '$']))
            .then(|| format!("**/{inside}"));
        let diagnostic =
            RULE_PATHS.at(&pattern.span(), message).so(Impact::NotLoaded, "it excludes nothing");
        Some(match meant {
            Some(meant) => diagnostic
                .instead(Some(serde_json::Value::from(meant).to_string()), Safety::WhenNamed),
            None => diagnostic.help("write the whole path, from `/`"),
        })
    }));
    for file in &memory.files {
        check.report_all(match (&file.imported_by, check.setup.any_clone()) {
            (Some(import), Some(clone)) => of_shared_import(clone, file, import),
            (Some(import), None) => of_import(file, import),
            (None, _) => of_file(file).or_else(|| of_rule(file)),
        });
    }
}

/// What an import finds outside the repository differs from one machine to the next.
fn of_shared_import(
    clone: &AnyClone<'_>,
    file: &MemoryFile,
    import: &Sourced<String>,
) -> Option<Diagnostic> {
    if clone.homes.named_in(&import.value).is_some() {
        let cause = "the import spells out one person's home folder";
        return Some(
            IMPORT_MISSING
                .at(&import.span, cause)
                .so(Impact::NotLoaded, "it loads for nobody else"),
        );
    }
    let is_in_git = clone.has(&file.path)?;
    if file.state == MemoryState::Missing && is_in_git { None } else { of_import(file, import) }
}

fn of_file(file: &MemoryFile) -> Option<Diagnostic> {
    let path = &file.path;
    let not_read =
        |cause: &str| NOT_READ.about(path, redacted!("{} does not load: {cause}", path.display()));
    match &file.state {
        MemoryState::TooLarge => Some(
            not_read("it is larger than 4 MiB")
                .with_impact(Impact::NotLoaded)
                .with_remedy(Remedy::edit(path, 1)),
        ),
        MemoryState::Unapproved => Some(
            not_read("it is a symlink out of the project, which you have not approved")
                .help("approve it when Claude Code asks"),
        ),
        // Beside a team's own CLAUDE.md, AGENTS.md is there for other tools.
        MemoryState::Replaced(other) if other.ends_with(LOCAL_MEMORY_FILE) => Some(
            not_read(&format!("{} is read in its place", name_of(other)))
                .help(redacted!("add the line `@{AGENTS_FILE}` to that file")),
        ),
        MemoryState::Cut(lines) => Some(
            NOT_READ
                .about(path, redacted!("only the first {lines} lines of {} load", path.display()))
                .help("move the details into files beside it"),
        ),
        MemoryState::Loaded => link_as_text(file),
        _ => None,
    }
}

fn link_as_text(file: &MemoryFile) -> Option<Diagnostic> {
    let target = file.link_as_text.as_ref()?;
    let message = redacted!(
        "{} holds only the name {target}, as a symlink checked out as text does",
        file.path.display()
    );
    Some(
        NOT_READ
            .about(&file.path, message)
            .so(Impact::Advice, "that file does not load")
            .help(redacted!("write `@{target}`")),
    )
}

fn of_import(file: &MemoryFile, import: &Sourced<String>) -> Option<Diagnostic> {
    let (written, name) = (import.value.as_str(), Redacted::shortened(&import.value, 80));
    let importer = import.span.path().display();
    let is_spelt_as_a_path =
        written.starts_with(['~', '/']) || written.starts_with("./") || written.starts_with("../");
    let not_loaded = |cause: &str| {
        (IMPORT_NOT_LOADED.at(&import.span, redacted!("the import @{name} does not load: {cause}")))
            .one_of(
                format!("{importer} {cause}"),
                &name,
                format!("imports in {importer} do not load (for each, {cause})"),
            )
    };
    match file.state {
        // A package, a handle or a decorator looks like an import too.
        MemoryState::Missing if is_spelt_as_a_path || is_document(written) => Some(
            (IMPORT_MISSING.at(&import.span, redacted!("the import @{name} leads nowhere")))
                .one_of(&importer, &name, format!("imports in {importer} lead nowhere")),
        ),
        MemoryState::NotText if is_spelt_as_a_path || written.contains(['/', '.']) => {
            Some(not_loaded("it is a folder, or not text"))
        }
        MemoryState::TooDeep => Some(
            not_loaded(&format!("it is more than {MOST_IMPORT_HOPS} imports away"))
                .with_impact(Impact::NotLoaded),
        ),
        MemoryState::TooLarge => {
            Some(not_loaded("it is larger than 4 MiB").with_impact(Impact::NotLoaded))
        }
        MemoryState::Unapproved => {
            Some(not_loaded("it is outside the project, and you have not approved that"))
        }
        _ => None,
    }
}

fn is_document(written: &str) -> bool {
    Path::new(written).extension().is_some_and(|ending| {
        ["md", "mdc", "txt", "rst", "json", "yaml", "yml", "toml"]
            .iter()
            .any(|known| ending == *known)
    })
}

fn of_rule(file: &MemoryFile) -> Option<Diagnostic> {
    const ALWAYS: &str = "it loads in every session";
    let (source, block) = file.rule.as_ref()?;
    let name = name_of(&file.path);
    let fault = |line, cause: &str| {
        (RULE_PATHS.at(&source.line_span(line), redacted!("rule {name}: {cause}"))).one_of(
            cause,
            &name,
            format!("rules are not scoped as meant, because {cause}"),
        )
    };
    let Some(paths) = block.get("paths") else {
        let is_always = block.get("alwaysApply").is_some_and(|always| always.text() == "true");
        let globs = block.get("globs").filter(|_| !is_always)?;
        return Some(
            fault(globs.line, "`globs` is ignored")
                .so(Impact::Advice, ALWAYS)
                .help("write `paths`"),
        );
    };
    let globs = paths.items(|c| c == ',');
    match block.lost {
        Some((loss, line)) => Some(fault(line, &loss.to_string()).so(Impact::NotLoaded, ALWAYS)),
        None if has_unquoted_star(paths) => Some(
            fault(paths.line, "a pattern starts with an unquoted `*`")
                .so(Impact::NotLoaded, ALWAYS)
                .help("put each pattern in quotes"),
        ),
        None => globs.iter().any(|glob| glob.starts_with("./")).then(|| {
            fault(paths.line, "a pattern that starts with `./` never matches")
                .so(Impact::NotLoaded, "it does not load for those files")
                .help("leave out `./`")
        }),
    }
}

pub(super) fn check_strays(check: &mut Check<'_>, strays: &Strays) {
    let not_read = |path: &Path, cause: &str| {
        NOT_READ.about(path, redacted!("{} does not load: {cause}", path.display()))
    };
    if let Some(path) = &strays.local_memory {
        check.report(not_read(path, "that name is read only at the root of a project"));
    }
    for path in &strays.misspelt_memory {
        let rename = Op::Rename { from: path.clone(), to: path.with_file_name(MEMORY_FILE) };
        check.report(not_read(path, "it must be called CLAUDE.md").with_fix(Fix::safe(rename)));
    }
    for path in &strays.foreign_rules {
        check.report(not_read(path, "a rule's name must end in .md").one_of(
            "mdc",
            name_of(path),
            "rules do not load, because their names do not end in .md",
        ));
    }
}
