//! Combines a model's reading of an issue or a pull request with the step that the rules give.

use crate::domain::action::Action;
use crate::domain::item::{Evidence, Finding, NextStep, Proposer, Urgency};
use crate::domain::reading::Advice;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::Turn;
use crate::domain::ticket::{Permission, Ticket};

/// Two steps agree if they have the same effect on the people in the conversation.
#[derive(PartialEq)]
enum EffectOnPeople {
    Closes,
    Speaks,
    Neither,
}

impl EffectOnPeople {
    fn of(action: &Action) -> Self {
        if action.ends_subject() {
            Self::Closes
        } else if action.posts() {
            Self::Speaks
        } else {
            Self::Neither
        }
    }
}

/// Returns who owes the next move. A sure reading overrides the rules, except where they say that
/// the wait is for a pull request or for checks, since that is a fact.
pub fn turn(by_rules: Turn, ticket: &Ticket, snapshot: &Snapshot) -> Turn {
    let reading = snapshot.reading(&crate::domain::item::Target::of_ticket(ticket));
    match reading
        .filter(|it| it.is_sure())
        .and_then(|it| it.of_ticket())
    {
        Some(read) if !matches!(by_rules, Turn::Pull | Turn::Checks) => read.turn,
        _ => by_rules,
    }
}

/// Whether someone has already done what the step would do. This needs checking because a new label
/// or review request does not make a reading lapse.
fn is_done(action: &Action, ticket: &Ticket) -> bool {
    match (action, &ticket.pull) {
        (Action::Label { add, .. }, _) => add.iter().all(|it| ticket.has_label(it)),
        (Action::RequestReview { add, .. }, Some(pull)) => {
            add.iter().all(|it| pull.requested.contains(it))
        }
        _ => false,
    }
}

fn lack_of_rights(action: &Action, ticket: &Ticket, snapshot: &Snapshot) -> Option<String> {
    let is_anyones = matches!(action, Action::Comment { .. }) || ticket.author.is_viewer;
    if snapshot.repository.as_ref().is_some_and(|it| it.archived) {
        Some("the repository is archived".to_owned())
    } else if !is_anyones && !snapshot.may(Permission::Triage) {
        Some("it takes triage access".to_owned())
    } else {
        None
    }
}

/// Returns the rules' finding, with the reading's step if the rules have none.
///
/// `is_fact` says that the rules' step rests on facts. `obstacle` returns a fact that speaks
/// against a step, if there is one.
pub fn joined(
    finding: Finding,
    is_fact: bool,
    obstacle: impl Fn(NextStep, &Action) -> Option<String>,
    snapshot: &Snapshot,
) -> Finding {
    let reading = snapshot.reading(finding.target());
    let Some(((reading, read), ticket)) = reading
        .and_then(|it| Some((it, it.of_ticket()?)))
        .zip(snapshot.ticket_of(finding.target()))
    else {
        return finding;
    };
    let finding = finding.with_reading(reading);
    let of_rules = finding.action().clone();
    let stands = is_fact
        || finding.so_far().batch
        || finding
            .so_far()
            .details
            .step
            .is_some_and(NextStep::rests_on_facts)
            && !of_rules.is_keep()
        || !reading.is_sure();
    let differ = |finding: Finding| {
        let urgency = finding.so_far().urgency.max(Urgency::Low);
        finding
            .withdraw("", "the model reads it otherwise")
            .flag("rules and model differ", urgency)
            .alternative(Proposer::Rules, of_rules.clone())
            .by_model(true)
    };
    let (step, action) = match &read.advice {
        Advice::Step(step, action) if !is_done(action, ticket) => (*step, Action::clone(action)),
        Advice::NothingToDo if stands => return finding,
        Advice::NothingToDo if of_rules.is_keep() && read.turn != Turn::Maintainer => {
            let urgency = finding.so_far().urgency;
            return finding.flag("nothing to do", urgency).by_model(true);
        }
        Advice::NothingToDo
            if !of_rules.is_keep() && EffectOnPeople::of(&of_rules) != EffectOnPeople::Neither =>
        {
            return differ(finding);
        }
        _ => return finding,
    };
    if let Some(why) = obstacle(step, &action).or(lack_of_rights(&action, ticket, snapshot)) {
        let text = format!("Not pre-filled (the model's {}): {why}", action.summary());
        return finding.evidence([Evidence::new(text)]);
    }
    let is_agreed = EffectOnPeople::of(&of_rules) == EffectOnPeople::of(&action);
    if of_rules.is_keep() && reading.is_sure() {
        finding.taken_from(reading, action).step(step)
    } else if stands || is_agreed {
        finding.alternative(Proposer::Model, action)
    } else {
        differ(finding).alternative(Proposer::Model, action)
    }
}
