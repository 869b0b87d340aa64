//! The cost of reading people's text grows no faster than the text, whatever it repeats.

use serde_json::json;

use crate::domain::item::Scope;
use crate::domain::ticket::Ticket;
use crate::status::pull::tests::{author, mira, pull};
use crate::testing::{issue, snapshot_of};
use crate::text::patterns::BYTES_SEARCHED;

/// Words that some rule looks for, and Markdown that some parser opens.
const FRAGMENTS: &[&str] = &[
    "fix",
    "fixes #1",
    "fixed by #2",
    "duplicate of #2",
    "lgtm",
    "ack",
    "/hold",
    "thanks",
    "crashes",
    "not",
    "please",
    "can be closed",
    "I'll close",
    "@mira",
    "`a`",
    "`",
    "> a",
    "<!--",
    "<details>",
    "### Steps",
    "- [ ] #1",
    "src/a.rs",
    "2027-03-01",
    "Blocked by #1",
    "**Trigger:**",
    "token=",
    "-----BEGIN PRIVATE KEY-----",
    "```suggestion",
    "[a](b)",
    "{author}",
    "typo",
    "in a follow-up",
    "done",
    "é",
];
const SEPARATORS: [&str; 4] = [" ", ", ", ". ", "\n"];

/// How many bytes were searched by patterns, and how many were allocated, for a scan with the text
/// everywhere.
fn work(text: &str) -> [usize; 2] {
    let said = [(mira(), text, 3), (author(), text, 2)];
    let talk = |ticket: Ticket| {
        Ticket {
            body: text.to_owned(),
            ..ticket
        }
        .said(mira(), text, 3)
        .said(author(), text, 2)
    };
    let tickets = [
        talk(Ticket {
            author: author(),
            ..issue("Crash", "")
        }),
        talk(Ticket {
            number: 2,
            ..pull(9).with_thread(&said).approved()
        }),
        talk(Ticket {
            number: 3,
            ..issue("Crash", "")
        }),
    ];
    let settings =
        json!({ "routing": { "enabled": true }, "records": { "backend": "github-issues" } });
    let snapshot = snapshot_of(tickets, settings);
    BYTES_SEARCHED.set(Some(0));
    let allocations = allocation_counter::measure(|| {
        crate::learn::Memory::default().update(&snapshot, &mut Default::default());
        crate::scan::scan(&snapshot, &Scope::all());
        crate::text::masked_for_model(text);
        crate::text::defused(text);
        crate::domain::settings::Template(text.to_owned()).fill(&snapshot.tickets[&1], &snapshot);
    });
    [
        BYTES_SEARCHED.take().unwrap(),
        allocations.bytes_total as usize,
    ]
}

#[test]
fn four_times_the_text_costs_about_four_times_the_work() {
    let singles = FRAGMENTS
        .iter()
        .flat_map(|it| SEPARATORS.map(|gap| format!("{it}{gap}")));
    let mut lot = fastrand::Rng::with_seed(33);
    let mut part = || {
        [
            *lot.choice(FRAGMENTS).unwrap(),
            lot.choice(SEPARATORS).unwrap(),
        ]
        .concat()
    };
    let pairs = Vec::from_iter((0..40).map(|_| part() + &part()));
    let units = singles
        .chain(pairs)
        .step_by(if crate::testing::is_exhaustive() {
            1
        } else {
            5
        });
    // The counters are a thread's own.
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let too_costly = one_thread.install(move || {
        let grows_faster = |unit: &String| {
            let cost = |bytes: usize| work(&unit.repeat(bytes / unit.len()));
            let jumps = |bytes: usize| {
                // The first scan compiles the patterns that this text reaches.
                let [_, short, long] = [bytes, bytes, 4 * bytes].map(cost);
                short
                    .into_iter()
                    .zip(long)
                    .any(|(short, long)| long > 6 * short)
            };
            // A buffer that doubles can make one step look steep, but not two in a row.
            jumps(2000) && jumps(8000)
        };
        Vec::from_iter(units.filter(grows_faster))
    });
    assert_eq!(too_costly, [""; 0]);
}
