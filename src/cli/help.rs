//! The top of `bob --help`: the commands in groups, which clap cannot do by itself.

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Everyday",
        &["status", "doctor", "fix", "undo", "show", "why", "explain", "actions", "ready"],
    ),
    ("Teams", &["lint", "after-edit"]),
    ("Dotfiles and machines", &["diff", "keep", "deploy", "fleet", "dash"]),
    ("Watching", &["tui", "serve", "monitor", "events", "ledger"]),
    (
        "Other frameworks (BoB, gzkit, the-loop)",
        &["reconcile", "ritual", "backup", "warp", "plan", "chores", "check"],
    ),
    ("Generated", &["completions", "man", "schema"]),
];

pub fn grouped(command: Command) -> Command {
    let (header, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        template += &format!("\n{header}{title}:{header:#}\n");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = found.get_about().map(ToString::to_string).unwrap_or_default();
            template += &format!("  {literal}{:12}{literal:#} {about}\n", found.get_name());
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(StyledStr::from(template))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_a_group() {
        let command = crate::cli::Cli::command();
        let mut all: Vec<_> = command.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped = super::GROUPS.map(|(_, names)| names).concat();
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(all, grouped);
    }
}
