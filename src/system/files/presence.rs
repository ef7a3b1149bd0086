//! What is at a path. `Path::exists` and its kin answer "no" where they cannot look, so clippy bans
//! them, and each caller says here what "cannot look" means to it.

/// Links are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    File,
    Folder,
    /// A FIFO, a socket or a device.
    Other,
    /// It cannot be looked at. `Files::metadata` says why.
    Unknown,
}

impl Presence {
    pub fn is_surely_absent(self) -> bool {
        self == Self::Absent
    }

    pub fn is_surely_there(self) -> bool {
        !matches!(self, Self::Absent | Self::Unknown)
    }

    pub fn is_surely_a_file(self) -> bool {
        self == Self::File
    }

    pub fn is_surely_a_folder(self) -> bool {
        self == Self::Folder
    }

    pub fn may_be_there(self) -> bool {
        self != Self::Absent
    }

    pub fn may_be_a_file(self) -> bool {
        matches!(self, Self::File | Self::Unknown)
    }

    pub fn may_be_a_folder(self) -> bool {
        matches!(self, Self::Folder | Self::Unknown)
    }
}
