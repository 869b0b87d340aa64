//! Every setting, with its built-in default. `docs/reference/settings.md` says what each one does.

mod issue_settings;
mod judge_settings;
mod pull_settings;
mod stale_rules;
mod template;

pub use issue_settings::{IssueSettings, SavedReply, is_usual_stale_label};
pub use judge_settings::{Agent, JudgeSettings, ModelApi, ReadMode};
pub use pull_settings::PullSettings;
pub use stale_rules::{Days, Exemptions, StaleRule, StaleRules, StaleTerms};
pub use template::Template;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Settings {
    pub issues: IssueSettings,
    pub pulls: PullSettings,
    pub routing: RoutingSettings,
    pub threads: ThreadSettings,
    pub tidy: TidySettings,
    pub records: RecordSettings,
    pub trash: TrashSettings,
    pub trust: TrustSettings,
    pub github: GithubSettings,
    pub review: ReviewSettings,
    pub triage: TriageSettings,
    pub judge: JudgeSettings,
    pub notify: NotifySettings,
    pub console: ConsoleSettings,
    /// By command.
    pub keys: BTreeMap<String, Keys>,
    /// Filters, by name.
    pub views: BTreeMap<String, String>,
    pub commands: BTreeMap<String, UserCommand>,
    #[serde(skip)]
    pub stale_rules: StaleRules,
}

impl Settings {
    /// Sections that a repository's own file may not set.
    pub const PERSONAL: &[&str] = &[
        "trash", "trust", "github", "judge", "notify", "console", "keys", "commands",
    ];
    /// Sections whose keys are the user's own names.
    pub const OPEN: &[&str] = &["keys", "views", "commands"];

    /// Whether the taxonomy applies. It must be chosen explicitly, since it shortens the age limits
    /// and pre-fills deletions.
    pub fn uses_taxonomy(&self) -> bool {
        self.records.backend.is_some()
    }

    pub fn closes_stale(&self) -> bool {
        self.tidy.close_stale.unwrap_or(self.uses_taxonomy())
    }

    /// Whether the backlog's own rules say what becomes of an idle issue, rather than its status.
    pub fn has_backlog_rules(&self) -> bool {
        self.uses_taxonomy() || self.closes_stale()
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

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct RecordSettings {
    pub backend: Option<Backend>,
    pub types: TypeSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    GithubIssues,
    LocalFiles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TypeSource {
    #[default]
    Labels,
    Native,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct RoutingSettings {
    /// Unset: on where the repository follows the convention.
    pub enabled: Option<bool>,
    pub announce_untrusted: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ThreadSettings {
    pub policy: Vec<PolicyRule>,
    pub policy_files: Vec<String>,
    pub trusted_bots: Vec<String>,
    /// Unset: on with the taxonomy.
    pub queue: Option<bool>,
    pub resolve_quietly: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyRule {
    #[serde(rename = "match")]
    pub phrases: Vec<String>,
    pub file: String,
    pub quote: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct TidySettings {
    pub issue_stale_days: Option<u32>,
    pub pr_stale_days: Option<u32>,
    pub doc_stale_days: Option<u32>,
    pub close_stale: Option<bool>,
    pub stale_workflow: bool,
    pub exempt_labels: Vec<String>,
    pub exempt_milestones: Vec<String>,
    pub exempt_assignees: Vec<String>,
    pub exempt_votes: Option<u64>,
    pub branch_globs: Globs,
    pub protected_branches: Globs,
    pub auto: bool,
    pub aggressiveness: Aggressiveness,
    pub autonomy: Autonomy,
    pub digest: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    PartialOrd,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Aggressiveness {
    Conservative,
    Moderate,
    Aggressive,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Autonomy {
    Conservative,
    EvidenceBased,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct NotifySettings {
    pub desktop: bool,
    pub webhook: Option<String>,
    /// A line for the shell.
    pub command: Option<String>,
}

impl Default for TidySettings {
    fn default() -> Self {
        // These are compiled once, because the settings are built many times in a run.
        static ALL: LazyLock<Globs> = LazyLock::new(|| Globs::built_in(&["*"]));
        static LONG_LIVED: LazyLock<Globs> = LazyLock::new(|| {
            Globs::built_in(&[
                "main",
                "master",
                "trunk",
                "develop",
                "dev",
                "stable",
                "gh-pages",
                "release/*",
            ])
        });
        Self {
            auto: false,
            aggressiveness: Aggressiveness::Conservative,
            autonomy: Autonomy::Conservative,
            digest: true,
            issue_stale_days: None,
            pr_stale_days: None,
            doc_stale_days: None,
            close_stale: None,
            stale_workflow: true,
            exempt_labels: Vec::new(),
            exempt_milestones: Vec::new(),
            exempt_assignees: Vec::new(),
            exempt_votes: None,
            branch_globs: ALL.clone(),
            protected_branches: LONG_LIVED.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct TrashSettings {
    pub keep_days: std::num::NonZeroU16,
}

impl Default for TrashSettings {
    fn default() -> Self {
        Self {
            keep_days: const { std::num::NonZeroU16::new(30).unwrap() },
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct TrustSettings {
    pub users: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct GithubSettings {
    pub repos: Vec<String>,
    pub write_interval_ms: u32,
    pub writes_per_hour: std::num::NonZeroU32,
    pub timeout_ms: std::num::NonZeroU32,
    pub retry_pause_ms: u32,
    pub read_lag_ms: u32,
}

impl Default for GithubSettings {
    fn default() -> Self {
        Self {
            repos: Vec::new(),
            write_interval_ms: 1000,
            writes_per_hour: const { std::num::NonZeroU32::new(500).unwrap() },
            // GitHub itself gives up on a request after ten seconds.
            timeout_ms: const { std::num::NonZeroU32::new(15_000).unwrap() },
            retry_pause_ms: 500,
            // Other clients report that reads lag behind writes by up to ten seconds.
            read_lag_ms: 12_000,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ReviewSettings {
    pub language: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct TriageSettings {
    /// The project's own advice to a model that reads its conversations.
    pub guidance: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ConsoleSettings {
    /// Unset: ASCII unless the locale is UTF-8.
    pub ascii: Option<bool>,
    /// Unset: on.
    pub mouse: Option<bool>,
    pub theme: Theme,
    /// The name of the view that the console opens with.
    pub view: Option<String>,
    /// In place of the theme's.
    pub colors: BTreeMap<Role, String>,
    pub columns: PaneColumns,
}

/// The columns between a row's title and its recommendation. Unset: the pane's usual ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct PaneColumns {
    pub issues: Option<Vec<Column>>,
    pub threads: Option<Vec<Column>>,
    pub tidy: Option<Vec<Column>>,
    pub pulls: Option<Vec<Column>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Column {
    Labels,
    Author,
    Comments,
    Age,
    Confidence,
    Checks,
    Approvals,
    Size,
    Conflicts,
    Waiting,
    /// Of a thread: who wrote last.
    Speaker,
    /// Of a thread: its file and line.
    Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    Auto,
    Light,
    Dark,
}

/// What a colour stands for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Accent,
    Good,
    Bad,
    Warning,
    Override,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a key such as \"Ctrl-a\", or a list of keys")]
pub enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Keys {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(key) => std::slice::from_ref(key),
            Self::Several(keys) => keys,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserCommand {
    /// A program and its arguments. No shell reads them.
    pub run: Vec<String>,
    pub key: Option<String>,
    /// Unset: wait for Enter afterwards, so that its output can be read.
    pub pause: Option<bool>,
}

/// Glob patterns in which `*` also matches `/`.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: globset::GlobSet,
}

impl Globs {
    fn built_in(patterns: &[&str]) -> Self {
        let patterns = Vec::from_iter(patterns.iter().map(ToString::to_string));
        Self::try_from(patterns).expect("the defaults are valid")
    }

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
        Ok(Self {
            set: builder.build()?,
            patterns,
        })
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}
