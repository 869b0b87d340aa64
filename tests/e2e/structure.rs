//! The shape of the source that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// A module imports only from the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["tui", "sandbox"],
    &["report"],
    &["engine"],
    &["auto"],
    &["scan", "plan", "reader"],
    &["conventions"],
    &["status", "review", "learn"],
    &["github", "git", "llm", "disk", "notify", "run_log"],
    &["store", "log"],
    &["config", "trash", "http", "signals"],
    &["platform", "clock"],
    &["domain"],
    &["prose"],
    &["text"],
];
/// These import only each other, so they cannot reach the network, the disk or git.
const PURE: &[&str] = &[
    "auto",
    "scan",
    "plan",
    "reader",
    "conventions",
    "status",
    "learn",
    "domain",
    "prose",
    "text",
];

struct SourceFile {
    /// From `src`.
    path: String,
    /// Without its tests.
    code: String,
}

impl SourceFile {
    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    fn imports(&self) -> BTreeSet<&str> {
        let paths = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
        let first_in_group = Regex::new(r"(\w+)(?:::(?:\w+::)*(?:\w+|\{[^}]*\}))?").unwrap();
        let mut modules = BTreeSet::new();
        for path in paths.captures_iter(&self.code) {
            modules.extend(path.get(1).map(|module| module.as_str()));
            for member in
                first_in_group.captures_iter(path.get(2).map_or("", |group| group.as_str()))
            {
                modules.insert(member.get(1).unwrap().as_str());
            }
        }
        modules.remove(self.module());
        modules
    }
}

fn sources() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let is_only_for_tests =
        Regex::new(r"(^|/)(\w*tests|proof|testing|fuzz|linearity)[/.]|^(lib|main|build)\.rs$")
            .unwrap();
    let mut files = Vec::new();
    for found in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = found
            .path()
            .strip_prefix(&root)
            .unwrap()
            .display()
            .to_string();
        if path.ends_with(".rs") && !is_only_for_tests.is_match(&path) {
            let text = std::fs::read_to_string(found.path()).unwrap();
            let code = text.split("\nmod tests {").next().unwrap().to_owned();
            files.push(SourceFile { path, code });
        }
    }
    assert!(files.len() > 100);
    files
}

fn layer_of(module: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.unwrap_or_else(|| panic!("give {module} a layer here and in docs/architecture.md"))
}

#[test]
fn imports_point_down() {
    let mut wrong = Vec::new();
    for file in sources() {
        for imported in file.imports() {
            let is_below = layer_of(imported) > layer_of(file.module());
            let stays_pure = !PURE.contains(&file.module()) || PURE.contains(&imported);
            if !is_below || !stays_pure {
                wrong.push(format!("{} imports {imported}", file.path));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_architecture_page_has_the_same_layers() {
    let page = include_str!("../../docs/architecture.md");
    let mut rest = page;
    for layer in LAYERS {
        let row = format!("\n| `{}` |", layer.join("`, `"));
        rest = rest
            .split_once(&row)
            .unwrap_or_else(|| panic!("no row {row} in its place"))
            .1;
    }
}

#[track_caller]
fn assert_nowhere(pattern: &str, applies: impl Fn(&SourceFile) -> bool) {
    let pattern = Regex::new(pattern).unwrap();
    let mut found = Vec::new();
    for file in sources().iter().filter(|file| applies(file)) {
        found.extend(
            pattern
                .find(&file.code)
                .map(|it| format!("{}: {}", file.path, it.as_str())),
        );
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn fronts_do_not_touch_the_store() {
    assert_nowhere(r"\bstore::|\.store\b[^(]", |file| {
        ["cli", "tui", "report"].contains(&file.module())
    });
}

#[test]
fn nothing_is_imported_or_exported_by_a_glob() {
    assert_nowhere(r"\bdomain::(\w+::)?\*|pub use \w+::\*", |file| {
        file.module() != "platform"
    });
}

#[test]
fn only_prose_and_routing_match_conversation() {
    // These read formats and names: files, markers, diffs, logs, addresses, labels and what the
    // operator types.
    let readers_of_formats = Regex::new(
        r"(?x) ^( text | config | git | github | sandbox | cli | review | domain | learn
        | auto/(digest|funnel) | notify
            | conventions/(records | registry | claims | patterns | documents | health | mod
            | backlog/(built|flags))
            | engine/(load/rules | run/branch) | tui/(keymap | layering | filter | driver/drafts
            | widgets/markdown) )",
    )
    .unwrap();
    assert_nowhere(r"regex!\(|Pattern::new\(r", |file| {
        file.module() != "prose"
            && !file.path.starts_with("conventions/routing/")
            && !readers_of_formats.is_match(&file.path)
    });
}

#[test]
fn bytes_become_text_in_one_file() {
    assert_nowhere(r"from_utf8_lossy|encoding_rs", |file| {
        file.path != "text/encoding.rs"
    });
}

#[test]
fn hidden_markers_are_spelled_in_one_file() {
    // The second knows only how markers begin, to break them in quoted text.
    let may_spell = ["domain/markers.rs", "text/defuse.rs"];
    assert_nowhere(r"<!--(\\s\*| )\w", |file| {
        !may_spell.contains(&file.path.as_str()) && file.module() != "sandbox"
    });
}

/// The sandbox mirrors GitHub, so it has its own `Ticket`, `Comment` and so on.
#[test]
fn a_type_s_name_has_one_meaning() {
    let definition =
        Regex::new(r"(?m)^(?:pub(?:\([\w ]+\))? )?(?:struct|enum|type|trait) (\w+)").unwrap();
    let mut places = BTreeMap::<String, Vec<String>>::new();
    for file in sources().iter().filter(|file| file.module() != "sandbox") {
        for found in definition.captures_iter(&file.code) {
            places
                .entry(found[1].to_owned())
                .or_default()
                .push(file.path.clone());
        }
    }
    places.retain(|name, files| files.len() > 1 && name != "Result");
    assert!(places.is_empty(), "{places:#?}");
}

#[test]
fn the_changelog_begins_with_the_crate_s_version() {
    let first = include_str!("../../CHANGELOG.md")
        .lines()
        .find(|it| it.starts_with("## "));
    assert_eq!(first, Some(concat!("## ", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn every_link_in_the_manual_leads_to_a_page_and_a_heading() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let in_folder = |folder| {
        std::fs::read_dir(root.join(folder))
            .unwrap()
            .map(|it| it.unwrap().path())
    };
    let pages = ["", "docs", "docs/reference"]
        .into_iter()
        .flat_map(in_folder);
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |line: &str| {
        let words = line
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    };
    let mut broken = Vec::new();
    for page in pages.filter(|it| it.extension().is_some_and(|it| it == "md")) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            let has_heading = |text: String| {
                let mut headings = text.lines().filter(|it| it.starts_with('#'));
                found
                    .get(2)
                    .is_none_or(|wanted| headings.any(|it| anchor(it) == wanted.as_str()))
            };
            if !std::fs::read_to_string(target).is_ok_and(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
