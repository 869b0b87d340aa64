//! Without a model: the line of policy that a request may be about.

use std::collections::BTreeSet;

use super::wording::own_words;
use crate::model::{Citation, Policy, Thread};
use crate::text::regex;

/// So many telling words must be shared.
const LEAST_SHARED: usize = 2;

/// Cut to their first letters, so that "flags" meets "flag".
fn telling_words(text: &str) -> BTreeSet<String> {
    let common = regex!(
        r"^(th(is|at|ese|ose|ere|ey|em|eir|en|an)|wh(at|en|ich|ere|y)|with(out)?|from|into|have|here|just|also|only|should|would|could|must|please|make|does|need|every|always|never|some|more|like|your|will|code|file|line)s?$"
    );
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .map(str::to_lowercase);
    let telling = words.filter(|word| word.chars().count() >= 4 && !common.is_match(word));
    telling
        .map(|word| word.trim_end_matches('s').chars().take(6).collect())
        .collect()
}

pub fn policy_lead(thread: &Thread, policy: &Policy) -> Option<Citation> {
    if policy.files.is_empty() {
        return None;
    }
    let asked = telling_words(&own_words(&thread.opening().body));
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
