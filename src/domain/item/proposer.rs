//! Whose action an item carries.

use serde::{Deserialize, Serialize};

const AGENT: &str = "agent:";

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum Proposer {
    #[default]
    Rules,
    Model,
    /// A coding agent, by the name that it gave.
    Agent(Box<str>),
}

impl Proposer {
    pub fn is_rules(&self) -> bool {
        *self == Self::Rules
    }
}

impl std::fmt::Display for Proposer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rules => f.write_str("rules"),
            Self::Model => f.write_str("model"),
            Self::Agent(name) => write!(f, "{AGENT}{name}"),
        }
    }
}

impl From<Proposer> for String {
    fn from(proposer: Proposer) -> Self {
        proposer.to_string()
    }
}

impl From<String> for Proposer {
    fn from(text: String) -> Self {
        match text.strip_prefix(AGENT) {
            Some(name) => Self::Agent(name.into()),
            None if text == "model" => Self::Model,
            None => Self::Rules,
        }
    }
}
