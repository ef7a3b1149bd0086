//! The types that Claude Code demands of the settings it knows. Any other key is left alone.

use serde_json::Value;

use super::{Power, WHOLE_FILE_LOST, fault_at, power_of};
use crate::model::finding::{Consequence, Finding, Id};
use crate::system::json::{self, JsonFile};

#[derive(Clone, Copy, Debug, strum::Display)]
enum Type {
    #[strum(to_string = "true or false")]
    Boolean,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a string")]
    Text,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "an object")]
    Object,
}

impl Type {
    fn admits(self, value: &Value) -> bool {
        match self {
            Self::Boolean => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Text => value.is_string(),
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

/// Long-standing keys only: a newer one may still change its type.
const KNOWN_KEYS: [(&str, Type); 24] = [
    ("/alwaysThinkingEnabled", Type::Boolean),
    ("/apiKeyHelper", Type::Text),
    ("/cleanupPeriodDays", Type::Number),
    ("/companyAnnouncements", Type::List),
    ("/disableAllHooks", Type::Boolean),
    ("/disabledMcpjsonServers", Type::List),
    ("/enableAllProjectMcpServers", Type::Boolean),
    ("/enabledMcpjsonServers", Type::List),
    ("/enabledPlugins", Type::Object),
    ("/env", Type::Object),
    ("/extraKnownMarketplaces", Type::Object),
    ("/hooks", Type::Object),
    ("/includeCoAuthoredBy", Type::Boolean),
    ("/model", Type::Text),
    ("/outputStyle", Type::Text),
    ("/permissions", Type::Object),
    ("/permissions/additionalDirectories", Type::List),
    ("/permissions/allow", Type::List),
    ("/permissions/ask", Type::List),
    ("/permissions/defaultMode", Type::Text),
    ("/permissions/deny", Type::List),
    ("/sandbox", Type::Object),
    ("/statusLine", Type::Object),
    ("/statusLine/command", Type::Text),
];

/// Each type of hook handler, and the strings that it needs.
const HANDLER_KEYS: [(&str, &[&str]); 5] = [
    ("command", &["command"]),
    ("http", &["url"]),
    ("mcp_tool", &["server", "tool"]),
    ("prompt", &["prompt"]),
    ("agent", &["prompt"]),
];

/// Checks the values of one file, each against the type that it should have.
struct Checker<'a> {
    file: &'a JsonFile,
    /// What a wrong type costs in the part being checked.
    loss: (Consequence, &'static str),
    findings: Vec<Finding>,
}

pub fn check(file: &JsonFile) -> Vec<Finding> {
    let mut checker = Checker {
        file,
        loss: (Consequence::SettingsDropped, WHOLE_FILE_LOST),
        findings: Vec::new(),
    };
    if checker.required("", Type::Object).is_some() {
        for (pointer, wanted) in KNOWN_KEYS {
            checker.optional(pointer, wanted);
        }
        for event in file.value["hooks"].as_object().into_iter().flat_map(|events| events.keys()) {
            checker.event(event);
        }
    }
    checker.findings
}

impl<'a> Checker<'a> {
    fn event(&mut self, event: &str) {
        self.loss = match power_of(event) {
            // Rather than run without a guard, Claude Code refuses the file.
            Some(Power::Blocks(_)) if event == "PreToolUse" => {
                (Consequence::SettingsDropped, WHOLE_FILE_LOST)
            }
            Some(_) => (Consequence::GuardOff, "that hook does not run"),
            None => return,
        };
        for group in self.objects_in(&json::child("/hooks", event)) {
            self.optional(&format!("{group}/matcher"), Type::Text);
            for handler in self.objects_in(&format!("{group}/hooks")) {
                self.handler(&handler);
            }
        }
    }

    fn handler(&mut self, handler: &str) {
        let kind = self.required(&format!("{handler}/type"), Type::Text).and_then(Value::as_str);
        let Some((_, keys)) = HANDLER_KEYS.iter().find(|(known, _)| Some(*known) == kind) else {
            let (place, effect) =
                (format!("{handler}/type"), "it runs only on a Claude Code that knows it");
            let unknown = |_| {
                fault_at(
                    self.file,
                    &place,
                    Id::SettingsShape,
                    Consequence::Advice,
                    "not a known type",
                    effect,
                )
            };
            return self.findings.extend(kind.map(unknown));
        };
        for key in *keys {
            self.required(&format!("{handler}/{key}"), Type::Text);
        }
        self.optional(&format!("{handler}/timeout"), Type::Number);
        self.optional(&format!("{handler}/args"), Type::List);
    }

    /// Pointers to the objects in the list at `pointer`. Anything else there is reported.
    fn objects_in(&mut self, pointer: &str) -> Vec<String> {
        let length =
            self.required(pointer, Type::List).and_then(Value::as_array).map_or(0, Vec::len);
        let elements = (0..length).map(|index| format!("{pointer}/{index}"));
        elements.filter(|element| self.required(element, Type::Object).is_some()).collect()
    }

    fn optional(&mut self, pointer: &str, wanted: Type) {
        if self.file.value.pointer(pointer).is_some() {
            self.required(pointer, wanted);
        }
    }

    fn required(&mut self, pointer: &str, wanted: Type) -> Option<&'a Value> {
        let found = self.file.value.pointer(pointer);
        if found.is_some_and(|value| wanted.admits(value)) {
            return found;
        }
        let cause = match found {
            _ if pointer.is_empty() => format!("the top level must be {wanted}"),
            Some(_) => format!("must be {wanted}"),
            None => format!("is missing, and must be {wanted}"),
        };
        let (consequence, effect) = self.loss;
        // Whether Claude Code reads null as "unset" differs by key and version.
        let in_doubt = !pointer.is_empty() && found == Some(&Value::Null);
        self.findings.push(
            fault_at(self.file, pointer, Id::SettingsShape, consequence, &cause, effect)
                .note_if(in_doubt),
        );
        None
    }
}
