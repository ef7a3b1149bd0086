//! The installed Claude Code: its version, and which of two sources wins when it starts.

use super::Check;
use super::flaws::hook_impact;
use crate::claude::Setup;
use crate::claude::facts::versions::{Feature, NEWER_KEYS, OLDEST_KNOWN, Version};
use crate::claude::facts::{CREDENTIAL_VARIABLES, ENDPOINT_VARIABLE, MODEL_VARIABLE};
use crate::claude::hooks::Hook;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::installed::Install;
use crate::diagnostic::{Diagnostic, Impact, Remedy, Span};
use crate::model::redacted::{Redacted, redacted};
use crate::model::shell::ShellLine;
use crate::syntax::json::Node;

rules! { Settings;
    VERSION = "claude-version" {
        summary: "The installed Claude Code is too old for your settings",
        explanation: "It ignores a key that it does not know yet, so a guard may be off. Outside the versions that \
            managed settings require, it does not start. A note for a version before 2.1.119, and for an older \
            `claude` that comes before a newer one on `PATH`.",
        fix: "Run `claude update`, or remove the older copy.",
        fires: [File("~/.claude/settings.json", r#"{"permissions": {"denyInsteadOfPrompting": true}}"#),
            Executable("~/.local/share/claude/versions/2.1.206", ""),
            Symlink("~/bin/claude", "~/.local/share/claude/versions/2.1.206")],
        sound: [Executable("~/.local/share/claude/versions/2.1.358", ""),
            Symlink("~/bin/claude", "~/.local/share/claude/versions/2.1.358")],
    }
    OVERRIDDEN = "setting-overridden" {
        summary: "Two sources set your credential, endpoint or model",
        explanation: "An API key is used in place of your login. A variable in the settings' `env` beats your shell's, \
            and `ANTHROPIC_MODEL` beats `model`. A note.",
        fix: "Remove the one that you do not want.",
        fires: [File("~/.claude/settings.json", r#"{"model": "opus", "env": {"ANTHROPIC_MODEL": "haiku"}}"#)],
        sound: [File("~/.claude/settings.json", r#"{"model": "opus"}"#)],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    check.report_all(model(setup));
    if setup.any_clone().is_some() {
        return;
    }
    check.report_all(credential(setup).into_iter().chain(shells_variables(setup)));
    if let Some(version) = setup.home.version() {
        check.report_all(newer_keys(setup, version).chain(required(setup, version)));
        check.report_all(setup.hooks().filter_map(|hook| newer_hook(hook, version)));
        check.report_all(outdated(setup, version));
    }
}

fn too_old(span: &Span, what: &str, feature: Feature, version: Version) -> Option<Diagnostic> {
    let since = Some(feature.since()).filter(|since| version < *since)?;
    let message = redacted!("{what} needs Claude Code {since}, and this is {version}");
    Some(VERSION.at(span, message).with_remedy(update()))
}

fn update() -> Remedy {
    Remedy::Run(ShellLine::new("claude update"))
}

fn newer_keys(setup: &Setup<'_>, version: Version) -> impl Iterator<Item = Diagnostic> {
    let of_file = move |root| {
        NEWER_KEYS.iter().filter_map(move |(key, feature)| {
            let value = Node::at(root, key).filter(|it| it.as_bool() == Some(true))?;
            let diagnostic =
                too_old(&value.key_span(), &format!("`{}`", value.key()), *feature, version)?;
            Some(diagnostic.so(Impact::Unprotected, "it is ignored"))
        })
    };
    setup.files().filter_map(|file| file.loaded()).flat_map(of_file)
}

fn newer_hook(hook: &Hook, version: Version) -> Option<Diagnostic> {
    let has_args = hook
        .launch
        .as_ref()
        .is_some_and(|it| it.args.as_ref().is_some_and(|args| !args.is_empty()));
    let has_comma = hook.matcher_text().contains(',')
        && matches!(Matcher::parse(hook.matcher_text()), Matcher::Words(_));
    let uses = [
        (has_comma, "a comma in a matcher", Feature::CommaMatcher, "this hook never fires"),
        (has_args, "a hook's `args`", Feature::HookArgs, "the command runs without them"),
        (
            hook.blocks_on_failure,
            "`onFailure`",
            Feature::OnFailure,
            "a failure lets the call through",
        ),
    ];
    uses.into_iter().filter(|(is_used, ..)| *is_used).find_map(|(_, what, feature, effect)| {
        let diagnostic =
            too_old(&hook.span, what, feature, version)?.so(hook_impact(hook.can_block()), effect);
        let plural = redacted!("hooks have {what}, which needs Claude Code {}", feature.since());
        Some(diagnostic.one_of(what, hook.span.location(), plural))
    })
}

fn required(setup: &Setup<'_>, version: Version) -> Option<Diagnostic> {
    let bound = |key| setup.setting(key).and_then(|it| Some((it, Version::parse(it.as_str()?)?)));
    let too_low = bound("requiredMinimumVersion").filter(|(_, least)| version < *least);
    let (setting, bound) =
        too_low.or(bound("requiredMaximumVersion").filter(|(_, most)| version > *most))?;
    let message = redacted!("`{}` is {bound}, and Claude Code is {version}", setting.key());
    let diagnostic = VERSION.at(&setting.span(), message).so(Impact::Blocked, "it does not start");
    Some(
        diagnostic
            .with_remedy(Remedy::Run(ShellLine::new("claude install").arg(bound.to_string()))),
    )
}

fn outdated(setup: &Setup<'_>, version: Version) -> Option<Diagnostic> {
    let installs = setup.installs();
    if let Some(Install { path: first, .. }) = installs.first()
        && let Some(newer) = installs.iter().find(|it| it.version > Some(version))
    {
        let message = redacted!(
            "{} is version {version}, and comes before the newer {} on PATH",
            first.display(),
            newer.path.display()
        );
        return Some(VERSION.about(first, message).help("remove the older one"));
    }
    let message = redacted!(
        "Claude Code {version} is older than any that bob knows, so its answers may be wrong"
    );
    (version < OLDEST_KNOWN).then(|| VERSION.says(message).with_remedy(update()))
}

/// At the variable's place in the settings, if it has one.
fn overriding(setup: &Setup<'_>, variable: &str, message: Redacted) -> Diagnostic {
    match setup.declared_variable(variable) {
        Some(value) => OVERRIDDEN.at(&value.key_span(), message),
        None => OVERRIDDEN.says(message),
    }
}

fn credential(setup: &Setup<'_>) -> Option<Diagnostic> {
    let has_value = |name: &&str| setup.variable(name).is_some_and(|value| !value.is_empty());
    let name = CREDENTIAL_VARIABLES.into_iter().find(has_value)?;
    let has_login = setup.home.state().is_ok_and(|state| state.span("oauthAccount").is_some());
    let message = redacted!("{name} is set, so Claude Code can use it in place of your login");
    // Behind another endpoint, a key of its own is what is meant.
    (has_login && !has_value(&ENDPOINT_VARIABLE))
        .then(|| overriding(setup, name, message).help("unset it to use your subscription"))
}

fn shells_variables(setup: &Setup<'_>) -> impl Iterator<Item = Diagnostic> {
    let names = CREDENTIAL_VARIABLES.into_iter().chain([ENDPOINT_VARIABLE, MODEL_VARIABLE]);
    names.filter_map(|name| {
        let (declared, own) =
            (setup.declared_variable(name)?.as_str()?, setup.shells_variable(name)?);
        (own != declared).then(|| {
            overriding(
                setup,
                name,
                redacted!("this {name} is used, and not the one that your shell sets"),
            )
        })
    })
}

fn model(setup: &Setup<'_>) -> Option<Diagnostic> {
    let setting = setup.setting("model")?;
    setup
        .variable(MODEL_VARIABLE)
        .filter(|it| !it.is_empty() && Some(&**it) != setting.as_str())?;
    let message = redacted!("{MODEL_VARIABLE} is set, and beats this `model`");
    Some(OVERRIDDEN.at(&setting.key_span(), message))
}
