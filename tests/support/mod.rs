//! The real binary, real git repositories, and a GitHub on loopback.
//!
//! That GitHub is the project's sandbox, or the reference server if `TIDEWATCH_REFERENCE_SERVER`
//! names its `serve`.

pub mod disk;
pub mod histories;
pub mod model;
pub mod terminal;

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tidewatch");
pub const NOW: &str = "2026-03-02T09:00:00Z";

pub struct Server {
    pub url: String,
    control: &'static str,
    process: Child,
}

impl Server {
    pub fn start(world: &Path, git: Option<&Path>) -> Self {
        Self::launch(std::env::var_os("TIDEWATCH_REFERENCE_SERVER"), world, git)
    }

    pub fn sandbox(worlds: &Path) -> Self {
        Self::launch(None, worlds, None)
    }

    fn launch(reference: Option<OsString>, world: &Path, git: Option<&Path>) -> Self {
        let (mut command, control) = match reference {
            Some(serve) => (
                Command::new("bash")
                    .arg(serve)
                    .arg(world)
                    .arg("--no-secondary-limit")
                    .take(),
                "_standin",
            ),
            None => (
                Command::new(BINARY).arg("__sandbox").arg(world).take(),
                "_sandbox",
            ),
        };
        command.args(git.iter().flat_map(|git| [Path::new("--git"), git]));
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .expect("the server prints its address")
            .unwrap();
        Self {
            url,
            control,
            process,
        }
    }

    pub fn control(&self, method: &str, route: &str, body: Value) -> Value {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(async {
                let client = reqwest::Client::builder()
                    .no_proxy()
                    .tls_certs_only([])
                    .build()
                    .unwrap();
                let request = client.request(
                    method.parse().unwrap(),
                    format!("{}/{}/{route}", self.url, self.control),
                );
                let response = if body.is_null() {
                    request
                } else {
                    request.json(&body)
                }
                .send()
                .await
                .unwrap();
                assert!(
                    response.status().is_success(),
                    "{route}: {}",
                    response.text().await.unwrap()
                );
                response.json().await.unwrap()
            })
    }

    pub fn state(&self) -> Value {
        self.control("GET", "state", Value::Null)
    }

    pub fn ticket(&self, number: u64) -> Value {
        let state = self.state();
        list(&state["issues"])
            .iter()
            .chain(list(&state["pulls"]))
            .find(|ticket| ticket["number"] == number)
            .unwrap()
            .clone()
    }

    pub fn log(&self) -> Vec<Value> {
        list(&self.control("GET", "log", Value::Null)).to_vec()
    }

    /// The requests since this was last called. None may have met a gap in the reference server.
    pub fn take_log(&self) -> Vec<Value> {
        let log = self.log();
        self.control("DELETE", "log", Value::Null);
        let gaps: Vec<_> = log
            .iter()
            .filter(|call| !list(&call["gaps"]).is_empty())
            .collect();
        assert!(gaps.is_empty(), "{gaps:#?}");
        log
    }

    pub fn writes(&self) -> usize {
        self.log()
            .iter()
            .filter(|call| call["write"] == true)
            .count()
    }

    pub fn fault(&self, fault: Value) {
        self.control("POST", "faults", json!([fault]));
    }

    pub fn configure(&self, quirks: Value) {
        self.control("POST", "config", quirks);
    }

    pub fn edit(&self, edit: Value) {
        self.control("POST", "edit", edit);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.take_log();
        }
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

trait Take {
    fn take(&mut self) -> Command;
}

impl Take for Command {
    fn take(&mut self) -> Command {
        std::mem::replace(self, Command::new(""))
    }
}

pub fn data_path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TIDEWATCH_WORLDS").expect("TIDEWATCH_WORLDS is set")).join(name)
}

/// A file of the folder of worlds, unpacked.
pub fn data(name: &str) -> String {
    let file = std::fs::File::open(data_path(name)).unwrap();
    let reader: Box<dyn std::io::Read> = if name.ends_with(".gz") {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    std::io::read_to_string(reader).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// All cases where `TIDEWATCH_EXHAUSTIVE` is set, as in `.ci/run`, and else every fourth.
pub fn sampled<T>(cases: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let is_exhaustive = std::env::var_os("TIDEWATCH_EXHAUSTIVE").is_some();
    cases.step_by(if is_exhaustive { 1 } else { 4 })
}

/// Checks the cases side by side, for those that mostly wait.
pub fn each_at_once<T: Send>(cases: impl IntoIterator<Item = T>, check: impl Fn(T) + Sync) {
    let check = &check;
    std::thread::scope(|threads| {
        for case in cases {
            threads.spawn(move || check(case));
        }
    });
}

#[track_caller]
pub fn wait_until(what: impl std::fmt::Display, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no {text:?} in\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn statuses(&self) -> Vec<String> {
        list(&self.json()["results"])
            .iter()
            .map(|result| result["status"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// A user's machine: a home, a folder to work in, and perhaps a GitHub.
pub struct Machine {
    pub home: TempDir,
    pub dir: PathBuf,
    pub variables: Vec<(String, String)>,
    /// What a terminal starts. A benchmark sets an earlier release here.
    pub binary: String,
    server: Option<Server>,
}

impl Machine {
    pub fn empty() -> Self {
        let home = crate::scratch_folder();
        let dir = home.path().canonicalize().unwrap().join("my work");
        std::fs::create_dir(&dir).unwrap();
        let mut machine = Self {
            dir,
            variables: Vec::new(),
            binary: BINARY.to_owned(),
            server: None,
            home,
        };
        let home = machine.home.path().display().to_string();
        machine
            .set("HOME", &home)
            .set("PATH", &std::env::var("PATH").unwrap())
            .set("LANG", "C.UTF-8")
            .set("GIT_CONFIG_NOSYSTEM", "1");
        machine
            .set("XDG_CACHE_HOME", &format!("{home}/cache"))
            .set("XDG_DATA_HOME", &format!("{home}/data"));
        machine
            .set("TIDEWATCH_WRITE_INTERVAL_MS", "0")
            .set("TIDEWATCH_GITHUB_RETRY_PAUSE_MS", "1")
            .set("TIDEWATCH_GITHUB_READ_LAG_MS", "6");
        machine
    }

    /// A repository with one commit and no remote.
    pub fn checkout() -> Self {
        let machine = Self::empty();
        machine.git("init --initial-branch=main");
        let config = machine.dir.join(".git/config");
        let identity = "[user]\nname = Tester\nemail = tester@example.com\n";
        std::fs::write(
            &config,
            std::fs::read_to_string(&config).unwrap() + identity,
        )
        .unwrap();
        machine.commit("README.md", "# Widget\n", 300);
        machine
    }

    pub fn demo() -> Self {
        let mut machine = Self::empty();
        machine.run(&["__demo-project", "."]).exits(0);
        let server = Server::start(
            &machine.dir.join(".git/demo/world.json"),
            Some(&machine.dir),
        );
        machine.set("GH_HOST", "github.example");
        machine.connect(server)
    }

    /// Serves `acme/widget` with the given parts of a world.
    pub fn serving(self, world: Value) -> Self {
        let git = Some(self.dir.clone()).filter(|dir| dir.join(".git").exists());
        self.serving_files_of(world, git.as_ref())
    }

    pub fn serving_files_of(self, world: Value, git: Option<&PathBuf>) -> Self {
        self.serving_by(std::env::var_os("TIDEWATCH_REFERENCE_SERVER"), world, git)
    }

    /// For a world that the reference server cannot hold.
    pub fn serving_with_sandbox(self, world: Value) -> Self {
        self.serving_by(None, world, None)
    }

    fn serving_by(
        mut self,
        reference: Option<OsString>,
        mut world: Value,
        git: Option<&PathBuf>,
    ) -> Self {
        if world["repo"].is_null() {
            world["repo"] = "acme/widget".into();
        }
        world["default_branch"] = "main".into();
        world["as_of"] = NOW.into();
        world["viewer"] = json!({ "login": "me", "permission": "ADMIN" });
        let file = self.home.path().join("world.json");
        std::fs::write(&file, world.to_string()).unwrap();

        let server = Server::launch(reference, &file, git.map(PathBuf::as_path));
        self.set("GH_REPO", "acme/widget");
        self.connect(server)
    }

    /// On a real repository from the folder of worlds.
    pub fn on_world(name: &str) -> (Self, Value) {
        let name = format!("{name}.world.json.gz");
        let world: Value = serde_json::from_str(&data(&name)).unwrap();
        let mut machine = Self::empty().connect(Server::start(&data_path(&name), None));
        machine.set("GH_REPO", world["repo"].as_str().unwrap());
        (machine, world)
    }

    pub fn connect(mut self, server: Server) -> Self {
        self.set("GITHUB_API_URL", &server.url)
            .set("GH_TOKEN", "secret-token");
        Self {
            server: Some(server),
            ..self
        }
    }

    /// Leaves only git and these shell scripts on the PATH, so that no agent of the machine's own
    /// can be found.
    pub fn with_programs(&mut self, scripts: &[(&str, &str)]) -> &mut Self {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir_in(self.home.path()).unwrap().keep();
        for name in ["git", "cat", "sh"] {
            symlink(which::which(name).unwrap(), folder.join(name)).unwrap();
        }
        for (name, script) in scripts {
            std::fs::write(folder.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
            std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        self.set("PATH", folder.to_str().unwrap())
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().unwrap()
    }

    pub fn stop_server(&mut self) {
        self.server = None;
    }

    /// An empty value unsets.
    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.variables.retain(|(other, _)| other != name);
        if !value.is_empty() {
            self.variables.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        // With a whole path, the process is started without a copy of this one.
        let path = self.variables.iter().find(|(name, _)| name == "PATH");
        let found = which::which_in(program, path.map(|(_, folders)| folders), &self.dir);
        let mut command = Command::new(found.unwrap_or_else(|_| program.into()));
        command
            .args(args)
            .current_dir(&self.dir)
            .env_clear()
            .envs(self.variables.iter().cloned());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(BINARY, args).output().unwrap())
    }

    /// With JSON output.
    pub fn ask(&self, args: &[&str]) -> Ran {
        self.run(&[args, &["--format", "json"]].concat())
    }

    pub fn scan(&self, args: &[&str]) -> Value {
        self.ask(&[&["scan"], args].concat()).exits(0).json()
    }

    /// Approves the items whose ids end as given, with another action where one is given, and gives
    /// the plan's path.
    pub fn plan(&self, mut plan: Value, approvals: &[(&str, Value)]) -> String {
        for (id_end, action) in approvals {
            let item = plan["items"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .find(|item| item["id"].as_str().unwrap().ends_with(id_end));
            let item = item.unwrap_or_else(|| panic!("no item {id_end}"));
            item["decision"] = "approved".into();
            if !action.is_null() {
                item["action"] = action.clone();
            }
        }
        let path = self.home.path().join("plan.json");
        std::fs::write(&path, plan.to_string()).unwrap();
        path.display().to_string()
    }

    /// Arguments are split at spaces.
    pub fn git(&self, args: &str) -> String {
        self.git_days_ago(args, 100)
    }

    pub fn git_days_ago(&self, args: &str, days: i64) -> String {
        let date = format!(
            "{} +0000",
            NOW.parse::<jiff::Timestamp>().unwrap().as_second() - days * 86_400
        );
        let mut command = self.command("git", &args.split(' ').collect::<Vec<_>>());
        Ran::of(
            command
                .env("GIT_AUTHOR_DATE", &date)
                .env("GIT_COMMITTER_DATE", &date)
                .output()
                .unwrap(),
        )
        .exits(0)
        .out
        .trim_end()
        .to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Gives the commit.
    pub fn commit(&self, path: &str, content: impl AsRef<[u8]>, days_ago: i64) -> String {
        self.write(path, content);
        self.git(&format!("add {path}"));
        let commit = format!("-c core.abbrev=no commit --message={path}");
        // Git's first line is `[BRANCH ID] MESSAGE`.
        let said = self.git_days_ago(&commit, days_ago);
        let (branch_and_id, _) = said.split_once("] ").unwrap();
        branch_and_id.rsplit(' ').next().unwrap().to_owned()
    }
}

/// `action.type` by the end of each item's id, after the repository's name.
pub fn actions(plan: &Value) -> std::collections::BTreeMap<String, String> {
    let entry = |item: &Value| {
        let id = item["id"]
            .as_str()
            .unwrap()
            .trim_start_matches(item["subject"]["repo"].as_str().unwrap());
        (
            id.to_owned(),
            item["action"]["type"].as_str().unwrap().to_owned(),
        )
    };
    list(&plan["items"]).iter().map(entry).collect()
}

/// Issues opened by a member, a month before `NOW`.
pub fn many_issues(count: u64) -> Value {
    let author = json!({ "login": "mira", "association": "MEMBER" });
    (1..=count)
        .map(|number| {
            json!({ "number": number, "title": format!("Issue {number}"),
        "author": author, "created_at": "2026-02-01T00:00:00Z" })
        })
        .collect()
}

/// The item whose id ends so.
pub fn item<'a>(plan: &'a Value, id_end: &str) -> &'a Value {
    let has_id = |it: &&Value| it["id"].as_str().unwrap().ends_with(id_end);
    list(&plan["items"])
        .iter()
        .find(has_id)
        .unwrap_or_else(|| panic!("no item {id_end}"))
}

/// A comment in a world, some days before [`NOW`]. `mira` is a member.
pub fn said(login: &str, body: &str, days_ago: i64) -> Value {
    let association = if ["mira", "me"].contains(&login) {
        "MEMBER"
    } else {
        "NONE"
    };
    let at =
        NOW.parse::<jiff::Timestamp>().unwrap() - jiff::SignedDuration::from_hours(24 * days_ago);
    json!({ "author": { "login": login, "association": association }, "body": body,
        "created_at": at })
}

/// An issue or a pull request in a world, whose first comment is its description.
pub fn ticket_of(number: u64, title: &str, conversation: &[Value]) -> Value {
    let mut ticket = conversation[0].clone();
    ticket["number"] = number.into();
    ticket["title"] = title.into();
    ticket["comments"] = conversation[1..].into();
    ticket
}
