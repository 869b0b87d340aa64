//! Running a program that answers for a model.

use std::path::Path;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::{MAX_REPLY_BYTES, TOO_LONG};
use crate::config::GITHUB_TOKENS;
use crate::text::{decode_output, fit};

pub struct Ended {
    pub status: ExitStatus,
    pub output: Vec<u8>,
    /// The last line of its standard error.
    pub complaint: String,
}

/// Builds the command to run in `folder`, which should be empty, and without GitHub's tokens, since
/// the program may inspect its surroundings.
pub fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(folder)
        .kill_on_drop(true)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    for name in GITHUB_TOKENS {
        command.env_remove(name);
    }
    command
}

async fn read_within_limit(stream: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = stream.take(MAX_REPLY_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).await?;
    ensure!(bytes.len() <= MAX_REPLY_BYTES, TOO_LONG);
    Ok(bytes)
}

pub async fn run(mut command: Command, input: String) -> Result<Ended> {
    let mut child = command.spawn().context("it cannot be started")?;
    let mut stdin = child.stdin.take().expect("it is piped");
    tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
    let mut stderr = child.stderr.take().expect("it is piped");
    let read_log = async {
        let log = read_within_limit(&mut stderr).await.unwrap_or_default();
        // A program that logs a great deal must not be held up by a full pipe.
        tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await?;
        Ok(log)
    };
    let stdout = child.stdout.take().expect("it is piped");
    let (output, log) = tokio::try_join!(read_within_limit(stdout), read_log)?;
    let log = decode_output(&log);
    Ok(Ended {
        status: child.wait().await?,
        output,
        complaint: fit(log.trim().lines().last().unwrap_or_default(), 200),
    })
}

impl Ended {
    pub fn failure(&self) -> anyhow::Error {
        match self.complaint.as_str() {
            "" => anyhow::anyhow!("it ended with {}", self.status),
            complaint => anyhow::anyhow!("it ended with {}: {complaint}", self.status),
        }
    }
}
