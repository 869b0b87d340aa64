//! Hosts, API addresses and tokens, found the way `gh` finds them.

use std::process::{Command, Stdio};

use url::Url;

use super::Error;
use crate::config::Environment;
use crate::http::is_loopback;
use crate::model::{RepoName, usage};
use crate::text::regex;

const GITHUB_COM: &str = "github.com";
/// `gh`'s name for a development server, reached over plain HTTP.
const LOCALHOST: &str = "github.localhost";

/// The hosts that the user has named or logged in to. A remote on any other host is not GitHub to us.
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
        let only_login = logged_in.first().filter(|_| logged_in.len() == 1).cloned();
        let default = named
            .or_else(|| host_of("GITHUB_SERVER_URL"))
            .or(only_login)
            .unwrap_or_else(|| GITHUB_COM.to_owned());
        let mut known = vec![GITHUB_COM.to_owned(), default.clone()];
        known.extend(logged_in.into_iter().chain(host_of("GITHUB_API_URL")));
        Self { default, known }
    }

    /// `[HOST/]OWNER/NAME`, or a clone URL.
    pub fn parse_name(&self, text: &str, origin: &str) -> anyhow::Result<RepoName> {
        let text = text.trim();
        let parts: Vec<_> = text.trim_end_matches('/').split('/').collect();
        let located = match (locate(text), &parts[..]) {
            (Some(remote), _) if text.contains("://") || text.contains('@') => {
                named(&canonical(&remote.host), &remote.path)
            }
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
        let host = known(&remote.host)
            .or_else(|| known(&remote.ssh.then(|| ssh_hostname(&remote.host))??))?;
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
        let port = url
            .port()
            .filter(|_| !ssh)
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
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
        regex!(r"^[A-Za-z0-9_.-]+(:\d+)?$").is_match(part) && !part.chars().all(|c| c == '.')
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

/// What an alias in the user's SSH config stands for. `-G` prints the settings and connects to nothing.
fn ssh_hostname(alias: &str) -> Option<String> {
    let output = quiet("ssh").args(["-G", "--", alias]).output().ok()?;
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .find_map(|line| line.strip_prefix("hostname ").map(str::to_owned))
}

fn quiet(program: &str) -> Command {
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

/// Where a repository's API is, and which variables may hold its token.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub host: String,
    pub rest: Url,
    pub graphql: Url,
    token_variables: [&'static str; 2],
    /// Set by `GITHUB_API_URL` to an address that is not the host's own, so `gh`'s login is not for it.
    redirected: bool,
}

impl Endpoint {
    pub fn new(host: &str, environment: &Environment) -> anyhow::Result<Self> {
        const PUBLIC: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
        let (rest, token_variables) = match host {
            LOCALHOST => (format!("http://api.{host}"), PUBLIC),
            _ if host == GITHUB_COM || host.ends_with(".ghe.com") => {
                (format!("https://api.{host}"), PUBLIC)
            }
            _ => (
                format!("https://{host}/api/v3"),
                ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
            ),
        };
        let own = Url::parse(&rest)
            .map_err(|_| usage!("\"{host}\" is not a host name; check GH_HOST and -R"))?;
        let given = address(environment, "GITHUB_API_URL")?;
        let rest = given.clone().unwrap_or_else(|| own.clone());
        let beside_rest = format!(
            "{}/graphql",
            rest.as_str().trim_end_matches('/').trim_end_matches("/v3")
        );
        let graphql = address(environment, "GITHUB_GRAPHQL_URL")?
            .map_or_else(|| Url::parse(&beside_rest), Ok)?;
        Ok(Self {
            host: host.to_owned(),
            redirected: [&rest, &graphql]
                .iter()
                .any(|url| url.origin() != own.origin()),
            token_variables: if given.is_some() {
                PUBLIC
            } else {
                token_variables
            },
            rest,
            graphql,
        })
    }

    pub fn token(&self, environment: &Environment) -> Result<Token, Error> {
        let from_variable = self
            .token_variables
            .iter()
            .find_map(|&name| Some((environment.get(name)?.to_owned(), name)));
        let from_gh = || {
            let mut gh = quiet("gh");
            // Left in place, these would let `gh` hand back a token that is meant for another host.
            gh.env_remove("GH_TOKEN").env_remove("GITHUB_TOKEN");
            let output = gh
                .args(["auth", "token", "--hostname", &self.host])
                .output()
                .ok()?;
            let secret = String::from_utf8(output.stdout).ok()?.trim().to_owned();
            (output.status.success() && !secret.is_empty()).then_some((secret, "gh auth token"))
        };
        let [variable, _] = self.token_variables;
        let Some((secret, source)) =
            from_variable.or_else(|| if self.redirected { None } else { from_gh() })
        else {
            let login = if self.redirected {
                String::new()
            } else {
                format!("run `gh auth login --hostname {}`, or ", self.host)
            };
            return Err(Error::Unauthenticated(format!(
                "there is no token for {}; {login}set {variable}",
                self.host
            )));
        };
        if !secret.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::Unauthenticated(format!(
                "the token from {source} holds spaces or other stray characters; copy it again"
            )));
        }
        Ok(Token { secret, source })
    }
}

fn address(environment: &Environment, variable: &str) -> anyhow::Result<Option<Url>> {
    let Some(text) = environment.get(variable) else {
        return Ok(None);
    };
    let url = Url::parse(text)
        .ok()
        .filter(|url| url.username().is_empty() && url.password().is_none());
    match url.filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url)))
    {
        Some(url) => Ok(Some(url)),
        None => Err(usage!(
            "{variable} must be an https:// address without a password; plain http is for loopback only"
        )),
    }
}

/// Has neither `Debug` nor `Display`, so it cannot end up in a message.
pub struct Token {
    pub(super) secret: String,
    pub source: &'static str,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment(pairs: &[(&str, &str)]) -> Environment {
        pairs
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect()
    }

    #[test]
    fn remotes_count_only_on_known_hosts() {
        let hosts = Hosts::new(&environment(&[("GH_HOST", "ghe.example.com")]));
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
        let hosts = Hosts::new(&environment(&[]));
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

    #[test]
    fn each_kind_of_host_has_its_addresses() {
        for (host, rest, graphql) in [
            (
                "github.com",
                "https://api.github.com/",
                "https://api.github.com/graphql",
            ),
            (
                "acme.ghe.com",
                "https://api.acme.ghe.com/",
                "https://api.acme.ghe.com/graphql",
            ),
            (
                "ghe.example.com",
                "https://ghe.example.com/api/v3",
                "https://ghe.example.com/api/graphql",
            ),
        ] {
            let endpoint = Endpoint::new(host, &environment(&[])).unwrap();
            assert_eq!(
                (endpoint.rest.as_str(), endpoint.graphql.as_str()),
                (rest, graphql)
            );
        }
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        let with = |url| Endpoint::new("github.com", &environment(&[("GITHUB_API_URL", url)]));
        assert!(with("http://127.0.0.1:8000").is_ok());
        assert!(with("http://example.com").is_err());
    }
}
