//! Works out how a pull request relates to the others: its author's record, its rivals, and newer
//! updates of the same dependency.

use std::collections::{BTreeMap, HashMap};

use crate::domain::snapshot::Snapshot;
use crate::domain::status::{
    AuthorRecord, Background, Bump, DependencyUpdate, Rival, Rivalry, StepSize, UpdateBot,
};
use crate::domain::ticket::{GapPart, Pull, Ticket, paths, same_login};
use crate::prose::bump_in;
use crate::status::Statuses;

/// What is known across all pull requests. It is gathered once and shared.
pub struct PullIndex {
    records: HashMap<String, AuthorRecord>,
    /// The open pull requests that would fix each issue, oldest first.
    contenders: BTreeMap<u64, Vec<u64>>,
    /// The open updates of each package.
    bumps: HashMap<String, Vec<(u64, Bump)>>,
}

/// Returns the update bot that opened the pull request. The name counts only if GitHub says that
/// the author is an app.
pub fn update_bot(ticket: &Ticket) -> Option<UpdateBot> {
    let name = ticket.author.name().trim_end_matches("[bot]");
    name.parse().ok().filter(|_| ticket.author.is_app)
}

fn bump(ticket: &Ticket) -> Option<Bump> {
    update_bot(ticket)?;
    let [name, from, to] = bump_in(&ticket.title, &ticket.body)?.map(str::to_owned);
    Some(Bump { name, from, to })
}

impl PullIndex {
    /// `fixes` gives, for each issue, the open pull requests that say they fix it.
    pub fn of(snapshot: &Snapshot, fixes: impl Iterator<Item = (u64, Vec<u64>)>) -> Self {
        let mut pull_index = Self {
            records: HashMap::new(),
            contenders: fixes.collect(),
            bumps: HashMap::new(),
        };
        for past in snapshot.past_pulls.values() {
            if let Some((author, ending)) = past.author.clone().zip(past.ending.as_ref()) {
                let record = pull_index.records.entry(author).or_default();
                record.merged += usize::from(ending.is_merged);
                record.unmerged += usize::from(!ending.is_merged);
            }
        }
        for (ticket, pull) in snapshot.pulls() {
            pull_index
                .records
                .entry(ticket.author.name().to_owned())
                .or_default()
                .open += 1;
            for issue in &pull.linked_issues {
                pull_index
                    .contenders
                    .entry(*issue)
                    .or_default()
                    .push(ticket.number);
            }
            if let Some(bump) = bump(ticket) {
                pull_index
                    .bumps
                    .entry(bump.name.clone())
                    .or_default()
                    .push((ticket.number, bump));
            }
        }
        for pulls in pull_index.contenders.values_mut() {
            pulls.sort_unstable();
            pulls.dedup();
        }
        pull_index
    }

    pub fn background(
        &self,
        ticket: &Ticket,
        pull: &Pull,
        fixes: &[u64],
        statuses: &Statuses,
    ) -> Background {
        let (snapshot, author) = (statuses.snapshot, &ticket.author);
        let is_outsider =
            !author.is_bot() && !author.is_viewer && !statuses.maintainers.include(author);
        let known = self.records.get(author.name()).copied().unwrap_or_default();
        let record = AuthorRecord {
            open: known.open.saturating_sub(1),
            vouched: snapshot.admission.vouches_for(author.name()),
            ..known
        };
        let may_be_risky = is_outsider || !pull.held_runs().is_empty();
        let risky = pull
            .paths
            .iter()
            .filter(|it| may_be_risky && paths::runs_by_itself(it));
        let mut issues = fixes.iter().chain(&pull.linked_issues);
        Background {
            record: is_outsider.then_some(record),
            template: is_outsider
                .then(|| snapshot.admission.template_use(&ticket.body))
                .flatten(),
            risky_files: risky.cloned().collect(),
            has_unlisted_files: pull.size.files > pull.paths.len()
                || ticket.gap_in(GapPart::Files).is_some(),
            rivalry: issues.find_map(|issue| self.rivalry(*issue, pull, snapshot)),
        }
    }

    /// Returns the pull requests that compete to fix the issue, if there are several. One with
    /// another base is a backport, and not a rival.
    fn rivalry(&self, issue: u64, pull: &Pull, snapshot: &Snapshot) -> Option<Rivalry> {
        let assignees = snapshot.ticket(issue).map_or(&[][..], |it| &it.assignees);
        let rival = |number: &u64| {
            let ticket = snapshot
                .ticket(*number)
                .filter(|it| it.pull.as_ref().is_some_and(|it| it.base == pull.base))?;
            let author = ticket.author.name().to_owned();
            Some(Rival {
                number: *number,
                is_assignees: assignees.iter().any(|it| same_login(it, &author)),
                author,
            })
        };
        let pulls = Vec::from_iter(self.contenders.get(&issue)?.iter().filter_map(rival));
        (pulls.len() > 1).then_some(Rivalry { issue, pulls })
    }

    pub fn update(
        &self,
        ticket: &Ticket,
        pull: &Pull,
        snapshot: &Snapshot,
    ) -> Option<DependencyUpdate> {
        let (bot, bump) = (update_bot(ticket)?, bump(ticket));
        let replaced_by = bump.as_ref().and_then(|own| {
            let goes_further = |(number, theirs): &&(u64, Bump)| {
                let is_same_place = snapshot
                    .ticket(*number)
                    .and_then(|it| it.pull.as_deref())
                    .is_some_and(|other| {
                        other.base == pull.base
                            && other.paths.iter().any(|it| pull.paths.contains(it))
                    });
                // A major update is a separate decision, so it does not replace a smaller one.
                let is_alike = theirs.size() != StepSize::Major || own.size() == StepSize::Major;
                *number > ticket.number
                    && is_same_place
                    && is_alike
                    && theirs.target() >= own.target()
            };
            Some(self.bumps.get(&own.name)?.iter().rfind(goes_further)?.0)
        });
        Some(DependencyUpdate {
            bot,
            bump,
            replaced_by,
        })
    }
}
