//! The dossier of a review thread, and the checks on a model's answer about it.

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::answer::{LONGEST_SUMMARY, UNGROUNDED};
use super::dossier::{Dossier, PassageHead, as_shown, shortened};
use super::ticket::speaker;
use crate::domain::item::{Confidence, Evidence};
use crate::domain::reading::{Conclusion, Met, Reading, ReadingOrigin, ThreadReading, fingerprint};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Commit, RequestKind, Thread, Ticket};
use crate::status::Maintainers;
use crate::status::thread::{disposition, is_insider, policy};
use crate::text::{fit, masked_for_model};

#[derive(Clone, Copy)]
pub struct ThreadCase<'a> {
    pub pull: &'a Ticket,
    pub thread: &'a Thread,
    pub maintainers: &'a Maintainers<'a>,
    pub snapshot: &'a Snapshot,
    pub room: usize,
    pub origin: ReadingOrigin,
}

/// The code around a thread, without whatever may hold a credential.
#[derive(Default)]
pub struct ThreadCode<'a> {
    pub hunk: &'a str,
    /// How the thread's file has changed since the comment, in words or as a diff.
    pub file_since: Option<String>,
    /// The commits since the comment, each with its diff.
    pub commits: Vec<(&'a Commit, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThreadAnswer {
    summary: Option<String>,
    disposition: String,
    #[serde(rename = "type")]
    kind: Option<RequestKind>,
    reasoning: String,
    policy_file: Option<String>,
    policy_quote: Option<String>,
    #[serde(default)]
    met: Met,
    commit: Option<String>,
    confidence: Option<Confidence>,
}

impl ThreadCase<'_> {
    pub fn dossier(self, code: &ThreadCode) -> Dossier {
        let Self {
            pull, thread, room, ..
        } = self;
        let mut dossier = Dossier::default();
        let policy = policy(pull, self.snapshot);
        let files = Vec::from_iter(policy.iter().flat_map(|it| it.public_files()));
        for (path, text) in &files {
            dossier.heading(&format!("Policy: {}", fit(path, 200)));
            dossier.quoted(&shortened(text, room / 4 / files.len()));
        }
        let patterns = policy.iter().flat_map(|it| &it.patterns).map(|pattern| {
            format!(
                "{}{}\n",
                pattern.section,
                if pattern.is_bug { " (a bug)" } else { "" }
            )
        });
        let patterns = String::from_iter(patterns);
        if !patterns.is_empty() {
            dossier.heading("Known patterns");
            dossier.quoted(&shortened(&patterns, room / 12));
        }
        dossier.heading(&format!(
            "The code as it was, down to {}",
            fit(&thread.place(), 200)
        ));
        let hunk = masked_for_model(code.hunk);
        dossier.quoted(&hunk[hunk.ceil_char_boundary(hunk.len().saturating_sub(room / 16))..]);

        dossier.heading("The thread");
        let may_be_sent = |author| {
            self.origin == ReadingOrigin::Whole || is_insider(author, policy, self.maintainers)
        };
        let said = Vec::from_iter(
            thread
                .comments
                .iter()
                .filter(|it| !it.is_hidden && may_be_sent(&it.author)),
        );
        for (at, comment) in said.iter().enumerate() {
            let who = speaker(&comment.author, pull, self.maintainers);
            let about = format!("{who}, {}", comment.created_at.strftime("%F"));
            let text = as_shown(&comment.body, room / 6 / said.len());
            dossier.passage(PassageHead::named(&format!("C{at}"), &about), &text);
        }
        if let Some(change) = &code.file_since {
            dossier.heading("That file, from the comment to now");
            dossier.quoted(&shortened(change, room / 4));
        }
        if !code.commits.is_empty() {
            dossier.heading("The latest commits since the comment");
        }
        for (commit, diff) in &code.commits {
            let text = format!("{}\n{diff}", commit.headline);
            dossier.commit(
                &commit.sha,
                "",
                &shortened(&text, room / 6 / code.commits.len()),
            );
        }
        dossier
    }

    pub fn reading(
        self,
        answer: ThreadAnswer,
        code: &ThreadCode,
        dossier: &Dossier,
    ) -> Result<Reading> {
        let policy = policy(self.pull, self.snapshot);
        let is_there = |(file, quote): &(String, String)| {
            policy.is_some_and(|it| disposition::cite(file, quote, it).is_some())
        };
        let quoted = answer.policy_file.zip(answer.policy_quote).filter(is_there);
        let (kind, quoted) = match (answer.disposition.as_str(), answer.kind, quoted) {
            ("needs-my-decision", ..) => (None, None),
            ("accept-as-is", kind @ Some(_), _) => (kind, None),
            ("policy-override", kind @ Some(_), quoted @ Some(_)) => (kind, quoted),
            ("policy-override", Some(_), None) => bail!(UNGROUNDED),
            _ => bail!("its answer lacks a disposition or a type"),
        };
        let saw_changes = code.file_since.is_some() || !code.commits.is_empty();
        let met = if saw_changes {
            answer.met
        } else {
            Met::CannotTell
        };
        let named = answer
            .commit
            .filter(|it| met == Met::Yes && !it.trim().is_empty());
        let commit = named
            .map(|it| dossier.commit_of(&it).context(UNGROUNDED))
            .transpose()?;
        let cited = code
            .commits
            .iter()
            .find(|(it, _)| Some(it.sha.as_str()) == commit);
        let ground = cited.map(|(it, _)| {
            let text = format!(
                "{} \"{}\" meets the request",
                crate::text::short_sha(&it.sha),
                it.headline
            );
            Evidence::linked(text, format!("{}/commits/{}", self.pull.url, it.sha))
        });
        let summary = answer.summary.as_ref().unwrap_or(&answer.reasoning);
        Ok(Reading {
            fingerprint: fingerprint(self.pull, Some(self.thread)),
            origin: self.origin,
            summary: fit(summary.trim(), LONGEST_SUMMARY),
            confidence: answer.confidence.unwrap_or(Confidence::Low),
            grounds: Vec::from_iter(ground),
            conclusion: Conclusion::Thread(ThreadReading {
                kind,
                policy: quoted,
                reasoning: fit(&answer.reasoning, 400),
                met,
                commit: commit.map(str::to_owned),
            }),
        })
    }
}
