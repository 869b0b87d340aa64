//! Remotes, and which branch is the default one.

use super::Git;

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    pub url: String,
    /// What `gh repo set-default` chose: `base`, or `OWNER/NAME`.
    pub resolved: Option<String>,
}

impl Git {
    /// In `gh`'s order of preference.
    pub fn remotes(&self) -> Vec<Remote> {
        let resolved = self.config(&[], r"^remote\..*\.gh-resolved$");
        // Unlike the config, this listing has `insteadOf` applied.
        let listed = self.run(&["remote", "--verbose"]).text().unwrap_or_default();
        let remote = |line: &str| {
            let (name, rest) = line.split_once('\t')?;
            let resolved = resolved
                .iter()
                .find(|(key, _)| *key == format!("remote.{name}.gh-resolved"))
                .map(|(_, value)| value.clone());
            Some(Remote { name: name.to_owned(), url: rest.split_once(" (fetch)")?.0.to_owned(), resolved })
        };
        let mut remotes: Vec<Remote> = listed.lines().filter_map(remote).collect();
        let rank = |name: &str| ["upstream", "github", "origin"].iter().position(|usual| *usual == name).unwrap_or(3);
        remotes.sort_by_key(|remote| (remote.resolved.is_none(), rank(&remote.name)));
        remotes
    }

    /// The tips that a branch has here: the remote's, then the local one.
    pub fn tips(&self, branch: &str, remote: Option<&str>) -> Vec<String> {
        let tracking = remote.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        tracking.into_iter().chain([format!("refs/heads/{branch}")]).filter_map(|name| self.resolve(&name)).collect()
    }

    /// The default branch as far as the clone itself can tell.
    pub fn guess_default_branch(&self, remote: Option<&str>) -> Option<String> {
        let remote_head = remote.and_then(|remote| {
            let target = self.run(&["symbolic-ref", "--quiet", &format!("refs/remotes/{remote}/HEAD")]).line()?;
            target.strip_prefix(&format!("refs/remotes/{remote}/")).map(str::to_owned)
        });
        remote_head.or_else(|| {
            let configured = self.run(&["config", "init.defaultBranch"]).line();
            let mut usual = ["main", "master", "trunk"].map(str::to_owned).into_iter().chain(configured);
            // In a clone that has fetched, the current branch may be anyone's pull request.
            usual
                .find(|name| !self.tips(name, remote).is_empty())
                .or_else(|| self.current_branch().filter(|_| !self.has_fetched()))
        })
    }

    pub fn has_fetched(&self) -> bool {
        self.run(&["for-each-ref", "--count=1", "refs/remotes"]).line().is_some()
    }
}
