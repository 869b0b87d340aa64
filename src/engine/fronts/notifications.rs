//! Marking GitHub's notifications as read. It is not part of a run, since it cannot be undone and
//! tells no one.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::engine::Engine;

/// GitHub asks for this much between two writes.
const PAUSE: Duration = Duration::from_secs(1);

/// The issues and pull requests of one repository in which the operator has seen everything.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenTickets {
    pub repo: String,
    pub numbers: Vec<u64>,
    /// What came after this has not been read, so it cannot have been seen.
    pub synced_at: Timestamp,
}

impl Engine {
    /// Gives how many were marked.
    pub async fn mark_notifications_read(&self, seen: &SeenTickets) -> Result<usize> {
        let client = self.client()?;
        let mut unread = client.unread_notifications().await.context(
            "the notifications cannot be read; GitHub gives them only to a classic token with the \
             scope repo or notifications",
        )?;
        unread.retain(|it| {
            it.updated_at <= seen.synced_at
                && it.number().is_some_and(|it| seen.numbers.contains(&it))
        });
        for (done, notification) in unread.iter().enumerate() {
            if done > 0 {
                client.budget.clock.sleep(PAUSE).await;
            }
            client.mark_read(notification).await?;
        }
        Ok(unread.len())
    }
}
