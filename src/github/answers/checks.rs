//! A pull request's checks, and their annotations.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{AllNodes, IfSupported, Nullable};
use crate::model::{Annotation, AnnotationPlace, AnnotationRule, Check, CheckOutcome};

#[derive(Deserialize)]
#[serde(untagged)]
pub enum RollupNode {
    Withheld { _gap: IgnoredAny },
    Whole { contexts: AllNodes<CheckNode> },
}

impl IfSupported<RollupNode> {
    /// `None` if they are unknown.
    pub fn into_checks(self) -> Option<Vec<Check>> {
        match self {
            Self::Unsupported | Self::Given(RollupNode::Withheld { .. }) => None,
            Self::Null => Some(Vec::new()),
            Self::Given(RollupNode::Whole { contexts }) => {
                Some(contexts.into_iter().map(CheckNode::into_check).collect())
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum CheckNode {
    CheckRun {
        name: String,
        conclusion: Nullable<String>,
        details_url: Nullable<String>,
    },
    StatusContext {
        context: String,
        state: String,
        target_url: Nullable<String>,
    },
}

impl CheckNode {
    fn into_check(self) -> Check {
        let (name, state, url) = match self {
            Self::CheckRun {
                name,
                conclusion,
                details_url,
            } => (name, conclusion.0, details_url.0),
            Self::StatusContext {
                context,
                state,
                target_url,
            } => (context, Some(state), target_url.0),
        };
        let outcome = match state.as_deref() {
            Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckOutcome::Passed,
            None | Some("PENDING" | "EXPECTED" | "ACTION_REQUIRED" | "STALE") => {
                CheckOutcome::Pending
            }
            Some(_) => CheckOutcome::Failed,
        };
        Check { name, outcome, url }
    }
}

#[derive(Deserialize)]
pub struct AnnotatedRunNode {
    name: String,
    annotations: AllNodes<AnnotationNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnnotationNode {
    path: String,
    title: Nullable<String>,
    message: String,
    annotation_level: Nullable<String>,
    location: SpanNode,
}

#[derive(Deserialize)]
struct SpanNode {
    start: PositionNode,
    end: PositionNode,
}

#[derive(Deserialize)]
struct PositionNode {
    /// A tool may report any number.
    line: i64,
}

impl PositionNode {
    fn line(&self) -> u32 {
        u32::try_from(self.line).unwrap_or(0)
    }
}

impl AnnotatedRunNode {
    pub fn into_annotations(self) -> Vec<Annotation> {
        let nodes = self.annotations.into_iter();
        nodes.map(|node| node.into_annotation(&self.name)).collect()
    }
}

impl AnnotationNode {
    fn into_annotation(self, check_name: &str) -> Annotation {
        let rule = AnnotationRule {
            tool: check_name.to_owned(),
            id: self.title.0.unwrap_or_default(),
            tags: Vec::new(),
        };
        Annotation {
            rule: rule.into(),
            level: self.annotation_level.0.unwrap_or_default().to_lowercase(),
            places: vec![AnnotationPlace {
                path: self.path,
                least_length: 0,
                lines: (self.location.start.line(), self.location.end.line()),
            }],
            message: self.message,
            ..Annotation::default()
        }
    }
}
