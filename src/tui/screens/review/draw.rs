//! A review's summary, then the diff with each finding below its line.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{ReviewLine, ReviewScreen};
use crate::model::{Bucket, Change, ReviewFinding};
use crate::text::count;
use crate::tui::widgets::diff::{DiffRow, DiffView};
use crate::tui::widgets::{TextPage, inset};

const DIFF: DiffView = DiffView {
    digits: Some(5),
    has_marks: true,
    by_word: false,
};

impl ReviewScreen {
    pub(super) fn draw_lines(&self, frame: &mut Frame, area: Rect) {
        let area = inset(area);
        let height = usize::from(area.height);
        let page_of = |from: usize, to: usize| {
            let mut page = TextPage::new(area.width).up_to(4 * height);
            for at in from..to.min(self.lines.len()) {
                self.write_line(&mut page, at);
            }
            page
        };
        // Lines wrap, so the top is found by trying. A few lines below the cursor stay in view.
        let earliest = self
            .viewport
            .top
            .get()
            .clamp(self.cursor.saturating_sub(height), self.cursor);
        let top = (earliest..self.cursor)
            .find(|&top| page_of(top, self.cursor + 3).lines.len() <= height)
            .unwrap_or(self.cursor);
        self.viewport.top.set(top);
        self.viewport.height.set(height);
        page_of(top, top + height).draw(frame, area);
    }

    pub(super) fn status_line(&self) -> Span<'static> {
        let (verdict, why) = self.review.verdict();
        let kept = self.review.kept().count();
        let dropped = self.review.findings.len() - kept;
        format!(
            "Verdict: {verdict}. {why} {} kept, {dropped} dropped.",
            count(kept, "finding")
        )
        .bold()
    }

    fn write_line(&self, page: &mut TextPage, at: usize) {
        let review = &self.review;
        let mark = if at == self.cursor { "> " } else { "  " };
        match &self.lines[at] {
            ReviewLine::Summary => {
                let title = format!("Review of #{} {}", review.number, self.order.subject.title);
                page.hanging(mark.bold(), [title.bold()]);
                page.within("  ", |page| {
                    page.text(&crate::report::review::summary(review))
                });
            }
            ReviewLine::File(file) => {
                let file = &review.files[*file];
                let remark = if file.patch.is_none() {
                    " (binary or oversized)"
                } else {
                    ""
                };
                page.gap();
                page.hanging(mark.bold(), [file.path.as_str().bold(), remark.dim()]);
            }
            ReviewLine::Diff {
                change, line, text, ..
            } => {
                let mut row = DiffRow::new(*change, text);
                row.is_marked = at == self.cursor;
                if *change != Change::Header {
                    row.number = Some(*line as usize);
                }
                DIFF.write(page, &row);
            }
            ReviewLine::Finding(finding) => write_finding(page, mark, &review.findings[*finding]),
        }
    }
}

fn write_finding(page: &mut TextPage, mark: &str, finding: &ReviewFinding) {
    let style = match finding.bucket {
        _ if finding.dropped => Style::new().dim(),
        Bucket::Critical => Style::new().red(),
        Bucket::Important => Style::new().yellow(),
        Bucket::Optional => Style::new().cyan(),
    };
    let sign = if finding.dropped { '-' } else { '+' };
    let bucket = Span::styled(finding.bucket.to_string(), style.bold());
    let about = format!(
        " {}, {}:{}, from {}",
        finding.confidence,
        finding.path,
        finding.line,
        finding.sources.join(", ")
    );
    page.hanging(format!("{mark} [{sign}] ").bold(), [bucket, about.dim()]);
    let text = if finding.dropped {
        "Dropped.".to_owned()
    } else {
        finding.draft()
    };
    page.within("     │ ", |page| page.styled(&text, style));
}
