//! What an idle record says that it waits for: another record, a date, a milestone or a release.

use jiff::tz::Offset;

use super::Backlog;
use crate::conventions::records::Record;
use crate::conventions::records::body::Trigger;
use crate::model::{Deferral, Evidence};
use crate::status::thread::wording::own_words;
use crate::text::{fit, phrase, regex, sentences};

/// What follows the words by which a sentence says that work waits.
fn awaited_in(sentence: &str) -> Option<&str> {
    let plain = phrase!(
        r"(?ix) \b(?: wait(?:s|ing)?\ (?:for|on|until|till) | blocked\ (?:by|on|until) | depends\ on | not\ (?:before|until) | pending
            | (?:on\ hold|revisit|postponed?|defer(?:red)?|park(?:ed)?|hold\ off)\ (?:this\ |it\ )?(?:until|till|to|after|in|on|when|once)
            | (?:planned|scheduled|slated)\ for ) \b"
    );
    let of_time = phrase!(r"(?i)\b(?:after|once|until)\b");
    // "It crashes after 2.0" reports, and plans nothing.
    let reports = phrase!(
        r"(?i)\b(since|broke\w*|breaks?|crash\w*|fail\w*|errors?|upgrad\w+|updat\w+|was|were|did|started|stopped|introduced|regress\w*)\b"
    );
    let denies = phrase!(r"(?i)(\bno longer|\bno need to|\b(can)?not|n't|\bwithout)( \w+){0,2} $");
    let cue = plain
        .find(sentence)
        .filter(|cue| !denies.is_match(&sentence[..cue.start()]));
    let plans = phrase!(
        r"(?i)^\W*(after|once|until)\b|\b(do|start|pick|work|land|look|only|later|let's|we)\b"
    );
    let cue = match cue {
        None if plain.is_match(sentence) || reports.is_match(sentence) => None,
        None => of_time.find(sentence).filter(|_| plans.is_match(sentence)),
        found => found,
    };
    let rest = &sentence[cue.filter(|_| !sentence.ends_with('?'))?.end()..];
    // What it waits for is named at once, not somewhere in a long sentence.
    Some(&rest[..rest.floor_char_boundary(48)])
}

fn version_numbers(text: &str) -> Option<Vec<u64>> {
    let found = phrase!(r"\d+(\.\d+)+|\d+").find(text)?;
    found
        .as_str()
        .split('.')
        .map(|it| it.parse().ok())
        .collect()
}

impl Backlog<'_> {
    pub(super) fn deferral(&self, record: &Record) -> Option<(Deferral, Evidence)> {
        let (deferral, evidence) = self.blocked(record).or_else(|| self.said_to_wait(record))?;
        // It was parked for this before, and someone took it out again.
        let earlier = record.trigger(self.snapshot);
        earlier
            .is_none_or(|earlier| earlier.condition != deferral.trigger)
            .then_some((deferral, evidence))
    }

    fn until_closed(&self, id: u64, record: &Record) -> Option<Deferral> {
        let is_open_pull = self
            .snapshot
            .ticket(id)
            .is_some_and(|it| it.is_open() && it.pull.is_some());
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

    /// Its own words that it waits, where no trigger could be made of them.
    pub(super) fn may_wait(&self, record: &Record) -> Option<Evidence> {
        let says_so = phrase!(
            r"(?i)\b(not (before|until)|on hold|blocked (by|on|until)|revisit|postponed?|defer(red)?|wait(s|ing)? (for|on|until))\b"
        );
        // A date or a record that it names has been looked at, and is over.
        let is_settled = phrase!(r"(?i)\d{4}-\d\d-\d\d|#\d|\brecord \d");
        let text = own_words(&record.body);
        let sentence = sentences(&text).find(|it| {
            says_so.is_match(it) && awaited_in(it).is_some_and(|rest| !is_settled.is_match(rest))
        })?;
        Some(Evidence::new(format!(
            "It may be waiting: \"{}\"",
            fit(sentence, 200)
        )))
    }

    /// By the last word of a maintainer on it, or else by its own text.
    fn said_to_wait(&self, record: &Record) -> Option<(Deferral, Evidence)> {
        let mut comments = record.issue.iter().flat_map(|issue| &issue.comments);
        let last_word = comments
            .rfind(|it| it.is_a_persons_word() && self.statuses.maintainers.include(&it.author))
            .map(|it| (it.body.as_str(), Some(it)));
        let own = record
            .is_trusted(self.snapshot)
            .then_some((&*record.body, None));
        // Whatever can be waited for has one of these, and most texts have none.
        let may_name_it = regex!(
            r"(?i-u:\b(wait|blocked|depends|before|until|pending|hold|revisit|postpone|defer|park|planned|scheduled|slated|after|once))[^\n]{0,70}(\d|release)"
        );
        let milestones = self
            .snapshot
            .repository
            .iter()
            .flat_map(|it| &it.milestones);
        let has_milestone = |text: &str| milestones.clone().any(|it| text.contains(&it.title));
        let texts = last_word.into_iter().chain(own);
        let mut texts = texts.filter(|(text, _)| may_name_it.is_match(text) || has_milestone(text));
        texts.find_map(|(text, comment)| {
            sentences(&own_words(text)).find_map(|sentence| {
                let deferral = self.deferral_until(awaited_in(sentence)?, record)?;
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
        let release = phrase!(
            r"(?ix) ^\W*(?:the\ |we\ (?:ship|release)\ )? (?: (?<next>next\ (?:major\ |minor\ )?release)
                | (?:release|version)\ (?<named>v?\d+(?:\.\d+)*) | (?<tagged>v\d+(?:\.\d+)*)\b
                | (?<bare>\d+(?:\.\d+)+)(?:\ (?:release|ships|is\ (?:out|released))|[.,]?$) )"
        );
        let found = release.captures(awaited)?;
        let name = found.iter().skip(1).flatten().next()?.as_str();
        let latest = repository.and_then(|it| version_numbers(it.latest_release.as_ref()?));
        match version_numbers(name) {
            None => Some(until(format!("after the {}", name.to_lowercase()))),
            version => (version > latest).then(|| until(format!("after the {name} release"))),
        }
    }
}
