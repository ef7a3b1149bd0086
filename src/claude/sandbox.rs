//! Whether a session's commands run in the sandbox.

use std::path::Path;

use super::facts::SANDBOX_PROGRAMS;
use super::session::Session;
use crate::syntax::json::Node;

pub struct Sandbox<'a> {
    pub switch: Node<'a>,
    /// Without one of these programs, commands run as if there were no sandbox.
    pub lacks: Vec<&'a str>,
}

impl Session<'_> {
    /// `None` where the settings ask for none on this system.
    pub fn sandbox(&self) -> Option<Sandbox<'_>> {
        let switch = self.switch("sandbox.enabled")?;
        let platforms = self.setting("sandbox.enabledPlatforms");
        let is_here = |name: &str| {
            name == std::env::consts::OS
                || name == "wsl" && self.context().var("WSL_DISTRO_NAME").is_some()
        };
        if platforms.is_some_and(|list| !list.strings().any(is_here)) {
            return None;
        }
        let needs_programs = cfg!(target_os = "linux") && self.home.any_clone.is_none();
        let programs = SANDBOX_PROGRAMS.iter().filter(|_| needs_programs);
        let programs =
            programs.map(|(name, key)| self.setting(key).and_then(Node::as_str).unwrap_or(name));
        Some(Sandbox { switch, lacks: programs.filter(|it| !self.has_program(it)).collect() })
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox().is_some_and(|sandbox| sandbox.lacks.is_empty())
    }

    pub fn has_program(&self, program: &str) -> bool {
        let context = self.context();
        context.find_program(Path::new(program)).is_some_and(|it| context.disk.is_executable(&it))
    }
}
