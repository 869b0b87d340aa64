//! At least one use of every action. A new kind of action does not compile until it is here.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::domain::action::{Action, ActionKind};
use crate::domain::item::{Basis, Item, Order, Scope};
use crate::domain::run::{Run, Status};
use crate::domain::ticket::CommentRef;
use crate::engine::Request;
use crate::testing::Rig;

#[derive(Clone, Debug)]
pub struct Scenario {
    /// The end of the item's id.
    pub item: &'static str,
    pub action: Value,
    pub setup: fn(&Rig),
}

fn on(item: &'static str, action: Value) -> Scenario {
    Scenario {
        item,
        action,
        setup: |_| (),
    }
}

fn uses_of(kind: ActionKind) -> Vec<Scenario> {
    match kind {
        ActionKind::Keep | ActionKind::Promote | ActionKind::Amend => Vec::new(),
        ActionKind::Route => vec![
            on("#43:route", json!({ "type": "route", "path": "D" })),
            on("#47:route", json!({ "type": "route", "path": "C" })),
        ],
        ActionKind::RequestTriage => vec![on("#51:route", json!({ "type": "request-triage" }))],
        ActionKind::Label => {
            vec![on(
                "#52:route",
                json!({ "type": "label", "add": ["Help Wanted", "area/net: ü"],
                    "remove": ["BUG"] }),
            )]
        }
        ActionKind::SetType => vec![on(
            "#52:route",
            json!({ "type": "set-type", "name": "Bug" }),
        )],
        ActionKind::Assign => vec![on("#52:route", json!({ "type": "assign", "add": ["@me"] }))],
        ActionKind::Milestone => vec![on("#47:route", json!({ "type": "milestone" }))],
        ActionKind::Comment => vec![
            on(
                "#45:ci-red",
                json!({ "type": "comment", "body": "Windows is red." }),
            ),
            on(
                "#42:status",
                json!({ "type": "comment", "body": "Any news?", "nudge": true }),
            ),
        ],
        ActionKind::Close => vec![
            on("#27:status", json!({ "type": "close", "comment": "Idle." })),
            on(
                "#46:route",
                json!({ "type": "close", "comment": "Same as #49.", "reason": "duplicate",
                    "of": 49 }),
            ),
            on("#50:route", json!({ "type": "close", "quiet": true })),
        ],
        ActionKind::Spam => vec![on("#52:route", json!({ "type": "spam" }))],
        ActionKind::Reopen => vec![Scenario {
            setup: close_on_github,
            ..on(
                "#52:route",
                json!({ "type": "reopen", "comment": "It is back." }),
            )
        }],
        ActionKind::Retitle => vec![on(
            "#52:route",
            json!({ "type": "retitle", "title": "A clearer title" }),
        )],
        ActionKind::Lock => vec![on(
            "#52:route",
            json!({ "type": "lock", "reason": "too heated" }),
        )],
        ActionKind::Unlock => vec![Scenario {
            setup: lock_on_github,
            ..on("#52:route", json!({ "type": "unlock" }))
        }],
        ActionKind::Hide => vec![on(
            "#42:status",
            json!({ "type": "hide", "comment": 0, "reason": "outdated" }),
        )],
        ActionKind::RequestReview => vec![on(
            "#39:status",
            json!({ "type": "request-review", "add": ["mira", "harbor/storage"] }),
        )],
        ActionKind::Draft => vec![on("#39:status", json!({ "type": "draft" }))],
        ActionKind::Ready => vec![Scenario {
            setup: |rig| rig.sandbox.server().world.ticket(39).unwrap().draft = true,
            ..on("#39:status", json!({ "type": "ready" }))
        }],
        ActionKind::Retarget => vec![on(
            "#39:status",
            json!({ "type": "retarget", "base": "next" }),
        )],
        ActionKind::Rerun => vec![on("#45:status", json!({ "type": "rerun" }))],
        ActionKind::UpdateBranch => vec![Scenario {
            setup: |rig| rig.sandbox.server().world.ticket(39).unwrap().behind = 1,
            ..on("#39:status", json!({ "type": "update-branch", "head": "" }))
        }],
        ActionKind::Merge => {
            let merge = on(
                "#39:status",
                json!({ "type": "merge", "head": "", "method": "squash" }),
            );
            let through_queue = Scenario {
                setup: |rig| rig.sandbox.server().world.merge_queue = true,
                ..merge.clone()
            };
            vec![merge, through_queue]
        }
        ActionKind::ApproveRuns => vec![Scenario {
            setup: hold_a_run,
            ..on("#39:status", json!({ "type": "approve-runs", "head": "" }))
        }],
        ActionKind::AutoMerge => vec![Scenario {
            setup: |rig| rig.sandbox.server().world.allow_auto_merge = true,
            ..on(
                "#39:status",
                json!({ "type": "auto-merge", "head": "", "method": "merge" }),
            )
        }],
        ActionKind::Several => {
            let actions = json!([
                { "type": "close", "comment": "Thanks, @{author}." },
                { "type": "lock" },
                { "type": "label", "add": ["wontfix"] },
            ]);
            vec![on(
                "#52:route",
                json!({ "type": "several", "actions": actions }),
            )]
        }
        ActionKind::Reply => {
            vec![on(
                "PRRT_48_3:thread",
                json!({ "type": "reply", "body": "Jitter.", "resolve": true }),
            )]
        }
        ActionKind::Resolve => vec![on("PRRT_48_0:thread", json!({ "type": "resolve" }))],
        ActionKind::Unresolve => {
            vec![Scenario {
                setup: resolve_on_github,
                ..on("PRRT_45_1:thread", json!({ "type": "unresolve" }))
            }]
        }
        ActionKind::Queue => vec![on("PRRT_45_1:thread", json!({ "type": "queue" }))],
        ActionKind::Suggestion => {
            vec![Scenario {
                setup: check_out_pull,
                ..on("PRRT_48_4:thread", json!({ "type": "suggestion" }))
            }]
        }
        ActionKind::Review => {
            let comments = json!([{ "key": "a", "path": "src/ignore.rs", "line": 2, "in_diff": true,
                "body": "CRLF?" }]);
            let on_file = json!([{ "key": "b", "path": "src/ignore.rs", "line": 0, "in_diff": true,
                "body": "Split it." }]);
            vec![
                on(
                    "#45:ci-red",
                    json!({ "type": "review", "head": "", "verdict": "request changes",
                        "body": "One thing.", "comments": comments }),
                ),
                on(
                    "#45:ci-red",
                    json!({ "type": "review", "head": "", "verdict": "needs discussion", "body": "",
                        "comments": on_file }),
                ),
            ]
        }
        ActionKind::Classify => {
            vec![on(
                "#45:ci-red",
                json!({ "type": "classify", "comment": "", "class": "deferred" }),
            )]
        }
        ActionKind::Delete => vec![
            on(
                "#21:route",
                json!({ "type": "delete", "comment": "No longer planned." }),
            ),
            on("branch/fix/empty-manifest:git", json!({ "type": "delete" })),
            on("quickstart:git", json!({ "type": "delete" })),
            on(".worktrees/delta:git", json!({ "type": "delete" })),
            on("issue-40:claim", json!({ "type": "delete" })),
            on("empty-manifest.md:plan", json!({ "type": "delete" })),
        ],
        ActionKind::Defer => vec![
            on(
                "#40:scoring",
                json!({ "type": "defer", "trigger": "after 2027-03-01" }),
            ),
            on(
                "#51:backlog",
                json!({ "type": "defer", "trigger": "when it changes", "paths": ["src"] }),
            ),
            on(
                "clock-skew.md:unsynced",
                json!({ "type": "defer", "trigger": "later" }),
            ),
        ],
        ActionKind::Unpark => vec![
            on("#30:parked", json!({ "type": "unpark" })),
            on("explain-403.md:unsynced", json!({ "type": "unpark" })),
        ],
        ActionKind::Absorb => vec![
            on("#44:backlog", json!({ "type": "absorb", "into": 33 })),
            on(
                "clock-skew.md:unsynced",
                json!({ "type": "absorb", "into": 2 }),
            ),
        ],
        ActionKind::Sync => vec![on("explain-403.md:unsynced", json!({ "type": "sync" }))],
        ActionKind::Capture => vec![
            on(
                "PRRT_45_0:thread",
                json!({ "type": "capture", "title": "Name the parser" }),
            ),
            Scenario {
                setup: use_local_records,
                ..on(
                    "#50:route",
                    json!({ "type": "capture", "title": "Check the other flags" }),
                )
            },
        ],
        ActionKind::MarkSpecified => vec![on(
            "multipart-design.md:doc",
            json!({ "type": "mark-specified" }),
        )],
        ActionKind::FixRegistry => {
            vec![on(
                "registry/docs/install.md",
                json!({ "type": "fix-registry", "from": "docs/install.md" }),
            )]
        }
        ActionKind::AddRule => {
            vec![on(
                "category/error handling",
                json!({ "type": "add-rule", "text": "Never unwrap." }),
            )]
        }
    }
}

/// Two write nothing. An amendment keeps its commit when a later step fails, and has end-to-end
/// tests of its own.
const EXEMPT: [ActionKind; 3] = [ActionKind::Keep, ActionKind::Promote, ActionKind::Amend];

fn use_local_records(rig: &Rig) {
    std::fs::write(
        rig.root().join(".tidewatch.toml"),
        "records.backend = \"local-files\"",
    )
    .unwrap();
}

/// A capture that cannot be filed leaves a local record, by a task of its own. This takes that task
/// back out.
pub fn without_fallback(rig: &Rig, mut run: Run) -> Run {
    let ids = Vec::from_iter(
        run.tasks
            .iter()
            .map(|it| format!("{}:unsynced", it.order.id)),
    );
    for fallback in run
        .tasks
        .extract_if(.., |task| ids.contains(&task.order.id))
    {
        assert_eq!(fallback.status(), Status::Verified);
        assert!(
            rig.run(Request::Undo {
                run: Some(run.id),
                items: vec![fallback.order.id]
            })
            .is_verified()
        );
    }
    run
}

fn check_out_pull(rig: &Rig) {
    rig.git(&["switch", "--quiet", "feat/retry"]);
}

fn hold_a_run(rig: &Rig) {
    let mut server = rig.sandbox.server();
    let pull = server.world.ticket(39).unwrap();
    pull.fork = true;
    pull.held_runs =
        serde_json::from_value(json!([{ "workflow": "CI", "jobs": ["lint"] }])).unwrap();
}

fn close_on_github(rig: &Rig) {
    let mut server = rig.sandbox.server();
    server
        .world
        .ticket(52)
        .unwrap()
        .set_state("closed", Some("not_planned"), "mira");
}

fn lock_on_github(rig: &Rig) {
    let mut server = rig.sandbox.server();
    let issue = server.world.ticket(52).unwrap();
    issue.locked = true;
    issue.lock_reason = Some("spam".to_owned());
}

fn resolve_on_github(rig: &Rig) {
    rig.sandbox.server().world.ticket(45).unwrap().threads[1].resolved = true;
}

pub fn all() -> Vec<Scenario> {
    let checked = |kind: ActionKind| {
        let uses = uses_of(kind);
        assert!(
            !uses.is_empty() || EXEMPT.contains(&kind),
            "{kind} has no scenario"
        );
        assert!(
            uses.iter()
                .all(|scenario| scenario.action["type"] == kind.to_string())
        );
        uses
    };
    ActionKind::iter().flat_map(checked).collect()
}

impl Scenario {
    /// The order, resting on the world as the scenario's setup leaves it.
    pub fn order(&self, rig: &Rig, items: &[Item]) -> Order {
        let mut order = Rig::order(items, self.item, self.action.clone());
        match (&mut order.action, rig.ticket(45)) {
            (Action::Review { head, .. }, pull) => head.clone_from(&pull.commits[1].sha),
            (Action::Classify { comment, .. }, pull) => {
                *comment = format!("IC_{}", pull.threads[0].comments[0].id)
            }
            (
                Action::UpdateBranch { head }
                | Action::ApproveRuns { head }
                | Action::Merge { head, .. }
                | Action::AutoMerge { head, .. },
                _,
            ) => rig.ticket(39).head_sha().clone_into(head),
            (Action::Hide { comment, .. }, _) => {
                *comment = CommentRef::Id(rig.ticket(42).comments[0].id)
            }
            _ => {}
        }
        (self.setup)(rig);
        if !matches!(
            order.action,
            Action::Unresolve | Action::Reopen { .. } | Action::Ready
        ) {
            return order;
        }
        // The setup has changed the subject, so its basis is taken from a fresh read.
        let engine = rig.engine();
        rig.runtime
            .block_on(engine.sync(&[Scope::Threads, Scope::Issues], &|_| ()))
            .unwrap();
        Order {
            basis: Basis::of(&order.subject.target, &engine.snapshot(&[]).unwrap()),
            ..order
        }
    }
}
