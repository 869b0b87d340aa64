//! One HTTP exchange with GitHub.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use super::budget::{Budget, Pool};
use super::reply::{HttpReply, speaks_of_rate_limit};
use super::request_log::{RequestLog, rest_operation};
use super::{Endpoint, Error, QuerySizes, Result, Token, TokenKind, shape};
use crate::domain::settings::GithubSettings;
use crate::domain::ticket::RepoName;
use crate::http::client_builder;
use crate::text::fit;

/// A client for one repository. Clones share all that they learn from the host's answers.
#[derive(Clone)]
pub struct Client {
    /// REST and GraphQL each have an instance, because octocrab prefixes its base to every path and
    /// Enterprise has two bases.
    rest: Octocrab,
    graphql: Octocrab,
    pub endpoint: Endpoint,
    pub token_source: &'static str,
    pub token_kind: TokenKind,
    pub budget: Arc<Budget>,
    /// A sync waits out short limits, and leaves part of the budget to the operator's own runs.
    pub(super) is_for_sync: bool,
    pub(super) retry_pause: Duration,
    known: Arc<Mutex<Known>>,
    log: Arc<RequestLog>,
}

/// What the host's answers have shown so far.
pub(super) struct Known {
    /// The repository, under its present name.
    pub repo: RepoName,
    /// Optional fields that this server's schema lacks.
    pub lacking: Vec<String>,
    pub sizes: QuerySizes,
    pub pull_numbers: BTreeSet<u64>,
    /// The pull requests that have more commits than the usual query asks for.
    pub long_pulls: BTreeSet<u64>,
}

/// Percent-encodes text for use as one segment of a REST path.
pub(super) fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Client {
    /// Must be called within a tokio runtime.
    pub fn new(
        endpoint: Endpoint,
        token: Token,
        repo: RepoName,
        settings: &GithubSettings,
        budget: Arc<Budget>,
    ) -> Result<Self> {
        let setup = |error: &dyn std::error::Error| {
            Error::Unclear(format!(
                "cannot set up the connection: {}",
                root_cause(error)
            ))
        };
        let builder = client_builder(&[&endpoint.rest, &endpoint.graphql])
            .timeout(Duration::from_millis(settings.timeout_ms.get().into()));
        let http = match budget.connections.get() {
            Some(shared) => shared.clone(),
            None => builder.build().map_err(|error| setup(&error))?,
        };
        _ = budget.connections.set(http.clone());
        let instance = |url: &Url| {
            let builder = Octocrab::builder()
                .base_uri(url.origin().ascii_serialization())
                .map_err(|error| setup(&error))?;
            builder
                .personal_token(token.secret.clone())
                .build_with_reqwest(http.clone())
                .map_err(|error| setup(&error))
        };
        Ok(Self {
            rest: instance(&endpoint.rest)?,
            graphql: instance(&endpoint.graphql)?,
            endpoint,
            token_source: token.source,
            token_kind: token.kind(),
            budget,
            is_for_sync: false,
            retry_pause: Duration::from_millis(settings.retry_pause_ms.into()),
            known: Arc::new(Mutex::new(Known {
                repo,
                lacking: Vec::new(),
                sizes: QuerySizes::default(),
                pull_numbers: BTreeSet::new(),
                long_pulls: BTreeSet::new(),
            })),
            log: Arc::default(),
        })
    }

    pub fn for_sync(&self) -> Self {
        Self {
            is_for_sync: true,
            ..self.clone()
        }
    }

    pub(super) fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("no holder panics")
    }

    pub(super) fn repo(&self) -> RepoName {
        self.known().repo.clone()
    }

    /// One REST request under `/repos/{owner}/{name}`, never repeated.
    pub(super) async fn rest(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<HttpReply> {
        // A URL parser would resolve `.` and `..`, and send the request to a parent resource.
        if path
            .split('/')
            .any(|segment| segment == "." || segment == "..")
        {
            return Err(Error::Refused(
                "a name that is . or .. cannot be addressed".to_owned(),
            ));
        }
        let operation = rest_operation(&method, path);
        let base = self.endpoint.rest.path().trim_end_matches('/');
        let path = format!("{base}/repos/{}{path}", self.repo());
        if self.is_for_sync {
            self.budget.admit(Pool::Rest, || 1).await?;
        }
        self.exchange(Pool::Rest, &operation, method, &path, body)
            .await
    }

    /// One REST request that is about the account, and not about the repository.
    pub(super) async fn rest_of_viewer(&self, method: Method, path: &str) -> Result<HttpReply> {
        let operation = rest_operation(&method, path);
        let base = self.endpoint.rest.path().trim_end_matches('/');
        self.exchange(
            Pool::Rest,
            &operation,
            method,
            &format!("{base}{path}"),
            None,
        )
        .await
    }

    pub(super) async fn post_graphql(&self, operation: &str, body: Value) -> Result<HttpReply> {
        if self.is_for_sync {
            let query = body["query"].as_str().unwrap_or_default();
            let points = || shape::measure(query, &body["variables"]).points;
            self.budget.admit(Pool::Graphql, points).await?;
        }
        let path = self.endpoint.graphql.path();
        self.exchange(Pool::Graphql, operation, Method::POST, path, Some(body))
            .await
    }

    /// `operation` is what the log calls the request.
    async fn exchange(
        &self,
        pool: Pool,
        operation: &str,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<HttpReply> {
        let via = match pool {
            Pool::Rest => &self.rest,
            Pool::Graphql => &self.graphql,
        };
        let is_query = pool == Pool::Graphql && !super::documents::is_mutation(operation);
        let began = self.budget.clock.instant();
        let sent_at = Instant::now();
        let received = send(via, method, path, body).await;
        let head = received
            .as_ref()
            .ok()
            .map(|(status, headers, _)| (*status, headers));
        self.log.record(&self.repo(), operation, sent_at, head);
        self.budget.note_time(pool, began);
        let (status, headers, text) = received.map_err(|error| {
            let host = self.endpoint.rest.host_str().unwrap_or_default();
            Error::Unclear(format!("no answer from {host} ({})", root_cause(&error)))
        })?;
        let body = match serde_json::from_str(&text) {
            Ok(body) => body,
            Err(_)
                if matches!(status, StatusCode::NO_CONTENT | StatusCode::RESET_CONTENT)
                    || !status.is_success() =>
            {
                Value::Null
            }
            Err(_) => {
                tracing::warn!(operation, "the answer is not JSON");
                return Err(Error::garbled());
            }
        };
        let reply = HttpReply {
            status,
            headers,
            body,
        };
        self.budget.note_points(pool, &reply);
        match status.as_u16() {
            200..=299 => Ok(reply),
            302 if path.contains("/actions/jobs/") => Ok(reply),
            // This is how GitHub drops a query that runs for ten seconds.
            502 | 504 if is_query => Err(Error::TooHeavy(format!(
                "{status}; {}",
                reply.reference(operation)
            ))),
            _ => Err(self.failure(operation, &reply)),
        }
    }

    fn failure(&self, operation: &str, reply: &HttpReply) -> Error {
        let message = reply.complaint();
        let limited = reply.header("retry-after").is_some()
            || reply.header("x-ratelimit-remaining") == Some("0");
        match reply.status.as_u16() {
            401 => Error::Unauthenticated(format!(
                "{} does not accept the token from {}; it may have expired. Renew it, or run `gh \
                 auth login`",
                self.endpoint.host, self.token_source
            )),
            429 => reply.rate_limit(),
            403 if limited => reply.rate_limit(),
            403 | 422 if speaks_of_rate_limit(&message) => reply.rate_limit(),
            403 if reply.header("x-github-sso").is_some() || message.contains("SAML") => {
                self.needs_sso(reply)
            }
            300..=399 => {
                Error::Refused("it was moved to another repository; sync and look again".to_owned())
            }
            408 | 500.. => Error::Unclear(format!(
                "GitHub answered {} ({})",
                reply.status,
                reply.reference(operation)
            )),
            code if message.is_empty() => Error::Refused(format!("HTTP {code}")),
            404 => Error::NotFound(format!("{message} (404)")),
            code => Error::Refused(format!("{message} ({code})")),
        }
    }

    pub(super) fn needs_sso(&self, reply: &HttpReply) -> Error {
        let link = reply
            .header("x-github-sso")
            .and_then(|value| value.split_once("url="))
            .map(|(_, url)| url.to_owned());
        let link =
            link.unwrap_or_else(|| format!("https://{}/settings/tokens", self.endpoint.host));
        Error::Unauthenticated(format!(
            "the organisation enforces SAML single sign-on; authorise the token at {link}"
        ))
    }
}

async fn send(
    via: &Octocrab,
    method: Method,
    path: &str,
    body: Option<Value>,
) -> octocrab::Result<(StatusCode, HeaderMap, String)> {
    let head = http::Request::builder().method(method).uri(path);
    let request = via.build_request(head, body.as_ref())?;
    let response = via.execute(request).await?;
    let status = response.status();
    let headers = response.headers().clone();
    Ok((status, headers, via.body_to_string(response).await?))
}

pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => fit(error.to_string().lines().next().unwrap_or_default(), 120),
    }
}
