//! The git settings that say how a clone was made: its remotes, and whether it is bare or partial.
//! One git process reads them all.

use super::{Git, key_and_value};

const KEYS: &str = concat!(
    r"^(remote\..*\.(gh-resolved|url|promisor)|url\..*\.insteadof",
    r"|core\.bare|init\.defaultbranch)$",
);

#[derive(Debug)]
pub(super) struct CloneSetting {
    /// Whether it is in the clone's own file, and not the user's or the system's.
    pub is_local: bool,
    pub key: String,
    pub value: String,
}

/// The settings, in the order in which git reads them.
#[derive(Debug)]
pub(super) struct CloneSettings(Vec<CloneSetting>);

impl CloneSettings {
    pub fn named<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a CloneSetting> {
        self.0.iter().filter(move |setting| setting.key == key)
    }

    /// Returns each setting whose key is `SECTION.NAME.VARIABLE`, with that name.
    pub fn of_each<'a>(
        &'a self,
        section: &str,
        variable: &str,
    ) -> impl Iterator<Item = (&'a str, &'a CloneSetting)> {
        self.0.iter().filter_map(move |setting| {
            let (own_section, rest) = setting.key.split_once('.')?;
            let (name, own_variable) = rest.rsplit_once('.')?;
            (own_section == section && own_variable == variable).then_some((name, setting))
        })
    }
}

impl Git {
    pub(super) fn clone_settings(&self) -> &CloneSettings {
        self.clone_settings.get_or_init(|| {
            // Git fails when no key matches, so a failure counts as no entries.
            let fields: Vec<String> = self
                .run(&["config", "--null", "--show-scope", "--get-regexp", KEYS])
                .entries()
                .unwrap_or_default();
            let setting = |[scope, entry]: &[String; 2]| {
                let (key, value) = key_and_value(entry);
                CloneSetting {
                    is_local: scope == "local",
                    key,
                    value,
                }
            };
            CloneSettings(fields.as_chunks().0.iter().map(setting).collect())
        })
    }
}
