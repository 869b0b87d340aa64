//! Time and memory of the binary.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::*;

/// The most that a running process has had resident, in MB.
pub fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Seconds and MB, with the output thrown away.
pub fn cost(machine: &Machine, args: &[&str]) -> (f64, f64) {
    let started = Instant::now();
    let mut peak = 0.0;
    let mut child = machine
        .command(&machine.binary, args)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = peak_memory(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    let seconds = started.elapsed().as_secs_f64();
    Ran::of(child.wait_with_output().unwrap()).exits(0);
    (seconds, peak)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Milliseconds from the start until the text is on the screen; the median of seven.
pub fn time_to_screen(machine: &Machine, args: &[&str], text: &str) -> f64 {
    let once = |_| {
        let started = Instant::now();
        terminal::Terminal::open(machine, args)
            .first_shows(text)
            .duration_since(started)
            .as_secs_f64()
            * 1000.0
    };
    median((0..7).map(once).collect())
}
