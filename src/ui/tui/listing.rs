//! The entries of a tab's list.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::Remedy;
use crate::envelope::Concern;
use crate::model::shell::ShellLine;
use crate::project::Machine;
use crate::render::page::{Line, Page, SafeLine, Tone};
use crate::system::files::Files;

/// Drawn only when it is looked at, as wide as its pane is then.
pub type Drawing = Arc<dyn Fn(&mut Page) + Send + Sync>;

pub fn drawing(draw: impl Fn(&mut Page) + Send + Sync + 'static) -> Drawing {
    Arc::new(draw)
}

/// One entry of a list.
pub struct Listing {
    /// The same for the same thing in the next check.
    pub key: String,
    /// The heading that it stands under; empty for none.
    pub group: String,
    pub title: SafeLine,
    /// What the filter searches, in lower case.
    pub words: String,
    pub detail: Drawing,
    pub editor: Option<ShellLine>,
    pub command: Option<ShellLine>,
    pub concern: Option<Arc<Concern>>,
}

/// Makes listings.
pub struct Cataloguer<'a> {
    pub page: &'a Page,
    pub editor: ShellLine,
}

impl<'a> Cataloguer<'a> {
    pub fn new(page: &'a Page, machine: &Machine<'_>) -> Self {
        Self { page, editor: machine.context.preferences().editor }
    }

    pub fn listing(&self, group: &str, title: Line, detail: Drawing) -> Listing {
        let (group, title) = (self.page.safe(group).text(), self.page.safe(title));
        let key = format!("{group} {}", title.text());
        let (editor, command, concern) = Default::default();
        Listing { words: key.to_lowercase(), key, group, title, detail, editor, command, concern }
    }

    /// The command that opens `file`, if there is such a file.
    pub fn editor(&self, file: &Path, line: Option<usize>) -> Option<ShellLine> {
        Files::live()
            .presence(file)
            .is_surely_a_file()
            .then(|| Remedy::edit(file, line.unwrap_or(1)).command(&self.editor))
    }

    /// Stands in a list for what could not be read.
    pub fn unread(&self, cause: &str) -> Listing {
        let title = Tone::Bad.text("✗ not read: ").plain(cause);
        let cause = cause.to_owned();
        self.listing("", title, drawing(move |page| page.unread(&cause)))
    }
}

/// One tab's entries, and what it shows when it has none.
pub struct Sheet {
    pub listings: Vec<Listing>,
    pub when_empty: Drawing,
}

impl Sheet {
    pub fn saying(text: &'static str, listings: Vec<Listing>) -> Self {
        Self { listings, when_empty: drawing(move |page| page.wrap(0, 0, Tone::Dim.text(text))) }
    }
}
