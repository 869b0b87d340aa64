//! Who has asked whom for something.

use super::{ReadComment, Talk, remark};
use crate::domain::item::Evidence;
use crate::domain::status::Remark;
use crate::domain::ticket::Comment;
use crate::prose::Prose;
use crate::prose::names::LabelMeaning;

impl Talk<'_> {
    /// Returns the latest question to the reporter, whether it was put by a needs-info label or in
    /// a maintainer's last comment.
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

    /// Whether the issue stays valid even if its reporter is silent: the project has taken it on,
    /// or it is an old idea.
    fn stands_without_its_reporter(&self, is_old: bool) -> bool {
        self.is_accepted() || (is_old && self.issue.is_marked(LabelMeaning::Idea))
    }

    pub(super) fn is_accepted(&self) -> bool {
        self.issue.is_marked(LabelMeaning::Accepted)
    }

    fn question_in(&self, position: usize) -> Option<Remark> {
        let comment = &self.said[position];
        let before = self.said[..position]
            .iter()
            .rfind(|it| !it.author.same_person(&comment.author));
        let by_name = comment.prose.is_addressed_to(self.issue.author.name());
        let is_for_reporter =
            by_name.unwrap_or_else(|| before.is_none_or(|it| self.is_reporters(it)));
        let asking = comment
            .prose
            .request_to_reporter()
            .filter(|_| is_for_reporter)?;
        Some(remark(self.issue, comment, asking))
    }

    /// Returns the latest mention of the operator, or question to them, since their last comment.
    pub(super) fn call_on_viewer(&self, question: Option<&Remark>) -> Option<Remark> {
        let viewer = &self.statuses.snapshot.repository.as_ref()?.viewer;
        let own_word = self.said.iter().rposition(|it| it.author.is_viewer);
        let since = &self.said[own_word.map_or(0, |at| at + 1)..];
        // The reporter's reply to a question counts as an answer, even if it mentions the operator.
        let is_answer = |comment: &ReadComment| question.is_some() && self.is_reporters(comment);
        let by_mention = since
            .iter()
            .rev()
            .filter(|it| !is_answer(it))
            .find_map(|it| Some(remark(self.issue, it, it.prose.mention_of(viewer)?)));
        let by_question = || {
            let [only] = since else { return None };
            own_word.filter(|_| !is_answer(only))?;
            Some(remark(
                self.issue,
                only,
                only.prose.question_to_the_reader()?,
            ))
        };
        let in_opening = || {
            let issue = self.issue;
            let is_unanswered = self.said.is_empty()
                && question.is_none()
                && !issue.author.is_viewer
                && !issue.author.is_bot();
            let description = Prose::of(&issue.body);
            let sentence = description.mention_of(viewer).filter(|_| is_unanswered)?;
            let opening = Comment {
                author: issue.author.clone(),
                created_at: issue.created_at,
                ..Comment::default()
            };
            Some(remark(self.issue, &opening, sentence))
        };
        by_mention.or_else(by_question).or_else(in_opening)
    }
}
