//! The keys, and what the help says of them.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::render::page::{Page, Tone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// By this many rows.
    Move(isize),
    /// The detail, by this many half pages.
    Scroll(isize),
    /// Counted from 0.
    GoToTab(usize),
    TurnTabs(isize),
    Open,
    Back,
    Filter,
    Edit,
    Copy,
    Agree,
    Decline,
    Fix,
    Ignore,
    Undo,
    Check,
    Help,
    Quit,
    Abort,
    Suspend,
}

pub fn intent(key: KeyEvent) -> Option<Intent> {
    use KeyCode::{
        BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
    };
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return match key.code {
            Char('c') => Some(Intent::Abort),
            Char('z') => Some(Intent::Suspend),
            Char('d') => Some(Intent::Scroll(1)),
            Char('u') => Some(Intent::Scroll(-1)),
            _ => None,
        };
    }
    Some(match key.code {
        Char('j') | Down => Intent::Move(1),
        Char('k') | Up => Intent::Move(-1),
        PageDown => Intent::Move(10),
        PageUp => Intent::Move(-10),
        Char('G') | End => Intent::Move(isize::MAX),
        Char('g') | Home => Intent::Move(isize::MIN),
        Char('J' | ' ') => Intent::Scroll(1),
        Char('K') => Intent::Scroll(-1),
        Char(digit @ '1'..='5') => Intent::GoToTab(digit as usize - '1' as usize),
        Tab | Right | Char('l') => Intent::TurnTabs(1),
        BackTab | Left | Char('h') => Intent::TurnTabs(-1),
        Enter => Intent::Open,
        Esc => Intent::Back,
        Char('/') => Intent::Filter,
        Char('e') => Intent::Edit,
        Char('c') => Intent::Copy,
        Char('y') => Intent::Agree,
        Char('i') => Intent::Ignore,
        Char('n') => Intent::Decline,
        Char('f') => Intent::Fix,
        Char('u') => Intent::Undo,
        Char('r') => Intent::Check,
        Char('?') => Intent::Help,
        Char('q') => Intent::Quit,
        _ => return None,
    })
}

const HELP: [(&str, &str); 15] = [
    ("j k ↓ ↑", "Move; also g, G, PgUp and PgDn"),
    ("1-5 Tab ← →", "Change tabs"),
    ("Enter", "Show the detail in the whole window"),
    ("J K", "Scroll the detail"),
    ("/", "Filter the list"),
    ("Esc", "Go back, or clear the filter"),
    ("f", "Fix: shows the diff, and asks first"),
    ("i", "Ignore the finding: asks why, and adds that to the config"),
    ("u", "Undo the last change: shows it, and asks first"),
    ("e", "Open the file in $VISUAL or $EDITOR"),
    ("c", "Copy the command"),
    ("r", "Check again; changed files are noticed without it"),
    ("?", "This help"),
    ("Ctrl-Z", "Suspend"),
    ("q Ctrl-C", "Quit"),
];

pub fn help(page: &mut Page) {
    page.table(0, &[], HELP.map(|(keys, what)| vec![Tone::Verbatim.text(keys), what.into()]));
    page.gap();
    page.wrap(
        0,
        0,
        Tone::Dim.text("✗ blocked or unreadable   ! broken or not synced   ? waiting   · note"),
    );
}
