//! Whatever a clone holds, a run followed by undo leaves it as it was, and a run alone loses
//! nothing.

use std::collections::BTreeSet;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::json;

use crate::support::disk::files_below;
use crate::support::*;

/// Shell lines for inside a worktree. `$N` is a name that nothing else has.
const HABITS: [&str; 18] = [
    "echo $N > .env",
    "mkdir -p build/deep; echo $N > build/deep/out; ln -s out build/deep/link; chmod 700 \
     build/deep/out",
    "echo $N > untracked",
    "echo $N > staged; git add staged; echo edited-$N > staged",
    "echo $N >> README.md; git stash -q",
    "git switch -q --detach; echo $N > detour; git add detour; git commit -qm $N; git switch -q -",
    "git update-ref refs/worktree/$N $(git commit-tree -m $N HEAD^{tree})",
    "git config extensions.worktreeConfig true; git config --worktree user.note $N",
    "git init -q build/a/b/$N; git -C build/a/b/$N commit -q --allow-empty -m $N",
    "git -c protocol.file.allow=always submodule -q update --init; git -C lib commit -q \
     --allow-empty -m $N",
    "git rebase -qf -x false HEAD~ 2>/dev/null || true",
    "git worktree add -q --detach build/inner-$N",
    "git worktree lock . 2>/dev/null || true",
    "git config branch.$(git branch --show-current).description $N 2>/dev/null || true",
    "true",
    "true",
    "true",
    "true",
];
const FATES: [&str; 6] = [
    "true",
    "true",
    "true",
    "rm -rf $N",
    "mv $N $N-renamed",
    "mkdir -p far; mv $N far/",
];

fn random_clone(random: &mut Rng) -> Machine {
    let machine = Machine::checkout();
    let mut script = "git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
        git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib
        printf '.env\\nbuild/\\n' > .gitignore; echo 'tidy.doc_stale_days = 5' > .tidewatch.toml
        mkdir -p docs/superpowers/plans; echo tracked > docs/superpowers/plans/tracked.md
        git add .; git commit -qm start; TOP=$PWD; BASE=main\n"
        .to_owned();
    for number in 0..random.usize(3..6) {
        let name = format!("work{number}");
        // Each is stacked on the last, or starts from main. The amended commit is only in reflogs.
        script += if random.bool() { "BASE=main\n" } else { "" };
        script += &format!(
            "N={name}; git worktree add -q -b $N ../$N $BASE; BASE=$N; cd ../$N
             echo draft-$N > $N; git add $N; git commit -qm draft; echo $N > $N; git commit -qa \
             --amend -m $N\n"
        );
        script += if random.u8(..5) > 0 {
            "git -C \"$TOP\" merge -q --no-ff $N\n"
        } else {
            ""
        };
        if random.u8(..4) == 0 {
            script += "cd \"$TOP\"; git worktree remove ../$N\n";
            continue;
        }
        for habit in 0..random.usize(0..3) {
            script += &format!(
                "(N={name}-{habit}; {}) >/dev/null 2>&1 || true\n",
                random.choice(HABITS).unwrap()
            );
        }
        script += &format!("cd ..; {}; cd \"$TOP\"\n", random.choice(FATES).unwrap());
    }
    for habit in [
        "echo only-here > docs/superpowers/plans/old.md; touch -d 2020-01-01 \
         docs/superpowers/plans/old.md",
        "printf '\\377scrap' > docs/superpowers/plans/x.bak; chmod 600 \
         docs/superpowers/plans/x.bak; touch -d 2020-01-01 docs/superpowers/plans/x.bak",
        "ln -s nowhere docs/superpowers/plans/link.md",
        "echo stashed >> README.md; git stash -q",
        "echo mine > mine; git add mine",
    ] {
        script += &format!("{}\n", if random.bool() { habit } else { "true" });
    }
    machine.shell(&script);
    machine
}

fn objects(machine: &Machine) -> BTreeSet<String> {
    machine
        .git("cat-file --batch-all-objects --batch-check=%(objectname)")
        .lines()
        .map(str::to_owned)
        .collect()
}

fn contents(machine: &Machine, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<Vec<u8>> {
    files_below(machine.home.path())
        .into_iter()
        .filter(|(path, _)| is_wanted(path))
        .map(|(_, (_, bytes))| bytes)
        .collect()
}

/// Gives how many actions the run had.
fn check(seed: u64) -> usize {
    let machine = random_clone(&mut Rng::with_seed(seed));
    machine.collect_garbage();
    let picture = machine.disk_picture();
    let objects_before = objects(&machine);
    let contents_before = contents(&machine, |path| picture.contains_key(path));

    let ran = match seed % 3 {
        0 => machine.run(&["apply", "--approve", "all"]).exits(0),
        1 => machine
            .run(&[
                "auto",
                "--set",
                "tidy.auto=true",
                "--set",
                "tidy.aggressiveness=aggressive",
                "--scope",
                "git,plans",
            ])
            .exits(0),
        // An operator who deletes every row, whatever it says.
        _ => {
            let mut plan = machine.scan(&[]);
            for item in plan["items"].as_array_mut().unwrap() {
                item["decision"] = json!("approved");
                item["action"] = json!({ "type": "delete" });
            }
            machine.run(&["apply", &machine.plan(plan, &[])])
        }
    };
    machine.collect_garbage();
    assert!(
        objects(&machine).is_superset(&objects_before),
        "seed {seed}: an object is lost\n{}",
        ran.out
    );
    let everywhere = contents(&machine, |_| true);
    let lost: Vec<_> = contents_before
        .difference(&everywhere)
        .map(|bytes| bytes.escape_ascii().to_string())
        .collect();
    assert!(
        lost.is_empty(),
        "seed {seed}: {lost:?} is lost\n{}",
        ran.out
    );

    let runs = machine.ask(&["runs"]).json();
    let done = list(&runs["runs"][0]["results"])
        .iter()
        .filter(|result| result["status"] == "verified")
        .count();
    if done > 0 {
        machine.run(&["undo"]).exits(0);
    }
    eprintln!("seed {seed}");
    machine.assert_disk_is(&picture);
    done
}

#[test]
fn no_run_loses_anything_and_undo_restores_everything() {
    let seeds: Vec<u64> = match std::env::var("TIDEWATCH_CLONES") {
        Ok(count) => (0..count.parse().unwrap()).collect(),
        Err(_) => sampled(0..12).collect(),
    };
    let clones = seeds.len() as u64;
    let actions: usize = seeds.into_par_iter().map(check).sum();
    assert!(
        actions as u64 > 2 * clones,
        "only {actions} removals were tried"
    );
    eprintln!("{actions} removals in {clones} clones");
}
