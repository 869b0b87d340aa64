//! Writes the parts of a review that are not code: its summary, findings and drafts, and the
//! existing threads.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::ReviewScreen;
use crate::domain::action::Action;
use crate::domain::item::Stance;
use crate::domain::review::{Bucket, DiffSpan, DraftMove, Side};
use crate::domain::status::Hindrance;
use crate::domain::ticket::{Pull, Thread};
use crate::prose::Prose;
use crate::review::OPERATOR;
use crate::text::{fit, span};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, conversation, markdown};

const BAR: &str = "       │ ";

impl ReviewScreen {
    pub(super) fn write_summary(&self, page: &mut TextPage, mark: &'static str, sitting: &Sitting) {
        let dim = Style::new().dim();
        match self.review.body.trim() {
            "" => page.hanging(
                mark.bold(),
                [sitting
                    .keymap
                    .fill_in_keys(
                        "No body yet; {body} writes one. {fold_file} shows the description.",
                    )
                    .dim()],
            ),
            body => {
                page.hanging(mark.bold(), ["Your review's body".bold()]);
                page.within("  │ ", |page| markdown::render(page, body));
            }
        }
        page.within("  ", |page| {
            if self.shows_description {
                page.styled(&crate::report::review::summary(&self.review), dim);
                page.gap();
                markdown::render(page, &self.ticket.body);
            }
            let failed = self.review.sources.iter().filter(|source| source.failed);
            let failed = failed.map(|source| format!("Failed: {} ({}).", source.name, source.note));
            let unread = self
                .review
                .unread
                .iter()
                .filter(|it| self.review.file(&it.path).is_none());
            let unread = unread.map(|it| format!("Could not be read: {} ({}).", it.path, it.why));
            let hindrances = self.status.iter().flat_map(|status| &status.hindrances);
            let failing = hindrances
                .filter(|it| matches!(it, Hindrance::ChecksFailed(_)))
                .map(ToString::to_string);
            let has_pending = self
                .ticket
                .pull
                .as_deref()
                .is_some_and(Pull::has_pending_review);
            let pending = has_pending.then(|| {
                "You began a review on GitHub; submit or discard it \
                there before you post here."
                    .to_owned()
            });
            for warning in self
                .problem
                .iter()
                .chain(&self.diff.remarks)
                .cloned()
                .chain(pending)
                .chain(self.left_out(sitting))
                .chain(failing)
                .chain(failed)
                .chain(unread)
            {
                page.warning(&warning);
            }
            let is_elsewhere = |it: &&Thread| {
                !it.resolved && self.diff.files.iter().all(|file| file.path != it.path)
            };
            if let open @ 1.. = self.ticket.threads().iter().filter(is_elsewhere).count() {
                let threads = crate::text::count(open, "open thread");
                let text = format!(
                    "{threads} in files that are unchanged here: after the last \
                    file, or by {{next_finding}}."
                );
                page.styled(&sitting.keymap.fill_in_keys(&text), Style::new().yellow());
            }
            if !self.shows_description {
                self.review
                    .notes
                    .iter()
                    .for_each(|note| page.styled(note, Style::new().yellow()));
            }
            if self.files.is_empty() && matches!(self.diff.span, DiffSpan::Since(_)) {
                page.text(&sitting.keymap.fill_in_keys(
                    "Its changes are as you reviewed them; only the \
                    history differs. {span} shows them whole.",
                ));
            }
        });
    }

    pub(super) fn write_finding(
        &self,
        page: &mut TextPage,
        mark: &str,
        at: usize,
        sitting: &Sitting,
    ) {
        let finding = &self.review.findings[at];
        let is_own = finding.sources == [OPERATOR];
        let style = match finding.bucket {
            _ if finding.dropped => Style::new().dim(),
            Bucket::Critical => Style::new().red(),
            Bucket::Important => Style::new().yellow(),
            Bucket::Optional => Style::new().cyan(),
        };
        let (name, mut about) = if is_own {
            (
                "Your comment".to_owned(),
                format!(
                    " on {}{}",
                    finding.place(),
                    if finding.side == Side::Left {
                        ", removed"
                    } else {
                        ""
                    }
                ),
            )
        } else {
            let sources = finding.sources.join(", ");
            (
                finding.bucket.to_string(),
                format!(
                    " {}, {}, from {sources}",
                    finding.confidence,
                    finding.place()
                ),
            )
        };
        if !finding.dropped && !self.review.is_in_diff(finding) {
            about += "; it goes into the review's body";
        }
        let moved = match finding.moved {
            Some(DraftMove::Followed(line)) if line != finding.line => {
                format!("; a push moved it from line {line}")
            }
            Some(DraftMove::LinesChanged) => "; a push changed its lines".to_owned(),
            Some(DraftMove::LinesGone) => {
                "; since a push, its lines are not in the diff".to_owned()
            }
            Some(DraftMove::Followed(_)) | None => String::new(),
        };
        let sign = match (finding.dropped, finding.is_operators()) {
            (true, _) => '-',
            (_, true) => '+',
            _ => ' ',
        };
        page.hanging(
            format!("{mark} [{sign}] ").bold(),
            [
                Span::styled(name, style.bold()),
                about.dim(),
                moved.yellow(),
            ],
        );
        page.within(BAR, |page| {
            if finding.dropped {
                let words = fit(&finding.draft(), page.room().saturating_sub(24));
                page.styled(
                    &format!(
                        "{} {words}",
                        sitting
                            .keymap
                            .fill_in_keys("Dropped; {drop_finding} keeps it:")
                    ),
                    style,
                );
            } else if finding.text.is_some() {
                markdown::render(page, &finding.draft());
            } else {
                page.styled(&finding.draft(), style);
            }
        });
    }

    /// Writes a thread. A resolved or outdated one is cut to a single line unless the cursor is on
    /// it.
    pub(super) fn write_thread(
        &self,
        page: &mut TextPage,
        mark: &str,
        at: usize,
        sitting: &Sitting,
    ) {
        let thread = &self.ticket.threads()[at];
        let row = self.thread_row(at, sitting);
        let state = match row.and_then(|(row, _)| row.thread_state()) {
            _ if thread.resolved => "resolved".to_owned(),
            Some(state) => state.to_string(),
            None => "new".to_owned(),
        };
        let place = match thread.line {
            Some(_) if self.diff.span == DiffSpan::Whole => String::new(),
            _ if thread.outdated => format!(", outdated, on {}", thread.place()),
            _ => format!(", on {}", thread.place()),
        };
        let lead = format!("{mark}     ┌ ");
        let is_brief = (thread.resolved || thread.outdated) && mark.trim().is_empty();
        for (position, comment) in thread.comments.iter().enumerate() {
            let name = if comment.author.is_viewer {
                "you"
            } else {
                comment.author.name()
            };
            let age = span(self.snapshot.now.as_second() - comment.created_at.as_second());
            if position > 0 {
                page.hanging(BAR.dim(), [name.bold(), format!(", {age} ago").dim()]);
            } else if is_brief {
                let words = format!(
                    "{name} ({state}{place}): {}",
                    Prose::of(&comment.body).text()
                );
                page.hanging(
                    lead.clone().dim(),
                    [fit(&words, page.room().saturating_sub(BAR.len())).dim()],
                );
                break;
            } else {
                page.hanging(
                    lead.clone().bold(),
                    [name.bold(), format!(", {age} ago ({state}{place})").dim()],
                );
                let flagged = thread.flagged_lines();
                for line in flagged.iter().filter(|_| thread.outdated) {
                    page.hanging(BAR.dim(), [format!("then: {}", line.text.trim()).red()]);
                }
                if let Some(now) = self.code_now(thread).filter(|_| thread.outdated) {
                    let lines = (now.first_line - 1..).zip(&now.lines);
                    for (_, line) in lines.filter(|(at, _)| now.place.contains(at)) {
                        page.hanging(BAR.dim(), [format!("now:  {}", line.trim()).green()]);
                    }
                }
            }
            page.within("       │   ", |page| {
                conversation::in_thread(page, comment, false)
            });
        }
        let Some((_, entry)) = row.filter(|(_, entry)| !entry.chosen().is_keep()) else {
            return;
        };
        let summary = entry.chosen().summary();
        let standing = match &entry.stance {
            Stance::Approved(_) => format!("[+] you will {summary}").green(),
            Stance::Outdated(changes) => {
                format!("[!] you meant to {summary}, but {changes}; decide again").yellow()
            }
            _ => return,
        };
        page.hanging(BAR.dim(), [standing]);
        if let Action::Reply { body, .. } = entry.chosen() {
            page.within("       │   ", |page| markdown::render(page, body));
        }
    }
}
