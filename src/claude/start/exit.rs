//! The exit status of a whole command, given that one program in it fails.

use crate::syntax::shell::Join;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    /// Which Claude Code reads as "deny".
    Two,
    OtherFailure,
    /// It is not always the same.
    Unknown,
}

/// A command, reduced to what decides its exit status.
#[derive(Debug)]
pub enum Step {
    /// A command that ends with this.
    Status(ExitStatus),
    /// The start of a program, with its number, and what follows if it does start.
    Start(usize, Box<Step>),
    /// `exit`. Without a status, that of the last command.
    Exit(Option<ExitStatus>),
    Return(Option<ExitStatus>),
    Sequence(Vec<Step>),
    /// A first step, and each further one after its `&&` or `||`.
    AndOr(Box<Step>, Vec<(Join, Step)>),
    Pipeline {
        stages: Vec<Step>,
        has_pipefail: bool,
    },
    Background(Box<Step>),
    Not(Box<Step>),
    If {
        branches: Vec<(Step, Step)>,
        otherwise: Box<Step>,
    },
    /// Any one of these.
    Choice(Vec<Step>),
    /// A shell of its own, which is all that an `exit` inside it ends.
    Shell(Box<Step>),
    /// A function or a sourced file, which a `return` ends.
    Call(Box<Step>),
    /// Its failure ends the shell, as under `set -e`.
    Fatal(Box<Step>),
}

/// The statuses that are possible at one point, one bit each.
type Statuses = u8;
const SUCCESS: Statuses = 1;
const TWO: Statuses = 2;
const OTHER_FAILURE: Statuses = 4;
const FAILURE: Statuses = TWO | OTHER_FAILURE;
/// Stands for every way to this point on which the program has not been reached yet.
const NOT_YET: Statuses = 8;

impl ExitStatus {
    pub fn of_code(code: u8) -> Self {
        match code {
            0 => Self::Success,
            2 => Self::Two,
            _ => Self::OtherFailure,
        }
    }

    fn bits(self) -> Statuses {
        match self {
            Self::Success => SUCCESS,
            Self::Two => TWO,
            Self::OtherFailure => OTHER_FAILURE,
            Self::Unknown => SUCCESS | FAILURE,
        }
    }
}

/// How `whole` ends when the start numbered `failed` ends with `status`.
pub fn after_failure(whole: &Step, failed: usize, status: ExitStatus) -> ExitStatus {
    let mut run = Run { failed, status, exited: 0, returned: 0 };
    match run.in_shell(whole, NOT_YET) & !NOT_YET {
        SUCCESS => ExitStatus::Success,
        TWO => ExitStatus::Two,
        OTHER_FAILURE => ExitStatus::OtherFailure,
        _ => ExitStatus::Unknown,
    }
}

struct Run {
    failed: usize,
    status: ExitStatus,
    exited: Statuses,
    returned: Statuses,
}

/// `before`, after a command that ends with one of the statuses `own`.
fn ending_with(before: Statuses, own: Statuses) -> Statuses {
    before & NOT_YET | if before & !NOT_YET == 0 { 0 } else { own }
}

impl Run {
    /// The statuses after `step`, given those `before` it.
    fn after(&mut self, step: &Step, before: Statuses) -> Statuses {
        if before == 0 {
            return 0;
        }
        let chosen = |status: &Option<ExitStatus>| {
            status.map_or(before, |it| ending_with(before, it.bits()))
        };
        match step {
            Step::Status(status) => ending_with(before, status.bits()),
            Step::Start(number, _) if *number == self.failed => self.status.bits(),
            Step::Start(_, started) => self.after(started, before),
            Step::Exit(status) => {
                self.exited |= chosen(status);
                0
            }
            Step::Return(status) => {
                self.returned |= chosen(status);
                0
            }
            Step::Sequence(steps) => steps.iter().fold(before, |now, step| self.after(step, now)),
            Step::AndOr(first, rest) => {
                let mut now = self.after(first, before);
                for (join, step) in rest {
                    let goes_on = if *join == Join::And { SUCCESS } else { FAILURE };
                    now = now & !goes_on | self.after(step, now & (goes_on | NOT_YET));
                }
                now
            }
            Step::Pipeline { stages, has_pipefail } => self.pipeline(stages, *has_pipefail, before),
            Step::Background(step) => ending_with(self.in_shell(step, before), SUCCESS),
            Step::Not(step) => {
                let inner = self.after(step, before);
                ending_with(inner & !FAILURE, OTHER_FAILURE) | ending_with(inner & FAILURE, SUCCESS)
            }
            Step::If { branches, otherwise } => {
                let (mut undecided, mut after) = (before, 0);
                for (condition, body) in branches {
                    let tested = self.after(condition, undecided);
                    after |= self.after(body, tested & !FAILURE);
                    undecided = tested & !SUCCESS;
                }
                after | self.after(otherwise, undecided)
            }
            Step::Choice(steps) => steps.iter().fold(0, |all, step| all | self.after(step, before)),
            Step::Shell(step) => self.in_shell(step, before),
            Step::Call(step) => {
                let outer = std::mem::take(&mut self.returned);
                self.after(step, before) | std::mem::replace(&mut self.returned, outer)
            }
            Step::Fatal(step) => {
                let after = self.after(step, before);
                self.exited |= after & FAILURE;
                after & !FAILURE
            }
        }
    }

    fn in_shell(&mut self, step: &Step, before: Statuses) -> Statuses {
        let mut inner = Run { exited: 0, returned: 0, ..*self };
        inner.after(step, before) | inner.exited | inner.returned
    }

    fn pipeline(&mut self, stages: &[Step], has_pipefail: bool, before: Statuses) -> Statuses {
        let mut now = before;
        for (place, stage) in stages.iter().enumerate() {
            let own = self.in_shell(stage, now);
            let keeps_failure =
                has_pipefail && place > 0 && own & SUCCESS != 0 && now & !NOT_YET != 0;
            now = if keeps_failure { own & !SUCCESS | now & !NOT_YET } else { own };
        }
        now
    }
}
