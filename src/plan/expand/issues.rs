//! Actions on issues and pull requests.

use super::{Builder, Refusable};
use crate::model::*;
use crate::scan::routing;

impl Builder<'_> {
    pub fn route(&mut self, route: Route, rationale: Option<&str>) -> Refusable {
        let issue = self.ticket()?;
        for unwanted in Route::labels().filter(|&label| Some(label) != route.label() && issue.has_label(label)) {
            self.remove_label(issue, unwanted);
        }
        if let Some(label) = route.label() {
            self.add_label(issue.number, label, route.meaning());
        }
        let assessment = routing::assess(issue, self.snapshot);
        if assessment.is_recorded() && assessment.route == Some(route) && rationale.is_none() {
            return Ok(());
        }
        let (text, marker) = routing::comment::compose(route, rationale, &assessment, issue, self.snapshot);
        self.post(None, &text, Some(marker))
    }

    pub fn request_triage(&mut self) -> Refusable {
        let issue = self.ticket()?;
        if self.snapshot.trusts(&issue.author) {
            return Err(format!("its opener, {}, is trusted", issue.author.name()));
        }
        if routing::is_announced(issue, self.snapshot) { Ok(()) } else { self.comment(&routing::announcement(issue)) }
    }

    pub fn relabel(&mut self, add: &[String], remove: &[String]) -> Refusable {
        let ticket = self.ticket()?;
        remove.iter().for_each(|name| self.remove_label(ticket, name.trim()));
        add.iter().for_each(|name| self.add_label(ticket.number, name.trim(), ""));
        Ok(())
    }

    pub fn comment(&mut self, body: &str) -> Refusable {
        self.post(None, body, None)
    }

    pub fn close(&mut self, comment: &str, reason: CloseReason, of: Option<u64>) -> Refusable {
        let ticket = self.ticket()?;
        let original = of.map(|number| self.other_ticket(number)).transpose()?;
        let is_issue = ticket.pull.is_none();
        if is_issue && original.is_some_and(|original| original.pull.is_some()) {
            return Err("an issue cannot be a duplicate of a pull request".to_owned());
        }
        self.comment(comment)?;
        self.push(Step::State {
            number: ticket.number,
            from: State::Open,
            to: State::Closed(is_issue.then_some(reason)),
            duplicate_of: original
                .filter(|_| is_issue)
                .map(|original| Original { number: original.number, database_id: original.database_id }),
        });
        Ok(())
    }
}
