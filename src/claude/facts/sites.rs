//! The hosts that WebFetch asks about, and those that it does not.

/// WebFetch may use these without asking. The whole list, of documentation sites, is not known.
pub const PREAPPROVED: [&str; 2] = ["docs.python.org", "developer.mozilla.org"];

pub const ASKING_HOSTS: [&str; 4] = ["github.com", "example.com", "example.org", "localhost"];

pub const RESERVED_ENDINGS: [&str; 5] = [".test", ".invalid", ".example", ".internal", ".local"];
