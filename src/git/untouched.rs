//! For tests: git's answers about copies of one project, shared between the copies for as long as
//! nothing in them has changed.
//!
//! The tests make thousands of copies and ask each the same questions, and starting git for them
//! all would take half of their time.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::Result;

/// This stands for a copy's own folder in what is remembered.
const ROOT: &str = "<the project's folder>";
/// Every file and folder of a copy gets this time, so that any write to it shows.
const UNTOUCHED_AT: SystemTime = SystemTime::UNIX_EPOCH;

/// The copies, by their folders.
static COPIES: Mutex<BTreeMap<PathBuf, Arc<ProjectCopy>>> = Mutex::new(BTreeMap::new());

/// What git has said about one project, by command line, environment and input.
#[derive(Default)]
pub struct Answers(Mutex<BTreeMap<String, Answer>>);

#[derive(Clone)]
struct Answer {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

struct ProjectCopy {
    root: String,
    /// Its files and folders. A file that is added or removed changes its folder's time.
    paths: Vec<PathBuf>,
    was_touched: AtomicBool,
    answers: Arc<Answers>,
}

impl ProjectCopy {
    fn is_untouched(&self) -> bool {
        let has_old_time = |path: &PathBuf| {
            let modified = path.symlink_metadata().and_then(|it| it.modified());
            modified.is_ok_and(|at| at == UNTOUCHED_AT)
        };
        let is_untouched =
            !self.was_touched.load(Ordering::Relaxed) && self.paths.iter().all(has_old_time);
        self.was_touched.fetch_or(!is_untouched, Ordering::Relaxed);
        is_untouched
    }

    fn recall(&self, question: &str) -> Option<Output> {
        let answer = self.answers.0.lock().unwrap().get(question).cloned()?;
        Some(Output {
            status: answer.status,
            stdout: answer.stdout.replace(ROOT, &self.root).into(),
            stderr: answer.stderr.replace(ROOT, &self.root).into(),
        })
    }

    fn remember(&self, question: String, output: &Output) {
        let text = |bytes: &[u8]| Some(str::from_utf8(bytes).ok()?.replace(&self.root, ROOT));
        if let Some((stdout, stderr)) = text(&output.stdout).zip(text(&output.stderr)) {
            let answer = Answer {
                status: output.status,
                stdout,
                stderr,
            };
            self.answers.0.lock().unwrap().insert(question, answer);
        }
    }
}

/// Notes a fresh copy of a project. `paths` are its files and folders, including `root`.
pub fn add_copy(root: &Path, paths: Vec<PathBuf>, answers: Arc<Answers>) {
    // Elsewhere, git writes a path differently from the system, so it could not be replaced.
    if !cfg!(unix) {
        return;
    }
    for path in &paths {
        File::open(path)
            .unwrap()
            .set_modified(UNTOUCHED_AT)
            .unwrap();
    }
    let copy = ProjectCopy {
        root: root.to_str().unwrap().to_owned(),
        paths,
        was_touched: AtomicBool::new(false),
        answers,
    };
    let mut copies = COPIES.lock().unwrap();
    copies.retain(|root, _| root.exists());
    copies.insert(root.to_owned(), copy.into());
}

fn copy_holding(folder: &Path) -> Option<Arc<ProjectCopy>> {
    let copies = COPIES.lock().unwrap();
    folder
        .ancestors()
        .find_map(|root| copies.get(root).cloned())
}

/// Returns git's answer: a remembered one if `folder` is in an untouched copy, and else `ask`'s.
pub(super) fn answer(
    folder: &Path,
    question: impl FnOnce() -> String,
    ask: impl FnOnce() -> Result<Output>,
) -> Result<Output> {
    let Some(copy) = copy_holding(folder).filter(|it| it.is_untouched()) else {
        return ask();
    };
    let question = format!("{folder:?} {}", question()).replace(&copy.root, ROOT);
    if let Some(output) = copy.recall(&question) {
        return Ok(output);
    }
    let output = ask()?;
    // A command that writes is never remembered, so it always runs.
    if copy.is_untouched() {
        copy.remember(question, &output);
    }
    Ok(output)
}

#[cfg(unix)]
mod tests {
    use crate::testing::Rig;

    #[test]
    fn a_copy_gets_answers_about_itself_and_new_ones_after_any_write() {
        let status = ["status", "--porcelain"];
        let writes: [fn(&Rig); 4] = [
            |rig| std::fs::write(rig.root().join("README.md"), "Other").unwrap(),
            |rig| std::fs::write(rig.root().join("docs/new.md"), "").unwrap(),
            |rig| std::fs::remove_file(rig.root().join("README.md")).unwrap(),
            |rig| _ = rig.git(&["rm", "--cached", "README.md"]),
        ];
        for write in writes.into_iter().chain(writes) {
            let rig = Rig::new();
            let top = rig.git(&["rev-parse", "--show-toplevel"]);
            assert_eq!(top.trim_end(), rig.root().to_str().unwrap());
            let before = rig.git(&status);
            write(&rig);
            assert_ne!(rig.git(&status), before);
        }
    }
}
