#![expect(clippy::disallowed_methods, reason = "a real shell is the judge")]

use proptest::prelude::*;

use super::*;
use crate::claude::Home;
use crate::syntax::shell::parse;
use crate::system::context::{Context, Variables};
use crate::system::files::Files;

/// Whether `/absent` always runs, and how the line ends without it.
fn without_absent(line: &str) -> Option<(Runs, ExitStatus)> {
    let variables = Variables(HashMap::new());
    let context =
        Context::new(Files::in_memory([]), variables, "/".into(), "/me".as_ref(), &[]).unwrap();
    let home = Home::new(&context);
    let session = Session::new(&home, None);
    let plan = plan(ShellVariables::new(&session, None), &parse(line), Follow::Scripts);
    let need = plan.needs.iter().find(|need| need.script() == Some("/absent".as_ref()))?;
    Some((need.runs, plan.exit_after(need, ExitStatus::OtherFailure)))
}

#[test]
fn what_always_runs_is_told_from_what_may() {
    for (line, runs) in [
        ("{ /absent; }", Some(Runs::Always)),
        ("(cd / && /absent)", Some(Runs::Always)),
        ("sh -c 'bash -ec /absent'", Some(Runs::Always)),
        ("if /absent; then true; fi", Some(Runs::Always)),
        ("if [ -n \"$A\" ]; then echo a; fi; /absent", Some(Runs::Always)),
        ("[ -n \"$A\" ] && exit 2; /absent", Some(Runs::Always)),
        ("a=$(/absent)", Some(Runs::Always)),
        ("f() { /absent; }; f", Some(Runs::Always)),
        ("/absent || { echo no >&2; exit 2; }", Some(Runs::Always)),
        ("[ -n \"$A\" ] && exit 0; /absent", Some(Runs::Conditionally)),
        ("if a; then /absent; fi", Some(Runs::Conditionally)),
        ("case $A in b) /absent;; esac", Some(Runs::Conditionally)),
        ("make; /absent", Some(Runs::Conditionally)),
        ("/absent || other", Some(Runs::Conditionally)),
        ("f() { /absent; }", None),
        ("exit 0; /absent", None),
        ("A=/absent; if b; then A=/other; fi; $A", None),
    ] {
        assert_eq!(without_absent(line).map(|(runs, _)| runs), runs, "{line}");
    }
}

fn lines() -> impl Strategy<Value = String> {
    let after = "( (&&|\\|\\||;|\\|) (true|false|: a|exit|exit 0|exit 1|exit 2)){0,2}";
    Just("/absent".to_owned()).prop_recursive(4, 8, 1, move |inner| {
        (inner, 0..9, after).prop_map(|(inner, form, after)| {
            let around = match form {
                0 => format!("{{ {inner}; }}"),
                1 => format!("( {inner} )"),
                2 => format!("if {inner}; then exit 0; else exit 2; fi"),
                3 => format!("if {inner}; then true; fi"),
                4 => format!("sh -c '{}'", inner.replace('\'', r"'\''")),
                5 => format!("sh -ec '{}'", inner.replace('\'', r"'\''")),
                6 => format!("a=$( {inner} )"),
                7 => format!("! ( {inner} )"),
                _ => inner,
            };
            around + &after
        })
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_exit_status_is_a_real_shells(line in lines()) {
        let code = std::process::Command::new("/bin/sh").args(["-c", &line]).output()?.status.code();
        let expected = ExitStatus::of_code(code.unwrap().try_into()?);
        let (_, status) = without_absent(&line).unwrap();
        // In a pipeline, a bare `exit` has the status from before it.
        prop_assume!(!line.contains("| exit") || line.matches("| exit").count() == line.matches("|| exit").count());
        prop_assert_eq!(status, expected, "{}", line);
    }
}
