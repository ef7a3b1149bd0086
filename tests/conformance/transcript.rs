//! What one session of the real client loaded, ran and refused.

use serde_json::Value;

use crate::api::call_id;

pub struct Transcript {
    /// What it printed, as `stream-json`.
    pub events: Vec<Value>,
    /// What it sent to the API.
    pub requests: Vec<Value>,
    /// Its standard error.
    pub errors: String,
}

/// The items of a list, or none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text of a string, or none.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Transcript {
    fn last(&self, is_wanted: impl Fn(&Value) -> bool) -> &Value {
        self.events.iter().rfind(|event| is_wanted(event)).unwrap_or(&Value::Null)
    }

    /// The list of skills, agents, plugins and tools with which a session starts.
    pub fn init(&self) -> &Value {
        self.last(|event| event["subtype"] == "init")
    }

    /// The answer to `initialize`, `get_settings` or `mcp_status`.
    pub fn answer(&self, request: &str) -> &Value {
        &self.last(|event| event["response"]["request_id"] == request)["response"]["response"]
    }

    /// Each hook that finished, with its `hook_event`, `exit_code` and `output`.
    pub fn hooks(&self) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(|event| event["subtype"] == "hook_response")
    }

    /// Whether `words`, which JSON must not need to escape, reached the model.
    pub fn told_model(&self, words: &str) -> bool {
        self.requests.iter().any(|request| request.to_string().contains(words))
    }

    /// What became of a call, in the words of `bob why`: `allow`, `ask` or `deny`. It is `unknown`
    /// where the client left it to a model, and `not made` where it never came to a decision.
    pub fn verdict(&self, index: usize) -> &'static str {
        let id = call_id(index);
        let is_it = |holder: &Value| holder["tool_use_id"] == id.as_str();
        let mut blocks = self.events.iter().flat_map(|event| items(&event["message"]["content"]));
        let Some(result) = blocks.find(|block| is_it(block)) else { return "not made" };
        let said = result["content"].to_string();
        let denials = &self.last(|event| event["type"] == "result")["permission_denials"];
        match () {
            _ if self.events.iter().any(|event| is_it(&event["request"])) => "ask",
            _ if said.contains("Auto mode is unavailable") => "unknown",
            _ if items(denials).any(is_it) => "deny",
            _ if said.contains("No such tool") || said.contains("denied by") => "deny",
            _ if said.contains("<tool_use_error>") => "not made",
            _ => "allow",
        }
    }
}
