//! Whoever opened, wrote or did something on GitHub.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::domain::markers;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Author {
    /// The login, or `None` for a deleted account.
    pub login: Option<CompactString>,
    pub association: Association,
    /// GitHub itself calls the account a bot. Trust may rest only on this kind of bot identity.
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
    /// This is also used if GitHub gives no association, or an unknown one.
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
