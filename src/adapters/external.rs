//! An outside command as a section. Its output is the document, byte for byte.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Document, Section};
use crate::model::redacted::Redacted;
use crate::model::secrets::{MASK, mask_command};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::syntax::json;
use crate::system::config::{Argv, Engine, EngineScope, VerdictRule};
use crate::system::context::Context;
use crate::system::process::{Finished, Program};

/// The configured engines of `scope`. Those of a project run only in the ones that they list.
pub fn configured<'a>(
    context: &'a Context,
    scope: EngineScope,
    root: Option<&Path>,
) -> Vec<&'a Engine> {
    let lists = |engine: &Engine, root| {
        engine
            .projects
            .iter()
            .any(|listed| context.files.is_same_file(&context.configured(listed), root))
    };
    let applies = |engine: &&Engine| {
        scope == EngineScope::Host || root.is_some_and(|root| lists(engine, root))
    };
    context.config.engines().filter(|engine| engine.scope == scope).filter(applies).collect()
}

/// The section of an engine that has not been run.
pub fn not_run(engine: &Engine) -> Section {
    let Argv { program, args } = &engine.command;
    let rest = if args.is_empty() { String::new() } else { format!(" {MASK}") };
    Section::of_command(engine.name.clone(), mask_command(&format!("{program}{rest}")))
}

/// `root` is the project that a project engine runs in.
pub fn run(context: &Context, engine: &Engine, root: Option<&Path>) -> Section {
    // A host engine must not depend on which project's files happen to be around.
    let folder =
        root.filter(|_| engine.scope == EngineScope::Project).unwrap_or(&context.user_home);
    let program = Path::new(&engine.command.program);
    let program = if engine.command.program.contains('/') {
        context.resolve_from(folder, program)
    } else {
        program.to_owned()
    };
    let finished =
        Program::new(context, program).args(&engine.command.args).in_folder(folder).run();
    let section = Section { graded: engine.graded, ..not_run(engine) };
    let judge = |finished: &Finished, value: Result<Value>| match &engine.verdict {
        Some(rule) if finished.code.is_some() => by_rule(rule, finished, value),
        _ => by_exit_code(finished),
    };
    complete(section, finished.map_err(Into::into).and_then(|finished| answer(&finished, judge)))
}

/// The reconcile preview, from the program that `BOB_STATUS_REBOB` names.
pub fn reconcile_preview(context: &Context, entry: &Path, root: &Path) -> Section {
    let finished =
        Program::entry_point(context, entry).args([root]).args(["--report", "--json"]).run();
    let judge = |finished: &Finished, value: Result<Value>| {
        by_exit_code(finished)?;
        let report = value.or_else(|error| explained(finished, error))?;
        let findings =
            report["findings"].as_array().context("its output has no `findings` list")?;
        Ok(Verdict::drift_if(!findings.is_empty()))
    };
    let section = Section {
        engine: entry.display().to_string(),
        ..Section::blank(BuiltIn::ReconcilePreview)
    };
    complete(section, finished.map_err(Into::into).and_then(|finished| answer(&finished, judge)))
}

struct Answer {
    verdict: Verdict,
    schema: Option<String>,
    document: Document,
    complaint: Option<String>,
}

fn complete(section: Section, answer: Result<Answer>) -> Section {
    match answer {
        Ok(Answer { verdict, schema, document, complaint }) => Section {
            verdict,
            complaint,
            schema: schema.map(Into::into),
            document: Some(document),
            ..section
        },
        Err(error) => section.with_error(Some(format!("{error:#}"))),
    }
}

/// `judge` gets the output's value, or why it is not JSON.
fn answer(
    finished: &Finished,
    judge: impl FnOnce(&Finished, Result<Value>) -> Result<Verdict>,
) -> Result<Answer> {
    let origin = Path::new("its output");
    let text = str::from_utf8(&finished.stdout)
        .ok()
        .filter(|text| !text.contains('\0'))
        .context("its output is not text")?;
    let text = text.trim_start_matches('\u{feff}');
    let (document, value) = match json::parse::<Box<RawValue>>(origin, text) {
        Ok(raw) => (Document::Raw(raw), json::value_in(origin, text)),
        Err(error) if error.is_malformed() => (Document::Text(text.trim().to_owned()), Err(error)),
        Err(beyond_limits) => return Err(beyond_limits.into()),
    };
    let schema = value.as_ref().ok().and_then(|value| value["schema"].as_str()).map(String::from);
    let verdict = judge(finished, value.context("its output is not JSON"))?;
    let complaint = (verdict != Verdict::Ok && !finished.stderr.is_empty())
        .then(|| finished.failure().to_string());
    Ok(Answer { verdict, schema, document, complaint })
}

fn by_exit_code(finished: &Finished) -> Result<Verdict> {
    match finished.code {
        Some(0) => Ok(Verdict::Ok),
        Some(1) => Ok(Verdict::Drift),
        _ => Err(finished.failure().into()),
    }
}

fn by_rule(rule: &VerdictRule, finished: &Finished, value: Result<Value>) -> Result<Verdict> {
    let VerdictRule { pointer, ok, drift } = rule;
    let found = value.and_then(|mut value| {
        value
            .pointer_mut(pointer)
            .map(Value::take)
            .with_context(|| format!("its output has no {pointer}"))
    });
    let found = found.or_else(|error| explained(finished, error))?;
    for (verdict, listed) in [(Verdict::Ok, ok), (Verdict::Drift, drift)] {
        if listed.iter().any(|value| json::same_value(value, &found)) {
            return Ok(verdict);
        }
    }
    let shown = match found {
        Value::Array(_) | Value::Object(_) => "not a single value".to_owned(),
        scalar => Redacted::shortened(&scalar.to_string(), 40).into(),
    };
    bail!("{pointer} is {shown}, which `verdict` lists as neither ok nor drift")
}

/// A program's own complaint says more than the shape of what it printed.
fn explained(finished: &Finished, error: anyhow::Error) -> Result<Value> {
    Err(if finished.code == Some(0) { error } else { finished.failure().into() })
}
