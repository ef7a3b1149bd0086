//! `CLAUDE.md` files, their imports, and rules.

use std::path::Path;

use super::Check;
use crate::claude::Sourced;
use crate::claude::facts::MOST_IMPORT_HOPS;
use crate::claude::folder::ConfigFolder;
use crate::claude::memory::{
    AGENTS_FILE, LOCAL_MEMORY_FILE, MEMORY_FILE, MemoryFile, MemoryState, has_unquoted_star,
};
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Remedy};
use crate::model::path::{folder_of, name_of};
use crate::model::secrets::mask_secrets;
use crate::model::text::shortened;
use crate::project::AnyClone;
use crate::system::files::Files;

rules! { Memory;
    NOT_READ = "memory-not-read" {
        summary: "Claude Code does not read a file of instructions",
        explanation: "The names are `CLAUDE.md`, `CLAUDE.local.md` (only at a project's root) and `rules/**/*.md`. \
            `AGENTS.md` is read only where there is neither of the first two. These are notes. A file above 4 MiB is \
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
        summary: "A rule's `paths` does not scope it as meant",
        explanation: "A pattern that starts with `./` never matches. An unquoted `*` at the start of a list item is not \
            YAML, so the rule loads in every session. So it does with Cursor's `globs`, which is a note.",
        fix: "Use the key `paths`, put each pattern in quotes, and leave out `./`.",
        fires: [File(".claude/rules/go.md", "---\npaths:\n  - **/*.go\n---\nUse gofmt.\n")],
        sound: [File(".claude/rules/go.md", "---\npaths:\n  - \"**/*.go\"\n---\nUse gofmt.\n")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let memory = check.setup.memory();
    check.cannot_read(HostSection::Extensions, &memory.errors);
    for file in &memory.files {
        check.report_all(match (&file.imported_by, check.machine.any_clone) {
            (Some(import), Some(clone)) => of_shared_import(clone, file, import),
            (Some(import), None) => of_import(file, import),
            (None, _) => of_file(&check.setup.context().files, file).or_else(|| of_rule(file)),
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
    let own = clone.locate(&file.path)?;
    of_import(file, import).filter(|_| file.state != MemoryState::Missing || !clone.files.has(&own))
}

fn of_file(files: &Files, file: &MemoryFile) -> Option<Diagnostic> {
    let path = &file.path;
    let not_read =
        |cause: &str| NOT_READ.about(path, format!("{} does not load: {cause}", path.display()));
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
                .help(format!("add the line `@{AGENTS_FILE}` to that file")),
        ),
        MemoryState::Loaded => link_as_text(files, file),
        _ => None,
    }
}

/// Without `core.symlinks`, git writes a symlink as a file that holds its target's name.
fn link_as_text(files: &Files, file: &MemoryFile) -> Option<Diagnostic> {
    const LONGEST_TARGET: u64 = 80;
    let text = (file.bytes <= LONGEST_TARGET).then(|| files.text(&file.path).ok()?)??;
    (text.ends_with(".md")
        && !text.starts_with('@')
        && files.presence(folder_of(&file.path).join(&text)).is_surely_a_file())
    .then(|| {
        let message = format!(
            "{} holds only the name {text}, as a symlink checked out as text does",
            file.path.display()
        );
        NOT_READ
            .about(&file.path, message)
            .so(Impact::Advice, "that file does not load")
            .help(format!("write `@{text}`"))
    })
}

fn of_import(file: &MemoryFile, import: &Sourced<String>) -> Option<Diagnostic> {
    let (written, name) = (import.value.as_str(), shortened(&mask_secrets(&import.value), 80));
    let importer = import.span.path().display();
    let is_spelt_as_a_path =
        written.starts_with(['~', '/']) || written.starts_with("./") || written.starts_with("../");
    let not_loaded = |cause: &str| {
        (IMPORT_NOT_LOADED.at(&import.span, format!("the import @{name} does not load: {cause}")))
            .one_of(
                format!("{importer} {cause}"),
                &name,
                format!("imports in {importer} do not load (for each, {cause})"),
            )
    };
    match file.state {
        // A package, a handle or a decorator looks like an import too.
        MemoryState::Missing if is_spelt_as_a_path || is_document(written) => {
            Some(
                (IMPORT_MISSING.at(&import.span, format!("the import @{name} leads nowhere")))
                    .one_of(&importer, &name, format!("imports in {importer} lead nowhere")),
            )
        }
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
        (RULE_PATHS.at(&source.line_span(line), format!("rule {name}: {cause}"))).one_of(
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

pub(super) fn check_folder(check: &mut Check<'_>, folder: &ConfigFolder) {
    let not_read = |path: &Path, cause: &str| {
        NOT_READ.about(path, format!("{} does not load: {cause}", path.display()))
    };
    let local = folder.path.join(LOCAL_MEMORY_FILE);
    let imports = |path: &Path| {
        check
            .setup
            .memory()
            .files
            .iter()
            .any(|file| check.setup.context().files.is_same_file(&file.path, path))
    };
    let mut found = Vec::new();
    if check.setup.context().files.presence(&local).is_surely_a_file() && !imports(&local) {
        found.push(not_read(&local, "that name is read only at the root of a project"));
    }
    for holder in [Some(&folder.path), folder.project.as_ref()].into_iter().flatten() {
        let mut spellings =
            ["claude.md", "Claude.md", "CLAUDE.MD"].into_iter().map(|name| holder.join(name));
        if !check.setup.context().files.is_present(&holder.join(MEMORY_FILE))
            && let Some(path) = spellings.find(|path| {
                check.setup.context().files.presence(path).is_surely_a_file() && !imports(path)
            })
        {
            let rename = Fix::safe(Op::Rename { from: path.clone(), to: holder.join(MEMORY_FILE) });
            found.push(
                not_read(&path, &format!("it must be called {MEMORY_FILE}")).with_fix(rename),
            );
        }
    }
    for path in folder.inventory().foreign_rules.iter().filter(|path| !imports(path)) {
        found.push(not_read(path, "a rule's name must end in .md").one_of(
            "mdc",
            name_of(path),
            "rules do not load, because their names do not end in .md",
        ));
    }
    check.report_all(found);
}
