//! What a comment says. No other module matches patterns against a conversation.

mod formula;
mod vote;

pub use formula::{HoldCommand, hold_command, is_plain_agreement};
pub use vote::{VoteKind, WrittenVote};
