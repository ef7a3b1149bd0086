//! Refs such as `github:OWNER/REPO#7`, and the names of the files that they stand for.

use crate::model::text::pattern;

const GITHUB: &str = r"^github:(?:([^/#]+)/)?([^/#]+)/([^/#]+)#0*([0-9]+)$";
const JIRA: &str = r"^jira:([^/#\s]+)/([A-Z][A-Z0-9_]{1,9})-([1-9][0-9]{0,9})$";
const DEFAULT_HOST: &str = "github.com";

/// A work item, as its tracker names it.
#[derive(Debug, PartialEq, Eq)]
pub struct Ticket {
    /// The ref, as it was given.
    pub name: String,
    /// The name of the work item's folder.
    pub id: String,
    /// The name of its records in the session registry and the archive.
    pub record: String,
}

impl Ticket {
    /// `None` for text that is no ref, and so is a folder's name.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once(':')?.0 {
            "github" => Self::github(text),
            "jira" => Self::jira(text),
            _ => None,
        }
    }

    fn github(text: &str) -> Option<Self> {
        let parts = pattern(GITHUB).captures(text)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let host = match part(1) {
            Some(host) if !is_host(host) => return None,
            Some(host) if host != DEFAULT_HOST => format!("{host}-"),
            _ => String::new(),
        };
        let (owner, repo, number) = (part(2)?, part(3)?, part(4)?);
        let slug = format!("github-{host}{owner}-{repo}-{number}");
        Some(Self::new(text, format!("issue-{number}"), &slug))
    }

    fn jira(text: &str) -> Option<Self> {
        let (_, [machine, key, number]) = pattern(JIRA).captures(text)?.extract();
        let slug = format!("jira-{}-{key}-{number}", machine.to_lowercase());
        is_host(machine)
            .then(|| Self::new(text, format!("jira-{}-{number}", key.to_lowercase()), &slug))
    }

    fn new(name: &str, id: String, slug: &str) -> Self {
        let record = format!("{}.json", pattern(r"[^A-Za-z0-9._-]+").replace_all(slug, "-"));
        Self { name: name.to_owned(), id, record }
    }
}

/// A dot or a port tells a host from an owner.
fn is_host(text: &str) -> bool {
    pattern(r"\.|:[0-9]+$").is_match(text)
}

#[cfg(test)]
mod tests {
    use super::Ticket;

    #[test]
    fn a_ref_names_a_folder_and_a_record() {
        for (text, id, record) in [
            ("github:Acme/kettle#007", "issue-7", "github-Acme-kettle-7.json"),
            ("github:github.com/a/b#0", "issue-0", "github-a-b-0.json"),
            ("github:git.test:8443/a/b#2", "issue-2", "github-git.test-8443-a-b-2.json"),
            ("jira:Acme.test/OPS_2-15", "jira-ops_2-15", "jira-acme.test-OPS_2-15.json"),
        ] {
            let ticket = Ticket::parse(text).unwrap();
            assert_eq!((ticket.id.as_str(), ticket.record.as_str()), (id, record));
        }
    }

    #[test]
    fn anything_else_is_no_ref() {
        for text in ["7", "github:a#1", "github:host/a/b#1", "jira:a.test/OPS-01", "jira:a/OPS-1"] {
            assert_eq!(Ticket::parse(text), None, "{text}");
        }
    }
}
