//! The repository's own facts, which say whether the rest of the cache still holds.

use anyhow::Result;

use crate::domain::ticket::{Repository, Ticket};
use crate::engine::load::facts::Header;
use crate::github::Client;
use crate::store::Cache;

/// Reads the repository's own facts, and keeps the cache true to them.
pub async fn read(client: &Client, cache: &Cache) -> Result<Repository> {
    client.adopt_sizes(cache.get()?);
    let repository = client.repository().await?;
    let origin = client.endpoint.graphql.to_string();
    let before = cache.get::<Header>()?;
    match before.repository.filter(|cached| {
        (&cached.id, &cached.name, &cached.viewer)
            == (&repository.id, &repository.name, &repository.viewer)
            && cached.has_issues == repository.has_issues
            && before.origin == origin
    }) {
        Some(cached) => follow_renames(cache, &cached, &repository)?,
        // The cache is for another repository or account, or every address in it has changed.
        None => cache.clear()?,
    }
    cache.put(&Header {
        origin,
        repository: Some(repository.clone()),
    })?;
    cache.put(&client.sizes())?;
    Ok(repository)
}

/// Applies renames and deletions of labels and milestones to cached tickets. Those change a ticket
/// without touching its `updatedAt`.
fn follow_renames(cache: &Cache, before: &Repository, now: &Repository) -> Result<()> {
    let labels = before.labels.iter().map(|old| {
        (
            &old.name,
            now.labels
                .iter()
                .find(|label| label.id == old.id)
                .map(|label| &label.name),
        )
    });
    let milestones = before.milestones.iter().map(|old| {
        (
            &old.title,
            now.milestones
                .iter()
                .find(|new| new.number == old.number)
                .map(|new| &new.title),
        )
    });
    let is_change = |(old, new): &(&String, Option<&String>)| Some(*old) != *new;
    let (labels, milestones): (Vec<_>, Vec<_>) = (
        labels.filter(is_change).collect(),
        milestones.filter(is_change).collect(),
    );
    if labels.is_empty() && milestones.is_empty() {
        return Ok(());
    }
    let renamed = |changes: &[(&String, Option<&String>)], name: &String| match changes
        .iter()
        .find(|(old, _)| *old == name)
    {
        Some((_, new)) => new.cloned(),
        None => Some(name.clone()),
    };
    let follow = |ticket: &Ticket| {
        let labels: Vec<_> = ticket
            .labels
            .iter()
            .filter_map(|name| renamed(&labels, name))
            .collect();
        let milestone = ticket
            .milestone
            .as_ref()
            .and_then(|title| renamed(&milestones, title));
        (labels != ticket.labels || milestone != ticket.milestone).then(|| Ticket {
            labels,
            milestone,
            ..ticket.clone()
        })
    };
    cache.update(
        &cache
            .tickets()?
            .values()
            .filter_map(|ticket| follow(ticket))
            .collect::<Vec<_>>(),
        &[],
    )
}
