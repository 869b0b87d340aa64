//! Merges that are only tried. Their trees go to a scratch folder, so that a scan leaves the
//! repository alone.

use super::Git;

pub(super) struct TrialMerge {
    pub is_clean: bool,
    pub tree: String,
}

impl Git {
    /// Tries a merge for each pair of commits. Returns `None` if git fails at any, or is older than
    /// 2.40.
    pub(super) fn trial_merges(
        &self,
        pairs: &[(&str, &str)],
        options: &[&str],
    ) -> Option<Vec<TrialMerge>> {
        let scratch = tempfile::tempdir().ok()?;
        let own_objects = std::env::join_paths([self.common_dir.join("objects")]).ok()?;
        let asked = pairs.iter().map(|(a, b)| format!("{a} {b}"));
        let merged = self
            .run(
                &[
                    &["merge-tree", "--stdin", "--no-messages", "--name-only"],
                    options,
                ]
                .concat(),
            )
            .env("GIT_OBJECT_DIRECTORY", scratch.path())
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", own_objects)
            .input_lines(asked)
            .text()
            .ok()?;
        let results = merged.split_terminator("\0\0").map(|result| {
            let mut fields = result.split('\0');
            Some(TrialMerge {
                is_clean: fields.next()? == "1",
                tree: fields.next()?.to_owned(),
            })
        });
        results
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.len() == pairs.len())
    }

    /// For each pair of commits, whether they conflict; `None` where the clone lacks what would
    /// tell.
    pub fn conflicts(&self, pairs: &[(&str, &str)]) -> Vec<Option<bool>> {
        let mut answers = vec![None; pairs.len()];
        if pairs.is_empty() {
            return answers;
        }
        let sides = pairs
            .iter()
            .flat_map(|(a, b)| [a, b])
            .map(|sha| format!("{sha}^{{commit}}"));
        let ids = self.object_ids(&Vec::from_iter(sides)).unwrap_or_default();
        let sides = ids.as_chunks::<2>().0.iter().enumerate();
        for (at, _) in sides.filter(|(_, both)| both.iter().all(Option::is_some)) {
            // Pairs are tried one at a time, since git abandons a whole batch at a pair whose
            // common history a shallow clone lacks.
            answers[at] = self
                .trial_merges(&pairs[at..=at], &[])
                .map(|it| !it[0].is_clean);
        }
        answers
    }
}
