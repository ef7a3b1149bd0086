//! Checks the machine again whenever its files change, for a screen that stays open.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::survey::{self, Compared, RecentEvents, Survey};
use super::watch_list::WatchList;
use crate::envelope::Envelope;
use crate::monitor::ledger;
use crate::project::Machine;
use crate::render::concerns;
use crate::render::page::Page;
use crate::rules;
use crate::scopes::front_door::{self, Options};
use crate::scopes::standing::WholeMachine;
use crate::scopes::workspace;
use crate::system::context::Context;
use crate::system::files::Metadata;
use crate::system::signals::Supervisor;

const SHORTEST_PAUSE: Duration = Duration::from_millis(400);
/// Some hundred times what one look at a path costs.
const PAUSE_PER_PATH: Duration = Duration::from_millis(1);
/// For what no watched file shows: what only git reads, or a snapshot growing old.
const TIMED_CHECK: Duration = Duration::from_secs(30);
/// A timed check waits at least this many times as long as the last one took.
const REST_PER_WORK: u32 = 300;
const LONGEST_REST: Duration = Duration::from_secs(300);

pub struct Follower {
    /// Shared by every round, so that one thread listens for signals.
    pub supervisor: Supervisor,
    /// An empty page, which knows how paths are shortened and which notes are wanted.
    pub page: Page,
    watched: WatchList,
    /// When the last check ended, and how long to rest after it.
    last: Option<(Instant, Duration)>,
    /// Verifying a long ledger takes longer than all the rest.
    history: Option<(Option<Metadata>, Arc<RecentEvents>)>,
}

impl Follower {
    pub fn new(supervisor: Supervisor, page: Page) -> Self {
        Self { supervisor, page, watched: WatchList::default(), last: None, history: None }
    }

    /// How long to wait between two calls of `is_outdated`, to stay under 1% of a core.
    pub fn pause(&self) -> Duration {
        let paths = u32::try_from(self.watched.len()).unwrap_or(u32::MAX);
        (PAUSE_PER_PATH * paths).max(SHORTEST_PAUSE)
    }

    pub fn is_older_than(&self, age: Duration) -> bool {
        self.last.is_none_or(|(ended, _)| ended.elapsed() > age)
    }

    pub fn is_outdated(&self) -> bool {
        self.last.is_none_or(|(ended, rest)| ended.elapsed() > rest) || self.watched.has_changed()
    }

    /// The clock and the config as they are now.
    pub fn context(&self) -> Result<Context> {
        let mut context = Context::capture(&rules::ids())?;
        context.supervisor = self.supervisor.clone();
        Ok(context)
    }

    /// Checks everything, and gives it to `show`. `early` has the front door as soon as that is
    /// known. Fails when the config cannot be read.
    pub fn check<T>(
        &mut self,
        early: impl FnOnce(&Machine<'_>, &Envelope),
        show: impl FnOnce(&Machine<'_>, Survey) -> T,
    ) -> Result<T> {
        let (began, timer) = (SystemTime::now(), Instant::now());
        self.watched.look();
        let context = self.context().inspect_err(|_| {
            // It fails at once, and the mend may be in a file that is not watched yet.
            self.last = Some((Instant::now(), SHORTEST_PAUSE));
        })?;
        let machine = Machine::new(&context);
        let options = Options {
            snapshots: true,
            ungraded: true,
            is_shown_elsewhere: true,
            ..Options::default()
        };
        let front_door = front_door::grade(&machine, options);
        early(&machine, &front_door);
        let standing =
            WholeMachine { front_door, workspace: workspace::grade(&machine, options.invocation) };
        let concerns = concerns::of_machine(&self.page, &standing);

        let compared = Compared::of(&machine, &standing.front_door);
        let history = self.history(&context);
        let shown = show(&machine, Survey { standing, concerns, compared, history });
        self.watched.replace(&context.files, began);
        let rest = (timer.elapsed() * REST_PER_WORK).clamp(TIMED_CHECK, LONGEST_REST);
        self.last = Some((Instant::now(), rest));
        Ok(shown)
    }

    fn history(&mut self, context: &Context) -> Arc<RecentEvents> {
        let path = ledger::path(context);
        let mark = context.files.metadata(&path).ok().flatten();
        self.history.take_if(|(known, _)| *known != mark);
        let (_, history) =
            self.history.get_or_insert_with(|| (mark, survey::history(&path).into()));
        Arc::clone(history)
    }
}
