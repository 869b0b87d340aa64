//! Remotes, and which branch is the default one.

use std::collections::{BTreeMap, BTreeSet};

use super::Git;

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    /// The address as git will use it, then as it is written. Both are kept, because `insteadOf`
    /// may produce a GitHub address or replace one.
    pub urls: Vec<String>,
    /// What `gh repo set-default` chose: `base`, or `OWNER/NAME`.
    pub resolved: Option<String>,
}

impl Git {
    /// Returns the remotes in `gh`'s order of preference.
    pub fn remotes(&self) -> Vec<Remote> {
        let setting = |name: &str, variable: &str| {
            let key = format!("remote.{name}.{variable}");
            let first = self.clone_settings().named(&key).next()?;
            Some(first.value.clone())
        };
        let remote = |(name, address): (String, String)| Remote {
            urls: [address].into_iter().chain(setting(&name, "url")).collect(),
            resolved: setting(&name, "gh-resolved"),
            name,
        };
        let mut remotes = Vec::from_iter(self.addresses().into_iter().map(remote));
        let rank = |name: &str| {
            ["upstream", "github", "origin"]
                .iter()
                .position(|usual| *usual == name)
                .unwrap_or(3)
        };
        remotes.sort_by_key(|remote| (remote.resolved.is_none(), rank(&remote.name)));
        remotes
    }

    /// Returns the address that each remote is fetched from, by the remote's name.
    fn addresses(&self) -> BTreeMap<String, String> {
        let settings = self.clone_settings();
        if settings.of_each("url", "insteadof").next().is_none() {
            let mut addresses = BTreeMap::new();
            for (name, url) in settings.of_each("remote", "url") {
                addresses
                    .entry(name.to_owned())
                    .or_insert(url.value.clone());
            }
            return addresses;
        }
        // Unlike the config, this listing has `insteadOf` applied.
        let listed = self
            .run(&["remote", "--verbose"])
            .lines()
            .unwrap_or_default();
        let address = |line: &String| {
            let (name, rest) = line.split_once('\t')?;
            Some((name.to_owned(), rest.split_once(" (fetch)")?.0.to_owned()))
        };
        listed.iter().filter_map(address).collect()
    }

    /// Returns the commit that a full ref name points at.
    pub(super) fn tip(&self, name: &str) -> Option<String> {
        self.plain_ref(name).unwrap_or_else(|| self.resolve(name))
    }

    /// The tips that a branch has here: the remote's, then the local one.
    pub fn tips(&self, branch: &str, remote: Option<&str>) -> Vec<String> {
        let tracking = remote.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let names = tracking.into_iter().chain([format!("refs/heads/{branch}")]);
        names.filter_map(|name| self.tip(&name)).collect()
    }

    /// The default branch, if the clone itself shows which it is. The checked-out branch is no sign
    /// of that.
    pub fn default_branch(&self, remote: Option<&str>) -> Option<String> {
        let target_of = |name: &str, prefix: &str| {
            let target = self
                .run(&[
                    "--git-dir",
                    self.common_dir.to_str()?,
                    "symbolic-ref",
                    "--quiet",
                    name,
                ])
                .line()?;
            target.strip_prefix(prefix).map(str::to_owned)
        };
        let folder = remote.map_or("refs/heads/".to_owned(), |remote| {
            format!("refs/remotes/{remote}/")
        });
        if remote.is_some()
            && let Some(name) = target_of(&format!("{folder}HEAD"), &folder)
        {
            return Some(name);
        }
        // Nothing is checked out in a bare clone, so its HEAD is still what it was cloned with.
        let settings = self.clone_settings();
        if settings
            .named("core.bare")
            .any(|it| it.is_local && it.value == "true")
        {
            return target_of("HEAD", "refs/heads/");
        }
        let exists = |name: &String| self.tip(&format!("{folder}{name}")).is_some();
        let configured = || settings.named("init.defaultbranch");
        let own = configured().filter(|it| it.is_local).last();
        if let Some(name) = own.map(|it| it.value.clone()).filter(exists) {
            return Some(name);
        }
        let usual = ["main", "master", "trunk"]
            .map(str::to_owned)
            .into_iter()
            .chain(configured().last().map(|it| it.value.clone()));
        let mut candidates: BTreeSet<String> = usual.filter(exists).collect();
        if candidates.len() == 1 {
            candidates.pop_first()
        } else {
            None
        }
    }
}
