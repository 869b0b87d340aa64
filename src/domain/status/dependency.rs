//! A bot's update of a dependency.

use serde::Serialize;

#[derive(Clone, Debug)]
pub struct DependencyUpdate {
    pub bot: UpdateBot,
    /// The change of version. It is `None` for an update of several packages.
    pub bump: Option<Bump>,
    /// An open pull request that takes the same package further.
    pub replaced_by: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum UpdateBot {
    Dependabot,
    Renovate,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bump {
    pub name: String,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum StepSize {
    Patch,
    Minor,
    /// Before 1.0, a minor step may break things too.
    #[strum(to_string = "minor, before 1.0")]
    EarlyMinor,
    Major,
    /// The size cannot be told, as for a step between commits, to a pre-release, or downwards.
    #[strum(to_string = "of unknown size")]
    Unknown,
}

/// Parses a version of dotted numbers, after any `v` or range sign. Anything else gives `None`.
fn numbers(version: &str) -> Option<Vec<u64>> {
    let bare = version.trim_start_matches(['v', '^', '~', '=', '>', ' ']);
    bare.split('.').map(|part| part.parse().ok()).collect()
}

impl Bump {
    pub fn target(&self) -> Option<Vec<u64>> {
        numbers(&self.to)
    }

    pub fn size(&self) -> StepSize {
        match numbers(&self.from).zip(self.target()) {
            Some((from, to)) if from < to => match from.iter().zip(&to).position(|(a, b)| a != b) {
                Some(0) => StepSize::Major,
                Some(1) if from[0] == 0 => StepSize::EarlyMinor,
                Some(1) => StepSize::Minor,
                Some(_) => StepSize::Patch,
                None => StepSize::Unknown,
            },
            _ => StepSize::Unknown,
        }
    }
}

impl std::fmt::Display for Bump {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{} {} to {} ({})",
            self.name,
            self.from,
            self.to,
            self.size()
        )
    }
}
