//! The viewer's notifications of one repository.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;

use super::client::segment;
use super::{Client, Result};

#[derive(Deserialize)]
pub struct Notification {
    id: String,
    pub updated_at: Timestamp,
    subject: NotifiedSubject,
}

#[derive(Deserialize)]
struct NotifiedSubject {
    url: Option<String>,
}

impl Notification {
    /// The number of its issue or pull request. Releases and discussions are numbered separately,
    /// so they give `None`.
    pub fn number(&self) -> Option<u64> {
        let (rest, number) = self.subject.url.as_ref()?.rsplit_once('/')?;
        let is_ticket = rest.ends_with("/issues") || rest.ends_with("/pulls");
        number.parse().ok().filter(|_| is_ticket)
    }
}

impl Client {
    pub async fn unread_notifications(&self) -> Result<Vec<Notification>> {
        self.rest_listing("/notifications").await
    }

    pub async fn mark_read(&self, notification: &Notification) -> Result<()> {
        let path = format!("/notifications/threads/{}", segment(&notification.id));
        self.rest_of_viewer(Method::PATCH, &path).await.map(drop)
    }
}
