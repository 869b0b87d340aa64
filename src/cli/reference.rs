//! The program's manual page, and the JSON Schemas of its settings and plans.

use anyhow::Result;
use clap::CommandFactory;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::args::{Cli, SchemaOf};
use crate::domain::action::Action;
use crate::domain::item::{Decision, Subject};
use crate::domain::settings::Settings;

/// What `tidewatch apply` reads. `tidewatch scan --format json` writes it, with more fields.
#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "plan::document reads it field by field, to name what is wrong"
)]
#[schemars(rename = "Plan")]
struct PlanSchema {
    #[schemars(range(min = 1, max = 1))]
    version: u32,
    repos: Option<Vec<String>>,
    /// The time of the scan.
    now: Option<String>,
    items: Vec<ItemSchema>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "as for the plan")]
#[schemars(rename = "Item")]
struct ItemSchema {
    id: String,
    subject: Subject,
    action: Action,
    /// More actions on the subject, applied with `action` as one unit.
    also: Option<Vec<Action>>,
    /// Opaque; leave it as the scan wrote it.
    basis: String,
    decision: Option<Decision>,
    /// Whether `--approve all` takes it.
    batch: Option<bool>,
}

pub fn schema(of: SchemaOf) -> Schema {
    // Draft 7 is what editors' TOML support reads.
    let generator = SchemaSettings::draft07();
    let refuse_unknown_keys = schemars::transform::RecursiveTransform(|schema: &mut Schema| {
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".to_owned(), Value::Bool(false));
        }
    });
    match of {
        SchemaOf::Plan => generator
            .into_generator()
            .into_root_schema_for::<PlanSchema>(),
        SchemaOf::Settings => generator
            .with_transform(refuse_unknown_keys)
            .into_generator()
            .into_root_schema_for::<Settings>(),
    }
}

/// Returns every command that can be run and is not hidden, each with its full name, such as
/// `tidewatch routine create`.
fn commands(parent: &clap::Command, path: &str) -> Vec<(String, clap::Command)> {
    let shown = parent
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let each = shown.flat_map(|command| {
        let name = format!("{path} {}", command.get_name());
        if command.has_subcommands() {
            commands(command, &name)
        } else {
            vec![(name, command.clone())]
        }
    });
    each.collect()
}

/// Returns a single manual page, with a section for each command.
pub fn man_page() -> Result<String> {
    let top = Cli::command();
    let mut page = Vec::new();
    let man = clap_mangen::Man::new(top.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    let mut text =
        String::from_utf8(page)?.replace(".SH EXTRA", ".SH \"EXIT STATUS\"") + ".SH COMMANDS\n";
    for (name, command) in commands(&top, "tidewatch") {
        let man = clap_mangen::Man::new(command.disable_help_flag(true));
        let mut part = Vec::new();
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        let lines = std::str::from_utf8(&part)?
            .lines()
            .filter(|line| !line.starts_with(".SH"));
        text += &lines.fold(format!(".SS \"{name}\"\n"), |text, line| text + line + "\n");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use std::fmt::Display;

    use strum::{EnumMessage, IntoEnumIterator};

    use super::*;
    use crate::domain::status::{IssueStateName, PullState};
    use crate::domain::ticket::ThreadState;

    fn options(command: &clap::Command) -> String {
        let row = |arg: &clap::Arg| {
            let flags = [
                arg.get_short().map(|short| format!("-{short}")),
                arg.get_long().map(|long| format!("--{long}")),
            ];
            let choices: Vec<String> = arg
                .get_possible_values()
                .iter()
                .map(|value| value.get_name().to_owned())
                .collect();
            let named = arg
                .get_value_names()
                .map_or(arg.get_id().as_str().to_uppercase(), |names| {
                    names[0].to_string()
                });
            let value = arg.get_action().takes_values().then(|| {
                if choices.is_empty() {
                    named
                } else {
                    choices.join("|")
                }
            });
            let words = Vec::from_iter(flags.into_iter().chain([value]).flatten()).join(" ");
            format!(
                "- `{words}`{}\n",
                arg.get_help()
                    .map(|help| format!(": {help}"))
                    .unwrap_or_default()
            )
        };
        command.get_arguments().map(row).collect()
    }

    /// Returns a Markdown table of the states, with each state's doc comment as its meaning.
    fn states<State: IntoEnumIterator + EnumMessage + Display>(heading: &str) -> String {
        let row = |state: State| {
            let meaning = state
                .get_documentation()
                .expect("every state has a doc comment");
            format!("| `{state}` | {} |\n", meaning.trim().replace('\n', " "))
        };
        let rows = String::from_iter(State::iter().map(row));
        format!("## {heading}\n\n| State | Meaning |\n|---|---|\n{rows}")
    }

    #[test]
    fn the_manual_lists_every_state() {
        let tables = [
            states::<IssueStateName>("Issues"),
            states::<PullState>("Pull requests"),
            states::<ThreadState>("Threads"),
        ];
        crate::testing::assert_generated(
            "docs/reference/states.md",
            "## Issues",
            &tables.join("\n"),
        );
    }

    #[test]
    fn the_manual_lists_every_command_and_option() {
        let section = |(name, command): (String, clap::Command)| {
            format!(
                "\n## {name}\n\n{}.\n\n{}",
                command.get_about().unwrap(),
                options(&command)
            )
            .trim_end()
            .to_owned()
                + "\n"
        };
        let sections: String = commands(&Cli::command(), "tidewatch")
            .into_iter()
            .map(section)
            .collect();
        let text = format!("## Options\n\n{}{sections}", options(&Cli::command()));
        crate::testing::assert_generated("docs/reference/commands.md", "## Options", &text);
    }
}
