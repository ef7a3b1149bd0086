//! The syntax of a rule: `Tool` or `Tool(specifier)`.

use super::Behavior;
use crate::claude::facts::tools::{self, MCP_PREFIX};

/// Why Claude Code skips a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum MalformedRule {
    #[strum(to_string = "a rule must be a string")]
    NotText,
    #[strum(to_string = "it names no tool")]
    NoTool,
    #[strum(to_string = "its parenthesis is never closed")]
    Unclosed,
    #[strum(to_string = "something follows its closing parenthesis")]
    TextAfter,
    #[strum(to_string = "its parentheses are empty")]
    EmptyParentheses,
    #[strum(to_string = "a rule starts with a tool's name, in its exact case")]
    LowerCase,
    #[strum(to_string = "a rule for an MCP tool takes no parentheses")]
    McpParentheses,
    #[strum(to_string = "`:*` works only in Bash rules")]
    ColonStar,
    #[strum(to_string = "a WebFetch rule takes `domain:` and a host")]
    NotADomain,
    #[strum(to_string = "an allow rule must name its tool or its MCP server")]
    AllowsEverything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Its present name, where the rule has an old one.
    pub tool: String,
    /// `None` for every call of the tool, which `Tool(*)` means too.
    pub specifier: Option<String>,
}

impl Pattern {
    /// Only the syntax, as in a hook's `if`.
    pub fn parse(text: &str) -> Result<Self, MalformedRule> {
        let (tool, specifier) = match text.split_once('(') {
            None if text.contains(')') => return Err(MalformedRule::TextAfter),
            None => (text, None),
            Some((tool, rest)) => match rest.strip_suffix(')') {
                Some("") => return Err(MalformedRule::EmptyParentheses),
                Some(specifier) => (tool, Some(specifier)),
                None if rest.contains(')') => return Err(MalformedRule::TextAfter),
                None => return Err(MalformedRule::Unclosed),
            },
        };
        if tool.trim().is_empty() {
            return Err(MalformedRule::NoTool);
        }
        let unescaped =
            |text: &str| text.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\");
        Ok(Self {
            tool: tools::canonical(tool).to_owned(),
            specifier: specifier.filter(|text| *text != "*").map(unescaped),
        })
    }

    pub fn of_rule(text: &str, behavior: Behavior) -> Result<Self, MalformedRule> {
        let pattern = Self::parse(text)?;
        let (tool, specifier) = (pattern.tool.as_str(), pattern.specifier.as_deref());
        let named_part = tool
            .strip_prefix(MCP_PREFIX)
            .map_or(tool, |rest| rest.split("__").next().unwrap_or(rest));
        let is_domain = |text: &str| text.starts_with("domain:") && !text.contains("://");
        let faults = [
            (MalformedRule::McpParentheses, tool.starts_with(MCP_PREFIX) && text.contains('(')),
            (MalformedRule::LowerCase, tool.starts_with(char::is_lowercase) && !tool.contains('_')),
            (
                MalformedRule::AllowsEverything,
                behavior == Behavior::Allow && named_part.contains('*'),
            ),
            (
                MalformedRule::ColonStar,
                tools::governed_by(tool).is_some()
                    && specifier.is_some_and(|path| path.contains(":*")),
            ),
            (
                MalformedRule::NotADomain,
                tool == "WebFetch" && specifier.is_some_and(|text| !is_domain(text)),
            ),
        ];
        faults
            .into_iter()
            .find(|(_, applies)| *applies)
            .map_or(Ok(pattern), |(fault, _)| Err(fault))
    }

    /// It works as a rule and never as a hook's `if`: a domain, an agent, or several tools of a server.
    pub fn is_beyond_hooks(&self) -> bool {
        match self.tool.strip_prefix(MCP_PREFIX) {
            Some(rest) => rest.contains('*') || !rest.contains("__"),
            None => self.specifier.is_some() && matches!(self.tool.as_str(), "WebFetch" | "Agent"),
        }
    }

    /// Whether its tool is `tool`, or the MCP server that has it.
    pub fn names(&self, tool: &str) -> bool {
        let is_its_server = || {
            self.tool.starts_with(MCP_PREFIX)
                && self.tool.matches("__").count() == 1
                && tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__"))
        };
        self.tool == tool
            || is_its_server()
            || self.tool.contains('*') && matches_wildcard(&self.tool, tool)
    }
}

/// `*` stands for any text, and `\*` for a star.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let mut is_escaped = false;
    let is_wildcard = |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == '*';
    let mut literals = pattern
        .split(is_wildcard)
        .map(|literal| match literal.contains('\\') {
            true => literal.replace("\\*", "*").into(),
            false => std::borrow::Cow::from(literal),
        })
        .peekable();
    let Some(mut rest) = literals.next().and_then(|first| text.strip_prefix(&*first)) else {
        return false;
    };
    while let Some(literal) = literals.next() {
        if literals.peek().is_none() {
            return rest.ends_with(&*literal);
        }
        let Some((_, after)) = rest.split_once(&*literal) else { return false };
        rest = after;
    }
    rest.is_empty()
}

/// The host of a URL, which may lack its scheme or start with `domain:`.
pub fn host_in(url: &str) -> &str {
    let url = url.trim_start_matches("domain:");
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', '\\']).next().unwrap_or(rest);
    authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or(authority)
}

/// Whether the specifier of a WebFetch rule covers `host`.
pub fn matches_domain(specifier: &str, host: &str) -> bool {
    let Some(domain) = specifier.strip_prefix("domain:") else { return false };
    let domain = domain.trim_end_matches('.').to_lowercase();
    let is_open_ended = domain == "*" || domain.starts_with("*.");
    // Elsewhere a star stays within one label.
    matches_wildcard(&domain, host)
        && (is_open_ended || domain.matches('.').count() == host.matches('.').count())
}
