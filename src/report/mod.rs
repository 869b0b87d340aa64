//! Items, plans and runs as text, Markdown and JSON. Whatever others wrote is made harmless on the
//! way.

pub mod brief;
pub mod checklist;
pub mod items;
pub mod model_trial;
pub mod preview;
pub mod review;
pub mod subject;
pub mod threads;
pub mod unattended;

use rayon::prelude::*;
use serde_json::Value;

use crate::text::{SafeJson, inert, one_line, pad, width};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Markdown,
    Json,
}

impl Format {
    /// Renders someone else's text as one harmless line.
    fn line(self, text: &str) -> String {
        match self {
            Self::Markdown => inert(text),
            Self::Table | Self::Json => one_line(text),
        }
    }
}

pub fn write_json(
    mut out: impl std::io::Write,
    value: &impl serde::Serialize,
) -> std::io::Result<()> {
    serde_json::to_writer_pretty(SafeJson(&mut out), value)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

pub fn json(value: &impl serde::Serialize) -> String {
    let mut bytes = Vec::new();
    write_json(&mut bytes, value).expect("it is plain data");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Formats a tally as in `75% (3/4)`, or as `-` if it is empty.
pub fn share(tally: crate::domain::snapshot::Tally) -> String {
    tally.share().map_or("-".to_owned(), |share| {
        format!("{:.0}% ({}/{})", 100.0 * share, tally.hits, tally.of)
    })
}

/// Renders a text table in which each column is as wide as its widest cell.
fn table(rows: &[Vec<String>]) -> String {
    let columns = rows.first().map_or(0, Vec::len);
    let widths: Vec<usize> = (0..columns)
        .into_par_iter()
        .map(|column| {
            rows.iter()
                .map(|row| width(&one_line(&row[column])))
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &cells)| pad(cell, cells))
            .collect::<Vec<_>>()
            .join("  ")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.par_iter().map(line).collect()
}

/// Renders a Markdown table whose heading is the first row.
fn markdown_table(rows: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| {
        format!(
            "| {} |\n",
            row.iter()
                .map(|cell| inert(cell))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let Some((heading, body)) = rows.split_first() else {
        return String::new();
    };
    format!(
        "{}|{}\n{}",
        line(heading),
        "---|".repeat(heading.len()),
        body.iter().map(line).collect::<String>()
    )
}

/// Renders rows as a table. For the JSON format, it renders what `as_json` returns instead.
pub fn listing<const N: usize>(
    format: Format,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    as_json: impl FnOnce() -> Value,
) -> String {
    match format {
        Format::Table => table(&with_heading(heading, rows)),
        Format::Markdown => markdown_table(&with_heading(heading, rows)),
        Format::Json => json(&as_json()),
    }
}

fn with_heading<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<Vec<String>> {
    [heading.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .map(Vec::from)
        .collect()
}
