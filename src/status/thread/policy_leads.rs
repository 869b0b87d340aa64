//! Finds, without a model, the line of policy that a request may be about.

use crate::domain::snapshot::Policy;
use crate::domain::status::Citation;
use crate::domain::ticket::Thread;
use crate::prose::{Prose, telling_words};

/// A line of policy must share at least this many uncommon words with the request.
const LEAST_SHARED: usize = 2;

pub fn policy_lead(thread: &Thread, policy: &Policy) -> Option<Citation> {
    if policy.files.is_empty() {
        return None;
    }
    let asked = telling_words(Prose::of(&thread.opening().body).text());
    let lines = policy.files.iter().flat_map(|(file, text)| {
        (1..)
            .zip(text.lines())
            .map(move |(at, line)| (file, at, line))
    });
    let scored = lines.map(|found| (telling_words(found.2).intersection(&asked).count(), found));
    let (_, (file, line, text)) = scored
        .filter(|(shared, _)| *shared >= LEAST_SHARED)
        .max_by_key(|(shared, _)| *shared)?;
    Some(Citation {
        file: file.clone(),
        line,
        quote: text.trim().to_owned(),
    })
}
