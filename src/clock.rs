//! The time by which requests are paced and reads are aged.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;

/// The machine's clock, or in tests one that jumps over every wait.
#[derive(Clone, Default)]
pub struct Clock {
    /// How far it has jumped. `None` for the real one.
    skipped: Option<Arc<Mutex<Duration>>>,
}

impl Clock {
    #[cfg(test)]
    pub fn fake() -> Self {
        Self {
            skipped: Some(Arc::default()),
        }
    }

    /// The wall clock, which goes on while a laptop sleeps.
    pub fn now(&self) -> Timestamp {
        Timestamp::now() + self.lead()
    }

    /// The monotonic clock, which nobody can set back.
    pub fn instant(&self) -> Instant {
        Instant::now() + self.lead()
    }

    pub async fn sleep(&self, pause: Duration) {
        if self.skipped.is_some() {
            self.skip(pause);
            tokio::task::yield_now().await;
        } else {
            tokio::time::sleep(pause).await;
        }
    }

    /// Moves a fake clock on. The real one cannot be moved.
    pub fn skip(&self, span: Duration) {
        if let Some(skipped) = &self.skipped {
            *skipped.lock().expect("no holder panics") += span;
        }
    }

    fn lead(&self) -> Duration {
        match &self.skipped {
            Some(skipped) => *skipped.lock().expect("no holder panics"),
            None => Duration::ZERO,
        }
    }
}
