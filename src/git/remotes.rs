//! Remotes, and which branch is the default one.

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
        let settings = self.config(&[], r"^remote\..*\.(gh-resolved|url)$");
        let setting = |name: &str, key: &str| {
            let key = format!("remote.{name}.{key}");
            settings
                .iter()
                .find(|(other, _)| *other == key)
                .map(|(_, value)| value.clone())
        };
        // Unlike the config, this listing has `insteadOf` applied.
        let listed = self
            .run(&["remote", "--verbose"])
            .text()
            .unwrap_or_default();
        let remote = |line: &str| {
            let (name, rest) = line.split_once('\t')?;
            let mut urls = vec![rest.split_once(" (fetch)")?.0.to_owned()];
            urls.extend(setting(name, "url"));
            Some(Remote {
                name: name.to_owned(),
                urls,
                resolved: setting(name, "gh-resolved"),
            })
        };
        let mut remotes: Vec<Remote> = listed.lines().filter_map(remote).collect();
        let rank = |name: &str| {
            ["upstream", "github", "origin"]
                .iter()
                .position(|usual| *usual == name)
                .unwrap_or(3)
        };
        remotes.sort_by_key(|remote| (remote.resolved.is_none(), rank(&remote.name)));
        remotes
    }

    /// The tips that a branch has here: the remote's, then the local one.
    pub fn tips(&self, branch: &str, remote: Option<&str>) -> Vec<String> {
        let tracking = remote.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let names = tracking.into_iter().chain([format!("refs/heads/{branch}")]);
        names
            .filter_map(|name| self.plain_ref(&name).unwrap_or_else(|| self.resolve(&name)))
            .collect()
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
        if self
            .config(&["--local"], r"^core\.bare$")
            .iter()
            .any(|(_, value)| value == "true")
        {
            return target_of("HEAD", "refs/heads/");
        }
        let exists = |name: &String| self.resolve(&format!("{folder}{name}")).is_some();
        let configured = |scope: &[&str]| {
            self.config(scope, r"^init\.defaultbranch$")
                .pop()
                .map(|(_, name)| name)
        };
        if let Some(name) = configured(&["--local"]).filter(exists) {
            return Some(name);
        }
        let usual = ["main", "master", "trunk"]
            .map(str::to_owned)
            .into_iter()
            .chain(configured(&[]));
        let mut candidates: std::collections::BTreeSet<String> = usual.filter(exists).collect();
        if candidates.len() == 1 {
            candidates.pop_first()
        } else {
            None
        }
    }
}
