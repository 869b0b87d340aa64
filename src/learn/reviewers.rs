//! Suggests reviewers for a pull request by the plain sum of three scores: recent reviewing,
//! knowledge of its paths, and reviews of its author.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Pull, PullSummary, Ticket, is_named_like_a_bot, is_team, same_login};
use crate::text::count;

const LATELY_HALF_LIFE_DAYS: f64 = 30.0;
/// Knowledge of a file or a person fades more slowly than recent activity.
const KNOWLEDGE_HALF_LIFE_DAYS: f64 = 180.0;
const GONE_AFTER_DAYS: i64 = 365;
/// Work in the same folder has this weight, where work on the same file has 1.
const SAME_FOLDER: f64 = 0.25;
/// A code owner's bonus is more than all that history can give, so an owner comes first.
const OWNERSHIP: f64 = 3.0;
/// This many of the most recently active people are looked up on GitHub.
const MOST_LOOKED_UP: usize = 100;

pub struct Suggestion {
    pub login: String,
    pub score: f64,
}

/// The author and paths of the pull request for which reviewers are suggested.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub author: Option<&'a str>,
    pub paths: &'a [String],
}

impl<'a> Submission<'a> {
    pub fn of(ticket: &'a Ticket, pull: &'a Pull) -> Self {
        Self {
            author: ticket.author.login.as_deref(),
            paths: pull.learned_paths(),
        }
    }
}

/// Someone's first review of a pull request, or the merge of their own.
pub(super) struct Deed<'a> {
    pub by: &'a str,
    pub at: Timestamp,
    pub pull: &'a PullSummary,
}

impl<'a> Deed<'a> {
    /// Returns all deeds in these pull requests, oldest first.
    pub(super) fn all_in(pulls: &[&'a PullSummary]) -> Vec<Self> {
        let mut deeds = Vec::new();
        for &pull in pulls {
            let mut seen = BTreeSet::new();
            let reviews = pull.reviewed.iter().filter(|(by, _)| seen.insert(by));
            deeds.extend(reviews.map(|(by, at)| Self { by, at: *at, pull }));
            let merge = pull
                .ending
                .as_ref()
                .filter(|it| it.is_merged)
                .zip(pull.author.as_deref());
            deeds.extend(merge.map(|(ending, by)| Self {
                by,
                at: ending.at,
                pull,
            }));
        }
        deeds.sort_by_key(|deed| deed.at);
        deeds
    }
}

#[derive(Clone, Copy, Default)]
struct Share {
    weight: f64,
    pulls: usize,
}

/// An index into [`Reviewers::people`]. Every pull request scores everyone, which would be slow by
/// name.
type PersonId = usize;
type Shares = FxHashMap<PersonId, Share>;

fn add(shares: &mut Shares, person: PersonId, weight: f64) {
    let share = shares.entry(person).or_default();
    share.weight += weight;
    share.pulls += 1;
}

struct Participant {
    login: String,
    last_seen: Timestamp,
    /// The person is a bot, or cannot be requested as a reviewer.
    is_out_of_reach: bool,
}

impl Participant {
    fn is_gone(&self, now: Timestamp) -> bool {
        now.duration_since(self.last_seen).as_hours() > 24 * GONE_AFTER_DAYS
    }

    fn can_be_asked(&self, now: Timestamp) -> bool {
        !self.is_out_of_reach && !self.is_gone(now)
    }
}

fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}

pub struct Reviewers<'a> {
    snapshot: &'a Snapshot,
    lately: Shares,
    by_file: FxHashMap<String, Shares>,
    by_folder: FxHashMap<String, Shares>,
    by_author: FxHashMap<String, Shares>,
    people: Vec<Participant>,
    /// Maps each login, in lower case, to its person.
    ids: FxHashMap<String, PersonId>,
}

impl<'a> Reviewers<'a> {
    pub(super) fn without_history(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            lately: Shares::default(),
            by_file: FxHashMap::default(),
            by_folder: FxHashMap::default(),
            by_author: FxHashMap::default(),
            people: Vec::new(),
            ids: FxHashMap::default(),
        }
    }

    pub fn of(snapshot: &'a Snapshot) -> Self {
        let open = super::open_summaries(snapshot);
        let mut reviewers = Self::without_history(snapshot);
        let pulls = super::pulls_in_time_order(snapshot, &open);
        for deed in Deed::all_in(&pulls) {
            reviewers.note(&deed);
        }
        for (login, at) in pulls.iter().flat_map(|pull| &pull.reviewed) {
            reviewers.saw(login, *at);
        }
        reviewers
    }

    /// Returns the people who might be suggested or asked again, so that GitHub can say which of
    /// them can be requested.
    pub fn worth_asking_about(snapshot: &'a Snapshot) -> Vec<String> {
        let reviewers = Self::of(snapshot);
        let owners = snapshot.code_owners.everyone().filter(|it| !is_team(it));
        // Those who have only sent changes come after all who review.
        let mut active = reviewers.most_active();
        let authors = reviewers.by_folder.values().flat_map(Shares::keys);
        let authors = authors.filter(|it| !reviewers.lately.contains_key(it));
        active.extend(BTreeSet::from_iter(authors.map(|&it| reviewers.login(it))));
        active.retain(|login| {
            reviewers
                .find(login)
                .is_some_and(|it| !reviewers.people[it].is_gone(snapshot.now))
        });
        active.truncate(MOST_LOOKED_UP);
        let all: BTreeSet<&str> = active
            .into_iter()
            .chain(owners.map(String::as_str))
            .collect();
        all.into_iter().map(str::to_owned).collect()
    }

    fn find(&self, login: &str) -> Option<PersonId> {
        self.ids.get(&login.to_ascii_lowercase()).copied()
    }

    fn login(&self, person: PersonId) -> &str {
        &self.people[person].login
    }

    fn admit(&mut self, login: &str, last_seen: Timestamp) -> PersonId {
        let person = self.people.len();
        self.ids.insert(login.to_ascii_lowercase(), person);
        self.people.push(Participant {
            login: login.to_owned(),
            last_seen,
            is_out_of_reach: self.is_out_of_reach(login),
        });
        person
    }

    fn saw(&mut self, login: &str, at: Timestamp) -> PersonId {
        let person = self.find(login).unwrap_or_else(|| self.admit(login, at));
        let last_seen = &mut self.people[person].last_seen;
        *last_seen = at.max(*last_seen);
        person
    }

    pub(super) fn note(&mut self, &Deed { by, at, pull }: &Deed) {
        let days = at.duration_since(self.snapshot.now).as_secs_f64().min(0.0) / 86_400.0;
        let knowledge = (days / KNOWLEDGE_HALF_LIFE_DAYS).exp2();
        let person = self.saw(by, at);
        for path in &pull.paths {
            add(
                self.by_file.entry(path.clone()).or_default(),
                person,
                knowledge,
            );
        }
        for folder in BTreeSet::from_iter(pull.paths.iter().map(|it| folder_of(it))) {
            add(
                self.by_folder.entry(folder.to_owned()).or_default(),
                person,
                knowledge,
            );
        }
        if pull.author.as_deref() != Some(by) {
            add(
                &mut self.lately,
                person,
                (days / LATELY_HALF_LIFE_DAYS).exp2(),
            );
            if let Some(author) = &pull.author {
                add(
                    self.by_author.entry(author.clone()).or_default(),
                    person,
                    knowledge,
                );
            }
        }
    }

    /// Returns the reviewers' logins, with the most active in recent times first.
    pub(super) fn most_active(&self) -> Vec<&str> {
        let mut all = Vec::from_iter(
            self.lately
                .iter()
                .map(|(&it, share)| (self.login(it), share.weight)),
        );
        all.sort_by(best_first);
        all.into_iter().map(|(login, _)| login).collect()
    }

    /// Whether the person can be asked to review: they are not a bot, not long gone, and not known
    /// to be unavailable for requests.
    pub fn can_be_asked(&self, login: &str, now: Timestamp) -> bool {
        match self.find(login) {
            Some(person) => self.people[person].can_be_asked(now),
            None => !self.is_out_of_reach(login),
        }
    }

    fn is_out_of_reach(&self, login: &str) -> bool {
        let is_bot = is_named_like_a_bot(login)
            || self
                .snapshot
                .settings
                .issues
                .bots
                .iter()
                .any(|it| same_login(it, login));
        is_bot || self.snapshot.requestable.includes(login) == Some(false)
    }

    /// Returns everyone's weight by recent reviews, by these paths and by this author.
    fn weights(&self, pull: Submission) -> [Vec<Option<f64>>; 3] {
        let no_one = || vec![None; self.people.len()];
        let mut of_paths = no_one();
        for path in pull.paths {
            for (shares, worth) in [
                (self.by_file.get(path), 1.0),
                (self.by_folder.get(folder_of(path)), SAME_FOLDER),
            ] {
                // Weights are divided by their total, so that a file that everyone touches counts
                // no more than one that few do.
                let total: f64 = shares.into_iter().flatten().map(|(_, it)| it.weight).sum();
                for (&person, share) in shares.into_iter().flatten() {
                    *of_paths[person].get_or_insert(0.0) += worth * share.weight / total;
                }
            }
        }
        let as_weights = |shares: Option<&Shares>| {
            let mut weights = no_one();
            for (&person, share) in shares.into_iter().flatten() {
                weights[person] = Some(share.weight);
            }
            weights
        };
        let of_author = pull.author.and_then(|it| self.by_author.get(it));
        [
            as_weights(Some(&self.lately)),
            of_paths,
            as_weights(of_author),
        ]
    }

    /// Returns up to `how_many` reviewers, best first.
    pub fn suggest(&self, pull: Submission, now: Timestamp, how_many: usize) -> Vec<Suggestion> {
        let author = pull.author.and_then(|it| self.find(it));
        let is_candidate = |&it: &PersonId| Some(it) != author && self.people[it].can_be_asked(now);
        let candidates = Vec::from_iter((0..self.people.len()).filter(is_candidate));
        let mut scores = vec![None; self.people.len()];
        for weights in self.weights(pull) {
            let part = candidates.iter().filter_map(|&it| Some((it, weights[it]?)));
            let most = part
                .clone()
                .map(|it| it.1)
                .fold(f64::MIN_POSITIVE, f64::max);
            for (person, weight) in part {
                *scores[person].get_or_insert(0.0) += weight / most;
            }
        }
        let scored = |&it: &PersonId| Some((self.login(it), scores[it]?));
        let mut ranked = Vec::from_iter(candidates.iter().filter_map(scored));

        let owners = pull
            .paths
            .iter()
            .flat_map(|path| self.snapshot.code_owners.of(path));
        let mut owned = BTreeMap::<&str, usize>::new();
        for owner in owners {
            let as_known = self.find(owner).map_or(owner.as_str(), |it| self.login(it));
            *owned.entry(as_known).or_default() += 1;
        }
        for (owner, files) in owned {
            if pull.author.is_some_and(|it| same_login(it, owner)) || !self.can_be_asked(owner, now)
            {
                continue;
            }
            let ownership = OWNERSHIP + files as f64 / pull.paths.len() as f64;
            match ranked.iter_mut().find(|it| same_login(it.0, owner)) {
                Some((_, score)) => *score += ownership,
                None => ranked.push((owner, ownership)),
            }
        }
        if how_many < ranked.len() {
            ranked.select_nth_unstable_by(how_many, best_first);
            ranked.truncate(how_many);
        }
        ranked.sort_unstable_by(best_first);
        ranked
            .iter()
            .map(|&(login, score)| Suggestion {
                login: login.to_owned(),
                score,
            })
            .collect()
    }

    /// Why someone is suggested.
    pub fn reason(&self, login: &str, pull: Submission) -> String {
        let person = self.find(login);
        let pulls_in = |shares: Option<&Shares>| Some(shares?.get(&person?)?.pulls);
        let owns = |path: &&String| {
            self.snapshot
                .code_owners
                .of(path)
                .iter()
                .any(|it| same_login(it, login))
        };
        let known_files = pull
            .paths
            .iter()
            .filter_map(|path| Some((pulls_in(self.by_file.get(path))?, path)));
        let of_author = pull
            .author
            .and_then(|author| Some((pulls_in(self.by_author.get(author))?, author)));
        let last_seen = person.map(|it| self.people[it].last_seen);
        let reasons = [
            pull.paths
                .iter()
                .find(owns)
                .map(|path| format!("code owner of {path}")),
            known_files.max().map(|(pulls, path)| {
                format!("reviewed or wrote {} to {path}", count(pulls, "change"))
            }),
            of_author.map(|(pulls, author)| format!("reviewed {pulls} by {author}")),
            last_seen.map(|at| format!("last active on {}", at.strftime("%F"))),
        ];
        Vec::from_iter(reasons.into_iter().flatten()).join(", ")
    }
}

fn best_first(a: &(&str, f64), b: &(&str, f64)) -> Ordering {
    b.1.total_cmp(&a.1).then_with(|| a.0.cmp(b.0))
}
