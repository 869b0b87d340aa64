//! One source of settings, checked key by key so that an error can name its line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::Environment;
use crate::domain::settings::Settings;
use crate::domain::usage;
use crate::text::{decode, nearest};

const SHORT_VARIABLES: [(&str, &str); 3] = [
    ("TIDEWATCH_WRITE_INTERVAL_MS", "github.write_interval_ms"),
    ("TIDEWATCH_MODEL_URL", "judge.url"),
    ("TIDEWATCH_MODEL", "judge.model"),
];

/// The `section.key` of every setting.
static KNOWN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let defaults = flatten(&Settings::default());
    defaults.into_iter().map(|(key, _)| key).collect()
});

#[derive(Clone, Debug, Default)]
pub struct Layer {
    /// Maps each `section.key` to its value and the place where it was set.
    pub(super) values: BTreeMap<String, (Value, String)>,
    /// Warnings about lines that may have been meant as settings, but set nothing.
    pub(super) warnings: Vec<String>,
}

/// Every `section.key` with its value.
pub(super) fn flatten(settings: &Settings) -> Vec<(String, Value)> {
    let tree = serde_json::to_value(settings).expect("settings serialize");
    let sections = tree.as_object().into_iter().flatten();
    sections
        .flat_map(|(section, keys)| {
            keys.as_object()
                .into_iter()
                .flatten()
                .map(move |(key, value)| (format!("{section}.{key}"), value.clone()))
        })
        .collect()
}

/// Accepts `reviews` as another name for the Pulls pane, as files for earlier releases use it.
fn with_present_names(key: String, mut value: Value) -> (String, Value) {
    if key.eq_ignore_ascii_case("keys.reviews") {
        return ("keys.pulls".to_owned(), value);
    }
    if key.eq_ignore_ascii_case("console.columns")
        && let Some(panes) = value.as_object_mut()
        && let Some(columns) = panes.remove("reviews")
    {
        panes.entry("pulls").or_insert(columns);
    }
    (key, value)
}

impl Layer {
    pub fn from_file(name: &str, bytes: &[u8]) -> anyhow::Result<Self> {
        if bytes.len() as u64 > super::MAX_SETTINGS_BYTES {
            return Err(usage!(
                "{name} is over 1 MiB, the limit for a settings file"
            ));
        }
        let text = decode(bytes).map_err(|cause| usage!("{name}: {cause}"))?;
        let lines_before = |offset: usize| {
            text.bytes()
                .take(offset)
                .filter(|&byte| byte == b'\n')
                .count()
        };
        let place = |offset: usize| format!("{name}:{}", 1 + lines_before(offset));
        let syntax = |error: toml::de::Error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = lines_before(start);
            let written = crate::text::fit(text.lines().nth(line).unwrap_or_default(), 80);
            usage!(
                "{}: {} in `{written}`; the file must be TOML, with text in straight quotes",
                place(start),
                error.message()
            )
        };
        let spans = DeTable::parse(&text).map_err(syntax)?;
        let values = serde_json::to_value(text.parse::<toml::Table>().map_err(syntax)?)?;
        let mut layer = Self::default();
        for (section, content) in spans.get_ref() {
            let section_name = section.get_ref();
            let section_values = &values[section.get_ref().as_ref()];
            let DeValue::Table(keys) = content.get_ref() else {
                layer.set(
                    section_name,
                    section_values.clone(),
                    place(section.span().start),
                )?;
                continue;
            };
            for key in keys.keys() {
                let value = section_values[key.get_ref().as_ref()].clone();
                let (name, value) =
                    with_present_names(format!("{section_name}.{}", key.get_ref()), value);
                layer.set(&name, value, place(key.span().start))?;
            }
        }
        Ok(layer)
    }

    /// Reads a repository's own file, which may hold rules but no personal settings.
    pub fn from_repository_file(name: &str, bytes: &[u8]) -> anyhow::Result<Self> {
        let layer = Self::from_file(name, bytes)?;
        let personal = |key: &str| {
            Settings::PERSONAL
                .iter()
                .any(|section| key.split('.').next() == Some(section))
        };
        match layer.values.iter().find(|(key, _)| personal(key)) {
            Some((key, (_, place))) => Err(usage!(
                "{place}: a repository cannot set {key}; move it to your own config.toml"
            )),
            None => Ok(layer),
        }
    }

    /// Reads settings from variables. Any setting can be given as `TIDEWATCH_SECTION_KEY`.
    pub fn from_environment(environment: &Environment) -> anyhow::Result<Self> {
        let mut layer = Self::default();
        let variable_of = |key: &str| format!("TIDEWATCH_{}", key.replace('.', "_").to_uppercase());
        let general = KNOWN.iter().map(|key| (variable_of(key), key.as_str()));
        let short = SHORT_VARIABLES.map(|(variable, key)| (variable.to_owned(), key));
        for (variable, key) in general.chain(short) {
            if let Some(text) = environment.get(&variable) {
                layer.set_from_text(key, text, variable)?;
            }
        }
        Ok(layer)
    }

    /// Reads the settings given as `--set section.key=value`.
    pub fn from_flags(assignments: &[String]) -> anyhow::Result<Self> {
        let mut layer = Self::default();
        for assignment in assignments {
            let (key, text) = assignment
                .split_once('=')
                .ok_or_else(|| usage!("--set {assignment}: write it as KEY=VALUE"))?;
            layer.set_from_text(key.trim(), text.trim(), "--set".to_owned())?;
        }
        Ok(layer)
    }

    /// Sets a key from text, which is tried as a TOML value, then as plain text, then as a
    /// comma-separated list.
    pub(super) fn set_from_text(
        &mut self,
        key: &str,
        text: &str,
        place: String,
    ) -> anyhow::Result<()> {
        let parsed = text
            .parse::<toml::Value>()
            .ok()
            .and_then(|value| serde_json::to_value(value).ok());
        let listed = json!(text.split(',').map(str::trim).collect::<Vec<_>>());
        self.set(key, parsed.unwrap_or_else(|| text.into()), place.clone())
            .or_else(|error| {
                self.set(key, text.into(), place.clone())
                    .or_else(|_| self.set(key, listed, place))
                    .map_err(|_| error)
            })
    }

    pub(super) fn set(&mut self, written: &str, value: Value, place: String) -> anyhow::Result<()> {
        let open = written
            .split_once('.')
            .filter(|(section, _)| Settings::OPEN.contains(&section.to_lowercase().as_str()));
        let key = open.map_or_else(
            || written.to_lowercase().replace('-', "_"),
            |(section, name)| format!("{}.{name}", section.to_lowercase()),
        );
        if open.is_none() && !KNOWN.contains(&key) {
            let hint = match meant_key(&key, &KNOWN) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "`tidewatch config` lists them".to_owned(),
            };
            return Err(usage!("{place}: there is no setting {written}; {hint}"));
        }
        let (section, name) = key
            .split_once('.')
            .expect("every known key is in a section");
        let check = |value: &Value| {
            serde_json::from_value::<Settings>(json!({ section: { name: value } })).map(drop)
        };
        let value = match (
            check(&value),
            value.as_str().map(|text| text.trim().to_lowercase()),
        ) {
            (Ok(()), _) => value,
            (Err(error), text) => {
                // Texts such as "True", "30" and "Local-Files" are accepted, as each can mean only
                // one thing.
                let readings = text
                    .into_iter()
                    .flat_map(|text| [serde_json::from_str(&text).ok(), Some(Value::from(text))]);
                let fitting = readings
                    .flatten()
                    .find(|reading| !reading.is_null() && check(reading).is_ok());
                fitting.ok_or_else(|| {
                    usage!(
                        "{place}: {key} cannot be {value}: {}",
                        in_plain_words(&error)
                    )
                })?
            }
        };
        if let Some((_, earlier)) = self
            .values
            .get(&key)
            .filter(|(_, earlier)| earlier.contains(':'))
        {
            return Err(usage!("{place}: {key} is also set at {earlier}; keep one"));
        }
        self.values.insert(key, (value, place));
        Ok(())
    }

    pub fn same_values(&self, other: &Self) -> bool {
        let values = |layer: &Self| {
            layer
                .values
                .iter()
                .map(|(key, (value, _))| (key.clone(), value.clone()))
                .collect::<Vec<_>>()
        };
        values(self) == values(other)
    }
}

/// Suggests the key that was meant: the same key in another section, or else one that is spelled
/// nearly alike.
fn meant_key<'a>(key: &str, known: &'a [String]) -> Option<&'a str> {
    let misplaced = known
        .iter()
        .find(|other| other.rsplit('.').next() == key.rsplit('.').next());
    misplaced
        .map(String::as_str)
        .or_else(|| nearest(key, known.iter().map(String::as_str)))
}

fn in_plain_words(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let expected = match message.split_once(", expected ") {
        Some((_, expected)) if message.starts_with("invalid") => expected,
        _ => return message,
    };
    let expected = match expected {
        "u32" | "u64" => "a whole number, 0 or more",
        "i32" => "a whole number",
        "a nonzero u32" => "a whole number, 1 or more",
        "a nonzero u16" => "a whole number from 1 to 65535",
        "a boolean" => "true or false",
        "a sequence" => "a list, such as [\"a\", \"b\"]",
        other => other,
    };
    format!("it must be {expected}")
}
