//! The actions that the operator can choose in place of a recommendation.

use strum::IntoEnumIterator;

use super::{NextPicker, Offer, Pick};
use crate::conventions::records::{Record, Stage};
use crate::conventions::{planning, routing};
use crate::domain::action::{Action, ActionKind, Deferral};
use crate::domain::item::Proposer;
use crate::domain::item::{Item, Kind, Pane, Route, Subject, Target};
use crate::domain::settings::SavedReply;
use crate::domain::snapshot::{Class, Snapshot};
use crate::domain::ticket::{CloseReason, PLANNING_FILES, Permission, RequestKind, State, Ticket};
use crate::text::{inert, one_line, quote};

/// Names and texts of the usual reasons to close an outsider's pull request. Saved replies add the
/// project's own.
const DECLINES: [(&str, &str); 3] = [
    (
        "discuss it first",
        "Thank you. A change like this needs to be agreed in an issue first, so I am closing this \
         for now.",
    ),
    (
        "template not filled in",
        "Thank you. We can review this only with the pull request template filled in. Please open \
         it again once it is.",
    ),
    (
        "not wanted",
        "Thank you for your time. This is not a change that we want to maintain, so I am closing \
         it.",
    ),
];

/// The actions that suit every one of the items.
pub fn actions(chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    if chosen.is_empty() {
        return Vec::new();
    }
    let suits_all = |kind: &ActionKind| {
        chosen.iter().all(|(item, snapshot)| {
            kind.suits(&item.subject.target)
                && is_in_use(*kind, item, snapshot)
                && is_within_rights(*kind, item, snapshot)
        })
    };
    let mut offers: Vec<Offer> = ActionKind::iter()
        .filter(suits_all)
        .flat_map(|kind| offers_of(kind, chosen))
        .collect();
    if let [(item, snapshot)] = chosen {
        offers.sort_by_cached_key(|offer| super::suiting::rank(offer, item, snapshot));
        offers.splice(0..0, item.alternatives.iter().filter_map(alternative));
    }
    offers
}

/// Offers a step that was proposed but is not pre-filled. A step with a text opens in a dialog
/// first.
fn alternative((by, action): &(Proposer, Action)) -> Option<Offer> {
    let text = format!("{} ({by})", action.summary());
    match action {
        _ if action.own_words().is_some() => Some(Offer::compose(text, action.clone())),
        Action::Defer(_) => Some(Offer::compose(text, action.clone())),
        // The first offer is chosen with a single key, so it must not close anything or notify
        // anyone without a dialog. Only labels and types are approved directly.
        _ => action
            .only_labels()
            .then(|| Offer::approve(text, action.clone())),
    }
}

/// Whether the action applies here. Routes and records are one team's conventions, so they are not
/// offered in other repositories.
fn is_in_use(kind: ActionKind, item: &Item, snapshot: &Snapshot) -> bool {
    let is_open = snapshot
        .ticket_of(&item.subject.target)
        .is_none_or(Ticket::is_open);
    match kind {
        ActionKind::Route | ActionKind::RequestTriage => is_open && routing::is_enabled(snapshot),
        ActionKind::Absorb | ActionKind::Promote | ActionKind::Capture => {
            is_open
                && (snapshot.settings.uses_taxonomy()
                    || item.subject.target.number().is_none()
                    || item.pane == Pane::Threads)
        }
        ActionKind::Close | ActionKind::Defer => is_open,
        _ => true,
    }
}

fn offers_of(kind: ActionKind, chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    let (first, snapshot) = chosen[0];
    let is_single = chosen.len() == 1;
    let all = |test: fn(&Item) -> bool| chosen.iter().all(|(item, _)| test(item));
    let all_in_their_repo = |test: fn(&Target, &Snapshot) -> bool| {
        chosen
            .iter()
            .all(|(item, snapshot)| test(&item.subject.target, snapshot))
    };
    let all_tickets = |test: fn(&Ticket) -> bool| {
        chosen
            .iter()
            .all(|(item, snapshot)| snapshot.ticket_of(&item.subject.target).is_some_and(test))
    };
    let ask = |text, next| Offer::new(text, Pick::Ask(next));
    match kind {
        ActionKind::Keep => vec![Offer::approve("keep: change nothing", Action::Keep)],
        ActionKind::Route => Route::iter().map(route).collect(),
        ActionKind::RequestTriage if all_in_their_repo(is_from_outsider) => {
            vec![Offer::approve(
                "request triage: say that the opener is an outsider",
                Action::RequestTriage,
            )]
        }
        ActionKind::Label => vec![ask("label: add or remove labels", NextPicker::Labels)],
        ActionKind::SetType => issue_types(snapshot),
        ActionKind::Assign => vec![ask("assign or unassign", NextPicker::Assignee)],
        ActionKind::Milestone => vec![ask("milestone", NextPicker::Milestone)],
        ActionKind::Comment => {
            let mut offers = vec![Offer::compose("comment", Action::comment(""))];
            offers.extend(replies(chosen));
            offers
        }
        ActionKind::Close if all(is_issue) => vec![
            close("close as not planned", CloseReason::NotPlanned),
            close("close as completed", CloseReason::Completed),
            ask("close as a duplicate", NextPicker::Original),
            quiet_close(
                "close as not planned, with no comment",
                CloseReason::NotPlanned,
            ),
            quiet_close(
                "close as completed, with no comment",
                CloseReason::Completed,
            ),
        ],
        ActionKind::Close => {
            let mut offers = super::pulls::closes_for_a_rival(chosen);
            offers.push(close("close", CloseReason::NotPlanned));
            offers.push(quiet_close(
                "close with no comment",
                CloseReason::NotPlanned,
            ));
            if all(|it| {
                it.pull_status()
                    .is_some_and(|it| it.background.record.is_some())
            }) {
                offers.extend(DECLINES.map(|(name, text)| {
                    Offer::compose(
                        format!("decline: {name}"),
                        Action::close(text.to_owned(), CloseReason::NotPlanned),
                    )
                }));
            }
            offers
        }
        ActionKind::Spam if all_tickets(Ticket::is_open) => vec![Offer::approve(
            "spam: close and lock, with no comment",
            Action::Spam,
        )],
        ActionKind::Reopen if all_tickets(|it| matches!(it.state, State::Closed(_))) => vec![
            Offer::approve("reopen", Action::Reopen { comment: None }),
            Offer::compose(
                "reopen, with a comment",
                Action::Reopen {
                    comment: Some(String::new()),
                },
            ),
        ],
        ActionKind::Retitle if is_single => vec![Offer::compose(
            "retitle",
            Action::Retitle {
                title: first.subject.title.to_string(),
            },
        )],
        ActionKind::Lock if all_tickets(|it| !it.locked) => {
            vec![ask("lock the conversation", NextPicker::LockReason)]
        }
        ActionKind::Unlock if all_tickets(|it| it.locked) => vec![Offer::approve(
            "unlock the conversation",
            Action::Unlock { reason: None },
        )],
        ActionKind::Hide
            if is_single
                && all_tickets(|it| it.comments.iter().any(|comment| !comment.is_hidden)) =>
        {
            vec![ask("hide a comment", NextPicker::Comment)]
        }
        ActionKind::RequestReview
        | ActionKind::Draft
        | ActionKind::Ready
        | ActionKind::Retarget
        | ActionKind::Rerun
        | ActionKind::ApproveRuns
        | ActionKind::UpdateBranch
        | ActionKind::Merge
        | ActionKind::AutoMerge => super::pulls::offers_of(kind, chosen),
        ActionKind::Reply => vec![
            reply("reply", false),
            ask("explain a policy", NextPicker::Policy),
        ],
        ActionKind::Unresolve if all(is_resolved) => {
            vec![Offer::approve("reopen", Action::Unresolve)]
        }
        ActionKind::Resolve if all(is_resolved) => Vec::new(),
        ActionKind::Resolve => {
            let mut offers = Vec::new();
            if all(Item::is_addressed) {
                offers.push(Offer::approve(
                    "resolve, citing the commit",
                    Action::resolve(false),
                ));
            }
            offers.push(reply("resolve, with your reason", true));
            offers.push(ask(
                "resolve: fixed in a commit that you pick",
                NextPicker::Commit,
            ));
            offers.push(Offer::approve(
                "resolve quietly, with no reply",
                Action::resolve(true),
            ));
            offers
        }
        ActionKind::Queue => {
            let follow_up = |text, kind| Offer::approve(text, Action::Queue { kind });
            let mut offers = Vec::new();
            if all(has_request_kind) {
                offers.push(follow_up("queue a follow-up", None));
            }
            offers.push(follow_up("queue as a bug", Some(RequestKind::Bug)));
            offers.push(follow_up("queue as a feature", Some(RequestKind::Feature)));
            offers
        }
        ActionKind::Suggestion if all_in_their_repo(has_suggestion) => {
            vec![Offer::approve(
                "apply the suggestion to the checked-out branch",
                Action::Suggestion,
            )]
        }
        ActionKind::Delete if all(can_be_deleted) => {
            let text = Action::delete().summary_on(&first.subject.target);
            vec![Offer::approve(text, Action::delete())]
        }
        ActionKind::Defer => {
            vec![Offer::compose(
                "defer until a date, a change or an event",
                Action::Defer(Deferral::default()),
            )]
        }
        ActionKind::Unpark if chosen.iter().all(|(item, _)| is_parked(item, snapshot)) => {
            vec![Offer::approve(
                "unpark: back to the backlog",
                Action::Unpark { comment: None },
            )]
        }
        ActionKind::Absorb if is_single => {
            vec![ask("absorb into another record", NextPicker::Absorber)]
        }
        ActionKind::Promote => vec![Offer::approve(
            "promote: suggest shaping it",
            Action::Promote,
        )],
        ActionKind::Sync if snapshot.has_github => {
            vec![Offer::approve("sync to GitHub as an issue", Action::Sync)]
        }
        ActionKind::Capture if is_single => {
            vec![Offer::compose(
                "capture as a new backlog record",
                capture(first, snapshot),
            )]
        }
        ActionKind::Classify if is_single && first.kind == Kind::Planning => classes(first),
        ActionKind::Amend if is_single && first.kind == Kind::Planning => {
            amendments(first, snapshot)
        }
        ActionKind::MarkSpecified => {
            vec![Offer::approve("mark as specified", Action::MarkSpecified)]
        }
        ActionKind::AddRule if is_single => {
            let text = first.details.rule().unwrap_or_default().to_owned();
            vec![Offer::compose(
                "add a rule to CLAUDE.md",
                Action::AddRule { text },
            )]
        }
        // A registry fix is only ever the one that the scan worked out.
        ActionKind::FixRegistry | ActionKind::Review => Vec::new(),
        ActionKind::Unresolve
        | ActionKind::Reopen
        | ActionKind::Retitle
        | ActionKind::Lock
        | ActionKind::Unlock
        | ActionKind::Hide
        | ActionKind::Spam
        | ActionKind::Several
        | ActionKind::Suggestion
        | ActionKind::RequestTriage
        | ActionKind::Delete
        | ActionKind::Unpark
        | ActionKind::Absorb
        | ActionKind::Sync
        | ActionKind::Capture
        | ActionKind::Classify
        | ActionKind::Amend
        | ActionKind::AddRule => Vec::new(),
    }
}

fn is_issue(item: &Item) -> bool {
    matches!(item.subject.target, Target::Issue { .. })
}

fn is_resolved(item: &Item) -> bool {
    item.kind == Kind::Resolved
}

fn is_from_outsider(target: &Target, snapshot: &Snapshot) -> bool {
    snapshot
        .ticket_of(target)
        .is_some_and(|ticket| !snapshot.trusts(&ticket.author))
}

/// Whether the operator's rights allow the action. With only read access, they can comment on
/// someone else's issue or pull request, but not change it.
fn is_within_rights(kind: ActionKind, item: &Item, snapshot: &Snapshot) -> bool {
    let target = &item.subject.target;
    let is_anothers = matches!(target, Target::Issue { .. } | Target::Pull { .. })
        && snapshot
            .ticket_of(target)
            .is_some_and(|it| !it.author.is_viewer);
    !is_anothers
        || snapshot.may(Permission::Triage)
        || matches!(kind, ActionKind::Keep | ActionKind::Comment)
}

fn has_suggestion(target: &Target, snapshot: &Snapshot) -> bool {
    snapshot
        .thread_of(target)
        .is_some_and(|thread| thread.suggestion().is_some())
}

fn is_parked(item: &Item, snapshot: &Snapshot) -> bool {
    Record::of(&item.subject.target, snapshot)
        .is_some_and(|record| record.facets.stage() == Stage::Parked)
}

/// Whether the scan could tell a bug from a feature.
fn has_request_kind(item: &Item) -> bool {
    item.details
        .thread()
        .is_some_and(|thread| thread.request.is_some())
}

/// Whether deleting is offered. An issue is closed rather than deleted, and some subjects may not
/// be removed.
fn can_be_deleted(item: &Item) -> bool {
    item.subject.target.number().is_none()
        && item.kind != Kind::Registry
        && item.details.is_removable()
}

/// Returns the id of the comment that a planning item is about.
fn comment_id(item: &Item) -> String {
    let facts = item.details.planning();
    facts
        .map(|facts| facts.comment_id.clone())
        .unwrap_or_default()
}

fn route(route: Route) -> Offer {
    let text = format!("route {route}: {}", route.meaning().to_lowercase());
    Offer::approve(text, Action::route(route))
}

fn close(text: &str, reason: CloseReason) -> Offer {
    Offer::compose(text, Action::close(String::new(), reason))
}

fn reply(text: &str, resolve: bool) -> Offer {
    Offer::compose(
        text,
        Action::Reply {
            body: String::new(),
            resolve,
        },
    )
}

fn issue_types(snapshot: &Snapshot) -> Vec<Offer> {
    let roles = crate::learn::Roles::of(snapshot);
    if !roles.native {
        return Vec::new();
    }
    let names = roles.kinds.into_iter();
    names
        .map(|name| Offer::approve(format!("type {name}"), Action::SetType { name }))
        .collect()
}

fn quiet_close(text: &str, reason: CloseReason) -> Offer {
    Offer::approve(
        text,
        Action::Close {
            comment: String::new(),
            quiet: true,
            reason,
            of: None,
        },
    )
}

/// Offers the saved replies and the contact links. For a single issue, it also offers what
/// maintainers answered on similar ones.
pub fn replies(chosen: &[(&Item, &Snapshot)]) -> Vec<Offer> {
    let (first, snapshot) = chosen[0];
    let are_open = chosen.iter().all(|(item, snapshot)| {
        snapshot
            .ticket_of(&item.subject.target)
            .is_some_and(Ticket::is_open)
    });
    let saved = snapshot
        .settings
        .issues
        .replies
        .iter()
        .chain(snapshot.more_replies.iter());
    let mut offers = Vec::from_iter(
        saved
            .filter(|it| it.close.is_none() || are_open)
            .map(saved_reply),
    );
    if let Some(issue) = snapshot
        .ticket_of(&first.subject.target)
        .filter(|_| chosen.len() == 1)
    {
        offers.extend(super::precedents::offers(issue, snapshot));
    }
    offers
}

fn saved_reply(SavedReply { name, body, close }: &SavedReply) -> Offer {
    let comment = body.0.trim().to_owned();
    match *close {
        Some(reason) => Offer::new(
            format!("reply and close: {name}"),
            Pick::SavedReply(Action::Close {
                quiet: false,
                comment,
                reason,
                of: None,
            }),
        ),
        None => Offer::new(
            format!("reply: {name}"),
            Pick::SavedReply(Action::comment(comment)),
        ),
    }
}

fn capture(item: &Item, snapshot: &Snapshot) -> Action {
    let Subject { target, title, .. } = &item.subject;
    Action::Capture {
        title: format!("Follow up on {}: {}", target.name(), one_line(title)),
        body: match snapshot.thread_of(target) {
            Some(thread) => quote(&thread.opening().body),
            None => inert(&item.reason),
        },
    }
}

fn classes(item: &Item) -> Vec<Offer> {
    let mut offers = Vec::new();
    for class in Class::iter().filter(|class| *class != Class::Amended) {
        let action = Action::Classify {
            comment: comment_id(item),
            class,
        };
        offers.push(Offer::approve(format!("class: {class}"), action));
    }
    offers
}

fn amendments(item: &Item, snapshot: &Snapshot) -> Vec<Offer> {
    let ticket = snapshot.ticket_of(&item.subject.target);
    let Some(pull) = ticket.and_then(|ticket| ticket.pull.as_deref()) else {
        return Vec::new();
    };
    let mut offers = Vec::new();
    for folder in planning::folders(pull) {
        for name in PLANNING_FILES {
            let file = format!("{folder}/{name}");
            let text = format!("amend {file}");
            offers.push(Offer::compose(
                text,
                Action::Amend {
                    comment: comment_id(item),
                    file,
                    edit: None,
                },
            ));
        }
    }
    offers
}
