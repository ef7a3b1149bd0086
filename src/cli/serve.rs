//! `bob serve`.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::output::Output;
use crate::engines::running::servers;
use crate::model::file_error::{AtPath, FileError};
use crate::model::verdict::Verdict;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::write;
use crate::ui::Follower;
use crate::ui::web::{self, Token};

const EXAMPLES: &str = "\
Examples:
  bob serve             Print the page's address, and serve it until Ctrl-C
  bob serve --port 0    On any free port

From another machine: ssh -L 8262:127.0.0.1:8262 HOST, then open the same address";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8262)]
    port: u16,
}

/// Ends with 0 on Ctrl-C: there is no one verdict to report.
pub fn run(context: &Context, output: &Output, args: &Args) -> Result<Verdict> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).map_err(|error| {
        let cause = FileError::io(Path::new(&format!("127.0.0.1:{}", args.port)), &error);
        anyhow!(
            "cannot listen on {cause}\nChoose another with --port N; --port 0 picks a free one."
        )
    })?;
    let (port, token) = (listener.local_addr()?.port(), Token::random()?);
    let address = format!("{}?token={token}\n", servers::url(port));
    context.supervisor.stop_gently();
    let _note = PortNote::write(context, port).inspect_err(|error| {
        output.warning(format_args!("bob status will not list this server: {error}"));
    });
    web::start(listener, token, Follower::new(context.supervisor.clone(), output.page()))?;
    output.text(&address)?;
    if output.is_terminal {
        output.text("Open this address in a browser. Ctrl-C ends.\n")?;
    }
    context.supervisor.sleep(Duration::MAX);
    Ok(Verdict::Ok)
}

/// Lists this server under `running here:` until it is dropped.
struct PortNote {
    path: PathBuf,
    _locked: File,
}

impl PortNote {
    fn write(context: &Context, port: u16) -> Result<Self, FileError> {
        let folder = servers::folder(context);
        let _only_writer = write::lock(&context.files, &folder)?;
        for (_, left_behind) in servers::notes(context).filter(|(_, note)| !servers::is_held(note))
        {
            write::remove(&context.files, &left_behind)?;
        }
        let path = folder.join(port.to_string());
        let file = write::open_log(&context.files, &path)?;
        // With a home on a network disk, another machine may be serving on this port.
        file.try_lock().map_err(std::io::Error::from).at(&path)?;
        Ok(Self { path, _locked: file })
    }
}

impl Drop for PortNote {
    fn drop(&mut self) {
        let _ = write::remove(&Files::live(), &self.path);
    }
}
