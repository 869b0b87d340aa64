//! Other programs that get the terminal for a while.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::config::Environment;
use crate::domain::item::{Subject, Target};
use crate::domain::settings::UserCommand;

pub enum Foreground {
    EditText(String),
    OpenFile(PathBuf, usize),
    User(UserCommand, Vec<Subject>),
    Agent(AgentLaunch),
    Suspend,
}

/// The user's own agent, to be started as they would start it.
pub struct AgentLaunch {
    pub program: PathBuf,
    pub folder: PathBuf,
    pub brief: PathBuf,
}

impl AgentLaunch {
    /// Only the brief's path is in the prompt, since an agent expands `@file` and `/command` there.
    fn run(&self) -> Result<()> {
        let prompt = format!(
            "Read the brief in {} and do what it says.",
            self.brief.display()
        );
        wait_for(&[self.program.display().to_string(), prompt], |command| {
            command.current_dir(&self.folder)
        })
    }
}

/// Splits a command line into words. On Windows a backslash separates folders, so it is not read as
/// an escape.
fn split_command(line: &str, is_windows: bool) -> Option<Vec<String>> {
    if !is_windows {
        return shlex::split(line);
    }
    // A control character stands in for the backslash during the split, because no command line
    // holds one.
    let words = shlex::split(&line.replace('\\', "\u{1}"))?;
    Some(words.iter().map(|it| it.replace('\u{1}', "\\")).collect())
}

fn editor(environment: &Environment) -> Result<Vec<String>> {
    let named = environment
        .get("VISUAL")
        .or(environment.get("EDITOR"))
        .unwrap_or(if cfg!(windows) { "notepad" } else { "vi" });
    // A value that names a file is not split, because a path may hold spaces or backslashes.
    let words = if Path::new(named).is_file() {
        Some(vec![named.to_owned()])
    } else {
        split_command(named, cfg!(windows))
    };
    words.filter(|words| !words.is_empty()).with_context(|| {
        format!("the editor `{named}` has an unclosed quote; mend VISUAL or EDITOR")
    })
}

fn wait_for(words: &[String], more: impl FnOnce(&mut Command) -> &mut Command) -> Result<()> {
    let status = more(Command::new(crate::platform::program(&words[0])).args(&words[1..]))
        .status()
        .with_context(|| format!("cannot start {}", words[0]))?;
    ensure!(status.success(), "{} ended with {status}", words[0]);
    Ok(())
}

/// Returns the arguments that make this editor open the file at the line. `path` must be absolute,
/// so that no editor can take it for an option.
fn at_line(editor: &str, path: &Path, line: usize) -> Vec<String> {
    let path = path.display();
    match Path::new(editor)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
    {
        "code" | "codium" | "cursor" => vec!["--goto".to_owned(), format!("{path}:{line}")],
        "subl" | "zed" | "hx" | "helix" => vec![format!("{path}:{line}")],
        "notepad" => vec![path.to_string()],
        _ => vec![format!("+{line}"), path.to_string()],
    }
}

fn edit_text(text: String, environment: &Environment) -> Result<String> {
    let given = text + "\n";
    let mut draft = tempfile::Builder::new()
        .prefix("tidewatch-")
        .suffix(".md")
        .tempfile()?;
    draft.write_all(given.as_bytes())?;
    let path = draft.into_temp_path();
    let outcome = wait_for(&editor(environment)?, |command| command.arg(&path));
    let bytes = std::fs::read(&path)?;
    if let Err(error) = &outcome
        && bytes != given.as_bytes()
    {
        let kept = path.keep()?;
        anyhow::bail!(
            "{error:#}, so nothing is approved. What you saved is in {}",
            kept.display()
        );
    }
    outcome?;
    let edited = match crate::text::decode(&bytes) {
        Ok(text) => text,
        Err(why) => anyhow::bail!(
            "nothing is approved, as {why}. What you saved is in {}",
            path.keep()?.display()
        ),
    };
    Ok(edited.strip_suffix('\n').unwrap_or(&edited).to_owned())
}

/// Returns the argument that stands for a subject in the user's own command.
fn argument(subject: &Subject) -> String {
    match (&subject.target, subject.target.number()) {
        (_, Some(number)) => number.to_string(),
        (Target::Worktree { path }, _) => path.clone(),
        (other, _) => other.name(),
    }
}

fn run_user_command(user: &UserCommand, subjects: &[Subject]) -> Result<()> {
    let first = &subjects[0];
    let outcome = wait_for(&user.run, |command| {
        command
            .arg("--")
            .args(subjects.iter().map(argument))
            .env("GH_REPO", first.repo.as_str())
            .env("TIDEWATCH_URL", first.url.as_deref().unwrap_or_default())
    });
    if user.pause.unwrap_or(true) {
        _ = write!(std::io::stderr(), "\nEnter goes back to tidewatch. ");
        _ = std::io::stdin().read_line(&mut String::new());
    }
    outcome
}

impl Foreground {
    /// Runs the program and waits for it. Returns the edited text for `EditText`, and otherwise
    /// `None`.
    pub fn run(self, environment: &Environment) -> Result<Option<String>> {
        match self {
            Self::EditText(text) => return edit_text(text, environment).map(Some),
            Self::OpenFile(path, line) => {
                let editor = editor(environment)?;
                let arguments = at_line(&editor[0], &path, line);
                wait_for(&editor, |command| command.args(arguments))?;
            }
            Self::Agent(launch) => launch.run()?,
            Self::User(command, subjects) => run_user_command(&command, &subjects)?,
            #[cfg(unix)]
            Self::Suspend => signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?,
            #[cfg(not(unix))]
            Self::Suspend => anyhow::bail!("this system cannot suspend a program"),
        }
        Ok(None)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_editors_path_keeps_its_backslashes_on_windows() {
        let words = |line| split_command(line, true).unwrap();
        assert_eq!(words(r"C:\Tools\vim.exe -f"), [r"C:\Tools\vim.exe", "-f"]);
        assert_eq!(
            words(r#""\\nas\My Apps\np.exe" -w"#),
            [r"\\nas\My Apps\np.exe", "-w"]
        );
        assert_eq!(split_command(r"my\ editor", false).unwrap(), ["my editor"]);
    }

    #[test]
    fn text_saved_in_an_editor_that_then_fails_is_kept_and_named() {
        let failure = |editor: &str| {
            let environment = Environment::from_iter([("EDITOR".to_owned(), editor.to_owned())]);
            Foreground::EditText("Draft".to_owned())
                .run(&environment)
                .err()
                .unwrap()
                .to_string()
        };
        assert!(!failure("false").contains(" is in "));
        let told = failure(r#"sh -c 'echo More >> "$0"; exit 1'"#);
        let kept =
            tempfile::TempPath::try_from_path(told.split_once(" is in ").unwrap().1).unwrap();
        assert_eq!(std::fs::read_to_string(kept).unwrap(), "Draft\nMore\n");

        let told = failure(r#"sh -c 'printf "caf\351" >> "$0"'"#);
        assert!(told.contains("line 2 is not UTF-8"), "{told}");
        std::fs::remove_file(told.split_once(" is in ").unwrap().1).unwrap();
    }
}
