//! What kind of file a changed path is.

use crate::domain::review::ChangedFile;
use crate::text::regex;

pub fn is_test(path: &str) -> bool {
    regex!(concat!(
        r"(?i)(^|/)(tests?|__tests__|spec|testdata|testing|fixtures?|benches|e2e)/",
        r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](tests?|spec)\.\w+$",
        r"|(?-i:[a-z]Tests?\.\w+$)",
    ))
    .is_match(path)
}

pub fn is_code(path: &str) -> bool {
    regex!(concat!(
        r"\.(rs|py|[mc]?[jt]sx?|vue|svelte|go|java|kt|scala|rb|php|cs|swift|c|h|cc|cpp",
        r"|hpp|sh|bash|exs?|dart|html?)$",
    ))
    .is_match(path)
}

/// Whether the file is generated, vendored or a lock file.
pub fn is_machine_made(file: &ChangedFile) -> bool {
    let by_name = regex!(concat!(
        r"(?i)(^|/)(vendor(ed)?|third[_-]party|node_modules|dist|generated)/",
        r"|\.(lock|snap|min\.js|min\.css|map|pb\.go)$",
        r"|(-lock\.(json|yaml)|go\.sum|_pb2\.py|[._]generated\.\w+)$",
    ));
    let mut top = file.lines().take(8).filter(|line| line.new <= 6);
    by_name.is_match(&file.path)
        || top.any(|line| regex!(r"@generated|(?i)generated .*do not edit").is_match(line.text))
}

/// Returns the first word in the file's path or patch that points to an area where mistakes are
/// costly, such as security or concurrency.
pub fn sensitive_area(file: &ChangedFile) -> Option<String> {
    let words = regex!(
        r"(?ix)\b( concurren\w* | races? | mutex | lock(s|ing|ed)? | deadlock\w* | security
        | auth[nz]? | authenticat\w* | authori[sz]\w* | crypto\w* | migration\w*
        | password | sql | select\ [[:graph:]]{1,60}\ from | innerhtml | html | exec\w{0,4}
        | subprocess | popen | spawn | eval )\b"
    );
    [
        file.path.as_str(),
        file.patch.as_deref().unwrap_or_default(),
    ]
    .into_iter()
    .find_map(|text| Some(words.find(text)?.as_str().to_lowercase()))
}
