//! The user's dotfiles repository, "the source": where it is, and how the home differs from it.

pub mod chezmoi;
pub mod drift;
pub mod source;
pub mod stow;
