//! Credentials, by their shape. They are kept from models, logs and anything posted.

use std::borrow::Cow;
use std::ops::Range;

use super::{Pattern, regex};

const MASK: &str = "[redacted]";

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn key_header() -> &'static Pattern {
    regex!(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----")
}

/// Finds the tokens that have a known prefix, each with the name of its issuer.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, &'static str)> {
    let shapes = regex!(
        r"(?x)
          (?<GitHub> gh[pousr]_[A-Za-z0-9]{36,} | github_pat_\w{82,} )
        | (?<Slack> xox[abceprs]-[A-Za-z0-9-]{17,} )
        | (?<Anthropic> sk-ant-[\w-]{24,} )
        | (?<OpenAI> sk-(?:proj|svcacct|admin)-[\w-]{20,} | sk-[\w-]{20,}T3BlbkFJ[\w-]{20,} )
        | (?<Stripe> \b (?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z0-9]{10,} )
        | (?<npm> \b npm_[A-Za-z0-9]{30,} )
        | (?<GitLab> \b gl(?:pat|ptt|dt|rt|cbt|oas|ft|soat|imt|agent)-[\w.-]{20,} )
        | (?<PyPI> \b pypi-AgE[\w-]{40,} )
        | (?<HuggingFace> \b hf_[A-Za-z0-9]{30,} )
        | (?<JWT> \b eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]* )
        | (?<Google> AIza[\w-]{35} )
        | (?<AWS> \b (?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9]) [A-Z2-7]{16} \b )"
    );
    shapes.captures_iter(text).filter_map(|found| {
        let mut owners = shapes.group_names();
        let (owner, token) = owners.find_map(|owner| Some((owner, found.name(owner)?)))?;
        // A match with no digit that does not look random is a placeholder, such as a row of x.
        (["AWS", "JWT"].contains(&owner)
            || has_digit(token.as_str())
            || looks_random(token.as_str()))
        .then_some((token.range(), owner))
    })
}

fn values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_url = regex!(r"://[^\s:/@]+:([^\s/@]{8,})@")
        .captures_iter(text)
        .filter(|found| has_digit(&found[1]));
    let assigned = regex!(concat!(
        r#"(?i)(?:(?:api[ _-]?key|access[ _-]?key|password|secret"#,
        r#"|token)[\w.-]*["'\]]*[ \t]*(?::=|=>|[=:])[ \t]*["'`]?|\bBearer +)"#,
        r#"([\w.~+/=-]{20,})"#,
    ));
    in_url
        .chain(assigned.captures_iter(text))
        .filter_map(|found| Some(found.get(1)?.range()))
}

pub fn has_secret(text: &str) -> bool {
    key_header().is_match(text) || tokens(text).next().is_some() || values(text).next().is_some()
}

/// Names the credential that a line leaks beyond doubt, if any. `next` is the line below it.
pub fn leaked(line: &str, next: &str) -> Option<String> {
    let token = tokens(line)
        .find(|(range, _)| !line[range.clone()].contains("EXAMPLE"))
        .map(|(_, owner)| format!("A credential for {owner}"));
    // Code that reads keys names the header too, so a header counts only if it stands alone or key
    // material follows.
    let is_key = |header: regex::Match| {
        let material = regex!(r#"^(\\[rn]|[\s"'+,])*([A-Za-z0-9+/]{24}|Proc-Type|Version)"#);
        line.trim() == header.as_str()
            || material.is_match(&line[header.end()..])
            || material.is_match(next)
    };
    token.or_else(|| {
        key_header()
            .find(line)
            .is_some_and(is_key)
            .then(|| "A private key".to_owned())
    })
}

/// Whether the word switches between capitals, small letters and digits more often than a name
/// does.
fn looks_random(word: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let letters = Vec::from_iter(word.bytes().filter(u8::is_ascii_alphanumeric).map(class));
    // A capital before a small letter only begins a word.
    let begins_word = |pair: &[(bool, bool)]| pair == [(false, true), (false, false)];
    let moves = letters
        .windows(2)
        .filter(|it| it[0] != it[1] && !begins_word(it));
    10 * moves.count() >= 3 * letters.len()
}

/// As [`redacted`], and without any other long random string, since no list of shapes is complete.
pub fn masked_for_model(text: &str) -> String {
    let mask = |found: &regex::Captures| {
        let word = &found[0];
        let is_commit =
            [40, 64].contains(&word.len()) && word.bytes().all(|it| it.is_ascii_hexdigit());
        if looks_random(word) && !is_commit {
            MASK
        } else {
            word
        }
        .to_owned()
    };
    regex!(r"[A-Za-z0-9][A-Za-z0-9_+-]{23,}")
        .replace_all(&redacted(text), mask)
        .into_owned()
}

/// Masks the credentials in a text. Every line keeps its place, and a diff keeps its signs.
pub fn redacted(text: &str) -> Cow<'_, str> {
    let mut ranges: Vec<Range<usize>> = tokens(text)
        .map(|(range, _)| range)
        .chain(values(text))
        .collect();
    for header in key_header().find_iter(text) {
        let end = text[header.end()..]
            .find("-----")
            .map_or(text.len(), |end| header.end() + end);
        let material = regex!(r"[A-Za-z0-9/][A-Za-z0-9+/=]{15,}|[A-Za-z0-9/][A-Za-z0-9+/]*=+")
            .find_iter(&text[header.end()..end]);
        ranges
            .extend(material.map(|found| header.end() + found.start()..header.end() + found.end()));
    }
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    ranges.sort_by_key(|range| range.start);
    let mut kept = String::new();
    let mut at = 0;
    for range in ranges {
        if range.start >= at {
            kept.extend([&text[at..range.start], MASK]);
        }
        at = at.max(range.end);
    }
    Cow::Owned(kept + &text[at..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_found_and_masked() {
        let value = "a1".repeat(45);
        let key = format!(
            "+-----BEGIN RSA {0}-----\n+{value}\n+-----END RSA {0}-----",
            "PRIVATE KEY"
        );
        let prefixed = [
            "ghp_",
            "github_pat_",
            "xoxb-",
            "sk-ant-",
            "sk-proj-",
            "sk_live_",
            "npm_",
            "glpat-",
            "eyJhbGciOiJI.eyJzdWIiOiIx.",
            "Bearer ",
            "\"Api-Key\": \"",
            "DB_PASSWORD = ",
        ]
        .map(|prefix| format!("{prefix}{value}"));
        let others = [
            format!("AKIA{}", "A2".repeat(8)),
            format!("AIza{}", &value[..35]),
            format!("pg://me:{value}@db"),
            format!("sk-{value}T3BlbkFJ{value}"),
            key,
        ];
        for text in prefixed.into_iter().chain(others) {
            let masked = redacted(&text);
            assert!(
                has_secret(&text)
                    && masked.contains(MASK)
                    && !masked.to_lowercase().contains("a1a1")
                    && !masked.contains("A2A2"),
                "{masked}"
            );
            assert_eq!(masked.lines().count(), text.lines().count());
        }
    }

    #[test]
    fn a_model_gets_no_random_string_of_any_shape_but_does_get_names_and_commits() {
        let unknown = "acme_Zk83hQp0LmX7vB2nR9tYw4sD";
        assert_eq!(
            masked_for_model(&format!("+key({unknown})")),
            "+key([redacted])"
        );
        let code = "secp256k1_ec_pubkey_tweak_add(AbstractSingletonProxyFactoryBean) \
            ee93922a1b2c3d4e5f60718293a4b5c6d7e8f901";
        assert_eq!(masked_for_model(code), code);
    }

    #[test]
    fn names_and_placeholders_are_no_secrets() {
        for text in [
            &format!("ghp_{}", "x".repeat(36)),
            "token = env.token()",
            "https://me:password@host",
            "task-ant-colony",
        ] {
            assert!(!has_secret(text), "{text}");
        }
        assert_eq!(
            leaked(
                &format!("if line == \"-----BEGIN {}-----\" {{", "PRIVATE KEY"),
                "parse(rest)"
            ),
            None
        );
    }
}
