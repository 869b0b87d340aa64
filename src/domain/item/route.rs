//! The four ways in which work on an issue can go.

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    schemars::JsonSchema,
)]
pub enum Route {
    #[serde(alias = "a")]
    A,
    #[serde(alias = "b")]
    B,
    #[serde(alias = "c")]
    C,
    #[serde(alias = "d")]
    D,
}

impl Route {
    /// The routes that have a label, strongest first.
    pub const LABELLED: [Self; 3] = [Self::A, Self::C, Self::D];

    pub fn from_letter(letter: &str) -> Option<Self> {
        Self::iter().find(|route| route.to_string().eq_ignore_ascii_case(letter))
    }

    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::A => Some("docs-only"),
            Self::B => None,
            Self::C => Some("multi-task"),
            Self::D => Some("quick-fix"),
        }
    }

    pub fn labels() -> impl Iterator<Item = &'static str> {
        Self::LABELLED.into_iter().filter_map(Self::label)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::A => "Documentation, no test cycle",
            Self::B => "Standard test-first change",
            Self::C => "Several independent tasks",
            Self::D => "Tiny, low-risk fix",
        }
    }
}
