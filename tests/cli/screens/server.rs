//! A running `bob serve`, and a client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::world::{BOB, World};

/// It ends with the test.
pub struct Server {
    pub child: Child,
    pub url: String,
    pub port: u16,
    pub token: String,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start(world: &World) -> Self {
        Self::on_port(world, 0)
    }

    pub fn on_port(world: &World, port: u16) -> Self {
        let mut command = world.command(BOB);
        let mut child = command
            .args(["serve", "--port", &port.to_string()])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (port, token) =
            url.strip_prefix("http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Self { port: port.parse().unwrap(), token: token.to_owned(), url, child }
    }

    pub fn host(&self) -> String {
        format!("Host: 127.0.0.1:{}", self.port)
    }

    pub fn cookie(&self) -> String {
        format!("Cookie: other=1; bob-{}={}", self.port, self.token)
    }

    /// Sends a request such as `GET /`, and reads nothing yet.
    pub fn send(&self, request: &str, headers: &[&str]) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let text = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n");
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn ask(&self, request: &str, headers: &[&str]) -> Answer {
        let mut text = String::new();
        self.send(request, headers).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// As the page's own browser would.
    pub fn get(&self, path: &str) -> Answer {
        self.ask(&format!("GET {path}"), &[&self.host(), &self.cookie()])
    }

    /// Each version of the page, as the server announces it.
    pub fn versions(&self) -> impl Iterator<Item = String> + use<> {
        let stream = self.send("GET /changes", &[&self.host(), &self.cookie()]);
        let lines = BufReader::new(stream).lines().map(Result::unwrap).take(40);
        let mut last = String::new();
        let sent = lines.filter_map(|line| Some(line.strip_prefix("data: ")?.to_owned()));
        sent.filter(move |version| std::mem::replace(&mut last, version.clone()) != *version)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
