//! What the console says while it reads a repository for the first time, and once it has.

use crate::domain::snapshot::Snapshot;
use crate::text::count;

pub fn under_way(snapshot: &Snapshot) -> String {
    let Some(repository) = &snapshot.repository else {
        return "First start: asking GitHub what is there.".to_owned();
    };
    let found = format!(
        "Found {} and {}.",
        count(repository.open_issues, "open issue"),
        count(repository.open_pulls, "open pull request")
    );
    let read = snapshot.open_issues().count() + snapshot.open_pulls().count();
    let doing = if read < repository.open_issues + repository.open_pulls {
        "Rows appear as they are read, and you can begin with them."
    } else {
        "You can begin. Threads' evidence and history are still being read; labels, leads and \
         reviewers follow."
    };
    format!("{found} {doing}")
}

pub fn learned(snapshot: &Snapshot) -> Option<String> {
    let closed = snapshot.issues().filter(|it| !it.is_open()).count();
    let ended = snapshot.past_pulls.len();
    (closed + ended > 0).then(|| {
        format!(
            "All read. Learned from {} and {}.",
            count(closed, "closed issue"),
            count(ended, "past pull request")
        )
    })
}
