//! Seeded fuzzing of the parsers that are written here. `PROPTEST_CASES` makes it longer.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::auto::digest::{self, Digest};
use crate::conventions::records::{absorb, body, documents, file, registry};
use crate::domain::item::Scope;
use crate::domain::review::{ChangedFile, diff_lines};
use crate::domain::ticket::{Thread, Ticket};
use crate::testing::{comment, issue, person, snapshot_of};
use crate::text::{defused, inert, visible, without_quotes};

const COMMON: &[&str] = &[
    "\n",
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "\t",
    "\u{feff}",
    "é",
    "İ",
    "日本",
    "😀",
    "\u{1b}[2J",
    "\0",
    "a",
    "word",
    "0",
    "12",
    "99999999999999999999999",
    "-",
    "- ",
    "+",
    ":",
    ",",
    "\"",
    "'",
    "`",
    "```",
    "> ",
    "|",
    "#",
    "## ",
    "*",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "<!--",
    "-->",
    "@me",
    "\\",
    "/",
    "..",
    "2026-02-30",
    "2026-03-02",
];

/// Texts made of a parser's own words, and of what trips any parser.
pub fn texts(own: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop_oneof![select(COMMON), select(own)], 0..40)
        .prop_map(|parts| parts.concat())
}

pub fn config() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Config::default()
    }
}

const RECORDS: &[&str] = &[
    "---\n",
    "---",
    "stage: ",
    "stage: parked\n",
    "blocked-by: ",
    "closed-at: ",
    "# Title\n",
    "## Deliverables\n",
    "## Acceptance Criteria\n",
    "- [ ] task\n",
    "**Trigger:** ",
    "**Watched paths:** ",
    " (on ",
    "| Doc | Covers |\n|---|---|\n",
    "| `a.md` | src |\n",
    "Status: ",
    "Blocked by #",
];
const HUNKS: &[&str] = &[
    "@@ -1,2 +1,2 @@\n",
    "@@ -4294967295 +4294967295 @@\n",
    "@@ -0,0 +",
    " @@",
    "\n+",
    "\n-",
    "\n--- note",
    "\n ",
    "\n\\ No newline",
    "```suggestion\n",
];
const MARKERS: &[&str] = &[
    "<!-- tidewatch:",
    "step ",
    "thread ",
    "<!-- pipeline:path=",
    "pipeline:path",
    "<!-- work-fingerprint: ",
    "<!-- agent-claim",
    "{",
    "}",
    " -->",
    "Duplicate of #",
    "Anchor: ",
    "Fixes #",
    "**Trigger:** ",
    "src/a.rs",
    "#L",
    "lines",
    "files",
];
const DIGEST: &[&str] = &[
    "<!-- tidy-digest-marker -->\n",
    "<!-- tidy-digest-continuation 1 -->\n",
    "\n## Auto-applied\n",
    "\n## Still needs your review\n",
    "\n## Pipeline Funnel\n",
    "\n## Other\n",
    "<!-- key: 1:stale-pr -->",
    "<!-- key: ",
    "(still open as of ",
    "\n- #1",
    " stale-pr ",
    " — 2026-01-01\n",
    "**Backlog:** ",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_record_is_read_and_a_key_can_be_set_and_read_back(text in texts(RECORDS),
        other in texts(RECORDS)) {
        file::parse(&text);
        if let Ok(edited) = file::with_key(&text, "risk", Some("high")) {
            prop_assert_eq!(file::parse(&edited).facets.get("risk").map(str::to_owned),
                Some("high".to_owned()), "{:?}", edited);
        }
        let trigger = body::Trigger::read(&other).unwrap_or_default();
        _ = (trigger.date(), trigger.written_into(&text), body::blockers(&text),
            body::is_shaped(&text), body::fingerprint(&text));
        _ = (registry::parse(&text), registry::fixed(&text, Some("a.md"), None, ""),
            documents::table_rows(&text), crate::conventions::records::citations::cited_ids(&text));
        _ = (documents::with_rule(&text, &other), documents::marked_specified(&text),
            absorb::edited(&text, &other));
        let merged = absorb::merged(&text, &other, "from 2");
        prop_assert!(text.trim_start_matches('\u{feff}').split_whitespace().all(
            |word| merged.contains(word)), "{:?}", merged);
    }

    #[test]
    fn a_hunk_gives_a_line_for_each_of_its_own(hunk in texts(HUNKS),
        line in prop::option::of(0..4u32)) {
        prop_assert!(diff_lines(&hunk).count() <= hunk.lines().count());
        crate::review::checks::run(&[ChangedFile { mode_change: None, path: "a.js".to_owned(),
            previous_path: None,
is_deleted: false, patch: Some(hunk.clone()) }]);
        let comments = vec![comment(person("mira", "MEMBER"), &hunk, 1)];
        let thread = Thread { diff_hunk: hunk, line, original_line: line, comments,
            ..Thread::default() };
        _ = (thread.flagged_lines(), thread.suggestion(), crate::plan::suggested(&thread,
            "a\nb\n"));
    }

    #[test]
    fn any_text_is_scanned_and_quoted_text_is_dead(text in texts(MARKERS)) {
        let comments = vec![comment(person("mira", "MEMBER"), &text, 1)];
        let ticket = Ticket { comments, labels: vec!["parked".to_owned(),
            "by:code-health".to_owned(), "bot:in-progress".to_owned()], ..issue(&text, &text) };
        crate::scan::scan(&snapshot_of([ticket],
            json!({ "routing": { "enabled": true }, "records": { "backend": "github-issues" } })),
            &Scope::all());
        prop_assert!(!inert(&text).contains(['<', '\n']) && !inert(&text).contains("@me"));
        let quoted = defused(&text);
        let is_html = |event| matches!(event,
            pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_));
        prop_assert!(!pulldown_cmark::Parser::new(&quoted).any(is_html));
        prop_assert!(!crate::text::regex!(r"<!--\s*(tidewatch|tidy-|agent-|pipeline|work-)|\x1b")
            .is_match(&quoted));
        prop_assert!(!visible(&text).contains('\x1b'));
        prop_assert_eq!(without_quotes(&text).matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn a_digest_reads_back_as_it_was_written(text in texts(DIGEST)) {
        let written = |text: &str| Digest::parse(text).render(Default::default(), &[], "", None);
        let once = written(&text);
        prop_assert!(digest::has_marker(&once));
        prop_assert_eq!(written(&digest::split(&once).concat()), once);
    }
}
