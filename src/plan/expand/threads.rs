//! Actions on review threads. The reply comes first, so a thread is never resolved without its
//! reason.

use super::{Builder, Refusable};
use crate::domain::item::Target;
use crate::domain::review::{DiffLine, diff_lines};
use crate::domain::step::Step;
use crate::domain::ticket::{Comment, Thread};
use crate::status::thread::{ReplyKind, evidence, evidence_reply, fix_reply, policy_reply};

const WITHOUT_EVIDENCE: &str = "Resolving this thread by the maintainer's decision.";

impl<'a> Builder<'a> {
    fn thread(&self) -> Refusable<&'a Thread> {
        let Target::Thread { id, .. } = &self.order.subject.target else {
            return Err("it is not a thread".to_owned());
        };
        self.ticket()?
            .thread(id)
            .ok_or_else(|| "the thread was deleted".to_owned())
    }

    pub fn reply(&mut self, body: &str, resolve: bool) -> Refusable {
        let thread = self.thread()?;
        let quotes_policy =
            policy_reply(self.ticket()?, thread, self.snapshot).is_some_and(|reply| reply == body);
        let kind = if resolve {
            ReplyKind::Resolve
        } else if quotes_policy {
            ReplyKind::Policy
        } else {
            ReplyKind::Reply
        };
        self.post(Some(thread), body, Some(kind.marker(thread)))?;
        if resolve {
            self.set_resolved(true)
        } else {
            Ok(())
        }
    }

    pub fn resolve(&mut self, is_quiet: bool, commit: Option<&str>) -> Refusable {
        let thread = self.thread()?;
        if thread.resolved {
            return self.set_resolved(true);
        }
        let cited = match evidence::of(self.ticket()?, thread, self.snapshot) {
            _ if let Some(sha) = commit => Some(fix_reply(evidence::named_commit(
                self.ticket()?,
                thread,
                sha,
            )?)),
            _ if !self.order.cites_commit => None,
            Ok(evidence) => Some(evidence_reply(thread, &evidence)),
            Err(why) => return Err(format!("the commit evidence no longer holds: {why}")),
        };
        if is_quiet {
            let number = self.ticket()?.number;
            let kept = cited.map(|text| format!("Resolved quietly on #{number}. {text}"));
            self.expansion.remarks.extend(kept);
            return self.set_resolved(true);
        }
        let body = cited.unwrap_or_else(|| WITHOUT_EVIDENCE.to_owned());
        let is_repeat = |comment: &Comment| {
            comment.by_product()
                && comment.body.starts_with(&body)
                && !comment.carries(&self.marker("post"))
        };
        if thread.comments.iter().any(is_repeat) {
            self.set_resolved(true)
        } else {
            self.reply(&body, true)
        }
    }

    pub fn apply_suggestion(&mut self) -> Refusable {
        let number = self.ticket()?.number;
        let thread = self.thread()?;
        if self.snapshot.current_pull != Some(number) {
            return Err(format!(
                "the branch of #{number} is not checked out here; run `tidewatch checkout {number}`"
            ));
        }
        self.edit_file(&thread.path, |text| suggested(thread, text))?;
        let author = thread.suggestion().map(|(comment, _)| &comment.author);
        let other = author.filter(|author| !author.is_viewer);
        self.expansion.co_author = other.and_then(|author| author.owned_login());
        self.expansion.cautions.push(format!(
            "The suggestion by {} on {} goes into a commit in your clone.",
            author.map_or("ghost", |it| it.name()),
            thread.place()
        ));
        self.expansion.remarks.push(format!(
            "The suggestion on {} is committed in your clone only; `git push` brings it to \
             #{number}.",
            thread.place()
        ));
        Ok(())
    }

    pub fn set_resolved(&mut self, resolved: bool) -> Refusable {
        self.push(Step::Resolution {
            number: self.ticket()?.number,
            thread: self.thread()?.id.clone(),
            resolved,
        });
        Ok(())
    }
}

/// The file with the thread's suggestion in place of its flagged lines, which must stand there to
/// the letter.
pub fn suggested(thread: &Thread, text: &str) -> Refusable<String> {
    let (_, blocks) = thread.suggestion().ok_or("it holds no suggestion block")?;
    let [replacement] = &blocks[..] else {
        return Err("it holds several suggestion blocks; choose one by hand".to_owned());
    };
    let flagged: Vec<&str> = thread
        .flagged_lines()
        .iter()
        .map(|line| line.text.trim_start_matches('\u{feff}'))
        .collect();
    if flagged.is_empty() {
        return Err("it is not on lines of the new file".to_owned());
    }
    let (mark, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let (lines, whole): (Vec<&str>, Vec<&str>) =
        (text.lines().collect(), text.split_inclusive('\n').collect());
    let mut places: Vec<usize> = (0..lines.len())
        .filter(|&at| lines[at..].starts_with(&flagged))
        .collect();
    // Equal lines are told apart by the lines above them. That also keeps an identical line from
    // being mistaken for one that is gone.
    let above: Vec<&str> = diff_lines(&thread.diff_hunk)
        .filter(DiffLine::is_on_new_side)
        .map(|line| line.text)
        .collect();
    let above = &above[..above.len() - flagged.len()];
    let fit = |at: usize| {
        lines[..at]
            .iter()
            .rev()
            .zip(above.iter().rev())
            .take_while(|(a, b)| a == b)
            .count()
    };
    let best = places.iter().map(|&at| fit(at)).max();
    let is_in_place = |at: usize| thread.line == Some((at + flagged.len()) as u32);
    places.retain(|&at| {
        Some(fit(at)) == best
            && (fit(at) > 0 || above.is_empty() || is_in_place(at) || !thread.outdated)
    });
    let start = match places[..] {
        [] => return Err("its lines have changed since it was made".to_owned()),
        [only] => only,
        _ => *places
            .iter()
            .find(|&&at| is_in_place(at))
            .ok_or("its lines stand in the file more than once")?,
    };
    let (end, new): (_, Vec<&str>) = (start + flagged.len(), replacement.lines().collect());
    if new.len() >= flagged.len()
        && (end.saturating_sub(new.len())..=start).any(|at| lines[at..].starts_with(&new))
    {
        return Err("it is applied already".to_owned());
    }
    let line_break = if whole[start.saturating_sub(1)..end]
        .iter()
        .any(|line| line.ends_with("\r\n"))
    {
        "\r\n"
    } else {
        "\n"
    };
    let ending = if new.is_empty() || !whole[end - 1].ends_with('\n') {
        ""
    } else {
        line_break
    };
    Ok([
        mark,
        &whole[..start].concat(),
        &new.join(line_break),
        ending,
        &whole[end..].concat(),
    ]
    .concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(block: &str, text: &str) -> Refusable<String> {
        let comments = vec![Comment {
            body: format!("```suggestion\r\n{block}```"),
            ..Comment::default()
        }];
        let hunk = "@@ -1 +1,2 @@\n above\n+flagged".to_owned();
        suggested(
            &Thread {
                original_line: Some(2),
                outdated: true,
                diff_hunk: hunk,
                comments,
                ..Thread::default()
            },
            text,
        )
    }

    #[test]
    fn a_suggestion_keeps_every_other_byte() {
        assert_eq!(
            apply("a\r\nb\r\n", "\u{feff}new\r\nabove\r\nflagged\r\nz").unwrap(),
            "\u{feff}new\r\nabove\r\na\r\nb\r\nz"
        );
        assert_eq!(
            apply("a\r\n", "flagged\nabove\nflagged").unwrap(),
            "flagged\nabove\na"
        );
        assert_eq!(apply("", "above\nflagged\nz\n").unwrap(), "above\nz\n");
    }

    #[test]
    fn a_suggestion_is_refused_unless_its_own_lines_are_there() {
        assert!(
            apply("a\n", "above\n  flagged\n")
                .unwrap_err()
                .contains("changed")
        );
        assert!(
            apply("a\n", "above\nfixed\nother\nflagged\n")
                .unwrap_err()
                .contains("changed")
        );
        assert!(
            apply("a\n", "above\nflagged\nabove\nflagged\n")
                .unwrap_err()
                .contains("more than once")
        );
        assert!(
            apply("flagged\nmore\n", "above\nflagged\nmore\n")
                .unwrap_err()
                .contains("already")
        );
    }
}
