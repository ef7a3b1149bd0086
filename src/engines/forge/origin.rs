//! Which repository `origin` is, as `gh --repo` spells it. Left to itself, `gh` prefers `upstream`.

use crate::project::roots::Project;
use crate::system::config::is_plain_name;
use crate::system::context::Context;

const GITHUB_HOSTS: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];

pub fn repository(context: &Context, project: &Project<'_>) -> Result<String, &'static str> {
    let repo = project.repo.as_ref().map_err(|_| "its repository cannot be read")?;
    let url = repo.as_ref().and_then(|repo| repo.origin_url(context));
    let url = url.ok_or("this project has no origin remote")?;
    from_url(&url).ok_or("origin is not a repository on a forge")
}

fn from_url(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(host, _)| !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
    let path = path.trim_matches('/');
    let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
    // A repository's name may start with a dot, as `.github` does.
    if !is_plain_name(&host)
        || !is_plain_name(owner)
        || !is_plain_name(&format!("x{name}"))
        || name.is_empty()
    {
        return None;
    }
    // `github.com-work` and `github-work` are the usual SSH aliases for a second account.
    let alias = host.strip_prefix("github.com-").or_else(|| host.strip_prefix("github"));
    let is_github =
        GITHUB_HOSTS.contains(&host.as_str()) || alias.is_some_and(|alias| !alias.contains('.'));
    Some(if is_github { format!("{owner}/{name}") } else { format!("{host}/{owner}/{name}") })
}

#[cfg(test)]
mod tests {
    #[test]
    fn remote_urls() {
        for (url, repository) in [
            ("git@github.com:acme/shop.git", Some("acme/shop")),
            ("https://me:s3cret@GitHub.com/acme/shop/", Some("acme/shop")),
            ("ssh://git@ssh.github.com:443/acme/.github.git", Some("acme/.github")),
            ("git@github.com-work:acme/shop", Some("acme/shop")),
            ("https://git.example.invalid/acme/shop.git", Some("git.example.invalid/acme/shop")),
            ("git@github.com:-acme/shop", None),
            ("file:///srv/acme/shop", None),
            ("../shop", None),
        ] {
            assert_eq!(super::from_url(url).as_deref(), repository, "{url}");
        }
    }
}
