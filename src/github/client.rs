//! One HTTP exchange with GitHub, and the retries that are safe for reads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use http::{HeaderMap, Method, StatusCode};
use jiff::Timestamp;
use octocrab::Octocrab;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use super::request_log::{RequestLog, rest_operation};
use super::{Endpoint, Error, Result, Token};
use crate::http::client_builder;
use crate::model::{GithubSettings, RepoName};
use crate::text::fit;

const READ_ATTEMPTS: u32 = 4;
/// A read waits out a rate limit this short by itself; a longer one is the caller's decision.
const BRIEF_LIMIT: Duration = Duration::from_secs(10);

pub struct Client {
    /// Two instances, because octocrab prefixes its base to every path and Enterprise has two bases.
    rest: Octocrab,
    graphql: Octocrab,
    pub endpoint: Endpoint,
    pub token_source: &'static str,
    pub(super) repo: Mutex<RepoName>,
    /// Fields that this server's schema lacks.
    pub(super) unknown_fields: Mutex<Vec<String>>,
    /// How many times page sizes have been halved.
    shrink: AtomicU32,
    retry_pause: Duration,
    log: RequestLog,
}

pub(super) struct HttpReply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Value,
}

impl HttpReply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The server's clock, which may be far from ours.
    pub fn date(&self) -> Timestamp {
        let parsed = self.header("date").and_then(|date| {
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(date)
                .ok()
        });
        parsed.unwrap_or_else(Timestamp::now)
    }

    pub fn rate_limit(&self) -> Error {
        let seconds = self
            .number("retry-after")
            .or_else(|| self.seconds_until_reset());
        Error::RateLimited {
            wait: seconds.map(|seconds| Duration::from_secs(seconds.clamp(0, 86_400) as u64)),
        }
    }

    fn number(&self, header: &str) -> Option<i64> {
        self.header(header)?.trim().parse().ok()
    }

    /// `None` unless the hour's budget is spent.
    fn seconds_until_reset(&self) -> Option<i64> {
        if self.number("x-ratelimit-remaining")? != 0 {
            return None;
        }
        let reset = self.number("x-ratelimit-reset")?;
        // Both clocks are in whole seconds, so the reset may be up to one later than it looks.
        Some((reset - self.date().as_second()).max(0) + 1)
    }

    /// Whatever words a failure's body has. It may come from a proxy, so no shape is expected of it.
    fn complaint(&self) -> String {
        let mut parts = Vec::from_iter(self.body["message"].as_str());
        for detail in self.body["errors"].as_array().into_iter().flatten() {
            let words = [&detail["message"], &detail["code"], detail];
            parts.extend(words.into_iter().find_map(Value::as_str));
        }
        fit(&parts.join(": "), 300)
    }
}

pub(super) fn speaks_of_rate_limit(message: &str) -> bool {
    let message = message.to_lowercase();
    ["rate limit", "submitted too quickly", "abuse detection"]
        .iter()
        .any(|sign| message.contains(sign))
}

/// One segment of a REST path.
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
    ) -> Result<Self> {
        let setup = |error: &dyn std::error::Error| {
            Error::Unclear(format!(
                "cannot set up the connection: {}",
                root_cause(error)
            ))
        };
        let builder = client_builder(&[&endpoint.rest, &endpoint.graphql])
            .timeout(Duration::from_millis(settings.timeout_ms.get().into()));
        let http = builder.build().map_err(|error| setup(&error))?;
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
            repo: Mutex::new(repo),
            unknown_fields: Mutex::default(),
            shrink: AtomicU32::new(0),
            retry_pause: Duration::from_millis(settings.retry_pause_ms.into()),
            log: RequestLog::default(),
        })
    }

    pub(super) fn repo(&self) -> RepoName {
        self.repo.lock().expect("no holder panics").clone()
    }

    /// One REST request under `/repos/{owner}/{name}`, never repeated.
    pub(super) async fn rest(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<HttpReply> {
        // A URL parser would resolve these, and aim the request at what contains its subject.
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
        self.exchange(&self.rest, &operation, method, &path, body)
            .await
    }

    pub(super) async fn post_graphql(&self, operation: &str, body: Value) -> Result<HttpReply> {
        let path = self.endpoint.graphql.path();
        self.exchange(&self.graphql, operation, Method::POST, path, Some(body))
            .await
    }

    /// `operation` is what the log calls the request.
    async fn exchange(
        &self,
        via: &Octocrab,
        operation: &str,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<HttpReply> {
        let sent_at = Instant::now();
        let received = send(via, method, path, body).await;
        let head = received
            .as_ref()
            .ok()
            .map(|(status, headers, _)| (*status, headers));
        self.log.record(&self.repo(), operation, sent_at, head);
        let (status, headers, text) = received.map_err(|error| {
            let host = self.endpoint.rest.host_str().unwrap_or_default();
            Error::Unclear(format!("no answer from {host} ({})", root_cause(&error)))
        })?;
        let body = match serde_json::from_str(&text) {
            Ok(body) => body,
            Err(_) if status == StatusCode::NO_CONTENT || !status.is_success() => Value::Null,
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
        if status.is_success() {
            Ok(reply)
        } else {
            Err(self.failure(&reply))
        }
    }

    fn failure(&self, reply: &HttpReply) -> Error {
        let message = reply.complaint();
        let limited = reply.header("retry-after").is_some()
            || reply.header("x-ratelimit-remaining") == Some("0");
        match reply.status.as_u16() {
            401 => Error::Unauthenticated(format!(
                "{} does not accept the token from {}; it may have expired. Renew it, or run `gh auth login`",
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
            408 | 500.. => Error::Unclear(format!("GitHub answered {}", reply.status)),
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

    /// Repeats a read after an unclear answer, with smaller pages each time: GitHub drops a query that runs too long.
    pub(super) async fn retrying<T>(&self, read: impl AsyncFn() -> Result<T>) -> Result<T> {
        let mut attempt = 1;
        loop {
            let pause = match read().await {
                Err(Error::Unclear(_)) if attempt < READ_ATTEMPTS => {
                    self.shrink.fetch_max(attempt, Ordering::Relaxed);
                    self.retry_pause * (1 << (attempt - 1))
                }
                Err(Error::RateLimited { wait: Some(wait) })
                    if attempt < READ_ATTEMPTS && wait <= BRIEF_LIMIT =>
                {
                    wait
                }
                result => return result,
            };
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }

    pub(super) fn page_size(&self, usual: usize) -> usize {
        (usual >> self.shrink.load(Ordering::Relaxed)).max(1)
    }

    /// Forgets the trouble that made pages smaller.
    pub fn restore_page_sizes(&self) {
        self.shrink.store(0, Ordering::Relaxed);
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

fn root_cause(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => fit(error.to_string().lines().next().unwrap_or_default(), 120),
    }
}
