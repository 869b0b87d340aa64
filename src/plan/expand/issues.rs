//! Actions on issues and pull requests.

use super::{Builder, Refusable};
use crate::conventions::routing;
use crate::domain::item::Route;
use crate::domain::markers;
use crate::domain::step::{Original, Step};
use crate::domain::ticket::{CloseReason, CommentRef, HideReason, LockReason, State, Ticket};

impl Builder<'_> {
    pub fn route(&mut self, route: Route, rationale: Option<&str>) -> Refusable {
        let issue = self.ticket()?;
        for unwanted in
            Route::labels().filter(|&label| Some(label) != route.label() && issue.has_label(label))
        {
            self.remove_label(issue, unwanted);
        }
        if let Some(label) = route.label() {
            self.add_label(issue.number, label, route.meaning());
        }
        let assessment = routing::assess(issue, self.snapshot);
        if assessment.is_recorded() && assessment.route == Some(route) && rationale.is_none() {
            return Ok(());
        }
        let (text, marker) =
            routing::comment::compose(route, rationale, &assessment, issue, self.snapshot);
        self.post(None, &text, Some(marker))
    }

    pub fn request_triage(&mut self) -> Refusable {
        let issue = self.ticket()?;
        if self.snapshot.trusts(&issue.author) {
            return Err(format!("its opener, {}, is trusted", issue.author.name()));
        }
        if routing::is_announced(issue, self.snapshot) {
            Ok(())
        } else {
            self.comment(&routing::announcement(issue))
        }
    }

    pub fn relabel(&mut self, add: &[String], remove: &[String]) -> Refusable {
        let ticket = self.ticket()?;
        for name in remove {
            self.remove_label(ticket, name.trim());
        }
        for name in add {
            self.add_label(ticket.number, name.trim(), "");
        }
        Ok(())
    }

    pub fn set_type(&mut self, name: &str) -> Refusable {
        let issue = self.ticket()?;
        self.push(Step::IssueType {
            number: issue.number,
            from: issue.issue_type.clone(),
            to: Some(name.trim().to_owned()),
        });
        Ok(())
    }

    pub fn assign(&mut self, add: &[String], remove: &[String]) -> Refusable {
        let number = self.ticket()?.number;
        for (logins, present) in [(remove, false), (add, true)] {
            for login in logins {
                let login = match &self.snapshot.repository {
                    Some(repository) if login == "@me" => &repository.viewer,
                    _ => login.trim_start_matches('@'),
                };
                self.push(Step::Assignee {
                    number,
                    login: login.to_owned(),
                    present,
                });
            }
        }
        Ok(())
    }

    pub fn set_milestone(&mut self, title: Option<&str>) -> Refusable {
        let ticket = self.ticket()?;
        let known = |title: &str| {
            self.snapshot
                .milestone(title.trim())
                .map(|milestone| milestone.title.clone())
                .ok_or_else(|| format!("there is no milestone \"{title}\""))
        };
        let to = title.map(known).transpose()?;
        self.push(Step::Milestone {
            number: ticket.number,
            from: ticket.milestone.clone(),
            to,
        });
        Ok(())
    }

    /// Posts the nudge, and adds the stale label if the settings name one or the repository has
    /// one.
    pub fn nudge(&mut self, body: &str) -> Refusable {
        let ticket = self.ticket()?;
        let number = ticket.number;
        let settings = self.snapshot.settings.stale_terms(ticket).issues;
        let mut defined = self
            .snapshot
            .repository
            .iter()
            .flat_map(|repository| &repository.labels)
            .map(|label| &label.name);
        if let Some(name) = settings
            .stale_label
            .as_ref()
            .or_else(|| defined.find(|name| settings.is_stale_label(name)))
        {
            self.add_label(number, name, "No answer for a while");
        }
        self.post(None, body, Some(markers::NUDGE.to_owned()))
    }

    pub fn comment(&mut self, body: &str) -> Refusable {
        self.post(None, body, None)
    }

    pub fn reopen(&mut self, comment: Option<&str>) -> Refusable {
        let ticket = self.ticket()?;
        let from = match ticket.state {
            State::Merged => return Err("a merged pull request cannot be reopened".to_owned()),
            State::Open => State::Closed(None),
            closed => closed,
        };
        self.push(Step::State {
            number: ticket.number,
            from,
            to: State::Open,
            duplicate_of: None,
        });
        comment.map_or(Ok(()), |text| self.comment(text))
    }

    pub fn retitle(&mut self, title: &str) -> Refusable {
        let ticket = self.ticket()?;
        self.push(Step::Title {
            number: ticket.number,
            from: ticket.title.to_string(),
            to: title.trim().to_owned(),
        });
        Ok(())
    }

    pub fn lock(&mut self, reason: Option<LockReason>) -> Refusable {
        let number = self.ticket()?.number;
        self.push(Step::Lock {
            number,
            reason,
            locked: true,
        });
        Ok(())
    }

    /// Unlocks the conversation. The step keeps the lock's reason, so that an undo can restore it.
    pub fn unlock(&mut self) -> Refusable {
        let ticket = self.ticket()?;
        self.push(Step::Lock {
            number: ticket.number,
            reason: ticket.lock_reason,
            locked: false,
        });
        Ok(())
    }

    pub fn hide(&mut self, named: &CommentRef, reason: HideReason) -> Refusable {
        let ticket = self.ticket()?;
        let comment = ticket
            .all_comments()
            .find(|comment| named.names(comment, ticket))
            .ok_or_else(|| {
                format!(
                    "#{} has no comment {named}; give its id, its node id or its address",
                    ticket.number
                )
            })?;
        self.push(Step::Hide {
            number: ticket.number,
            comment: comment.id.to_string(),
            author: comment.author.name().to_owned(),
            reason,
            hidden: true,
        });
        Ok(())
    }

    pub fn spam(&mut self) -> Refusable {
        self.close("", CloseReason::NotPlanned, None)?;
        if self.ticket()?.locked {
            return Ok(());
        }
        self.lock(Some(LockReason::Spam))
    }

    /// Closes the ticket. The comment is posted first, unless it is blank.
    pub fn close(&mut self, comment: &str, reason: CloseReason, of: Option<u64>) -> Refusable {
        let ticket = self.ticket()?;
        let original = of.map(|number| self.other_ticket(number)).transpose()?;
        let is_issue = ticket.pull.is_none();
        if is_issue && original.is_some_and(|original| original.pull.is_some()) {
            return Err("an issue cannot be a duplicate of a pull request".to_owned());
        }
        let is_rejected = |it: &&Ticket| it.pull.is_some() && matches!(it.state, State::Closed(_));
        if let Some(rejected) = original.filter(is_rejected) {
            self.expansion.cautions.push(format!(
                "#{} is closed in favour of #{}, which was itself closed without a merge.",
                ticket.number, rejected.number
            ));
        }
        let duplicate_of = match original {
            Some(original) if is_issue => Some(Original {
                number: original.number,
                database_id: original.database_id,
            }),
            _ => None,
        };
        if !comment.trim().is_empty() {
            self.comment(comment)?;
        }
        self.push(Step::State {
            number: ticket.number,
            from: State::Open,
            to: State::Closed(is_issue.then_some(reason)),
            duplicate_of,
        });
        Ok(())
    }
}
