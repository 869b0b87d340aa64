//! The figures in `docs/benchmarks.md`: `cargo bench`, or `cargo bench -- tidy` for one of them.

#[cfg(target_os = "linux")]
#[path = "../support/mod.rs"]
#[expect(dead_code, reason = "the end-to-end tests use the rest")]
mod support;

#[cfg(target_os = "linux")]
#[path = "."]
mod benchmarks {
    mod budget;
    mod growth;
    mod habits;
    mod inbox;
    mod measure;
    mod pulls;
    mod reading;
    mod review;
    mod speed;
    mod threads;
    mod tidy;
    mod unattended;

    /// Each with whether it needs the reference server and its data.
    pub const ALL: &[(&str, bool, fn())] = &[
        ("tidy", false, tidy::scan),
        ("growth", false, growth::all),
        ("pacing", false, tidy::pacing),
        ("types", true, habits::types),
        ("duplicates", true, habits::duplicates),
        ("history", true, habits::history),
        ("learning", true, habits::learning),
        ("inbox-weeks", true, inbox::weeks),
        ("inbox-first", true, inbox::first_sittings),
        ("inbox-search", true, inbox::search),
        ("kinds", true, threads::kinds),
        ("addressed", false, threads::addressed),
        ("threads", true, threads::opening),
        ("evidence", true, threads::evidence),
        ("reading-kinds", true, reading::kinds),
        ("reading-addressed", true, reading::addressed),
        ("diff", false, review::opening),
        ("review", false, review::checks),
        ("unattended", true, unattended::ninety_days),
        ("budget", true, budget::points),
        ("pulls-requests", true, pulls::requests),
        ("pulls-turns", true, pulls::turns),
        ("speed-sync", true, speed::syncing),
        ("speed-apply", true, speed::applying),
        ("speed-console", true, speed::console),
    ];
}

fn main() {
    #[cfg(target_os = "linux")]
    for (name, needs_data, measure) in benchmarks::ALL {
        let asked: Vec<String> = std::env::args()
            .skip(1)
            .filter(|argument| !argument.starts_with('-'))
            .collect();
        let has_data = ["TIDEWATCH_REFERENCE_SERVER", "TIDEWATCH_WORLDS"]
            .iter()
            .all(|name| std::env::var_os(name).is_some());
        match asked.is_empty() || asked.iter().any(|asked| name.starts_with(asked)) {
            true if *needs_data && !has_data => {
                println!("{name}: not run; set TIDEWATCH_REFERENCE_SERVER and TIDEWATCH_WORLDS")
            }
            true => measure(),
            false => {}
        }
    }
}

/// Benchmarks keep their files on the disk, as users do.
fn scratch_folder() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}
