//! The parts of a SARIF 2.1.0 file that are read. Most fields are optional, because tools leave out
//! nearly anything.

use std::collections::HashMap;

use serde::Deserialize;

use crate::text::RawObject;

#[derive(Deserialize)]
pub struct Log<'a> {
    pub version: Option<String>,
    #[serde(borrow)]
    pub runs: Option<Vec<RawObject<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SarifRun<'a> {
    pub tool: SarifTool,
    #[serde(borrow)]
    pub artifacts: Option<Vec<RawObject<'a>>>,
    pub original_uri_base_ids: Option<HashMap<String, ArtifactLocation>>,
    pub invocations: Option<Vec<SarifInvocation>>,
    #[serde(borrow)]
    pub results: Option<Vec<RawObject<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SarifTool {
    pub driver: Component,
    pub extensions: Option<Vec<Component>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Component {
    pub name: Option<String>,
    pub rules: Option<Vec<SarifRule>>,
    pub global_message_strings: Option<HashMap<String, SarifMessage>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SarifRule {
    pub id: Option<String>,
    pub short_description: Option<SarifMessage>,
    pub message_strings: Option<HashMap<String, SarifMessage>>,
    pub default_configuration: Option<Configuration>,
    pub properties: Option<Properties>,
}

#[derive(Deserialize)]
pub struct Configuration {
    pub level: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SarifInvocation {
    pub execution_successful: Option<bool>,
    pub rule_configuration_overrides: Option<Vec<Override>>,
}

#[derive(Deserialize)]
pub struct Override {
    pub descriptor: RuleReference,
    pub configuration: Configuration,
}

#[derive(Deserialize)]
pub struct Properties {
    pub tags: Option<Vec<String>>,
    #[serde(rename = "security-severity")]
    pub security_severity: Option<Number>,
}

/// A number, read leniently: JSON Schema counts `2.0` as an integer, and tools put numbers in
/// quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a number")]
pub enum Number {
    Plain(f64),
    Quoted(String),
}

impl Number {
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Plain(number) => Some(*number),
            Self::Quoted(text) => text.trim().parse().ok(),
        }
    }
}

/// Returns the number if it is whole and not negative. SARIF writes -1 for no index.
pub fn whole(number: Option<&Number>) -> Option<u32> {
    number?
        .value()
        .filter(|value| *value >= 0.0 && value.fract() == 0.0)
        .map(|value| value as u32)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SarifMessage {
    pub text: Option<String>,
    pub markdown: Option<String>,
    pub id: Option<String>,
    pub arguments: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RuleReference {
    pub id: Option<String>,
    pub index: Option<Number>,
    pub tool_component: Option<Box<RuleReference>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SarifResult<'a> {
    pub rule_id: Option<String>,
    pub rule_index: Option<Number>,
    pub rule: Option<RuleReference>,
    pub kind: Option<String>,
    pub level: Option<String>,
    pub baseline_state: Option<String>,
    pub message: Option<SarifMessage>,
    #[serde(borrow)]
    pub locations: Option<Vec<RawObject<'a>>>,
    pub suppressions: Option<Vec<Suppression>>,
    pub properties: Option<Properties>,
}

#[derive(Deserialize)]
pub struct Suppression {
    pub status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SarifLocation {
    pub physical_location: Option<PhysicalLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PhysicalLocation {
    pub artifact_location: Option<ArtifactLocation>,
    pub region: Option<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub start_line: Option<Number>,
    pub end_line: Option<Number>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactLocation {
    pub uri: Option<String>,
    pub uri_base_id: Option<String>,
    pub index: Option<Number>,
}

#[derive(Deserialize)]
pub struct Artifact {
    pub location: Option<ArtifactLocation>,
}
