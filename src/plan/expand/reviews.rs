//! A review, and the answers to planning feedback.

use super::{Builder, Refusable, within_limit};
use crate::conventions::planning;
use crate::domain::markers;
use crate::domain::review::{ReviewComment, Verdict};
use crate::domain::snapshot::Class;
use crate::domain::step::{FileAtHead, NewReview, Post, ReviewEvent, Step};
use crate::domain::ticket::{Pull, Ticket};
use crate::text::{code, redacted, short_sha};

impl<'a> Builder<'a> {
    pub(super) fn open_pull(&self) -> Refusable<(&'a Ticket, &'a Pull)> {
        let ticket = self.ticket()?;
        match &ticket.pull {
            Some(pull) if ticket.is_open() => Ok((ticket, pull)),
            _ => Err(format!("#{} is {}", ticket.number, ticket.state)),
        }
    }

    pub fn review(
        &mut self,
        head: &str,
        verdict: Verdict,
        body: &str,
        comments: &[ReviewComment],
    ) -> Refusable {
        let (ticket, pull) = self.open_pull()?;
        if pull.head_sha != head {
            return Err(format!(
                "{} was reviewed, and the head is now {}; review it again",
                short_sha(head),
                short_sha(&pull.head_sha)
            ));
        }
        let is_said = |marker: &str| ticket.viewer_has_written(marker);
        let marker_of = |comment: &ReviewComment| markers::review_finding(&comment.key);
        let (on_files, fresh): (Vec<&ReviewComment>, Vec<_>) = comments
            .iter()
            .filter(|comment| !is_said(&marker_of(comment)))
            .partition(|comment| comment.in_diff && comment.line == 0);
        for comment in &on_files {
            let marker = self.marker(&format!(
                "file-{}",
                crate::text::short_digest([&comment.key])
            ));
            let post = Post {
                number: ticket.number,
                thread: None,
                file: Some(FileAtHead {
                    path: comment.path.clone(),
                    head: head.to_owned(),
                }),
                body: within_limit(format!(
                    "{}\n\n{marker}\n{}",
                    redacted(comment.body.trim()),
                    marker_of(comment)
                ))?,
                marker,
            };
            self.push(Step::Post {
                post,
                present: true,
            });
        }
        let gist = markers::review(head, &verdict.to_string(), body);
        if fresh.is_empty() && is_said(&gist) {
            self.expansion.remarks.push(format!(
                "This review of #{} is posted already.",
                ticket.number
            ));
            return Ok(());
        }
        if fresh.is_empty()
            && body.trim().is_empty()
            && (verdict != Verdict::Approve || ticket.author.is_viewer)
        {
            let remark = format!(
                "The review of #{} has no body and no new comment, so nothing is posted.",
                ticket.number
            );
            self.expansion
                .remarks
                .extend(on_files.is_empty().then_some(remark));
            return Ok(());
        }
        let marked = |comment: &ReviewComment| {
            within_limit(format!(
                "{}\n\n{}",
                redacted(comment.body.trim()),
                marker_of(comment)
            ))
        };
        let (inline, elsewhere): (Vec<_>, Vec<_>) =
            fresh.into_iter().partition(|comment| comment.in_diff);
        let mut text = redacted(body.trim()).into_owned();
        for comment in elsewhere {
            text += &format!("\n\n{}: {}", code(&comment.place()), marked(comment)?);
        }
        let event = match verdict {
            Verdict::Approve if !ticket.author.is_viewer => ReviewEvent::Approve,
            Verdict::RequestChanges if !ticket.author.is_viewer => ReviewEvent::RequestChanges,
            _ => ReviewEvent::Comment,
        };
        let marker = self.marker("review");
        let comments = inline.into_iter().map(|comment| {
            Ok(ReviewComment {
                body: marked(comment)?,
                ..comment.clone()
            })
        });
        let review = NewReview {
            number: ticket.number,
            head: head.to_owned(),
            event,
            body: within_limit(format!("{}\n\n{gist}\n{marker}", text.trim_start()))?,
            comments: comments.collect::<Refusable<_>>()?,
            marker,
        };
        self.expansion.irreversible.push(format!(
            "The review of #{} cannot be taken back once it is submitted.",
            ticket.number
        ));
        self.push(Step::Review { review });
        Ok(())
    }

    pub fn classify(&mut self, comment: &str, class: Class) -> Refusable {
        self.answer(comment, planning::reply_line(class, "", ""))
    }

    pub fn amend(&mut self, comment: &str) -> Refusable {
        let number = self.open_pull()?.0.number;
        let commit = self
            .snapshot
            .draft_commits
            .get(&self.order.id)
            .ok_or("it is drafted only in the preview")?
            .clone()?;
        let line = planning::reply_line(
            Class::Amended,
            commit.path.rsplit('/').next().unwrap_or_default(),
            &commit.sha,
        );
        self.expansion.irreversible.push(format!(
            "The commit to {} stays once it is made, and cannot be recalled once it is pushed.",
            commit.path
        ));
        self.push(Step::Commit {
            commit: commit.clone(),
        });
        self.push(Step::Push { number, commit });
        self.answer(comment, line)
    }

    fn answer(&mut self, id: &str, line: String) -> Refusable {
        let ticket = self.open_pull()?.0;
        let (comment, thread) = planning::find(ticket, id).ok_or("the comment was deleted")?;
        if planning::is_answered(ticket, id, self.snapshot) {
            return Err("it has been answered already".to_owned());
        }
        let link = if thread.is_some() {
            String::new()
        } else {
            format!("\nIn answer to {}", ticket.url_of(&comment))
        };
        self.post(
            thread,
            &format!("{}\n{line}{link}", markers::planning_reply(id)),
            None,
        )
    }
}
