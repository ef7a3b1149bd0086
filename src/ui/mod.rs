//! The TUI and the web page. They show envelopes and pages, and hold no rule.

mod follower;
mod matrix;
mod survey;
pub mod tui;
pub mod watch_list;
pub mod web;

pub use self::follower::Follower;
