//! The settings under `[pulls]`, with every text that is posted on a pull request.

use serde::{Deserialize, Serialize};

use super::Template;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct PullSettings {
    pub history: u32,
    pub abandon_days: u32,
    pub rebase_text: Template,
    pub nudge_text: Template,
    pub warn_text: Template,
    pub close_text: Template,
}

impl Default for PullSettings {
    fn default() -> Self {
        let text = |text: &str| Template(text.to_owned());
        Self {
            history: 2000,
            abandon_days: 365,
            rebase_text: text("@{author}, this now conflicts with {base}. Could you rebase it?"),
            nudge_text: text("@{author}, are you still working on this? {owed}"),
            warn_text: text(
                "@{author}, this has been quiet since {date}. {owed} Would you like to carry on \
                 with it? {deadline}",
            ),
            close_text: text(
                "Closing this, as there has been no answer since {warning}. Thank you for the \
                 work, @{author}. It can be reopened, and anyone is welcome to take it up.",
            ),
        }
    }
}
