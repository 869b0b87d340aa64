//! A repository's own settings and policy, read from a branch that a checked-out pull request
//! cannot have changed.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::Result;

use super::Loader;
use super::committed::CommittedFiles;
use crate::config::{
    Config, Layer, MAX_DOCUMENT_BYTES, MAX_SETTINGS_BYTES, REPOSITORY_FILE, document_text,
    read_up_to,
};
use crate::conventions::records::documents::RULES_FILE;
use crate::domain::settings::ThreadSettings;
use crate::domain::snapshot::Policy;
use crate::domain::ticket::{Admission, PULL_TEMPLATE_FILES, VOUCH_FILES};
use crate::domain::ticket::{BranchHead, CODE_OWNERS_FILES, CodeOwners, Repository};
use crate::domain::usage;
use crate::engine::load::facts::{GithubFiles, Header, RemoteFiles};
use crate::git::Git;
use crate::text::regex;

const PIPELINE_CONFIG: &str = "pipeline.config";
pub const DOCS: &str = "docs";
pub const DEFAULT_BRANCH_FILES: [&str; 3] = [REPOSITORY_FILE, PIPELINE_CONFIG, RULES_FILE];
/// Every file that is looked for on the default branch.
pub fn usual_files() -> Vec<&'static str> {
    [
        &DEFAULT_BRANCH_FILES[..],
        &CODE_OWNERS_FILES,
        &VOUCH_FILES,
        &PULL_TEMPLATE_FILES,
    ]
    .concat()
}

const PRIVATE_POLICY: &str = "CLAUDE.local.md";
const POLICY_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", PRIVATE_POLICY];

pub struct Rules {
    pub config: Config,
    pub has_pipeline_config: bool,
    pub notices: Vec<String>,
}

/// One branch's files: as GitHub last gave them, else as the clone has them.
struct BranchFiles<'a> {
    name: &'a str,
    on_github: Option<&'a str>,
    remote: &'a RemoteFiles,
    committed: &'a CommittedFiles,
    clone: Option<(&'a Git, Option<&'a str>)>,
    /// The branch's tip in the clone. It is looked up only if GitHub's answers are not enough.
    tip: OnceCell<Option<String>>,
}

impl BranchFiles<'_> {
    fn clone_tip(&self) -> Option<(&Git, &str)> {
        let (git, remote) = self.clone?;
        Some((
            git,
            self.tip
                .get_or_init(|| git.tips(self.name, remote).into_iter().next())
                .as_ref()?,
        ))
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let fetched = |path: &str| {
            self.remote
                .texts
                .get(&format!("{}:{path}", self.on_github?))
        };
        match fetched(path) {
            Some(Some(text)) => Some(text.clone().into_bytes()),
            // The empty path is the branch's root: GitHub has that, so the file is really absent.
            Some(None) if fetched("").is_some_and(Option::is_some) && !self.is_withheld(path) => {
                None
            }
            _ if path == DOCS => self
                .clone_tip()
                .and_then(|(git, tip)| Some(git.list(tip, &[DOCS]).ok()?.join("\n").into_bytes())),
            _ => self
                .clone_tip()
                .and_then(|(git, tip)| self.committed.file(git, tip, path)),
        }
    }

    /// Returns the first of these files that exists, with its content.
    fn first_of<'p>(&self, paths: &[&'p str]) -> Option<(&'p str, Vec<u8>)> {
        paths
            .iter()
            .find_map(|path| Some((*path, self.read(path)?)))
    }

    /// Whether GitHub has the file but gives no text for it.
    fn is_withheld(&self, path: &str) -> bool {
        self.on_github
            .is_some_and(|sha| self.remote.withheld.contains(&format!("{sha}:{path}")))
    }

    /// `None` if there is no such file; an `Err` says why it cannot be read.
    fn text(&self, path: &str) -> Option<Result<String, String>> {
        match self.read(path) {
            Some(bytes) => Some(document_text(&bytes)),
            None => self
                .is_withheld(path)
                .then(|| Err("it is not UTF-8, or is too large for GitHub to send".to_owned())),
        }
    }

    /// The rules file, which is often a symbolic link to `AGENTS.md`. A commit holds a link as its
    /// target's name.
    fn conventions(&self, notices: &mut Vec<String>) -> Vec<u8> {
        let bytes = self.read(RULES_FILE).unwrap_or_default();
        let target = crate::text::decode(&bytes)
            .ok()
            .filter(|text| regex!(r"^[\w./-]+\.md$").is_match(text));
        let Some(target) = target else {
            return bytes;
        };
        self.read(target.trim_start_matches("./"))
            .unwrap_or_else(|| {
                notices.push(format!(
                    "{RULES_FILE} on {} links to {target}, which cannot be read, so it sets \
                     nothing.",
                    self.name
                ));
                Vec::new()
            })
    }

    fn layer(&self) -> Result<Layer> {
        let name = format!("{}:{REPOSITORY_FILE}", self.name);
        self.read(REPOSITORY_FILE).map_or_else(
            || Ok(Layer::default()),
            |bytes| Layer::from_repository_file(&name, &bytes),
        )
    }
}

pub fn policy_files(settings: &ThreadSettings) -> Vec<String> {
    POLICY_FILES
        .map(str::to_owned)
        .into_iter()
        .chain(settings.policy_files.clone())
        .collect()
}

/// The paths of the `review-*.md` files in a listing of [`DOCS`], which has one name to a line.
pub fn review_docs(listing: &str) -> impl Iterator<Item = String> {
    let names = listing.lines().filter_map(|line| line.rsplit('/').next());
    names
        .filter(|name| {
            name.to_lowercase().starts_with("review-") && name.to_lowercase().ends_with(".md")
        })
        .map(|name| format!("{DOCS}/{name}"))
}

impl Loader<'_> {
    fn branch_files<'a>(
        &'a self,
        name: &'a str,
        on_github: Option<&'a str>,
        remote: &'a RemoteFiles,
    ) -> BranchFiles<'a> {
        BranchFiles {
            name,
            on_github,
            remote,
            committed: &self.workspace.committed,
            clone: self
                .workspace
                .git
                .as_ref()
                .map(|git| (git, self.workspace.remote.as_deref())),
            tip: OnceCell::new(),
        }
    }

    pub(super) fn code_owners(
        &self,
        repository: Option<&Repository>,
        notices: &mut Vec<String>,
    ) -> Result<CodeOwners> {
        let Some(head) = repository.and_then(|it| it.default_branch.as_ref()) else {
            return Ok(CodeOwners::default());
        };
        let remote = self.cache.get::<RemoteFiles>()?;
        let files = self.branch_files(&head.name, Some(&head.sha), &remote);
        let Some((path, bytes)) = files.first_of(&CODE_OWNERS_FILES) else {
            return Ok(CodeOwners::default());
        };
        let text = document_text(&bytes).unwrap_or_else(|why| {
            notices.push(format!("{path} suggests no reviewer: {why}."));
            String::new()
        });
        let (owners, unreadable) = CodeOwners::parse(&text);
        notices.extend(unreadable.iter().map(|line| {
            format!(
                "{path}:{line} is skipped: write a pattern, then owners such as @mira or @org/team."
            )
        }));
        Ok(owners)
    }

    pub(super) fn admission(
        &self,
        repository: Option<&Repository>,
        notices: &mut Vec<String>,
    ) -> Result<Admission> {
        let Some(head) = repository.and_then(|it| it.default_branch.as_ref()) else {
            return Ok(Admission::default());
        };
        let remote = self.cache.get::<RemoteFiles>()?;
        let files = self.branch_files(&head.name, Some(&head.sha), &remote);
        let mut first_of = |paths: &[&str]| {
            let (path, bytes) = files.first_of(paths)?;
            document_text(&bytes)
                .map_err(|why| notices.push(format!("{path} is not used: {why}.")))
                .ok()
        };
        Ok(Admission::of(
            first_of(&VOUCH_FILES).as_deref(),
            first_of(&PULL_TEMPLATE_FILES).as_deref(),
        ))
    }

    pub fn rules(&self) -> Result<Rules> {
        let header = self.cache.get::<Header>()?;
        let remote = self.cache.get::<RemoteFiles>()?;
        let on_github = header
            .repository
            .as_ref()
            .and_then(|repository| repository.default_branch.as_ref());
        let default = self.workspace.rules_branch(header.repository.as_ref());
        if let Some(git) = &self.workspace.git {
            git.trust_branch(default.clone());
        }
        let files = self.branch_files(
            default.as_deref().unwrap_or("HEAD"),
            on_github.map(|head| head.sha.as_str()),
            &remote,
        );
        let committed = BranchFiles {
            clone: if default.is_some() { files.clone } else { None },
            ..files
        };
        let mut rules = Rules {
            config: self.config.clone(),
            has_pipeline_config: committed.read(PIPELINE_CONFIG).is_some(),
            notices: Vec::new(),
        };

        let working = |root: &std::path::Path| match read_up_to(
            &root.join(REPOSITORY_FILE),
            MAX_SETTINGS_BYTES,
        ) {
            Ok(bytes) => Layer::from_repository_file(REPOSITORY_FILE, &bytes).map(Some),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(usage!("cannot read {REPOSITORY_FILE}: {error}")),
        };
        let layer = match &self.workspace.git {
            Some(git) if default.is_some() && git.current_branch() == default => {
                rules.has_pipeline_config |= git.root.join(PIPELINE_CONFIG).is_file();
                let layer = working(&git.root)?.map_or_else(|| committed.layer(), Ok)?;
                let conventions = match read_up_to(&git.root.join(RULES_FILE), MAX_DOCUMENT_BYTES) {
                    Ok(bytes) => bytes,
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                        committed.conventions(&mut rules.notices)
                    }
                    Err(error) => {
                        rules.notices.push(format!(
                            "{RULES_FILE} cannot be read here, so it is read as committed: {error}."
                        ));
                        committed.conventions(&mut rules.notices)
                    }
                };
                layer.with_conventions(RULES_FILE, &conventions)?
            }
            git => {
                let layer = committed.layer()?;
                let differs = |git: &Git| {
                    working(&git.root).map_or(true, |copy| {
                        copy.is_some_and(|copy| !copy.same_values(&layer))
                    })
                };
                if git.as_ref().is_some_and(differs) {
                    let branch = default.as_deref().unwrap_or("the default branch");
                    rules.notices.push(format!(
                        "{REPOSITORY_FILE} here differs from the one on {branch}, and is followed \
                         only on that branch."
                    ));
                }
                layer.with_conventions(
                    &format!("{}:{RULES_FILE}", committed.name),
                    &committed.conventions(&mut rules.notices),
                )?
            }
        };
        let synced = self.cache.get::<GithubFiles>()?;
        let has_synced = synced.commits.iter().any(Option::is_some);
        let in_clone = if self.workspace.has_github() && !has_synced {
            committed.clone_tip()
        } else {
            None
        };
        let workflows = match in_clone {
            Some((git, tip)) => self.workspace.committed.github_folders(git, tip)?,
            None => synced.by_path,
        };
        rules.config = self
            .config
            .with_repository(layer)
            .with_workflows(&workflows, &self.workspace.name());
        rules.notices.extend(rules.config.warnings());
        Ok(rules)
    }

    /// The operator's own policy file, if git ignores it. A file that a checked-out pull request
    /// carries is tracked, so it does not count.
    fn private_policy(&self, warnings: &mut Vec<String>) -> Option<String> {
        let git = self.workspace.git.as_ref()?;
        let path = Some(git.root.join(PRIVATE_POLICY)).filter(|path| path.is_file())?;
        git.run(&["check-ignore", "--", PRIVATE_POLICY]).line()?;
        let text = read_up_to(&path, MAX_DOCUMENT_BYTES).map_err(|error| error.to_string());
        text.and_then(|bytes| document_text(&bytes))
            .inspect_err(|why| {
                warnings.push(format!("{PRIVATE_POLICY} is not applied as policy: {why}."))
            })
            .ok()
    }

    /// The review policy of each base branch. A base's broken settings are not applied, and give a
    /// warning.
    pub fn policies(
        &self,
        bases: &[BranchHead],
        remote: &RemoteFiles,
        warnings: &mut Vec<String>,
    ) -> BTreeMap<String, Policy> {
        let private = self.private_policy(warnings);
        let mut policy = |base: &BranchHead| {
            let files = self.branch_files(&base.name, Some(&base.sha), remote);
            let layer = files.layer().inspect_err(|error| {
                warnings.push(format!("Review policy is not applied: {error}"))
            });
            let settings = self
                .config
                .with_repository(layer.unwrap_or_default())
                .settings()
                .threads;
            let mut read = |path: String| match files.text(&path)? {
                Ok(text) => Some((path, text)),
                Err(why) => {
                    warnings.push(format!(
                        "{path} on {} is not applied as policy: {why}.",
                        base.name
                    ));
                    None
                }
            };
            let listing =
                crate::text::decode(&files.read(DOCS).unwrap_or_default()).unwrap_or_default();
            let patterns = review_docs(&listing)
                .filter_map(&mut read)
                .flat_map(|(path, text)| crate::status::thread::known_patterns(&path, &text))
                .collect();
            let mut files: BTreeMap<_, _> = policy_files(&settings)
                .into_iter()
                .filter_map(read)
                .collect();
            let private = private
                .clone()
                .filter(|_| !files.contains_key(PRIVATE_POLICY));
            let private_file = private.is_some().then(|| PRIVATE_POLICY.to_owned());
            files.extend(private_file.clone().zip(private));
            (
                base.name.clone(),
                Policy {
                    settings,
                    files,
                    patterns,
                    private_file,
                },
            )
        };
        bases.iter().map(&mut policy).collect()
    }
}
