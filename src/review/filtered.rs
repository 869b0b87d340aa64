//! The only view of a repository that a model gets: one commit's text files, less anything that may
//! hold a credential.

use std::collections::BTreeMap;

use crate::domain::snapshot::TreeFile;
use crate::text::{has_secret, regex};

const MAX_FILE_BYTES: usize = 256 << 10;
const MAX_FILES: usize = 8192;
const MAX_TOTAL_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct FilteredTree {
    pub files: BTreeMap<String, String>,
    /// Why each file was left out, by path, if the reason is its size or content.
    pub withheld: BTreeMap<String, &'static str>,
}

pub fn has_sensitive_name(path: &str) -> bool {
    let sensitive = regex!(
        r"(?ix) (^|/) ( \.aws | \.gnupg | \.ssh | \.git | private | secrets ) (/|$)
        | \.(key|pem|p12|pfx)$
        | (^|/) ( \.env(\.[^/]*)? | \.git-credentials | \.netrc | \.npmrc | \.pypirc
        | credentials(\.json)? | secrets\.json | id_(rsa|dsa|ecdsa|ed25519) ) $"
    );
    sensitive.is_match(path)
}

impl FilteredTree {
    /// The files to be read, within the limits. Those that `is_first` picks come before all others.
    pub fn admit(
        &mut self,
        mut all: Vec<TreeFile>,
        is_first: impl Fn(&str) -> bool,
    ) -> Vec<TreeFile> {
        all.retain(|file| !has_sensitive_name(&file.path));
        all.sort_by_cached_key(|file| (!is_first(&file.path), file.path.clone()));
        let mut files = 0;
        let mut bytes = 0;
        all.retain(|file| {
            let fits = file.bytes <= MAX_FILE_BYTES
                && files < MAX_FILES
                && bytes + file.bytes <= MAX_TOTAL_BYTES;
            if fits {
                files += 1;
                bytes += file.bytes;
            } else {
                self.withheld.insert(file.path.clone(), "oversized");
            }
            fits
        });
        all
    }

    /// Adds a file, or withholds it if it is binary or may hold a credential. `text` is `None` for
    /// a file that is not UTF-8.
    pub fn add(&mut self, path: String, text: Option<String>) {
        let why = match text.filter(|text| !text.contains(['\0', '\u{fffd}'])) {
            None => "binary",
            Some(text) if has_secret(&text) => "filtered: it may hold a credential",
            Some(text) => {
                self.files.insert(path, text);
                return;
            }
        };
        self.withheld.insert(path, why);
    }
}
