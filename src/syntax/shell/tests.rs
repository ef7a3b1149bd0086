#![expect(clippy::disallowed_methods, reason = "a real shell is the judge")]

use proptest::prelude::*;

use super::*;

fn commands(text: &str) -> Vec<String> {
    let script = parse(text);
    assert!(script.is_whole(), "{text}");
    let word = |word: &Word| word.literal().unwrap_or("?".to_owned());
    let simple = script.statements().filter(|it| !it.words().is_empty());
    simple.map(|it| it.words().iter().map(word).collect::<Vec<_>>().join(",")).collect()
}

fn is_accepted_by(shell: &str, text: &str) -> bool {
    let run = std::process::Command::new(shell).args(["-n", "-c", "--", text]).output();
    run.unwrap().status.success()
}

#[test]
fn words_are_what_a_shell_makes_of_them() {
    for (text, expected) in [
        ("a b 2>&1 >>log | c <in # d\ne \\\n f", &["a,b", "c", "e,f"][..]),
        (">log a 2>/dev/null b", &["a,b"]),
        (r#"a\ b 'c d'"e\"\f" \ g"#, &[r#"a b,c de"\f, g"#]),
        (r#"x=$(a "b)" $(c; d)) e"#, &["?,e", "a,b),?", "c", "d"]),
        ("[ -f x ] && export A=b C", &["[,-f,x,]", "export,A=b,C"]),
        (
            "a; if b; then (c && d); else e; fi; for f in g; do h; done",
            &["a", "b", "c", "d", "e", "h"],
        ),
        ("case $a in b|c) d;; *) e;; esac; f() { g; }", &["d", "e", "g"]),
        ("cat <<E | a\nfi $(b)\nE\nc", &["cat", "b", "a", "c"]),
        ("cat <<'E'\n$(b)\nE\n", &["cat"]),
    ] {
        assert_eq!(commands(text), expected, "{text}");
    }
}

#[test]
fn a_redirection_belongs_to_the_last_command() {
    let script = parse("a && b | c > log || d");
    let shape: Vec<_> = script.body.iter().map(|it| (it.redirects.len(), it.join)).collect();
    assert_eq!(shape, [(0, Join::And), (0, Join::Pipe), (1, Join::Or), (0, Join::Sequence)]);
}

#[test]
fn ordinary_mistakes_are_suspect() {
    for text in [
        "echo \"unclosed\n",
        "if [ -f x ]\necho a\nfi\n",
        "if true; then\nfi\n",
        "if a; then b fi\n",
        "for a in b; do\necho\n",
        "while a\nb\ndone\n",
        "case $a in b) c\nd) e;; esac\n",
        "f() {\necho a\n",
        "{ a }\n",
        "a | | b\n",
        "a\n&& b\n",
        "echo (a)\n",
        "a;; b\n",
        "x=$(a\n",
        "a >\nlog\n",
        "for a inb; do c; done\n",
        "case $a in b\n) c;; esac\n",
        "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n",
    ] {
        assert!(!is_accepted_by("bash", text) && parse(text).is_suspect, "{text}");
    }
}

#[test]
fn each_limit_is_named() {
    let nested = |open: &str, close: &str| open.repeat(5000) + "a" + &close.repeat(5000);
    for text in [
        nested("$(", ")"),
        nested("{ ", "; }"),
        nested("${a:-", "}"),
        nested("if a; then ", "; fi"),
    ] {
        assert_eq!(parse(&text).limit, Some(Limit::Nesting), "{}", &text[..20]);
    }
    assert_eq!(parse(&"a\n".repeat(MOST_BYTES)).limit, Some(Limit::Length));
    assert_eq!(parse(&("a && ".repeat(5000) + "b")).body.len(), 5001);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_not_suspect_is_valid_to_a_shell(
        text in "(a|a |b=|2| |\n|; |&|\\||>|<|\"|'|\\\\|#|~|\\$|\\$\\{a:-|\\{ |\\}|\\(|\\)|`|if |then |fi|é){0,9}"
    ) {
        let script = parse(&text);
        if script.is_whole() {
            prop_assert!(is_accepted_by("bash", &text), "{text:?}");
            prop_assert!(script.bash_syntax.is_some() || is_accepted_by("/bin/sh", &text), "{text:?}");
        }
    }
}
