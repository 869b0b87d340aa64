//! Whether a sentence asks for something, and for what.

use strum::IntoEnumIterator;

use super::mention::{is_addressed_to, mentioned};
use super::{Prose, is_question};
use crate::text::{regex, sentences, without_inline_code};

/// A kind of request. A sentence that fits several kinds gets the first.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumIter)]
pub enum Ask {
    /// "Any updates?", "Please merge."
    News,
    /// "Should we cap the pause?"
    Choice,
    /// "Please attach the log."
    Information,
    /// "Please add a test.", "This needs a rebase."
    Demand,
    /// "nit: rename it.", "This could be removed."
    Suggestion,
}

impl Ask {
    pub const FOR_A_CHANGE: &[Self] = &[Self::Information, Self::Demand, Self::Suggestion];

    pub(super) fn of(sentence: &str) -> Option<Self> {
        Self::iter().find(|kind| kind.fits(sentence))
    }

    fn fits(self, sentence: &str) -> bool {
        let news = regex!(
            r"(?ix) \b(any|an)\ (news|updates?|progress|chance|eta)\b
            | \bwhat('s|\ is)\ (the\ (status|state|hold)|blocking|holding|missing|left)
            | \b(be|get|gets|getting)\ merged\W*(soon\W*)?$
            | \b(please|we|someone|anyone)\ (merge|review)\b | \bready\ (for|to)\ merge"
        );
        let information = regex!(concat!(
            r"(?i)\bplease,? (also )?(provide|share|attach|post|send|try|confirm|paste",
            r"|include|add|give|let us know|tell)\b",
        ));
        let demand = regex!(
            r"(?ix) \b(please|pls)\b | \b(could|can|would)\ you\b
            | \bneeds?\ (an?\ )?(rebas|squash|updat|tests?\b|fix)
            | \b(you|this|it)\ (should|needs?\ to|must)\b"
        );
        match self {
            Self::News => news.is_match(sentence),
            Self::Choice => poses_choice(sentence),
            Self::Information => information.is_match(sentence),
            Self::Demand => demand.is_match(&without_inline_code(sentence)),
            Self::Suggestion => suggests(sentence),
        }
    }
}

fn poses_choice(sentence: &str) -> bool {
    regex!(
        r"(?ix)\b( should(n't)?\ (we|i)\b | (do|would)\ we\ (really\ |still\ |not\ )?(want|need
        |prefer) | not\ (so\ |really\ |quite\ |entirely\ )?sure\b
            | unsure | trade-?offs? | what\ do\ you\ think | wdyt | i\ wonder | wondering
            | (can|could|would)\ you\ (please\ )?(explain\ (why|how|what)|elaborate|confirm
            |(double-)?check\ (if|whether)) | alternatively | up\ to\ you | your\ call )
        | \bthoughts\? | \bor\b[[:ascii:]]*\?"
    )
    .is_match(sentence)
}

fn suggests(sentence: &str) -> bool {
    let order = regex!(
        r"(?ix) (^|[:;,]\s+|\s-\s) [*_-]*\s? ((also|just|so|then|maybe|perhaps|probably|let's|lets
        |better\ to|need\ to|worth)\ )*
            ( rename | extract | add | use | remove | drop | delete | move | replace | inline
            | split | handle | document | mention | avoid
            | prefer | consider | make | change | update | fix | simplify | wrap | sort | reword
            | rephrase | put | assert | indent | dedent
            | combine | merge | revert | clarify | explain | define | refactor | reuse | keep
            | ensure | validate | include | nix | don't\ (use|put|add|call) )
            (\s|[.!]?$)"
    );
    let asks = regex!(
        r"(?ix) \b( (micro|mini|nano|super|tiny|uber)?nits? | nitpick | typos? | ditto )\b
        | \bs/[\w\ .-]+/
        | \bi(\ would|'d)?\ (personally\ |probably\ |just\ )?(suggest|recommend|prefer)\b
        | \bi(\ would|'d)\ (personally\ |probably\ |just\ |also\ )*(rather|use|say|drop|move|add
        |remove|avoid|put|make|call|rename|keep|write)\b
        | ^(the\ )?same(\ (here|as\ above|below|thing|comment|issue)\b|[.!]?$|\ ?[-,:])
        | ^(and\ )?here(\ too)?[.!]?$ | \bas\ above[.!]?$"
    );
    // These phrases count as advice only in a sentence that is not a question.
    let advises = regex!(
        r"(?ix) \bshould\ (probably\ |really\ |also\ |just\ |not\ )*(be|use|have|say|go|add|mention
        |move|update|rename|remove|call|return|read|handle|check|validate|support|cover)\b
        | \b(would|might|could|'d)\ (probably\ |also\ )?be\ (\w+\ )?(more\ (clear|readable
        |consistent)|nice|nicer|good|better|cleaner|clearer|simpler|easier|helpful|useful|great
        |worth)\b
        | \b(can|could)\ (just\ |also\ |probably\ )?be\ (removed|dropped|deleted|simplified
        |combined|moved|merged|replaced|shortened|inlined|reused)\b
        | \b(you|we)\ (could|can)\ (just\ |also\ |probably\ |simply\ )*(use|do|drop|remove|move|add
        |make|put|replace|simplify|combine|avoid|skip|call|write)\b
        | \b(you|we)\ should\ (probably|really|also|just)\b | ^could\ (also\ |just\ )*(be|do|use)\b
        | ^(this|that|it)\ could\ (also\ |just\ )*be:
        | \b(comment|docs?|docstring|description|message)\ (is|seems)\ (now\ )?(not\ (accurate
        |correct|true)|inaccurate|outdated|out\ of\ date|stale|misleading)
        | ^(probably\ )?(should|want\ to)\ [a-z]+\b
        | \b(you|we)\ should\ [a-z]+\ (this|it|that|the)\b | ^why\ not\ (just|use)\b
        | \bcould\ have\ (just|used|done)\b
        | \bwould\ make\b[[:ascii:]]{1,40}\b(easier|clearer|simpler|more\ readable)\b
        | \b(this|these)\ (lines?\ )?(must|needs?\ to)\ be\b
        | \b(you|we)\ (need|might\ want|may\ want)\ to\b | \bno\ need\ (to|for)\b
        | \b(unnecessary|redundant|unused|superfluous|misspel\w+)\b
        | (\bnot|n't)\ (needed|necessary|used)\b"
    );
    order.is_match(sentence)
        || asks.is_match(sentence)
        || (!is_question(sentence) && advises.is_match(sentence))
}

fn speaks_to_the_reader(sentence: &str) -> bool {
    regex!(r"(?i)\byour?\b").is_match(sentence)
}

impl Prose<'_> {
    /// The first sentence that is a request of one of these kinds.
    pub fn request(&self, kinds: &[Ask]) -> Option<&str> {
        // Most sentences fit none of the wanted kinds, so they are dropped before the other kinds
        // are tried.
        self.sentences()
            .filter(|it| kinds.iter().any(|kind| kind.fits(it)))
            .find(|it| Ask::of(it).is_some_and(|kind| kinds.contains(&kind)))
    }

    pub fn has_question(&self) -> bool {
        self.text().contains(['?', '？'])
    }

    /// Whether the comment asks a question, makes a request or warns of a close.
    pub fn expects_an_answer(&self) -> bool {
        self.has_question()
            || self.request(&[Ask::Information, Ask::Demand]).is_some()
            || self.announces_a_close()
    }

    /// Returns the first sentence that a pull request's author owes an answer to. A line that
    /// mentions only other people is meant for them, and is skipped.
    pub fn request_to_author(&self, author: &str) -> Option<&str> {
        let needs_answer = |sentence: &&str| match Ask::of(sentence) {
            Some(Ask::News) => false,
            Some(Ask::Information | Ask::Demand) => true,
            Some(Ask::Choice | Ask::Suggestion) | None => is_question(sentence),
        };
        let lines = self
            .text()
            .lines()
            .filter(|line| is_addressed_to(line, author) != Some(false));
        lines.flat_map(sentences).find(needs_answer)
    }

    /// Returns the first sentence that asks an issue's reporter about the report. Sentences in
    /// which a maintainer thinks aloud or invites a contribution do not count.
    pub fn request_to_reporter(&self) -> Option<&str> {
        let aside = regex!(
            r"(?ix) \b(we|i|us|anyone|someone|anybody|thoughts|maybe|perhaps|why\ not|(what
            |how)\ about|right|no\?)\b
            | ^(isn|wouldn|shouldn|couldn|doesn)'t\b"
        );
        let other_matter = regex!(concat!(
            r"(?i)\b(pr|pull request|patch|contribut\w+|(work|working) on",
            r"|take (this|it)|interested in|be closed|close (this|it))\b",
        ));
        self.sentences().find(|sentence| {
            let is_direct = is_question(sentence)
                && (speaks_to_the_reader(sentence) || !aside.is_match(sentence));
            (is_direct || Ask::of(sentence) == Some(Ask::Information))
                && !other_matter.is_match(sentence)
        })
    }

    /// Whether the comment plainly wants information from its reader. A question mark is not
    /// enough, since the writer may be thinking aloud.
    pub fn asks_for_information(&self) -> bool {
        let is_open =
            |sentence| regex!(r"(?i)^(@\S+\s+)?(which|what|when|where|how)\b").is_match(sentence);
        self.request(&[Ask::Information]).is_some()
            || self
                .sentences()
                .any(|it| is_question(it) && (speaks_to_the_reader(it) || is_open(it)))
    }

    /// The first question to "you", in a comment that names no one.
    pub fn question_to_the_reader(&self) -> Option<&str> {
        let question = self
            .sentences()
            .find(|it| is_question(it) && speaks_to_the_reader(it));
        question.filter(|_| mentioned(self.text()).next().is_none())
    }

    /// Whether the comment holds nothing but the text that should replace the code.
    pub fn is_replacement(&self) -> bool {
        regex!(concat!(
            r#"^(`+[^`\n]+`+|"[^"\n]+"|'[^'\n]+'|\*[\w-]+|[\w-]+\*|[a-z]+(_[a-z0-9]+)+"#,
            r#"|\S+ -+> \S+)$"#,
        ))
        .is_match(self.text().trim())
    }
}
