use serde_json::{Value, json};

use super::broker::BrokerError::{
    AnchorAmbiguous, ClassifierClass, ClassifierReason, ClassifierTarget, CommentMismatch,
    EvidencePath, IsolationViolation, SchemaFields,
};
use super::broker::{Broker, SweepStage};
use crate::domain::snapshot::TreeFile;
use crate::review::filtered::FilteredTree;

fn tree() -> FilteredTree {
    let token = format!("ghp_{}", "a1".repeat(18));
    let files = [
        ("specs/x/plan.md", "a.*b\naxb\ntwice twice\n"),
        ("long.txt", &"line\n".repeat(300)),
        ("notes.txt", &token),
        ("a/.ENV.local", "x"),
        ("Secrets/a.md", "x"),
        ("big", "x"),
    ];
    let listed = files
        .iter()
        .map(|(path, _)| TreeFile {
            path: (*path).to_owned(),
            id: String::new(),
            bytes: if *path == "big" { 300_000 } else { 1 },
        })
        .collect();
    let mut tree = FilteredTree::default();
    for TreeFile { path, .. } in tree.admit(listed, |_| false) {
        let text = files
            .iter()
            .find(|(other, _)| *other == path)
            .map(|(_, text)| (*text).to_owned());
        tree.add(path, text);
    }
    tree
}

fn broker<'a>(tree: &'a FilteredTree, stage: SweepStage<'a>) -> Broker<'a> {
    Broker {
        tree,
        comment_id: "IC_1",
        body: "",
        path: None,
        folder: "specs/x",
        stage,
        earlier: Vec::new(),
        has_read_comment: true,
        result: None,
    }
}

#[test]
fn the_broker_shows_the_filtered_tree_and_nothing_else() {
    let tree = tree();
    let call = |name, arguments: Value| broker(&tree, SweepStage::Classify).call(name, &arguments);
    assert_eq!(
        Vec::from_iter(tree.files.keys()),
        ["long.txt", "specs/x/plan.md"]
    );
    assert_eq!(
        call("snapshot_search", json!({ "literal": "a.*b" })),
        Ok(json!([{ "path": "specs/x/plan.md", "line": 1, "text": "a.*b" }]))
    );
    assert_eq!(
        call("snapshot_search", json!({ "literal": "ghp_" })),
        Ok(json!([]))
    );
    assert_eq!(
        call(
            "snapshot_read",
            json!({ "path": "long.txt", "start_line": 2, "end_line": 241 })
        )
        .unwrap()["text"],
        "line\n".repeat(240)
    );
    for path in [
        "../x",
        "/etc/passwd",
        ".git/config",
        "notes.txt",
        "specs\\x\\plan.md",
        "specs/../long.txt",
        "spe",
    ] {
        assert_eq!(
            call("snapshot_read", json!({ "path": path })),
            Err(IsolationViolation),
            "{path}"
        );
        assert_eq!(
            call("snapshot_list", json!({ "prefix": path })),
            Err(IsolationViolation),
            "{path}"
        );
    }
    for (name, arguments) in [
        (
            "snapshot_read",
            json!({ "path": "long.txt", "start_line": 1, "end_line": 241 }),
        ),
        (
            "snapshot_read",
            json!({ "path": "long.txt", "start_line": 0 }),
        ),
        ("snapshot_list", json!({ "head": "main" })),
        ("shell", json!({})),
    ] {
        assert_eq!(call(name, arguments), Err(IsolationViolation));
    }
    assert_eq!(
        Broker {
            has_read_comment: false,
            ..broker(&tree, SweepStage::Classify)
        }
        .call("snapshot_list", &json!({})),
        Err(IsolationViolation)
    );
}

#[test]
fn a_result_is_exact_or_refused() {
    let tree = tree();
    let submit = |stage, mut result: Value, change: Value| {
        for (key, value) in change.as_object().unwrap() {
            result[key] = value.clone();
        }
        broker(&tree, stage)
            .call("submit_result", &json!({ "result": result }))
            .err()
    };
    let classify = |change| {
        submit(
            SweepStage::Classify,
            json!({ "comment_id": "IC_1", "class": "amended", "target": "plan.md",
                "reason": "Why." }),
            change,
        )
    };
    for (change, expected) in [
        (json!({}), None),
        (json!({ "comment_id": "IC_2" }), Some(CommentMismatch)),
        (json!({ "class": "fixed" }), Some(ClassifierClass)),
        (json!({ "class": "answered" }), Some(ClassifierTarget)),
        (json!({ "target": "README.md" }), Some(ClassifierTarget)),
        (json!({ "reason": "x".repeat(513) }), Some(ClassifierReason)),
        (json!({ "reason": "a|b" }), Some(ClassifierReason)),
        (json!({ "extra": 1 }), Some(SchemaFields)),
    ] {
        assert_eq!(classify(change), expected);
    }
    let analysis = json!({ "comment_id": "IC_1", "perspective": "domain", "finding": "Yes.",
        "escape_hatch": false });
    assert_eq!(
        [3, 4].map(|line| submit(
            SweepStage::Analyse("domain"),
            analysis.clone(),
            json!({ "evidence": [format!("specs/x/plan.md:{line}")] })
        )),
        [None, Some(EvidencePath)]
    );
    let agreed =
        json!({ "comment_id": "IC_1", "outcome": "resolved", "agreement": "2/3", "basis": null });
    let edit = |file, anchor| {
        submit(
            SweepStage::Synthesise("plan.md"),
            agreed.clone(),
            json!({ "edit": { "file": file, "anchor": anchor, "replacement": "" } }),
        )
    };
    assert_eq!(
        [
            edit("plan.md", "axb"),
            edit("plan.md", "twice"),
            edit("spec.md", "axb")
        ],
        [None, Some(AnchorAmbiguous), Some(ClassifierTarget)]
    );
}
