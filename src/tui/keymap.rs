//! The key bindings in effect: the table of commands, with the user's keys and the user's own
//! commands.

use std::collections::HashMap;

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::IntoEnumIterator;

use super::commands::{BINDINGS, KeyCommand, KeyContext};
use super::panes;
use crate::config::Config;
use crate::domain::item::Pane;
use crate::domain::settings::UserCommand;
use crate::domain::usage;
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

pub struct KeyBinding {
    context: KeyContext,
    pub name: String,
    pub keys: Vec<String>,
    pub command: KeyCommand,
    pub help: String,
    pub hint: Option<&'static str>,
}

impl KeyBinding {
    /// Returns the first key and the footer label, or `None` if the binding lacks either.
    pub fn footer_hint(&self) -> Option<(&str, &str)> {
        Some((self.keys.first()?, self.hint?))
    }

    fn for_pane(pane: Pane) -> Self {
        let spec = panes::spec(pane);
        Self {
            context: KeyContext::Queue,
            name: spec.name.to_owned(),
            keys: vec![spec.key.to_owned()],
            command: KeyCommand::ShowPane(pane),
            help: spec.name.to_owned(),
            hint: None,
        }
    }
}

/// Returns the table of commands, with a command for each pane inserted after `previous_pane`.
fn default_bindings() -> Vec<KeyBinding> {
    let mut all = Vec::new();
    for binding in BINDINGS {
        all.push(KeyBinding {
            context: binding.context,
            name: binding.name.to_owned(),
            keys: binding.keys.iter().map(ToString::to_string).collect(),
            command: binding.command,
            help: binding.help.to_owned(),
            hint: binding.hint,
        });
        if binding.command == KeyCommand::TurnPane(-1) {
            all.extend(Pane::iter().map(KeyBinding::for_pane));
        }
    }
    all
}

pub struct Keymap {
    all: Vec<KeyBinding>,
    pub user_commands: Vec<UserCommand>,
}

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::F(number) => format!("F{number}"),
        other => format!("{other:?}"),
    };
    with_modifiers(
        key.modifiers.contains(KeyModifiers::CONTROL),
        key.modifiers.contains(KeyModifiers::ALT),
        &name,
    )
}

fn with_modifiers(has_control: bool, has_alt: bool, key: &str) -> String {
    let control = if has_control { "Ctrl-" } else { "" };
    let alt = if has_alt { "Alt-" } else { "" };
    format!("{control}{alt}{key}")
}

/// Converts a key written like `ctrl+a` or `C-a` to the form that [`key_name`] returns. Returns
/// `None` if the text is not a key.
fn canonical(written: &str) -> Option<String> {
    let written = if written == " " {
        "Space"
    } else {
        written.trim()
    };
    let parts = regex!(r"(?i)^((?:ctrl|c)[-+])?((?:alt|m)[-+])?(.+)$").captures(written)?;
    let has_control = parts.get(1).is_some();
    let key = &parts[3];
    let key = match NAMED.iter().find(|name| name.eq_ignore_ascii_case(key)) {
        Some(name) => (*name).to_owned(),
        None if regex!(r"^[fF]([1-9]|1[0-2])$").is_match(key) => key.to_uppercase(),
        None if key.chars().count() > 1 => return None,
        None if has_control => key.to_lowercase(),
        None => key.to_owned(),
    };
    Some(with_modifiers(has_control, parts.get(2).is_some(), &key))
}

fn read_keys(written: &[String], place: &str) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for key in written {
        let Some(key) = canonical(key) else {
            return Err(usage!(
                "{place}: {key} is not a key; write it like x, Ctrl-x, Alt-x, F5 or Enter"
            ));
        };
        keys.push(key);
    }
    Ok(keys)
}

/// Returns a setting's name for an error message, preceded by its origin, such as a file and line.
fn place_of(setting: String, config: &Config) -> String {
    match config.origin(&setting) {
        Some(origin) => format!("{origin}: {setting}"),
        None => setting,
    }
}

impl Keymap {
    pub fn new(config: &Config) -> Result<Self> {
        let settings = config.settings();
        let mut keymap = Self {
            all: default_bindings(),
            user_commands: Vec::new(),
        };
        // This records where each command was set, so that a clash can point at the setting that
        // causes it.
        let mut places = Vec::new();
        for (written, keys) in &settings.keys {
            let name = written.to_lowercase().replace('-', "_");
            let place = place_of(format!("keys.{written}"), config);
            keymap.rebind(&name, keys.as_slice(), &place)?;
            places.push((name, place));
        }
        let rebound = Vec::from_iter(places.iter().map(|(name, _)| name.clone()));
        for (name, command) in settings.commands {
            let place = place_of(format!("commands.{name}"), config);
            keymap.add_user_command(&name, command, &place)?;
            places.push((name, place));
        }
        keymap.unbind_taken_defaults(&rebound);
        if let Some((key, names)) = KeyContext::iter().find_map(|context| keymap.clash(context)) {
            let place = places
                .iter()
                .find(|(name, _)| names.contains(&name))
                .map_or("the keys", |(_, place)| place);
            let [first, second] = names;
            return Err(usage!(
                "{place}: {key} would be both {first} and {second}; give one of them another key, \
                 or [] for none"
            ));
        }
        Ok(keymap)
    }

    /// Removes each key that the user has bound from the commands that had it by default.
    fn unbind_taken_defaults(&mut self, rebound: &[String]) {
        let is_users = |binding: &KeyBinding| {
            matches!(binding.command, KeyCommand::User(_)) || rebound.contains(&binding.name)
        };
        let taken: Vec<(KeyContext, String)> = self
            .all
            .iter()
            .filter(|it| is_users(it))
            .flat_map(|it| it.keys.iter().map(|key| (it.context, key.clone())))
            .collect();
        for binding in self.all.iter_mut().filter(|it| !is_users(it)) {
            let own = binding.context;
            let overlaps = |other: &KeyContext| {
                own == *other || [own, *other].contains(&KeyContext::Everywhere)
            };
            binding.keys.retain(|key| {
                !taken
                    .iter()
                    .any(|(context, theirs)| theirs == key && overlaps(context))
            });
        }
    }

    fn rebind(&mut self, name: &str, keys: &[String], place: &str) -> Result<()> {
        if self.all.iter().all(|binding| binding.name != name) {
            let names = self.all.iter().map(|binding| binding.name.as_str());
            let hint = match nearest(name, names) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "the manual's Keys page lists them".to_owned(),
            };
            return Err(usage!("{place}: there is no such command; {hint}"));
        }
        let keys = read_keys(keys, place)?;
        for binding in self.all.iter_mut().filter(|binding| binding.name == name) {
            binding.keys.clone_from(&keys);
        }
        Ok(())
    }

    fn add_user_command(&mut self, name: &str, command: UserCommand, place: &str) -> Result<()> {
        if command.run.is_empty() {
            return Err(usage!(
                "{place}: run is empty; give a program and its arguments"
            ));
        }
        self.all.push(KeyBinding {
            context: KeyContext::Queue,
            name: name.to_owned(),
            keys: read_keys(command.key.as_slice(), place)?,
            command: KeyCommand::User(self.user_commands.len()),
            help: format!("run {}", command.run.join(" ")),
            hint: None,
        });
        self.user_commands.push(command);
        Ok(())
    }

    /// Returns a key that is bound to two commands in this context, with the names of both.
    fn clash(&self, context: KeyContext) -> Option<(&String, [&String; 2])> {
        let mut seen = HashMap::new();
        for binding in self.available(context) {
            for key in &binding.keys {
                if let Some(other) = seen.insert(key, binding)
                    && other.command != binding.command
                {
                    return Some((key, [&other.name, &binding.name]));
                }
            }
        }
        None
    }

    pub fn footer(&self, context: KeyContext) -> Vec<(&str, &str)> {
        self.available(context)
            .filter_map(KeyBinding::footer_hint)
            .collect()
    }

    pub fn available(&self, context: KeyContext) -> impl Iterator<Item = &KeyBinding> {
        self.all.iter().filter(move |binding| {
            binding.context == context || binding.context == KeyContext::Everywhere
        })
    }

    pub fn lookup(&self, context: KeyContext, key: KeyEvent) -> Option<KeyCommand> {
        let name = key_name(key);
        self.available(context)
            .find(|binding| binding.keys.contains(&name))
            .map(|binding| binding.command)
    }

    /// Returns the text with each `{name}` of a command replaced by its key.
    pub fn fill_in_keys(&self, text: &str) -> String {
        let key = |found: &regex::Captures| {
            self.key_of(&found[1])
                .unwrap_or_else(|| found[0].to_owned())
        };
        regex!(r"\{([a-z_]+)\}").replace_all(text, key).into_owned()
    }

    /// Returns a command's first key. For a command without one it returns `:name`, which runs it
    /// from the palette.
    fn key_of(&self, name: &str) -> Option<String> {
        let binding = self.all.iter().find(|binding| binding.name == name)?;
        match binding.keys.first() {
            Some(key) => Some(key.clone()),
            None => Some(format!(":{name}")),
        }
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
    fn the_manual_lists_every_key() {
        let mut sections = Vec::new();
        for context in KeyContext::iter() {
            let mut section = format!("## {context}\n\n");
            for binding in default_bindings()
                .iter()
                .filter(|binding| binding.context == context)
            {
                let keys: Vec<String> = binding.keys.iter().map(|key| format!("`{key}`")).collect();
                let keys = if keys.is_empty() {
                    "No key".to_owned()
                } else {
                    keys.join(" ")
                };
                section += &format!("- {keys}: {} (`{}`)\n", binding.help, binding.name);
            }
            sections.push(section);
        }
        crate::testing::assert_generated(
            "docs/reference/keys.md",
            "## Everywhere",
            &sections.join("\n"),
        );
    }

    #[test]
    fn a_users_key_wins_and_a_stored_former_name_is_read() {
        let own = "[keys]\nreviews = '9'\napprove = 'Enter'\nfocus = 'Tab'\n[commands.check_out]\n\
            key = 'C'\nrun = ['gh']";
        let keymap = keymap(own).unwrap();
        let command = |key: &str| {
            let mut all = keymap.available(KeyContext::Queue);
            all.find(|it| it.keys.iter().any(|own| own == key))
                .unwrap()
                .command
        };
        assert_eq!(
            ["9", "Enter", "C"].map(command),
            [
                KeyCommand::ShowPane(Pane::Pulls),
                KeyCommand::Approve,
                KeyCommand::User(0)
            ]
        );
    }

    #[test]
    fn changes_are_merged_over_the_defaults() {
        let keymap =
            keymap("[keys]\napprove = [\"ctrl+Y\", \"f2\"]\nSkip = \"a\"\nsnooze = []").unwrap();
        let of = |key: KeyEvent| keymap.lookup(KeyContext::Queue, key);
        assert_eq!(
            of(KeyEvent::new(KeyCode::Char('y'), KeyModifiers::CONTROL)),
            Some(KeyCommand::Approve)
        );
        assert_eq!(
            ['a', 's', 'w'].map(|key| of(KeyCode::Char(key).into())),
            [Some(KeyCommand::Skip), None, Some(KeyCommand::Preview)]
        );
        assert_eq!(
            keymap.fill_in_keys("{approve} or {snooze}"),
            "Ctrl-y or :snooze"
        );
    }

    #[test]
    fn a_broken_map_is_reported_with_its_line() {
        for (text, expected) in [
            (
                "[keys]\naprove = \"x\"",
                "config.toml:2: keys.aprove: there is no such command; did you mean approve?",
            ),
            (
                "[keys]\napprove = \"j\"\ndown = \"j\"",
                "config.toml:2: keys.approve: j would be both approve and down;",
            ),
            (
                "[keys]\napprove = \"Hyper-x\"",
                "config.toml:2: keys.approve: Hyper-x is not a key;",
            ),
            (
                "[commands]\nview = { key = \"a\", run = [\"gh\"] }\n[keys]\napprove = \"a\"",
                "config.toml:4: keys.approve: a would be both approve and view;",
            ),
        ] {
            let error = keymap(text).err().unwrap();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
