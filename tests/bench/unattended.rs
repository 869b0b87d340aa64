//! Ninety days of three-hourly runs on a real repository that people go on changing.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::*;

pub fn ninety_days() {
    let (mut machine, world) = Machine::on_world("secp256k1");
    machine
        .set("TIDEWATCH_TIDY_AUTO", "true")
        .set("TIDEWATCH_TIDY_AUTONOMY", "evidence-based");
    machine
        .set("TIDEWATCH_TIDY_AGGRESSIVENESS", "aggressive")
        .set("TIDEWATCH_TIDY_CLOSE_STALE", "true");
    let server = machine.server();
    let start = world["as_of"]
        .as_str()
        .unwrap()
        .parse::<Timestamp>()
        .unwrap();
    let open = |tickets: &Value| -> Vec<u64> {
        list(tickets)
            .iter()
            .filter(|it| it["state"] == "open")
            .map(|it| it["number"].as_u64().unwrap())
            .collect()
    };
    let pulls = open(&world["pulls"]);
    let mut random = fastrand::Rng::with_seed(8);
    let tickets = [open(&world["issues"]), pulls.clone()].concat();
    let store = machine.home.path().join(format!(
        "data/tidewatch/github.com/{}/store.sqlite",
        world["repo"].as_str().unwrap()
    ));
    let mut keys = BTreeSet::new();
    let mut sizes = Vec::new();
    let mut idle_requests = Vec::new();
    let mut notified = 0;
    let mut mistold = 0;
    let mut other_writes = 0;
    for turn in 0..90 * 8 {
        let is_busy = turn % 8 == 4;
        let number = random.choice(&tickets).unwrap();
        match (is_busy, random.u8(..4)) {
            (false, _) => {}
            (true, 0) => server.edit(json!({ "number": number, "set": { "state": "closed" } })),
            (true, _) => {
                server.edit(json!({ "number": number, "add_comment": { "body": "Still wanted." } }))
            }
        }
        server.control(
            "POST",
            "config",
            json!({ "advance_clock": 3 * 3600, "remaining": { "core": 5000, "graphql": 5000 } }),
        );
        let now = (start + SignedDuration::from_hours(3 * (turn + 1))).to_string();
        let told = machine
            .ask(&["auto", "--scope", "github", "--now", &now])
            .exits(0)
            .json();
        let log = server.take_log();
        let number = told["digest"]
            .as_str()
            .unwrap()
            .trim_start_matches('#')
            .to_owned();
        let writes = Vec::from_iter(log.iter().filter(|call| call["write"] == true));
        let is_digest = |call: &&&Value| {
            call["path"]
                .as_str()
                .unwrap()
                .ends_with(&format!("/issues/{number}"))
                || (turn == 0 && call["method"] == "POST")
        };
        other_writes += writes.len() - writes.iter().filter(is_digest).count();
        let text = writes.last().unwrap()["body"]["body"].as_str().unwrap();
        let current: BTreeSet<String> = text
            .lines()
            .filter_map(|line| Some(line.split_once("<!-- key: ")?.1.to_owned()))
            .collect();
        let claimed = told["notification"]
            .as_str()
            .map_or(0, |text| text.split(' ').next().unwrap().parse().unwrap());
        notified += usize::from(claimed > 0);
        mistold += usize::from(claimed != current.difference(&keys).count());
        keys = current;
        if turn > 0 && !is_busy {
            idle_requests.push(log.len());
        }
        sizes.push(store.metadata().unwrap().len());
    }
    let digests = list(&server.state()["issues"])
        .iter()
        .filter(|it| it["body"].to_string().contains("tidy-digest-marker"))
        .count();
    println!(
        "unattended, 720 runs: {digests} digest, {notified} notifications, {mistold} not for \
         exactly the new rows, {other_writes} other writes; store {} to {} bytes; an idle run \
         takes at most {} requests, with {} open pull requests",
        sizes[0],
        sizes[sizes.len() - 1],
        idle_requests.iter().max().unwrap(),
        pulls.len()
    );
}
