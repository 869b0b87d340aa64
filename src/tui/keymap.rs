//! The table of commands with the user's changes and own commands.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::IntoEnumIterator;

use super::commands::{BINDINGS, Command, Context};
use crate::config::Config;
use crate::model::{UserCommand, usage};
use crate::text::{nearest, regex};

const NAMED: [&str; 16] = [
    "Space",
    "Enter",
    "Tab",
    "BackTab",
    "Esc",
    "Backspace",
    "Delete",
    "Insert",
    "Up",
    "Down",
    "Left",
    "Right",
    "Home",
    "End",
    "PageUp",
    "PageDown",
];

pub struct Bound {
    context: Context,
    pub name: String,
    pub keys: Vec<String>,
    pub command: Command,
    pub help: String,
    pub hint: Option<&'static str>,
}

#[derive(Default)]
pub struct Keymap {
    all: Vec<Bound>,
    pub user_commands: Vec<UserCommand>,
}

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::F(number) => format!("F{number}"),
        other => format!("{other:?}"),
    };
    let held = [
        (KeyModifiers::CONTROL, "Ctrl-"),
        (KeyModifiers::ALT, "Alt-"),
    ]
    .into_iter()
    .filter(|(modifier, _)| key.modifiers.contains(*modifier));
    held.map(|(_, prefix)| prefix).collect::<String>() + &name
}

/// As [`key_name`] gives it, from `ctrl+a`, `C-a` and the like.
fn canonical(written: &str) -> Option<String> {
    let parts =
        regex!(r"(?i)^((?:ctrl|c)[-+])?((?:alt|m)[-+])?(.+)$").captures(if written == " " {
            "Space"
        } else {
            written.trim()
        })?;
    let key = match NAMED
        .iter()
        .find(|name| name.eq_ignore_ascii_case(&parts[3]))
    {
        Some(name) => (*name).to_owned(),
        None if regex!(r"^[fF]([1-9]|1[0-2])$").is_match(&parts[3]) => parts[3].to_uppercase(),
        None if parts[3].chars().count() > 1 => return None,
        None if parts.get(1).is_some() => parts[3].to_lowercase(),
        None => parts[3].to_owned(),
    };
    Some(format!(
        "{}{}{key}",
        parts.get(1).map_or("", |_| "Ctrl-"),
        parts.get(2).map_or("", |_| "Alt-")
    ))
}

impl Keymap {
    pub fn new(config: &Config) -> Result<Self> {
        let settings = config.settings();
        let place = |key: String| {
            config
                .origin(&key)
                .map_or(key.clone(), |origin| format!("{origin}: {key}"))
        };
        let read = |keys: &[String], place: &str| {
            let one = |key: &String| {
                canonical(key).ok_or_else(|| {
                    usage!(
                        "{place}: {key} is not a key; write it like x, Ctrl-x, Alt-x, F5 or Enter"
                    )
                })
            };
            keys.iter().map(one).collect::<Result<Vec<_>>>()
        };
        let usual = BINDINGS.iter().map(|binding| Bound {
            context: binding.context,
            name: binding.name.to_owned(),
            keys: binding.keys.iter().map(ToString::to_string).collect(),
            command: binding.command,
            help: binding.help.to_owned(),
            hint: binding.hint,
        });
        let (mut all, mut places) = (Vec::from_iter(usual), Vec::new());
        for (written, keys) in &settings.keys {
            let (name, place) = (
                written.to_lowercase().replace('-', "_"),
                place(format!("keys.{written}")),
            );
            if all.iter().all(|bound| bound.name != name) {
                let hint = nearest(&name, BINDINGS.iter().map(|binding| binding.name))
                    .map_or("the manual's Keys page lists them".to_owned(), |meant| {
                        format!("did you mean {meant}?")
                    });
                return Err(usage!("{place}: there is no such command; {hint}"));
            }
            let keys = read(keys.as_slice(), &place)?;
            all.iter_mut()
                .filter(|bound| bound.name == name)
                .for_each(|bound| bound.keys.clone_from(&keys));
            places.push((name, place));
        }
        for (at, (name, command)) in settings.commands.iter().enumerate() {
            let place = place(format!("commands.{name}"));
            if command.run.is_empty() {
                return Err(usage!(
                    "{place}: run is empty; give a program and its arguments"
                ));
            }
            let (keys, help) = (
                read(command.key.as_slice(), &place)?,
                format!("run {}", command.run.join(" ")),
            );
            all.push(Bound {
                context: Context::Queue,
                name: name.clone(),
                keys,
                command: Command::User(at),
                help,
                hint: None,
            });
            places.push((name.clone(), place));
        }
        let keymap = Self {
            all,
            user_commands: settings.commands.into_values().collect(),
        };
        match Context::iter().find_map(|context| keymap.clash(context)) {
            None => Ok(keymap),
            Some((key, names)) => {
                let place = places
                    .iter()
                    .find(|(name, _)| names.contains(&name))
                    .map_or("the keys", |(_, place)| place);
                Err(usage!(
                    "{place}: {key} would be both {} and {}; give one of them another key, or [] for none",
                    names[0],
                    names[1]
                ))
            }
        }
    }

    fn clash(&self, context: Context) -> Option<(&String, [&String; 2])> {
        let mut seen = std::collections::HashMap::new();
        let mut keys = self
            .available(context)
            .flat_map(|bound| bound.keys.iter().map(move |key| (key, bound)));
        keys.find_map(|(key, bound)| {
            seen.insert(key, bound)
                .filter(|other| other.command != bound.command)
                .map(|other| (key, [&other.name, &bound.name]))
        })
    }

    pub fn available(&self, context: Context) -> impl Iterator<Item = &Bound> {
        self.all
            .iter()
            .filter(move |bound| bound.context == context || bound.context == Context::Everywhere)
    }

    pub fn lookup(&self, context: Context, key: KeyEvent) -> Option<Command> {
        let name = key_name(key);
        self.available(context)
            .find(|bound| bound.keys.contains(&name))
            .map(|bound| bound.command)
    }

    /// The text with each `{name}` of a command replaced by its key.
    pub fn spell(&self, text: &str) -> String {
        let key =
            |found: &regex::Captures| match self.all.iter().find(|bound| bound.name == found[1]) {
                Some(bound) => bound
                    .keys
                    .first()
                    .cloned()
                    .unwrap_or_else(|| format!(":{}", bound.name)),
                None => found[0].to_owned(),
            };
        regex!(r"\{([a-z_]+)\}").replace_all(text, key).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Layer;

    fn keymap(text: &str) -> Result<Keymap, String> {
        let layer =
            Layer::from_file("config.toml", text.as_bytes()).map_err(|error| error.to_string())?;
        Keymap::new(&Config::default().with_repository(layer)).map_err(|error| error.to_string())
    }

    #[test]
    fn changes_are_merged_over_the_defaults() {
        let keymap =
            keymap("[keys]\napprove = [\"ctrl+Y\", \"f2\"]\nSkip = \"a\"\nsnooze = []").unwrap();
        let of = |key: KeyEvent| keymap.lookup(Context::Queue, key);
        assert_eq!(
            of(KeyEvent::new(KeyCode::Char('y'), KeyModifiers::CONTROL)),
            Some(Command::Approve)
        );
        assert_eq!(
            ['a', 's', 'w'].map(|key| of(KeyCode::Char(key).into())),
            [Some(Command::Skip), None, Some(Command::Preview)]
        );
        assert_eq!(keymap.spell("{approve} or {snooze}"), "Ctrl-y or :snooze");
    }

    #[test]
    fn a_broken_map_is_reported_with_its_line() {
        for (text, expected) in [
            (
                "[keys]\naprove = \"x\"",
                "config.toml:2: keys.aprove: there is no such command; did you mean approve?",
            ),
            (
                "[keys]\napprove = \"j\"",
                "config.toml:2: keys.approve: j would be both approve and down;",
            ),
            (
                "[keys]\napprove = \"Hyper-x\"",
                "config.toml:2: keys.approve: Hyper-x is not a key;",
            ),
            (
                "[commands]\nview = { key = \"a\", run = [\"gh\"] }",
                "config.toml:2: commands.view: a would be both approve and view;",
            ),
        ] {
            let error = keymap(text).err().unwrap();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
