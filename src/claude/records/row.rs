//! One line of a transcript, reduced to the few facts that `bob` uses.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::claude::facts::events::{self, HookEvent};
use crate::claude::facts::records::{BLOCKING_CODE, HEADLESS, REJECTIONS, TERMINAL};
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::facts::versions::Version;
use crate::model::time::Stamp;

/// A hook that takes longer is felt.
pub const SLOW_MILLIS: u64 = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    /// A fork of a session repeats it.
    pub uuid: &'a str,
    #[serde(rename = "timestamp")]
    pub at: Stamp,
    #[serde(borrow)]
    cwd: Cow<'a, str>,
    version: Option<&'a str>,
    entrypoint: Option<&'a str>,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    pub is_sidechain: bool,
    permission_mode: Option<IgnoredAny>,
    message: Option<Message<'a>>,
    attachment: Option<Attachment<'a>>,
    #[serde(rename = "toolUseID")]
    call: Option<&'a str>,
    #[serde(default)]
    hook_infos: Vec<HookInfo>,
    permission_decision: Option<PermissionDecision<'a>>,
    tool_denial_kind: Option<&'a str>,
    #[serde(default)]
    tool_denial_by_person: bool,
}

#[derive(Deserialize)]
struct Message<'a> {
    /// A string, or a list of blocks.
    #[serde(borrow)]
    content: &'a RawValue,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(alias = "tool_use_id")]
    id: Option<&'a str>,
    name: Option<&'a str>,
    input: Option<&'a RawValue>,
    #[serde(alias = "text")]
    content: Option<&'a RawValue>,
    #[serde(default)]
    is_error: bool,
}

/// What a permission rule or a hook's `if` looks at in a call.
#[derive(Deserialize)]
struct Input {
    #[serde(
        alias = "file_path",
        alias = "notebook_path",
        alias = "path",
        alias = "url",
        alias = "skill",
        alias = "subagent_type"
    )]
    command: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    hook_event: Option<&'a str>,
    hook_name: Option<String>,
    #[serde(rename = "toolUseID")]
    call: Option<&'a str>,
    command: Option<String>,
    exit_code: Option<i64>,
    duration_ms: Option<u64>,
    #[serde(default)]
    timed_out: bool,
    timeout_ms: Option<u64>,
    stdout: Option<&'a RawValue>,
    stderr: Option<&'a RawValue>,
    blocking_error: Option<HookInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HookInfo {
    command: Option<String>,
    duration_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PermissionDecision<'a> {
    decision: &'a str,
    source: &'a str,
    reason_type: Option<IgnoredAny>,
    reason_code: Option<&'a str>,
}

pub enum Fact {
    /// The user sent a prompt.
    Prompt,
    /// The user typed this skill or command, or an agent preloaded it.
    Typed(String),
    Call {
        id: String,
        call: ToolCall,
    },
    Result {
        id: String,
        end: CallEnd,
        reply: Option<Reply>,
    },
    Hook(Outcome),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ToolCall {
    pub tool: String,
    /// Its command, path, URL or name. It may be secret.
    pub input: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallEnd {
    Ran,
    Failed,
    Denied,
    /// It was invalid or interrupted, so its hooks may not have run.
    Abandoned,
}

/// What a person answered at a permission prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Approved,
    /// A hook had asked, so no rule would have ended the prompt.
    ApprovedForHook,
    Refused,
}

/// One run of a hook.
#[derive(Clone)]
pub struct Outcome {
    pub event: &'static HookEvent,
    /// The tool, or how the session started.
    pub subject: Option<String>,
    /// The same for all hooks of one event.
    pub call: Option<String>,
    pub author: Author,
    pub end: HookEnd,
    pub millis: Option<u64>,
    /// The length of what it printed.
    pub printed: usize,
}

/// As much as a record says about which hook it is of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Author {
    /// Its command, URL or `statusMessage`. It may be secret.
    Named(String),
    SomeAsync,
    SomeHttp,
    Some,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookEnd {
    /// It succeeded, or it blocked.
    Worked,
    /// `stderr` may hold anything.
    Failed {
        code: Option<i64>,
        stderr: String,
    },
    Rejected {
        stderr: String,
    },
    TimedOut {
        limit_millis: Option<u64>,
    },
    Unknown,
}

impl Outcome {
    pub fn is_trouble(&self) -> bool {
        self.end.is_failure()
            || self.millis > Some(SLOW_MILLIS) && events::holds_up_each_step(self.event)
    }
}

impl HookEnd {
    /// Where nothing can be blocked, that is a message to the user, or else some program's error.
    pub fn is_exit_2(&self) -> bool {
        matches!(self, Self::Failed { code: Some(BLOCKING_CODE), .. })
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Worked | Self::Unknown)
    }
}

impl ToolCall {
    /// As `bob why` takes it.
    pub fn spelt(&self) -> String {
        format!("{}({})", self.tool, self.input.as_deref().unwrap_or_default())
    }
}

impl<'a> Row<'a> {
    /// `None` for a line that is torn, is only bookkeeping, or has a shape that is not known.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn cwd(&self) -> &Path {
        Path::new(&*self.cwd)
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse(self.version?)
    }

    /// An editor, the desktop app and the SDK each bring a copy of their own.
    pub fn is_of_the_command(&self) -> bool {
        matches!(self.entrypoint, Some(TERMINAL | HEADLESS))
    }

    pub fn is_of_the_model(&self) -> bool {
        self.kind == "assistant"
    }

    pub fn facts(&self) -> Vec<Fact> {
        match self.kind {
            "assistant" => self.blocks().iter().filter_map(Block::call).collect(),
            "user" => self.facts_of_user(),
            "attachment" => {
                self.attachment.iter().filter_map(Attachment::outcome).map(Fact::Hook).collect()
            }
            "system" => self
                .hook_infos
                .iter()
                .filter_map(|hook| self.stop_hook(hook))
                .map(Fact::Hook)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn blocks(&self) -> Vec<Block<'a>> {
        let list = self
            .message
            .as_ref()
            .and_then(|message| serde_json::from_str(message.content.get()).ok());
        list.unwrap_or_default()
    }

    fn facts_of_user(&self) -> Vec<Fact> {
        let blocks = self.blocks();
        let results = blocks.iter().filter(|block| block.kind == "tool_result");
        let mut facts: Vec<_> = results.filter_map(|block| self.result(block)).collect();
        if facts.is_empty() {
            let texts = blocks.iter().filter_map(|block| block.content);
            let mut texts = texts.chain(self.message.as_ref().map(|message| message.content));
            // A skill that the model chose is repeated in a row that the user does not see.
            let typed = texts.find_map(typed_in).filter(|_| !self.is_meta || self.is_sidechain);
            facts.extend(typed.map(Fact::Typed));
            facts.extend(
                (self.permission_mode.is_some() && !self.is_meta && !self.is_sidechain)
                    .then_some(Fact::Prompt),
            );
        }
        facts
    }

    fn result(&self, block: &Block<'_>) -> Option<Fact> {
        let is_invalid =
            block.content.is_some_and(|text| text.get().starts_with("\"<tool_use_error>"));
        let end = match (&self.permission_decision, self.tool_denial_kind) {
            _ if !block.is_error => CallEnd::Ran,
            _ if is_invalid => CallEnd::Abandoned,
            (Some(decided), _) if decided.decision != "accept" => CallEnd::Denied,
            (None, Some("user-rejected")) if !self.tool_denial_by_person => CallEnd::Abandoned,
            (None, Some(_)) => CallEnd::Denied,
            _ => CallEnd::Failed,
        };
        Some(Fact::Result { id: block.id?.to_owned(), end, reply: self.reply() })
    }

    /// Without a terminal, the answer may have come from a program.
    fn reply(&self) -> Option<Reply> {
        self.entrypoint.filter(|it| *it == TERMINAL)?;
        if self.tool_denial_by_person {
            return Some(Reply::Refused);
        }
        let decided = self.permission_decision.as_ref()?;
        let reply = match (decided.decision, decided.reason_code) {
            ("accept", Some(code)) if code.starts_with("hook:") => Reply::ApprovedForHook,
            ("accept", _) => Reply::Approved,
            _ => Reply::Refused,
        };
        (decided.source.starts_with("user_") && decided.reason_type.is_none()).then_some(reply)
    }

    /// Only the summary of a Stop event lists silent hooks too. A failure has its own row before it.
    fn stop_hook(&self, hook: &HookInfo) -> Option<Outcome> {
        Some(Outcome {
            event: events::named(if self.is_sidechain { "SubagentStop" } else { events::STOP })?,
            subject: None,
            call: self.call.map(String::from),
            author: Author::Named(hook.command.clone()?),
            end: HookEnd::Worked,
            millis: hook.duration_ms,
            printed: 0,
        })
    }
}

/// The name in a message that starts with the tags of a slash command.
fn typed_in(text: &RawValue) -> Option<String> {
    let tags = text.get().strip_prefix("\"<command-")?;
    let (name, _) = tags.split_once("name>")?.1.split_once("</command-name>")?;
    Some(name.trim_start_matches('/').to_owned())
}

impl Block<'_> {
    fn call(&self) -> Option<Fact> {
        let tool = tools::canonical(self.name.filter(|_| self.kind == "tool_use")?);
        let input = self.input.filter(|_| !tool.starts_with(MCP_PREFIX));
        let input = input.and_then(|input| serde_json::from_str::<Input>(input.get()).ok());
        let call = ToolCall { tool: tool.to_owned(), input: input.map(|input| input.command) };
        Some(Fact::Call { id: self.id?.to_owned(), call })
    }
}

impl Attachment<'_> {
    fn outcome(&self) -> Option<Outcome> {
        let text = |raw: Option<&RawValue>| {
            raw.and_then(|raw| serde_json::from_str::<String>(raw.get()).ok()).unwrap_or_default()
        };
        let failed = |code| HookEnd::Failed { code, stderr: text(self.stderr) };
        let is_rejection = || REJECTIONS.iter().any(|it| text(self.stderr).starts_with(it));
        let (end, unnamed) = match (self.kind, self.exit_code) {
            ("hook_success" | "hook_blocking_error", _) => (HookEnd::Worked, Author::Some),

            ("hook_non_blocking_error", Some(0)) if self.command.is_none() => {
                (failed(None), Author::SomeHttp)
            }
            ("hook_non_blocking_error", code) if code == Some(0) || is_rejection() => {
                (HookEnd::Rejected { stderr: text(self.stderr) }, Author::Some)
            }
            ("hook_non_blocking_error", code) => (failed(code), Author::Some),
            // After a call, the record of a timeout says nothing at all. Otherwise it was the user.
            ("hook_cancelled", _)
                if self.timed_out
                    || self.command.is_none() && self.hook_event == Some(events::POST_TOOL_USE) =>
            {
                (HookEnd::TimedOut { limit_millis: self.timeout_ms }, Author::Some)
            }
            ("hook_cancelled", _) => (HookEnd::Unknown, Author::Some),
            ("async_hook_response", Some(0 | BLOCKING_CODE)) => {
                (HookEnd::Worked, Author::SomeAsync)
            }
            ("async_hook_response", Some(code)) => (failed(Some(code)), Author::SomeAsync),
            _ => return None,
        };
        let command = self
            .command
            .as_ref()
            .or(self.blocking_error.as_ref().and_then(|it| it.command.as_ref()));
        Some(Outcome {
            event: events::named(self.hook_event?)?,
            subject: self
                .hook_name
                .as_ref()
                .and_then(|name| Some(name.split_once(':')?.1.to_owned())),
            call: self.call.map(String::from),
            author: command.cloned().map_or(unnamed, Author::Named),
            end,
            millis: self.duration_ms,
            printed: text(self.stdout).len(),
        })
    }
}
