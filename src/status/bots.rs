//! Finds the user accounts that a program writes from, where the name does not show it. Such an
//! account is listed in the settings, or recognised by how it writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::domain::snapshot::{Snapshot, Tally};
use crate::domain::ticket::{Author, Ticket, is_named_like_a_bot};
use crate::domain::ticket::{ChangeExtent, LineHistory};

/// A shorter text is no sign of a bot, because people also repeat "ACK" and "thanks".
const SHORTEST_TEXT: usize = 40;
/// Texts are compared by this many of their first words.
const OPENING_WORDS: usize = 10;
/// An account is judged by at most this many comments, from the newest tickets.
const MOST_READ: usize = 300;
const LEAST_ITEMS: usize = 10;
/// An opening that one account has used on this many tickets counts as a template.
const LEAST_REPEATS: usize = 5;

/// Hashes the first words of a text, or returns `None` for a short text. Mentions and numbers are
/// left out, because they are what a template fills in.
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

/// Returns the accounts for which at least nine comments in ten follow a template. A maintainer
/// with saved replies stays below that, since they also write other things.
fn template_writers(tickets: &[&Ticket]) -> Vec<String> {
    let mut written = FxHashMap::<&str, Vec<(&str, u64)>>::default();
    for ticket in tickets.iter().rev() {
        for comment in &ticket.comments {
            let author = &comment.author;
            let Some(login) = author
                .login
                .as_deref()
                .filter(|_| !author.is_app && !author.is_viewer)
            else {
                continue;
            };
            let own = written.entry(login).or_default();
            if own.len() < MOST_READ && !comment.by_product() {
                own.push((&comment.body, ticket.number));
            }
        }
    }
    let writes_templates = |comments: &[(&str, u64)]| {
        let mut all = Vec::from_iter(
            comments
                .iter()
                .map(|(body, number)| (opening(body), *number)),
        );
        all.sort_unstable();
        let items =
            |same: &[(Option<u64>, u64)]| FxHashSet::from_iter(same.iter().map(|it| it.1)).len();
        let alike = all.chunk_by(|a, b| a.0 == b.0);
        let templates = alike.filter(|same| same[0].0.is_some() && items(same) >= LEAST_REPEATS);
        10 * templates.map(<[_]>::len).sum::<usize>() >= 9 * all.len() && items(&all) >= LEAST_ITEMS
    };
    written
        .par_iter()
        .filter(|(_, comments)| comments.len() >= LEAST_ITEMS && writes_templates(comments))
        .map(|(login, _)| (*login).to_owned())
        .collect()
}

/// Marks these accounts as bots on all that they wrote or did, so that every rule and view sees the
/// same bots.
///
/// `listed` are the bots that the settings name. A mark that no longer holds is taken off.
pub fn mark(tickets: &mut BTreeMap<u64, Arc<Ticket>>, listed: &[String]) {
    let bare = |login: &str| {
        let login = login.trim_start_matches('@').trim_end_matches("[bot]");
        login.to_ascii_lowercase()
    };
    let found = template_writers(&Vec::from_iter(tickets.values().map(Arc::as_ref)));
    let logins: FxHashSet<String> = found.iter().chain(listed).map(|it| bare(it)).collect();
    let is_wrongly_marked = |author: &Author| {
        let name = author.name();
        // Nearly every name is in lower case already, and there may be a million to look up.
        let is_known = !logins.is_empty()
            && match name.bytes().any(|it| it.is_ascii_uppercase() || it == b'[') {
                true => logins.contains(&bare(name)),
                false => logins.contains(name),
            };
        match author.is_machine_user {
            true => !is_known && !is_named_like_a_bot(name),
            false => is_known && !author.is_app,
        }
    };
    let mend = |ticket: &mut Arc<Ticket>| {
        let reviews = ticket.pull.iter().flat_map(|pull| &pull.reviews);
        let has_any = ticket
            .all_comments()
            .map(|it| &it.author)
            .chain(ticket.events.iter().map(|it| &it.actor))
            .chain(reviews.map(|it| &it.author))
            .chain(&ticket.editor)
            .chain([&ticket.author])
            .any(is_wrongly_marked);
        if has_any {
            Arc::make_mut(ticket)
                .for_each_author(|author| author.is_machine_user ^= is_wrongly_marked(author));
        }
    };
    Vec::from_iter(tickets.values_mut())
        .into_par_iter()
        .for_each(mend);
}

/// How often each review bot's comments were acted on, in the pull requests that are cached.
pub fn records(snapshot: &Snapshot) -> std::collections::BTreeMap<String, Tally> {
    let mut records = std::collections::BTreeMap::<String, Tally>::new();
    for pull in snapshot
        .tickets
        .values()
        .filter_map(|it| it.pull.as_deref())
    {
        for thread in pull
            .threads
            .iter()
            .filter(|it| it.opening().author.is_bot())
        {
            // Only open threads are traced. For the others, GitHub's `outdated` flag stands in as
            // the sign that the lines changed.
            let was_acted_on = match snapshot.line_history.get(&pull.history_key(thread)) {
                Some(LineHistory::Changed(change)) => change.extent != ChangeExtent::Beside,
                Some(LineHistory::Unchanged) => false,
                Some(LineHistory::Unknown(_)) | None => thread.outdated,
            };
            records
                .entry(thread.opening().author.name().to_owned())
                .or_default()
                .add(was_acted_on);
        }
    }
    records
}
