//! Whether a change is best checked in a browser.

use super::outline::Outline;
use crate::text::paths;
use crate::text::regex;

pub fn is_needed(outline: &Outline) -> bool {
    let text = &outline.text;
    let is_ui = |path: &str| {
        regex!(r"\.(html|css|jsx|tsx|vue|svelte)$|(^|/)(assets|web)/").is_match(path)
            && !paths::is_doc(path)
            && !paths::is_test(path)
    };
    let visible = regex!(r"(?i)\b(click\w*|keyboard|typing|focus\w*|layout|render\w*)\b");
    let off_page = regex!(concat!(
        r"(?i)\b(server[- ]only|server[- ]side only|backend[- ]only",
        r"|pure (logic|function)|no (ui|visible) change",
        r"|(provable|covered) by (a )?(unit|static) tests?)\b",
    ));
    let page = regex!(concat!(
        r"(?i)\b(pages?|browsers?|website|web ?(app|ui|site)|dashboard|modal|dropdown",
        r"|navbar|sidebar|forms?|buttons?)\b",
    ));
    let is_on_a_page = paths::named_in(text).any(is_ui) || page.is_match(text);
    visible.is_match(text) && is_on_a_page && !off_page.is_match(text)
}
