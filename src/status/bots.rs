//! User accounts that a program writes from, where the name does not tell: by the settings, or by how they write.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Author, Snapshot, same_login};

/// People repeat "ACK" and "thanks", so a shorter text says nothing.
const SHORTEST_TEXT: usize = 40;
/// So many of a text's first words tell it from others.
const OPENING_WORDS: usize = 10;
const LEAST_ITEMS: usize = 10;
/// An opening that one account has used on so many items is a formula.
const LEAST_REPEATS: usize = 5;

/// Without names and numbers, which a formula has in its blanks.
fn opening(body: &str) -> Option<u64> {
    use std::hash::{Hash, Hasher};
    let mut hasher = rustc_hash::FxHasher::default();
    let words = body
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c == '@' || c.is_ascii_digit()));
    words
        .take(OPENING_WORDS)
        .for_each(|word| word.hash(&mut hasher));
    (body.len() >= SHORTEST_TEXT).then(|| hasher.finish())
}

/// Those of whose comments nine in ten are formulas. A maintainer with saved replies also writes other things.
fn repeaters(snapshot: &Snapshot) -> BTreeSet<String> {
    let mut openings = FxHashMap::<&str, Vec<(Option<u64>, u64)>>::default();
    for ticket in snapshot.tickets.values() {
        for comment in &ticket.comments {
            let author = &comment.author;
            if let Some(login) = &author.login
                && !(author.is_bot() || author.is_viewer || comment.by_product())
            {
                openings
                    .entry(login)
                    .or_default()
                    .push((opening(&comment.body), ticket.number));
            }
        }
    }
    let writes_formulas = |all: &mut Vec<(Option<u64>, u64)>| {
        all.sort_unstable();
        let items =
            |same: &[(Option<u64>, u64)]| FxHashSet::from_iter(same.iter().map(|it| it.1)).len();
        let alike = all.chunk_by(|a, b| a.0 == b.0);
        let formulas = alike.filter(|same| same[0].0.is_some() && items(same) >= LEAST_REPEATS);
        10 * formulas.map(<[_]>::len).sum::<usize>() >= 9 * all.len() && items(all) >= LEAST_ITEMS
    };
    openings.retain(|_, all| all.len() >= LEAST_ITEMS && writes_formulas(all));
    openings.into_keys().map(str::to_owned).collect()
}

/// Marks them in all that they wrote or did, so that every rule and view sees the same bots.
pub fn mark(snapshot: &mut Snapshot) {
    let mut logins = repeaters(snapshot);
    logins.extend(snapshot.settings.issues.bots.iter().cloned());
    if logins.is_empty() {
        return;
    }
    let is_unmarked =
        |author: &Author| !author.is_bot() && logins.iter().any(|it| same_login(it, author.name()));
    for ticket in snapshot.tickets.values_mut() {
        let reviews = ticket.pull.iter().flat_map(|pull| &pull.reviews);
        let has_any = ticket
            .all_comments()
            .map(|it| &it.author)
            .chain(ticket.events.iter().map(|it| &it.actor))
            .chain(reviews.map(|it| &it.author))
            .chain(&ticket.editor)
            .chain([&ticket.author])
            .any(is_unmarked);
        if has_any {
            Arc::make_mut(ticket)
                .for_each_author(|author| author.is_machine_user |= is_unmarked(author));
        }
    }
}
