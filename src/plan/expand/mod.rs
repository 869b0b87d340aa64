//! An action as steps. What is hardest to take back comes last.

mod files;
mod follow_ups;
mod git;
mod issues;
mod pulls;
mod records;
mod reviews;
mod threads;

pub use threads::suggested;

use std::rc::Rc;

use crate::conventions::records::{documents, registry};
use crate::domain::action::Action;
use crate::domain::item::{Order, Target};
use crate::domain::markers;
use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::step::{Post, Step};
use crate::domain::ticket::{CloseReason, Label, Thread, Ticket, same_name};
use crate::status::branch::BranchRules;

/// GitHub's limit on a body. The 422 that it answers for a longer one states it in characters.
const MAX_BODY_CHARS: usize = 65_536;

#[derive(Default)]
pub struct Expansion {
    pub steps: Vec<Step>,
    /// What undo will not bring back.
    pub irreversible: Vec<String>,
    /// Warnings that the preview shows.
    pub cautions: Vec<String>,
    /// Notes that are shown with the checklist.
    pub remarks: Vec<String>,
    pub fallback: Option<Step>,
    pub co_author: Option<String>,
}

/// An expansion under way. An `Err` anywhere is the reason for refusing the action.
struct Builder<'a> {
    order: &'a Order,
    /// The plan's orders to queue a thread, which are filed together.
    queued: &'a [Order],
    snapshot: &'a Snapshot,
    expansion: Expansion,
}

type Refusable<T = ()> = Result<T, String>;

/// What must be read before the order can be expanded.
pub fn sources(order: &Order) -> Vec<Source> {
    let target = &order.subject.target;
    // Every record file is read with the snapshot, and only an issue has to be asked for.
    let partner = order
        .action
        .partner(target)
        .and_then(|partner| partner.number());
    let file = match target {
        Target::Thread { path, .. } if order.action == Action::Suggestion => {
            Some(Source::File(path.clone()))
        }
        _ => None,
    };
    Source::of(target)
        .into_iter()
        .chain(partner.map(Source::Ticket))
        .chain(file)
        .collect()
}

/// The steps that an action would take on what is cached, for showing its texts.
pub fn draft(order: &Order, snapshot: &Snapshot) -> Vec<Step> {
    try_draft(order, snapshot).unwrap_or_default()
}

pub fn try_draft(order: &Order, snapshot: &Snapshot) -> Refusable<Vec<Step>> {
    expand(
        order,
        std::slice::from_ref(order),
        &|| BranchRules::new(snapshot, crate::conventions::claims::live_issues(snapshot)).into(),
        snapshot,
    )
    .map(|expansion| expansion.steps)
}

pub fn expand<'a>(
    order: &Order,
    queued: &[Order],
    branch_rules: &dyn Fn() -> Rc<Option<BranchRules<'a>>>,
    snapshot: &Snapshot,
) -> Refusable<Expansion> {
    let target = &order.subject.target;
    if let Some(flaw) = order.action.flaw(target) {
        return Err(flaw);
    }
    if let Action::Several { .. } = order.action {
        return expand_each_part(order, queued, branch_rules, snapshot);
    }
    let mut builder = Builder {
        order,
        queued,
        snapshot,
        expansion: Expansion::default(),
    };
    match (
        &order.action.with_placeholders_filled(target, snapshot),
        target,
    ) {
        (Action::Keep | Action::Several { .. }, _) => Ok(()),
        (Action::Reopen { comment }, _) => builder.reopen(comment.as_deref()),
        (Action::Retitle { title }, _) => builder.retitle(title),
        (Action::Lock { reason }, _) => builder.lock(*reason),
        (Action::Unlock { .. }, _) => builder.unlock(),
        (Action::Hide { comment, reason }, _) => builder.hide(comment, *reason),
        (Action::Route { path, rationale }, _) => builder.route(*path, rationale.as_deref()),
        (Action::RequestTriage, _) => builder.request_triage(),
        (Action::Label { add, remove }, _) => builder.relabel(add, remove),
        (Action::SetType { name }, _) => builder.set_type(name),
        (Action::Assign { add, remove }, _) => builder.assign(add, remove),
        (Action::Milestone { title }, _) => builder.set_milestone(title.as_deref()),
        (Action::Comment { body, nudge: false }, _) => builder.comment(body),
        (Action::Comment { body, nudge: true }, _) => builder.nudge(body),
        (
            Action::Close {
                comment,
                reason,
                of,
                ..
            },
            _,
        ) => builder.close(comment, *reason, *of),
        (Action::Spam, _) => builder.spam(),
        (Action::RequestReview { add, remove }, _) => builder.request_review(add, remove),
        (Action::Draft, _) => builder.set_draft(true),
        (Action::Ready, _) => builder.set_draft(false),
        (Action::Retarget { base }, _) => builder.retarget(base.trim()),
        (Action::Rerun, _) => builder.rerun(),
        (Action::UpdateBranch { head }, _) => builder.update_branch(head),
        (
            Action::Merge {
                head,
                method,
                despite_optional_checks,
            },
            _,
        ) => builder.merge(head, *method, *despite_optional_checks),
        (Action::ApproveRuns { head }, _) => builder.approve_runs(head),
        (Action::AutoMerge { head, method }, _) => builder.auto_merge(head, *method),
        (Action::Reply { body, resolve }, _) => builder.reply(body, *resolve),
        (Action::Resolve { quiet, commit }, _) => builder.resolve(*quiet, commit.as_deref()),
        (Action::Unresolve, _) => builder.set_resolved(false),
        (Action::Queue { .. }, _) => builder.queue(),
        (Action::Suggestion, _) => builder.apply_suggestion(),
        (
            Action::Review {
                head,
                verdict,
                body,
                comments,
            },
            _,
        ) => builder.review(head, *verdict, body, comments),
        (Action::Classify { comment, class }, _) => builder.classify(comment, *class),
        (Action::Amend { comment, .. }, _) => builder.amend(comment),
        (Action::Delete { .. }, Target::Branch { name }) => {
            builder.delete_branch(name, branch_rules().as_ref().as_ref())
        }
        (Action::Delete { .. }, Target::Worktree { path }) => {
            builder.remove_worktree(path, branch_rules().as_ref().as_ref())
        }
        (Action::Delete { .. }, Target::Record { path } | Target::File { path }) => {
            builder.remove_file(path)
        }
        (Action::Delete { .. }, Target::Trash { key, .. }) => builder.destroy(key),
        (Action::Delete { .. }, Target::Ref { name }) => builder.release(name),
        (Action::Defer(deferral), _) => builder.defer(deferral),
        (Action::Unpark { comment }, _) => builder.unpark(comment.as_deref()),
        (Action::Absorb { into, edit }, _) => builder.absorb(*into, edit.as_ref()),
        (Action::Promote, _) => builder.promote(),
        (Action::Sync, _) => builder.sync(),
        (Action::Capture { title, body }, _) => builder.capture(title, body),
        (Action::MarkSpecified, _) => builder.mark_specified(&target.name()),
        (Action::FixRegistry { from, to, covers }, _) => {
            builder.edit_file(registry::PATH, |text| {
                registry::fixed(
                    text,
                    from.as_deref(),
                    to.as_deref(),
                    covers.as_deref().unwrap_or_default(),
                )
            })
        }
        (Action::AddRule { text: rule }, _) => builder.edit_file(documents::RULES_FILE, |text| {
            Ok(documents::with_rule(text, rule))
        }),
        (Action::Delete { comment }, _) => builder.close(
            comment.as_deref().unwrap_or_default(),
            CloseReason::NotPlanned,
            None,
        ),
    }?;
    Ok(builder.expansion)
}

/// Each part is expanded on the world as the parts before it leave it.
fn expand_each_part<'a>(
    order: &Order,
    queued: &[Order],
    branch_rules: &dyn Fn() -> Rc<Option<BranchRules<'a>>>,
    snapshot: &Snapshot,
) -> Refusable<Expansion> {
    let mut whole = Expansion::default();
    let mut ahead = snapshot.clone();
    for part in order.action.with_one_comment().parts_in_order() {
        let alone = Order {
            action: part.clone(),
            ..order.clone()
        };
        let expansion = expand(&alone, queued, branch_rules, &ahead)?;
        for step in expansion.steps {
            let is_opposed = |earlier: &Step| {
                earlier.slot() == step.slot() && earlier.contested_value() != step.contested_value()
            };
            if whole.steps.iter().any(is_opposed) {
                return Err(format!(
                    "its actions contradict each other on {}; keep one of them",
                    step.slot()
                ));
            }
            if !whole.steps.contains(&step) {
                step.assume(&mut ahead);
                whole.steps.push(step);
            }
        }
        whole.irreversible.extend(expansion.irreversible);
        whole.cautions.extend(expansion.cautions);
        whole.remarks.extend(expansion.remarks);
    }
    Ok(whole)
}

impl<'a> Builder<'a> {
    fn push(&mut self, step: Step) {
        self.expansion.steps.push(step);
    }

    /// The ticket that the subject is or belongs to.
    fn ticket(&self) -> Refusable<&'a Ticket> {
        let target = &self.order.subject.target;
        self.other_ticket(
            target
                .number()
                .or(target.claimed_issue())
                .ok_or("it is not on GitHub")?,
        )
    }

    fn other_ticket(&self, number: u64) -> Refusable<&'a Ticket> {
        self.snapshot
            .ticket(number)
            .ok_or_else(|| format!("{} has no #{number}", self.snapshot.repo))
    }

    /// A marker that is the same for the same decision, whichever run or machine applies it.
    fn marker(&self, purpose: &str) -> String {
        let Order {
            id, action, basis, ..
        } = self.order;
        let action = serde_json::to_string(action).expect("actions serialize");
        markers::step([id, &action, basis.as_str(), purpose])
    }

    /// `closing` is a marker that must come last.
    fn post(&mut self, thread: Option<&Thread>, text: &str, closing: Option<String>) -> Refusable {
        let marker = self.marker("post");
        let body = format!(
            "{}\n\n{marker}{}",
            text.trim(),
            closing.map(|line| format!("\n{line}")).unwrap_or_default()
        );
        let post = Post {
            file: None,
            number: self.ticket()?.number,
            thread: thread.map(|thread| thread.id.clone()),
            body: within_limit(body)?,
            marker,
        };
        self.push(Step::Post {
            post,
            present: true,
        });
        Ok(())
    }

    /// Returns the label as the repository spells it, and plans its creation if it is unknown.
    /// Otherwise GitHub would create it implicitly, which could not be undone.
    fn defined_label(&mut self, name: &str, purpose: &str) -> String {
        let existing = self.snapshot.label(name);
        // A label that an earlier action of this run creates is planned again, in case that action
        // fails.
        if existing.is_none_or(|label| label.id.is_empty()) {
            self.push(Step::LabelDefinition {
                label: existing
                    .cloned()
                    .unwrap_or_else(|| Label::new(name, purpose)),
                present: true,
            });
        }
        existing.map_or(name, |label| &label.name).to_owned()
    }

    fn add_label(&mut self, number: u64, name: &str, purpose: &str) {
        let name = self.defined_label(name, purpose);
        self.push(Step::Label {
            number,
            name,
            present: true,
        });
    }

    fn remove_label(&mut self, ticket: &Ticket, name: &str) {
        let name = ticket
            .labels
            .iter()
            .find(|label| same_name(label, name))
            .map_or(name, String::as_str)
            .to_owned();
        self.push(Step::Label {
            number: ticket.number,
            name,
            present: false,
        });
    }
}

fn within_limit(body: String) -> Refusable<String> {
    match body.chars().count() {
        ..=MAX_BODY_CHARS => Ok(body),
        length => Err(format!(
            "the text would be {length} characters, and GitHub takes {MAX_BODY_CHARS}; shorten it"
        )),
    }
}
