//! Which host and repository a name or a remote stands for, found the way `gh` finds them.

use std::process::{Command, Stdio};

use url::Url;

use crate::config::Environment;
use crate::domain::ticket::RepoName;
use crate::domain::usage;
use crate::text::regex;

pub(super) const GITHUB_COM: &str = "github.com";

/// The hosts that the user has named or logged in to. Remotes on other hosts are not treated as
/// GitHub.
pub struct Hosts {
    default: String,
    known: Vec<String>,
}

impl Hosts {
    pub fn new(environment: &Environment) -> Self {
        let host_of = |name| {
            Some(
                Url::parse(environment.get(name)?)
                    .ok()?
                    .host_str()?
                    .to_owned(),
            )
        };
        let named = environment.get("GH_HOST").map(canonical);
        let logged_in = logged_in_hosts(environment);
        let only_login = match &logged_in[..] {
            [only] => Some(only.clone()),
            _ => None,
        };
        let default = named
            .or_else(|| host_of("GITHUB_SERVER_URL"))
            .or(only_login)
            .unwrap_or_else(|| GITHUB_COM.to_owned());
        let mut known = vec![GITHUB_COM.to_owned(), default.clone()];
        known.extend(logged_in.into_iter().chain(host_of("GITHUB_API_URL")));
        Self { default, known }
    }

    /// Parses `[HOST/]OWNER/NAME` or a clone URL.
    pub fn parse_name(&self, text: &str, origin: &str) -> anyhow::Result<RepoName> {
        let text = text.trim();
        let parts: Vec<_> = text.trim_end_matches('/').split('/').collect();
        let address = Some(text).filter(|it| it.contains("://") || it.contains('@'));
        let located = match (address.and_then(locate), &parts[..]) {
            (Some(remote), _) => named(&canonical(&remote.host), &remote.path),
            (_, [owner, name]) => named(&self.default, &format!("{owner}/{name}")),
            (_, [host, owner, name]) => named(&canonical(host), &format!("{owner}/{name}")),
            _ => None,
        };
        located.ok_or_else(|| {
            usage!("{origin} is \"{text}\"; write it as OWNER/NAME or HOST/OWNER/NAME")
        })
    }

    /// The repository behind a remote's URL, if it is on a known host.
    pub fn parse_remote(&self, url: &str) -> Option<RepoName> {
        let remote = locate(url)?;
        let known = |host: &str| Some(canonical(host)).filter(|host| self.known.contains(host));
        let host = match known(&remote.host) {
            Some(host) => host,
            None if remote.ssh => known(&ssh_hostname(&remote.host)?)?,
            None => return None,
        };
        named(&host, &remote.path)
    }
}

struct RemoteAddress {
    host: String,
    path: String,
    ssh: bool,
}

fn locate(url: &str) -> Option<RemoteAddress> {
    if url.contains("://") {
        let url = Url::parse(url).ok()?;
        let ssh = url.scheme().contains("ssh");
        let port = match url.port() {
            Some(port) if !ssh => format!(":{port}"),
            _ => String::new(),
        };
        return Some(RemoteAddress {
            host: format!("{}{port}", url.host_str()?),
            path: url.path().to_owned(),
            ssh,
        });
    }
    let found = regex!(r"^(?:[^@/]+@)?([^/:]{2,}):(.+)$").captures(url)?;
    Some(RemoteAddress {
        host: found[1].to_owned(),
        path: found[2].to_owned(),
        ssh: true,
    })
}

fn named(host: &str, path: &str) -> Option<RepoName> {
    let path = path.trim_matches('/');
    let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
    let valid = |part: &str| {
        regex!(r"^[A-Za-z0-9_.-]+(:[0-9]+)?$").is_match(part) && !part.chars().all(|c| c == '.')
    };
    let repo = RepoName {
        host: host.to_owned(),
        owner: owner.to_owned(),
        name: name.to_owned(),
    };
    ([host, owner, name].into_iter().all(valid) && !path.contains(':')).then_some(repo)
}

fn canonical(host: &str) -> String {
    let host = host
        .trim_start_matches("https://")
        .trim_end_matches('/')
        .to_lowercase();
    if host.ends_with(".github.com") {
        GITHUB_COM.to_owned()
    } else {
        host
    }
}

/// What an alias in the user's SSH config stands for. `-G` prints the settings and connects to
/// nothing.
fn ssh_hostname(alias: &str) -> Option<String> {
    let output = quiet("ssh").args(["-G", "--", alias]).output().ok()?;
    crate::text::decode_output(&output.stdout)
        .lines()
        .find_map(|line| line.strip_prefix("hostname ").map(str::to_owned))
}

pub(super) fn quiet(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stderr(Stdio::null());
    command
}

/// The top-level keys of `gh`'s hosts file.
fn logged_in_hosts(environment: &Environment) -> Vec<String> {
    let text = environment
        .gh_config_dir()
        .and_then(|dir| std::fs::read_to_string(dir.join("hosts.yml")).ok());
    regex!(r"(?m)^([\w.:-]+):\s*$")
        .captures_iter(&text.unwrap_or_default())
        .map(|found| canonical(&found[1]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remotes_count_only_on_known_hosts() {
        let hosts = Hosts::new(&Environment::from_iter([("GH_HOST", "ghe.example.com")]));
        let found = |url| {
            hosts
                .parse_remote(url)
                .map(|repo| format!("{}/{repo}", repo.host))
        };
        for url in [
            "https://github.com/acme/widget",
            "https://user:secret@GitHub.com/acme/widget.git/",
            "git@github.com:acme/widget.git",
            "ssh://git@ssh.github.com:443/acme/widget.git",
        ] {
            assert_eq!(
                found(url).as_deref(),
                Some("github.com/acme/widget"),
                "{url}"
            );
        }
        assert_eq!(
            found("git@ghe.example.com:a/b.git").as_deref(),
            Some("ghe.example.com/a/b")
        );
        for url in [
            "https://gitlab.com/acme/widget",
            "https://github.com.example.org/a/b",
            "/srv/git/a/b",
            "../b",
        ] {
            assert_eq!(found(url), None, "{url}");
        }
    }

    #[test]
    fn names_cannot_leave_the_data_folder() {
        let hosts = Hosts::new(&Environment::default());
        for text in ["widget", "../widget", "a/..", "a/b/c/d", "a/b c", ""] {
            assert!(hosts.parse_name(text, "-R").is_err(), "{text}");
        }
        assert_eq!(
            hosts
                .parse_name("ghe.example.com:8443/a/b", "-R")
                .unwrap()
                .host,
            "ghe.example.com:8443"
        );
    }
}
