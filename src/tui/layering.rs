//! The order of the console's modules. Each imports only from those after it.

use std::path::Path;

use crate::text::regex;

const MODULES: &[&str] = &[
    "driver",
    "terminal",
    "paste",
    "app",
    "screens",
    "screen",
    "effects",
    "foreground",
    "first_read",
    "offers",
    "sitting",
    "row_filter",
    "filter",
    "board",
    "widgets",
    "keymap",
    "panes",
    "commands",
    "look",
];

const SCREENS: &[&str] = &[
    "queue",
    "history",
    "review",
    "compare",
    "preview",
    "checklist",
    "consent",
    "picker",
    "commits",
    "compose",
    "defer",
    "editor",
    "document",
    "help",
    "dialogs",
];

const TESTS: &[&str] = &["layering", "snapshots", "tests"];

/// Returns the modules of `folder` that the source names, by a path that starts with `crate` or
/// `super`. `depth` is how many `super`s lead from the file to `folder`.
fn imports(source: &str, folder: &str, depth: usize) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod ").next().unwrap_or(source);
    let absolute = format!("crate::{}::", folder.replace('/', "::"));
    let relative = "super::".repeat(depth);
    let mut names = Vec::new();
    for path in regex!(r"\b(?:crate|super)(?:::\w+)*::(?:\w+|\{[^;]*)").find_iter(code) {
        let path = path.as_str();
        let Some(rest) = path
            .strip_prefix(&absolute)
            .or(path.strip_prefix(&relative))
        else {
            continue;
        };
        let words = regex!(r"\w+").find_iter(rest);
        let wanted = if rest.starts_with('{') { usize::MAX } else { 1 };
        names.extend(words.take(wanted).map(|word| word.as_str().to_owned()));
    }
    names
}

fn assert_ordered(folder: &str, order: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(folder);
    for file in walkdir::WalkDir::new(&root) {
        let path = file.unwrap().into_path();
        let within = path.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<&str> = within.iter().map(|part| part.to_str().unwrap()).collect();
        if path.is_dir() || parts == ["mod"] || TESTS.contains(&parts[0]) {
            continue;
        }
        let own = order.iter().position(|name| *name == parts[0]);
        let own = own.unwrap_or_else(|| panic!("give {folder}/{} a place in the order", parts[0]));
        let depth = parts.iter().filter(|part| **part != "mod").count();
        for name in imports(&std::fs::read_to_string(&path).unwrap(), folder, depth) {
            assert!(
                !order[..own].contains(&name.as_str()),
                "{} imports {name}, which comes before it",
                path.display()
            );
        }
    }
}

#[test]
fn modules_import_only_from_those_after_them() {
    assert_ordered("tui", MODULES);
    assert_ordered("tui/screens", SCREENS);
}

#[test]
fn every_form_of_import_is_seen() {
    let source = "use super::super::app::App;\nuse super::{sibling};\n\
        use crate::tui::{board, look::Look};\n\
                  fn f() { crate::tui::terminal::copy(); crate::domain::panes() }";
    assert_eq!(
        imports(source, "tui", 2),
        ["app", "board", "look", "Look", "terminal"]
    );
}
