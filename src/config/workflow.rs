//! The steps of a GitHub Actions workflow, with their inputs as a scheduled run would have them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use crate::text::regex;

pub const WORKFLOWS_FOLDER: &str = ".github/workflows";
/// A chain of variables that is deeper than this is taken for a loop.
const DEEPEST_VARIABLE: usize = 8;

#[derive(Deserialize)]
struct Workflow {
    #[serde(default)]
    on: Value,
    #[serde(default)]
    env: Value,
    jobs: BTreeMap<String, Job>,
}

#[derive(Deserialize)]
struct Job {
    #[serde(default, rename = "if")]
    condition: Value,
    #[serde(default)]
    env: Value,
    steps: Option<Vec<WrittenStep>>,
}

#[derive(Deserialize)]
struct WrittenStep {
    uses: Option<Spanned<String>>,
    #[serde(default, rename = "if")]
    condition: Value,
    #[serde(default)]
    env: Value,
    with: Option<BTreeMap<String, Spanned<Value>>>,
}

/// One use of an action.
pub struct ActionStep {
    /// Where the step is, as `file:line`.
    pub place: String,
    /// The step's `if`, or its job's, is plainly false or names another repository.
    pub is_switched_off: bool,
    /// The step's inputs, by lower-case name.
    pub inputs: BTreeMap<String, Input>,
}

pub struct Input {
    /// Where the input is, as `file:line`.
    pub place: String,
    /// The input's value. If it depends on what only GitHub knows, `Err` has the text as written.
    pub value: Result<String, String>,
}

/// The steps that use an action, such as `actions/stale`.
pub fn steps_using(
    action: &str,
    path: &str,
    text: &str,
    repo: &str,
) -> Result<Vec<ActionStep>, String> {
    let workflow: Workflow = super::yaml::read(path, text, 0)?;
    let mut found = Vec::new();
    for job in workflow.jobs.values() {
        for step in job.steps.iter().flatten() {
            let is_it = |uses: &&Spanned<String>| {
                uses.value
                    .trim()
                    .split('@')
                    .next()
                    .is_some_and(|name| name.eq_ignore_ascii_case(action))
            };
            let Some(uses) = step.uses.as_ref().filter(is_it) else {
                continue;
            };
            let context = ExpressionScope {
                triggers: &workflow.on,
                variables: &[&step.env, &job.env, &workflow.env],
            };
            let input = |(name, written): (&String, &Spanned<Value>)| {
                let text = as_text(&written.value);
                let value = context
                    .expand(&text, DEEPEST_VARIABLE)
                    .map(|value| value.trim().to_owned())
                    .ok_or(text);
                (
                    name.to_lowercase(),
                    Input {
                        place: format!("{path}:{}", written.referenced.line()),
                        value,
                    },
                )
            };
            let is_false = |condition: &Value| {
                context.expand(&as_text(condition), 1).as_deref() == Some("false")
            };
            found.push(ActionStep {
                place: format!("{path}:{}", uses.referenced.line()),
                is_switched_off: [&job.condition, &step.condition]
                    .into_iter()
                    .any(|condition| is_false(condition) || is_for_another(condition, repo)),
                inputs: step.with.iter().flatten().map(input).collect(),
            });
        }
    }
    Ok(found)
}

/// Whether the condition limits the step to another repository. A workflow keeps out of forks with
/// `if: github.repository == 'upstream/name'`.
fn is_for_another(condition: &Value, repo: &str) -> bool {
    let condition = as_text(condition);
    let named = regex!(r"github\.repository(_owner)?\s*==\s*'([^']*)'").captures(&condition);
    let Some(named) = named else { return false };
    let own = if named.get(1).is_some() {
        repo.split('/').next().unwrap_or(repo)
    } else {
        repo
    };
    !condition.contains("||") && !own.eq_ignore_ascii_case(&named[2])
}

/// Converts a value to text, as every input reaches an action. GitHub refuses a list, but it can
/// mean only its entries, so they are joined with commas.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(entries) => entries.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn entry<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    map.as_object()?
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

/// The values from which expressions can be worked out. Secrets, `vars`, a matrix and earlier steps
/// are not known.
struct ExpressionScope<'a> {
    triggers: &'a Value,
    /// The `env` maps, nearest first.
    variables: &'a [&'a Value],
}

impl ExpressionScope<'_> {
    fn expand(&self, text: &str, depth: usize) -> Option<String> {
        let mut expanded = String::new();
        let mut done = 0;
        for found in regex!(r"(?s)\$\{\{(.*?)\}\}").captures_iter(text) {
            let whole = found.get(0)?;
            expanded += &text[done..whole.start()];
            expanded += &self.evaluate(&found[1], depth.checked_sub(1)?)?;
            done = whole.end();
        }
        Some(expanded + &text[done..]).filter(|text| !text.contains("${{"))
    }

    /// Evaluates literals, variables and inputs joined by `||`. Any other expression gives `None`.
    fn evaluate(&self, expression: &str, depth: usize) -> Option<String> {
        let operand = r"'(?:[^']|'')*'|[\w.-]+";
        static CHAIN: std::sync::OnceLock<[regex::Regex; 2]> = std::sync::OnceLock::new();
        let [whole, each] = CHAIN.get_or_init(|| {
            [
                format!(r"^\s*(?:{operand})(?:\s*\|\|\s*(?:{operand}))*\s*$"),
                operand.to_owned(),
            ]
            .map(|pattern| regex::Regex::new(&pattern).expect("the pattern is valid"))
        });
        // `fromJSON` and brackets are dropped, as around a number or a boolean they change only the
        // type.
        let plain = regex!(r"(?i)('(?:[^']|'')*')|\bfromJSON\(|[()]").replace_all(expression, "$1");
        if !whole.is_match(&plain)
            || regex!(r"\w\(").is_match(&expression.to_lowercase().replace("fromjson(", ""))
        {
            return None;
        }
        let mut last = String::new();
        let mut default_of_input = None;
        for operand in each.find_iter(&plain).map(|found| found.as_str()) {
            let lower = operand.to_lowercase();
            let input = lower
                .strip_prefix("inputs.")
                .or(lower.strip_prefix("github.event.inputs."));
            let (value, is_falsy) = if let Some(quoted) = operand.strip_prefix('\'') {
                (quoted[..quoted.len() - 1].replace("''", "'"), false)
            } else if let Some(name) = lower.strip_prefix("env.") {
                (self.variable(name, depth)?, false)
            } else if let Some(name) = input {
                let default = self.default_of(name)?;
                // A scheduled run has no inputs, so it gets what follows the `||`.
                if self.has_trigger("schedule") {
                    default_of_input = default_of_input.or(Some(default));
                    continue;
                }
                let is_falsy = default == "false";
                (default, is_falsy)
            } else if lower == "null" {
                continue;
            } else if lower == "true" || lower == "false" || operand.parse::<f64>().is_ok() {
                (lower.clone(), lower == "false" || lower == "0")
            } else {
                return None;
            };
            if !value.is_empty() && !is_falsy {
                return Some(value);
            }
            last = value;
        }
        Some(if last.is_empty() {
            default_of_input.unwrap_or_default()
        } else {
            last
        })
    }

    /// Returns a variable's value, or `None` if the file does not set it, since an earlier step
    /// may.
    fn variable(&self, name: &str, depth: usize) -> Option<String> {
        let level = self
            .variables
            .iter()
            .position(|map| entry(map, name).is_some())?;
        let outer = ExpressionScope {
            variables: &self.variables[level + 1..],
            ..*self
        };
        outer.expand(&as_text(entry(self.variables[level], name)?), depth)
    }

    fn has_trigger(&self, name: &str) -> bool {
        entry(self.triggers, name).is_some()
    }

    /// Returns an input's default. It is `None` if the workflow has no schedule and can be called
    /// by another, which may pass anything.
    fn default_of(&self, input: &str) -> Option<String> {
        if self.has_trigger("workflow_call") && !self.has_trigger("schedule") {
            return None;
        }
        let declared = |trigger: &str| {
            entry(entry(self.triggers, trigger)?.get("inputs")?, input)?.get("default")
        };
        Some(
            declared("workflow_dispatch")
                .or_else(|| declared("workflow_call"))
                .map(as_text)
                .unwrap_or_default(),
        )
    }
}
