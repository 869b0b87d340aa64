//! Formulas are comments such as "LGTM, thanks!" that a fixed grammar matches from start to end.
//! Only they may count as facts.

use super::Prose;
use crate::text::{Pattern, regex, without_comments};

fn agreement() -> &'static Pattern {
    regex!(
        r"(?x) ^ [\s*_]* (?: (?:
            \b (?:
                (many\ )? (thanks|thank\ you|thx|ty)
                    (\ (again|all|both|everyone|a\ lot|(so|very)\ much))*
                    (\ for\ ((the|your|this|that)\ )?(quick\ )?
                        (fix(es)?|updates?|changes?|reviews?|pr|patch|work|help|contribution|this
                        |that
                        |(fixing|updating|reviewing|contributing)(\ (it|this|that))?))?
              | (re-?)? ((tested|code[\ -]review|concept|approach)\ )? (ut|t|cr)?ack
                    ([*_]*\ `?(https://[a-z0-9./_-]+/)?[0-9a-f]{7,40})?
              | lgtm | sgtm | ship\ it | approved?
              | ((this|that|it|all)\ )? (looks|sounds)\ (good|great|right|fine) (\ to\ me)?
              | (great|nice|good)\ (work|job)
              | ok(ay)? | yes | yep | agreed? | great | perfect | nice | good | awesome | cool
              | fixed | resolved | done | (it\ )?works
            ) (\ now)? \b
            | /(lgtm|approve|unhold|remove-hold|hold\ cancel) \b
            | r\+ | \+1 \b | :-?\)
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

impl Prose<'_> {
    /// Whether the comment holds thanks, approval or assent and nothing else, quotations aside.
    ///
    /// Anything that the grammar does not list disqualifies the comment: a question mark, a code
    /// block, an image, or one unknown word.
    pub fn is_formula(&self) -> bool {
        let visible = without_comments(self.body);
        // Only lines that start with `>` count as quoted. Markdown also counts the line that
        // follows a quotation as part of it, but the writer seldom means that.
        let (quoted, own): (Vec<&str>, Vec<&str>) = visible
            .lines()
            .partition(|line| line.trim_start().starts_with('>'));
        let own = own.join("\n").to_lowercase().replace('’', "'");
        let unaddressed = regex!(r"@[a-z0-9_-]+").replace_all(&own, " ");
        // A bare "+1" agrees with whatever it quotes, which may be an objection.
        let speaks_for_itself = || regex!(r"thank|thx|gtm|ack|good|fine").is_match(&unaddressed);
        agreement().is_match(&unaddressed) && (quoted.is_empty() || speaks_for_itself())
    }

    /// The comment's last `/hold` or `/hold cancel`. A command stands at the start of a line.
    pub fn hold_command(&self) -> Option<HoldCommand> {
        if !self.body.contains('/') {
            return None;
        }
        let command = regex!(r"(?im)^ *(?:/(hold +cancel|unhold|remove-hold) *$|/hold\b)");
        let last = command.captures_iter(self.text()).last()?;
        Some(match last.get(1) {
            Some(_) => HoldCommand::Cancel,
            None => HoldCommand::Hold,
        })
    }
}
