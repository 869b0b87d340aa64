use serde_json::json;

use super::*;
use crate::domain::review::{
    Annotation, AnnotationPlace, Bucket, ChangedFile, PullReview, ReviewFinding, SavedReview,
    Verdict,
};

fn file(path: &str, lines: &str) -> ChangedFile {
    ChangedFile {
        path: path.to_owned(),
        patch: Some(format!("@@ -1 +1 @@\n{lines}")),
        ..ChangedFile::default()
    }
}

fn found(files: &[ChangedFile]) -> String {
    checks::run(files)
        .iter()
        .map(|it| format!("{} {} {}", it.bucket, it.confidence, it.line))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn each_built_in_check_and_its_near_misses() {
    let token = format!("+let t = \"ghp_{}\";", "a1".repeat(18));
    let conflict = format!(
        "+{} HEAD\n+a\n+=======\n+b\n+{} topic",
        "<".repeat(7),
        ">".repeat(7)
    );
    for (expected, path, lines) in [
        ("Critical sure 1", "src/cfg.rs", token.as_str()),
        ("Critical unsure 1", "tests/cfg.rs", &token),
        ("", "vendor/x/cfg.rs", &token),
        ("Critical sure 1", "README.md", &conflict),
        ("", "README.md", "+Title\n+======="),
        ("Critical unsure 2", "src/a.rs", " #[test]\n+#[ignore]"),
        (
            "Critical unsure 1",
            "a.test.js",
            "+  it.only('works', () => {",
        ),
        (
            "",
            "src/a.rs",
            "+let rest = all.iter().skip(1); // not #[ignore]",
        ),
        (
            "",
            "a_test.go",
            "+if testing.Short() {\n+    t.Skip(\"slow\")",
        ),
        (
            "Critical unsure 1",
            "db/migrations/2.sql",
            "+ALTER TABLE a DROP COLUMN b;\n+-- migrate:down\n+DROP TABLE a;",
        ),
        ("", "db/migrations/2.down.sql", "+DROP TABLE a;"),
        (
            "Critical unsure 1",
            "a.py",
            "+db.execute(f\"SELECT * FROM a WHERE id = {id}\")",
        ),
        (
            "",
            "a.py",
            "+db.execute(\"SELECT * FROM a WHERE id = %s\", [id])",
        ),
        ("Critical unsure 1", "a.js", "+exec(`rm ${name}`)"),
        ("Critical unsure 1", "a.js", "+node.innerHTML = name;"),
        (
            "",
            "a.js",
            "+node.innerHTML = '<br>';\n+pattern.exec(`a${b}`)\n+model.eval(x)",
        ),
        ("Critical unsure 1", "a.py", "+get(url, verify=False)"),
        ("", "tests/a.py", "+get(url, verify=False)\n+breakpoint()"),
        ("Important unsure 1", "a.js", "+} catch (e) {\n+}"),
        ("", "a.js", "+} catch (e) { /* it may be gone */ }"),
        ("Important sure 1", "src/a.rs", "+dbg!(x);"),
        ("", "src/a.rs", "-dbg!(x);\n+    dbg!(x);"),
        (
            "Important unsure 1",
            "src/a.rs",
            "+if a {}\n+if b {}\n+if c {}\n+match d {}\n+while e {}",
        ),
        (
            "",
            "src/a.rs",
            "+if a {}\n+if b {}\n+if c {}\n+match d {}\n+while e {}\n+#[test]",
        ),
    ] {
        assert_eq!(found(&[file(path, lines)]), expected, "{path}: {lines}");
    }
}

#[test]
fn a_test_is_missed_only_if_it_did_not_move_and_its_code_stays() {
    let deleted = || {
        file(
            "tests/test_a.py",
            "-def test_parse():\n-    assert parse('1') == 1",
        )
    };
    assert_eq!(found(&[deleted()]), "Critical unsure 1");
    assert_eq!(
        found(&[
            deleted(),
            file(
                "tests/test_b.py",
                "+def test_parse():\n+    assert parse('1') == 1"
            )
        ]),
        ""
    );
    assert_eq!(found(&[deleted(), file("a.py", "-def parse(text):")]), "");
}

#[test]
fn sarif_counts_on_changed_lines_and_merges_with_ci() {
    let result = |rule: &str, level: &str, line: u32| {
        let place = json!({ "artifactLocation": { "uri": "file:///ci/src/a%20b.rs" },
            "region": { "startLine": line } });
        json!({ "ruleId": rule, "level": level, "message": { "text": format!("{rule} index") },
            "locations": [{ "physicalLocation": place }] })
    };
    let mut results = vec![
        result("sqli", "note", 2),
        result("unchecked", "warning", 3),
        result("old", "error", 1),
        result("E501", "error", 2),
        result("hushed", "error", 2),
    ];
    results[4]["suppressions"] = json!([{ "kind": "inSource" }]);
    let log = json!({ "version": "2.1.0",
        "runs": [{ "tool": { "driver": { "name": "scan",
            "rules": [{ "id": "sqli", "properties": { "security-severity": "8.1" } }] } },
            "results": results }] });
    let files = [file("src/a b.rs", " one\n+two\n+three")];
    let ci = Annotation {
        level: crate::domain::review::AnnotationLevel::Error,
        places: vec![AnnotationPlace {
            path: files[0].path.clone(),
            least_length: 0,
            lines: (3, 3),
        }],
        message: "Index is unchecked".to_owned(),
        ..Annotation::default()
    };
    let mut sarif = sarif::Sarif::default();
    sarif
        .add_file("f", format!("\u{feff}{log}").as_bytes())
        .unwrap();
    let from_sarif = annotations::sort(&sarif.annotations, "SARIF", &files);
    assert_eq!(
        from_sarif.left_out(),
        [
            "1 result on no changed line",
            "1 result left out as notes or style"
        ]
    );
    let all = merged(
        [
            from_sarif.findings,
            annotations::sort(&[ci], "CI", &files).findings,
        ]
        .concat(),
    );
    assert_eq!(
        all.iter()
            .map(|it| format!("{} {} {:?}", it.bucket, it.line, it.sources))
            .collect::<Vec<_>>(),
        ["Critical 2 [\"SARIF\"]", "Important 3 [\"CI\", \"SARIF\"]"]
    );
    assert!(
        sarif
            .add_file("f", b"{}")
            .unwrap_err()
            .to_string()
            .contains("2.1.0")
    );
}

#[test]
fn a_draft_keeps_its_code_and_its_question_and_only_prose_needs_rewording() {
    let draft = |problem: &str| {
        ReviewFinding {
            problem: problem.to_owned(),
            ..ReviewFinding::default()
        }
        .draft()
    };
    assert_eq!(draft("Could this leak?"), "Could this leak?");
    let code = "ptr->next is masked with ~mask in ~/.config";
    assert!(draft(code).starts_with(code) && !wording::needs_rewording(code));
    assert!(
        ["a → b", "a — b", "~3 calls", "Great job! Fix it"]
            .into_iter()
            .all(wording::needs_rewording)
    );
    assert!(!wording::needs_rewording("It returns `x -> ~3`"));
}

fn debugging(head: &str, lines: &str, saved: Option<SavedReview>) -> PullReview {
    let files = vec![file("a.rs", lines)];
    let mut review = PullReview {
        head: head.to_owned(),
        findings: checks::run(&files),
        ..PullReview::default()
    };
    review
        .findings
        .retain(|finding| finding.bucket == Bucket::Important);
    review.conclude(files, saved);
    review
}

#[test]
fn the_reviewers_words_outlive_a_push_and_the_verdict_does_not() {
    let mut first = debugging("one", "+dbg!(x);", None);
    first.findings[0].text = Some("Reworded".to_owned());
    first.chosen = Some(Verdict::Approve);
    let own = ReviewFinding {
        key: "own".to_owned(),
        text: Some("Mine".to_owned()),
        ..first.findings[0].clone()
    };
    first.findings.push(own);
    let second = debugging("two", "+\n+dbg!(x);", Some(first.saved()));
    let shown = Vec::from_iter(
        second
            .findings
            .iter()
            .map(|it| (it.text.as_deref(), it.line, it.dropped)),
    );
    assert_eq!(
        shown,
        [(Some("Reworded"), 2, false), (Some("Mine"), 1, true)]
    );
    assert!(second.chosen.is_none() && second.notes[0].contains("1 comment before the last push"));
}

#[test]
fn no_word_is_put_into_the_body_in_the_reviewers_name() {
    for chosen in [None, Some(Verdict::Approve), Some(Verdict::RequestChanges)] {
        let review = PullReview {
            chosen,
            ..debugging("one", "+dbg!(x);", None)
        };
        assert_eq!(json!(review.action())["body"], "");
    }
}
