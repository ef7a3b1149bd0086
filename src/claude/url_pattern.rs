//! The patterns of `allowedHttpHookUrls` and `serverUrl`.

use super::permissions::pattern::matches_wildcard;

/// `*` works in the scheme, the host, the port and the path. A pattern without a path takes any.
pub fn matches_url(pattern: &str, url: &str) -> bool {
    let (Some((origins, paths)), Some((origin, path))) = (split(pattern), split(url)) else {
        return pattern == "*";
    };
    matches_wildcard(&origins, &origin)
        && (paths.is_empty() || matches_wildcard(paths, if path.is_empty() { "/" } else { path }))
}

fn split(url: &str) -> Option<(String, &str)> {
    let host = url.find("://")? + 3;
    let (origin, path) =
        url.split_at(url[host..].find('/').map_or(url.len(), |slash| host + slash));
    Some((origin.to_lowercase(), path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_must_match_whole_and_a_host_ends_at_its_slash() {
        for (pattern, url, is_match) in [
            ("*", "http://a.test/x", true),
            ("HTTP://*.test", "http://a.test/x?y", true),
            ("http://*/x", "http://a.test:9/x", true),
            ("http://a.test", "http://a.test:9/x", false),
            ("http://a.test/q", "http://a.test/q?x=1", false),
            ("http://*.test", "http://b.example/a.test", false),
            ("a.test/*", "http://a.test/x", false),
        ] {
            assert_eq!(super::matches_url(pattern, url), is_match, "{pattern} {url}");
        }
    }
}
