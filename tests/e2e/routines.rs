//! `routine create`, and what it writes, run as a scheduler would run it.

use serde_json::{Value, json};

use crate::support::*;
use crate::unattended::{digests, evidence_based, forget_all};

#[test]
fn the_workflows_command_works_from_an_empty_machine_and_its_journal_can_be_undone_elsewhere() {
    let mut machine = evidence_based();
    machine
        .run(&["routine", "create", "--dry-run"])
        .exits(0)
        .says("0 4 * * 0");
    assert!(!machine.dir.join(".github").exists());
    machine
        .run(&["routine", "create"])
        .exits(0)
        .says("tidy-weekly.yml");
    machine
        .run(&["routine", "create", "--variant=github-triage"])
        .exits(0)
        .says("TIDEWATCH_SOURCE");
    machine
        .run(&["routine", "create"])
        .exits(2)
        .says("never overwritten");
    let workflow: Value = serde_saphyr::from_str(
        &std::fs::read_to_string(machine.dir.join(".github/workflows/tidy-weekly.yml")).unwrap(),
    )
    .unwrap();
    let step = list(&workflow["jobs"]["tidy"]["steps"])
        .iter()
        .find(|step| step["name"] == "Tidy")
        .unwrap();

    let summary = machine.home.path().join("summary.md");
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    machine
        .set("GITHUB_ACTIONS", "true")
        .set("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())
        .set("GITHUB_SERVER_URL", "https://github.com");
    machine.set(
        "PATH",
        &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
    );
    assert_eq!(
        Vec::from_iter(step["env"].as_object().unwrap().keys()),
        ["GH_REPO", "GH_TOKEN", "TIDEWATCH_NOTIFY_WEBHOOK"]
    );
    let run_step = |machine: &Machine| {
        let ran = Ran::of(
            machine
                .command(
                    "bash",
                    &["-eo", "pipefail", "-c", step["run"].as_str().unwrap()],
                )
                .output()
                .unwrap(),
        );
        forget_all(machine);
        ran.exits(0)
    };
    run_step(&machine).says("new items need your review");
    run_step(&machine);
    assert!(!run_step(&machine).out.contains("new items"));
    assert_eq!(
        (
            digests(&machine).len(),
            machine.git("branch --list secret-name").trim()
        ),
        (1, "secret-name")
    );
    assert!(
        std::fs::read_to_string(summary)
            .unwrap()
            .contains("## Pending Review")
    );

    let runs = std::fs::read_dir(machine.dir.join(".git/tidewatch/runs")).unwrap();
    let journal = runs
        .map(|run| run.unwrap().path().join("journal.json"))
        .find(|path| path.exists())
        .unwrap();
    machine
        .run(&["undo", "--journal", "README.md"])
        .exits(2)
        .says("is not the journal.json");
    machine
        .run(&["undo", "--journal", journal.to_str().unwrap()])
        .exits(0)
        .says("4 verified");
    forget_all(&machine);
    run_step(&machine);
    let parked = machine.server().ticket(1);
    let thread = machine.server().ticket(7)["threads"][0].clone();
    assert_eq!(
        (&parked["labels"], &parked["comments"], &thread["resolved"]),
        (&json!(["parked"]), &json!([]), &json!(false))
    );
}

#[test]
fn a_crontab_line_runs_as_printed_and_a_timer_is_written_once() {
    let machine = Machine::checkout();
    let line = machine
        .run(&["routine", "create", "--cron", "--variant", "github-triage"])
        .exits(0)
        .says("Unattended runs are off")
        .out;
    let command = line.strip_prefix("0 */3 * * * ").unwrap();
    Ran::of(
        machine
            .command("sh", &["-c", command])
            .current_dir("/")
            .output()
            .unwrap(),
    )
    .exits(0)
    .says("Pending Review");
    machine
        .run(&["routine", "create", "--systemd"])
        .exits(0)
        .says("enable --now tidewatch-my-work-tidy-weekly.timer");
    let service = std::fs::read_to_string(
        machine
            .home
            .path()
            .join(".config/systemd/user/tidewatch-my-work-tidy-weekly.service"),
    );
    assert!(service.unwrap().ends_with("/my work\" \"auto\"\n"));
    machine
        .run(&["routine", "create", "--systemd"])
        .exits(2)
        .says("never overwritten");
}

#[test]
fn a_schedule_never_drops_a_setting_silently() {
    let mut machine = Machine::checkout();
    let create = ["routine", "create", "--set", "tidy.digest=false"];
    machine.run(&create).exits(2).says(".tidewatch.toml");
    machine.set("TIDEWATCH_TIDY_AUTO", "true");
    let ran = machine.run(&[&create[..], &["--cron"]].concat()).exits(0);
    ran.says("'--set' 'tidy.digest=false' 'auto'")
        .says("put tidy.auto in .tidewatch.toml");
}

#[test]
#[ignore = "needs actionlint"]
fn every_workflow_passes_actionlint() {
    for more in [
        &[][..],
        &[
            "-R",
            "acme/a",
            "-R",
            "acme/b",
            "--source",
            "https://git.example/t.git",
        ],
    ] {
        let machine = Machine::checkout();
        if !more.is_empty() {
            machine.commit(".tidewatch.toml", "tidy.autonomy = \"evidence-based\"", 1);
        }
        for variant in ["weekly", "github-triage"] {
            machine
                .run(&[&["routine", "create", "--variant", variant], more].concat())
                .exits(0);
        }
        Ran::of(
            machine
                .command("actionlint", &["-verbose"])
                .output()
                .unwrap(),
        )
        .exits(0)
        .says("Found 0 errors in 2 files");
    }
}

#[test]
fn a_linked_workflow_folder_is_not_written_to_but_the_workflow_can_be_printed() {
    let machine = evidence_based();
    std::os::unix::fs::symlink(machine.home.path(), machine.dir.join(".github")).unwrap();
    machine
        .run(&["routine", "create"])
        .exits(2)
        .says("use --dry-run");
    machine
        .run(&["routine", "create", "--dry-run"])
        .exits(0)
        .says("tidewatch auto");
    assert!(!machine.home.path().join("workflows").exists());
}
