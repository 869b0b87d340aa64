//! The rules that guard a pull request's base.

use serde::Deserialize;

use super::{FirstNodes, IfSupported, Nullable};
use crate::domain::ticket::{MergeMethod, MergeRules};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GuardsNode {
    ref_update_rule: Nullable<ProtectionNode>,
    #[serde(default)]
    rules: IfSupported<FirstNodes<RuleNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProtectionNode {
    required_approving_review_count: Nullable<usize>,
    required_status_check_contexts: Nullable<Vec<String>>,
    requires_code_owner_reviews: bool,
    requires_conversation_resolution: bool,
    requires_linear_history: bool,
    requires_signatures: bool,
}

#[derive(Deserialize)]
struct RuleNode {
    #[serde(rename = "type")]
    kind: String,
    parameters: Nullable<ParametersNode>,
}

/// The parameters of all kinds of rule. Each kind has only some of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ParametersNode {
    required_status_checks: Vec<ContextNode>,
    required_approving_review_count: usize,
    require_code_owner_review: bool,
    require_last_push_approval: bool,
    required_review_thread_resolution: bool,
    allowed_merge_methods: IfSupported<Vec<String>>,
}

#[derive(Deserialize)]
struct ContextNode {
    context: String,
}

impl GuardsNode {
    /// Combines the branch protection and the rulesets. All apply, so the strictest counts.
    pub fn into_rules(self) -> MergeRules {
        let mut rules = self
            .ref_update_rule
            .0
            .map(ProtectionNode::into_rules)
            .unwrap_or_default();
        for rule in self.rules.given().into_iter().flatten() {
            let given = rule.parameters.0.unwrap_or_default();
            rules.approvals = rules.approvals.max(given.required_approving_review_count);
            rules.code_owner_approval |= given.require_code_owner_review;
            rules.last_push_approval |= given.require_last_push_approval;
            rules.resolved_threads |= given.required_review_thread_resolution;
            rules.signatures |= rule.kind == "REQUIRED_SIGNATURES";
            rules.checks.extend(
                given
                    .required_status_checks
                    .into_iter()
                    .map(|it| it.context),
            );
            if rule.kind == "REQUIRED_LINEAR_HISTORY" {
                rules.forbidden_methods.push(MergeMethod::Merge);
            }
            if let Some(allowed) = given.allowed_merge_methods.given() {
                let is_forbidden =
                    |method: &MergeMethod| allowed.iter().all(|it| it.parse() != Ok(*method));
                let all = [MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase];
                rules
                    .forbidden_methods
                    .extend(all.into_iter().filter(is_forbidden));
            }
        }
        rules
    }
}

impl ProtectionNode {
    fn into_rules(self) -> MergeRules {
        MergeRules {
            approvals: self.required_approving_review_count.0.unwrap_or(0),
            code_owner_approval: self.requires_code_owner_reviews,
            // GitHub shows this part of a protection only to administrators.
            last_push_approval: false,
            resolved_threads: self.requires_conversation_resolution,
            signatures: self.requires_signatures,
            checks: self.required_status_check_contexts.0.unwrap_or_default(),
            forbidden_methods: Vec::from_iter(
                self.requires_linear_history.then_some(MergeMethod::Merge),
            ),
        }
    }
}
