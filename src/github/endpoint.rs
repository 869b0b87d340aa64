//! A host's API addresses and token, found the way `gh` finds them.

use url::Url;

use super::Error;
use super::hosts::{GITHUB_COM, quiet};
use crate::config::Environment;
use crate::domain::usage;
use crate::http::is_loopback;

/// `gh`'s name for a development server, reached over plain HTTP.
const LOCALHOST: &str = "github.localhost";

/// Where a repository's API is, and which variables may hold its token.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub host: String,
    pub rest: Url,
    pub graphql: Url,
    token_variables: [&'static str; 2],
    /// `GITHUB_API_URL` names an address that is not the host's own, so `gh`'s login does not
    /// apply.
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
        let (secret, source) = from_variable
            .or_else(|| Some((self.token_from_gh()?, "gh auth token")))
            .ok_or_else(|| self.no_token())?;
        if !secret.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::Unauthenticated(format!(
                "the token from {source} holds spaces or other stray characters; copy it again"
            )));
        }
        Ok(Token { secret, source })
    }

    fn token_from_gh(&self) -> Option<String> {
        if self.redirected {
            return None;
        }
        let output = quiet("gh")
            // Left in place, these would let `gh` hand back a token that is meant for another host.
            .env_remove("GH_TOKEN")
            .env_remove("GITHUB_TOKEN")
            .args(["auth", "token", "--hostname", &self.host])
            .output()
            .ok()?;
        let secret = crate::text::decode(&output.stdout).ok()?.trim().to_owned();
        (output.status.success() && !secret.is_empty()).then_some(secret)
    }

    fn no_token(&self) -> Error {
        let host = &self.host;
        let [variable, _] = self.token_variables;
        let login = if self.redirected {
            String::new()
        } else {
            format!("run `gh auth login --hostname {host}`, or ")
        };
        Error::Unauthenticated(format!(
            "there is no token for {host}; {login}set {variable}"
        ))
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
            "{variable} must be an https:// address without a password; plain http is for loopback \
             only"
        )),
    }
}

/// An access token. It has neither `Debug` nor `Display`, so it cannot end up in a message.
pub struct Token {
    pub(super) secret: String,
    pub source: &'static str,
}

/// The kind of a token, as told by the prefix that GitHub gives each kind.
#[derive(Clone, Copy, strum::Display)]
pub enum TokenKind {
    #[strum(serialize = "a classic token")]
    Classic,
    #[strum(serialize = "a fine-grained token")]
    FineGrained,
    #[strum(serialize = "an OAuth token")]
    OAuth,
    #[strum(serialize = "the token of a workflow or an app")]
    App,
    #[strum(serialize = "a token")]
    Unknown,
}

impl Token {
    pub(super) fn kind(&self) -> TokenKind {
        match self.secret.split('_').next() {
            Some("ghp") => TokenKind::Classic,
            Some("github") => TokenKind::FineGrained,
            Some("gho") => TokenKind::OAuth,
            Some("ghs" | "ghu") => TokenKind::App,
            _ => TokenKind::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let endpoint = Endpoint::new(host, &Environment::default()).unwrap();
            assert_eq!(
                (endpoint.rest.as_str(), endpoint.graphql.as_str()),
                (rest, graphql)
            );
        }
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        let with = |url: &str| {
            Endpoint::new(
                "github.com",
                &Environment::from_iter([("GITHUB_API_URL", url)]),
            )
        };
        assert!(with("http://127.0.0.1:8000").is_ok());
        assert!(with("http://example.com").is_err());
    }
}
