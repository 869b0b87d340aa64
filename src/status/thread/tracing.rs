//! What a pull request's commits did at a thread's place. If in doubt, it claims nothing.

use crate::domain::review::{Change, diff_lines};
use crate::domain::ticket::{ChangeExtent, Commit, Excerpt, LineChange, LineHistory, Pull, Thread};
use crate::prose::{Prose, Topic};
use crate::text::alignment::{NEIGHBOURS, Passage, Standing, occurrences, says_little, squeezed};

/// How many lines are shown above and below the flagged ones.
pub const CONTEXT: usize = 2;
/// This many lines above and below the flagged ones count as being beside them.
const BESIDE: usize = 3;

/// A file as one commit has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version<'a> {
    Absent,
    Text(&'a str),
    Unreadable,
}

/// Looks up a commit's version of a path.
pub type Versions<'a> = dyn Fn(&str, &str) -> Version<'a> + 'a;

fn unknown(why: &str) -> LineHistory {
    LineHistory::Unknown(why.to_owned())
}

/// Returns why the thread cannot be traced, if that is clear without reading any file.
pub fn untraceable(pull: &Pull, thread: &Thread) -> Option<LineHistory> {
    let said_at = thread.opening().created_at;
    let why = if thread.original_line.is_none() {
        "the comment is on the whole file"
    } else if thread.on_deleted_side {
        "the comment is on deleted lines"
    } else if thread.flagged_lines().is_empty() {
        "the flagged lines are not in the hunk"
    } else if pull
        .commits
        .last()
        .is_none_or(|last| last.sha != pull.head_sha)
    {
        "GitHub does not list all of its commits"
    } else if pull
        .commits
        .iter()
        .all(|commit| commit.committed_at <= said_at)
        || thread.original_commit.as_ref() == Some(&pull.head_sha)
    {
        "no commit came after the comment"
    } else {
        return None;
    };
    Some(unknown(why))
}

fn lines_of(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn holds(file: &[&str], lines: &[&str]) -> bool {
    !occurrences(lines, file).is_empty()
}

/// What the head has at a thread's place, before any history is read.
pub struct SightedChange<'a> {
    extent: ChangeExtent,
    /// The lines that stood there and no longer do. For a change beside the flagged lines, they may
    /// not be known.
    old: Vec<&'a str>,
    /// The lines that are new there.
    new: Vec<&'a str>,
    now: Option<Excerpt>,
}

/// One thread, and the versions of its file.
pub struct ThreadTracer<'a> {
    pub pull: &'a Pull,
    pub thread: &'a Thread,
    /// The path that the file has at the head.
    pub path: &'a str,
    pub versions: &'a Versions<'a>,
}

impl<'a> ThreadTracer<'a> {
    /// Returns the file's lines at a commit, under its new or its old path. An absent file has no
    /// lines, and an unreadable one gives `None`.
    fn file_at(&self, commit: &str) -> Option<Vec<&'a str>> {
        let version = match (self.versions)(commit, self.path) {
            Version::Absent => (self.versions)(commit, &self.thread.path),
            version => version,
        };
        match version {
            Version::Text(text) => Some(lines_of(text)),
            Version::Absent => Some(Vec::new()),
            Version::Unreadable => None,
        }
    }

    /// Returns the file as the reviewer saw it, and where the flagged lines end in it. After a
    /// force-push, that version is often gone.
    fn original(&self) -> Option<(Vec<&'a str>, usize)> {
        let commit = self.thread.original_commit.as_ref()?;
        let Version::Text(text) = (self.versions)(commit, &self.thread.path) else {
            return None;
        };
        let (file, end) = (lines_of(text), self.thread.original_line? as usize);
        let is_as_in_hunk = file.get(..end)?.ends_with(&self.thread.passage().lines);
        is_as_in_hunk.then_some((file, end))
    }

    /// Returns the lines that stood below the flagged ones. A hunk ends at the flagged lines, so
    /// these come from the original file, or from the hunk of a thread further down.
    fn below(&self) -> Vec<&'a str> {
        if let Some((file, end)) = self.original() {
            return file.into_iter().skip(end).take(NEIGHBOURS).collect();
        }
        let thread = self.thread;
        let end = thread.original_line.unwrap_or(0);
        let own = thread.passage().lines;
        let after_own = |other: &'a Thread| {
            let lines = diff_lines(&other.diff_hunk).filter(|line| line.is_on_new_side());
            let mut lines = lines.skip_while(|line| line.new < end);
            let last = lines.next().filter(|line| line.new == end)?;
            (own.last() == Some(&last.text))
                .then(|| Vec::from_iter(lines.take(NEIGHBOURS).map(|line| line.text)))
        };
        let others = self.pull.threads.iter();
        others
            .filter(|other| {
                other.path == thread.path && other.original_commit == thread.original_commit
            })
            .filter_map(after_own)
            .max_by_key(Vec::len)
            .unwrap_or_default()
    }

    fn flagged(&self) -> Passage<'a> {
        Passage {
            below: self.below(),
            ..self.thread.passage()
        }
    }

    /// Returns the flagged lines, extended upwards until one has real content. A comment on a brace
    /// or a blank line is about the code that it closes.
    fn distinctive_passage(&self) -> Passage<'a> {
        let mut passage = self.flagged();
        while passage.lines.iter().all(|line| says_little(line))
            && let Some(line) = passage.above.pop()
        {
            passage.lines.insert(0, line);
        }
        passage
    }

    /// Scores how well the file at the head matches the thread's place. The score chooses among the
    /// files to which the thread's file may have been renamed.
    pub fn likeness(&self) -> Option<f32> {
        let file = self.file_at(&self.pull.head_sha)?;
        Some(self.distinctive_passage().place_in(&file)?.score)
    }

    /// Returns the change that the head shows at the thread's place. If none can be seen, the `Err`
    /// is the final answer, and no history needs to be read.
    pub fn change_at_head(&self) -> Result<SightedChange<'a>, LineHistory> {
        let head = self.file_at(&self.pull.head_sha);
        let head = head.ok_or_else(|| unknown("the file could not be fetched"))?;
        let passage = self.distinctive_passage();
        if passage.lines.iter().all(|line| line.trim().is_empty()) {
            return Err(unknown("the flagged lines and all above them are blank"));
        }
        let standing = passage.place_in(&head).map(|it| it.standing);
        let standing = standing.filter(|it| !self.is_tracked_elsewhere(it));
        if let Some(applied) = self.applied(&head, standing.as_ref()) {
            return Ok(applied);
        }
        let sighting = |standing: Option<&Standing>| {
            let place = standing.map(Standing::range);
            let stands = &head[place.clone().unwrap_or_default()];
            SightedChange {
                extent: ChangeExtent::Flagged,
                old: passage.lines.clone(),
                new: without(stands, &passage.lines),
                now: place.map(|place| Excerpt::around(self.path, &head, place, CONTEXT)),
            }
        };
        match &standing {
            Some(Standing::Same(place)) if self.is_respaced(&head[place.clone()], &passage) => {
                Ok(sighting(standing.as_ref()))
            }
            Some(Standing::Same(place)) => self
                .beside(&head, place.start, place.end, &passage)
                .ok_or(LineHistory::Unchanged),
            _ if self.have_moved(&head, &passage) => Err(LineHistory::Unchanged),
            // A line that stood near the flagged ones all along is not a new version of them.
            Some(Standing::Altered(place))
                if self.stood_already(&head[place.clone()], &passage) =>
            {
                Ok(sighting(Some(&Standing::Gone(place.start))))
            }
            _ => Ok(sighting(standing.as_ref())),
        }
    }

    /// Whether GitHub puts the thread's line far from the place that was found. GitHub follows the
    /// line while a thread is not outdated, and if the two disagree, neither place is sure.
    fn is_tracked_elsewhere(&self, standing: &Standing) -> bool {
        let tracked = self.thread.line.filter(|_| !self.thread.outdated);
        !matches!(standing, Standing::Same(_))
            && tracked.is_some_and(|line| standing.range().end.abs_diff(line as usize) > NEIGHBOURS)
    }

    fn stood_already(&self, lines: &[&str], passage: &Passage) -> bool {
        let neighbours = [&passage.above[..], &passage.below].concat();
        let keeps_none = without(lines, &passage.lines).len() == lines.len();
        keeps_none && without(lines, &neighbours).is_empty()
    }

    /// Whether the lines changed in white space, which counts only if the reviewer asked about it.
    fn is_respaced(&self, stands: &[&str], passage: &Passage) -> bool {
        let without_blanks = |lines: &[&str]| {
            Vec::from_iter(
                lines
                    .iter()
                    .filter(|it| !it.is_empty())
                    .map(|it| it.to_string()),
            )
        };
        Prose::of(&self.thread.opening().body).touches_on(Topic::WhiteSpace)
            && without_blanks(stands) != without_blanks(&passage.lines)
    }

    /// Whether the flagged lines have only moved. The same text elsewhere is taken to be them,
    /// unless the file is known to have had more copies of it before.
    fn have_moved(&self, head: &[&str], passage: &Passage) -> bool {
        let left = occurrences(&passage.lines, head).len();
        let before = match self.original() {
            Some((file, _)) => occurrences(&passage.lines, &file).len(),
            None => {
                let known = [
                    &self.thread.passage().above[..],
                    &self.thread.passage().lines,
                    &passage.below,
                ];
                occurrences(&passage.lines, &known.concat()).len()
            }
        };
        left > 0 && left >= before
    }

    fn applied(&self, head: &[&'a str], standing: Option<&Standing>) -> Option<SightedChange<'a>> {
        let (_, blocks) = self.thread.suggestion()?;
        let [block] = &blocks[..] else { return None };
        let flagged = self.flagged();
        let suggested = Passage {
            lines: block.lines().collect(),
            ..flagged.clone()
        };
        let place = match standing {
            Some(Standing::Gone(at)) if suggested.lines.is_empty() => *at..*at,
            _ if suggested.lines.is_empty() || suggested.lines == flagged.lines => return None,
            _ => match suggested.place_in(head)?.standing {
                Standing::Same(place) => place,
                _ => return None,
            },
        };
        let stands = &head[place.clone()];
        let run = |lines: &[&str]| squeezed(&lines.concat());
        let is_new = match standing {
            _ if run(&suggested.lines) == run(&flagged.lines) => stands == suggested.lines,
            // If the old lines are still there, the suggestion can have been applied only if it
            // adds to them.
            Some(Standing::Same(old)) => {
                let is_added = |lines: &[&str]| {
                    !holds(
                        &[&flagged.above[..], &flagged.lines, &flagged.below].concat(),
                        lines,
                    )
                };
                place.start <= old.start && old.end <= place.end && is_added(stands)
            }
            _ => true,
        };
        is_new.then(|| SightedChange {
            extent: ChangeExtent::Suggested,
            new: without(stands, &flagged.lines),
            old: flagged.lines,
            now: Some(Excerpt::around(self.path, head, place, CONTEXT)),
        })
    }

    /// Looks for a change in the few lines on either side of the flagged ones, which stand from
    /// `start` to `end` at the head.
    fn beside(
        &self,
        head: &[&'a str],
        start: usize,
        end: usize,
        passage: &Passage<'a>,
    ) -> Option<SightedChange<'a>> {
        let nearest = |lines: &mut dyn Iterator<Item = &&'a str>| -> Vec<&'a str> {
            lines
                .filter(|line| !line.trim().is_empty())
                .take(BESIDE)
                .copied()
                .collect()
        };
        let sides = [
            (
                nearest(&mut passage.above.iter().rev()),
                nearest(&mut head[..start].iter().rev()),
            ),
            (
                nearest(&mut passage.below.iter()),
                nearest(&mut head[end..].iter()),
            ),
        ];
        let known = [&passage.above[..], &passage.below].concat();
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (then, mut now) in sides {
            now.truncate(then.len());
            let near = &head[start.saturating_sub(NEIGHBOURS)..head.len().min(end + NEIGHBOURS)];
            old.extend(without(&then, near));
            new.extend(without(&now, &known));
        }
        (!old.is_empty() || !new.is_empty()).then(|| SightedChange {
            extent: ChangeExtent::Beside,
            old,
            new,
            now: Some(Excerpt::around(self.path, head, start..end, BESIDE + 1)),
        })
    }

    /// Finds in the history which commit made the change. It needs the file at every commit, and at
    /// the first commit's parent.
    pub fn attribute(&self, sighting: SightedChange<'a>) -> LineHistory {
        let commits = &self.pull.commits;
        let base = commits.first().and_then(|first| first.parents.first());
        let files: Option<Vec<Vec<&str>>> = base.and_then(|base| {
            let all = [base]
                .into_iter()
                .chain(commits.iter().map(|commit| &commit.sha));
            all.map(|commit| self.file_at(commit)).collect()
        });
        let Some(files) = files else {
            return unknown("the file could not be fetched");
        };
        match self.commit_of_change(&sighting, &files) {
            Ok(commit) => LineHistory::Changed(LineChange {
                extent: sighting.extent,
                commit: commit.map(|commit| commit.sha.clone()),
                now: sighting.now,
            }),
            Err(_) if sighting.extent == ChangeExtent::Beside => LineHistory::Unchanged,
            Err(why) => unknown(why),
        }
    }

    /// Returns the commit that made the change, if one can be named. An `Err` says why the change
    /// is not evidence. `files` has the base's version of the file, then each commit's.
    fn commit_of_change(
        &self,
        sighting: &SightedChange,
        files: &[Vec<&str>],
    ) -> Result<Option<&'a Commit>, &'static str> {
        let commits = &self.pull.commits;
        let said_at = self.thread.opening().created_at;
        let is_rewritten = commits
            .iter()
            .all(|it| Some(&it.sha) != self.thread.original_commit.as_ref());
        let remover = self.remover(sighting, files);
        if remover.is_none() && self.came_from_base(sighting, files) {
            return Err("the change came from the base branch");
        }
        match remover
            .or_else(|| writer(sighting, files))
            .map(|at| &commits[at])
        {
            Some(commit) if commit.parents.len() > 1 => Err("the change came in a merge"),
            Some(commit) if commit.committed_at <= said_at => {
                Err("the lines changed before the comment")
            }
            Some(commit) => Ok(Some(commit)),
            None if sighting.extent == ChangeExtent::Beside
                && !is_rewritten
                && sighting.new.is_empty() =>
            {
                Ok(None)
            }
            None if !is_rewritten && !holds_any(files, &sighting.old) => {
                Err("the hunk does not match the file")
            }
            None => Ok(None),
        }
    }

    /// Returns the index of the last commit that took the old lines from their place.
    fn remover(&self, sighting: &SightedChange, files: &[Vec<&str>]) -> Option<usize> {
        if sighting.extent == ChangeExtent::Beside {
            return None;
        }
        let passage = self.distinctive_passage();
        let counts = Vec::from_iter(
            files
                .iter()
                .map(|file| occurrences(&passage.lines, file).len()),
        );
        let at = (0..files.len() - 1).rfind(|&at| counts[at] > counts[at + 1])?;
        let stands = |file: &[&str]| {
            passage
                .place_in(file)
                .is_some_and(|it| matches!(it.standing, Standing::Same(_)))
        };
        // A passage that occurs only once can be recognised without its neighbours, unless the pull
        // request added it and the base has a copy of its own.
        let is_added = self
            .thread
            .flagged_lines()
            .iter()
            .all(|line| line.change == Change::Added);
        let was_alone = counts[at] == 1 && !(is_added && counts[0] > 0);
        (was_alone || (stands(&files[at]) && !stands(&files[at + 1]))).then_some(at)
    }

    fn came_from_base(&self, sighting: &SightedChange, files: &[Vec<&str>]) -> bool {
        let (base, head) = (&files[0], &files[files.len() - 1]);
        let hunk = || diff_lines(&self.thread.diff_hunk);
        let with =
            |change| Vec::from_iter(hunk().filter(|it| it.change == change).map(|it| it.text));
        // If the pull request had removed a line and now keeps it, that change is its own and not
        // the base's.
        let new = without(&sighting.new, &with(Change::Removed));
        let telling: Vec<&str> = new.into_iter().filter(|line| !says_little(line)).collect();
        let is_all_in_base = !telling.is_empty()
            && telling
                .iter()
                .all(|line| count(base, line) >= count(head, line));
        let gone = match sighting.extent {
            ChangeExtent::Beside => sighting.old.clone(),
            _ => without(&sighting.old, &sighting.now_lines()),
        };
        let added = with(Change::Added);
        let lost_none_of_its_own = without(&gone, &added).len() == gone.len()
            || without(&gone, head)
                .iter()
                .all(|line| !added.contains(line));
        let base_lost_them =
            !gone.is_empty() && lost_none_of_its_own && !holds(base, &sighting.old);
        is_all_in_base
            || (base_lost_them && (telling.is_empty() || sighting.extent == ChangeExtent::Flagged))
    }
}

impl SightedChange<'_> {
    /// Returns the lines that stand at the thread's place in the head.
    fn now_lines(&self) -> Vec<&str> {
        let Some(now) = &self.now else {
            return Vec::new();
        };
        let lines = now.lines.iter().skip(now.place.start + 1 - now.first_line);
        lines.take(now.place.len()).map(String::as_str).collect()
    }
}

fn count(file: &[&str], line: &str) -> usize {
    file.iter()
        .filter(|other| other.trim() == line.trim())
        .count()
}

fn holds_any(files: &[Vec<&str>], lines: &[&str]) -> bool {
    files.iter().any(|file| holds(file, lines))
}

/// Returns the lines that are not blank and not among `others`.
fn without<'a>(lines: &[&'a str], others: &[&str]) -> Vec<&'a str> {
    let others: std::collections::HashSet<String> =
        others.iter().map(|line| squeezed(line)).collect();
    let is_kept = |line: &&str| !line.trim().is_empty() && !others.contains(&squeezed(line));
    lines.iter().copied().filter(is_kept).collect()
}

/// Returns the index of the commit that wrote all the new lines, if a single one did. A line that
/// occurs more than once is ignored, as its text cannot be traced.
fn writer(sighting: &SightedChange, files: &[Vec<&str>]) -> Option<usize> {
    let head = files.last()?;
    let traceable = sighting
        .new
        .iter()
        .filter(|line| !says_little(line) && count(head, line) == 1);
    let mut writers = traceable.map(|line| files.iter().rposition(|file| count(file, line) == 0));
    let first = writers.next()??;
    writers.all(|other| other == Some(first)).then_some(first)
}

/// Whether the flagged lines are now in another file, which did not have them at `before`.
pub fn are_in_another_file(tracer: &ThreadTracer, before: &str, others: &[String]) -> bool {
    let lines = tracer.distinctive_passage().lines;
    let has = |commit: &str, path: &str| {
        matches!((tracer.versions)(commit, path),
        Version::Text(text) if holds(&lines_of(text), &lines))
    };
    others
        .iter()
        .any(|path| has(&tracer.pull.head_sha, path) && !has(before, path))
}
