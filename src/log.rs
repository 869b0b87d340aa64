//! The log: a file of bounded size that is always kept, and with `--verbose` the same lines on
//! stderr.
//!
//! It is made to be attached to a public bug report. So an event holds tidewatch's own words,
//! numbers and ids, and never a token, an address, an error's message or anything that a person
//! wrote.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::layer::SubscriberExt;

use crate::text::visible;

const FILE_NAME: &str = "tidewatch.log";
/// A full file replaces the one before it, so the log takes at most twice this.
const MOST_BYTES: u64 = 1 << 20;

static DESTINATIONS: OnceLock<Destinations> = OnceLock::new();

struct Destinations {
    /// `None` where there is no home folder.
    file: Option<PathBuf>,
    stderr: bool,
}

/// Starts logging to a file in `folder`. Whatever goes wrong with that file, the program goes on.
pub fn start(folder: Option<&Path>, also_to_stderr: bool) {
    let destinations = DESTINATIONS.get_or_init(|| Destinations {
        file: folder.map(|folder| folder.join(FILE_NAME)),
        stderr: also_to_stderr,
    });
    let lines = tracing_subscriber::fmt::layer()
        .with_timer(time_and_process as fn(&mut Writer) -> std::fmt::Result)
        .with_target(false)
        .with_writer(move || destinations);
    // The HTTP libraries have events of their own, which hold addresses.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let subscriber = tracing_subscriber::registry().with(lines).with(only_ours);
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        tracing::info!(
            version = %env!("CARGO_PKG_VERSION"),
            os = %std::env::consts::OS,
            "started"
        );
    }
}

/// Whether the log's lines are on stderr, where a status line would get in their way.
pub fn is_on_stderr() -> bool {
    DESTINATIONS.get().is_some_and(|to| to.stderr)
}

/// Where the log is, or why there is none.
pub fn describe() -> Result<String, String> {
    let Some(path) = DESTINATIONS.get().and_then(|to| to.file.as_ref()) else {
        return Err("not kept, as there is no home folder".to_owned());
    };
    match open(path) {
        Ok(_) => Ok(path.display().to_string()),
        Err(error) => Err(format!(
            "not kept: cannot write {}: {error}",
            path.display()
        )),
    }
}

/// The last lines, oldest first.
pub fn tail(count: usize) -> Vec<String> {
    let Some(path) = DESTINATIONS.get().and_then(|to| to.file.as_ref()) else {
        return Vec::new();
    };
    let files = [path.with_extension("log.1"), path.clone()];
    let text = String::from_iter(files.iter().flat_map(std::fs::read_to_string));
    let mut lines = Vec::from_iter(text.lines().rev().take(count).map(str::to_owned));
    lines.reverse();
    lines
}

/// Several processes may share the file, and the id tells their lines apart.
fn time_and_process(line: &mut Writer) -> std::fmt::Result {
    let now = jiff::Timestamp::now();
    write!(line, "{now:.3} [{}]", std::process::id())
}

/// Each write is one whole event.
impl Write for &Destinations {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = crate::text::decode_output(event);
        let line = format!("{}\n", visible(&text.trim_end().replace('\n', " ")));
        if let Some(path) = &self.file {
            _ = append(path, &line, MOST_BYTES);
        }
        if self.stderr {
            _ = io::stderr().write_all(line.as_bytes());
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The file is opened for each line, since another process may have set it aside.
fn append(path: &Path, line: &str, most_bytes: u64) -> io::Result<()> {
    let is_full = || {
        path.metadata()
            .is_ok_and(|file| file.len() + line.len() as u64 > most_bytes)
    };
    let mut file = open(path)?;
    if is_full() {
        // Of two processes that find it full, the second must not set the new file aside too.
        // A file system without locks still keeps to the size.
        _ = file.lock();
        if is_full() {
            std::fs::rename(path, path.with_extension("log.1"))?;
        }
        file = open(path)?;
    }
    file.write_all(line.as_bytes())
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true);
    options.open(path).or_else(|_| {
        // The caches of private repositories go in the same folder.
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder
            .recursive(true)
            .create(path.parent().expect("the log is in a folder"))?;
        options.open(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_lines_are_kept_in_two_files_of_bounded_size() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new").join(FILE_NAME);
        for number in 1..=8 {
            append(&path, &format!("line {number}\n"), 21).unwrap();
        }
        let read = |path: &Path| std::fs::read_to_string(path).unwrap();
        assert_eq!(read(&path), "line 7\nline 8\n");
        assert_eq!(
            read(&path.with_extension("log.1")),
            "line 4\nline 5\nline 6\n"
        );
    }
}
