//! A GitHub repository: its name, and what holds for all of its issues and pull requests.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct RepoName {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl RepoName {
    /// Whether both name the same repository. GitHub ignores letter case in names.
    pub fn same_as(&self, other: &Self) -> bool {
        self.host == other.host && self.to_string().eq_ignore_ascii_case(&other.to_string())
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repository {
    pub id: String,
    /// `owner/name` as it is now; the repository may have been renamed.
    pub name: String,
    pub url: String,
    pub viewer: String,
    /// The viewer's access. It is `None` for an app's token, whose rights GitHub does not report.
    pub permission: Option<Permission>,
    /// The token lists its scopes, and `workflow` is not among them.
    pub lacks_workflow_scope: bool,
    pub archived: bool,
    pub is_private: bool,
    pub has_issues: bool,
    pub default_branch: Option<BranchHead>,
    pub labels: Vec<Label>,
    pub milestones: Vec<Milestone>,
    pub pinned: Vec<u64>,
    /// The merge methods that the repository allows, the viewer's default first.
    pub merge_methods: Vec<super::MergeMethod>,
    pub allows_auto_merge: bool,
    pub open_issues: usize,
    pub closed_issues: usize,
    pub open_pulls: usize,
    pub ended_pulls: usize,
    /// When any ended pull request last changed, for example by a comment.
    pub ended_pulls_updated_at: Option<Timestamp>,
    /// The tag of the latest release.
    pub latest_release: Option<String>,
    /// The server's clock when this was read.
    pub read_at: Timestamp,
}

impl Repository {
    pub fn label(&self, name: &str) -> Option<&Label> {
        self.labels
            .iter()
            .find(|label| same_name(&label.name, name))
    }

    pub fn milestone(&self, title: &str) -> Option<&Milestone> {
        self.milestones
            .iter()
            .find(|milestone| same_name(&milestone.title, title))
    }

    /// The milestone with the longest title that appears in the text as whole words. `v2.0` names
    /// `2.0`, and `2.0.1` does not.
    pub fn milestone_named_in(&self, text: &str) -> Option<&Milestone> {
        let spaced = |text: &str| {
            let words = crate::text::regex!(r"\w+([.-]\w+)*").find_iter(text);
            let bare = |word: &str| {
                crate::text::regex!(r"^v(\d)")
                    .replace(word, "$1")
                    .into_owned()
            };
            let words = words.map(|word| bare(&word.as_str().to_lowercase()));
            format!(" {} ", words.collect::<Vec<_>>().join(" "))
        };
        let text = spaced(text);
        let is_named = |it: &&Milestone| {
            let title = spaced(&it.title);
            !title.trim().is_empty() && text.contains(&title)
        };
        let named = self.milestones.iter().filter(is_named);
        named.max_by_key(|milestone| milestone.title.len())
    }

    pub fn is_viewer(&self, login: &str) -> bool {
        same_login(&self.viewer, login)
    }
}

/// Compares label or milestone names, which ignore case.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    // A name that was pasted from a web page may have a no-break space.
    let plain = |c: char| if c.is_whitespace() { ' ' } else { c }.to_lowercase();
    a.chars().flat_map(plain).eq(b.chars().flat_map(plain))
}

/// Whether the login looks like a bot's, as `acme-bot`, `k8s-ci-robot` and `DrahtBot` do and
/// `talbot` does not.
pub fn is_named_like_a_bot(login: &str) -> bool {
    crate::text::regex!(r"(?i:[-_](ro)?bot\d*)$|[a-zA-Z0-9](Bot|Robot)\d*$").is_match(login)
}

/// Compares logins loosely, because a bot is `x[bot]` in some places and `x` in others.
pub fn same_login(a: &str, b: &str) -> bool {
    fn bare(login: &str) -> &str {
        let login = login.strip_prefix('@').unwrap_or(login);
        login.strip_suffix("[bot]").unwrap_or(login)
    }
    bare(a).eq_ignore_ascii_case(bare(b))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchHead {
    pub name: String,
    pub sha: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "lowercase")]
pub enum Permission {
    Read,
    Triage,
    Write,
    Maintain,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    #[serde(default)]
    pub id: String,
    pub name: String,
    pub color: String,
    pub description: Option<String>,
}

impl Label {
    const SIGNATURE: &str = "(created by tidewatch)";

    pub fn new(name: &str, purpose: &str) -> Self {
        let description = format!("{purpose} {}", Self::SIGNATURE).trim().to_owned();
        Self {
            id: String::new(),
            name: name.to_owned(),
            color: "ededed".to_owned(),
            description: Some(description),
        }
    }

    pub fn created_by_product(&self) -> bool {
        self.description
            .as_ref()
            .is_some_and(|description| description.ends_with(Self::SIGNATURE))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Milestone {
    pub number: u64,
    pub title: String,
    pub due_on: Option<Timestamp>,
}

/// What follows the repository's name in an item's id, if the id is of that repository.
pub fn within_repo<'a>(id: &'a str, repo: &str) -> Option<&'a str> {
    let (name, rest) = id.split_at_checked(repo.len())?;
    (name.eq_ignore_ascii_case(repo) && rest.starts_with(['#', '/', '@'])).then_some(rest)
}

/// The names of a repository that may have been renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepoNames {
    pub present: String,
    pub former: Vec<String>,
}

impl RepoNames {
    pub fn include(&self, name: &str) -> bool {
        let mut all = self.former.iter().chain([&self.present]);
        all.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Rewrites an item id from a former repository name to the present one. Other ids give `None`.
    pub fn updated(&self, id: &str) -> Option<String> {
        let rest = self.former.iter().find_map(|name| within_repo(id, name))?;
        Some(format!("{}{rest}", self.present))
    }

    pub fn update_order(&self, order: &mut crate::domain::item::Order) {
        if let Some(id) = self.updated(&order.id) {
            order.id = id;
            order.subject.repo = self.present.as_str().into();
        }
    }

    pub fn update_run(&self, run: &mut crate::domain::run::Run) {
        for task in &mut run.tasks {
            self.update_order(&mut task.order);
        }
        if let Some(unattended) = &mut run.unattended {
            let by_id = std::mem::take(&mut unattended.evidence).into_iter();
            unattended.evidence = by_id
                .map(|(id, evidence)| (self.updated(&id).unwrap_or(id), evidence))
                .collect();
        }
    }
}
