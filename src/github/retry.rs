//! Repeating a read: smaller if it was too heavy, later if the answer was unclear or a limit was
//! reached.

use std::cell::Cell;
use std::time::Duration;

use http::Method;

use super::budget::LONGEST_WAIT;
use super::reply::HttpReply;
use super::sizes::QuerySize;
use super::{Client, Error, QuerySizes, Result};

const ATTEMPTS: u32 = 4;
/// Any read waits out a rate limit this short by itself. Outside a sync, a longer one is the
/// caller's decision.
const BRIEF_LIMIT: Duration = Duration::from_secs(10);

impl Client {
    /// Sends a REST read, and retries it like any read.
    pub(super) async fn get(&self, path: &str) -> Result<HttpReply> {
        let read = async || self.rest(Method::GET, path, None).await;
        self.retrying(read, || false).await
    }

    /// `read` is given a size of at most `wanted` entries, and smaller ones until the host accepts
    /// it.
    pub(super) async fn adapting<T>(
        &self,
        operation: &str,
        wanted: usize,
        read: impl AsyncFn(QuerySize) -> Result<T>,
    ) -> Result<T> {
        let offered = self.known().sizes.next(operation);
        let first = QuerySize {
            entries: offered.entries.min(wanted),
            ..offered
        };
        let size = Cell::new(first);
        let shrink = || size.get().smaller().map(|less| size.set(less)).is_some();
        let answer = self
            .retrying(async || read(size.get()).await, shrink)
            .await?;
        let sizes = &mut self.known().sizes;
        if size.get() != first {
            tracing::info!(operation, size = ?size.get(), "asking for less from now on");
            sizes.note_reduction(operation, size.get(), self.budget.clock.now());
        } else if first == offered {
            sizes.note_success(operation, offered);
        }
        Ok(answer)
    }

    /// `shrink` makes the next read smaller, and says whether it could.
    async fn retrying<T>(
        &self,
        read: impl AsyncFn() -> Result<T>,
        shrink: impl Fn() -> bool,
    ) -> Result<T> {
        let mut failures = 0;
        let mut limits = 0;
        loop {
            let pause = match read().await {
                Err(Error::TooHeavy(_)) if shrink() => self.retry_pause,
                Err(Error::TooHeavy(_) | Error::Unclear(_)) if failures + 1 < ATTEMPTS => {
                    // A slow line or a proxy may be failing on a large answer, so less is asked
                    // for.
                    shrink();
                    failures += 1;
                    self.retry_pause * (1 << (failures - 1))
                }
                Err(Error::RateLimited { wait }) if limits + 1 < ATTEMPTS => {
                    let pause = wait.unwrap_or(Duration::from_secs(60 << limits));
                    limits += 1;
                    if self.is_for_sync && pause <= LONGEST_WAIT {
                        // The shared budget makes the next request of every lane wait too.
                        self.budget.note_limit(pause);
                        continue;
                    }
                    if pause > BRIEF_LIMIT {
                        return Err(Error::RateLimited { wait });
                    }
                    pause
                }
                result => return result,
            };
            self.budget.clock.sleep(pause).await;
        }
    }

    /// Gives GitHub a moment for something that it works out only once it is asked.
    pub async fn pause(&self) {
        self.budget.clock.sleep(self.retry_pause).await;
    }

    pub fn sizes(&self) -> QuerySizes {
        self.known().sizes.clone()
    }

    pub fn adopt_sizes(&self, earlier: QuerySizes) {
        self.known().sizes.adopt(earlier, self.budget.clock.now());
    }
}
