//! The value of `--since`.

use std::str::FromStr;

use crate::claude::records::month;
use crate::model::time::Stamp;
use crate::system::config::Interval;

#[derive(Clone, Copy, Debug)]
pub enum Since {
    Span(Interval),
    Time(Stamp),
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = || text.parse().ok().map(Self::Span);
        (Stamp::parse(text).map(Self::Time).or_else(span))
            .ok_or("expected a span such as 90m or 1d, or a time such as 2026-06-30T12:00Z")
    }
}

impl Since {
    pub fn start(self, now: Stamp) -> Stamp {
        match self {
            Self::Span(span) => Stamp(now.0 - span.0),
            Self::Time(time) => time,
        }
    }
}

// No doc comment: clap would take it for the summary of each command that has this flag.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct SinceFlag {
    /// How far back to read the records: a span such as 7d, or a time [default: 30d]
    #[arg(long, value_name = "WHEN")]
    pub since: Option<Since>,
}

impl SinceFlag {
    pub fn start(self, now: Stamp) -> Stamp {
        self.since.map_or(month::default_start(now), |since| since.start(now))
    }
}

pub const READING: &str = "reading Claude Code's records";
