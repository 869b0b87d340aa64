//! Actions on work records, on either backend.

use jiff::SignedDuration;

use super::{Builder, Refusable, within_limit};
use crate::conventions::claims::{ClaimState, claim_on};
use crate::conventions::records::body::{self, Trigger};
use crate::conventions::records::filed::{cites, citing, filed_with};
use crate::conventions::records::{Facets, Record, Stage, absorb, file};
use crate::domain::action::{AbsorbEdit, Deferral};
use crate::domain::markers;
use crate::domain::settings::{Backend, TypeSource};
use crate::domain::snapshot::Content;
use crate::domain::snapshot::USUAL_MODE;
use crate::domain::step::{NewIssue, Step};
use crate::domain::ticket::CloseReason;
use crate::text::{digest, fit, one_line};

const STAGE_LABEL: &str = "Waiting for its trigger";

fn milestone_title(trigger: &Trigger) -> String {
    fit(&trigger.condition, 120)
}

impl<'a> Builder<'a> {
    fn record(&self) -> Refusable<Record<'a>> {
        let record = Record::of(&self.order.subject.target, self.snapshot);
        let is_exact =
            |record: &Record| record.issue.is_some() || record.file_text(self.snapshot).is_some();
        record
            .filter(is_exact)
            .ok_or_else(|| "it is not a record that can be read; a file must be UTF-8".to_owned())
    }

    pub fn defer(&mut self, deferral: &Deferral) -> Refusable {
        let record = self.record()?;
        let mut trigger = Trigger {
            renewed_at: (record.facets.stage() == Stage::Parked).then_some(self.snapshot.now),
            ..Trigger::new(one_line(&deferral.trigger), deferral.paths.clone())
        };
        let stated = trigger
            .date()
            .map_err(|written| format!("{written} is not a date; write it as YYYY-MM-DD"))?;
        match (stated, deferral.due) {
            (None, Some(due)) => trigger.condition += &format!(" (on {due})"),
            (Some(stated), Some(due)) if stated != due => {
                return Err(format!(
                    "its trigger says {stated} and its date {due}; keep one"
                ));
            }
            _ => {}
        }
        let today = jiff::tz::Offset::UTC.to_datetime(self.snapshot.now).date();
        if let Some(date) = stated.or(deferral.due).filter(|it| *it <= today) {
            self.expansion.cautions.push(format!(
                "{date} has come already, so {} will wake at once.",
                record.target.name()
            ));
        }
        let has_milestone =
            deferral.milestone.is_some() || self.named_milestone(&trigger).is_some();
        let wakes_by_itself = stated.or(deferral.due).is_some()
            || has_milestone
            || !trigger.paths.is_empty()
            || trigger.awaited_record().is_some();
        if !wakes_by_itself {
            self.expansion.cautions.push(format!(
                "No date or file was read in the trigger of {}, so it will not wake by itself.",
                record.target.name()
            ));
        }
        let Some(issue) = record.issue else {
            return self.edit_file(record.path().unwrap_or_default(), |text| {
                file::with_key(&trigger.written_into(text), "stage", Some("parked"))
            });
        };
        let number = issue.number;
        let is_trusted = self.snapshot.trusts(&issue.author);
        let milestone = self.milestone_for(&trigger, deferral.milestone.as_deref())?;
        // The milestone of an earlier deferral would wake it again at once.
        let has_earlier = record.trigger(self.snapshot).is_some_and(|earlier| {
            issue.milestone
                == Some(
                    self.named_milestone(&earlier)
                        .unwrap_or_else(|| milestone_title(&earlier)),
                )
        });
        if milestone.is_some() || has_earlier {
            self.push(Step::Milestone {
                number,
                from: issue.milestone.clone(),
                to: milestone,
            });
        }
        if is_trusted {
            self.push(Step::Body {
                number,
                from: issue.body.clone(),
                to: within_limit(trigger.written_into(&issue.body))?,
            });
        }
        if issue.has_label("ready") {
            self.remove_label(issue, "ready");
        }
        self.add_label(number, "parked", STAGE_LABEL);
        if is_trusted {
            Ok(())
        } else {
            self.post(
                None,
                &format!("Parked for now.\n\n{}", trigger.lines().join("\n")),
                Some(markers::TRIGGER.to_owned()),
            )
        }
    }

    fn named_milestone(&self, trigger: &Trigger) -> Option<String> {
        let repository = self.snapshot.repository.as_ref()?;
        let milestone = repository.milestone_named_in(&trigger.condition)?;
        Some(milestone.title.clone())
    }

    /// The milestone that goes with a trigger, created if it is absent. An existing one's date is
    /// never changed.
    fn milestone_for(
        &mut self,
        trigger: &Trigger,
        named: Option<&str>,
    ) -> Refusable<Option<String>> {
        let due = trigger.date().unwrap_or_default();
        let Some(title) = named
            .map(one_line)
            .or_else(|| self.named_milestone(trigger))
            .or_else(|| {
                due.filter(|_| self.snapshot.settings.uses_taxonomy())
                    .map(|_| milestone_title(trigger))
            })
        else {
            return Ok(None);
        };
        let existing = self.snapshot.milestone(&title);
        match (existing.filter(|milestone| milestone.number != 0), due) {
            (Some(milestone), _) => return Ok(Some(milestone.title.clone())),
            (None, Some(due)) => self.push(Step::MilestoneDefinition {
                title: title.clone(),
                due,
                present: true,
            }),
            (None, None) => {
                return Err(format!(
                    "there is no milestone \"{title}\"; give a date to have it created"
                ));
            }
        }
        Ok(Some(title))
    }

    /// Only adds a remark and changes nothing, because shaping a record is a person's work.
    pub fn promote(&mut self) -> Refusable {
        let record = self.record()?;
        self.expansion.remarks.push(format!(
            "To shape \"{}\": /claude-tweaks:specify {}",
            record.title,
            record.reference()
        ));
        Ok(())
    }

    pub fn unpark(&mut self, comment: Option<&str>) -> Refusable {
        let record = self.record()?;
        match record.issue {
            _ if record.facets.stage() != Stage::Parked => Err("it is not parked".to_owned()),
            None => self.edit_file(record.path().unwrap_or_default(), |text| {
                file::with_key(text, "stage", None)
            }),
            Some(issue) => {
                self.remove_label(issue, "parked");
                self.comment(comment.unwrap_or("Back in the backlog, by a maintainer's decision."))
            }
        }
    }

    pub fn absorb(&mut self, into: u64, edit: Option<&AbsorbEdit>) -> Refusable {
        let source = self.record()?;
        let (target, before, merged) = absorb::absorption(&source, into, self.snapshot)?;
        let after = match edit {
            Some(edit) if edit.based_on != digest([&before]) => {
                return Err(format!(
                    "{} has changed since its diff was edited; edit it again",
                    target.reference()
                ));
            }
            Some(edit) => absorb::edited(&before, &edit.text),
            None => merged,
        };
        for waiting in Record::all(self.snapshot) {
            if !waiting.facets.is_closed() && waiting.blockers().contains(&source.id) {
                self.expansion.remarks.push(format!(
                    "{} is blocked by {}; change that to {}.",
                    waiting.target.name(),
                    source.reference(),
                    target.reference()
                ));
            }
        }
        if let Some((target, source)) = target.path().zip(source.path()) {
            self.edit_file(target, |_| Ok(after))?;
            return self.remove_file(source);
        }
        self.push(Step::Body {
            number: into,
            from: before,
            to: within_limit(after)?,
        });
        self.close(
            &format!("Absorbed into #{into}."),
            CloseReason::NotPlanned,
            None,
        )
    }

    pub fn sync(&mut self) -> Refusable {
        let record = self.record()?;
        let path = record.path().unwrap_or_default();
        let own = body::fingerprint(&record.body);
        let fingerprint = own.clone().unwrap_or_else(|| {
            format!(
                "sync-{}",
                &digest([path, &record.title, &record.body])[..16]
            )
        });
        if let Some(issue) = filed_with(&fingerprint, &record, self.snapshot)? {
            // This step writes nothing, but makes the run read the issue back before the file is
            // removed.
            self.push(Step::State {
                number: issue.number,
                from: issue.state,
                to: issue.state,
                duplicate_of: None,
            });
            self.expansion
                .remarks
                .push(format!("{path} was already filed as #{}.", issue.number));
            return self.remove_file(path);
        }
        let unknown = record
            .file_text(self.snapshot)
            .map(file::unknown_keys)
            .unwrap_or_default();
        let facets = Some([record.facets.without_label(), unknown].concat().join("; "))
            .filter(|facets| !facets.is_empty())
            .map(|facets| format!("From the local record: {facets}"));
        let trigger = record.trigger(self.snapshot).unwrap_or_default();
        let parts = [
            Some(record.body.to_string()),
            trigger.missing_line(&record.body),
            facets,
            own.is_none().then(|| markers::fingerprint(&fingerprint)),
        ];
        let milestone = self.milestone_for(&trigger, None)?;
        self.file_issue(
            &record.title,
            &parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
            &record.facets,
            milestone,
            self.marker("issue"),
        )?;
        self.remove_file(path)
    }

    pub fn capture(&mut self, title: &str, text: &str) -> Refusable {
        let url = self.order.subject.url.as_deref().unwrap_or_default();
        if let Some(existing) = citing(url, self.snapshot) {
            self.expansion.remarks.push(format!(
                "{} is already captured in {existing}.",
                self.order.subject.target.name()
            ));
            return Ok(());
        }
        let body = if cites(text, url) || url.is_empty() {
            text.trim().to_owned()
        } else {
            format!("{}\n\nCaptured from {url}", text.trim())
                .trim()
                .to_owned()
        };
        let mut facets = Facets::default();
        facets.set("origin", "capture")?;
        self.new_record(title, &body, &facets, self.marker("issue"))
    }

    /// Creates a record as a file or an issue, depending on the backend. An issue that cannot be
    /// filed is kept as a file.
    pub fn new_record(
        &mut self,
        title: &str,
        body: &str,
        facets: &Facets,
        marker: String,
    ) -> Refusable {
        let as_file = |unsynced: bool| {
            let keys = [
                ("type", facets.kind(title, body)),
                ("origin", "capture"),
                ("unsynced", "true"),
            ];
            let existing: Vec<&str> = self
                .snapshot
                .files_in(file::FOLDER)
                .map(|(path, _)| path.as_str())
                .chain(self.snapshot.tree.unreadable.keys().map(String::as_str))
                .collect();
            let content = Content::Text {
                text: file::new_text(&keys[..2 + usize::from(unsynced)], title, body),
                mode: USUAL_MODE,
            };
            self.snapshot.has_checkout.then(|| Step::File {
                path: file::new_path(title, &existing),
                from: None,
                to: Some(content),
            })
        };
        if self.snapshot.backend() == Backend::LocalFiles {
            self.push(as_file(false).ok_or("local records need a checkout")?);
            return Ok(());
        }
        self.expansion.fallback = as_file(true);
        self.file_issue(title, body, facets, None, marker)
    }

    fn file_issue(
        &mut self,
        title: &str,
        body: &str,
        facets: &Facets,
        milestone: Option<String>,
        marker: String,
    ) -> Refusable {
        let since = self
            .snapshot
            .repository
            .as_ref()
            .ok_or("there is no GitHub repository to file it in")?
            .read_at
            - SignedDuration::from_mins(5);
        let kind = facets.kind(title, body);
        let is_native = self.snapshot.settings.records.types == TypeSource::Native;
        let names = facets
            .labels()
            .into_iter()
            .chain((!is_native).then(|| format!("type:{kind}")));
        let labels = names.map(|name| self.defined_label(&name, "")).collect();

        let issue = NewIssue {
            title: fit(title, 256),
            body: within_limit(format!("{body}\n\n{marker}").trim().to_owned())?,
            issue_type: is_native.then(|| format!("{}{}", kind[..1].to_uppercase(), &kind[1..])),
            labels,
            milestone,
            marker,
            since,
        };
        self.expansion.irreversible.push(format!(
            "The new issue \"{}\" can only be closed, not deleted.",
            issue.title
        ));
        self.push(Step::Issue {
            issue,
            present: true,
        });
        Ok(())
    }

    pub fn release(&mut self, name: &str) -> Refusable {
        let claim = claim_on(self.ticket()?, self.snapshot);
        let reason = match claim.state {
            ClaimState::Live { until } => return Err(format!("the claim is live until {until}")),
            ClaimState::Releasable { reason, .. } => reason,
            ClaimState::Unreadable(_) => "swept: stale claim",
        };
        let sha = self
            .snapshot
            .claim_ref(name)
            .ok_or("there is no such ref")?
            .clone();
        let fields = serde_json::json!({ "runId": claim.run_id, "reason": reason,
            "releasedAt": self.snapshot.now });
        let marker = markers::claim_release(&fields);
        self.comment(&format!(
            "{marker}\nThe claim on this issue is released ({reason})."
        ))?;
        self.push(Step::Ref {
            name: name.to_owned(),
            sha,
            present: false,
        });
        Ok(())
    }
}
