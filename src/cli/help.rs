//! The top of `bob --help`: the commands in groups, which clap cannot do by itself.

use clap::Command;
use clap::builder::StyledStr;

/// These come with their descriptions.
const MAIN: [&str; 8] = ["status", "doctor", "fix", "undo", "why", "show", "sync", "lint"];

const GROUPS: [(&str, &[&str]); 7] = [
    ("Findings", &["explain", "actions", "after-edit"]),
    ("Projects", &["ready", "dash"]),
    ("Dotfiles, machines", &["diff", "keep", "deploy", "fleet"]),
    ("Watching", &["tui", "serve", "monitor", "events", "ledger"]),
    ("BoB framework", &["reconcile", "ritual", "backup", "warp", "plan"]),
    ("gzkit, the-loop", &["chores", "check"]),
    ("Generated", &["completions", "man", "schema"]),
];

pub fn grouped(command: Command) -> Command {
    let (header, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    template += &format!("\n{header}Commands:{header:#}\n");
    for found in MAIN.iter().filter_map(|name| command.find_subcommand(name)) {
        let about = found.get_about().map(ToString::to_string).unwrap_or_default();
        template += &format!("  {literal}{:7}{literal:#} {about}\n", found.get_name());
    }
    template += &format!("\n{header}More commands{header:#} (bob help COMMAND describes one):\n");
    for (title, names) in GROUPS {
        template += &format!("  {title:19} {literal}{}{literal:#}\n", names.join("  "));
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
        grouped.extend(super::MAIN);
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(all, grouped);
    }
}
