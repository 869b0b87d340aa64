//! Decides when the next write may go, within GitHub's limits on creating content. The caller
//! passes the time in.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::domain::settings::GithubSettings;

const PER_MINUTE: usize = 80;
/// This is a second longer than a minute, since GitHub's window and ours do not open at the same
/// instant.
const MINUTE: SignedDuration = SignedDuration::from_secs(61);
const HOUR: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone)]
pub struct Pacer {
    /// The least time between two writes. Zero turns all pacing off.
    interval: SignedDuration,
    per_hour: usize,
    /// The times of earlier writes, oldest first.
    writes: Vec<Timestamp>,
}

impl Pacer {
    pub fn new(settings: &GithubSettings, writes: Vec<Timestamp>) -> Self {
        Self {
            interval: SignedDuration::from_millis(settings.write_interval_ms.into()),
            per_hour: settings.writes_per_hour.get() as usize,
            writes,
        }
    }

    /// Records a write, and returns whether pacing is on.
    pub fn note_write(&mut self, at: Timestamp) -> bool {
        self.writes.push(at);
        !self.interval.is_zero()
    }

    /// Returns how long the next write must wait, leaving room in the hour for `reserve` writes,
    /// and the name of the limit that causes the wait, if any.
    pub fn delay(&self, now: Timestamp, reserve: usize) -> (Duration, Option<&'static str>) {
        if self.interval.is_zero() {
            return (Duration::ZERO, None);
        }
        // This gives the time until the write `back` places from the end has left the window. It is
        // clamped, so that a clock that was set back cannot lengthen it beyond the window.
        let until = |back: usize, window: SignedDuration| {
            let write = self
                .writes
                .len()
                .checked_sub(back)
                .and_then(|index| self.writes.get(index));
            write.map_or(Duration::ZERO, |&at| {
                now.duration_until(at + window)
                    .clamp(SignedDuration::ZERO, window)
                    .unsigned_abs()
            })
        };
        let hourly = if reserve == 0 {
            Duration::ZERO
        } else {
            until(self.per_hour + 1 - reserve.min(self.per_hour), HOUR)
        };
        let limits = [
            (hourly, Some("the hourly write limit")),
            (
                until(PER_MINUTE, MINUTE),
                Some("the write limit per minute"),
            ),
            (until(1, self.interval), None),
        ];
        limits
            .into_iter()
            .max_by_key(|(pause, _)| *pause)
            .expect("there are three")
    }

    /// Estimates how long `writes` more writes will take, counting only the pauses for pacing.
    pub fn estimate(&self, now: Timestamp, writes: usize) -> Duration {
        if self.interval.is_zero() {
            return Duration::ZERO;
        }
        let mut ahead = self.clone();
        let mut then = now;
        for _ in 0..writes {
            then += ahead.delay(then, 2).0;
            ahead.note_write(then);
        }
        now.duration_until(then).unsigned_abs()
    }

    /// The most writes that can go within a span.
    pub fn writes_within(&self, span: Duration) -> usize {
        span.as_millis()
            .checked_div(self.interval.unsigned_abs().as_millis())
            .map_or(usize::MAX, |writes| writes as usize + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(write_interval_ms: u32, actions: usize, steps: usize) -> Vec<Timestamp> {
        let mut pacer = Pacer::new(
            &GithubSettings {
                write_interval_ms,
                ..GithubSettings::default()
            },
            Vec::new(),
        );
        let mut now = Timestamp::UNIX_EPOCH;
        for step in (0..actions).flat_map(|_| 0..steps) {
            now += pacer.delay(now, if step == 0 { 2 * steps } else { 0 }).0;
            pacer.note_write(now);
        }
        pacer.writes
    }

    fn most_within(writes: &[Timestamp], seconds: i64) -> usize {
        let within = |start: &Timestamp| {
            writes
                .iter()
                .filter(|at| (0..seconds).contains(&(at.as_second() - start.as_second())))
                .count()
        };
        writes.iter().map(within).max().unwrap()
    }

    #[test]
    fn a_large_batch_stays_inside_both_limits_with_room_to_roll_back() {
        for (interval, steps) in [(1000, 1), (1000, 3), (10, 2)] {
            let writes = schedule(interval, 1200 / steps, steps);
            assert!(most_within(&writes, 60) <= 80);
            assert!(
                (490..=500 - steps).contains(&most_within(&writes, 3600)),
                "{interval} ms, {steps} steps"
            );
        }
    }

    #[test]
    fn a_small_batch_waits_only_for_the_interval() {
        assert_eq!(schedule(1000, 100, 1).last().unwrap().as_second(), 99);
        assert_eq!(schedule(0, 1000, 1).last().unwrap().as_second(), 0);
    }

    #[test]
    fn the_estimate_includes_the_hourly_pause() {
        let pacer = Pacer::new(&GithubSettings::default(), Vec::new());
        assert_eq!(
            pacer.estimate(Timestamp::UNIX_EPOCH, 100),
            Duration::from_secs(99)
        );
        assert_eq!(
            pacer.estimate(Timestamp::UNIX_EPOCH, 600).as_secs() as i64,
            schedule(1000, 600, 1).last().unwrap().as_second()
        );
    }
}
