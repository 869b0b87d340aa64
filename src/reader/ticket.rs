//! The dossier of an issue, or of a pull request's conversation.

use std::collections::BTreeSet;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::ProjectRules;
use super::dossier::{Dossier, PassageHead, as_shown};
use crate::domain::item::{Facts, Item};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Author, Ticket};
use crate::prose::Prose;
use crate::status::Maintainers;

const MOST_FIX_LEADS: usize = 3;
const MOST_LABELS: usize = 60;
/// The opening and the first answers frame a conversation, so they stay when its middle is left
/// out.
const FIRST_KEPT: usize = 3;

/// An issue or a pull request, with all that reading it takes.
#[derive(Clone, Copy)]
pub struct TicketCase<'a> {
    pub item: &'a Item,
    pub ticket: &'a Ticket,
    pub maintainers: &'a Maintainers<'a>,
    pub snapshot: &'a Snapshot,
    /// `judge.prompt_bytes`, of which each part has its share.
    pub room: usize,
}

/// Something that was written on a ticket.
pub struct Utterance<'a> {
    pub by: &'a Author,
    pub at: Timestamp,
    /// How it was said, where that was not in a plain comment.
    pub manner: String,
    pub text: &'a str,
    pub url: ArcStr,
}

/// The description, the comments and the reviews, oldest first. What moderators have hidden is left
/// out.
pub fn conversation(ticket: &Ticket) -> Vec<Utterance<'_>> {
    let mut all = Vec::new();
    for comment in ticket.comments.iter().filter(|it| !it.is_hidden) {
        all.push(Utterance {
            by: &comment.author,
            at: comment.created_at,
            manner: String::new(),
            text: &comment.body,
            url: ticket.url_of(comment),
        });
    }
    for review in ticket.pull.iter().flat_map(|it| &it.reviews) {
        if let Some(at) = review.submitted_at.filter(|_| review.says_something()) {
            all.push(Utterance {
                by: &review.author,
                at,
                manner: format!(", in a review ({:?})", review.state),
                text: &review.body,
                url: ticket.url_at(&review.anchor),
            });
        }
    }
    all.sort_by_key(|it| it.at);
    let opening = Utterance {
        by: &ticket.author,
        at: ticket.created_at,
        manner: ", opening it".to_owned(),
        text: &ticket.body,
        url: ticket.url.clone(),
    };
    all.insert(0, opening);
    all
}

/// `mira (maintainer, reporter)`.
pub fn speaker(author: &Author, ticket: &Ticket, maintainers: &Maintainers) -> String {
    let standing = match author {
        _ if author.is_bot() => "bot",
        _ if maintainers.include(author) => "maintainer",
        _ => "not a maintainer",
    };
    let mut roles = vec![standing];
    if author.same_person(&ticket.author) {
        roles.push(if ticket.pull.is_some() {
            "author"
        } else {
            "reporter"
        });
    }
    if author.is_viewer {
        roles.push("the operator");
    }
    format!("{} ({})", author.name(), roles.join(", "))
}

fn day(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

impl TicketCase<'_> {
    pub fn dossier(self, project: &ProjectRules) -> Dossier {
        let mut dossier = Dossier::default();
        project.write(&mut dossier, self.ticket, self.snapshot, self.room / 12);
        if self.ticket.pull.is_none() {
            dossier.line(&format!("Labels: {}", self.labels().join(", ")));
            self.write_leads(&mut dossier);
        }
        self.write_facts(&mut dossier);
        self.write_conversation(&mut dossier);
        dossier
    }

    /// Those that a reading may add. One that a workflow waits for could start something.
    pub fn labels(self) -> Vec<String> {
        let all = self.snapshot.repository.iter().flat_map(|it| &it.labels);
        let harmless = all.filter(|it| !self.snapshot.is_named_by_workflow(&it.name));
        harmless
            .take(MOST_LABELS)
            .map(|it| it.name.clone())
            .collect()
    }

    /// Those whom the rules suggest, and the maintainers who have reviewed it before.
    pub fn possible_reviewers(self) -> BTreeSet<String> {
        let suggested = self
            .item
            .details
            .pull()
            .into_iter()
            .flat_map(|it| it.reviewers.clone());
        let reviews = self.ticket.pull.iter().flat_map(|it| &it.reviews);
        let earlier = reviews.map(|it| &it.author).filter(|it| {
            self.maintainers.include(it) && !it.same_person(&self.ticket.author) && !it.is_viewer
        });
        suggested
            .chain(earlier.filter_map(Author::owned_login))
            .collect()
    }

    fn write_facts(self, dossier: &mut Dossier) {
        let Self {
            item,
            ticket,
            snapshot,
            ..
        } = self;
        let target = &item.subject.target;
        dossier.heading(&format!("The {}: {}", target.noun(), target.name()));
        let mut facts = vec![
            format!("Today is {}.", day(snapshot.now)),
            match ticket.closed_at() {
                Some(at) => format!("It was {} on {}.", ticket.state, day(at)),
                None => "It is open.".to_owned(),
            },
        ];
        if let Facts::IssueStatus { state, pulls, .. } = &item.details.facts {
            facts.push(format!("Simple rules call it \"{state}\"."));
            facts.extend(
                pulls
                    .iter()
                    .map(|it| format!("The open pull request #{it} says that it fixes it.")),
            );
            dossier.vouched_numbers.extend(pulls);
        }
        if let Some((status, pull)) = item.pull_status().zip(ticket.pull.as_deref()) {
            facts.push(format!("Simple rules call it \"{}\".", status.state));
            facts.push(format!(
                "It was last pushed to on {} or later.",
                day(status.pushed_at)
            ));
            facts.extend(
                status
                    .blockers()
                    .iter()
                    .map(|it| crate::text::capitalised(it) + "."),
            );
            facts.push(format!("Asked to review: {}.", pull.requested.join(", ")));
            let reviewers = Vec::from_iter(self.possible_reviewers());
            facts.push(format!("Possible reviewers: {}.", reviewers.join(", ")));
        }
        facts.push(format!("Its labels: {}.", ticket.labels.join(", ")));
        facts.push(format!("Assigned to: {}.", ticket.assignees.join(", ")));
        facts.extend(
            ticket
                .milestone
                .iter()
                .map(|it| format!("Milestone: {it}.")),
        );
        facts.retain(|it| !it.ends_with(": ."));
        dossier.passage(
            PassageHead::named("facts", ""),
            &as_shown(&facts.join(" "), self.room / 24),
        );
    }

    fn write_conversation(self, dossier: &mut Dossier) {
        let Self { ticket, item, .. } = self;
        let mut all = conversation(ticket);
        for thread in ticket.threads().iter().filter(|it| !it.resolved) {
            let said = thread.comments.iter().filter(|it| !it.is_hidden);
            all.extend(said.map(|comment| Utterance {
                by: &comment.author,
                at: comment.created_at,
                manner: format!(", in an open thread on line {}", thread.range()),
                text: &comment.body,
                url: ticket.url_of(comment),
            }));
        }
        all[1..].sort_by_key(|it| it.at);
        let text_of = |at: usize| match &all[at] {
            it if at == 0 => format!(
                "Title: {}\n{}",
                as_shown(&ticket.title, 1000),
                as_shown(it.text, self.room / 12)
            ),
            it if it.by.is_bot() => as_shown(it.text, self.room / 120),
            it => as_shown(it.text, self.room / 24),
        };
        let first = FIRST_KEPT.min(all.len());
        let mut kept = Vec::from_iter((0..first).map(|at| (at, text_of(at))));
        let mut used: usize = kept.iter().map(|(_, text)| text.len()).sum();
        for at in (first..all.len()).rev() {
            let text = text_of(at);
            used += text.len() + 80;
            kept.push((at, text));
            if used > self.room / 4 {
                break;
            }
        }
        kept.sort();
        let mut next = 0;
        for (at, text) in kept {
            if at > next {
                dossier.line(&format!(
                    "({} left out here.)",
                    crate::text::count(at - next, "comment")
                ));
            }
            next = at + 1;
            let said = &all[at];
            let mut unseen = item.unseen.iter().flat_map(|it| &it.things);
            let news = if unseen.any(|it| it.at == said.at) {
                ", unseen"
            } else {
                ""
            };
            let who = speaker(said.by, ticket, self.maintainers);
            let head = PassageHead {
                name: &format!("C{at}"),
                about: &format!("{who}, {}{}{news}", day(said.at), said.manner),
                label: said.by.name(),
                url: Some(said.url.clone()),
            };
            dossier.passage(head, &text);
            if self.maintainers.include(said.by) {
                dossier.vouch_for(&crate::text::without_quotes(said.text), &self.snapshot.repo);
            }
        }
        self.write_cited_merges(dossier);
    }

    /// The conversation seldom says that a pull request which it names was merged.
    fn write_cited_merges(self, dossier: &mut Dossier) {
        let Self {
            ticket, snapshot, ..
        } = self;
        let cited = ticket
            .texts()
            .flat_map(|it| crate::prose::references(it, &snapshot.repo));
        for number in BTreeSet::from_iter(cited)
            .into_iter()
            .rev()
            .take(MOST_FIX_LEADS)
        {
            self.write_merge(dossier, number);
        }
    }

    pub(super) fn write_merge(self, dossier: &mut Dossier, number: u64) {
        let Some(pull) = self.snapshot.merges.pulls.get(&number) else {
            return;
        };
        let name = format!("#{number}");
        let about = format!(
            "A pull request that was merged into {} on {}",
            pull.base,
            day(pull.merged_at)
        );
        let url = self
            .snapshot
            .repository
            .as_ref()
            .map(|it| format!("{}/pull/{number}", it.url).into());
        let text = as_shown(
            &format!("{}\n{}", pull.title, pull.opening),
            self.room / 120,
        );
        dossier.passage(
            PassageHead {
                url,
                ..PassageHead::named(&name, &about)
            },
            &text,
        );
        dossier.vouched_numbers.insert(number);
    }

    fn write_leads(self, dossier: &mut Dossier) {
        let Self {
            ticket, snapshot, ..
        } = self;
        dossier.heading("Similar or cited issues, and merged pull requests that may bear on it");
        for (other, score) in snapshot.similar(ticket.number) {
            let name = format!("#{}", other.number);
            let about = format!("An issue from {}, {}", day(other.created_at), other.state);
            let mut text = format!(
                "{}\n{}",
                as_shown(&other.title, 300),
                as_shown(&other.body, self.room / 160)
            );
            if let Some(answer) = self.answer_to(other).filter(|_| !other.is_open()) {
                text += &format!(
                    "\nA maintainer answered: {}",
                    as_shown(answer, self.room / 120)
                );
                dossier.vouch_for(&crate::text::without_quotes(answer), &snapshot.repo);
            }
            let url = Some(other.url.clone());
            dossier.passage(
                PassageHead {
                    url,
                    ..PassageHead::named(&name, &about)
                },
                &text,
            );
            // One that is only cited has no score, and may have been named by a stranger.
            if score > 0.0 {
                dossier.vouched_numbers.insert(other.number);
            }
        }
        let leads = snapshot
            .insight(ticket.number)
            .into_iter()
            .flat_map(|it| &it.maybe_fixed_by);
        for lead in leads.take(MOST_FIX_LEADS) {
            self.write_merge(dossier, lead.number());
        }
    }

    /// The last thing of substance that a maintainer said on another issue.
    fn answer_to(self, other: &Ticket) -> Option<&str> {
        let answer = other.comments.iter().rfind(|it| {
            it.is_a_persons_word()
                && self.maintainers.include(&it.author)
                && !Prose::of(&it.body).is_assent()
        });
        Some(&answer?.body)
    }
}
