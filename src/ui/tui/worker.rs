//! The thread that checks and fixes, so that no key waits for the disk.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::board::Tabs;
use super::operation::{self, Conclusion, Operation, Proposal};
use crate::claude::records::month;
use crate::diagnostic::Remedy;
use crate::engines::show::usage::{Usage, usage};
use crate::model::shell::ShellLine;
use crate::system::context::Context;
use crate::ui::Follower;

/// Reading a month of records takes longer than all the rest.
const USAGE_KEPT: Duration = Duration::from_secs(300);

pub enum Job {
    Check,
    Propose(Arc<Operation>),
    CarryOut(Proposal),
}

pub enum Update {
    /// The front door, while the rest is still being checked.
    Early(Box<Tabs>),
    Checked(Box<Tabs>),
    Proposed(Arc<Operation>, Result<Proposal>),
    Concluded(Result<Conclusion>),
}

pub struct Worker {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl Worker {
    pub fn start(follower: Follower, report: impl Fn(Update) + Send + 'static) -> Self {
        let (jobs, inbox) = mpsc::channel();
        let mut desk = Desk { follower, report, config_editor: None, usage: None };
        Self { jobs, thread: thread::spawn(move || desk.work(&inbox)) }
    }

    pub fn ask(&self, job: Job) {
        let _ = self.jobs.send(job);
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }
}

struct Desk<R> {
    follower: Follower,
    report: R,
    /// For when the config no longer loads. `None` until the first check has ended.
    config_editor: Option<ShellLine>,
    /// With the time at which it was read.
    usage: Option<(Instant, Option<Usage>)>,
}

impl<R: Fn(Update)> Desk<R> {
    fn work(&mut self, inbox: &Receiver<Job>) {
        self.check();
        loop {
            let first = match inbox.recv_timeout(self.follower.pause()) {
                Ok(job) => job,
                Err(RecvTimeoutError::Timeout) if self.follower.is_outdated() => Job::Check,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            // Keys come faster than answers, and only the newest question still matters.
            let (mut must_check, mut question) = (false, None);
            for job in [first].into_iter().chain(inbox.try_iter()) {
                match job {
                    Job::Check => must_check = true,
                    Job::Propose(operation) => question = Some(operation),
                    Job::CarryOut(agreed) => {
                        let context = self.follower.context();
                        let ended =
                            context.and_then(|context| operation::carry_out(&context, agreed));
                        (self.report)(Update::Concluded(ended));
                        must_check = true;
                    }
                }
            }
            if must_check {
                self.check();
            }
            if let Some(operation) = question {
                let context = self.follower.context();
                let proposal =
                    context.and_then(|context| operation::propose(&context, operation.clone()));
                (self.report)(Update::Proposed(operation, proposal));
            }
        }
    }

    fn check(&mut self) {
        let (page, is_first) = (self.follower.page.clone(), self.config_editor.is_none());
        let checked = self.follower.check(
            |machine, envelope| {
                if is_first {
                    (self.report)(Update::Early(
                        Tabs::of_front_door(&page, machine, envelope).into(),
                    ));
                }
            },
            |machine, survey| {
                let open = Remedy::edit(&machine.context.config_file, 1);
                self.config_editor = Some(open.command(&machine.context.preferences().editor));
                self.usage.take_if(|(read, _)| read.elapsed() > USAGE_KEPT);
                let Context { cwd, now, .. } = machine.context;
                let read =
                    || (Instant::now(), usage(machine, cwd, month::default_start(*now)).ok());
                Tabs::of(&page, machine, survey, self.usage.get_or_insert_with(read).1.as_ref())
            },
        );
        let failure = |error| Tabs::of_failure(&page, &format!("{error:#}"), &self.config_editor);
        (self.report)(Update::Checked(checked.unwrap_or_else(failure).into()));
    }
}
