//! Tests against the real outside programs. `.ci/run` installs them and runs these with `--ignored`.

mod browser;
mod deployers;
mod gh;
mod installers;
mod prometheus;
mod rclone;
mod shells;
mod ssh;

use std::net::{TcpListener, TcpStream};
use std::process::Child;

/// A deadline that a busy machine does not reach.
const PATIENT: &str = "timeout = \"60s\"\n";

/// The deadline for a server that never answers.
const IMPATIENT: &str = "timeout = \"1s\"\n";

/// A server's process, which ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A loopback port that refuses connections. It is the calling end of a connection, so nothing
/// listens on it and nothing else can take it.
struct ClosedPort {
    caller: TcpStream,
    _listener: TcpListener,
}

impl ClosedPort {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Self {
            caller: TcpStream::connect(listener.local_addr().unwrap()).unwrap(),
            _listener: listener,
        }
    }

    fn number(&self) -> u16 {
        self.caller.local_addr().unwrap().port()
    }
}
