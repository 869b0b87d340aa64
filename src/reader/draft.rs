//! A model's draft, made fit to be posted in the operator's name.

use anyhow::{Context, Result, ensure};

use super::dossier::Dossier;
use super::ticket::TicketCase;
use crate::domain::ticket::same_login;
use crate::prose::Prose;
use crate::text::{links, mentioning_only, redacted};

const LONGEST_DRAFT: usize = 3000;

/// The draft calls only the people of the conversation, and points only where the project or its
/// maintainers do.
///
/// `original` is the issue of which it is a duplicate.
pub fn cleaned(
    text: &str,
    original: Option<u64>,
    dossier: &Dossier,
    case: TicketCase,
) -> Result<String> {
    let TicketCase {
        ticket, snapshot, ..
    } = case;
    let text = redacted(text.trim());
    ensure!(!text.is_empty(), "its step has no text");
    ensure!(text.len() <= LONGEST_DRAFT, "its draft is too long");
    // Bots take orders from a maintainer's comment, and other maintainers count its approval.
    let prose = Prose::of(&text);
    ensure!(
        !prose.has_command()
            && prose.vote().is_none()
            && !(ticket.pull.is_some() && prose.is_assent()),
        "its draft holds a command or a verdict"
    );
    let was_shown = |number: u64| dossier.text.contains(&number.to_string());
    ensure!(
        crate::prose::references(&text, &snapshot.repo).all(was_shown)
            && links::commit_ids(&text).all(|it| dossier.has(it) || dossier.text.contains(it)),
        "its draft names an issue or a commit that it was not shown"
    );

    let is_vouched = |number: u64| {
        dossier.vouched_numbers.contains(&number)
            || [Some(ticket.number), original].contains(&Some(number))
    };
    let files = snapshot.repository.iter().zip(snapshot.default_branch());
    let own_files = Vec::from_iter(files.map(|(it, branch)| format!("{}/blob/{branch}/", it.url)));
    let is_own_file = |address: &str| {
        own_files
            .iter()
            .filter_map(|it| address.strip_prefix(it))
            .any(|path| {
                let path = path.split('#').next().unwrap_or(path);
                !path.contains("..") && dossier.has(path)
            })
    };
    let text = links::keeping_only(&text, |it| {
        dossier.vouched_links.contains(it) || is_own_file(it)
    });
    let text = links::referring_only(&text.context("its draft hides a link")?, is_vouched);
    let speakers = ticket.all_comments().map(|it| &it.author);
    let reviewers = ticket
        .pull
        .iter()
        .flat_map(|it| &it.reviews)
        .map(|it| &it.author);
    let people = speakers
        .chain(reviewers)
        .chain([&ticket.author])
        .filter(|it| !it.is_bot());
    let logins = Vec::from_iter(people.filter_map(|it| it.login.as_deref()));
    Ok(mentioning_only(&text, |name| {
        logins.iter().any(|it| same_login(it, name))
    }))
}
