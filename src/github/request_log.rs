//! One line in the log for each request.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use http::{HeaderMap, Method, StatusCode};

use crate::domain::ticket::RepoName;

/// The fixed words of REST paths. Any other word is a label, a login or a ref, which someone chose.
const PATH_WORDS: [&str; 15] = [
    "assignees",
    "collaborators",
    "comments",
    "files",
    "git",
    "issues",
    "labels",
    "matching-refs",
    "milestones",
    "permission",
    "pulls",
    "refs",
    "replies",
    "reviews",
    "trees",
];

/// What the log calls a REST request, such as `DELETE /issues/12/labels/*`.
pub fn rest_operation(method: &Method, path: &str) -> String {
    let without_query = path.split('?').next().unwrap_or_default();
    let mut route = Vec::new();
    let mut previous = "";
    for segment in without_query.split('/') {
        let is_number = ["issues", "pulls", "comments", "milestones"].contains(&previous)
            && segment.parse::<u64>().is_ok();
        if segment.is_empty() || is_number || PATH_WORDS.contains(&segment) {
            route.push(segment);
        } else {
            route.push("*");
        }
        previous = segment;
    }
    format!("{method} {}", route.join("/"))
}

#[derive(Default)]
pub struct RequestLog {
    /// For each hourly budget, by GitHub's name for it: when its hour ends, and the most points
    /// seen used in that hour.
    used: Mutex<BTreeMap<String, (u64, u64)>>,
}

impl RequestLog {
    /// `head` is `None` if no answer came.
    pub fn record(
        &self,
        repo: &RepoName,
        operation: &str,
        sent_at: Instant,
        head: Option<(StatusCode, &HeaderMap)>,
    ) {
        let ms = sent_at.elapsed().as_millis();
        let Some((status, headers)) = head else {
            tracing::warn!(%repo, operation, status = %"none", ms, "github");
            return;
        };
        tracing::info!(
            %repo,
            operation,
            status = status.as_u16(),
            ms,
            points = self.points_since_last(headers),
            points_left = number(headers, "x-ratelimit-remaining"),
            request_id = text(headers, "x-github-request-id").map(tracing::field::display),
            "github"
        );
    }

    /// How much the hour's total of used points has grown, since GitHub reports only that total. It
    /// is `None` for the hour's first answer, which has nothing to compare with.
    fn points_since_last(&self, headers: &HeaderMap) -> Option<u64> {
        let budget = text(headers, "x-ratelimit-resource")?;
        let ends_at = number(headers, "x-ratelimit-reset")?;
        let used = number(headers, "x-ratelimit-used")?;
        let mut seen = self.used.lock().expect("no holder panics");
        let before = seen
            .get(budget)
            .filter(|(then_ends_at, _)| *then_ends_at == ends_at)
            .map(|(_, used)| *used);
        // Answers to requests that ran together can arrive out of order.
        seen.insert(budget.to_owned(), (ends_at, used.max(before.unwrap_or(0))));
        Some(used.saturating_sub(before?))
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    text(headers, name)?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_keeps_numbers_and_hides_names() {
        for (path, route) in [
            ("/issues/12/labels/wont%20fix", "/issues/12/labels/*"),
            ("/labels/2027", "/labels/*"),
            ("/git/refs/claims/mira", "/git/refs/*/*"),
            ("/pulls/3/files?per_page=100&page=2", "/pulls/3/files"),
        ] {
            assert_eq!(rest_operation(&Method::GET, path), format!("GET {route}"));
        }
    }

    #[test]
    fn points_are_what_the_hours_total_grew_by() {
        let log = RequestLog::default();
        for (budget, ends_at, used, points) in [
            ("graphql", 100, 40, None),
            ("graphql", 100, 47, Some(7)),
            ("core", 100, 3, None),
            ("graphql", 100, 45, Some(0)),
            ("graphql", 100, 48, Some(1)),
            ("graphql", 3700, 2, None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-ratelimit-resource", budget.parse().unwrap());
            headers.insert("x-ratelimit-reset", ends_at.into());
            headers.insert("x-ratelimit-used", used.into());
            assert_eq!(log.points_since_last(&headers), points);
        }
    }
}
