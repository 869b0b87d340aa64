//! What a review comment's words and tags signal. Each test is of one sentence unless it says otherwise.

use crate::text::{phrase, prose, regex, without_comments};

/// Without quotes, code blocks, and the folded sections in which bots keep their workings.
pub fn own_words(body: &str) -> String {
    let text = without_comments(&prose(body)).replace('’', "'");
    if text.contains("<details") {
        regex!(r"(?s)<details.*</details>")
            .replace_all(&text, "")
            .into_owned()
    } else {
        text
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Defect,
    Request,
    Question,
    Remark,
}

/// The tag that a comment opens with: a Conventional Comments label, or a review bot's badge.
pub fn severity(text: &str) -> Option<(Severity, &str)> {
    let opening = text.trim_start().lines().next()?;
    let tags = regex!(
        r"(?x) ^[^a-z!]* (?: <sub> [^a-z!]* )* (?:
              ( [a-z][a-z\ -]{0,22}? ) \ * (?: \( ([a-z_,\ -]+) \) )? [*_]* \ * (?: : | \] | [*_]+ \ * (?: $ | \| ) )
            | !\[ ([a-z0-9-]+) (?: \ badge )? \]
            | (p[0-3]) \ * [:\]] )"
    );
    let lower = opening.to_lowercase();
    let found = tags.captures(&lower)?;
    let label = found.get(1).or(found.get(3)).or(found.get(4))?.as_str();
    let decoration = found.get(2).map_or("", |it| it.as_str());
    let severity = match label.trim() {
        "issue" | "suggestion" if decoration.contains("bug") || decoration.contains("security") => {
            Severity::Defect
        }
        "bug" | "logic" | "syntax" | "potential issue" | "potential bug" | "possible bug"
        | "security" | "critical" | "security-high" | "security-critical" | "p0" | "p1" => {
            Severity::Defect
        }
        "nit"
        | "nits"
        | "nitpick"
        | "style"
        | "typo"
        | "suggestion"
        | "refactor suggestion"
        | "todo"
        | "chore"
        | "polish"
        | "quibble"
        | "minor"
        | "major"
        | "optional"
        | "issue"
        | "blocker"
        | "blocking"
        | "must fix"
        | "high"
        | "medium"
        | "low"
        | "p2"
        | "p3" => Severity::Request,
        "question" | "q" | "thought" | "discussion" => Severity::Question,
        "praise" | "fyi" | "note to self" => Severity::Remark,
        _ => return None,
    };
    Some((severity, opening))
}

pub fn poses_choice(sentence: &str) -> bool {
    regex!(
        r"(?ix-u)\b( should(n't)?\ (we|i)\b | (do|would)\ we\ (really\ |still\ |not\ )?(want|need|prefer) | not\ (so\ |really\ |quite\ |entirely\ )?sure\b
            | unsure | trade-?offs? | what\ do\ you\ think | wdyt | i\ wonder | wondering | (can|could|would)\ you\ (please\ )?(explain\ (why|how|what)|elaborate|confirm|(double-)?check\ (if|whether)) | alternatively | up\ to\ you | your\ call )
        | \bthoughts\? | \bor\b[[:ascii:]]*\?"
    )
    .is_match(sentence)
}

pub fn states_defect(sentence: &str) -> bool {
    let defect = phrase!(
        r"(?ix)\b( crash(es|ed)? | panic(s|ked)? | segfaults? | throws | off[\ -]by[\ -]one | (over|under)flows? | leak(s|ed)? | injection | deadlocks?
          | (wrong|incorrect)\ (result|value|output|answer|index|order)s? | (returns|gives|yields|prints|computes|produces|reports)\ (the\ |an?\ )?(wrong|incorrect)
          | (miss(ed|es|ing)|forg[oe]ts?|overlook(ed|s))\ (the\ |an?\ )?((edge|corner)\ )?case | (is|are)\ (wrong|incorrect|broken) | out[\ -]of[\ -]bounds | use[\ -]after[\ -]free
          | null\ (pointer\ )?deref\w* | undefined\ behaviou?r | infinite\ loop | never\ (ends|returns|terminates) | division\ by\ zero | data\ race
          | (fails|breaks|hangs)\ (when|if|for|on|with|today) | (does\ not|doesn't|won't)\ (compile|build|work) )\b
          | `[^`]+`\ (returns|gives|yields)\b.*\b(instead\ of|today|but\ should)\b"
    );
    let doubt = phrase!(
        r"(?i)\b(no|not|never|cannot|without|avoids?|prevents?|instead of|rather than|could|might|may|would|possibly|potential(ly)?|in theory|if we ever|should|tests?|comment|document|check(s|ing)?|guards?|against)\b|n't\b"
    );
    let in_future = phrase!(r"(?i)\b(in theory|in the future|someday|hypothetically)\b");
    // Inline code keeps its place, but `panic!` in it is a name and no claim.
    let spoken = regex!(r"`[^`]*`").replace_all(sentence, "`code`");
    if in_future.is_match(&spoken) || spoken.ends_with('?') {
        return false;
    }
    let doubts = Vec::from_iter(doubt.find_iter(&spoken).map(|it| it.start()));
    let stops = Vec::from_iter(spoken.match_indices([';', ':', ',']).map(|(at, _)| at));
    let last_before =
        |all: &[usize], end: usize| all[..all.partition_point(|at| *at < end)].last().copied();
    // A doubt counts only within the defect's own clause.
    defect
        .find_iter(&spoken)
        .any(|found| last_before(&doubts, found.start()) <= last_before(&stops, found.start()))
}

pub fn requests(sentence: &str) -> bool {
    let order = regex!(
        r"(?ix-u) (^|[:;,]\s+|\s-\s) [*_-]*\s? ((also|just|so|then|maybe|perhaps|probably|let's|lets|better\ to|need\ to|worth)\ )*
            ( rename | extract | add | use | remove | drop | delete | move | replace | inline | split | handle | document | mention | avoid
            | prefer | consider | make | change | update | fix | simplify | wrap | sort | reword | rephrase | put | assert | indent | dedent
            | combine | merge | revert | clarify | explain | define | refactor | reuse | keep | ensure | validate | include | nix | don't\ (use|put|add|call) )
            (\s|[.!]?$)"
    );
    let asks = regex!(
        r"(?ix-u) \b( (micro|mini|nano|super|tiny|uber)?nits? | nitpick | typos? | please | pls | ditto )\b | \bs/[\w\ .-]+/ | \b(can|could|would)\ you\b
        | \bi(\ would|'d)?\ (personally\ |probably\ |just\ )?(suggest|recommend|prefer)\b
        | \bi(\ would|'d)\ (personally\ |probably\ |just\ |also\ )*(rather|use|say|drop|move|add|remove|avoid|put|make|call|rename|keep|write)\b
        | ^(the\ )?same(\ (here|as\ above|below|thing|comment|issue)\b|[.!]?$|\ ?[-,:])
        | ^(and\ )?here(\ too)?[.!]?$ | \bas\ above[.!]?$"
    );
    // Advice is advice only when it is not itself in question.
    let advises = regex!(
        r"(?ix-u) \bshould\ (probably\ |really\ |also\ |just\ |not\ )*(be|use|have|say|go|add|mention|move|update|rename|remove|call|return|read|handle|check|validate|support|cover)\b
        | \b(would|might|could|'d)\ (probably\ |also\ )?be\ (\w+\ )?(more\ (clear|readable|consistent)|nice|nicer|good|better|cleaner|clearer|simpler|easier|helpful|useful|great|worth)\b
        | \b(can|could)\ (just\ |also\ |probably\ )?be\ (removed|dropped|deleted|simplified|combined|moved|merged|replaced|shortened|inlined|reused)\b
        | \b(you|we)\ (could|can)\ (just\ |also\ |probably\ |simply\ )*(use|do|drop|remove|move|add|make|put|replace|simplify|combine|avoid|skip|call|write)\b
        | \b(you|we)\ should\ (probably|really|also|just)\b | ^could\ (also\ |just\ )*(be|do|use)\b | ^(this|that|it)\ could\ (also\ |just\ )*be:
        | \b(comment|docs?|docstring|description|message)\ (is|seems)\ (now\ )?(not\ (accurate|correct|true)|inaccurate|outdated|out\ of\ date|stale|misleading)
        | ^(probably\ )?(should|want\ to)\ [a-z]+\b | \b(you|we)\ should\ [a-z]+\ (this|it|that|the)\b | ^why\ not\ (just|use)\b | \bcould\ have\ (just|used|done)\b
        | \bwould\ make\b[[:ascii:]]{1,40}\b(easier|clearer|simpler|more\ readable)\b | \b(this|these)\ (lines?\ )?(must|needs?\ to)\ be\b
        | \b(you|we)\ (need|might\ want|may\ want)\ to\b | \bno\ need\ (to|for)\b
        | \b(unnecessary|redundant|unused|superfluous|misspel\w+)\b | (\bnot|n't)\ (needed|necessary|used)\b"
    );
    order.is_match(sentence)
        || asks.is_match(sentence)
        || (!sentence.ends_with('?') && advises.is_match(sentence))
}

/// Of a whole comment: it holds nothing but the text that should stand there, in quotes or as code.
pub fn is_replacement(text: &str) -> bool {
    phrase!(
        r#"^(`+[^`\n]+`+|"[^"\n]+"|'[^'\n]+'|\*[\w-]+|[\w-]+\*|[a-z]+(_[a-z0-9]+)+|\S+ -+> \S+)$"#
    )
    .is_match(text.trim())
}

/// Of a reply by the pull request's author.
pub fn takes_it_on(text: &str) -> bool {
    regex!(r"(?i-u)^[[:space:][:punct:]]*((ok|okay|yes|yep|thanks|oops)[,.! ]+)*((good|nice) (catch|point|idea)|done|fixed|will (do|fix)|you're right|agreed|addressed)\b").is_match(text)
        && !regex!(r"(?i-u)\b(but|however|though)\b|\?").is_match(text)
}

pub fn objects(text: &str) -> bool {
    regex!(r"(?i-u)\b(disagree|(don't|do not) agree|i'd rather not|i would rather not|nack|i'm against|please don't|by design|(is|was|'s) (intentional|deliberate)|won't fix)\b").is_match(text)
}

/// Of a reply by whoever opened the thread.
pub fn withdraws(text: &str) -> bool {
    regex!(r"(?i-u)\b(never ?mind|nvm|ignore (me|this|that|my comment)|disregard|i was wrong|i misread)\b")
        .is_match(text)
}

/// Of a whole comment.
pub fn is_about_white_space(body: &str) -> bool {
    regex!(r"(?i-u)\b(white ?spaces?|(un|de|re-?)?indent\w*|spaces?|spacing|tabs?|new ?lines?|line ?breaks?|(re-?)?wrap(ped|ping)?|align(ed|ment)?)\b")
        .is_match(&own_words(body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_ends_in_nit_is_no_nit_and_asking_why_is_no_request_for_a_change() {
        assert!(requests("Micronit: a stray space") && requests("The comment is outdated."));
        assert!(!requests("Good unit tests.") && !requests("This runs in init."));
        assert!(poses_choice("Could you explain why it locks?"));
        assert!(!poses_choice("Could you explain this in a comment?"));
    }
}
