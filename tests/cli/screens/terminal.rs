//! A program in a real pseudo-terminal, with an emulator for the screen.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::process::{Child, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};
use rustix::{io, pty};

use crate::world::{BOB, World, wait_until};

/// Makes the terminal the program's own, so that the one which runs the tests is left alone.
const IN_OWN_SESSION: &str = r#"setsid; open my $tty, "+<", shift; exec @ARGV"#;

/// Every frame ends by hiding or showing the cursor.
const FRAME_ENDS: [&str; 2] = ["\x1b[?25l", "\x1b[?25h"];

pub struct Terminal {
    child: Child,
    keyboard: Option<File>,
    emulator: vt100::Parser,
    pub received: Vec<u8>,
    modes_at_start: String,
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}

impl Terminal {
    pub fn open(world: &World, columns: u16, rows: u16) -> Self {
        Self::running(world, world.command(BOB).arg("tui"), columns, rows)
    }

    pub fn running(world: &World, command: &Command, columns: u16, rows: u16) -> Self {
        let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY;
        let keyboard = pty::openpt(flags).unwrap();
        io::fcntl_setfd(&keyboard, io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
        let name = pty::ptsname(&keyboard, []).unwrap().into_string().unwrap();
        let tty = File::options().read(true).write(true).open(&name).unwrap();
        tcsetwinsize(&keyboard, size(columns, rows)).unwrap();
        io::ioctl_fionbio(&keyboard, true).unwrap();
        let modes_at_start = format!("{:?}", tcgetattr(&keyboard).unwrap());
        let mut perl = world.command("perl");
        perl.args(["-MPOSIX", "-e", IN_OWN_SESSION, &name])
            .arg(command.get_program())
            .args(command.get_args());
        perl.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("TERM", "xterm");
        perl.stdin(tty.try_clone().unwrap()).stdout(tty.try_clone().unwrap()).stderr(tty);
        let emulator = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let (child, keyboard) = (perl.spawn().unwrap(), Some(keyboard.into()));
        Self { child, keyboard, emulator, received: Vec::new(), modes_at_start }
    }

    fn keyboard(&self) -> &File {
        self.keyboard.as_ref().unwrap()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard().write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.emulator.set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        tcsetwinsize(self.keyboard(), size(columns, rows)).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    fn receive(&mut self) {
        let mut bytes = Vec::new();
        let _would_block = self.keyboard().read_to_end(&mut bytes);
        self.emulator.process(&bytes);
        self.received.extend(bytes);
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    pub fn text(&self) -> String {
        self.screen().rows(0, u16::MAX).map(|row| format!("{}\n", row.trim_end())).collect()
    }

    /// Waits for a whole frame that has `text`, with no check going on.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("the screen shows {text:?}"), || {
            self.receive();
            let is_whole = FRAME_ENDS.iter().any(|end| self.received.ends_with(end.as_bytes()));
            let is_typing = !self.screen().hide_cursor();
            let shown = self.text();
            (is_whole || is_typing) && shown.contains(text) && !shown.contains("checking…")
        });
        self
    }

    /// For a program that does not draw whole frames.
    #[track_caller]
    pub fn prints(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("the screen has {text:?}"), || {
            self.receive();
            self.text().contains(text)
        });
        self
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_until("the program has ended", || {
            self.keyboard.is_some().then(|| self.receive());
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }

    #[track_caller]
    pub fn ends_as_it_began(&mut self) {
        assert!(self.wait().success());
        self.receive();
        assert!(!self.screen().alternate_screen() && !self.screen().hide_cursor());
        assert_eq!(self.text().trim(), "");
        assert_eq!(format!("{:?}", tcgetattr(self.keyboard()).unwrap()), self.modes_at_start);
    }

    /// As when the window is closed.
    pub fn hang_up(&mut self) -> ExitStatus {
        self.keyboard = None;
        self.wait()
    }

    /// The screen as text with colour codes, and no movement of the cursor.
    pub fn coloured(&self) -> String {
        let (rows, columns) = self.screen().size();
        let mut text = String::new();
        for row in 0..rows.get() {
            let mut before = String::new();
            for cell in (0..columns.get()).filter_map(|column| self.screen().cell(row, column)) {
                let effects = [(cell.bold(), ";1"), (cell.dim(), ";90"), (cell.inverse(), ";7")];
                let mut style: String =
                    effects.into_iter().filter_map(|(is_on, code)| is_on.then_some(code)).collect();
                if let vt100::Color::Idx(colour) = cell.fgcolor() {
                    style += &format!(";{}", 30 + colour);
                }
                if style != before {
                    text += &format!("\x1b[0{style}m");
                    before = style;
                }
                text += if cell.has_contents() { cell.contents() } else { " " };
            }
            text += "\x1b[0m\n";
        }
        text
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The screen was:\n{}", self.text());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
