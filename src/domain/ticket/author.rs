//! Whoever opened, wrote or did something on GitHub.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::domain::markers;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Author {
    /// `None` for a deleted account.
    pub login: Option<CompactString>,
    pub association: Association,
    /// GitHub calls it a bot. Only this is an identity that trust may rest on.
    pub is_app: bool,
    /// A user account that a program writes from.
    pub is_machine_user: bool,
    /// The account that tidewatch runs as.
    pub is_viewer: bool,
}

/// GitHub's `authorAssociation`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Association {
    Owner,
    Member,
    Collaborator,
    Contributor,
    FirstTimeContributor,
    FirstTimer,
    Mannequin,
    /// Also where GitHub gives none, or one that is not known here.
    #[default]
    None,
}

impl Author {
    pub fn owned_login(&self) -> Option<String> {
        self.login.as_deref().map(str::to_owned)
    }

    pub fn name(&self) -> &str {
        self.login.as_deref().unwrap_or("ghost")
    }

    pub fn is_bot(&self) -> bool {
        self.is_app || self.is_machine_user
    }

    pub fn is_insider(&self) -> bool {
        matches!(
            self.association,
            Association::Owner | Association::Member | Association::Collaborator
        )
    }

    pub(in crate::domain) fn needs_proof_for(&self, text: &str) -> bool {
        let is_known = self.is_app || self.is_viewer || self.is_insider() || self.login.is_none();
        !is_known && markers::has_one_that_needs_trust(text)
    }

    pub fn same_person(&self, other: &Self) -> bool {
        self.login.is_some() && self.login == other.login
    }
}
