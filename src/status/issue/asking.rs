//! Who has asked whom for something.

use super::{Talk, remark};
use crate::model::{Comment, Evidence, Remark, same_login};
use crate::text::{phrase, prose, sentences, without_comments, without_inline_code};

pub fn mentioned(text: &str) -> impl Iterator<Item = &str> {
    phrase!(r"\B@[\w-]+")
        .find_iter(text)
        .map(|found| found.as_str())
}

/// The sentence in which the writer's own words mention the login.
pub fn mentions(body: &str, login: &str) -> Option<String> {
    if !mentioned(body).any(|it| same_login(it, login)) {
        return None;
    }
    let text = without_comments(&prose(body));
    let names_them =
        |sentence: &&str| mentioned(&without_inline_code(sentence)).any(|it| same_login(it, login));
    sentences(&text).find(names_them).map(str::to_owned)
}

/// Thanks or assent, and nothing that calls for a reply.
pub fn is_acknowledgement(body: &str) -> bool {
    let text = prose(body);
    let assents = phrase!(
        r"(?i)\b(thanks?|thx|ty|ok(ay)?|great|nice|cool|perfect|awesome|got it|understood|makes sense|sounds good|will do|agreed?|i see)\b|^\W*(\+1)?\W*$"
    );
    let goes_on = phrase!(r"(?i)[?？]|\b(but|however|still|though|why|not|again)\b|n['’]t\b");
    let is_all_prose = text.chars().count() == body.replace("\r\n", "\n").chars().count();
    crate::prose::is_plain_agreement(body)
        || (is_all_prose
            && text.len() <= 160
            && assents.is_match(&text)
            && !goes_on.is_match(&text))
}

/// Whether the sentence asks the one it is addressed to about the report. Maintainers also think aloud.
fn asks_about_the_report(sentence: &str) -> bool {
    let requests = phrase!(
        r"(?i)\bplease,? (also )?(provide|share|attach|post|send|try|confirm|paste|include|add|give|let us know|tell)\b"
    );
    let is_aside = phrase!(r"(?i)\b(we|i|us|anyone|someone|anybody|thoughts|maybe|perhaps|why not|(what|how) about|right|no\?)\b|^(isn|wouldn|shouldn|couldn|doesn)['’]t\b")
        .is_match(sentence)
        && !phrase!(r"(?i)\byour?\b").is_match(sentence);
    let invites_work = phrase!(r"(?i)\b(pr|pull request|patch|contribut\w+|(work|working) on|take (this|it)|interested in)\b").is_match(sentence);
    let is_about_closing = phrase!(r"(?i)\b(be closed|close (this|it))\b").is_match(sentence);
    (requests.is_match(sentence) || (sentence.ends_with(['?', '？']) && !is_aside))
        && !invites_work
        && !is_about_closing
}

impl Talk<'_> {
    /// By a needs-info label, or in a maintainer's last comment.
    pub(super) fn question(&self, label: Option<&str>, is_old: bool) -> Option<Remark> {
        let issue = self.issue;
        // A deleted account will not answer.
        issue.author.login.as_ref()?;
        let last_word = self.maintainers_last_word();
        let by_label = label.map(|name| {
            let at = issue
                .labelled_at(name)
                .or(last_word.map(|at| self.said[at].created_at))
                .unwrap_or(issue.created_at);
            let evidence = Evidence::new(format!("Labelled {name}, as of {}", at.strftime("%F")));
            Remark {
                by: "a maintainer".to_owned(),
                at,
                evidence,
            }
        });
        let may_ask =
            label.is_some() || (self.is_from_outsider && !self.stands_without_its_reporter(is_old));
        let in_words = last_word
            .filter(|_| may_ask)
            .and_then(|at| self.question_in(at));
        by_label.into_iter().chain(in_words).max_by_key(|it| it.at)
    }

    /// The project has taken it on, or it is an old idea, which does not lapse with whoever had it.
    fn stands_without_its_reporter(&self, is_old: bool) -> bool {
        let accepted =
            phrase!(r"(?i)\b(accepted|approved|confirmed|planned|help\W?wanted|good\W?first)\b");
        let idea = phrase!(r"(?i)\b(feature|enhancement|proposal|idea|rfc)\b");
        let mut marks = self.issue.labels.iter().chain(&self.issue.issue_type);
        marks.any(|it| {
            (accepted.is_match(it) && !it.to_lowercase().contains("not"))
                || (is_old && idea.is_match(it))
        })
    }

    fn question_in(&self, position: usize) -> Option<Remark> {
        let comment = self.said[position];
        let text = prose(&comment.body);
        let before = self.said[..position]
            .iter()
            .rfind(|it| !it.author.same_person(&comment.author));
        let is_for_reporter = if mentioned(&text).next().is_some() {
            mentioned(&text).any(|login| same_login(login, self.issue.author.name()))
        } else {
            before.is_none_or(|earlier| self.is_reporters(earlier))
        };
        let asking = sentences(&text).find(|it| is_for_reporter && asks_about_the_report(it))?;
        Some(remark(self.issue, comment, asking))
    }

    /// The latest mention of the operator, or question to them, since their last word.
    pub(super) fn call_on_viewer(&self, question: Option<&Remark>) -> Option<Remark> {
        let viewer = &self.statuses.snapshot.repository.as_ref()?.viewer;
        let own_word = self.said.iter().rposition(|it| it.author.is_viewer);
        let since = &self.said[own_word.map_or(0, |at| at + 1)..];
        // The reporter's reply to a question is an answer, whomever it names.
        let is_answer = |comment: &Comment| question.is_some() && self.is_reporters(comment);
        let by_mention = since
            .iter()
            .rev()
            .filter(|it| !is_answer(it))
            .find_map(|it| Some(remark(self.issue, it, &mentions(&it.body, viewer)?)));
        let by_question = || {
            let [only] = since else { return None };
            own_word.filter(|_| !is_answer(only))?;
            let text = prose(&only.body);
            let is_to_you =
                |it: &&str| it.ends_with(['?', '？']) && phrase!(r"(?i)\byour?\b").is_match(it);
            let asking = sentences(&text)
                .find(is_to_you)
                .filter(|_| mentioned(&text).next().is_none())?;
            Some(remark(self.issue, only, asking))
        };
        let in_opening = || {
            let issue = self.issue;
            let is_unanswered = self.said.is_empty()
                && question.is_none()
                && !issue.author.is_viewer
                && !issue.author.is_bot();
            let sentence = mentions(&issue.body, viewer).filter(|_| is_unanswered)?;
            let opening = Comment {
                author: issue.author.clone(),
                created_at: issue.created_at,
                ..Comment::default()
            };
            Some(remark(self.issue, &opening, &sentence))
        };
        by_mention.or_else(by_question).or_else(in_opening)
    }
}
