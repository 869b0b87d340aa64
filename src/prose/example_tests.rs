//! Snapshots all the cues of every example, so that every effect of a changed pattern shows.

use strum::IntoEnumIterator;

use super::*;

fn cues_of(body: &str) -> Vec<String> {
    let prose = Prose::of(body);
    let flags = [
        ("formula", prose.is_formula()),
        ("assent", prose.is_assent()),
        ("done", prose.says_done()),
        ("takes it on", prose.takes_it_on()),
        ("objects", prose.objects()),
        ("declines", prose.declines()),
        ("takes it back", prose.takes_it_back()),
        ("stop", prose.says_stop()),
        ("withdrawal", prose.withdrawal().is_some()),
        (
            "defect",
            prose.defect().or(prose.tagged(Severity::Defect)).is_some(),
        ),
        (
            "asks the author",
            prose.request_to_author("priya").is_some(),
        ),
        ("asks the reporter", prose.request_to_reporter().is_some()),
        (
            "claims to fix",
            prose
                .claims_to_fix()
                .iter()
                .any(|it| it.number("a/b").is_some()),
        ),
        ("is fixed", !prose.claims_of_being_fixed().is_empty()),
        (
            "is a duplicate",
            !prose.claims_of_being_a_duplicate().is_empty(),
        ),
        ("waits", !prose.waits().is_empty()),
    ];
    let mut cues = Vec::from_iter(flags.iter().filter(|it| it.1).map(|it| it.0.to_owned()));
    cues.extend(
        prose
            .vote()
            .map(|it| format!("{:?} {}", it.kind, it.sha.unwrap_or_default())),
    );
    cues.extend(prose.hold_command().map(|it| format!("command {it:?}")));
    cues.extend(
        prose
            .sentences()
            .filter_map(Ask::of)
            .map(|it| format!("request {it:?}")),
    );
    cues.extend(
        prose
            .sentences()
            .filter_map(Promise::of)
            .map(|it| format!("promise {it:?}")),
    );
    cues.extend(
        Topic::iter()
            .filter(|it| prose.touches_on(*it))
            .map(|it| format!("on {it:?}")),
    );
    cues
}

#[test]
fn the_cues_of_every_example() {
    let with_cues = |line: &str| {
        if line.is_empty() || line.starts_with("# ") {
            return line.to_owned();
        }
        let cues = cues_of(&line.replace("\\n", "\n").replace("\\r", "\r"));
        format!("{line}  =>  {}", cues.join(", "))
            .trim_end()
            .to_owned()
    };
    let lines = include_str!("examples.txt").lines().skip(2);
    insta::assert_snapshot!(Vec::from_iter(lines.map(with_cues)).join("\n"));
}

#[test]
fn words_between_folded_sections_count_and_those_inside_them_do_not() {
    let nested = "<details>a <details>b</details> Do not merge.</details>";
    assert!(!Prose::of(nested).says_stop());
    assert!(Prose::of(&format!("{nested} Do not merge. {nested}")).says_stop());
    assert!(Prose::of("</details><details> Do not merge.").says_stop());
}
