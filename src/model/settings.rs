//! Every setting, with its built-in default. `docs/settings.md` says what each one does.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub routing: RoutingSettings,
    pub threads: ThreadSettings,
    pub tidy: TidySettings,
    pub records: RecordSettings,
    pub trust: TrustSettings,
    pub github: GithubSettings,
    pub console: ConsoleSettings,
}

impl Settings {
    /// Sections that a repository's own file may not set.
    pub const PERSONAL: [&str; 3] = ["trust", "github", "console"];

    /// Only by explicit choice, since it shortens the ages and pre-fills deletions.
    pub fn uses_taxonomy(&self) -> bool {
        self.records.backend.is_some()
    }

    pub fn closes_stale(&self) -> bool {
        self.tidy.close_stale.unwrap_or(self.uses_taxonomy())
    }

    fn stale_days(&self, set: Option<u32>, ordinarily: u32) -> u32 {
        set.unwrap_or(if self.uses_taxonomy() { 28 } else { ordinarily })
    }

    pub fn issue_stale_days(&self) -> u32 {
        self.stale_days(self.tidy.issue_stale_days, 180)
    }

    pub fn pr_stale_days(&self) -> u32 {
        self.stale_days(self.tidy.pr_stale_days, 90)
    }

    pub fn doc_stale_days(&self) -> u32 {
        self.stale_days(self.tidy.doc_stale_days, 180)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordSettings {
    pub backend: Option<Backend>,
    pub types: TypeSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    GithubIssues,
    LocalFiles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TypeSource {
    #[default]
    Labels,
    Native,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RoutingSettings {
    /// Unset: on where the repository follows the convention.
    pub enabled: Option<bool>,
    pub announce_untrusted: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ThreadSettings {
    pub policy: Vec<PolicyRule>,
    pub policy_files: Vec<String>,
    pub trusted_bots: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyRule {
    #[serde(rename = "match")]
    pub phrases: Vec<String>,
    pub file: String,
    pub quote: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct TidySettings {
    pub issue_stale_days: Option<u32>,
    pub pr_stale_days: Option<u32>,
    pub doc_stale_days: Option<u32>,
    pub close_stale: Option<bool>,
    pub exempt_labels: Vec<String>,
    pub exempt_milestones: Vec<String>,
    pub exempt_assignees: Vec<String>,
    pub exempt_votes: Option<u64>,
    pub branch_globs: Globs,
    pub protected_branches: Globs,
}

impl Default for TidySettings {
    fn default() -> Self {
        let globs = |patterns: &[&str]| {
            Globs::try_from(patterns.iter().map(ToString::to_string).collect::<Vec<_>>())
                .expect("the defaults are valid")
        };
        Self {
            issue_stale_days: None,
            pr_stale_days: None,
            doc_stale_days: None,
            close_stale: None,
            exempt_labels: Vec::new(),
            exempt_milestones: Vec::new(),
            exempt_assignees: Vec::new(),
            exempt_votes: None,
            branch_globs: globs(&["*"]),
            protected_branches: globs(&[
                "main",
                "master",
                "trunk",
                "develop",
                "dev",
                "stable",
                "gh-pages",
                "release/*",
            ]),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TrustSettings {
    pub users: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GithubSettings {
    pub write_interval_ms: u32,
    pub writes_per_hour: std::num::NonZeroU32,
    pub timeout_ms: std::num::NonZeroU32,
    pub retry_pause_ms: u32,
}

impl Default for GithubSettings {
    fn default() -> Self {
        Self {
            write_interval_ms: 1000,
            writes_per_hour: const { std::num::NonZeroU32::new(500).unwrap() },
            // GitHub itself gives up on a request after ten seconds.
            timeout_ms: const { std::num::NonZeroU32::new(15_000).unwrap() },
            retry_pause_ms: 500,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleSettings {
    /// Unset: ASCII unless the locale is UTF-8.
    pub ascii: Option<bool>,
}

/// Glob patterns in which `*` also matches `/`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: globset::GlobSet,
}

impl Globs {
    pub fn matches(&self, name: &str) -> bool {
        self.set.is_match(name)
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut builder = globset::GlobSetBuilder::new();
        for pattern in &patterns {
            builder.add(globset::Glob::new(pattern)?);
        }
        Ok(Self { set: builder.build()?, patterns })
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}
