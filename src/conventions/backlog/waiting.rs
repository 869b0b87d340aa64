//! What an idle record says that it waits for: another record, a date, a milestone or a release.

use jiff::tz::Offset;

use super::Backlog;
use crate::conventions::records::Record;
use crate::conventions::records::body::Trigger;
use crate::domain::action::Deferral;
use crate::domain::item::Evidence;
use crate::prose::{Prose, Wait, release_named_in};
use crate::text::fit;

fn version_numbers(text: &str) -> Option<Vec<u64>> {
    let numbers = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    numbers
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?
        .trim_end_matches('.')
        .split('.')
        .map(|it| it.parse().ok())
        .collect()
}

impl Backlog<'_> {
    pub(super) fn deferral(&self, record: &Record) -> Option<(Deferral, Evidence)> {
        let (deferral, evidence) = self.blocked(record).or_else(|| self.said_to_wait(record))?;
        // A trigger is not proposed twice: the record was parked for it before, and someone took it
        // out again.
        let earlier = record.trigger(self.snapshot);
        earlier
            .is_none_or(|earlier| earlier.condition != deferral.trigger)
            .then_some((deferral, evidence))
    }

    fn until_closed(&self, id: u64, record: &Record) -> Option<Deferral> {
        let is_open_pull = self.snapshot.is_open_pull(id);
        let is_open = self.open.contains(&id) || (record.issue.is_some() && is_open_pull);
        (is_open && id != record.id).then(|| Deferral {
            trigger: Trigger::until_closed(id, record.issue.is_some()),
            ..Deferral::default()
        })
    }

    fn blocked(&self, record: &Record) -> Option<(Deferral, Evidence)> {
        record.blockers().into_iter().find_map(|id| {
            let evidence = Evidence::new(format!("It is blocked by {id}, which is open"));
            Some((self.until_closed(id, record)?, evidence))
        })
    }

    /// Quotes a sentence in which the record says that it waits, but too vaguely to make a trigger.
    pub(super) fn may_wait(&self, record: &Record) -> Option<Evidence> {
        let prose = Prose::of(&record.body);
        let sentence = prose.waits().into_iter().find(Wait::is_vague)?.sentence;
        Some(Evidence::new(format!(
            "It may be waiting: \"{}\"",
            fit(sentence, 200)
        )))
    }

    /// Finds what the record waits for in a maintainer's last comment, or else in its own text if
    /// that is trusted.
    fn said_to_wait(&self, record: &Record) -> Option<(Deferral, Evidence)> {
        let mut comments = record.issue.iter().flat_map(|issue| &issue.comments);
        let last_word = comments
            .rfind(|it| it.is_a_persons_word() && self.statuses.maintainers.include(&it.author))
            .map(|it| (it.body.as_str(), Some(it)));
        let own = record
            .is_trusted(self.snapshot)
            .then_some((&*record.body, None));
        last_word
            .into_iter()
            .chain(own)
            .find_map(|(text, comment)| {
                Prose::of(text)
                    .waits()
                    .into_iter()
                    .find_map(|Wait { sentence, awaited }| {
                        let deferral = self.deferral_until(awaited, record)?;
                        let evidence = Evidence {
                            text: format!("\"{}\"", fit(sentence, 200)),
                            url: record
                                .issue
                                .zip(comment)
                                .map(|(issue, it)| issue.url_of(it)),
                        };
                        Some((deferral, evidence))
                    })
            })
    }

    fn deferral_until(&self, awaited: &str, record: &Record) -> Option<Deferral> {
        let until = |trigger: String| Deferral {
            trigger,
            ..Deferral::default()
        };
        let repository = self.snapshot.repository.as_ref();
        let words = Trigger {
            condition: awaited.to_owned(),
            ..Trigger::default()
        };
        if let Ok(Some(date)) = words.date() {
            let today = Offset::UTC.to_datetime(self.snapshot.now).date();
            return (date > today).then(|| until(format!("after {date}")));
        }
        if let Some(&id) = crate::conventions::cited_records(awaited, self.snapshot).first() {
            return self.until_closed(id, record);
        }
        if let Some(milestone) = repository.and_then(|it| it.milestone_named_in(awaited)) {
            let is_ahead = milestone.due_on.is_none_or(|due| due > self.snapshot.now);
            return is_ahead.then(|| until(format!("when milestone {} is due", milestone.title)));
        }
        let name = release_named_in(awaited)?;
        let latest = repository.and_then(|it| version_numbers(it.latest_release.as_ref()?));
        match version_numbers(name) {
            None => Some(until(format!("after the {}", name.to_lowercase()))),
            version => (version > latest).then(|| until(format!("after the {name} release"))),
        }
    }
}
