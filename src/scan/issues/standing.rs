//! The one item that every open issue has: where it stands, with the next step if no other item carries it.

use super::turn::urgency_since;
use crate::learn::{Family, empty_fields};
use crate::model::{
    Action, CloseReason, Comment, Confidence, Evidence, Facts, Finding, IssueState, IssueStatus,
    Item, Kind, ReviewDecision, Snapshot, Ticket, Turn, Urgency,
};
use crate::prose::{Prose, Topic};
use crate::status::Statuses;
use crate::status::issue::remark;
use crate::text::{elapsed_days, inert, span};

pub fn finding(
    issue: &Ticket,
    status: &IssueStatus,
    family: Option<Family>,
    statuses: &Statuses,
) -> Finding {
    let snapshot = statuses.snapshot;
    let row = |reason: String| Finding::on_ticket(Kind::Status, issue, reason);
    let reporter = issue.author.name();
    let ago = |at| elapsed_days(snapshot.days_since(at)) + " ago";
    let finding = match &status.state {
        IssueState::Fixed(fixed) => row(format!("{} says that it is fixed.", fixed.remark.by))
            .flag("fixed", Urgency::Medium),
        IssueState::Withdrawn(said) => {
            let comment = snapshot
                .settings
                .issues
                .withdrawn_text
                .fill(issue, snapshot);
            row(format!("{reporter} says that it is settled."))
                .evidence([said.evidence.clone()])
                .propose(
                    Action::close(comment, CloseReason::Completed),
                    Urgency::High,
                )
        }
        IssueState::FixOpen
            if status.pulls.is_empty()
                && let Some(fix) = &status.unlanded_fix =>
        {
            let branch = fix.waits_on.as_deref().unwrap_or_default();
            row(format!(
                "Its fix is merged into {branch}, which has not reached the default branch."
            ))
            .evidence([fix.remark.evidence.clone()])
            .flag(&format!("fix on {branch}"), Urgency::None)
        }
        IssueState::FixOpen => with_open_fix(issue, status, snapshot),
        IssueState::NeedsReply(None) => unanswered(issue, family, snapshot),
        IssueState::NeedsReply(Some(call)) => {
            row(format!("{} called on you {}.", call.by, ago(call.at)))
                .evidence([call.evidence.clone()])
                .flag(
                    &format!("{} asks you", call.by),
                    urgency_since(call.at, snapshot),
                )
        }
        IssueState::Answered(answer) => row(format!("The reply came {}.", ago(answer.at)))
            .evidence([answer.evidence.clone()])
            .flag(
                &format!("{} replied", answer.by),
                urgency_since(answer.at, snapshot),
            ),
        IssueState::Warned => row("It was warned, and has been silent since.".to_owned())
            .flag("warned", Urgency::None),
        IssueState::Waiting => {
            row(format!("It waits for {reporter}.")).flag("waiting on reporter", Urgency::None)
        }
        IssueState::Quiet => quiet(issue, status, family, statuses),
        IssueState::Active if is_news(issue, snapshot) => {
            row(format!("{reporter} opened it {}.", ago(issue.created_at)))
                .flag("new", Urgency::Low)
        }
        IssueState::Active if let Some(word) = reporters_news(issue, snapshot) => {
            row(format!("Its reporter wrote {}.", ago(word.created_at)))
                .evidence([remark(issue, word, Prose::of(&word.body).text()).evidence])
                .flag(&format!("{reporter} commented"), Urgency::Low)
        }
        IssueState::Active => {
            let kept = status
                .never_stale
                .as_ref()
                .map(|why| format!(" It never goes stale: {why}."));
            row(format!(
                "Last active {}.{}",
                ago(status.active_at),
                kept.unwrap_or_default()
            ))
            .flag("active", Urgency::None)
        }
    };
    let merged = snapshot
        .insight(issue.number)
        .into_iter()
        .flat_map(|it| &it.maybe_fixed_by);
    finding.facts(Facts::IssueStatus {
        state: status.state.name(),
        turn: status.state.turn(),
        pulls: status.pulls.clone(),
        maybe_fixed_by: merged.map(|pull| pull.number()).collect(),
    })
}

fn is_news(issue: &Ticket, snapshot: &Snapshot) -> bool {
    let has_seen_it = issue.author.is_viewer || issue.comments.iter().any(|it| it.author.is_viewer);
    issue.created_at > snapshot.sitting.news_since() && !has_seen_it && !issue.author.is_bot()
}

/// The reporter's word, if it is new and the last. It makes a quiet issue active, which must not hide it.
fn reporters_news<'a>(issue: &'a Ticket, snapshot: &Snapshot) -> Option<&'a Comment> {
    let word = issue.comments.iter().rfind(|it| it.is_a_persons_word())?;
    let prose = Prose::of(&word.body);
    let is_news = word.author.same_person(&issue.author)
        && !word.author.is_viewer
        && word.created_at > snapshot.sitting.news_since();
    let only_thanks = || prose.is_assent() && !prose.touches_on(Topic::Closing);
    (is_news && !only_thanks()).then_some(word)
}

/// The issue's other items were there first, and scripts know them, so they keep their steps and their say.
pub fn yield_to(others: &[Item], own: &mut Item) {
    let is_ended = others.iter().any(|item| item.action.ends_subject());
    if is_ended && !own.action.is_keep() {
        own.action = Action::Keep;
        own.recommended = None;
    }
    let is_spoken_for = others.iter().any(|item| item.urgency > Urgency::None);
    let calls_on_viewer = matches!(
        own.details.facts,
        Facts::IssueStatus {
            turn: Turn::Maintainer,
            ..
        }
    ) && others.iter().all(|item| item.kind != Kind::Waiting);
    if own.action.is_keep() && (is_ended || (is_spoken_for && !calls_on_viewer)) {
        own.urgency = Urgency::None;
    }
}

fn with_open_fix(issue: &Ticket, status: &IssueStatus, snapshot: &Snapshot) -> Finding {
    let pulls = status
        .pulls
        .iter()
        .filter_map(|number| snapshot.ticket(*number));
    let about = |ticket: &Ticket| {
        let standing = match &ticket.pull {
            Some(pull) if pull.draft => "a draft",
            Some(pull) if pull.conflicts == Some(true) => "in conflict",
            Some(pull) if pull.decision == Some(ReviewDecision::ChangesRequested) => {
                "changes requested"
            }
            Some(pull) if pull.decision == Some(ReviewDecision::Approved) => "approved",
            _ => "in review",
        };
        let idle = span(snapshot.now.as_second() - ticket.last_activity().at.as_second());
        let text = format!(
            "#{} {}, by {}: {standing}, last active {idle} ago",
            ticket.number,
            ticket.title,
            ticket.author.name()
        );
        Evidence::linked(text, &ticket.url)
    };
    let urgency = if is_news(issue, snapshot) {
        Urgency::Low
    } else {
        Urgency::None
    };
    Finding::on_ticket(
        Kind::Status,
        issue,
        "An open pull request says that it fixes it.",
    )
    .evidence(pulls.map(about))
    .flag(&format!("fix open: #{}", status.pulls[0]), urgency)
}

fn unanswered(issue: &Ticket, family: Option<Family>, snapshot: &Snapshot) -> Finding {
    let urgency = urgency_since(issue.created_at, snapshot);
    let row = |reason: String| Finding::on_ticket(Kind::Status, issue, reason);
    // The reporter may have given the rest in a comment.
    let has_said_more = issue
        .comments
        .iter()
        .any(|it| it.author.same_person(&issue.author));
    let empty = empty_fields(issue, family, &snapshot.templates);
    if empty.is_empty() || has_said_more || issue.author.login.is_none() {
        return row(format!(
            "No maintainer has answered {}.",
            issue.author.name()
        ))
        .flag("needs a reply", urgency);
    }
    let settings = &snapshot.settings.issues;
    let fields = Vec::from_iter(empty.iter().map(|field| format!("- {}", inert(field)))).join("\n");
    let ask = Action::comment(settings.form_text.fill_with(
        &[("fields", &fields)],
        issue,
        snapshot,
    ));
    let mut labels = snapshot.repository.iter().flat_map(|it| &it.labels);
    let label = labels
        .find(|it| settings.is_needs_info(&it.name))
        .map(|it| Action::add_label(&it.name));
    row(format!(
        "It leaves required fields of the form empty: {}.",
        empty.join(", ")
    ))
    .propose(Action::all_of([ask].into_iter().chain(label)), urgency)
}

fn quiet(
    issue: &Ticket,
    status: &IssueStatus,
    family: Option<Family>,
    statuses: &Statuses,
) -> Finding {
    let snapshot = statuses.snapshot;
    let terms = snapshot.settings.stale_terms(issue);
    let days = snapshot.days_since(status.active_at);
    let row = |more: &str| {
        let reason = format!(
            "Idle for {days} days; the limit is {}.{more}",
            terms.limit_days
        );
        Finding::on_ticket(Kind::Status, issue, reason).confidence(Confidence::Medium)
    };
    // There the backlog's own rules say what becomes of it.
    if snapshot.settings.has_backlog_rules() || issue.has_label("parked") {
        return row("").flag("quiet", Urgency::None);
    }
    let can_be_asked =
        issue.author.login.is_some() && !issue.author.is_bot() && !issue.author.is_viewer;
    match family {
        Some(Family::Bug) if can_be_asked && terms.issues.nudge_days >= 0 => {
            let body = terms.issues.quiet_text.fill(issue, snapshot);
            row(" It is a bug, which may be gone.")
                .propose(Action::Comment { body, nudge: true }, Urgency::Low)
        }
        Some(Family::Question) if was_answered(issue, statuses) => {
            let comment = terms.issues.answered_text.fill(issue, snapshot);
            row(" It is a question that a maintainer answered.")
                .propose(Action::close(comment, CloseReason::Completed), Urgency::Low)
                .unless_in_doubt(terms.doubt)
        }
        _ => row("").flag("quiet", Urgency::Info),
    }
}

/// An outsider asked, and a maintainer's answer is the last word but for thanks. A promise or a question is no answer.
fn was_answered(issue: &Ticket, statuses: &Statuses) -> bool {
    let last_word = issue
        .comments
        .iter()
        .rfind(|it| it.is_a_persons_word() && !Prose::of(&it.body).is_assent());
    !statuses.maintainers.include(&issue.author)
        && !issue
            .labels
            .iter()
            .any(|it| it.to_lowercase().contains("discussion"))
        && last_word.is_some_and(|it| {
            statuses.maintainers.include(&it.author) && !Prose::of(&it.body).is_open_ended()
        })
}

/// Its place in line for the backlog's helping: first what someone waits for, then bugs, by interest and then by recency.
pub fn worth_asking(
    issue: &Ticket,
    status: &IssueStatus,
    family: Option<Family>,
    snapshot: &Snapshot,
) -> i64 {
    let rank = match (&status.state, family) {
        (IssueState::NeedsReply(Some(_)), _) => 4,
        (IssueState::NeedsReply(None) | IssueState::Answered(_), Some(Family::Bug)) => 3,
        (IssueState::NeedsReply(None) | IssueState::Answered(_), _)
        | (IssueState::Quiet, Some(Family::Bug | Family::Question)) => 2,
        (IssueState::Quiet, _) => 1,
        _ => 0,
    };
    let interest = (issue.votes + issue.comments.len() as u64 + 1).ilog2();
    1_000_000 * rank + 365 * i64::from(interest) - snapshot.days_since(status.active_at)
}
