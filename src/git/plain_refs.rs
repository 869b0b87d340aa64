//! Refs read from git's own files. Every snapshot asks for a few, and starting git for each would
//! account for most of a scan's processes.
//!
//! `None` means that the files do not tell, as with a reftable or an alias, and git must be asked.

use std::fs::read_to_string;

use super::Git;

impl Git {
    pub(super) fn plain_head(&self) -> Option<String> {
        if self.is_bare {
            return None;
        }
        // In a linked worktree, `.git` is a file that names the folder.
        let dot_git = self.root.join(".git");
        let folder = match read_to_string(&dot_git) {
            Ok(link) => self.root.join(link.trim_end().strip_prefix("gitdir: ")?),
            Err(_) => dot_git,
        };
        let head = read_to_string(folder.join("HEAD")).ok()?;
        let name = head.trim_end().strip_prefix("ref: ")?;
        self.plain_ref(name)?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// What a branch points at, or `Some(None)` if there is no such branch.
    pub(super) fn plain_ref(&self, name: &str) -> Option<Option<String>> {
        if name.contains("..") || self.common_dir.join("reftable").exists() {
            return None;
        }
        let absent_as_empty = |file: &str| match read_to_string(self.common_dir.join(file)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Some(String::new()),
            read => read.ok(),
        };
        let loose = absent_as_empty(name)?;
        if !loose.is_empty() {
            let id = loose.trim_end();
            let is_id = id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            return is_id.then(|| Some(id.to_owned()));
        }
        let packed = absent_as_empty("packed-refs")?;
        let id = packed
            .lines()
            .find_map(|line| line.strip_suffix(name)?.strip_suffix(' '));
        Some(id.map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Rig;

    #[test]
    fn loose_and_packed_refs_are_read_as_git_reads_them_and_an_alias_is_left_to_it() {
        let rig = Rig::new();
        let git = Git::discover(rig.root()).unwrap().unwrap();
        for _ in ["loose", "packed"] {
            for name in [
                "refs/heads/main",
                "refs/remotes/origin/feat/retry",
                "refs/heads/retry",
            ] {
                assert_eq!(git.plain_ref(name), Some(git.resolve(name)), "{name}");
            }
            assert_eq!(git.plain_head().as_deref(), Some("main"));
            rig.git(&["pack-refs", "--all"]);
        }
        let linked = Git::discover(&rig.root().join(".worktrees/quickstart"))
            .unwrap()
            .unwrap();
        assert_eq!(linked.plain_head().as_deref(), Some("docs/quickstart"));
        rig.git(&["symbolic-ref", "refs/heads/alias", "refs/heads/main"]);
        assert_eq!(git.plain_ref("refs/heads/alias"), None);
        assert_eq!(git.tips("alias", None), git.tips("main", None));
    }
}
