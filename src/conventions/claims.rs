//! Claims that agents hold on issues, and what their runs left behind.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::domain::action::Action;
use crate::domain::item::{Case, Evidence, Facts, Finding, Item, Kind, Target, Urgency};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::text::regex;

pub const PIPELINES: &str = ".claude-tweaks/pipelines/";
const IN_PROGRESS: &str = "bot:in-progress";
const USUAL_TTL_HOURS: f64 = 72.0;

pub fn is_run_file(path: &str) -> bool {
    path.starts_with(PIPELINES)
        && regex!(r"/work/[^/]+-spec\.md$|-standalone/(run-state\.json|decisions\.md)$")
            .is_match(path)
}

#[derive(Debug, PartialEq)]
pub enum ClaimState {
    Live {
        until: Timestamp,
    },
    /// The claim can be released. `reason` is posted with the release, and `why` is shown to the
    /// operator.
    Releasable {
        reason: &'static str,
        why: String,
    },
    Unreadable(String),
}

pub struct Claim {
    pub run_id: String,
    pub state: ClaimState,
}

/// Works out the state of an issue's claim by replaying its trusted comments.
pub fn claim_on(issue: &Ticket, snapshot: &Snapshot) -> Claim {
    let mut claim = Claim {
        run_id: "unknown".to_owned(),
        state: ClaimState::Unreadable(format!(
            "#{} has no claim comment from a trusted author",
            issue.number
        )),
    };
    for comment in super::routing::trusted_comments(issue, snapshot) {
        for marker in markers::read_claims(&crate::text::without_quotes(&comment.body)) {
            let fields: Value = serde_json::from_str(marker.json).unwrap_or_default();
            claim.run_id = fields["runId"].as_str().map_or(claim.run_id, str::to_owned);
            claim.state = match (marker.is_release, expiry(&fields)) {
                (true, _) => ClaimState::Releasable {
                    reason: "swept: stale claim",
                    why: "The claim was released, but its ref remains.".to_owned(),
                },
                (false, None) => ClaimState::Unreadable(format!(
                    "the claim in {} has no readable claimedAt and ttlHours",
                    issue.url_of(comment)
                )),
                (false, Some(until)) if until > snapshot.now => ClaimState::Live { until },
                (false, Some(until)) => ClaimState::Releasable {
                    reason: "swept: stale claim",
                    why: format!("The claim ran out at {until}."),
                },
            };
        }
    }
    if !issue.is_open() {
        claim.state = ClaimState::Releasable {
            reason: "swept: issue closed",
            why: "The issue is closed.".to_owned(),
        };
    }
    claim
}

fn expiry(fields: &Value) -> Option<Timestamp> {
    let hours = fields
        .get("ttlHours")
        .map_or(Some(USUAL_TTL_HOURS), |hours| {
            hours.as_f64().or_else(|| hours.as_str()?.parse().ok())
        })?;
    fields["claimedAt"]
        .as_str()?
        .parse::<Timestamp>()
        .ok()?
        .checked_add(SignedDuration::try_from_secs_f64(hours * 3600.0).ok()?)
        .ok()
}

fn claim_refs(snapshot: &Snapshot) -> impl Iterator<Item = (Target, u64)> {
    snapshot
        .refs
        .iter()
        .flat_map(|refs| refs.keys())
        .map(|name| Target::Ref { name: name.clone() })
        .filter_map(|target| target.claimed_issue().map(|number| (target, number)))
}

/// Returns the issues whose claim is live, or may be because it cannot be read.
pub fn live_issues(snapshot: &Snapshot) -> impl Iterator<Item = u64> {
    let may_be_live = |issue: &Ticket| {
        !matches!(
            claim_on(issue, snapshot).state,
            ClaimState::Releasable { .. }
        )
    };
    claim_refs(snapshot)
        .map(|(_, number)| number)
        .filter(move |number| snapshot.ticket(*number).is_none_or(may_be_live))
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let live: Vec<u64> = live_issues(snapshot).collect();
    let refs = claim_refs(snapshot).map(|(target, number)| {
        let Some(issue) = snapshot.ticket(number) else {
            return Finding::new(
                Kind::Claim,
                target,
                "Claim",
                format!("There is no issue #{number}."),
            )
            .flag("manual review", Urgency::Info);
        };
        let claim = claim_on(issue, snapshot);
        let row = |reason| {
            Finding::new(Kind::Claim, target, &issue.title, reason)
                .within(issue, issue.url.clone())
                .evidence([Evidence::new(format!("Run {}", claim.run_id))])
        };
        match claim.state {
            ClaimState::Live { until } => row(format!("The claim is live until {until}."))
                .facts(Facts::Leftover { removable: false })
                .flag("live", Urgency::None),
            ClaimState::Releasable { why, .. } => {
                row(why).recommend(Action::delete(), Urgency::Low)
            }
            ClaimState::Unreadable(why) => row(format!("It needs a manual review: {why}."))
                .flag("manual review", Urgency::Info),
        }
    });
    let has_claim_comment = |issue: &Ticket| {
        issue.comments.iter().any(|comment| {
            snapshot.trusts(&comment.author) && comment.body.contains(markers::CLAIM)
        })
    };
    let in_use = snapshot
        .refs
        .as_ref()
        .is_some_and(|refs| !refs.is_empty() || snapshot.open_issues().any(has_claim_comment));
    let is_unclaimed = |issue: &&Ticket| {
        !live.contains(&issue.number)
            && !matches!(claim_on(issue, snapshot).state, ClaimState::Live { .. })
    };
    let orphans = snapshot
        .open_issues()
        .filter(|issue| in_use && issue.has_label(IN_PROGRESS))
        .filter(is_unclaimed)
        .map(|issue| {
            Finding::on_ticket(
                Kind::Claim,
                issue,
                format!("It is labelled {IN_PROGRESS}, but no claim on it is live."),
            )
            .case(Case::OrphanedLabel)
            .recommend(Action::remove_label(IN_PROGRESS), Urgency::Low)
        });
    refs.chain(orphans)
        .chain(lost_parkings(&live, snapshot))
        .chain(silent_runs(snapshot))
        .map(|finding| finding.finish(snapshot))
        .collect()
}

fn lost_parkings(claimed: &[u64], snapshot: &Snapshot) -> Vec<Finding> {
    let shaped = snapshot
        .files_in(PIPELINES)
        .filter(|(path, _)| snapshot.refs.is_some() && path.ends_with("-spec.md"))
        .filter_map(|(path, content)| {
            let text = content.readable().ok().filter(|text| {
                regex!(r"(?im)^\s*parked-at-shaping\s*:\s*true\s*$").is_match(text)
            })?;
            Some((
                regex!(r#"(?im)^\s*record\s*:\s*["'#]*(\d+)"#).captures(&text)?[1]
                    .parse::<u64>()
                    .ok()?,
                path,
            ))
        });
    let pulls = super::pulls_by_record(snapshot);
    let finding = |(number, path): (u64, &String)| {
        let issue = snapshot.ticket(number).filter(|issue| {
            issue.is_open() && issue.pull.is_none() && !issue.has_label("parked")
        })?;
        // The `ready` label is removed, because a record is never both ready and parked.
        let action = Action::Label {
            add: vec!["parked".to_owned()],
            remove: Vec::from_iter(issue.has_label("ready").then(|| "ready".to_owned())),
        };
        let finding = Finding::on_ticket(
            Kind::Claim,
            issue,
            "It was parked when a run took it up, and that run is over.",
        )
        .case(Case::LostParking);
        (!claimed.contains(&number) && !pulls.contains_key(&number)).then(|| {
            finding
                .evidence([Evidence::new(path)])
                .recommend(action, Urgency::Low)
        })
    };
    shaped
        .collect::<std::collections::BTreeMap<_, _>>()
        .into_iter()
        .filter_map(finding)
        .collect()
}

fn silent_runs(snapshot: &Snapshot) -> impl Iterator<Item = Finding> {
    snapshot.files_in(PIPELINES).filter_map(|(path, content)| {
        let run = path.strip_suffix("/run-state.json")?;
        let is_clean =
            serde_json::from_str::<Value>(&content.readable().ok()?).ok()?["status"] == "clean";
        let log = snapshot
            .file(&format!("{run}/decisions.md"))?
            .readable()
            .ok()?;
        let reason = "The run says that it ended clean, but its log of decisions is empty.";
        (is_clean && log.trim().is_empty()).then(|| {
            Finding::new(
                Kind::Claim,
                Target::File { path: path.clone() },
                run,
                reason,
            )
            .facts(Facts::Leftover { removable: false })
            .flag("empty log", Urgency::Info)
        })
    })
}
