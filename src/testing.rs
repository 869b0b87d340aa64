//! What the crate's own tests share: the demo project on a sandbox, and small snapshots for the
//! rules.

#[path = "../tests/support/scratch.rs"]
mod scratch;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::clock::Clock;
use crate::domain::item::{Item, Order, Scope};
use crate::domain::run::{Run, RunId, Status, Task};
use crate::domain::settings::GithubSettings;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Author, Comment, Permission, Repository, Ticket};
use crate::engine::{Engine, Options, Outcome, Reporter, Request};
use crate::git::{Invocation, untouched};
use crate::sandbox::demo::{DemoKind, Project};
use crate::sandbox::{Sandbox, control, world};
use scratch::scratch_folder;

pub const TODAY: Timestamp = Timestamp::constant(1_772_442_000, 0);

/// Whether to try every case of the long tests, as `.ci/run` does, and not a sample.
pub fn is_exhaustive() -> bool {
    std::env::var_os("TIDEWATCH_EXHAUSTIVE").is_some()
}

pub fn days_ago(days: i64) -> Timestamp {
    TODAY - SignedDuration::from_hours(24 * days)
}

pub fn person(login: &str, association: &str) -> Author {
    Author {
        login: Some(login.into()),
        association: association.parse().unwrap_or_default(),
        is_app: false,
        is_machine_user: false,
        is_viewer: login == "me",
    }
}

pub fn comment(author: Author, body: &str, days: i64) -> Comment {
    Comment {
        author,
        body: body.to_owned(),
        created_at: days_ago(days),
        ..Comment::default()
    }
}

pub fn issue(title: &str, body: &str) -> Ticket {
    let author = person("mira", "MEMBER");
    let at = days_ago(10);
    Ticket {
        number: 1,
        title: title.into(),
        body: body.to_owned(),
        author,
        created_at: at,
        updated_at: at,
        ..Ticket::default()
    }
}

pub fn snapshot_of(tickets: impl IntoIterator<Item = Ticket>, settings: Value) -> Snapshot {
    Snapshot {
        now: TODAY,
        repo: "acme/widget".into(),
        has_github: true,
        // A test of the inbox sets this back. To the others nothing is news.
        seen: crate::domain::status::Seen {
            since: Some(TODAY),
            ..Default::default()
        }
        .into(),
        settings: Arc::new(serde_json::from_value(settings).unwrap()),
        repository: Some(Arc::new(Repository {
            viewer: "me".to_owned(),
            permission: Some(Permission::Admin),
            has_issues: true,
            ..Repository::default()
        })),
        tickets: tickets
            .into_iter()
            .map(|ticket| (ticket.number, Arc::new(ticket)))
            .collect(),
        ..Snapshot::default()
    }
}

/// A demo project in memory. Writing it out is many times quicker than having git build it again.
struct ProjectImage {
    /// Its folder is gone.
    project: Project,
    /// Parents first. `None` for a folder.
    entries: Vec<(PathBuf, Option<Vec<u8>>)>,
    answers: Arc<untouched::Answers>,
}

impl ProjectImage {
    fn of(kind: DemoKind) -> Self {
        let folder = scratch_folder();
        let project = Project::create_as_of(kind, &folder.path().join("ferry"), TODAY).unwrap();
        // One pack is quicker to copy than many loose objects.
        Invocation::new(&project.root, &["repack", "-adkq"])
            .bytes()
            .unwrap();
        let mut entries = Vec::new();
        for entry in walkdir::WalkDir::new(&project.root) {
            let path = entry.unwrap().into_path();
            let content = path.is_file().then(|| std::fs::read(&path).unwrap());
            entries.push((
                path.strip_prefix(&project.root).unwrap().to_owned(),
                content,
            ));
        }
        Self {
            project,
            entries,
            answers: Arc::default(),
        }
    }

    fn copy(&self) -> Arc<(Project, TempDir)> {
        let folder = scratch_folder();
        let root = folder.path().canonicalize().unwrap().join("ferry");
        // As git writes a path.
        let written = |path: &Path| {
            path.to_string_lossy()
                .trim_start_matches(r"\\?\")
                .replace('\\', "/")
        };
        for (path, content) in &self.entries {
            let path = root.join(path);
            match content {
                None => std::fs::create_dir_all(path),
                // A worktree and git's entry for it name each other by their whole paths.
                Some(link) if path.ends_with("gitdir") || path.ends_with(".git") => {
                    let link = crate::text::decode_output(link);
                    std::fs::write(
                        path,
                        link.replace(&written(&self.project.root), &written(&root)),
                    )
                }
                Some(bytes) => std::fs::write(path, bytes),
            }
            .unwrap();
        }
        // Git renews the time of a pack that it reads from in a trial merge. A new object shows in
        // its folder's time.
        let watched = self
            .entries
            .iter()
            .filter(|(path, _)| path.extension() != Some("pack".as_ref()));
        let paths = watched.map(|(path, _)| root.join(path));
        untouched::add_copy(&root, paths.collect(), self.answers.clone());
        let world = self.project.world.clone();
        Arc::new((Project { root, world }, folder))
    }
}

/// The demo project, a sandbox that serves it, an empty store, and a clock that jumps over waits
/// and time-outs.
pub struct Rig {
    pub sandbox: Sandbox,
    pub project: Arc<(Project, TempDir)>,
    pub options: Options,
    pub runtime: tokio::runtime::Runtime,
    _home: TempDir,
}

impl Rig {
    pub fn project() -> Arc<(Project, TempDir)> {
        static DEMO: LazyLock<ProjectImage> =
            LazyLock::new(|| ProjectImage::of(DemoKind::Conventions));
        DEMO.copy()
    }

    pub fn new() -> Self {
        Self::on(Self::project())
    }

    /// On the project that `demo` shows.
    pub fn ordinary() -> Self {
        static DEMO: LazyLock<ProjectImage> =
            LazyLock::new(|| ProjectImage::of(DemoKind::Ordinary));
        Self::on(DEMO.copy())
    }

    /// Rigs that write only to GitHub can share a project.
    pub fn on(project: Arc<(Project, TempDir)>) -> Self {
        let sandbox =
            Sandbox::start(project.0.world.clone(), Some(project.0.root.clone())).unwrap();
        let clock = Clock::fake();
        let time_out = Duration::from_millis(GithubSettings::default().timeout_ms.get().into());
        sandbox.server().clock = clock.clone();
        let servers_clock = clock.clone();
        sandbox.server().on_time_out = Some(Box::new(move || servers_clock.skip(time_out)));
        let home = scratch_folder();
        let environment = crate::sandbox::demo::environment(home.path(), &sandbox.url);
        let assignments = ["github.write_interval_ms=0", "github.retry_pause_ms=1"]
            .map(str::to_owned)
            .to_vec();
        let options = Options {
            dir: project.0.root.clone(),
            now: Some(TODAY),
            clock,
            assignments,
            environment,
            ..Options::default()
        };
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        Self {
            sandbox,
            project,
            options,
            runtime,
            _home: home,
        }
    }

    pub fn root(&self) -> &Path {
        &self.project.0.root
    }

    pub fn git(&self, args: &[&str]) -> String {
        Invocation::new(self.root(), args).text().unwrap()
    }

    /// As a new process would.
    pub fn engine(&self) -> Engine {
        let options = Options {
            budgets: Default::default(),
            ..self.options.clone()
        };
        Engine::open(options).unwrap()
    }

    pub fn scan(&self) -> Vec<Item> {
        self.scan_scopes(&Scope::all())
    }

    pub fn scan_scopes(&self, scopes: &[Scope]) -> Vec<Item> {
        let engine = self.engine();
        self.runtime.block_on(engine.sync(scopes, &|_| ())).unwrap();
        if scopes.contains(&Scope::Issues) {
            engine.learn().unwrap();
        }
        engine
            .decided_items(&engine.snapshot(scopes).unwrap(), scopes)
            .unwrap()
    }

    /// The order for the one item whose id ends so, with its recommended action if none is given.
    pub fn order(items: &[Item], id_end: &str, action: Value) -> Order {
        let found: Vec<_> = items
            .iter()
            .filter(|item| item.id.ends_with(id_end))
            .collect();
        let [item] = found[..] else {
            panic!(
                "{id_end} matches {} of {:#?}",
                found.len(),
                items.iter().map(|item| &item.id).collect::<Vec<_>>()
            )
        };
        Order {
            action: if action.is_null() {
                item.action.clone()
            } else {
                serde_json::from_value(action).unwrap()
            },
            ..item.order()
        }
    }

    pub fn try_run(
        &self,
        request: Request,
        cancel: &CancellationToken,
        report: Reporter,
    ) -> anyhow::Result<Outcome> {
        let engine = self.engine();
        self.runtime.block_on(async {
            engine
                .execute(engine.prepare_locked(request).await?, cancel, report)
                .await
        })
    }

    pub fn run(&self, request: Request) -> Run {
        self.try_run(request, &CancellationToken::new(), &|_| ())
            .unwrap()
            .run
    }

    pub fn apply(&self, orders: &[Order]) -> Run {
        self.run(apply(orders))
    }

    pub fn undo(&self, run: Option<RunId>) -> Run {
        self.run(Request::Undo {
            run,
            items: Vec::new(),
        })
    }

    pub fn resume(&self, run: RunId) -> Run {
        self.run(Request::Resume {
            run,
            give_up: false,
        })
    }

    pub fn fault(&self, fault: Value) {
        self.sandbox
            .server()
            .faults
            .push(serde_json::from_value(fault).unwrap());
    }

    /// Turns on some of a harsher GitHub.
    pub fn configure(&self, quirks: Value) {
        crate::sandbox::quirks::configure(&mut self.sandbox.server(), &quirks).unwrap();
    }

    /// A collaborator's edit.
    pub fn meddle(&self, edit: Value) {
        control::edit(&mut self.sandbox.server().world, &edit).unwrap();
    }

    pub fn ticket(&self, number: u64) -> world::Ticket {
        self.sandbox.server().world.ticket(number).unwrap().clone()
    }

    pub fn writes(&self) -> usize {
        self.sandbox
            .server()
            .log
            .iter()
            .filter(|call| call.write)
            .count()
    }

    /// All that an action can change on GitHub, less what undo is known to leave: events, ids and
    /// times.
    pub fn github_picture(&self) -> Value {
        let world = self.sandbox.server().world.clone();
        let bodies = |comments: &[world::Comment]| {
            comments
                .iter()
                .filter(|comment| {
                    !comment
                        .body
                        .starts_with("Closing this, as the action that filed it")
                })
                .map(|comment| json!([comment.body, comment.minimized]))
                .collect::<Vec<_>>()
        };
        let sorted =
            |names: Vec<String>| names.into_iter().collect::<std::collections::BTreeSet<_>>();
        let is_withdrawn = |ticket: &&world::Ticket| {
            ticket.created_at > TODAY && ticket.state_reason.as_deref() == Some("not_planned")
        };
        let ticket = |ticket: &world::Ticket| {
            json!({
                "title": ticket.title, "lock": ticket.locked.then_some([&ticket.lock_reason]),
                "assignees": sorted(ticket.assignees.clone()), "type": ticket.issue_type,
                "reviews": ticket.reviews.iter().map(|review| &review.body).collect::<Vec<_>>(),
                "body": ticket.body, "labels": sorted(ticket.labels.clone()),
                "comments": bodies(&ticket.comments),
                "closed": (!ticket.is_open()).then_some([&ticket.state_reason]),
                "reviewers": sorted([&ticket.requested_reviewers[..],
                    &ticket.requested_teams].concat()),
                "pull": [ticket.base.as_ref().unwrap_or(&world.default_branch), ticket.draft,
                    ticket.auto_merge, ticket.merged_at.is_some(), ticket.head_sha()],
                "queued": world.queue.contains(&ticket.number),
                "runs": ticket.checks.iter().map(|check| check.reruns).collect::<Vec<_>>(),
                "milestone": world.milestones.iter().find(|milestone| Some(milestone.number) ==
                    ticket.milestone).map(|milestone| &milestone.title),
                "threads": ticket.threads.iter().map(|thread| json!([thread.resolved,
                    bodies(&thread.comments)])).collect::<Value>(),
            })
        };
        json!({
            "labels": sorted(world.labels.iter().map(|label| format!("{} {} {:?}", label.name,
                label.color, label.description)).collect()),
            "milestones": sorted(world.milestones.iter().map(|milestone| format!("{} {:?}",
                milestone.title, milestone.due_on)).collect()),
            "refs": world.refs,
            "tickets": world.tickets().filter(|ticket| !is_withdrawn(ticket)).map(ticket)
                .collect::<Value>(),
        })
    }

    /// Branches, their settings, worktrees that exist, and every file's content.
    pub fn local_picture(&self) -> Value {
        let lines = |text: String| {
            text.replace(&*self.root().to_string_lossy(), "")
                .lines()
                .map(str::to_owned)
                .collect::<std::collections::BTreeSet<_>>()
        };
        let files = lines(self.git(&["ls-files", "--cached", "--others", "--exclude-standard"]));
        let mut branches = lines(self.git(&[
            "for-each-ref",
            "--format=%(refname) %(objectname)",
            "refs/heads",
        ]));
        let current = format!(
            "refs/heads/{} ",
            self.git(&["branch", "--show-current"]).trim()
        );
        branches.retain(|branch| !branch.starts_with(&current));
        let mut worktrees = lines(
            self.git(&["worktree", "list", "--porcelain"])
                .replace("\nHEAD", " HEAD")
                .replace("\nbranch", " branch"),
        );
        worktrees.retain(|worktree| worktree.contains(".worktrees"));
        json!({
            "branches": branches, "worktrees": worktrees,
            "config": lines(self.git(&["config", "--local", "--list"])),
            "files": files.iter().filter_map(|path| Some((path,
                std::fs::read_to_string(self.root().join(path)).ok()?))).collect::<Value>(),
        })
    }

    pub fn picture(&self) -> Value {
        json!([self.github_picture(), self.local_picture()])
    }
}

pub fn apply(orders: &[Order]) -> Request {
    Request::Apply {
        orders: orders.to_vec(),
        scanned_at: Some(TODAY),
        scopes: Scope::all(),
    }
}

pub fn statuses(run: &Run) -> Vec<Status> {
    run.tasks.iter().map(Task::status).collect()
}

/// Holds a file, from the first `start` to its end, to what the code generates.
/// `INSTA_UPDATE=always` rewrites it.
#[track_caller]
pub fn assert_generated(path: &str, start: &str, generated: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let found = std::fs::read_to_string(&file)
        .unwrap_or_default()
        .replace("\r\n", "\n");
    let expected = format!(
        "{}{generated}",
        &found[..found.find(start).unwrap_or(found.len())]
    );
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return std::fs::write(file, expected).unwrap();
    }
    assert!(
        found == expected,
        "{path} is out of date; see docs/architecture.md"
    );
}
