//! From the grammar's nodes to statements. The grammar nests `&&`, `|` and redirections in ways that
//! no shell does, so those are laid out flat again, in the order of the text.

mod words;

use std::ops::Range;
use tree_sitter::Node;

use super::tree::{Body, Command, Join, Redirect, Script, Statement, Word, WordPart, is_name};

const DEEPEST: usize = 64;

/// As a command's name, each shows that the grammar has lost its way, or that the text is wrong.
#[rustfmt::skip]
const RESERVED_WORDS: [&str; 19] = [
    "if", "then", "elif", "else", "fi", "case", "esac", "in", "for", "select", "while", "until", "do",
    "done", "function", "{", "}", "!", "]]",
];

/// Nodes that only arrange other statements.
#[rustfmt::skip]
const ARRANGING: [&str; 5] = ["program", "list", "pipeline", "negated_command", "redirected_statement"];

/// `None` where it is nested too deeply.
pub(super) fn script(text: &str, root: Node<'_>) -> Option<Script> {
    let mut converter = Converter { text, script: Script::default(), depth: 0, is_too_deep: false };
    converter.script.is_suspect = root.has_error() || text.contains(['\0', '\r']);
    converter.script.body = converter.body(vec![root]);
    (!converter.is_too_deep).then_some(converter.script)
}

struct Converter<'a> {
    text: &'a str,
    script: Script,
    depth: usize,
    is_too_deep: bool,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// The nodes after the first token that is `open`, up to the next that is one of the `closers`.
fn between<'t>(nodes: &[Node<'t>], open: &str, closers: &[&str]) -> Vec<Node<'t>> {
    let after = nodes.iter().skip_while(|node| node.kind() != open).skip(1);
    after.take_while(|node| !closers.contains(&node.kind())).copied().collect()
}

/// Whether each part of `[[ … ]]` is one word, an operator and a word, or two words around one.
fn is_plain_test(words: &[Word]) -> bool {
    const BINARY: &str = "= == != =~ < > -eq -ne -lt -le -gt -ge -nt -ot -ef";
    let words: Vec<_> = words.iter().map(|word| word.raw.as_str()).collect();
    let ["[[", inside @ .., "]]"] = &words[..] else { return false };
    inside.split(|word| matches!(*word, "&&" | "||")).all(|part| {
        let part: Vec<_> = part.iter().filter(|word| !matches!(**word, "!" | "(" | ")")).collect();
        match part[..] {
            [_] => true,
            [operator, _] => operator.len() == 2 && operator.starts_with('-'),
            [_, operator, _] => BINARY.split(' ').any(|it| it == *operator),
            // A regular expression may have blanks inside brackets.
            [_, &"=~", first, .., last] => first.contains('(') && last.contains(')'),
            _ => false,
        }
    })
}

impl Converter<'_> {
    fn source(&self, node: Node<'_>) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn suspect_if(&mut self, is_odd: bool) {
        self.script.is_suspect |= is_odd;
    }

    fn uses_bash(&mut self, syntax: &'static str) {
        self.script.bash_syntax.get_or_insert(syntax);
    }

    /// Runs `convert` one level further down, unless that is too deep.
    fn nested<T: Default>(&mut self, convert: impl FnOnce(&mut Self) -> T) -> T {
        self.is_too_deep |= self.depth > DEEPEST;
        if self.is_too_deep {
            return T::default();
        }
        self.depth += 1;
        let converted = convert(self);
        self.depth -= 1;
        converted
    }

    fn body(&mut self, nodes: Vec<Node<'_>>) -> Body {
        self.nested(|converter| converter.flat_body(nodes))
    }

    /// The grammar accepts an empty one in places where no shell does.
    fn required_body(&mut self, nodes: Vec<Node<'_>>) -> Body {
        let body = self.body(nodes);
        self.suspect_if(body.is_empty());
        body
    }

    fn flat_body(&mut self, mut pending: Vec<Node<'_>>) -> Body {
        pending.reverse();
        let (mut body, mut is_negated) = (Body::new(), false);
        // Where the last statement ended, for as long as no operator has followed it.
        let mut open_end = None;
        while let Some(node) = pending.pop() {
            let kind = node.kind();
            if let Some(join) = self.join(node) {
                self.suspect_if(open_end.take().is_none_or(|end| self.has_line_break(end, node)));
                body.last_mut().into_iter().for_each(|last| last.join = join);
            } else if kind == "comment" {
                self.script.has_comment = true;
            } else if kind == "!" {
                self.suspect_if(body.last().is_some_and(|last| last.join == Join::Pipe));
                is_negated = true;
            } else if ARRANGING.contains(&kind) {
                pending.extend(children(node).into_iter().rev());
            } else if kind.ends_with("_redirect") {
                if open_end.is_none_or(|end| self.has_line_break(end, node)) {
                    body.push(Statement::new(Command::Simple(Vec::new()), node.byte_range()));
                }
                let Some(last) = body.last_mut() else { continue };
                let rest = self.redirect(node, last);
                last.span.end = node.end_byte();
                open_end = Some(node.end_byte());
                pending.extend(rest.into_iter().rev());
            } else if node.is_named() {
                self.suspect_if(open_end.is_some_and(|end| !self.has_line_break(end, node)));
                let statement = self.statement(node);
                body.push(Statement { is_negated: std::mem::take(&mut is_negated), ..statement });
                open_end = Some(node.end_byte());
            } else {
                self.suspect_if(!self.source(node).trim().is_empty());
            }
        }
        body
    }

    fn has_line_break(&self, from: usize, to: Node<'_>) -> bool {
        self.is_broken(from..to.start_byte())
    }

    fn is_broken(&self, gap: Range<usize>) -> bool {
        let gap = self.text.get(gap).unwrap_or_default();
        // A comment ends at its line break even after a backslash.
        gap.contains('#') || gap.replace("\\\n", "").contains('\n')
    }

    fn join(&mut self, node: Node<'_>) -> Option<Join> {
        Some(match node.kind() {
            "&&" => Join::And,
            "||" => Join::Or,
            "|" => Join::Pipe,
            "|&" => {
                self.uses_bash("|&");
                Join::Pipe
            }
            "&" => Join::Background,
            ";" => Join::Sequence,
            _ => return None,
        })
    }

    fn statement(&mut self, node: Node<'_>) -> Statement {
        let mut statement = Statement::new(Command::Simple(Vec::new()), node.byte_range());
        let nodes = children(node);
        self.check_edges(node, &nodes);
        statement.command = match node.kind() {
            "command"
            | "declaration_command"
            | "unset_command"
            | "test_command"
            | "variable_assignment"
            | "variable_assignments" => return self.simple(node),
            "compound_statement" if self.source(node).starts_with("((") => {
                self.uses_bash("((");
                Command::Arithmetic(words::names_in(self.source(node)))
            }
            "compound_statement" => {
                self.suspect_if(!self.source(node)[1..].starts_with([' ', '\t', '\n', '(']));
                Command::Group(self.closed_body(&nodes, "{", &["}"]))
            }
            "subshell" => Command::Subshell(self.required_body(between(&nodes, "(", &[")"]))),
            "if_statement" => self.conditional(&nodes),
            "for_statement" | "c_style_for_statement" | "while_statement" => {
                self.repetition(node, &nodes)
            }
            "case_statement" => self.case(&nodes),
            "function_definition" => self.function(node, &nodes),
            _ => {
                self.suspect_if(true);
                let is_part = |node: &Node<'_>| !words::is_word(*node);
                Command::Unread(self.body(nodes.into_iter().filter(is_part).collect()))
            }
        };
        statement
    }

    /// The grammar passes over an escaped blank, and finds a reserved word at the start of a longer one.
    fn check_edges(&mut self, node: Node<'_>, nodes: &[Node<'_>]) {
        let after = |node: &Node<'_>| self.text.get(node.end_byte()..).unwrap_or_default();
        let before = self.text.get(..node.start_byte()).unwrap_or_default();
        let is_by_blank = after(&node).trim_start_matches(' ').starts_with("\\ ")
            || before.ends_with(' ') && before.trim_end_matches(' ').ends_with('\\');
        let runs_on = |word: &Node<'_>| {
            !word.is_named()
                && after(word).starts_with(|c: char| c.is_alphanumeric() || "$\"'".contains(c))
                && RESERVED_WORDS.contains(&word.kind())
        };
        self.suspect_if(is_by_blank || nodes.iter().any(runs_on));
    }

    /// A body that a reserved word closes, which takes a `;` or a line break before it.
    fn closed_body(&mut self, nodes: &[Node<'_>], open: &str, closers: &[&str]) -> Body {
        let inside = between(nodes, open, closers);
        let closer = nodes.iter().skip_while(|node| node.kind() != open).nth(inside.len() + 1);
        if let Some((last, closer)) = inside.last().zip(closer) {
            let is_ended =
                matches!(last.kind(), ";" | "&") || self.has_line_break(last.end_byte(), *closer);
            self.suspect_if(!is_ended);
        }
        self.required_body(inside)
    }

    fn simple(&mut self, node: Node<'_>) -> Statement {
        let mut statement = Statement::new(Command::Simple(Vec::new()), node.byte_range());
        let (nodes, mut start) = (children(node), node.start_byte());
        for part in nodes.split_inclusive(|node| node.kind().ends_with("_redirect")) {
            let redirect = part.last().filter(|last| last.kind().ends_with("_redirect"));
            let end = redirect.map_or(node.end_byte(), Node::start_byte);
            let words = self.words(start..end, part);
            self.add_words(&mut statement, words);
            if let Some(redirect) = redirect {
                self.redirect(*redirect, &mut statement);
                start = redirect.end_byte();
            }
        }
        let name = statement.words().first().and_then(Word::bare);
        self.suspect_if(name.is_some_and(|name| RESERVED_WORDS.contains(&name)));
        self.suspect_if(
            name == Some("[[")
                && !(node.kind() == "test_command" && is_plain_test(statement.words())),
        );
        statement
    }

    fn add_words(&mut self, statement: &mut Statement, mut words: Vec<Word>) {
        match &mut statement.command {
            Command::Simple(all) => all.append(&mut words),
            _ => self.suspect_if(!words.is_empty()),
        }
    }

    /// Adds it to `statement`. Returns what the grammar has put inside it, but belongs after it.
    fn redirect<'t>(&mut self, node: Node<'t>, statement: &mut Statement) -> Vec<Node<'t>> {
        let nodes = children(node);
        let Some(arrows) = nodes.iter().find(|node| !node.is_named()) else { return Vec::new() };
        // The grammar takes the `-` of `>&-` for a part of the operator.
        let operator = self.text.get(node.start_byte()..arrows.end_byte()).unwrap_or_default();
        let operator =
            operator.strip_suffix("&-").map_or(operator, |rest| &operator[..=rest.len()]);
        let (start, operator) =
            (node.start_byte() + operator.len(), operator.trim_start().to_owned());
        if node.kind() == "heredoc_redirect" {
            return self.here_document(&nodes, operator, statement);
        }
        let mut words = self.words(start..node.end_byte(), &nodes).into_iter();
        let redirect =
            Redirect { operator, target: words.next().unwrap_or_default(), document: None };
        if redirect.is_inline_text() {
            self.uses_bash("<<<");
        } else if redirect.operator.starts_with('&') {
            self.uses_bash("&>");
        } else if redirect.operator.ends_with('&')
            && redirect.file().is_some_and(|it| it.literal().is_some())
        {
            self.uses_bash(">&");
        }
        let follows_digit = redirect.target.bare().is_some_and(|it| it.parse::<u32>().is_ok())
            && self.text[redirect.target.start + redirect.target.raw.len()..]
                .starts_with(['<', '>']);
        let is_on_next_line = self.is_broken(start..redirect.target.start);
        self.suspect_if(redirect.target.parts.is_empty() || follows_digit || is_on_next_line);
        statement.redirects.push(redirect);
        self.add_words(statement, words.collect());
        Vec::new()
    }

    fn here_document<'t>(
        &mut self,
        nodes: &[Node<'t>],
        operator: String,
        statement: &mut Statement,
    ) -> Vec<Node<'t>> {
        let mut target = Word::of(vec![WordPart::Opaque]);
        for body in nodes.iter().filter(|node| node.kind() == "heredoc_body") {
            target.parts.extend(self.expansions_in(*body));
        }
        // The grammar also takes an end mark that is indented, or has blanks after it.
        for end in nodes.iter().filter(|node| node.kind() == "heredoc_end") {
            let (before, after) = self.text.split_at_checked(end.end_byte()).unwrap_or_default();
            let line = before.rsplit('\n').next().unwrap_or_default();
            let line = if operator.ends_with('-') { line.trim_start_matches('\t') } else { line };
            self.suspect_if(
                line != self.source(*end).trim() || !(after.is_empty() || after.starts_with('\n')),
            );
        }
        let document = nodes
            .iter()
            .find(|node| node.kind() == "heredoc_body")
            .map(|body| self.source(*body).to_owned());
        statement.redirects.push(Redirect { operator, target, document });
        let line = between(nodes, "heredoc_start", &["heredoc_body", "heredoc_end"]);
        match (line.first(), line.last()) {
            (Some(first), Some(last)) if words::is_word(*first) => {
                let words = self.words(first.start_byte()..last.end_byte(), &line);
                self.add_words(statement, words);
                Vec::new()
            }
            _ => line,
        }
    }

    fn conditional(&mut self, nodes: &[Node<'_>]) -> Command {
        const CLAUSE_ENDS: [&str; 3] = ["elif", "else", "fi"];
        let is_clause = |node: &Node<'_>| node.kind().ends_with("_clause");
        let flat: Vec<_> = nodes
            .iter()
            .flat_map(|node| if is_clause(node) { children(*node) } else { vec![*node] })
            .collect();
        let (mut branches, mut otherwise) = (Vec::new(), None);
        for (at, keyword) in flat.iter().enumerate() {
            let rest = &flat[at..];
            match keyword.kind() {
                "if" | "elif" => branches.push((
                    self.closed_body(rest, keyword.kind(), &["then"]),
                    self.closed_body(rest, "then", &CLAUSE_ENDS),
                )),
                "else" => otherwise = Some(self.closed_body(rest, "else", &CLAUSE_ENDS)),
                _ => {}
            }
        }
        Command::If { branches, otherwise }
    }

    fn repetition(&mut self, node: Node<'_>, nodes: &[Node<'_>]) -> Command {
        let first = nodes.first().map_or("", Node::kind);
        let keyword =
            ["while", "until", "select"].into_iter().find(|it| *it == first).unwrap_or("for");
        let (mut head, mut condition) = (Vec::new(), Body::new());
        match node.kind() {
            "while_statement" => condition = self.closed_body(nodes, keyword, &["do_group"]),
            "c_style_for_statement" => self.uses_bash("(("),
            _ => head = self.words_of(&between(nodes, keyword, &[";", "do_group"])),
        }
        if keyword == "select" {
            self.uses_bash("select");
        }
        let is_variable = |word: &Word| word.bare().is_some_and(is_name);
        self.suspect_if(!head.first().is_none_or(is_variable));
        let body = match node.child_by_field_name("body") {
            Some(group) if group.kind() == "do_group" => {
                self.closed_body(&children(group), "do", &["done"])
            }
            group => self.required_body(Vec::from_iter(group)),
        };
        Command::Loop { keyword, head, condition, body }
    }

    fn case(&mut self, nodes: &[Node<'_>]) -> Command {
        let subject = self.words_of(&between(nodes, "case", &["in"]));
        self.suspect_if(
            subject.len() != 1 || nodes.iter().any(|node| matches!(node.kind(), ";" | "&" | ";;")),
        );
        let mut arms = Vec::new();
        for item in nodes.iter().filter(|node| node.kind() == "case_item") {
            let nodes = children(*item);
            let close = nodes.iter().find(|node| node.kind() == ")");
            let head = close.and_then(|close| self.text.get(item.start_byte()..close.start_byte()));
            self.suspect_if(
                head.is_some_and(|head| head.trim_start().replace("\\\n", "").contains('\n')),
            );
            let mut patterns = Vec::new();
            for pattern in item.children_by_field_name("value", &mut item.walk()) {
                let mut words = self.words_of(&[pattern]);
                self.suspect_if(words.len() != 1);
                patterns.append(&mut words);
            }
            if nodes.iter().any(|node| matches!(node.kind(), ";&" | ";;&")) {
                self.uses_bash(";&");
            }
            arms.push((patterns, self.body(between(&nodes, ")", &[";;", ";&", ";;&"]))));
        }
        Command::Case { subject, arms }
    }

    fn function(&mut self, node: Node<'_>, nodes: &[Node<'_>]) -> Command {
        let name = node.child_by_field_name("name").map_or("", |name| self.source(name)).to_owned();
        if nodes.first().is_some_and(|first| first.kind() == "function") {
            self.uses_bash("function");
        } else if !is_name(&name) {
            self.uses_bash("a-b()");
        }
        self.suspect_if(RESERVED_WORDS.contains(&name.as_str()) || name.contains('='));
        let body = node
            .child_by_field_name("body")
            .into_iter()
            .chain(node.child_by_field_name("redirect"));
        Command::Function { name, body: self.body(body.collect()) }
    }
}
