//! Several actions on one subject.

use super::{Action, ActionKind};
use crate::domain::item::Target;
use crate::domain::review::Verdict;
use crate::domain::ticket::same_name;

impl Action {
    /// Combines the actions into one, which is `keep` if there are none.
    pub fn all_of(actions: impl IntoIterator<Item = Self>) -> Self {
        let mut actions: Vec<Self> = actions
            .into_iter()
            .flat_map(|it| it.parts().to_vec())
            .collect();
        match actions.len() {
            0 => Self::Keep,
            1 => actions.remove(0),
            _ => Self::Several { actions },
        }
    }

    /// The single actions that this one consists of. `keep` has none.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Keep => &[],
            Self::Several { actions } => actions,
            _ => std::slice::from_ref(self),
        }
    }

    /// The parts in running order. Those that enable others come first, and those that are hardest
    /// to take back come last.
    pub fn parts_in_order(&self) -> Vec<&Self> {
        let mut parts = Vec::from_iter(self.parts());
        parts.sort_by_key(|part| match part {
            Self::Unlock { .. } => 0,
            Self::Reopen { .. } | Self::Unresolve => 1,
            // Marking a pull request ready makes GitHub ask the code owners, and an update moves
            // the head.
            Self::Rerun
            | Self::ApproveRuns { .. }
            | Self::Review { .. }
            | Self::Ready
            | Self::UpdateBranch { .. } => 6,
            _ if part.merges() => 7,
            Self::Lock { .. } => 5,
            _ if part.ends_subject() => 4,
            _ if part.posts() => 3,
            _ => 2,
        });
        parts
    }

    /// A comment joins the text of a close or a reopening, so that people get one message.
    pub fn with_one_comment(&self) -> Self {
        let (comments, mut others): (Vec<Self>, Vec<Self>) = (self.parts().iter().cloned())
            .partition(|part| matches!(part, Self::Comment { nudge: false, .. }));
        let carrier = others.iter_mut().find_map(|part| {
            let is_duplicate = matches!(part, Self::Close { of: Some(_), .. });
            let may_carry = matches!(
                part,
                Self::Close { .. }
                    | Self::Delete { .. }
                    | Self::Reopen { .. }
                    | Self::Unpark { .. }
            );
            Some((part.own_words_mut().filter(|_| may_carry)?, is_duplicate))
        });
        let Some((text, is_duplicate)) = carrier else {
            return self.clone();
        };
        let mut all = Vec::from_iter(
            comments
                .into_iter()
                .filter_map(|mut it| it.own_words_mut().cloned()),
        );
        // GitHub reads "Duplicate of" only at the start of a comment.
        all.insert(if is_duplicate { 0 } else { all.len() }, text.clone());
        *text = all.join("\n\n");
        Self::all_of(others)
    }

    /// The part that best represents the whole action.
    pub fn weightiest_part(&self) -> &Self {
        let weight = |part: &&Self| (part.ends_subject() || part.keeps_subject(), part.posts());
        self.parts().iter().max_by_key(weight).unwrap_or(self)
    }

    /// Whether all that `other` does is among what this does.
    pub fn includes(&self, other: &Self) -> bool {
        other.parts().iter().all(|part| self.parts().contains(part))
    }

    /// Whether it can be combined with other actions. Those that cannot have their own ways to
    /// commit, file or absorb things.
    pub fn adds_up(&self) -> bool {
        use ActionKind as Kind;
        self.parts().iter().all(|part| {
            matches!(
                part.kind(),
                Kind::Route
                    | Kind::RequestTriage
                    | Kind::Label
                    | Kind::SetType
                    | Kind::Assign
                    | Kind::Milestone
                    | Kind::Comment
                    | Kind::Close
                    | Kind::Spam
                    | Kind::Reopen
                    | Kind::Retitle
                    | Kind::Lock
                    | Kind::Unlock
                    | Kind::Hide
                    | Kind::RequestReview
                    | Kind::Draft
                    | Kind::Ready
                    | Kind::Retarget
                    | Kind::Rerun
                    | Kind::ApproveRuns
                    | Kind::UpdateBranch
                    | Kind::Merge
                    | Kind::AutoMerge
                    | Kind::Reply
                    | Kind::Unresolve
                    | Kind::Defer
                    | Kind::Unpark
            ) || matches!(part, Self::Delete { comment: Some(_) })
                || part.is_bare_approval()
        })
    }

    /// A review that approves, and says nothing else.
    pub fn is_bare_approval(&self) -> bool {
        matches!(self, Self::Review { verdict: Verdict::Approve, body, comments,
            .. } if body.is_empty() && comments.is_empty())
    }

    /// Why two single actions cannot both be meant.
    fn contradiction(&self, other: &Self) -> Option<&'static str> {
        let one_way = |a: &Self, b: &Self| match (a, b) {
            _ if a.ends_subject() && b.ends_subject() => Some("it can end only once"),
            _ if a.ends_subject() && b.keeps_subject() => Some("it cannot both end and stay open"),
            (Self::Label { add, .. }, Self::Label { remove, .. })
            | (Self::RequestReview { add, .. }, Self::RequestReview { remove, .. })
            | (Self::Assign { add, .. }, Self::Assign { remove, .. }) => add
                .iter()
                .any(|name| is_among(name, remove))
                .then_some("one adds what the other removes"),
            (Self::Comment { nudge: true, .. }, _) if b.ends_subject() => {
                Some("a warning promises time to answer")
            }
            (
                Self::Draft
                | Self::Ready
                | Self::Rerun
                | Self::ApproveRuns { .. }
                | Self::UpdateBranch { .. },
                _,
            ) if b.ends_subject() => {
                Some("one ends it as it is, and the other would have it go on")
            }
            (Self::Retarget { .. }, _) if b.merges() || matches!(b, Self::UpdateBranch { .. }) => {
                Some("a new base changes the diff, which should be seen first")
            }
            (Self::Rerun, Self::UpdateBranch { .. }) => Some("an update starts the checks anew"),
            (Self::Lock { .. }, Self::Unlock { .. })
            | (Self::Draft, Self::Ready)
            | (Self::Defer(_), Self::Unpark { .. })
            | (Self::Reply { resolve: true, .. }, Self::Unresolve) => {
                Some("one takes back the other")
            }
            (Self::Hide { comment: one, .. }, Self::Hide { comment: other, .. }) => {
                (one == other).then_some("a comment is hidden once")
            }
            (Self::Comment { .. } | Self::Reply { .. }, _) => {
                (a == b).then_some("they are the same")
            }
            _ => (a.kind() == b.kind()).then_some("it can have only one of that kind"),
        };
        one_way(self, other).or_else(|| one_way(other, self))
    }

    pub(super) fn flaw_among_parts(&self, target: &Target) -> Option<String> {
        let parts = self.parts();
        for (at, part) in parts.iter().enumerate() {
            if part.kind() == ActionKind::Several || !part.adds_up() {
                return Some(format!(
                    "\"{}\" cannot be combined with other actions; apply it by itself",
                    part.kind()
                ));
            }
            if let Some(flaw) = part.flaw(target) {
                return Some(flaw);
            }
            for earlier in &parts[..at] {
                if let Some(why) = earlier.contradiction(part) {
                    return Some(format!(
                        "\"{}\" contradicts \"{}\": {why}; keep one of them",
                        part.summary(),
                        earlier.summary()
                    ));
                }
            }
        }
        None
    }

    /// The parts that remain once the operator has chosen `newer` too. A second text of the same
    /// kind counts as a rewording, and replaces the first.
    pub fn beside(&self, newer: &Self) -> Self {
        let what_is_left = |part: &Self| {
            let mut part = part.clone();
            for new in newer.parts() {
                match (&mut part, new) {
                    (
                        Self::Label { add, remove },
                        Self::Label {
                            add: added,
                            remove: removed,
                        },
                    )
                    | (
                        Self::RequestReview { add, remove },
                        Self::RequestReview {
                            add: added,
                            remove: removed,
                        },
                    )
                    | (
                        Self::Assign { add, remove },
                        Self::Assign {
                            add: added,
                            remove: removed,
                        },
                    ) => {
                        // The newer action decides every name that it mentions, so none is written
                        // twice.
                        let is_untouched =
                            |name: &String| !is_among(name, removed) && !is_among(name, added);
                        add.retain(is_untouched);
                        remove.retain(is_untouched);
                        if add.is_empty() && remove.is_empty() {
                            return None;
                        }
                    }
                    (Self::Comment { .. }, Self::Comment { .. })
                    | (Self::Reply { .. }, Self::Reply { .. }) => return None,
                    (old, _) if old.contradiction(new).is_some() => return None,
                    _ => {}
                }
            }
            Some(part)
        };
        Self::all_of(self.parts().iter().filter_map(what_is_left))
    }

    /// Combines both actions if they can go together, and otherwise returns the newer one.
    pub fn plus(&self, newer: &Self) -> Self {
        if newer.is_keep() || !self.adds_up() || !newer.adds_up() {
            return newer.clone();
        }
        let mut parts = self.beside(newer).parts().to_vec();
        parts.retain(|part| !newer.parts().contains(part));
        parts.extend_from_slice(newer.parts());
        Self::all_of(parts)
    }

    pub fn without(&self, part: &Self) -> Self {
        Self::all_of(self.parts().iter().filter(|other| *other != part).cloned())
    }
}

fn is_among(name: &str, names: &[String]) -> bool {
    let bare = |name: &str| name.trim().trim_start_matches('@').to_owned();
    names
        .iter()
        .any(|other| same_name(&bare(other), &bare(name)))
}

/// For `#[serde(flatten, with)]`: an action as the fields `action` and `also`.
pub mod with_also {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Action;

    #[derive(Serialize)]
    struct FieldsToWrite<'a> {
        action: &'a Action,
        #[serde(skip_serializing_if = "<[Action]>::is_empty")]
        also: &'a [Action],
    }

    #[derive(Deserialize)]
    struct FieldsToRead {
        action: Action,
        #[serde(default)]
        also: Vec<Action>,
    }

    pub fn serialize<S: Serializer>(whole: &Action, serializer: S) -> Result<S::Ok, S::Error> {
        let (action, also) = whole.parts().split_first().unwrap_or((whole, &[]));
        FieldsToWrite { action, also }.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Action, D::Error> {
        let FieldsToRead { action, also } = FieldsToRead::deserialize(deserializer)?;
        Ok(Action::all_of([action].into_iter().chain(also)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::ticket::CloseReason;

    const ISSUE: Target = Target::Issue { number: 1 };

    fn close() -> Action {
        Action::close("Done.".to_owned(), CloseReason::Completed)
    }

    fn milestone(title: &str) -> Action {
        Action::Milestone {
            title: Some(title.to_owned()),
        }
    }

    #[test]
    fn a_newer_action_adds_to_the_others_and_replaces_only_what_it_contradicts() {
        let chosen = [
            Action::add_label("bug"),
            Action::comment("First"),
            milestone("1.0"),
            Action::add_label("ui"),
            close(),
            Action::comment("Second"),
            milestone("2.0"),
            Action::remove_label("BUG"),
        ];
        let all = chosen
            .iter()
            .fold(Action::Keep, |all, newer| all.plus(newer));
        assert_eq!(
            all.summary(),
            "label +ui; close; comment; milestone 2.0; label -BUG"
        );
        assert!(all.includes(&Action::comment("Second")));
        assert_eq!(all.flaw(&ISSUE), None);
        assert_eq!(all.plus(&Action::Keep), Action::Keep);
        assert_eq!(all.parts_in_order().last(), Some(&&close()));
    }

    #[test]
    fn a_label_that_is_chosen_again_is_given_once() {
        let both = Action::Label {
            add: vec!["bug".to_owned(), "ui".to_owned()],
            remove: Vec::new(),
        };
        assert_eq!(Action::add_label("Bug").plus(&both), both);
    }

    #[test]
    fn contradictions_are_refused() {
        for pair in [
            [close(), Action::Reopen { comment: None }],
            [close(), Action::duplicate_of(2)],
            [Action::add_label("bug"), Action::remove_label("Bug")],
            [milestone("1.0"), milestone("2.0")],
            [
                Action::Lock { reason: None },
                Action::Unlock { reason: None },
            ],
            [Action::comment("Hi"), Action::comment("Hi")],
        ] {
            let flaw = Action::all_of(pair).flaw(&ISSUE).unwrap();
            assert!(flaw.contains("contradicts"), "{flaw}");
        }
        let flaw = Action::all_of([Action::absorb(2), milestone("1.0")]).flaw(&ISSUE);
        assert!(flaw.unwrap().contains("cannot be combined"));
    }
}
