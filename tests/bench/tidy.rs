use std::fmt::Write;
use std::time::Instant;

use serde_json::json;

use crate::support::*;

/// A third of the branches are merged, a third merged by fast-forward, a third not; a tenth of the
/// records are parked.
fn cluttered(branches: usize, records: usize) -> Machine {
    let machine = Machine::checkout();
    machine.commit(".tidewatch.toml", "records.backend = \"local-files\"", 250);
    let mut stream = String::new();
    let mut commit = |on: &str, mark: usize, parents: &str, files: &[(String, String)]| {
        _ = write!(
            stream,
            "commit refs/heads/{on}\nmark :{mark}\ncommitter T <t@example.com> {} +0000\ndata 4\n\
             Work\n{parents}",
            1_755_000_000 + mark
        );
        files.iter().for_each(|(path, text)| {
            _ = write!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}\n",
                text.len()
            )
        });
    };
    let record = |id: usize| {
        let stage = if id.is_multiple_of(10) {
            "parked"
        } else {
            "backlog"
        };
        (
            format!("specs/{id}-work.md"),
            format!(
                "---\ntype: task\nstage: {stage}\n---\n\n# Work {id}\n\nSome text.\n\n\
                 **Watched paths:** src/{}/\n",
                id % 50
            ),
        )
    };
    let all: Vec<_> = (1..=records).map(record).collect();
    let mut tip = 0;
    for (index, files) in all.chunks(20).enumerate() {
        tip = index + 1;
        commit(
            "main",
            tip,
            if index == 0 {
                "from refs/heads/main^0\n"
            } else {
                ""
            },
            files,
        );
    }
    let first = tip + 1;
    for branch in 0..branches {
        let mark = first + 2 * branch;
        let file = [(
            format!("src/{}/{branch}.rs", branch % 100),
            branch.to_string(),
        )];
        commit(
            &format!("topic/{branch}"),
            mark,
            &format!("from :{tip}\n"),
            &file,
        );
        if branch % 3 < 2 {
            commit(
                "main",
                mark + 1,
                &if branch % 3 == 0 {
                    format!("from :{tip}\nmerge :{mark}\n")
                } else {
                    format!("from :{mark}\n")
                },
                &file,
            );
            tip = mark + 1;
        }
    }
    machine.write("../stream", stream);
    let input = std::fs::File::open(machine.home.path().join("stream")).unwrap();
    Ran::of(
        machine
            .command("git", &["fast-import", "--quiet"])
            .stdin(input)
            .output()
            .unwrap(),
    )
    .exits(0);
    machine.git("reset --hard --quiet");
    machine
}

pub fn scan() {
    let median = |branches, records| {
        let machine = cluttered(branches, records);
        let timed = |_| {
            let started = Instant::now();
            let ran = machine.ask(&["scan", "--now", NOW]).exits(0);
            (started.elapsed(), list(&ran.json()["items"]).len())
        };
        let mut runs: Vec<_> = (0..5).map(timed).collect();
        runs.sort();
        println!(
            "tidy: {branches} branches and {records} records, {} items: {:.2?}",
            runs[2].1, runs[2].0
        );
        runs[2].0.as_secs_f64()
    };
    let small = median(1_000, 2_000);
    println!(
        "tidy: ten times as many take {:.1} times as long",
        median(10_000, 20_000) / small
    );
}

pub fn pacing() {
    let mut machine = Machine::empty().serving(json!({ "issues": many_issues(100) }));
    machine
        .set("TIDEWATCH_ROUTING_ENABLED", "true")
        .set("TIDEWATCH_WRITE_INTERVAL_MS", "");
    let file = machine.plan(machine.scan(&[]), &[]);
    machine.server().take_log();
    let started = Instant::now();
    machine
        .run(&["apply", &file, "--approve", "all"])
        .exits(0)
        .says("100 verified");
    let seconds = started.elapsed().as_secs_f64();
    let server = machine.server();
    println!(
        "pacing: {} writes in {} requests and {seconds:.1} s; the pauses alone need 99 s",
        server.writes(),
        server.log().len()
    );
}
