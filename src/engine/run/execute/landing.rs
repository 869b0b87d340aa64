//! What to do next about one step, given what was just observed. Pure: `land.rs` makes the moves.
//!
//! A round has four moves: recall, read, check and send. Unless a send clearly succeeds, another
//! round starts, and its read shows whether the step landed.

use std::time::Duration;

use crate::domain::run::{Progress, Status};
use crate::domain::step::{Probe, Step};

/// A step is given up after this many sends that got an unclear answer and that a probe found not
/// to have landed.
const MAX_UNCLEAR: u32 = 3;
const MAX_RATE_LIMITS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    /// The step is being reversed, in a roll-back.
    Back,
}

impl Direction {
    /// What the journal says while the step is on its way.
    pub fn sending(self) -> Progress {
        match self {
            Self::Forward => Progress::Sent,
            Self::Back => Progress::Reverting,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Observation {
    /// The step's state according to the last read, however old that is.
    Recalled(Probe),
    /// The step's state according to a fresh read.
    Read {
        probe: Probe,
        set_by_other: Option<String>,
    },
    /// The read was incomplete. The text says what is missing.
    ReadInPart(String),
    /// The reason that the task must not write now, if there is one.
    Checked(Option<(Status, String)>),
    Sent(SendResult),
}

#[derive(Clone, Debug)]
pub enum SendResult {
    Accepted,
    /// A label or milestone was not deleted, since something uses it.
    InUse(String),
    Unclear {
        why: String,
        timed_out: bool,
    },
    RateLimited {
        wait: Option<Duration>,
    },
    Refused(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    Recall,
    /// Read the step's state. With `is_paced`, wait for a turn to write first, so that the read is
    /// still fresh at the write.
    Read {
        is_paced: bool,
    },
    /// Check whether the task may still write. With `is_unsent`, no send of this step can still be
    /// in effect, so its progress is first reset to `Todo`.
    Check {
        is_unsent: bool,
    },
    Send,
    /// Read the write back, then recall.
    AwaitEffect,
    /// Wait for this many retry pauses, then recall.
    BackOff {
        pauses: u32,
    },
    /// Wait for the rate limit, then recall.
    SitOut {
        wait: Option<Duration>,
        times: u32,
    },

    /// Take the answer as proof that the step landed. Verification reads it back later.
    Trust,
    Settle(Progress),
    Changed(String),
    Refused(String),
    /// The rate limit has not lifted, so the run ends.
    Halt {
        wait: Option<Duration>,
    },
}

/// What has come of one step so far.
pub struct StepLanding<'a> {
    /// The step to carry out. In a roll-back, this is the reverse of the original step.
    pub step: &'a Step,
    way: Direction,
    /// The step's progress as the journal had it at the start.
    journalled: Progress,
    /// Whether the step was sent, by this process or an earlier one.
    was_sent: bool,
    unclear: u32,
    rate_limits: u32,
    /// The reason that the step must not be sent again, if there is one.
    failure: Option<String>,
    /// Whether this round may end in a send.
    may_send: bool,
    /// What this round's read found in the slot, if that is neither the value before the step nor
    /// the value after it.
    divergence: Option<String>,
}

impl<'a> StepLanding<'a> {
    pub fn new(step: &'a Step, way: Direction, journalled: Progress) -> Self {
        // In a roll-back, it is the step before its reversal that the journal calls sent.
        let is_merge_in_doubt =
            step.is_merge() && way == Direction::Forward && journalled == Progress::Sent;
        Self {
            step,
            way,
            was_sent: journalled == way.sending(),
            failure: is_merge_in_doubt.then(|| {
                format!(
                    "{} was sent and has not happened; it is not sent again",
                    step.describe()
                )
            }),
            journalled,
            unclear: 0,
            rate_limits: 0,
            may_send: false,
            divergence: None,
        }
    }

    pub fn next(&mut self, observation: Observation) -> Move {
        match observation {
            Observation::Recalled(probe) => {
                self.may_send = self.failure.is_none() && probe != Probe::Done;
                Move::Read {
                    is_paced: self.may_send && self.step.is_remote(),
                }
            }
            Observation::ReadInPart(why) => Move::Refused(why),
            Observation::Read {
                probe,
                set_by_other,
            } => match probe {
                Probe::Done => Move::Settle(self.found_done()),
                Probe::Pending => self.found_not_done(None, set_by_other),
                Probe::Diverged(why) => self.found_not_done(Some(why), set_by_other),
            },
            Observation::Checked(obstacle) => match (obstacle, self.divergence.take()) {
                (Some((Status::Changed, why)), _) | (None, Some(why)) => Move::Changed(why),
                (Some((_, why)), _) => Move::Refused(why),
                (None, None) => self.send_if_allowed(),
            },
            Observation::Sent(result) => self.after_send(result),
        }
    }

    fn found_done(&self) -> Progress {
        match self.way {
            Direction::Forward if self.was_sent => Progress::Landed,
            Direction::Forward => Progress::AlreadySo,
            // The step that was in doubt never arrived, so there was nothing to take back.
            Direction::Back if !self.was_sent && self.journalled == Progress::Sent => {
                Progress::Todo
            }
            Direction::Back => Progress::Reverted,
        }
    }

    fn found_not_done(&mut self, divergence: Option<String>, set_by_other: Option<String>) -> Move {
        if self.way == Direction::Back || self.step.is_cleanup() {
            // If someone else has set the slot since, this run must leave it alone.
            let set_since = set_by_other.map(|who| format!("{who} has set it since"));
            if let Some(why) = divergence.clone().or(set_since) {
                return Move::Settle(Progress::Left(why));
            }
        }
        if self.way == Direction::Back {
            return self.send_if_allowed();
        }
        self.divergence = divergence;
        // A failed step with no reverse cannot be rolled back as a precaution, so the last probe is
        // believed and the step counts as unsent.
        let is_given_up = self.failure.is_some() && self.step.reversed().is_none();
        let may_still_arrive = self.unclear > 0 || self.journalled == Progress::Sent;
        Move::Check {
            is_unsent: is_given_up || !may_still_arrive,
        }
    }

    fn send_if_allowed(&mut self) -> Move {
        if let Some(why) = self.failure.take() {
            return Move::Refused(why);
        }
        if !self.may_send {
            // The step had looked done, so this round did not wait for its turn to write. Another
            // round has to.
            return Move::Recall;
        }
        self.was_sent = true;
        Move::Send
    }

    fn after_send(&mut self, result: SendResult) -> Move {
        let step = self.step;
        let refused = |why: &str| Some(format!("{} refused: {why}", step.describe()));
        match result {
            SendResult::InUse(why) => Move::Settle(Progress::Left(why)),
            SendResult::Accepted if self.way == Direction::Forward && !step.must_be_read_back() => {
                Move::Trust
            }
            SendResult::Accepted => {
                self.failure = refused("it was accepted, yet had no effect");
                Move::AwaitEffect
            }
            SendResult::Unclear { why, .. } if step.is_merge() => {
                self.failure = Some(format!(
                    "{} failed, and is not sent again: {why}",
                    step.describe()
                ));
                Move::AwaitEffect
            }
            SendResult::Unclear { why, timed_out } => {
                self.unclear += 1;
                // A request that timed out may still arrive, and a second copy of this one could
                // not be removed.
                let must_not_repeat = timed_out && step.reversed().is_none();
                if self.unclear == MAX_UNCLEAR || must_not_repeat {
                    self.failure = Some(format!("{} failed: {why}", step.describe()));
                }
                // A write that did land may take a moment to show.
                Move::BackOff {
                    pauses: 1 << self.unclear,
                }
            }
            SendResult::RateLimited { wait } => {
                self.rate_limits += 1;
                if self.rate_limits > MAX_RATE_LIMITS {
                    Move::Halt { wait }
                } else {
                    Move::SitOut {
                        wait,
                        times: self.rate_limits,
                    }
                }
            }
            SendResult::Refused(why) => {
                self.failure = refused(&why);
                Move::Recall
            }
        }
    }
}

#[cfg(test)]
mod tests;
