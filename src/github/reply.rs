//! An HTTP answer, and what its headers say.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde_json::Value;

use super::Error;
use crate::text::fit;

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

    /// Names the request as GitHub's support would look it up.
    pub fn reference(&self, operation: &str) -> String {
        match self.header("x-github-request-id") {
            Some(id) => format!("{operation}, request id {id}"),
            None => operation.to_owned(),
        }
    }

    pub fn rate_limit(&self) -> Error {
        let seconds = self
            .number("retry-after")
            .or_else(|| self.seconds_until_reset());
        Error::RateLimited {
            wait: seconds.map(|seconds| Duration::from_secs(seconds.clamp(0, 86_400) as u64)),
        }
    }

    pub fn number(&self, header: &str) -> Option<i64> {
        self.header(header)?.trim().parse().ok()
    }

    /// The seconds until the hourly budget is renewed, or `None` if it is not spent.
    fn seconds_until_reset(&self) -> Option<i64> {
        self.seconds_left_in_hour()
            .filter(|_| self.number("x-ratelimit-remaining") == Some(0))
    }

    pub fn seconds_left_in_hour(&self) -> Option<i64> {
        let reset = self.number("x-ratelimit-reset")?;
        // Both times are in whole seconds, so the reset may be up to a second later than it looks.
        Some((reset - self.date().as_second()).clamp(0, 86_400) + 1)
    }

    /// The error text in a failure's body. The body may come from a proxy, so no shape is assumed.
    pub fn complaint(&self) -> String {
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
