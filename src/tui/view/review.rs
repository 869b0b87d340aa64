//! A review: its summary, then the diff with each finding below its line.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::inset;
use super::page::{Page, diff_style};
use crate::model::{Bucket, Change, DiffLine};
use crate::text::count;
use crate::tui::review::{Line, Reviewing};

/// Gives the status line.
pub fn draw(frame: &mut Frame, area: Rect, state: &Reviewing) -> Span<'static> {
    let (area, height) = (inset(area), usize::from(area.height));
    let lay_out = |from: usize, to: usize| {
        let mut page = Page::new(area.width).up_to(4 * height);
        (from..to.min(state.lines.len())).for_each(|at| line(&mut page, state, at));
        page
    };
    // Lines wrap, so the top is found by trying. A few lines below the cursor stay in view.
    let earliest = state
        .viewport
        .top
        .get()
        .clamp(state.cursor.saturating_sub(height), state.cursor);
    let top = (earliest..state.cursor)
        .find(|&top| lay_out(top, state.cursor + 3).lines.len() <= height)
        .unwrap_or(state.cursor);
    state.viewport.top.set(top);
    state.viewport.height.set(height);
    lay_out(top, top + height).draw(frame, area);
    let ((verdict, why), kept) = (state.review.verdict(), state.review.kept().count());
    format!(
        "Verdict: {verdict}. {why} {} kept, {} dropped.",
        count(kept, "finding"),
        state.review.findings.len() - kept
    )
    .bold()
}

fn line(page: &mut Page, state: &Reviewing, at: usize) {
    let (review, cursor) = (&state.review, if at == state.cursor { ">" } else { " " });
    match &state.lines[at] {
        Line::Summary => {
            page.hanging(
                format!("{cursor} ").bold(),
                [format!("Review of #{} {}", review.number, state.order.subject.title).bold()],
            );
            page.within("  ", |page| {
                page.text(&crate::report::review::summary(review))
            });
        }
        Line::File(file) => {
            let file = &review.files[*file];
            page.gap();
            page.hanging(
                format!("{cursor} ").bold(),
                [
                    file.path.as_str().bold(),
                    if file.patch.is_none() {
                        " (binary or oversized)"
                    } else {
                        ""
                    }
                    .dim(),
                ],
            );
        }
        Line::Diff {
            change: Change::Header,
            text,
            ..
        } => page.hanging(format!("{cursor}       ").bold(), [text.as_str().cyan()]),
        Line::Diff {
            change,
            place,
            text,
            ..
        } => {
            let sign = DiffLine {
                change: *change,
                old: 0,
                new: 0,
                text,
            }
            .sign();
            let gutter = format!("{cursor}{:>5} {sign}", place.0);
            page.hanging(
                if at == state.cursor {
                    gutter.bold()
                } else {
                    gutter.dim()
                },
                [Span::styled(format!("{text} "), diff_style(sign))],
            );
        }
        Line::Finding(finding) => {
            let finding = &review.findings[*finding];
            let style = match finding.bucket {
                _ if finding.dropped => Style::new().dim(),
                Bucket::Critical => Style::new().red(),
                Bucket::Important => Style::new().yellow(),
                Bucket::Optional => Style::new().cyan(),
            };
            let about = format!(
                " {}, {}:{}, from {}",
                finding.confidence,
                finding.path,
                finding.line,
                finding.sources.join(", ")
            );
            page.hanging(
                format!("{cursor}  [{}] ", if finding.dropped { '-' } else { '+' }).bold(),
                [
                    Span::styled(finding.bucket.to_string(), style.bold()),
                    about.dim(),
                ],
            );
            page.within("     │ ", |page| {
                page.styled(
                    &if finding.dropped {
                        "Dropped.".to_owned()
                    } else {
                        finding.draft()
                    },
                    style,
                )
            });
        }
    }
}
