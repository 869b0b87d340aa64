//! Formulas: comments that a closed grammar matches whole. Only these may count as facts.

use crate::text::{Pattern, prose, regex, without_comments};

/// Whether the comment holds thanks, approval or assent and nothing else, quotations aside.
///
/// Anything that the grammar does not list makes it no formula: a question mark, a code block,
/// an image, or one unknown word.
pub fn is_plain_agreement(body: &str) -> bool {
    let visible = without_comments(body);
    // Markdown counts a line that follows a quotation as part of it. Its writer seldom means that.
    let (quoted, own): (Vec<&str>, Vec<&str>) = visible
        .lines()
        .partition(|line| line.trim_start().starts_with('>'));
    let own = own.join("\n").to_lowercase().replace('’', "'");
    let unaddressed = regex!(r"(?-u)@[\w-]+").replace_all(&own, " ");
    // A bare "+1" agrees with whatever it quotes, which may be an objection.
    let speaks_for_itself = || regex!(r"thank|thx|gtm|ack|good|fine").is_match(&unaddressed);
    agreement().is_match(&unaddressed) && (quoted.is_empty() || speaks_for_itself())
}

fn agreement() -> &'static Pattern {
    regex!(
        r"(?x) ^ [\s*_]* (?: (?:
            (?-u:\b) (?:
                (many\ )? (thanks|thank\ you|thx|ty)
                    (\ (again|all|both|everyone|a\ lot|(so|very)\ much))*
                    (\ for\ ((the|your|this|that)\ )?(quick\ )?
                        (fix(es)?|updates?|changes?|reviews?|pr|patch|work|help|contribution|this|that
                        |(fixing|updating|reviewing|contributing)(\ (it|this|that))?))?
              | (re-?)? ((tested|code[\ -]review|concept|approach)\ )? (ut|t|cr)?ack
                    ([*_]*\ `?(https://[a-z0-9./_-]+/)?[0-9a-f]{7,40})?
              | lgtm | sgtm | approved?
              | ((this|that|it|all)\ )? (looks|sounds)\ (good|great|right|fine) (\ to\ me)?
              | (great|nice|good)\ (work|job)
              | ok(ay)? | yes | yep | agreed? | great | perfect | nice | good | awesome | cool
              | fixed | resolved | done | (it\ )?works
            ) (\ now)? (?-u:\b)
            | /(lgtm|approve|unhold|remove-hold|hold\ cancel) (?-u:\b)
            | r\+ | \+1 (?-u:\b) | :-?\)
            | :(\+1|thumbsup|tada|heart|rocket|pray|white_check_mark|shipit):
            | [👍🎉❤🙏🚀✅] [\u{fe0f}\u{1f3fb}-\u{1f3ff}]*
        ) [\s.,!:*_`-]* )+ $"
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HoldCommand {
    Hold,
    Cancel,
}

/// The comment's last `/hold` or `/hold cancel`. A command stands at the start of a line.
pub fn hold_command(body: &str) -> Option<HoldCommand> {
    if !body.contains('/') {
        return None;
    }
    let text = without_comments(&prose(body));
    let command = regex!(r"(?im-u)^ *(?:/(hold +cancel|unhold|remove-hold) *$|/hold\b)");
    let last = command.captures_iter(&text).last()?;
    Some(match last.get(1) {
        Some(_) => HoldCommand::Cancel,
        None => HoldCommand::Hold,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thanks_approval_and_assent_are_formulas() {
        for body in [
            "Thanks!",
            "Thanks again!",
            "LGTM, thanks @priya 🎉",
            "**ACK** `1a2b3c4`",
            "/lgtm\r\n/approve",
            "/hold cancel",
            "> Is this what you meant?\n\nLooks good to me.",
            "Thank you for the quick fix :+1:",
            "LGTM\n\n<!-- tidewatch:review abc -->",
        ] {
            assert!(is_plain_agreement(body), "{body}");
        }
    }

    #[test]
    fn one_thing_more_makes_it_no_formula() {
        for body in [
            "",
            "@mira",
            "Thanks. This breaks the Windows build.",
            "Ack, I'll take a look next week.",
            "LGTM. But add a test first.",
            "LGTM?",
            "No thanks",
            "Not good",
            "NACK",
            "-1",
            "/hold",
            "/lgtm cancel",
            "Thanks 👎",
            "Thanks!\n```\npanic\n```",
            "Thanks! ![crash](https://example.com/a.png)",
            "> This deletes user data.",
            "> This deletes user data.\n\n+1",
            "> LGTM\nThis deletes user data.",
            "Danke, aber das löscht Daten",
        ] {
            assert!(!is_plain_agreement(body), "{body}");
        }
    }

    #[test]
    fn a_hold_may_give_a_reason_and_its_cancel_stands_alone() {
        let commands = [
            "/hold until the release",
            "Done.\r\n/hold cancel",
            "/hold cancel once CI is green",
            "> /hold",
            "Use /hold for that.",
        ];
        let (hold, cancel) = (Some(HoldCommand::Hold), Some(HoldCommand::Cancel));
        assert_eq!(commands.map(hold_command), [hold, cancel, hold, None, None]);
    }
}
