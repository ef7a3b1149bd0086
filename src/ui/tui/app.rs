//! The TUI's state, and what each key does to it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::VariantArray;

use super::board::{Header, Tab, Tabs};
use super::dialog::{Dialog, Preview};
use super::keys::{self, Intent};
use super::list::List;
use super::listing::{Drawing, Listing};
use super::operation::Operation;
use super::worker::{Job, Update};
use crate::diagnostic::Finding;
use crate::model::shell::ShellLine;
use crate::render::page::{Line, Page, Tone};

/// What a key asks of the world outside.
pub enum Effect {
    Quit,
    Suspend,
    Copy(String),
    Edit(ShellLine),
    Ask(Job),
}

pub enum InputMode {
    Browsing,
    Filtering,
    /// Typing why a finding is to be ignored.
    GivingReason(Box<Finding>, String),
    /// The detail has the whole window.
    Reading,
    Help,
    Dialog(Dialog),
}

pub struct App {
    pub page: Page,
    pub header: Header,
    pub tab: Tab,
    pub mode: InputMode,
    /// Takes the footer's place until the next key.
    pub notice: Option<Line>,
    pub is_checking: bool,
    pub scroll: Scroll,
    pub preview: Option<Preview>,
    /// A whole check has been shown.
    has_begun: bool,
    lists: [List; 5],
    when_empty: [Drawing; 5],
}

/// Of the pane that shows a page. Drawing keeps it within that page.
#[derive(Default)]
pub struct Scroll {
    pub top: usize,
    pub height: usize,
}

impl App {
    pub fn new(page: Page) -> Self {
        let Tabs { header, sheets } = Tabs::blank();
        Self {
            page,
            header,
            tab: Tab::Problems,
            mode: InputMode::Browsing,
            notice: None,
            is_checking: true,
            scroll: Scroll::default(),
            preview: None,
            has_begun: false,
            lists: Default::default(),
            when_empty: sheets.map(|sheet| sheet.when_empty),
        }
    }

    pub fn list(&self) -> &List {
        &self.lists[self.tab as usize]
    }

    pub fn list_mut(&mut self) -> &mut List {
        &mut self.lists[self.tab as usize]
    }

    pub fn when_empty(&self) -> &Drawing {
        &self.when_empty[self.tab as usize]
    }

    pub fn selected(&self) -> Option<&Listing> {
        self.list().selected()
    }

    pub fn detail(&self, page: &mut Page) {
        let Some(listing) = self.selected() else { return };
        (listing.detail)(page);
        if let Some(diff) = self.preview.as_ref().and_then(|known| known.diff_of(&listing.key)) {
            page.gap();
            page.line(0, Tone::Strong.text("The fix").then(Tone::Dim, " (f)"));
            diff(page);
        }
        if let Some(finding) = listing.concern.as_ref().and_then(|one| one.finding()) {
            page.gap();
            page.line(0, Tone::Strong.text("Why it matters"));
            page.wrap(2, 0, finding.id.explanation);
            // Without a command, the rule's advice is the only way on.
            if finding.fix.is_none() {
                page.gap();
                page.line(0, Tone::Strong.text("What to do"));
                page.wrap(2, 0, finding.id.fix);
            }
        }
    }

    /// The keys that do something now, most useful first.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let of_selection = [
            self.fix().map(|_| ("f", "fix")),
            self.selected().and_then(|listing| listing.editor.as_ref()).map(|_| ("e", "edit")),
            self.command().map(|_| ("c", "copy")),
            self.ignorable().map(|_| ("i", "ignore")),
        ];
        let of_selection = of_selection.into_iter().flatten();
        match &self.mode {
            InputMode::Dialog(dialog) => dialog.hints(),
            InputMode::Filtering => vec![("Enter", "keep"), ("Esc", "clear")],
            InputMode::GivingReason(..) => vec![("Enter", "go on"), ("Esc", "cancel")],
            InputMode::Help => vec![("j/k", "scroll"), ("Esc", "back")],
            InputMode::Reading => {
                of_selection.chain([("j/k", "scroll"), ("Esc", "back")]).collect()
            }
            InputMode::Browsing => {
                let always = [("/", "filter"), ("u", "undo"), ("Enter", "zoom"), ("r", "check")];
                of_selection.chain(always).chain([("?", "help"), ("q", "quit")]).collect()
            }
        }
    }

    pub fn update(&mut self, update: Update) {
        match update {
            Update::Early(board) => self.show(*board),
            Update::Checked(board) => {
                self.show(*board);
                (self.is_checking, self.has_begun) = (false, true);
                self.preview.iter_mut().for_each(Preview::outdate);
            }
            Update::Proposed(operation, proposal) => self.proposed(&operation, proposal),
            Update::Concluded(conclusion) => self.concluded(conclusion),
        }
    }

    fn show(&mut self, board: Tabs) {
        let before = self.selected().map(|listing| listing.key.clone());
        self.header = board.header;
        for (index, sheet) in board.sheets.into_iter().enumerate() {
            let was_at_top = self.lists[index].position().is_none_or(|(number, _)| number == 1);
            let mut listings = sheet.listings;
            if self.has_begun && index == Tab::Problems as usize {
                self.lists[index].keep_order_of_groups(&mut listings);
            }
            self.lists[index].replace(listings);
            // Until the first check is whole, the selection belongs on whatever is worst.
            if !self.has_begun && was_at_top {
                self.lists[index].move_by(isize::MIN);
            }
            self.when_empty[index] = sheet.when_empty;
        }
        let has_moved = self.selected().map(|listing| &listing.key) != before.as_ref();
        if has_moved
            && matches!(self.mode, InputMode::Browsing | InputMode::Filtering | InputMode::Reading)
        {
            self.scroll.top = 0;
        }
    }

    pub fn edited(&mut self, editor: &ShellLine, has_succeeded: bool) {
        let line = self.page.to_shell_string(editor);
        self.notice = (!has_succeeded).then(|| Tone::Bad.text("The editor failed: ").plain(line));
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        self.notice = None;
        match (keys::intent(key), &self.mode) {
            (Some(Intent::Abort), _) => return Some(Effect::Quit),
            (Some(Intent::Suspend), _) => return Some(Effect::Suspend),
            (_, InputMode::Filtering) => self.type_in_filter(key),
            (_, InputMode::GivingReason(..)) => return self.type_reason(key),
            (Some(Intent::Scroll(halves)), _) => {
                self.scroll_by(halves * self.scroll.height.div_ceil(2).cast_signed());
            }
            (
                Some(Intent::Move(rows)),
                InputMode::Reading | InputMode::Help | InputMode::Dialog(_),
            ) => self.scroll_by(rows),
            (intent, InputMode::Dialog(_)) => return self.answer(intent),
            (_, InputMode::Help)
            | (Some(Intent::Back | Intent::Open | Intent::Quit), InputMode::Reading) => {
                self.enter(InputMode::Browsing);
            }
            (Some(intent), _) => return self.act(intent),
            (None, _) => {}
        }
        None
    }

    fn act(&mut self, intent: Intent) -> Option<Effect> {
        match intent {
            Intent::Move(rows) => self.move_by(rows),
            Intent::GoToTab(index) => self.go_to(index),
            Intent::TurnTabs(steps) => {
                self.go_to((self.tab as usize + Tab::VARIANTS.len()).saturating_add_signed(steps));
            }
            Intent::Open => self.enter(InputMode::Reading),
            Intent::Back => self.list_mut().change_filter(String::clear),
            Intent::Filter => self.enter(InputMode::Filtering),
            Intent::Help => self.enter(InputMode::Help),
            Intent::Edit => {
                let editor = self.selected().and_then(|listing| listing.editor.clone());
                return editor.map(Effect::Edit).or_else(|| self.say("There is no file to open."));
            }
            Intent::Copy => return self.copy(),
            Intent::Ignore => {
                let Some(finding) = self.ignorable() else {
                    return self.say("Only a finding can be ignored.");
                };
                self.mode = InputMode::GivingReason(finding.clone().into(), String::new());
            }
            Intent::Check => {
                self.is_checking = true;
                return Some(Effect::Ask(Job::Check));
            }
            Intent::Quit => return Some(Effect::Quit),
            Intent::Fix => {
                let Some(fix) = self.fix() else { return self.say("bob has no fix for this.") };
                return Some(self.begin(fix));
            }
            Intent::Undo => return Some(self.begin(Operation::Undo)),
            Intent::Agree
            | Intent::Decline
            | Intent::Scroll(_)
            | Intent::Abort
            | Intent::Suspend => {}
        }
        None
    }

    /// The selection's command, or else the next step's.
    pub fn command(&self) -> Option<&ShellLine> {
        match self.selected() {
            Some(listing) => listing.command.as_ref(),
            None => self.header.next.as_ref()?.command.as_ref(),
        }
    }

    fn copy(&mut self) -> Option<Effect> {
        let Some(command) = self.command() else { return self.say("There is no command to copy.") };
        let text = self.page.to_shell_string(command);
        self.notice = Some(Line::from("Sent to the clipboard: ").then(Tone::Verbatim, &text));
        Some(Effect::Copy(text))
    }

    fn type_in_filter(&mut self, key: KeyEvent) {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Enter => return self.enter(InputMode::Browsing),
            KeyCode::Down => self.move_by(1),
            KeyCode::Up => self.move_by(-1),
            KeyCode::Backspace => self.list_mut().change_filter(|filter| _ = filter.pop()),
            KeyCode::Char('u') if has_control => self.list_mut().change_filter(String::clear),
            KeyCode::Char(c) if !has_control => self.list_mut().change_filter(|text| text.push(c)),
            KeyCode::Esc => {
                self.list_mut().change_filter(String::clear);
                self.mode = InputMode::Browsing;
            }
            _ => {}
        }
        self.scroll.top = 0;
    }

    fn move_by(&mut self, rows: isize) {
        self.list_mut().move_by(rows);
        self.scroll.top = 0;
    }

    fn go_to(&mut self, index: usize) {
        self.tab = Tab::VARIANTS[index % Tab::VARIANTS.len()];
        self.enter(InputMode::Browsing);
    }

    fn scroll_by(&mut self, rows: isize) {
        self.scroll.top = self.scroll.top.saturating_add_signed(rows);
    }

    pub fn enter(&mut self, mode: InputMode) {
        (self.mode, self.scroll.top) = (mode, 0);
    }

    fn say(&mut self, text: &str) -> Option<Effect> {
        self.notice = Some(text.into());
        None
    }
}
