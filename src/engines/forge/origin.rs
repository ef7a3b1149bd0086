//! Which repository `origin` is, as `gh --repo` spells it. Left to itself, `gh` prefers `upstream`.

use std::fmt;

use crate::model::bytes::decode;
use crate::project::roots::Project;
use crate::system::config::is_plain_name;
use crate::system::context::Context;
use crate::system::process::Program;

pub const GITHUB: &str = "github.com";
const GITHUB_HOSTS: [&str; 3] = [GITHUB, "www.github.com", "ssh.github.com"];

#[derive(Debug)]
pub struct Repository {
    pub host: String,
    /// `owner/name`.
    pub path: String,
}

/// As a person would type it after `--repo`.
impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host == GITHUB {
            f.write_str(&self.path)
        } else {
            write!(f, "{}/{}", self.host, self.path)
        }
    }
}

pub fn repository(context: &Context, project: &Project<'_>) -> Result<Repository, &'static str> {
    let repo = project.repo.as_ref().map_err(|_| "its repository cannot be read")?;
    let url = repo.as_ref().and_then(|repo| repo.origin_url(context));
    let url = url.ok_or("this project has no origin remote")?;
    from_url(&url, |alias| behind_ssh_alias(context, alias))
        .ok_or("origin is not a repository on a forge")
}

/// `ssh -G` prints the user's own settings for a name, and connects to nothing.
fn behind_ssh_alias(context: &Context, alias: &str) -> Option<String> {
    let settings = Program::new(context, "ssh")
        .args(["-G", "-o", "CanonicalizeHostname=no", "--", alias])
        .output()
        .ok()?;
    decode(&settings).lines().find_map(|line| Some(line.strip_prefix("hostname ")?.to_lowercase()))
}

fn from_url(url: &str, behind_alias: impl Fn(&str) -> Option<String>) -> Option<Repository> {
    let (authority, path, is_ssh) = match url.split_once("://") {
        Some((scheme, rest)) => rest
            .split_once('/')
            .map(|(authority, path)| (authority, path, scheme.contains("ssh")))?,
        None => url
            .split_once(':')
            .filter(|(host, _)| !host.contains('/'))
            .map(|(host, path)| (host, path, true))?,
    };
    let mut host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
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
    if is_ssh && !GITHUB_HOSTS.contains(&host.as_str()) {
        host = behind_alias(&host).filter(|real| is_plain_name(real)).unwrap_or(host);
    }
    // `github.com-work` and `github-work` are the usual aliases for a second account.
    let alias = host.strip_prefix("github.com-").or_else(|| host.strip_prefix("github"));
    let is_github =
        GITHUB_HOSTS.contains(&host.as_str()) || alias.is_some_and(|alias| !alias.contains('.'));
    Some(Repository {
        host: if is_github { GITHUB.to_owned() } else { host },
        path: format!("{owner}/{name}"),
    })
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
            ("git@work:acme/shop", Some("acme/shop")),
            ("https://work/acme/shop", Some("work/acme/shop")),
            ("git@github.com:-acme/shop", None),
            ("file:///srv/acme/shop", None),
            ("../shop", None),
        ] {
            let found =
                super::from_url(url, |alias| (alias == "work").then(|| "github.com".into()));
            assert_eq!(found.map(|found| found.to_string()).as_deref(), repository, "{url}");
        }
    }
}
