//! SARIF 2.1.0 results as annotations. Section numbers are those of the OASIS standard.

mod format;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use crate::domain::review::{Annotation, AnnotationPlace, AnnotationRule};
use crate::domain::usage;
use crate::text::{RawObject, count, decode_as_is, fit, redacted, regex};
use format::{
    Artifact, Component, Log, Number, Override, PhysicalLocation, Properties, RuleReference,
    SarifLocation, SarifMessage, SarifResult, SarifRule, SarifRun, Suppression, whole,
};

pub const MAX_BYTES: u64 = 128 << 20;
const LONGEST_MESSAGE: usize = 400;
/// A chain of `uriBaseId`s longer than this is taken to be a loop.
const DEEPEST_BASE: usize = 16;

/// The results read from one or more SARIF files.
#[derive(Default)]
pub struct Sarif {
    pub annotations: Vec<Annotation>,
    /// How many results name no file and line.
    pub unplaced: usize,
    /// What could not be read, by file and line.
    pub problems: Vec<String>,
}

impl Sarif {
    pub fn add_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let text = decode_as_is(bytes).map_err(|cause| usage!("{name}: {cause}"))?;
        let log: Log = serde_json::from_str(&text).map_err(|error| {
            usage!("{name} is not SARIF: {error}; have the tool write SARIF 2.1.0")
        })?;
        let is_known_version = log.version.is_none_or(|version| version.starts_with("2.1"));
        let (Some(runs), true) = (log.runs, is_known_version) else {
            return Err(usage!(
                "{name} is not SARIF 2.1.0, with a list of \"runs\"; have the tool write that \
                 version"
            ));
        };
        for raw in runs {
            let place = |object: RawObject| format!("{name}:{}", object.line_in(&text));
            let run: SarifRun = raw
                .read()
                .map_err(|why| usage!("{}: this is no SARIF 2.1.0 run: {why}", place(raw)))?;
            let has_failed = run
                .invocations
                .iter()
                .flatten()
                .any(|it| it.execution_successful == Some(false));
            if has_failed || run.results.is_none() {
                self.problems.push(format!(
                    "{}: the tool did not finish, so results may be missing",
                    place(raw)
                ));
            }
            let mut reader = RunReader::new(&run);
            let mut first_failure = None;
            let mut failures = 0;
            for &result in run.results.iter().flatten() {
                if let Err(why) = reader.add(result, self) {
                    first_failure.get_or_insert((result, why));
                    failures += 1;
                }
            }
            if let Some((first, why)) = first_failure {
                let results = count(failures, "result");
                self.problems.push(format!(
                    "{}: {why} ({results} could not be read)",
                    place(first)
                ));
            }
        }
        Ok(())
    }
}

struct RunReader<'a> {
    run: &'a SarifRun<'a>,
    rules_by_id: HashMap<&'a str, (&'a Component, &'a SarifRule)>,
    /// The rules by id. Annotations share them, since a large file has many results for each rule.
    shared_rules: HashMap<String, Arc<AnnotationRule>>,
}

impl<'a> RunReader<'a> {
    fn new(run: &'a SarifRun<'a>) -> Self {
        let mut rules_by_id = HashMap::new();
        for component in run
            .tool
            .extensions
            .iter()
            .flatten()
            .chain([&run.tool.driver])
        {
            for rule in component.rules.iter().flatten() {
                rules_by_id.extend(rule.id.as_deref().map(|id| (id, (component, rule))));
            }
        }
        Self {
            run,
            rules_by_id,
            shared_rules: HashMap::new(),
        }
    }

    fn add(&mut self, raw: RawObject, sarif: &mut Sarif) -> Result<(), String> {
        let result: SarifResult = raw.read()?;
        let is_accepted = |it: &Suppression| {
            it.status
                .as_deref()
                .is_none_or(|status| status == "accepted")
        };
        if result.suppressions.iter().flatten().any(is_accepted)
            || result
                .kind
                .as_deref()
                .is_some_and(|kind| !kind.eq_ignore_ascii_case("fail"))
            || result.baseline_state.as_deref() == Some("absent")
        {
            return Ok(());
        }
        let mut places = Vec::new();
        for location in result.locations.iter().flatten() {
            places.extend(self.place(location.read()?));
        }
        if places.is_empty() {
            sarif.unplaced += 1;
            return Ok(());
        }

        let reference = result.rule.as_ref();
        let written_id = result
            .rule_id
            .as_deref()
            .or(reference.and_then(|rule| rule.id.as_deref()));
        let (component, rule) = self
            .rule(written_id, result.rule_index.as_ref(), reference)
            .unzip();
        let id = written_id
            .or(rule.and_then(|rule| rule.id.as_deref()))
            .unwrap_or_default();
        let of_rule = rule.and_then(|rule| rule.properties.as_ref());
        let severity = |properties: &Properties| properties.security_severity.as_ref()?.value();
        let message = message(
            result.message.as_ref(),
            component.unwrap_or(&self.run.tool.driver),
            rule,
        );
        let level = result
            .level
            .as_deref()
            .or_else(|| self.configured_level(rule?))
            .unwrap_or("warning")
            .parse()
            .unwrap_or_default();
        let shared = self.shared_rules.entry(id.to_owned()).or_insert_with(|| {
            Arc::new(AnnotationRule {
                tool: fit(self.run.tool.driver.name.as_deref().unwrap_or_default(), 80),
                id: id.to_owned(),
                tags: of_rule
                    .and_then(|properties| properties.tags.clone())
                    .unwrap_or_default(),
            })
        });
        places.shrink_to_fit();
        sarif.annotations.push(Annotation {
            rule: shared.clone(),
            level,
            security_severity: result
                .properties
                .iter()
                .chain(of_rule)
                .find_map(severity)
                .unwrap_or_default(),
            places,
            message: fit(&redacted(message.as_deref().unwrap_or(id)), LONGEST_MESSAGE),
        });
        Ok(())
    }

    /// Finds a result's rule by index, else by id, else by the id without its last part (3.27.5,
    /// 3.52).
    fn rule(
        &self,
        id: Option<&str>,
        index: Option<&Number>,
        reference: Option<&RuleReference>,
    ) -> Option<(&'a Component, &'a SarifRule)> {
        let by_index = || {
            let component = match reference.and_then(|rule| rule.tool_component.as_ref()) {
                Some(named) => self
                    .run
                    .tool
                    .extensions
                    .as_ref()?
                    .get(whole(named.index.as_ref())? as usize)?,
                None => &self.run.tool.driver,
            };
            let index = whole(index).or_else(|| whole(reference?.index.as_ref()))?;
            let rule = component.rules.as_ref()?.get(index as usize)?;
            let agrees = id
                .zip(rule.id.as_deref())
                .is_none_or(|(id, own)| id.starts_with(own));
            agrees.then_some((component, rule))
        };
        let by_id = |id: &str| self.rules_by_id.get(id).copied();
        by_index()
            .or_else(|| by_id(id?))
            .or_else(|| by_id(id?.rsplit_once('/')?.0))
    }

    /// Returns a rule's level: the invocation's override, or else the rule's default (3.27.10).
    fn configured_level(&self, rule: &'a SarifRule) -> Option<&'a str> {
        let overrides = self
            .run
            .invocations
            .iter()
            .flatten()
            .flat_map(|it| it.rule_configuration_overrides.iter().flatten());
        let is_for_rule = |it: &&Override| {
            let named = self.rule(it.descriptor.id.as_deref(), None, Some(&it.descriptor));
            named.is_some_and(|(_, named)| std::ptr::eq(named, rule))
        };
        let configurations = overrides.filter(is_for_rule).map(|it| &it.configuration);
        configurations
            .chain(&rule.default_configuration)
            .find_map(|configuration| configuration.level.as_deref())
    }

    fn place(&self, location: SarifLocation) -> Option<AnnotationPlace> {
        let PhysicalLocation {
            artifact_location,
            region,
        } = location.physical_location?;
        let region = region?;
        let first_line = whole(region.start_line.as_ref())?;
        let mut file = artifact_location?;
        if file.uri.is_none() {
            let artifact = self
                .run
                .artifacts
                .as_ref()?
                .get(whole(file.index.as_ref())? as usize)?;
            file = artifact.read::<Artifact>().ok()?.location?;
        }
        let written = as_path(file.uri.as_deref()?);
        let path = self.resolved(&written, file.uri_base_id.as_deref());
        Some(AnnotationPlace {
            // A base is the repository or lies within it, so the file's path in the repository is
            // at least as long as what follows the base.
            least_length: if path == written {
                self.length_below_a_base(&path)
            } else {
                written.len()
            },
            path,
            lines: (
                first_line,
                whole(region.end_line.as_ref()).unwrap_or(first_line),
            ),
        })
    }

    /// Returns the length of the part of an absolute path that follows the deepest base it lies in,
    /// or 0 if it lies in none.
    fn length_below_a_base(&self, path: &str) -> usize {
        let base_ids = self
            .run
            .original_uri_base_ids
            .iter()
            .flat_map(HashMap::keys);
        base_ids
            .filter_map(|id| {
                path.strip_prefix(&self.resolved("", Some(id)))?
                    .strip_prefix('/')
            })
            .map(str::len)
            .min()
            .unwrap_or_default()
    }

    /// Prefixes a path with its chain of bases (3.4.4). A base that the file does not define stands
    /// for the repository's root.
    fn resolved(&self, written: &str, base_id: Option<&str>) -> String {
        let mut path = written.to_owned();
        let mut base_id = base_id;
        for _ in 0..DEEPEST_BASE {
            let base = base_id.and_then(|id| self.run.original_uri_base_ids.as_ref()?.get(id));
            let Some(base) = base else { break };
            if path.starts_with('/') {
                break;
            }
            if let Some(uri) = base.uri.as_deref().filter(|uri| !uri.is_empty()) {
                path = format!("{}/{path}", as_path(uri).trim_end_matches('/'));
            }
            base_id = base.uri_base_id.as_deref();
        }
        path_clean::clean(path).to_string_lossy().replace('\\', "/")
    }
}

/// Decodes a URI into a path. An absolute one, with or without a drive, becomes a path that starts
/// with a slash.
fn as_path(uri: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(uri)
        .decode_utf8_lossy()
        .replace('\\', "/");
    regex!(r"^[A-Za-z][A-Za-z0-9+.-]*:/+")
        .replace(decoded.trim_start_matches("./"), "/")
        .into_owned()
}

/// The text, looked up by id if need be (3.11.7), with its arguments in place (3.11.5) and its
/// links as words (3.11.6).
fn message(
    message: Option<&SarifMessage>,
    component: &Component,
    rule: Option<&SarifRule>,
) -> Option<String> {
    let by_id = message
        .and_then(|message| message.id.as_ref())
        .and_then(|id| {
            let tables = rule
                .and_then(|rule| rule.message_strings.as_ref())
                .into_iter();
            tables
                .chain(&component.global_message_strings)
                .find_map(|table| table.get(id))
        });
    let mut candidates = [
        message,
        by_id,
        rule.and_then(|rule| rule.short_description.as_ref()),
    ]
    .into_iter()
    .flatten();
    let template = candidates.find_map(|it| it.text.as_deref().or(it.markdown.as_deref()))?;
    let template = regex!(r"\[([^\]]*)\]\(\d+\)").replace_all(template, "$1");
    // A message without arguments is not a template: tools leave the braces of quoted code
    // unescaped in it.
    let Some(arguments) = message.and_then(|message| message.arguments.as_ref()) else {
        return Some(template.into());
    };
    let fill = |found: &regex::Captures| match found.get(1) {
        Some(index) => {
            let argument = index
                .as_str()
                .parse()
                .ok()
                .and_then(|index: usize| arguments.get(index));
            argument.map_or_else(
                || found[0].to_owned(),
                |argument| fit(&redacted(argument), LONGEST_MESSAGE),
            )
        }
        None => found[0][..1].to_owned(),
    };
    Some(
        regex!(r"\{\{|\}\}|\{(\d+)\}")
            .replacen(&template, LONGEST_MESSAGE, fill)
            .into_owned(),
    )
}
