//! The layers of settings in order of strength, and what they add up to.

use std::path::Path;

use serde_json::{Value, json};

use super::layer::flatten;
use super::stale_action::StaleWorkflows;
use super::{Environment, Layer};
use crate::domain::settings::Settings;
use crate::domain::usage;

pub const REPOSITORY_FILE: &str = ".tidewatch.toml";

/// These lists keep things from being touched, so no layer takes away what another has listed.
const PROTECTIONS: [&str; 5] = [
    "tidy.protected_branches",
    "tidy.exempt_labels",
    "tidy.exempt_milestones",
    "tidy.exempt_assignees",
    "issues.ignore_labels",
];

#[derive(Clone, Debug, Default)]
pub struct Config {
    workflows: StaleWorkflows,
    user: Layer,
    repository: Layer,
    environment: Layer,
    flags: Layer,
}

pub struct Effective {
    pub key: String,
    /// The value is null where it is left to the repository to decide.
    pub value: Value,
    pub origin: String,
}

impl Config {
    /// Loads the user's file, the environment and the flags. The repository's layer is added later,
    /// because it depends on the branch that it is read from.
    pub fn personal(
        environment: &Environment,
        file: Option<&Path>,
        assignments: &[String],
    ) -> anyhow::Result<Self> {
        let user = match file
            .map(Path::to_owned)
            .or_else(|| environment.user_config())
        {
            None => Layer::default(),
            Some(path) => match super::read_up_to(&path, super::MAX_SETTINGS_BYTES) {
                Ok(bytes) => Layer::from_file(&path.display().to_string(), &bytes)?,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound && file.is_none() => {
                    Layer::default()
                }
                Err(error) => {
                    return Err(usage!(
                        "cannot read the settings in {}: {error}",
                        path.display()
                    ));
                }
            },
        };
        let environment = Layer::from_environment(environment)?;
        let flags = Layer::from_flags(assignments)?;
        Ok(Self {
            user,
            environment,
            flags,
            ..Self::default()
        })
    }

    pub fn with_repository(&self, repository: Layer) -> Self {
        Self {
            repository,
            ..self.clone()
        }
    }

    pub fn with_workflows(
        self,
        files: &std::collections::BTreeMap<String, String>,
        repo: &str,
    ) -> Self {
        if self.merged().tidy.stale_workflow {
            Self {
                workflows: StaleWorkflows::read(files, repo),
                ..self
            }
        } else {
            self
        }
    }

    /// Returns warnings, with file and line, about what may not have been read as it was meant.
    pub fn warnings(&self) -> Vec<String> {
        [&self.repository.warnings[..], &self.workflows.warnings].concat()
    }

    /// Describes each step of a stale workflow, and its inputs that have no effect here, for a user
    /// who asks about the settings.
    pub fn remarks(&self) -> Vec<String> {
        let rules = &self.workflows.rules;
        let of_issues = rules.for_issues.iter().map(|rule| rule.describe("issues"));
        let of_pulls = rules
            .for_pulls
            .iter()
            .map(|rule| rule.describe("pull requests"));
        of_issues
            .chain(of_pulls)
            .chain(self.workflows.remarks.clone())
            .collect()
    }

    fn weakest_first(&self) -> [&Layer; 5] {
        [
            &self.workflows.defaults,
            &self.user,
            &self.repository,
            &self.environment,
            &self.flags,
        ]
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.merged();
        settings.stale_rules = self.workflows.rules.clone();
        let explicit = self
            .weakest_first()
            .into_iter()
            .skip(1)
            .flat_map(|layer| layer.values.keys().cloned());
        settings.stale_rules.overridden = explicit.collect();
        // An exemption list that is set explicitly replaces those of the workflow's steps. One that
        // is not set is only their union, so it is cleared and each step keeps its own.
        let [labels, milestones, assignees] = ["labels", "milestones", "assignees"]
            .map(|list| settings.is_set(&format!("tidy.exempt_{list}")));
        let Settings {
            stale_rules, tidy, ..
        } = &mut settings;
        for rule in stale_rules
            .for_issues
            .iter_mut()
            .chain(&mut stale_rules.for_pulls)
        {
            for (is_set, of_settings, of_step) in [
                (labels, &mut tidy.exempt_labels, &mut rule.exemptions.labels),
                (
                    milestones,
                    &mut tidy.exempt_milestones,
                    &mut rule.exemptions.milestones,
                ),
                (
                    assignees,
                    &mut tidy.exempt_assignees,
                    &mut rule.exemptions.assignees,
                ),
            ] {
                if is_set {
                    of_step.clear()
                } else {
                    of_settings.clear()
                }
            }
        }
        settings
    }

    fn merged(&self) -> Settings {
        let mut tree = json!({});
        for (key, (value, _)) in self
            .weakest_first()
            .into_iter()
            .flat_map(|layer| &layer.values)
        {
            let (section, name) = key
                .split_once('.')
                .expect("keys are checked as they are set");
            tree[section][name] = value.clone();
        }
        for key in PROTECTIONS {
            let (section, name) = key.split_once('.').expect("each is in a section");
            if let Some(all) = self.listed_anywhere(key) {
                tree[section][name] = all.into();
            }
        }
        serde_json::from_value(tree).expect("values are checked as they are set")
    }

    /// Returns the union of a list over all layers but the workflows' defaults, or `None` if none
    /// of them sets it.
    fn listed_anywhere(&self, key: &str) -> Option<Vec<Value>> {
        let explicit = self.weakest_first().into_iter().skip(1);
        let lists = Vec::from_iter(explicit.filter_map(|it| it.values.get(key)?.0.as_array()));
        let mut seen = std::collections::HashSet::new();
        let entries = lists
            .iter()
            .copied()
            .flatten()
            .filter(|it| seen.insert(it.to_string()));
        (!lists.is_empty()).then(|| entries.cloned().collect())
    }

    /// Where a setting was set, unless it has its default.
    pub fn origin(&self, key: &str) -> Option<String> {
        self.weakest_first()
            .into_iter()
            .rev()
            .find_map(|layer| Some(layer.values.get(key)?.1.clone()))
    }

    pub fn effective(&self) -> Vec<Effective> {
        let describe = |(key, value): (String, Value)| Effective {
            origin: self.origin(&key).unwrap_or_else(|| "default".to_owned()),
            // A webhook's address is hidden, because it is also its password.
            value: if key == "notify.webhook" && value.is_string() {
                "(hidden)".into()
            } else {
                value
            },
            key,
        };
        flatten(&self.merged()).into_iter().map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repository(text: &str) -> Result<Settings, String> {
        let layer = Layer::from_repository_file(REPOSITORY_FILE, text.as_bytes())
            .map_err(|error| error.to_string())?;
        Ok(Config::default().with_repository(layer).settings())
    }

    #[test]
    fn stronger_layers_win_key_by_key() {
        let file = |text: &str| Layer::from_file("f", text.as_bytes()).unwrap();
        let environment = [
            ("TIDEWATCH_TIDY_EXEMPT_VOTES", "3"),
            ("TIDEWATCH_TIDY_EXEMPT_LABELS", "Do Not Merge, 2"),
        ];
        let config = Config {
            workflows: StaleWorkflows::default(),
            user: file("[tidy]\nclose_stale = true\npr_stale_days = 1\nexempt_votes = 1"),
            repository: file("tidy.pr_stale_days = 2\ntidy.exempt_votes = 2"),
            environment: Layer::from_environment(&Environment::from_iter(environment)).unwrap(),
            flags: Layer::from_flags(&["tidy.exempt_votes=4".to_owned()]).unwrap(),
        };
        let tidy = config.settings().tidy;
        assert_eq!(
            (tidy.close_stale, tidy.pr_stale_days, tidy.exempt_votes),
            (Some(true), Some(2), Some(4))
        );
        assert_eq!(tidy.exempt_labels, ["Do Not Merge", "2"]);
        let origin = |key| {
            config
                .effective()
                .into_iter()
                .find(|setting| setting.key == key)
                .unwrap()
                .origin
        };
        assert_eq!(
            [
                origin("tidy.close_stale"),
                origin("tidy.exempt_votes"),
                origin("routing.enabled")
            ],
            ["f:2", "--set", "default"]
        );
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let settings =
            repository("\u{feff}[Tidy]\r\nClose-Stale = \"True\"\r\npr_stale_days=\"30\"").unwrap();
        assert_eq!(
            (settings.closes_stale(), settings.pr_stale_days()),
            (true, 30)
        );
    }

    #[test]
    fn errors_name_the_line_and_the_way_out() {
        for (text, expected) in [
            (
                "[tidy]\n\nexempt_label = []",
                ".tidewatch.toml:3: there is no setting tidy.exempt_label; did you mean \
                 tidy.exempt_labels?",
            ),
            (
                "close_stale = true",
                ".tidewatch.toml:1: there is no setting close_stale; did you mean \
                 tidy.close_stale?",
            ),
            (
                "[tidy]\npr_stale_days = -1",
                ".tidewatch.toml:2: tidy.pr_stale_days cannot be -1: it must be a whole number, 0 \
                 or more",
            ),
            (
                "[trust]\nusers = [\"x\"]",
                ".tidewatch.toml:2: a repository cannot set trust.users; move it to your own \
                 config.toml",
            ),
        ] {
            assert_eq!(repository(text).unwrap_err(), expected);
        }
        assert!(
            repository("[tidy]\nclose_stale = yes")
                .unwrap_err()
                .starts_with(".tidewatch.toml:2: ")
        );
        assert!(
            repository("tidy.branch_globs = [\"[\"]")
                .unwrap_err()
                .contains("glob")
        );
    }

    #[test]
    fn every_setting_is_documented() {
        let manual = include_str!("../../docs/reference/settings.md");
        for setting in Config::default().effective() {
            assert!(
                manual.contains(&format!("| `{}` |", setting.key)),
                "docs/reference/settings.md lacks {}",
                setting.key
            );
        }
    }
}
