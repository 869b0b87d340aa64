//! What a person must read before a merge. A merge cannot be undone, so only plain agreement is
//! left out.

use jiff::Timestamp;

use super::talk::{PullTalk, Said};
use crate::domain::item::Evidence;
use crate::domain::status::Remark;
use crate::prose::{HoldCommand, Prose, Topic};
use crate::text::without_comments;

impl PullTalk<'_> {
    /// Returns the remarks to read, oldest first. `approved_at` is the time of a maintainer's first
    /// approval of this head.
    pub fn to_read_before_merging(&self, approved_at: Option<Timestamp>) -> Vec<Remark> {
        let is_since_approval =
            |said: &Said| approved_at.is_some_and(|at| said.at >= at || said.edited_at > Some(at));
        let in_conversation = self.said.iter().filter(|said| {
            let is_open = is_since_approval(said) || self.stands_on_head(said);
            is_open && !self.was_let_go(said)
        });
        let mut in_threads = Vec::new();
        for thread in &self.pull.threads {
            let comments = thread.comments.iter().filter(|it| it.is_a_persons_word());
            // An approval does not clear thread comments, because a review's own comments are dated
            // before it.
            let is_open = !thread.resolved && thread.opening().created_at >= self.pushed_at;
            in_threads.extend(
                comments
                    .map(Said::of)
                    .filter(|it| is_open || is_since_approval(it)),
            );
        }
        let mut all: Vec<Remark> = in_conversation
            .chain(&in_threads)
            .filter_map(|said| self.unless_agreement(said))
            .chain(self.edit_of_description(approved_at))
            .chain(self.stops_outside_the_conversation())
            .collect();
        all.sort_by_key(|remark| remark.at);
        all
    }

    /// Whether the remark was made on this head, and is a reviewing maintainer's or asks not to
    /// merge. Neither the author's answer nor someone else's approval clears such a remark.
    fn stands_on_head(&self, said: &Said) -> bool {
        let is_reviewers = self.statuses.maintainers.include(said.author)
            && !said.author.same_person(&self.ticket.author);
        said.at >= self.pushed_at && (is_reviewers || said.prose.says_stop())
    }

    /// Finds requests not to merge in the title, the description and bots' comments. These always
    /// say a lot, so nothing else in them counts.
    fn stops_outside_the_conversation(&self) -> Vec<Remark> {
        let ticket = self.ticket;
        let opening = [ticket.title.as_str(), &ticket.body].map(|body| Said {
            author: &ticket.author,
            at: ticket.created_at,
            edited_at: None,
            body,
            prose: Prose::of(body),
            anchor: "",
        });
        let by_bots = ticket
            .comments
            .iter()
            .filter(|it| it.author.is_bot() && !it.is_hidden && it.created_at >= self.pushed_at);
        let stop_in = |said: Said| {
            if !said.prose.says_stop() {
                return None;
            }
            let sentence = said
                .prose
                .sentences()
                .find(|it| Prose::of(it).says_stop())?;
            Some(said.quoting(sentence, ticket))
        };
        opening
            .into_iter()
            .chain(by_bots.map(Said::of))
            .filter_map(stop_in)
            .collect()
    }

    /// Whether the writer has dropped the remark, by cancelling their own hold or by approving
    /// afterwards. An approval does not drop a remark about when to merge.
    fn was_let_go(&self, said: &Said) -> bool {
        let written_at = said.edited_at.unwrap_or(said.at).max(said.at);
        let is_own_cancel = |later: &Said| {
            later.author.same_person(said.author)
                && later.prose.hold_command() == Some(HoldCommand::Cancel)
        };
        let mut later = self.said.iter().skip_while(|it| it.at <= written_at);
        let was_cancelled =
            said.prose.hold_command() == Some(HoldCommand::Hold) && later.any(is_own_cancel);
        let mut approvals = self.votes.iter().filter(|it| it.approves_head());
        let has_approved = approvals.any(|it| it.by == said.author.name() && it.at > written_at);
        was_cancelled || (has_approved && !said.prose.touches_on(Topic::Merging))
    }

    fn unless_agreement(&self, said: &Said) -> Option<Remark> {
        let visible = without_comments(said.body);
        if visible.trim().is_empty() || said.prose.is_formula() {
            return None;
        }
        // "Thanks!" may stand above a log or a quotation that is the real message.
        let own = said.prose.text();
        let tells_nothing = own.trim().is_empty() || Prose::of(own).is_formula();
        Some(said.quoting(if tells_nothing { &visible } else { own }, self.ticket))
    }

    fn edit_of_description(&self, approved_at: Option<Timestamp>) -> Option<Remark> {
        let ticket = self.ticket;
        let editor = ticket.editor.as_ref().unwrap_or(&ticket.author);
        let at = ticket.edited_at?;
        if at <= approved_at? || editor.is_bot() {
            return None;
        }
        let by = editor.name().to_owned();
        let text = format!("{by}, {}: an edit of the description", at.strftime("%F"));
        Some(Remark {
            by,
            at,
            evidence: Evidence::linked(text, &ticket.url),
        })
    }

    /// Returns the latest `/hold` that is still in force. A hold outlasts pushes and approvals, and
    /// only its writer or a maintainer can cancel it.
    pub fn hold(&self) -> Option<Remark> {
        let in_threads = self.pull.threads.iter().flat_map(|it| &it.comments);
        let in_threads =
            Vec::from_iter(in_threads.filter(|it| it.is_a_persons_word()).map(Said::of));
        let mut commands: Vec<(&Said, HoldCommand)> = (self.said.iter().chain(&in_threads))
            .filter_map(|said| Some((said, said.prose.hold_command()?)))
            .collect();
        commands.sort_by_key(|(said, _)| said.at);
        let mut holds: Vec<&Said> = Vec::new();
        for (said, command) in commands {
            holds.retain(|it| !it.author.same_person(said.author));
            match command {
                HoldCommand::Hold => holds.push(said),
                HoldCommand::Cancel if self.statuses.maintainers.include(said.author) => {
                    holds.clear()
                }
                HoldCommand::Cancel => {}
            }
        }
        holds
            .last()
            .map(|it| it.quoting(it.prose.text(), self.ticket))
    }
}
