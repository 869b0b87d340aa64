//! What a reviewer asks for, by rules that abstain rather than guess. The first to match wins.

use serde::Serialize;

use crate::model::{Policy, PolicyRule, Thread, Ticket};
use crate::text::{fit, prose, regex, without_comments};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestKind {
    Bug,
    Feature,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Citation {
    pub file: String,
    pub line: usize,
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Disposition {
    Accept(RequestKind),
    PolicyOverride { citation: Citation, kind: RequestKind },
    NeedsDecision,
    Abstained,
}

impl Disposition {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accept(_) => "accept-as-is",
            Self::PolicyOverride { .. } => "policy-override",
            Self::NeedsDecision | Self::Abstained => "needs-my-decision",
        }
    }

    pub fn kind(&self) -> Option<RequestKind> {
        match self {
            Self::Accept(kind) | Self::PolicyOverride { kind, .. } => Some(*kind),
            Self::NeedsDecision | Self::Abstained => None,
        }
    }
}

pub struct Judgement {
    pub disposition: Disposition,
    pub reasoning: String,
    /// The sentence that decided it.
    pub signal: Option<String>,
}

fn own_words(body: &str) -> String {
    without_comments(&prose(body)).replace('’', "'")
}

pub fn of(ticket: &Ticket, thread: &Thread, policy: Option<&Policy>) -> Judgement {
    let text = own_words(&thread.opening().body);
    let sentences = Vec::from_iter(crate::text::sentences(&text));
    let first = |test: fn(&str) -> bool| sentences.iter().copied().find(|sentence| test(sentence));
    let judged = |disposition, reasoning: &str, signal: Option<&str>| Judgement {
        disposition,
        reasoning: reasoning.to_owned(),
        signal: signal.map(|signal| fit(signal, 200)),
    };
    let defect = first(states_defect);

    if let Some((policy, rule)) =
        policy.and_then(|policy| Some((policy, policy.settings.policy.iter().find(|rule| matches(rule, &text))?)))
    {
        let kind = if defect.is_some() { RequestKind::Bug } else { RequestKind::Feature };
        return match cite(rule, policy) {
            Some(citation) => judged(
                Disposition::PolicyOverride { citation, kind },
                "It contradicts a decision in the repository's policy.",
                None,
            ),
            None => judged(
                Disposition::NeedsDecision,
                &format!("It matches a policy rule whose quote is not in {} on the base branch.", rule.file),
                None,
            ),
        };
    }
    if let Some(choice) = first(poses_choice) {
        return judged(Disposition::NeedsDecision, "It poses a choice that policy does not settle.", Some(choice));
    }
    if let Some(name) = dissenter(ticket, thread) {
        return judged(Disposition::NeedsDecision, &format!("Reviewers disagree: {name} objects."), None);
    }
    if defect.is_some() {
        return judged(Disposition::Accept(RequestKind::Bug), "A bug: it says that the present code fails.", defect);
    }
    if regex!(r"(?m)^\s{0,3}(```+|~~~+)\s*suggestion\b").is_match(&thread.opening().body) {
        return judged(
            Disposition::Accept(RequestKind::Feature),
            "A feature: it suggests an edit and names no failure.",
            None,
        );
    }
    match first(requests) {
        Some(request) => judged(
            Disposition::Accept(RequestKind::Feature),
            "A feature: it asks for a change and names no failure.",
            Some(request),
        ),
        None => judged(Disposition::Abstained, "The rules cannot tell what it asks for.", None),
    }
}

fn matches(rule: &PolicyRule, text: &str) -> bool {
    let words = |text: &str| {
        format!(
            " {} ",
            regex!(r"\w+").find_iter(&text.to_lowercase()).map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
        )
    };
    let text = words(text);
    rule.phrases.iter().map(|phrase| words(phrase)).any(|phrase| !phrase.trim().is_empty() && text.contains(&phrase))
}

/// The quote must stand in the policy file word for word; only its line breaks may differ.
fn cite(rule: &PolicyRule, policy: &Policy) -> Option<Citation> {
    let text = policy.files.get(&rule.file).filter(|_| !rule.quote.trim().is_empty())?;
    let pattern = rule.quote.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+");
    let found = regex::Regex::new(&pattern).ok()?.find(text)?;
    Some(Citation {
        file: rule.file.clone(),
        line: 1 + text[..found.start()].matches('\n').count(),
        quote: found.as_str().to_owned(),
    })
}

fn poses_choice(sentence: &str) -> bool {
    regex!(
        r"(?ix)\b( should(n't)?\ (we|i) | (do|would)\ we\ (really\ |still\ )?(want|need|prefer) | not\ (so\ |really\ |quite\ |entirely\ )?sure | unsure
          | trade-?offs? | what\ do\ you\ think | wdyt | i\ wonder | i'm\ wondering | alternatively | up\ to\ you | your\ call )\b
          | \bthoughts\? | \bor\b.*\?"
    )
    .is_match(sentence)
}

fn dissenter<'a>(ticket: &Ticket, thread: &'a Thread) -> Option<&'a str> {
    let objection = regex!(
        r"(?i)\b(disagree|(don't|do not) agree|i'd rather not|i would rather not|nack|i'm against|please don't)\b"
    );
    let mut replies = thread.comments.iter().filter(|reply| {
        !reply.author.same_person(&thread.opening().author) && !reply.author.same_person(&ticket.author)
    });
    replies
        .find(|reply| !reply.by_product() && objection.is_match(&own_words(&reply.body)))
        .map(|reply| reply.author.name())
}

fn states_defect(sentence: &str) -> bool {
    let defect = regex!(
        r"(?ix)\b( crash(es|ed)? | panic(s|ked)? | segfaults? | throws | off[\ -]by[\ -]one | (over|under)flows? | leak(s|ed)? | injection | deadlocks?
          | (wrong|incorrect)\ (result|value|output|answer|index|order)s? | (is|are)\ (wrong|incorrect|broken) | out[\ -]of[\ -]bounds | use[\ -]after[\ -]free
          | null\ (pointer\ )?deref\w* | undefined\ behaviou?r | infinite\ loop | never\ (ends|returns|terminates) | division\ by\ zero | data\ race
          | (fails|breaks|hangs)\ (when|if|for|on|with|today) | (does\ not|doesn't|won't)\ (compile|build|work) )\b
          | `[^`]+`\ (returns|gives|yields)\b.*\b(instead\ of|today|but\ should)\b"
    );
    let doubt = regex!(
        r"(?i)\b(no|not|never|cannot|without|avoids?|prevents?|instead of|rather than|could|might|may|would|possibly|potential(ly)?|in theory|if we ever|should|tests?|comment|document|check(s|ing)?|guards?|against)\b|n't\b"
    );
    let in_future = regex!(r"(?i)\b(in theory|in the future|someday|hypothetically)\b");
    // Inline code keeps its place, but `panic!` in it is a name and no claim.
    let spoken = regex!(r"`[^`]*`").replace_all(sentence, "`code`");
    defect.find_iter(&spoken).any(|found| {
        let clause = spoken[..found.start()].rsplit([';', ':', ',']).next().unwrap_or_default();
        !doubt.is_match(clause) && !in_future.is_match(&spoken) && !spoken.ends_with('?')
    })
}

fn requests(sentence: &str) -> bool {
    regex!(
        r"(?ix) \b(nits?|nitpick|typo)\b | \bplease\b | \bs/[^/]+/ | \b(can|could|would)\ you\b | \bi(\ would|'d)?\ suggest\b | \bshould\ (be|use|have|say)\b
          | (^|:\s+) [*_]* (also\ |just\ |let's\ )?
            ( rename | extract | add | use | remove | drop | delete | move | replace | inline | split | handle | document | mention | avoid | prefer
            | consider | make | change | update | fix | simplify | wrap | sort | reword | put )\s"
    )
    .is_match(sentence)
}

/// Thanks or agreement, and nothing else.
pub fn is_plain_agreement(body: &str) -> bool {
    let kind_words = regex!(
        r"(?ix) @[\w-]+ | :(\+1|thumbsup|tada|heart|rocket|pray|white_check_mark): | \+1 | [👍🎉❤🙏🚀✅\u{fe0f}\u{1f3fb}-\u{1f3ff}]
          | \b( thanks?(\ you)?(\ for\ (the\ )?(fix|fixing|update|change)(\ (it|this|that))?)? | thx | ty | lgtm | sgtm | (ut|t|re)?ack | ok(ay)? | yes | yep | agreed?
              | (that\ |this\ )?(looks|sounds)\ (good|great|right|fine)(\ to\ me)? | great | perfect | nice | good | fixed | resolved | done | works | now | a\ lot )\b"
    );
    let text = own_words(body);
    let has_code = body.contains("```") || body.contains("~~~");
    !has_code
        && kind_words.is_match(&text)
        && kind_words.replace_all(&text, "").chars().all(|c| c.is_whitespace() || ".,!-:)".contains(c))
}
