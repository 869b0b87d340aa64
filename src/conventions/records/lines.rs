//! A text as lines that keep their endings, so that an edit changes only the lines that it means
//! to.

use std::ops::Range;

pub struct Lines {
    has_bom: bool,
    /// Each line's content and ending.
    lines: Vec<(String, &'static str)>,
    newline: &'static str,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let bare = text.strip_prefix('\u{feff}');
        let separator = if text.contains('\n') { '\n' } else { '\r' };
        let split = |line: &str| {
            let ending = ["\r\n", "\n", "\r"]
                .into_iter()
                .find(|ending| line.ends_with(ending))
                .unwrap_or("");
            (line[..line.len() - ending.len()].to_owned(), ending)
        };
        let lines: Vec<_> = bare
            .unwrap_or(text)
            .split_inclusive(separator)
            .map(split)
            .collect();
        let newline = lines
            .first()
            .map(|(_, ending)| *ending)
            .filter(|ending| !ending.is_empty())
            .unwrap_or("\n");
        Self {
            has_bom: bare.is_some(),
            lines,
            newline,
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn get(&self, at: usize) -> &str {
        self.lines.get(at).map_or("", |(content, _)| content)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        self.lines.iter().map(|(content, _)| content.as_str())
    }

    /// The lines that are not part of a code fence, with their positions.
    pub fn unfenced(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut fence = Fence::default();
        self.iter()
            .enumerate()
            .filter(move |(_, line)| !fence.takes(line))
    }

    /// Returns the position after the last non-blank line before `end`, which is where added text
    /// belongs.
    pub fn after_content(&self, end: usize) -> usize {
        (0..end)
            .rfind(|&at| !self.get(at).trim().is_empty())
            .map_or(0, |at| at + 1)
    }

    pub fn splice<T: Into<String>>(
        &mut self,
        range: Range<usize>,
        new: impl IntoIterator<Item = T>,
    ) {
        let lacks_final_newline = self
            .lines
            .last()
            .is_some_and(|(_, ending)| ending.is_empty());
        let usual = self
            .lines
            .get(range.start)
            .map(|(_, ending)| *ending)
            .filter(|ending| !ending.is_empty())
            .unwrap_or(self.newline);
        if lacks_final_newline && let Some((_, ending)) = self.lines.last_mut() {
            *ending = self.newline;
        }
        self.lines.splice(
            range,
            new.into_iter().map(|content| (content.into(), usual)),
        );
        if lacks_final_newline && let Some((_, ending)) = self.lines.last_mut() {
            *ending = "";
        }
    }

    pub fn insert<T: Into<String>>(&mut self, at: usize, new: impl IntoIterator<Item = T>) {
        self.splice(at..at, new);
    }

    pub fn remove(&mut self, at: usize) {
        self.splice::<String>(at..at + 1, []);
    }

    /// Changes this text to match an edited one. Lines that the edit leaves alone keep their bytes.
    pub fn become_like(&mut self, edited: &str) {
        let (old, new): (Vec<String>, Vec<String>) = (
            self.iter().map(str::to_owned).collect(),
            Self::new(edited).iter().map(str::to_owned).collect(),
        );
        for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new)
            .iter()
            .rev()
        {
            if operation.tag() != similar::DiffTag::Equal {
                self.splice(operation.old_range(), new[operation.new_range()].to_vec());
            }
        }
    }
}

impl std::fmt::Display for Lines {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.has_bom { "\u{feff}" } else { "" })?;
        self.lines
            .iter()
            .try_for_each(|(content, ending)| write!(f, "{content}{ending}"))
    }
}

/// Follows code fences through a text, line by line.
#[derive(Default)]
pub struct Fence(Option<String>);

impl Fence {
    /// The line that would close the fence, if one is open.
    pub fn closing(self) -> Option<String> {
        self.0
    }

    /// Works like [`Self::takes`], but ignores a fence that the following lines never close.
    pub fn takes_if_closed(&mut self, line: &str, following: &[&str]) -> bool {
        let was_open = self.0.is_some();
        let is_taken = self.takes(line);
        if is_taken && !was_open {
            let mut ahead = Self(self.0.clone());
            if !following
                .iter()
                .any(|line| ahead.takes(line) && ahead.0.is_none())
            {
                self.0 = None;
                return false;
            }
        }
        is_taken
    }

    /// Whether the line opens, closes or lies within a fence.
    pub fn takes(&mut self, line: &str) -> bool {
        let line = line.trim();
        let run: String = line
            .chars()
            .take_while(|&c| matches!(c, '`' | '~') && line.starts_with(c))
            .collect();
        match &self.0 {
            Some(opening) if run.starts_with(opening.as_str()) && run == line => self.0 = None,
            Some(_) => {}
            None if run.len() >= 3 && !line[run.len()..].contains('`') => self.0 = Some(run),
            None => return false,
        }
        true
    }
}
