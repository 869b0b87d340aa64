//! Approved actions that contradict each other. All of them are refused, so that the operator
//! chooses between them and the plan's order does not.

use std::collections::HashMap;

use crate::domain::action::Action;
use crate::domain::item::{Order, Target};
use crate::domain::run::{Entry, Status, Task};

fn refuse(tasks: &mut [Task], pairs: Vec<(usize, usize, String)>) {
    // A task that contradicts itself is refused when it is expanded, with a message of its own.
    for (a, b, why) in pairs.into_iter().filter(|(a, b, _)| a != b) {
        for (this, other) in [(a, b), (b, a)] {
            let other = &tasks[other].order;
            let why = format!(
                "contradicts \"{}\" on {}: {why}; keep one of them",
                other.action.summary(),
                other.subject.target.name()
            );
            if !tasks[this].is_settled() && !tasks[this].is_in_flight() {
                tasks[this].settle(Status::Failed, Some(why));
            }
        }
    }
}

pub fn refuse_contradictions(tasks: &mut [Task]) {
    let mut ending = HashMap::new();
    let mut routing = HashMap::new();
    let mut staging = HashMap::new();
    let mut pairs = Vec::new();
    for (position, Task { order, .. }) in tasks.iter().enumerate() {
        for part in order.action.parts() {
            let (firsts, why) = match part {
                _ if part.ends_subject() => (&mut ending, "it can end only once"),
                Action::Route { .. } => (&mut routing, "it can have only one route"),
                Action::Defer(_) | Action::Unpark { .. } => {
                    (&mut staging, "it can have only one stage")
                }
                _ => continue,
            };
            let first = firsts.insert(order.subject.target.identity(), position);
            pairs.extend(first.map(|first| (first, position, why.to_owned())));
        }
    }
    for (position, Task { order, .. }) in tasks.iter().enumerate() {
        let Order {
            action, subject, ..
        } = order;
        let ender_of = |kept: &Target| {
            let ender = *ending.get(&kept.identity())?;
            Some((ender, position, format!("{} must stay open", kept.name())))
        };
        // To merge a pull request is to keep it, so another may be closed in its favour.
        let partner = action.partner(&subject.target);
        let of_partner = partner.as_ref().and_then(ender_of);
        pairs.extend(of_partner.filter(|(ender, ..)| !tasks[*ender].order.action.merges()));
        pairs.extend(ender_of(&subject.target).filter(|_| action.keeps_subject()));
    }
    refuse(tasks, pairs);
}

/// Refuses two tasks if one takes back what the other does, such as adding and removing a label.
pub fn refuse_opposed_steps(tasks: &mut [Task]) {
    let mut writers = HashMap::new();
    let mut pairs = Vec::new();
    for (position, task) in tasks
        .iter()
        .enumerate()
        .filter(|(_, task)| !task.is_settled())
    {
        for Entry { step, .. } in &task.entries {
            let Some(value) = step.contested_value() else {
                continue;
            };
            let slot = step.slot();
            if let Some((other, earlier)) = writers.get(&slot)
                && *earlier != value
            {
                pairs.push((*other, position, format!("both set {slot}")));
            }
            writers.insert(slot, (position, value));
        }
    }
    refuse(tasks, pairs);
}
