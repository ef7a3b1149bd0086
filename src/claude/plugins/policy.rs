//! The marketplaces that managed settings keep out.

use regex_lite::Regex;

use crate::claude::facts::extensions::IN_SKILLS;
use crate::claude::permissions::pattern::matches_wildcard;
use crate::syntax::json::Node;

/// The list that bars a marketplace from this `source`. Plugins under `skills/` have none.
pub fn barring<'a>(
    allowed: Option<Node<'a>>,
    blocked: Option<Node<'a>>,
    source: Option<Node<'_>>,
) -> Option<Node<'a>> {
    let lists = |list: &Node<'_>, is_exact| {
        list.items().any(|entry| match source {
            Some(source) => matches(entry, source, is_exact),
            None => entry.text_at("source") == Some(IN_SKILLS),
        })
    };
    blocked.filter(|list| lists(list, false)).or(allowed.filter(|list| !lists(list, true)))
}

/// A block also reaches each branch and folder of its repository, and GitHub's two spellings.
fn matches(entry: Node<'_>, source: Node<'_>, is_exact: bool) -> bool {
    let searches = |key, text: Option<&str>| {
        let pattern = entry.text_at(key).and_then(|pattern| Regex::new(pattern).ok());
        pattern.zip(text).is_some_and(|(pattern, text)| pattern.is_match(text))
    };
    let (Some(place), wanted) = (place_of(source), place_of(entry)) else { return false };
    let host =
        place.rsplit("://").next().and_then(|it| it.rsplit('@').next()?.split(['/', ':']).next());
    let agrees =
        |key| entry.text_at(key) == source.text_at(key) || !is_exact && entry.get(key).is_none();
    searches("hostPattern", host)
        || searches("pathPattern", source.text_at("path"))
        || wanted.is_some_and(|wanted| matches_wildcard(&wanted, &place))
            && (!is_exact || agrees("source"))
            && agrees("ref")
            && agrees("path")
}

fn place_of(source: Node<'_>) -> Option<String> {
    const GITHUB: &str = "https://github.com/";
    let url = source.text_at("url");
    let on_github =
        url.and_then(|url| url.strip_prefix(GITHUB)).map(|it| it.trim_end_matches(".git"));
    match source.text_at("repo").or(on_github) {
        Some(repo) => Some(format!("{GITHUB}{}", repo.to_lowercase())),
        None => url.or(source.text_at("path")).or(source.text_at("package")).map(String::from),
    }
}
