//! What a host still allows: points by the hour and response time by the minute.
//!
//! GitHub counts by account, so all lanes and repositories on a host share one budget. Every
//! request is counted, and only a sync's are held back. Writes have their own limits, which the
//! executor keeps.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::reply::HttpReply;
use super::{Error, Result};
use crate::clock::Clock;

/// The longest wait in a sync or an unattended run. Faced with a longer one, they stop and say when
/// to try again.
pub const LONGEST_WAIT: Duration = Duration::from_secs(300);

const MINUTE: Duration = Duration::from_secs(60);
/// The response time that syncs may use per minute. GitHub allows 60 seconds; the rest is left for
/// requests under way and for the operator's own.
const RESPONSE_TIME_PER_MINUTE: Duration = Duration::from_secs(50);
/// The allowance per minute is never lowered below this. A limit that is met sooner is more likely
/// to be of another kind, or caused by another program.
const LEAST_TIME: Duration = Duration::from_secs(10);
/// GitHub works on a query for at most this long, so any further time was spent elsewhere.
const LONGEST_QUERY: Duration = Duration::from_secs(10);
/// A sync leaves a tenth of the points that it found, within these two bounds. The upper bound pays
/// for a run of 60 actions.
const LEAST_RESERVE: u64 = 10;
const MOST_RESERVE: u64 = 100;
/// None of tidewatch's queries costs more points than this.
const MOST_POINTS: u64 = 50;

/// The APIs for which GitHub keeps separate hourly counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pool {
    Rest,
    Graphql,
}

/// The budget of each host. Clones share the same budgets.
#[derive(Clone, Default)]
pub struct Budgets(Arc<Mutex<BTreeMap<String, Arc<Budget>>>>);

impl Budgets {
    pub fn of(&self, host: &str, clock: &Clock) -> Arc<Budget> {
        let mut all = self.0.lock().expect("no holder panics");
        let entry = all.entry(host.to_owned());
        entry.or_insert_with(|| Budget::new(clock).into()).clone()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pause {
    pub until: Instant,
    pub cause: PauseCause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PauseCause {
    /// GitHub has asked for the wait, or the hour's points are spent.
    RateLimit,
    /// tidewatch rests by its own choice, so that GitHub never has to ask.
    OwnPace,
}

pub struct Budget {
    pub clock: Clock,
    /// All repositories of the host share its sockets.
    pub connections: OnceLock<reqwest::Client>,
    spending: Mutex<Spending>,
    /// The latest pause of syncs, with the time at which it ends.
    pause: watch::Sender<Option<Pause>>,
}

struct Spending {
    hours: BTreeMap<Pool, Hour>,
    /// When each GraphQL answer came and how long it took, oldest first.
    answers: VecDeque<(Instant, Duration)>,
    time_allowed: Duration,
}

#[derive(Clone, Copy)]
struct Hour {
    left: u64,
    reserve: u64,
    ends_at: Instant,
}

impl Budget {
    fn new(clock: &Clock) -> Self {
        Self {
            clock: clock.clone(),
            connections: OnceLock::new(),
            spending: Mutex::new(Spending {
                hours: BTreeMap::new(),
                answers: VecDeque::new(),
                time_allowed: RESPONSE_TIME_PER_MINUTE,
            }),
            pause: watch::Sender::new(None),
        }
    }

    fn spending(&self) -> MutexGuard<'_, Spending> {
        self.spending.lock().expect("no holder panics")
    }

    /// Subscribes to pauses. Each is announced as it begins, with the time at which it ends.
    pub fn pauses(&self) -> watch::Receiver<Option<Pause>> {
        self.pause.subscribe()
    }

    /// Waits until a sync may send a request, or says that it must stop.
    pub(super) async fn admit(&self, pool: Pool, points: impl Fn() -> u64) -> Result<()> {
        loop {
            let now = self.clock.instant();
            self.check_points(pool, &points, now)?;
            let pause_ends_at = self.spending().pause_ends_at(now);
            if let Some(until) = pause_ends_at.filter(|_| pool == Pool::Graphql) {
                self.pause_until(until, PauseCause::OwnPace);
            }
            let pause = self.pause.borrow().map(|it| it.until);
            match pause.filter(|until| *until > now) {
                Some(until) => self.clock.sleep(until - now).await,
                None => return Ok(()),
            }
        }
    }

    fn check_points(&self, pool: Pool, points: impl Fn() -> u64, now: Instant) -> Result<()> {
        let hour = self.spending().hours.get(&pool).copied();
        // Computing a query's cost means parsing it, so that is skipped while plenty of points are
        // left.
        let Some(hour) = hour.filter(|it| it.ends_at > now && it.left < it.reserve + MOST_POINTS)
        else {
            return Ok(());
        };
        if hour.left >= hour.reserve + points() {
            return Ok(());
        }
        let wait = hour.ends_at - now;
        if wait > LONGEST_WAIT {
            let left = hour.left;
            return Err(Error::BudgetSpent { left, wait });
        }
        self.pause_until(hour.ends_at, PauseCause::RateLimit);
        Ok(())
    }

    /// Records that GitHub has asked for a wait. The current rate of use caused that, so the rate
    /// is lowered too.
    pub(super) fn note_limit(&self, wait: Duration) {
        let now = self.clock.instant();
        let mut spending = self.spending();
        let tolerated = spending.time_spent(now).mul_f32(0.8).max(LEAST_TIME);
        spending.time_allowed = spending.time_allowed.min(tolerated);
        self.pause_until(now + wait, PauseCause::RateLimit);
    }

    fn pause_until(&self, until: Instant, cause: PauseCause) {
        self.pause.send_if_modified(|pause| {
            let is_later = Some(until) > pause.map(|it| it.until);
            if is_later {
                *pause = Some(Pause { until, cause });
            }
            is_later
        });
    }

    pub(super) fn note_time(&self, pool: Pool, began: Instant) {
        if pool == Pool::Graphql {
            let now = self.clock.instant();
            let mut spending = self.spending();
            spending.forget_old_answers(now);
            spending
                .answers
                .push_back((now, (now - began).min(LONGEST_QUERY)));
        }
    }

    /// Records the points that a reply's headers say are left. A server without limits sends none.
    pub(super) fn note_points(&self, pool: Pool, reply: &HttpReply) {
        let left = reply.number("x-ratelimit-remaining");
        let Some((left, seconds)) = left.zip(reply.seconds_left_in_hour()) else {
            return;
        };
        let left = left.max(0).unsigned_abs();
        let now = self.clock.instant();
        let mut spending = self.spending();
        let reserve = match spending.hours.get(&pool) {
            Some(hour) if hour.ends_at > now => hour.reserve,
            _ => (left / 10).clamp(LEAST_RESERVE, MOST_RESERVE),
        };
        let hour = Hour {
            left,
            reserve,
            ends_at: now + Duration::from_secs(seconds.unsigned_abs()),
        };
        spending.hours.insert(pool, hour);
    }
}

impl Spending {
    fn forget_old_answers(&mut self, now: Instant) {
        self.answers.retain(|(at, _)| *at + MINUTE > now);
    }

    fn time_spent(&mut self, now: Instant) -> Duration {
        self.forget_old_answers(now);
        self.answers.iter().map(|(_, took)| *took).sum()
    }

    /// The time until which to pause, or `None` while the minute's allowance is not spent. A pause
    /// lasts until a quarter of the allowance is free, so that pauses are few.
    fn pause_ends_at(&mut self, now: Instant) -> Option<Instant> {
        let mut spent = self.time_spent(now);
        if spent < self.time_allowed {
            return None;
        }
        let last_to_leave = self.answers.iter().find(|(_, took)| {
            spent -= *took;
            spent <= self.time_allowed * 3 / 4
        });
        last_to_leave.map(|(at, _)| *at + MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_limit_that_one_repository_meets_pauses_the_others_on_its_host_only() {
        let (budgets, clock) = (Budgets::default(), Clock::fake());
        let began = clock.instant();
        budgets.of("github.com", &clock).note_limit(MINUTE);
        for (host, has_waited) in [("github.example", false), ("github.com", true)] {
            let budget = budgets.of(host, &clock);
            budget.admit(Pool::Rest, || 1).await.unwrap();
            assert_eq!(clock.instant() - began >= MINUTE, has_waited);
        }
    }
}
