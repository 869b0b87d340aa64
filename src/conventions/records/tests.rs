use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::body::Trigger;
use super::lines::Lines;
use super::*;

fn facets(front_matter: &str) -> Facets {
    file::parse(&format!("---\n{front_matter}\n---\n")).facets
}

#[test]
fn front_matter_is_read_line_by_line() {
    assert_eq!(
        [
            facets("effort: high\nsize: low").size(),
            facets("size: low\neffort: high").size()
        ],
        [Some("low"); 2]
    );
    assert_eq!(
        facets("  Stage : \"Ready\"\nstage: parked # for now\nnonsense").stage(),
        Stage::Parked
    );
    assert_eq!(facets("blocked-by: [3, #7]").blocked_by, [3, 7]);
    assert!(facets("tier: 1\nstatus: complete").is_closed());
    assert!(!facets("family-parent: true\nis-parent-issue: false").is_parent());
    let unclosed = file::parse("---\nstage: ready\n# Title");
    assert_eq!(
        (unclosed.facets.stage(), unclosed.problems[0].0),
        (Stage::Backlog, 1)
    );
    assert_eq!(
        file::parse("---\n\nrisk: huge\n---").problems,
        [(
            3,
            "risk is \"huge\"; it must be one of low, medium, high".to_owned()
        )]
    );
    assert_eq!(
        Facets::default().kind("Add retry when upload fails", ""),
        "bug"
    );
}

#[test]
fn only_numbered_files_directly_in_specs_are_records() {
    assert_eq!(file::id_and_slug("specs/01-a-b.md"), Some((1, "a-b")));
    assert!(
        [
            "specs/INDEX.md",
            "specs/001-x/spec.md",
            "specs/4.claim",
            "docs/specs/1-a.md"
        ]
        .iter()
        .all(|path| file::id_and_slug(path).is_none())
    );
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let text = "\u{feff}---\r\nType: bug\r\neffort:  high\r\nneeds-definition: true\r\n\
        unsynced: true\r\n---\r\n\r\n# T\r\n\r\nBody";
    let parked = file::with_key(text, "stage", Some("parked")).unwrap();
    assert_eq!(
        parked,
        text.replace("high\r\n", "high\r\nstage: parked\r\n")
    );
    assert_eq!(file::with_key(&parked, "stage", None).unwrap(), text);
    assert_eq!(
        file::with_key("---\n Stage:  'ready'\n---", "stage", Some("parked")).unwrap(),
        "---\n Stage:  'parked'\n---"
    );
    assert!(file::with_key("---\nstage: ready\n", "stage", Some("parked")).is_err());

    let trigger = Trigger {
        condition: "after 2027-03-01".to_owned(),
        paths: vec!["src/{a,b}.rs".to_owned(), "docs/".to_owned()],
        renewed_at: None,
    };
    let written = trigger.written_into(text);
    assert_eq!(
        written,
        format!(
            "{text}\r\n\r\n**Trigger:** after 2027-03-01\r\n\
             **Watched paths:** `src/{{a,b}}.rs`, `docs/`"
        )
    );
    assert_eq!(Trigger::read(&written), Some(trigger));
    assert_eq!(
        Trigger {
            condition: "later".to_owned(),
            ..Trigger::default()
        }
        .written_into(&written),
        format!("{text}\r\n\r\n**Trigger:** later")
    );
}

#[test]
fn a_date_that_is_none_or_is_ambiguous_is_not_guessed() {
    let date = |text: &str| {
        Trigger {
            condition: text.to_owned(),
            ..Trigger::default()
        }
        .date()
        .map(|date| date.map(|date| date.to_string()))
    };
    assert_eq!(
        [date("after 2027-03-01."), date("after 2027/3/1")],
        [
            Ok(Some("2027-03-01".to_owned())),
            Ok(Some("2027-03-01".to_owned()))
        ]
    );
    assert_eq!(
        [date("after 2027-02-30"), date("after 01/02/2027")],
        [Err("2027-02-30".to_owned()), Err("01/02/2027".to_owned())]
    );
    assert_eq!(date("when 2024.3.1 is dropped"), Ok(None));
}

#[test]
fn a_new_record_gets_the_next_free_id_and_slug() {
    assert_eq!(
        file::new_path("Fix: Cache (v2)!", &["specs/13-a.md"]),
        "specs/14-fix-cache-v2.md"
    );
    assert_eq!(
        file::new_path("???", &["specs/1-untitled.md", "specs/2.claim"]),
        "specs/3-untitled-2.md"
    );
    assert_eq!(
        file::new_text(&[("type", "task")], "Fix: Cache (v2)!", "Hi"),
        "---\ntype: task\n---\n\n# Fix: Cache (v2)!\n\nHi\n"
    );
}

#[test]
fn absorbed_content_is_worked_into_the_sections() {
    let target = "## Current State\nSlow.\n\n## Deliverables\n- [ ] Cache it\n\n## Gotchas\n\
        - Locks\n\n<!-- work-fingerprint: t -->\n";
    let source = "Also large.\n\n## Deliverables\n* Cache it\n- Trim it\n  - twice\n\n\
        ## Acceptance Criteria\n- Fast\n\n## Notes\n```\n## not a heading\n\n```\n\n\
        **Trigger:** soon\n<!-- work-fingerprint: s -->";
    let expected = "## Current State\nSlow.\n\nBig.\n\nAlso large.\n\n**Notes**\n\n```\n\
        ## not a heading\n\n```\n\nEarlier Trigger: soon\n\n\
        ## Deliverables\n- [ ] Cache it\n- [ ] Trim it\n  - twice\n\n## Acceptance Criteria\n\n\
        - Fast\n\n## Gotchas\n- Locks\n\n<!-- work-fingerprint: t -->\n";
    assert_eq!(absorb::merged(target, source, "Big."), expected);
    assert_eq!(
        absorb::merged(&target.replace('\n', "\r\n"), source, "Big."),
        expected.replace('\n', "\r\n")
    );
    assert_eq!(
        absorb::edited("\u{feff}a\r\nb\nc", "a\nx\nb\nc"),
        "\u{feff}a\r\nx\nb\nc"
    );
}

#[test]
fn a_registry_fix_touches_only_its_row() {
    let text = "## tier : 2\r\n\r\n| Doc | Covers | Auto-detect |\r\n|---|:-:|---|\r\n\
        | `a.md`, b.md |  A \\| B | `src/*.rs`, prose |\r\n| c.md | C | |\r\n\r\nEnd";
    let parsed = registry::parse(text);
    assert_eq!(
        (parsed.tier, &parsed.rows[0].docs, &parsed.rows[0].patterns),
        (
            Some(2),
            &vec!["a.md".to_owned(), "b.md".to_owned()],
            &vec!["src/*.rs".to_owned()]
        )
    );
    for (from, to, old, new) in [
        (Some("a.md"), None, "`a.md`, ", ""),
        (Some("b.md"), None, ", b.md", ""),
        (Some("c.md"), None, "| c.md | C | |\r\n", ""),
        (Some("a.md"), Some("docs/a.md"), "`a.md`", "`docs/a.md`"),
        (Some("src/*.rs"), Some("lib/*.rs"), "src/", "lib/"),
        (
            None,
            Some("d.md"),
            "| C | |\r\n",
            "| C | |\r\n| d.md | D \\| E | |\r\n",
        ),
    ] {
        assert_eq!(
            registry::fixed(text, from, to, "D | E").unwrap(),
            text.replace(old, new)
        );
    }
    assert_eq!(
        registry::parse(&text.replace("| C | |", "")).problems.len(),
        1
    );
}

fn texts() -> impl Strategy<Value = String> {
    let line = prop::sample::select(vec![
        "---",
        "# T",
        "## Deliverables",
        "## Gotchas",
        "## Other",
        "- a",
        "- b",
        "  c",
        "é",
        "",
        "```",
        "type: bug",
        "<!-- x -->",
    ]);
    let lines = prop::collection::vec((line, prop::sample::select(vec!["\n", "\r\n"])), 0..12);
    (any::<bool>(), lines, "[a-z]?").prop_map(|(bom, lines, last)| {
        format!(
            "{}{}{last}",
            if bom { "\u{feff}" } else { "" },
            lines
                .iter()
                .map(|(line, end)| format!("{line}{end}"))
                .collect::<String>()
        )
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..Config::default() })]

    #[test]
    fn reading_and_writing_back_gives_the_same_bytes(text in texts()) {
        prop_assert_eq!(&Lines::new(&text).to_string(), &text);
        prop_assert_eq!(&absorb::edited(&text, &text.replace("\r\n", "\n")), &text);
        let with_front_matter = format!("---\r\nrisk: low\n---\n{text}");
        let parked = file::with_key(&with_front_matter, "stage", Some("parked")).unwrap();
        prop_assert_eq!(file::with_key(&parked, "stage", None).unwrap(), with_front_matter);
    }

    #[test]
    fn absorbing_keeps_the_target_in_order_and_loses_nothing(target in texts(), source in texts()) {
        let merged = Lines::new(&absorb::merged(&target, &source, "From 2"));
        let mut rest = merged.iter();
        prop_assert!(Lines::new(&target).iter().all(|line| rest.any(|kept| kept == line)));
        let said = |line: &str| body::list_item(line).unwrap_or(line).trim_start_matches(['#',
            ' ']).to_owned();
        let is_kept = |line: &str| merged.iter().any(|kept| kept.contains(&said(line)))
        || body::SECTIONS.contains(&said(line).as_str());
        prop_assert!(Lines::new(&source).iter().all(is_kept));
    }
}

#[test]
fn absorbed_items_take_the_style_of_the_list_that_they_join() {
    let merged = |target: &str, source: &str| {
        let section = |items| format!("## Deliverables\n{items}\n");
        absorb::merged(&section(target), &section(source), "").replace("## Deliverables\n", "")
    };
    assert_eq!(
        merged("9. A", "- [ ] B\n  more\n* [x] C"),
        "9. A\n10. B\n    more\n11. [x] C\n"
    );
    assert_eq!(merged("* [x] A", "1) B\n2) A"), "* [x] A\n* [ ] B\n");
}

#[test]
fn a_trigger_watches_the_files_that_its_words_name() {
    let paths = |text: &str| body::Trigger::read(text).unwrap().paths;
    assert_eq!(
        paths("**Trigger:** when src/cache.rs changes."),
        ["src/cache.rs"]
    );
    assert_eq!(
        paths("**Trigger:** `a/b.rs` moves\n**Watched paths:** lib, a/b.rs"),
        ["lib", "a/b.rs"]
    );
    assert!(paths("**Trigger:** when Node.js 22 and/or v1.2 ships").is_empty());
}

#[test]
fn repeats_within_the_source_and_an_open_fence_do_no_harm() {
    let merged = absorb::merged(
        "## Current State\nA\n\n## Deliverables\n- B\n",
        "1. restart\n2. click\n3. restart\n\n```\nlog",
        "From 2",
    );
    assert!(
        merged.ends_with("3. restart\n\n```\nlog\n```\n\n## Deliverables\n- B\n"),
        "{merged}"
    );
}

#[test]
fn a_registry_cell_is_read_as_markdown() {
    let rows = registry::parse(
        "| Doc | Covers | Auto-detect |\n| [Guide](guide.md#top), [Read me](../README.md), \
         [docs/a.md](a.md) | | |",
    )
    .rows;
    assert_eq!(rows[0].docs, ["docs/guide.md", "README.md", "docs/a.md"]);
    let text = "| Doc | Covers | Auto-detect |\n| [c][1], docs/g\\_h.md<br>docs/k.md (draft), \
        docs/*.md, src/*.rs | | |\n\n[1]: c.md";
    assert_eq!(
        registry::parse(text).rows[0].docs,
        [
            "docs/c.md",
            "docs/g_h.md",
            "docs/k.md",
            "docs/*.md",
            "src/*.rs"
        ]
    );
}

#[test]
fn a_trigger_wakes_on_the_date_that_it_waits_for() {
    let date = |text: &str| {
        let trigger = body::Trigger::read(&format!("**Trigger:** {text}")).unwrap();
        trigger.date().unwrap().map(|date| date.to_string())
    };
    for text in [
        "agreed 2026-01-05, revisit\nafter 2029-03-01",
        "after 2029-03-01, before 2030-01-01",
        "2029-03-01\nSee 2031-01-01.",
    ] {
        assert_eq!(date(text).as_deref(), Some("2029-03-01"), "{text}");
    }
    for text in [
        "when v2 ships (agreed 2026-01-05)",
        "Decided on 2026-01-05, revisit in March 2029",
    ] {
        assert_eq!(date(text), None, "{text}");
    }
    let later = body::Trigger {
        condition: "later".to_owned(),
        ..Default::default()
    };
    assert_eq!(
        later.written_into("**Trigger:** revisit\nafter 2029-03-01\nKeep this.\n"),
        "**Trigger:** later\nKeep this.\n"
    );
}

#[test]
fn front_matter_that_does_not_start_the_file_is_named() {
    let problems = file::parse("\n---\nstage: parked\n---\n# Title").problems;
    assert!(
        matches!(&problems[..], [(2, problem)] if problem.contains("line 1")),
        "{problems:?}"
    );
}

#[test]
fn a_title_line_takes_any_space() {
    assert_eq!(
        file::parse("#\u{a0}Cache\n").title.as_deref(),
        Some("Cache")
    );
}
