//! The user's dotfiles repository, "the source": where it is, and how the home differs from it.

pub mod base;
pub mod chezmoi;
pub mod drift;
pub mod ignored;
pub mod merge;
pub mod placement;
pub mod plan;
pub mod source;
pub mod stow;
