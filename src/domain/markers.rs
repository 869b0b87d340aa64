//! Every hidden marker that tidewatch writes or reads in comments, bodies and files.
//!
//! They stay on GitHub for good, so a form may be added here and never changed. Whether a marker's
//! author is to be believed is for its reader to check.

use jiff::Timestamp;

use crate::text::{Pattern, digest, regex};

/// How all of tidewatch's own markers begin.
pub const OWN: &str = "<!-- tidewatch:";
pub const NUDGE: &str = "<!-- tidewatch:nudge -->";
/// Marks the comment that holds the trigger of an outsider's issue.
pub const TRIGGER: &str = "<!-- tidewatch:trigger -->";
/// The start of a visible announcement, which is recognised by these words as if they were a
/// marker.
pub const ANNOUNCEMENT_START: &str = "Untrusted opener (authorAssociation=";

fn first<'a>(pattern: &Pattern, text: &'a str) -> Option<&'a str> {
    Some(pattern.captures(text)?.get(1)?.as_str())
}

/// Whether the text has a marker that counts only from someone who can write to the repository.
pub fn has_one_that_needs_trust(text: &str) -> bool {
    regex!(r"(?m)^<!-- (tidewatch:|tidy-digest-|agent-claim)").is_match(text)
}

/// For a comment that tidewatch posted: whether the words are its own, rather than the operator's.
pub fn is_formula(text: &str) -> bool {
    text.starts_with(ANNOUNCEMENT_START)
        || regex!(concat!(
            r"(?m)^<!-- (tidewatch:(nudge|classification|trigger|thread|planning) ",
            r"|agent-claim|tidy-digest-)",
        ))
        .is_match(text)
}

// What a run creates.

pub const STEP: &str = "<!-- tidewatch:step";

/// A step's marker. Equal parts give the same marker in any run and on any machine, so that a probe
/// finds it.
pub fn step<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    format!("{STEP} {} -->", &digest(parts)[..20])
}

// Reviews and their threads.

pub fn review(head: &str, verdict: &str, body: &str) -> String {
    format!(
        "<!-- tidewatch:review {} -->",
        &digest([head, verdict, body])[..16]
    )
}

pub fn review_finding(key: &str) -> String {
    format!("<!-- tidewatch:finding {} -->", &digest([key])[..16])
}

pub fn thread_reply(thread_id: &str, why: impl std::fmt::Display) -> String {
    format!("<!-- tidewatch:thread {thread_id} {why} -->")
}

pub const FOLLOW_UP: &str = "<!-- tidewatch:threads";

/// The marker on a follow-up record. `thread_ids` are separated by spaces.
pub fn follow_up(thread_ids: &str) -> String {
    format!("{FOLLOW_UP} {thread_ids} -->")
}

pub fn read_follow_up(body: &str) -> Option<Vec<String>> {
    let listed = first(regex!(r"(?m)^<!-- tidewatch:threads (.*?) -->"), body)?;
    Some(listed.split([' ', ',']).map(str::to_owned).collect())
}

pub fn planning_reply(comment_id: &str) -> String {
    format!("<!-- tidewatch:planning {comment_id} -->")
}

/// The id of the comment that a reply answers. speckit-pro's own sweep marks its replies alike.
pub fn read_planning_reply(body: &str) -> Option<&str> {
    first(
        regex!(r"\A\s*<!-- (?:tidewatch:planning|speckit-pro:feedback-sweep) (\S+) -->"),
        body,
    )
}

// Routing.

pub const CLASSIFICATION: &str = "<!-- tidewatch:classification";

pub fn classification(input_hash: &str, by: &str) -> String {
    format!("{CLASSIFICATION} input={input_hash} by={by} -->")
}

/// The hash of what was classified, and who did it.
pub fn read_classification(text: &str) -> Option<[&str; 2]> {
    Some(
        regex!(r"(?m)^<!-- tidewatch:classification input=(\w+) by=(\w+) -->")
            .captures(text)?
            .extract()
            .1,
    )
}

/// The route's letter.
pub fn read_route(text: &str) -> Option<&str> {
    first(regex!(r"<!--\s*pipeline:path=([A-Za-z])\s*-->"), text)
}

pub fn read_route_hint(text: &str) -> Option<&str> {
    first(regex!(r"<!--\s*pipeline:path-hint=([A-Ca-c])\s*-->"), text)
}

pub fn mentions_route(text: &str) -> bool {
    text.contains("pipeline:path")
}

// Work records.

pub fn fingerprint(id: &str) -> String {
    format!("<!-- work-fingerprint: {id} -->")
}

/// A quick test for whether the text may have a fingerprint, made before it is parsed.
pub fn mentions_fingerprint(text: &str) -> bool {
    text.contains("-fingerprint")
}

/// Reads a record's fingerprint. The `work-` form wins over the older forms of health checks.
pub fn read_fingerprint(text: &str) -> Option<&str> {
    first(regex!(r"<!--\s*work-fingerprint:\s*(\S+?)\s*-->"), text).or_else(|| {
        first(
            regex!(r"<!--\s*(?:code|harness|journey)-health-fingerprint:\s*(\S+?)\s*-->"),
            text,
        )
    })
}

pub fn without_fingerprints(text: &str) -> std::borrow::Cow<'_, str> {
    regex!(r"<!--\s*[\w-]+-fingerprint:.*?-->").replace_all(text, "")
}

/// The text without the marker lines by which tidewatch recognises its own posts.
pub fn without_own(text: &str) -> String {
    let rest = regex!(r"(?m)\n*^<!-- tidewatch:[^>\n]*-->$").replace_all(text, "");
    rest.trim_start_matches('\n').to_owned()
}

pub const DEFERRED_AT: &str = "<!-- deferred-at: ";

pub fn deferred_at(at: Timestamp) -> String {
    format!("{DEFERRED_AT}{at} -->")
}

pub fn read_deferred_at(body: &str) -> Option<Timestamp> {
    first(regex!(r"(?m)^<!-- deferred-at: (\S+) -->"), body)?
        .parse()
        .ok()
}

// Claims.

/// How a claim and its release both begin.
pub const CLAIM: &str = "<!-- agent-claim";

pub struct ClaimMarker<'a> {
    pub is_release: bool,
    pub json: &'a str,
}

pub fn read_claims(text: &str) -> impl Iterator<Item = ClaimMarker<'_>> {
    let all = regex!(r"(?s)<!--\s*agent-claim(-release)?:(.*?)-->").captures_iter(text);
    all.filter_map(|found| {
        Some(ClaimMarker {
            is_release: found.get(1).is_some(),
            json: found.get(2)?.as_str(),
        })
    })
}

pub fn claim_release(fields: &serde_json::Value) -> String {
    // A `>` in a value could end the comment early.
    format!(
        "<!-- agent-claim-release: {} -->",
        fields.to_string().replace('>', "\\u003e")
    )
}

// The digest.

pub const DIGEST: &str = "<!-- tidy-digest-marker -->";

pub fn digest_continuation(position: usize) -> String {
    format!("<!-- tidy-digest-continuation {position} -->")
}

pub fn read_digest_continuation(body: &str) -> Option<usize> {
    first(
        regex!(r"\A<!-- tidy-digest-continuation ([1-9]\d{0,3}) -->"),
        body,
    )?
    .parse()
    .ok()
}

pub fn digest_receipts(receipts: &[String]) -> String {
    format!("<!-- tidy-digest-rows {} -->", receipts.join(" "))
}

pub fn read_digest_receipts(line: &str) -> Option<impl Iterator<Item = &str>> {
    Some(first(regex!(r"^<!-- tidy-digest-rows ([0-9a-f ]+) -->"), line)?.split(' '))
}

/// Whether the line is one of the three above, and nothing else.
pub fn is_digest_line(line: &str) -> bool {
    regex!(r"^<!-- tidy-digest-(marker|continuation \d+|rows [0-9a-f ]+) -->$").is_match(line)
}

pub fn row_key(key: &str) -> String {
    format!("<!-- key: {key} -->")
}

/// What stands before a row's key, the key, and what stands after it.
pub fn read_row_key(line: &str) -> Option<[&str; 3]> {
    Some(
        regex!(r"(?s)\A(.*?)<!-- key: (\S+) -->(.*)")
            .captures(line)?
            .extract()
            .1,
    )
}
