//! A route for every open issue: the trust gate, then what is already decided, then the rule table.

mod browser;
pub mod comment;
mod outline;
mod rules;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::domain::action::Action;
use crate::domain::item::{
    Confidence, Evidence, Facts, Finding, Ground, Item, Kind, Route, Urgency,
};
use crate::domain::markers;
use crate::domain::snapshot::{Opinion, Snapshot};
use crate::domain::ticket::{Comment, Event, Repository, Ticket, same_name};
use crate::status::Statuses;
use crate::text::{without_inline_code, without_quotes};
use comment::PostedRoute;
use outline::Outline;

use crate::domain::markers::ANNOUNCEMENT_START;

#[derive(Clone, Debug)]
pub struct Assessment {
    /// The route is `None` while the issue is held for a human.
    pub route: Option<Route>,
    pub ground: Ground,
    pub confidence: Confidence,
    /// The reason for the route, as Markdown that is safe to post.
    pub rationale: String,
    pub evidence: Vec<Evidence>,
    pub needs_browser: bool,
}

impl Assessment {
    fn new(
        route: impl Into<Option<Route>>,
        ground: Ground,
        confidence: Confidence,
        rationale: String,
    ) -> Self {
        Self {
            route: route.into(),
            ground,
            confidence,
            rationale,
            evidence: Vec::new(),
            needs_browser: false,
        }
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.ground, Ground::Cached | Ground::Override)
    }
}

pub fn is_enabled(snapshot: &Snapshot) -> bool {
    let has_labels = |repository: &Repository| {
        Route::labels().all(|name| {
            repository
                .label(name)
                .is_some_and(|label| !label.created_by_product())
        })
    };
    let follows_convention =
        || snapshot.has_pipeline_config || snapshot.repository.as_deref().is_some_and(has_labels);
    snapshot
        .settings
        .routing
        .enabled
        .unwrap_or_else(follows_convention)
}

fn labelled_routes(issue: &Ticket) -> Vec<Route> {
    Route::LABELLED
        .into_iter()
        .filter(|route| route.label().is_some_and(|label| issue.has_label(label)))
        .collect()
}

fn labels_match(issue: &Ticket, route: Route) -> bool {
    labelled_routes(issue) == Vec::from_iter(route.label().map(|_| route))
}

fn is_path_label(name: &str) -> bool {
    Route::labels().any(|label| same_name(label, name))
}

/// Returns the comments that rules may read, which are our own and those of trusted people.
pub(super) fn trusted_comments<'a>(
    issue: &'a Ticket,
    snapshot: &'a Snapshot,
) -> impl DoubleEndedIterator<Item = &'a Comment> {
    issue
        .comments
        .iter()
        .filter(|comment| snapshot.is_own_or_trusted(&comment.author))
}

pub fn is_announced(issue: &Ticket, snapshot: &Snapshot) -> bool {
    trusted_comments(issue, snapshot)
        .any(|comment| comment.body.trim_start().starts_with(ANNOUNCEMENT_START))
}

pub fn announcement(issue: &Ticket) -> String {
    let association = issue.author.association;
    format!("{ANNOUNCEMENT_START}{association}, no write access): surfacing for human triage.")
}

pub fn assess(issue: &Ticket, snapshot: &Snapshot) -> Assessment {
    let latest = PostedRoute::latest(issue, snapshot);
    if let Some(chosen) = latest
        .as_ref()
        .and_then(|latest| persons_choice(issue, latest))
    {
        return chosen;
    }
    if !snapshot.trusts(&issue.author) {
        let rationale = format!(
            "Held for a human: the opener, {}, is not known to have write access.",
            issue.author.name()
        );
        return Assessment::new(None, Ground::Held, Confidence::Low, rationale);
    }
    if let Some(fresh) = latest.filter(|latest| latest.is_fresh(issue, snapshot)) {
        let rationale = format!(
            "Already classified {}, and nothing has changed since.",
            fresh.route
        );
        let evidence = vec![Evidence::linked(
            format!(
                "Classification of {}",
                fresh.comment.created_at.strftime("%F")
            ),
            issue.url_of(fresh.comment),
        )];
        return Assessment {
            evidence,
            ..Assessment::new(fresh.route, Ground::Cached, fresh.confidence, rationale)
        };
    }
    let mut outline = Outline::of(issue, comment::discussion(issue, snapshot));
    let said = without_inline_code(&without_quotes(&issue.body));
    let hint = markers::read_route_hint(&said).and_then(Route::from_letter);
    let mut assessment = match markers::read_route(&said).and_then(Route::from_letter) {
        Some(route) => Assessment::new(
            route,
            Ground::Marker,
            Confidence::High,
            format!("The body's path marker says {route}."),
        ),
        None => by_labels(issue, &outline)
            .unwrap_or_else(|| with_opinion(issue, &mut outline, hint, snapshot)),
    };
    if let Some((hint, route)) = hint
        .zip(assessment.route)
        .filter(|(hint, route)| hint != route)
    {
        assessment.rationale += &format!(
            " It was hinted {hint}; classified {route}, as a hint yields to any stronger signal."
        );
    }
    assessment.needs_browser = assessment.route != Some(Route::A)
        && !issue.has_label("needs-browser")
        && browser::is_needed(&outline);
    assessment
}

fn persons_choice(issue: &Ticket, latest: &PostedRoute) -> Option<Assessment> {
    if labels_match(issue, latest.route) {
        let rationale = format!("The operator chose {}.", latest.route);
        return latest
            .by_operator
            .then(|| Assessment::new(latest.route, Ground::Override, Confidence::High, rationale));
    }
    // A change of ours in the comment's own second is not later: times are in whole seconds, and
    // tidewatch sets labels just before it comments.
    let is_later = |event: &Event| {
        event.at > latest.comment.created_at
            || (event.at == latest.comment.created_at && !event.actor.is_viewer)
    };
    let change = issue
        .events
        .iter()
        .rfind(|event| event.kind.label().is_some_and(is_path_label))?;
    (is_later(change) && !change.actor.is_app).then(|| {
        let route = labelled_routes(issue).first().copied().unwrap_or(Route::B);
        let rationale = format!(
            "{} changed the path label after it was classified {}.",
            change.actor.name(),
            latest.route
        );
        Assessment::new(route, Ground::Override, Confidence::High, rationale)
    })
}

fn by_labels(issue: &Ticket, outline: &Outline) -> Option<Assessment> {
    let routes = labelled_routes(issue);
    let names: Vec<_> = routes
        .iter()
        .filter_map(|route| route.label())
        .map(|label| format!("`{label}`"))
        .collect();
    let route = *routes.first()?;
    let name = &names[0];
    let (confidence, rationale) =
        match rules::first_match(outline).filter(|signal| signal.route != route) {
            _ if routes.len() > 1 => (
                Confidence::Low,
                format!(
                    "The labels {} conflict; {name} ranks first.",
                    names.join(" and ")
                ),
            ),
            Some(signal) => (
                Confidence::Low,
                format!(
                    "Labelled {name}, in conflict with the rules, which give {}: {}.",
                    signal.route, signal.why
                ),
            ),
            None => match rules::work_on_source(outline)
                .filter(|_| route == Route::A && rules::first_match(outline).is_none())
            {
                Some(conflict) => (
                    Confidence::Low,
                    format!("Labelled {name}, in conflict with what it asks: {conflict}."),
                ),
                None => (Confidence::High, format!("Labelled {name}.")),
            },
        };
    Some(Assessment::new(route, Ground::Label, confidence, rationale))
}

/// Returns the key of a model's opinion on the issue, and the text that the model may read.
pub fn model_input(issue: &Ticket, snapshot: &Snapshot) -> (String, String) {
    let comments = comment::discussion(issue, snapshot)
        .map(|comment| format!("\n\nComment:\n{}", comment.body));
    let text = format!(
        "{}\n\n{}{}",
        issue.title,
        issue.body,
        comments.collect::<String>()
    );
    (crate::text::digest(["route", &text]), text)
}

fn with_opinion(
    issue: &Ticket,
    outline: &mut Outline,
    hint: Option<Route>,
    snapshot: &Snapshot,
) -> Assessment {
    let plain = by_rules(outline, hint);
    let opinions = &snapshot.opinions.by_key;
    let opinion = (!opinions.is_empty())
        .then(|| opinions.get(&model_input(issue, snapshot).0))
        .flatten();
    let Some(Opinion::Route { uncertain, size }) = opinion else {
        return plain;
    };
    outline.doubt = uncertain
        .as_ref()
        .map(|words| crate::text::code(words).replace('`', ""));
    outline.estimate = *size;
    Some(by_rules(outline, hint))
        .filter(|advised| advised.rationale != plain.rationale)
        .map_or(plain, |advised| Assessment {
            ground: Ground::Model,
            ..advised
        })
}

fn by_rules(outline: &Outline, hint: Option<Route>) -> Assessment {
    let signal = rules::first_match(outline)
        .filter(|signal| hint.is_none() || signal.row < rules::CROSS_CUTTING_ROW);
    let (route, confidence, why) = match (&signal, hint) {
        (Some(signal), _) if signal.row == rules::CROSS_CUTTING_ROW => {
            (signal.route, Confidence::Low, signal.why.clone())
        }
        (Some(signal), _) => (signal.route, Confidence::Medium, signal.why.clone()),
        (None, Some(hint)) => (
            hint,
            Confidence::Medium,
            format!("the body hints at {hint} and no stronger signal applies"),
        ),
        (None, None) => (
            Route::B,
            Confidence::Medium,
            "no signal points to another route".to_owned(),
        ),
    };
    let veto = if route == Route::A {
        None
    } else {
        rules::veto(outline)
    };
    let vetoed = veto
        .as_ref()
        .map(|word| {
            format!(" The word `{word}` signals high uncertainty, which rules out a quick fix.")
        })
        .unwrap_or_default();
    let mut assessment = Assessment::new(
        route,
        Ground::Rules,
        confidence,
        format!("{}: {why}.{vetoed}", route.meaning()),
    );
    let row = signal
        .as_ref()
        .map_or(rules::DEFAULT_ROW, |signal| signal.row);
    let quoted = signal
        .and_then(|signal| signal.quote)
        .map(|quote| format!(": \"{}\"", crate::text::fit(&quote, 160)));
    assessment.evidence.push(Evidence::new(format!(
        "Rule {row}{}",
        quoted.unwrap_or_default()
    )));
    assessment
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let enabled = is_enabled(snapshot);
    statuses
        .wanted_issues()
        .into_par_iter()
        .map(|issue| statuses.finish(finding(issue, enabled, snapshot)))
        .collect()
}

fn finding(issue: &Ticket, enabled: bool, snapshot: &Snapshot) -> Finding {
    let assessment = assess(issue, snapshot);
    let reason = match assessment.route {
        None if !enabled => "No route is inferred for an outsider's issue.".to_owned(),
        _ => assessment.rationale.clone(),
    };
    let finding = Finding::on_ticket(Kind::Route, issue, reason).confidence(assessment.confidence);
    let finding = finding
        .evidence(assessment.evidence.clone())
        .facts(Facts::Route {
            path: assessment.route,
            source: assessment.ground,
            needs_browser: assessment.needs_browser,
        })
        .by_model(assessment.ground == Ground::Model);
    match assessment.route {
        None if !enabled => finding,
        None if snapshot.settings.routing.announce_untrusted && !is_announced(issue, snapshot) => {
            finding.propose(Action::RequestTriage, Urgency::Low)
        }
        None => finding.flag("held: outsider", Urgency::Low),
        Some(route) if !enabled => finding.flag(&format!("keep (route {route})"), Urgency::None),
        Some(route)
            if assessment.ground == Ground::Override
                || (assessment.is_recorded() && labels_match(issue, route)) =>
        {
            finding.flag(&format!("routed {route}"), Urgency::None)
        }
        // An inferred quick fix is only proposed, because no list of words finds every risk, and a
        // quick fix gets the least scrutiny.
        Some(Route::D) if matches!(assessment.ground, Ground::Rules | Ground::Model) => {
            finding.propose(Action::route(Route::D), Urgency::Medium)
        }
        Some(route) => finding.recommend(Action::route(route), Urgency::Medium),
    }
}
