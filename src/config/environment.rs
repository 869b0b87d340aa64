//! The process's variables, passed in by the front, and the folders that they point to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::domain::usage;

#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl<S: Into<String>> FromIterator<(S, S)> for Environment {
    fn from_iter<T: IntoIterator<Item = (S, S)>>(variables: T) -> Self {
        let owned = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        Self(owned.collect())
    }
}

impl Environment {
    /// Returns a variable's trimmed value. An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }

    fn folder(&self, name: &str) -> Option<PathBuf> {
        self.get(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    }

    /// Looks for a program on this environment's PATH. A relative entry is passed over, as it may
    /// lead into a checkout.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let path = self.get("PATH").or(self.get("Path"))?;
        let folders = std::env::split_paths(path).filter(|it| it.is_absolute());
        which::which_in_global(name, std::env::join_paths(folders).ok())
            .ok()?
            .next()
    }

    /// The model that the user's own Codex settings name.
    pub fn codex_model(&self) -> Option<String> {
        let home = self
            .folder("CODEX_HOME")
            .or_else(|| Some(self.home()?.join(".codex")))?;
        let bytes = super::read_up_to(&home.join("config.toml"), super::MAX_SETTINGS_BYTES).ok()?;
        let settings: toml::Table = crate::text::decode(&bytes).ok()?.parse().ok()?;
        Some(settings.get("model")?.as_str()?.to_owned())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.folder("HOME").or_else(|| self.folder("USERPROFILE"))
    }

    /// Returns the user's folder for settings. It is `~/.config` on macOS too, where people who
    /// live in a terminal expect it.
    pub fn config_home(&self) -> Option<PathBuf> {
        self.folder("XDG_CONFIG_HOME")
            .or_else(|| self.folder("APPDATA"))
            .or_else(|| Some(self.home()?.join(".config")))
    }

    pub fn user_config(&self) -> Option<PathBuf> {
        Some(self.config_home()?.join("tidewatch").join("config.toml"))
    }

    pub fn gh_config_dir(&self) -> Option<PathBuf> {
        let name = if cfg!(windows) { "GitHub CLI" } else { "gh" };
        self.get("GH_CONFIG_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(self.config_home()?.join(name)))
    }

    /// Copies from `other` the variables for the terminal's locale, colours, editor and browser.
    pub fn on_terminal_of(mut self, other: &Self) -> Self {
        let names = [
            "LC_ALL",
            "LC_CTYPE",
            "LANG",
            "NO_COLOR",
            "COLORFGBG",
            "VISUAL",
            "EDITOR",
            "BROWSER",
        ];
        self.0.extend(
            names
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), other.get(name)?.to_owned()))),
        );
        self
    }

    pub fn is_utf8(&self) -> bool {
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(|name| self.get(name));
        cfg!(windows)
            || locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
    }

    pub fn folders(&self) -> anyhow::Result<Folders> {
        let platform = directories::ProjectDirs::from("", "", "tidewatch");
        let find = |variable, usual: fn(&directories::ProjectDirs) -> &Path| {
            let found = self
                .folder(variable)
                .map(|base| base.join("tidewatch"))
                .or_else(|| Some(usual(platform.as_ref()?).to_owned()));
            found.ok_or_else(|| {
                usage!("there is no home folder to keep data in; set HOME or {variable}")
            })
        };
        Ok(Folders {
            cache: find("XDG_CACHE_HOME", directories::ProjectDirs::cache_dir)?,
            data: find("XDG_DATA_HOME", directories::ProjectDirs::data_local_dir)?,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Folders {
    /// This folder can be deleted without losing anything.
    pub cache: PathBuf,
    /// This folder holds decisions and journals.
    pub data: PathBuf,
}

impl Folders {
    pub fn join(&self, path: &Path) -> Self {
        Self {
            cache: self.cache.join(path),
            data: self.data.join(path),
        }
    }
}

pub const GITHUB_TOKENS: [&str; 4] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
];
/// These variables hold secrets that only tidewatch needs.
pub const OWN_SECRETS: [&str; 2] = ["TIDEWATCH_MODEL_KEY", "TIDEWATCH_NOTIFY_WEBHOOK"];
