//! The menu bars: `--format xbar` and `--format waybar`. Both show one `Menu`.

use std::path::Path;

use super::concerns;
use super::page::Page;
use crate::envelope::Level;
use crate::envelope::{Concern, Urgency};
use crate::model::text::shortened;
use crate::scopes::standing::WholeMachine;

/// A menu that is taller or wider than the screen is of no use.
const MOST_SCOPES: usize = 10;
const MOST_IN_SCOPE: usize = 5;
const LONGEST_LINE: usize = 160;

pub struct Menu {
    level: Level,
    /// What the bar itself shows.
    title: String,
    /// Dividers go between these.
    blocks: Vec<Vec<MenuLine>>,
}

enum MenuLine {
    Heading(String),
    Detail(String),
}

/// The programs that read xbar's format. Each has its own way to leave text as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    SwiftBar,
    Argos,
    Xbar,
}

impl Dialect {
    pub fn detect(is_set: impl Fn(&str) -> bool) -> Self {
        let signs = [("SWIFTBAR", Self::SwiftBar), ("ARGOS_VERSION", Self::Argos)];
        signs.into_iter().find(|(name, _)| is_set(name)).map_or(Self::Xbar, |(_, dialect)| dialect)
    }

    /// xbar refuses a key that it does not know.
    fn literal_keys(self) -> &'static str {
        match self {
            Self::SwiftBar => "emojize=false symbolize=false",
            Self::Argos => "emojize=false ansi=false useMarkup=false unescape=false",
            Self::Xbar => "emojize=false ansi=false",
        }
    }

    /// Nothing escapes a `|`, which starts the parameters, or a first `-`, which nests the line.
    fn literal(self, text: &str) -> String {
        let text = text.trim_start().replace('|', "¦");
        let text = text.strip_prefix('-').map_or(text.clone(), |rest| format!("−{rest}"));
        if self == Self::SwiftBar { text.replace('\\', r"\\") } else { text }
    }

    /// No quoting works in all three, so a path that would need it gets no action.
    fn open_tui(self, program: &Path) -> Option<String> {
        let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
        let program = program.to_str().filter(|program| program.chars().all(is_plain))?;
        Some(match self {
            Self::Argos => format!("bash=\"{program} tui\""),
            Self::SwiftBar | Self::Xbar => format!("bash={program} param1=tui"),
        })
    }
}

impl Menu {
    pub fn of(page: &Page, standing: &WholeMachine) -> Self {
        let text = |text: &str| shortened(&page.safe(text).text(), LONGEST_LINE);
        let mut listed = concerns::of_machine(page, standing);
        listed.retain(|concern| concern.urgency != Urgency::Note);
        let (level, projects) = (standing.level(), standing.projects());
        let ready = projects.iter().filter(|project| project.own_open_steps() == 0).count();
        let machine = &standing.front_door.machine;
        let mut top = vec![format!("{machine}: {level}, {}", concerns::tally(&listed))];
        if !projects.is_empty() {
            top.push(format!("projects: {ready} of {} READY", projects.len()));
        }
        let mut blocks = vec![top.into_iter().map(MenuLine::Heading).collect::<Vec<_>>()];

        let scopes: Vec<_> = listed.chunk_by(|a, b| a.group() == b.group()).collect();
        let mut lines = Vec::new();
        for scope in scopes.iter().take(MOST_SCOPES) {
            lines.push(MenuLine::Heading(text(&format!("{} ({})", scope[0].scope, scope.len()))));
            let detail = |concern: &Concern| {
                MenuLine::Detail(format!("{} {}", concern.urgency.sign(), text(&concern.message)))
            };
            lines.extend(scope.iter().take(MOST_IN_SCOPE).map(detail));
            lines.extend(more(scope.len(), MOST_IN_SCOPE).map(MenuLine::Detail));
        }
        lines.extend(more(scopes.len(), MOST_SCOPES).map(MenuLine::Heading));
        blocks.push(lines);

        blocks.extend(concerns::next(standing, &listed).map(|step| {
            let next =
                step.command.as_ref().map_or(step.why.clone(), |line| page.to_shell_string(line));
            vec![MenuLine::Heading(text(&format!("next: {next}")))]
        }));
        blocks.retain(|block| !block.is_empty());
        let here = listed.iter().filter(|concern| concern.urgency != Urgency::Elsewhere);
        Self { level, title: title(level, here.count()), blocks }
    }

    /// For when nothing could be graded.
    pub fn of_failure(page: &Page, cause: &str) -> Self {
        let lines = cause.lines().take_while(|line| !line.is_empty()).take(MOST_IN_SCOPE);
        let line = |line| MenuLine::Heading(shortened(&page.safe(line).text(), LONGEST_LINE));
        let level = Level::Limited;
        Self { level, title: title(level, 0), blocks: vec![lines.map(line).collect()] }
    }

    /// `program` is where `bob` is installed. No other text ever becomes a parameter.
    pub fn xbar(&self, dialect: Dialect, program: Option<&Path>) -> String {
        let colour = match self.level {
            Level::Healthy => "",
            Level::Attention => " | color=#d97706",
            Level::Limited => " | color=#dc2626",
        };
        let mut text = format!("{}{colour}\n", self.title);
        for block in &self.blocks {
            text += "---\n";
            for line in block {
                let (nesting, words) = match line {
                    MenuLine::Heading(words) => ("", words),
                    MenuLine::Detail(words) => ("--", words),
                };
                let (words, keys) = (dialect.literal(words), dialect.literal_keys());
                text += &format!("{nesting}{words} | {keys}\n");
            }
        }
        text += "---\n";
        if let Some(action) = program.and_then(|program| dialect.open_tui(program)) {
            text += &format!("Open bob tui | {action} terminal=true\n");
        }
        text + "Check again | refresh=true\n"
    }

    /// One line of JSON. The tooltip is Pango markup.
    pub fn waybar(&self) -> String {
        let escaped =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let line = |line: &MenuLine| match line {
            MenuLine::Heading(words) => escaped(words),
            MenuLine::Detail(words) => format!("  {}", escaped(words)),
        };
        let block = |block: &Vec<MenuLine>| block.iter().map(line).collect::<Vec<_>>().join("\r");
        let tooltip = self.blocks.iter().map(block).collect::<Vec<_>>().join("\r\r");
        let module = serde_json::json!({
            "text": self.title, "alt": self.level, "class": self.level, "tooltip": tooltip,
        });
        format!("{module}\n")
    }
}

fn title(level: Level, concerns: usize) -> String {
    let sign = match level {
        Level::Healthy => "✓",
        Level::Attention => "!",
        Level::Limited => "✗",
    };
    if concerns == 0 { format!("bob {sign}") } else { format!("bob {sign} {concerns}") }
}

fn more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("and {} more", all - shown))
}
