//! One message to wherever the user's own settings say.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::domain::settings::NotifySettings;
use crate::text::regex;

const PATIENCE: Duration = Duration::from_secs(20);

/// Gives what failed.
pub async fn send(settings: &NotifySettings, message: &str) -> Vec<anyhow::Error> {
    async fn attempt(
        way: &str,
        delivery: Option<impl Future<Output = Result<()>>>,
    ) -> Option<anyhow::Error> {
        let outcome = tokio::time::timeout(PATIENCE, delivery?).await;
        let error = outcome
            .unwrap_or_else(|_| Err(anyhow!("it took over {} s", PATIENCE.as_secs())))
            .err()?;
        Some(error.context(format!("the notification did not reach the {way}")))
    }
    let failures = tokio::join!(
        attempt(
            "desktop",
            settings.desktop.then(|| run(desktop(message), ""))
        ),
        attempt(
            "webhook",
            settings.webhook.as_ref().map(|url| post(url, message))
        ),
        attempt(
            "command",
            settings
                .command
                .as_ref()
                .map(|line| run(shell(line), message))
        ),
    );
    <[_; 3]>::from(failures).into_iter().flatten().collect()
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// The line is the user's own. The message is only ever its input.
fn shell(line: &str) -> Command {
    // cmd reads its line by rules of its own, which the usual quoting of arguments would break.
    #[cfg(windows)]
    return {
        let mut shell = command("cmd", &["/S", "/C"]);
        shell.raw_arg(format!("\"{line}\""));
        shell
    };
    #[cfg(not(windows))]
    command("sh", &["-c", line])
}

/// A balloon, which Windows shows as a notification. The message is never part of the script.
fn on_windows(message: &str) -> Command {
    let script = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
        $icon = New-Object System.Windows.Forms.NotifyIcon; \
        $icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true; \
        $icon.ShowBalloonTip(5000, 'tidewatch', $env:TIDEWATCH_MESSAGE, 'None'); \
        Start-Sleep -Seconds 5; $icon.Dispose()";
    let mut powershell = command(
        "powershell",
        &["-NoProfile", "-NonInteractive", "-Command", script],
    );
    powershell.env("TIDEWATCH_MESSAGE", message);
    powershell
}

fn desktop(message: &str) -> Command {
    let script =
        "on run argv\ndisplay notification (item 1 of argv) with title \"tidewatch\"\nend run";
    if cfg!(windows) {
        on_windows(message)
    } else if cfg!(target_os = "macos") {
        command("osascript", &["-e", script, message])
    } else {
        command(
            "notify-send",
            &[
                "--",
                "tidewatch",
                &message.replace('&', "&amp;").replace('<', "&lt;"),
            ],
        )
    }
}

async fn run(mut command: Command, input: &str) -> Result<()> {
    let program = command.as_std().get_program().display().to_string();
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn();
    let mut child = spawned.with_context(|| format!("{program} cannot be started"))?;
    // It need not read its input.
    _ = child
        .stdin
        .take()
        .expect("it is piped")
        .write_all(format!("{input}\n").as_bytes())
        .await;
    let status = child.wait().await?;
    ensure!(status.success(), "it ended with {status}");
    Ok(())
}

/// `text` is the field of Slack, Mattermost and Teams, and `content` is Discord's. The address is a
/// secret.
async fn post(url: &str, message: &str) -> Result<()> {
    let url = url::Url::parse(url).context("notify.webhook is not a web address")?;
    let text = regex!(r"([@<])(\S)").replace_all(message, "$1\u{2060}$2");
    let request = crate::http::client_builder(&[&url])
        .build()?
        .post(url)
        .json(&serde_json::json!({ "text": text, "content": text }));
    let status = request
        .send()
        .await
        .map_err(reqwest::Error::without_url)?
        .status();
    ensure!(status.is_success(), "it answered {status}");
    Ok(())
}
