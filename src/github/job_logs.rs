//! The end of a job's log. GitHub sends a link to another host, which gets no token.

use std::time::Duration;

use http::Method;
use url::Url;

use super::client::root_cause;
use super::{Client, Error, Result};
use crate::http::client_builder;
use crate::text::{fit, redacted, regex};

const LINES: usize = 15;
const LONGEST_LINE: usize = 300;
/// This much of a log's end is kept, which reaches back past the clean-up after a failed step.
const KEPT_BYTES: usize = 256 << 10;
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(10);

impl Client {
    pub async fn end_of_log(&self, job: u64) -> Result<String> {
        let reply = self
            .rest(Method::GET, &format!("/actions/jobs/{job}/logs"), None)
            .await?;
        let link = reply.header("location").and_then(|it| Url::parse(it).ok());
        let link = link
            .filter(|it| it.scheme() == "https" || it.origin() == self.endpoint.rest.origin())
            .ok_or_else(|| Error::Refused("GitHub gave no safe link to it".to_owned()))?;
        let bytes = last_bytes(link)
            .await
            .map_err(|error| Error::Unclear(root_cause(&error.without_url())))?;
        Ok(tail_to_last_error(&crate::text::decode_output(&bytes)))
    }
}

async fn last_bytes(link: Url) -> reqwest::Result<Vec<u8>> {
    let http = client_builder(&[&link])
        .timeout(LONGEST_DOWNLOAD)
        .user_agent("tidewatch")
        .build()?;
    let mut response = http.get(link).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > 2 * KEPT_BYTES {
            bytes.drain(..bytes.len() - KEPT_BYTES);
        }
    }
    Ok(bytes)
}

/// The log's last lines up to its last error, without timestamps and colours.
fn tail_to_last_error(log: &str) -> String {
    let noise = regex!(r"^\W?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]");
    let mut lines: Vec<_> = log
        .lines()
        .map(|line| noise.replace_all(line, ""))
        .collect();
    if let Some(last) = lines.iter().rposition(|line| line.starts_with("##[error]")) {
        lines.truncate(last + 1);
    }
    lines.retain(|line| !line.trim().is_empty());
    let end = &lines[lines.len().saturating_sub(LINES)..];
    let shown = end.iter().map(|line| fit(&redacted(line), LONGEST_LINE));
    Vec::from_iter(shown).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_is_the_failure_and_not_the_clean_up() {
        let log = "ok\r\n".repeat(100)
            + "2026-03-01T09:00:00.1234567Z \x1b[31mFAILED\x1b[0m crlf\r\n\r\n"
            + "2026-03-01T09:00:01.0Z ##[error]exit code 101\r\nPost job cleanup.\r\n";
        let end = tail_to_last_error(&log);
        assert!(
            end.ends_with("ok\nFAILED crlf\n##[error]exit code 101"),
            "{end}"
        );
        assert_eq!(end.lines().count(), LINES);
    }
}
