//! What a model is told of the project: its own rules, its releases and its saved replies.

use super::dossier::{Dossier, PassageHead, as_shown};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;

/// Where GitHub looks for a project's guides.
pub const GUIDE_FILES: [&str; 6] = [
    ".github/CONTRIBUTING.md",
    "CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    ".github/SUPPORT.md",
    "SUPPORT.md",
    "docs/SUPPORT.md",
];

/// What is read from the default branch, once for all subjects.
#[derive(Default)]
pub struct ProjectRules {
    /// Each with its path.
    pub guides: Vec<(String, String)>,
    /// The newest first, each with its date.
    pub releases: Vec<String>,
}

impl ProjectRules {
    pub(super) fn write(
        &self,
        dossier: &mut Dossier,
        ticket: &Ticket,
        snapshot: &Snapshot,
        room: usize,
    ) {
        dossier.heading(&format!("The project: {}", snapshot.repo));
        let latest = snapshot
            .repository
            .iter()
            .flat_map(|it| it.latest_release.clone());
        let releases = if self.releases.is_empty() {
            latest.collect()
        } else {
            self.releases.clone()
        };
        if !releases.is_empty() {
            dossier.passage(
                PassageHead::named("releases", "The latest"),
                &releases.join(", "),
            );
        }
        let mut write = |name: &str, about: &str, text: &str, bytes: usize| {
            dossier.vouch_for(text, &snapshot.repo);
            dossier.passage(PassageHead::named(name, about), &as_shown(text, bytes));
        };
        if let Some(guidance) = &snapshot.settings.triage.guidance {
            write("guidance", "The project's advice on triage", guidance, room);
        }
        for (path, text) in &self.guides {
            write(path, "", text, room / self.guides.len());
        }
        if ticket.pull.is_some() {
            return;
        }
        for template in snapshot.templates.iter() {
            let required = match template.required.join("; ").as_str() {
                "" => String::new(),
                fields => format!("\nRequired: {fields}"),
            };
            let text = format!("{}{required}", template.body);
            write(
                &template.path,
                "An issue template",
                &text,
                room / 2 / snapshot.templates.len(),
            );
        }
        let saved = snapshot.settings.issues.replies.iter();
        let replies: String = saved
            .chain(snapshot.more_replies.iter())
            .map(|it| format!("{}: {}\n", it.name, it.body.fill(ticket, snapshot)))
            .collect();
        if !replies.is_empty() {
            write(
                "replies",
                "Saved replies and contact links, to be used only where they fit",
                &replies,
                room / 2,
            );
        }
    }
}
