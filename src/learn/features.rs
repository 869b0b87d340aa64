//! What the classifiers and the similarity index see of an issue.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::boilerplate::Boilerplate;
use super::words::{Key, Text, TextLine, Voice, Word, counted, key, pair, plain_words, words};
use crate::domain::ticket::PullSummary;

const PROSE_WORDS: usize = 400;
const OWN_WORDS: usize = 300;
const CODE_WORDS: usize = 200;
const TOPIC_WORDS: usize = 600;
const SHORT_LINES: usize = 40;
/// A word in the title, or a whole line of a trace, adds this weight to a topic.
const EMPHASIS: f32 = 2.0;

pub type Terms = Vec<(Key, f32)>;

/// One view of an issue. Each is scaled alone, so that a long body cannot drown the title.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    All,
    Own,
    Title,
    TitleLetters,
    Layout,
    Code,
    TitleCues,
    BodyCues,
    Topic,
    Paths,
    Author,
}

impl View {
    pub const OF_WORDS: [Self; 4] = [Self::All, Self::Own, Self::Title, Self::Topic];

    pub fn weight(self) -> f32 {
        match self {
            Self::All | Self::Topic | Self::Paths => 1.0,
            Self::Own | Self::BodyCues => 0.6,
            Self::Layout | Self::TitleCues => 0.5,
            Self::Title | Self::TitleLetters => 0.4,
            Self::Code | Self::Author => 0.3,
        }
    }

    /// Whether rare terms weigh more in this view. Cues are common by design, so theirs do not.
    pub fn favours_rare(self) -> bool {
        !matches!(self, Self::TitleCues | Self::BodyCues)
    }

    pub fn feature(self, term: Key) -> Key {
        pair(self as Key + 1, term)
    }
}

pub type Features = Vec<(View, Terms)>;

/// The line of `assets/cues.txt` that each word or pair of words is on.
static CUES: LazyLock<FxHashMap<Key, Key>> = LazyLock::new(|| {
    let mut cues = FxHashMap::default();
    for (line, cue) in include_str!("../../assets/cues.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .zip(1..)
    {
        let mut parts = line.split(',');
        let singles = words(parts.next().unwrap_or_default()).map(|word| word.key);
        let pairs = parts.filter_map(|phrase| words(phrase).map(|word| word.key).reduce(pair));
        cues.extend(singles.chain(pairs).map(|key| (key, cue)));
    }
    cues
});

/// Returns a word's key. All numbers share one key, as a number's value says nothing about the kind
/// of issue.
fn general(word: Word) -> Key {
    if word.is_number() { 0 } else { word.key }
}

fn with_pairs(keys: &[Key]) -> Vec<Key> {
    keys.iter()
        .copied()
        .chain(keys.windows(2).map(|two| pair(two[0], two[1])))
        .collect()
}

fn cues(keys: &[Key]) -> Vec<Key> {
    // A constant term is added, so that after scaling a single cue counts for less than many.
    keys.iter()
        .filter_map(|key| CUES.get(key).copied())
        .chain([0])
        .collect()
}

/// Returns the keys of a line's words. Only the host of a URL is read.
fn prose_keys(line: &str) -> impl Iterator<Item = Key> {
    line.split(' ').flat_map(|part| {
        let host = part
            .split_once("://")
            .map(|(_, rest)| rest.split('/').next().unwrap_or(rest));
        words(host.unwrap_or(part)).map(general)
    })
}

/// Returns the features for an issue's kind, for which both the wording and the chosen template
/// matter.
pub fn of_kind(text: &Text, boilerplate: &Boilerplate) -> Features {
    let title: Vec<Key> = words(&text.title).map(general).collect();
    let mut prose = Vec::new();
    let mut own = Vec::new();
    let mut code = Vec::new();
    let mut layout = Vec::new();
    let mut length = 1usize;
    for line in text.lines() {
        if line.voice == Voice::Code {
            code.extend(words(line.text).map(general).take(CODE_WORDS - code.len()));
            continue;
        }
        let keys: Vec<Key> = prose_keys(line.text).collect();
        length += line.text.len();
        if line.text.len() < 80 && layout.len() < SHORT_LINES {
            layout.push(line.shape());
        }
        if own.len() < OWN_WORDS && boilerplate.is_own(&line) {
            own.extend(keys.iter().take(OWN_WORDS - own.len()));
        }
        prose.extend(keys.iter().take(PROSE_WORDS - prose.len()));
    }
    let opening = prose
        .iter()
        .take(2)
        .fold(key("opening"), |opening, &word| pair(opening, word));
    layout.extend([
        pair(key("length"), length.ilog2()),
        pair(key("code"), code.is_empty().into()),
        opening,
    ]);
    let letters = words(&text.title).flat_map(|word| {
        let chars: Vec<Key> = ['<']
            .into_iter()
            .chain(word.text.chars())
            .chain(['>'])
            .map(Key::from)
            .collect();
        chars
            .windows(4)
            .map(|four| four.iter().fold(1, |all, &c| pair(all, c)))
            .collect::<Vec<_>>()
    });
    let own = with_pairs(&own);
    let headline = with_pairs(&[&[key("^")], &title[..]].concat());
    let views = [
        (View::All, with_pairs(&[&title[..], &prose].concat())),
        (View::BodyCues, cues(&own)),
        (View::Own, [title, own].concat()),
        (View::TitleCues, cues(&headline)),
        (View::Title, headline),
        (View::TitleLetters, letters.collect()),
        (View::Layout, layout),
        (View::Code, code),
    ];
    views
        .into_iter()
        .map(|(view, keys)| (view, counted(keys)))
        .collect()
}

pub fn of_area(text: &Text, boilerplate: &Boilerplate) -> Features {
    vec![(View::Topic, topic(text, boilerplate))]
}

/// Returns a pull request's features. The title weighs more than the description, and the changed
/// paths weigh as much as the title.
pub fn of_pull(pull: &PullSummary, text: &Text) -> Features {
    let title: Vec<Key> = words(&text.title).map(general).collect();
    let headline = with_pairs(&[&[key("^")], &title[..]].concat());
    let prose = text.lines().flat_map(|line| prose_keys(line.text));
    let paths = pull.paths.iter().flat_map(|path| {
        let lower = path.to_lowercase();
        let parts: Vec<Key> = words(&lower).map(general).collect();
        parts.into_iter().chain([key(path)])
    });
    let magnitude = |name, count: u64| pair(key(name), (count + 1).ilog2());
    let size = vec![
        magnitude("files", pull.size.files as u64),
        magnitude("added", pull.size.additions),
        magnitude("deleted", pull.size.deletions),
    ];
    let views = [
        (View::All, headline),
        (View::Own, title.iter().copied().chain(prose).collect()),
        (View::Paths, paths.collect()),
        (View::Layout, size),
        (
            View::Author,
            pull.author.iter().map(|login| key(login)).collect(),
        ),
    ];
    views
        .into_iter()
        .map(|(view, keys)| (view, counted(keys)))
        .collect()
}

/// The words of the title, then those of the body that are the reporter's own.
pub fn own_words<'a>(
    text: &'a Text,
    boilerplate: &'a Boilerplate,
) -> impl Iterator<Item = Word<'a>> {
    let body = text
        .lines()
        .filter(|line| boilerplate.is_own(line))
        .flat_map(|line| plain_words(line.text));
    plain_words(&text.title).chain(body)
}

/// Returns the terms that say what an issue is about. They serve to guess its area and to find
/// similar issues.
pub fn topic(text: &Text, boilerplate: &Boilerplate) -> Terms {
    let own: Vec<TextLine> = text
        .lines()
        .filter(|line| boilerplate.is_own(line))
        .collect();
    let keys = |text| plain_words(text).map(|word| word.key);
    let mut terms = counted(
        own.iter()
            .flat_map(|line| keys(line.text))
            .take(TOPIC_WORDS)
            .collect(),
    );
    let traces = own
        .iter()
        .filter(|line| line.is_trace())
        .take(SHORT_LINES)
        .map(TextLine::shape);
    terms.extend(
        counted(keys(&text.title).chain(traces).collect())
            .into_iter()
            .map(|(key, _)| (key, EMPHASIS)),
    );
    terms.sort_by_key(|(key, _)| *key);
    terms
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0, run.iter().map(|(_, weight)| weight).sum()))
        .collect()
}
