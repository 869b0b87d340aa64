//! The parts of closed and merged pull requests that tidewatch learns from.

use jiff::Timestamp;
use serde::Deserialize;

use super::activity::{WritingFields, account};
use super::ticket::{PathNode, SizeFields};
use super::{ActorNode, FirstNodes, NameNode, Nullable, PageInfo, TotalCount};
use crate::domain::ticket::{Comment, MergeMethod, Pull, PullEnding, PullSummary, Review, Ticket};
use crate::domain::ticket::{is_named_like_a_bot, same_login};

pub struct PastPull {
    pub summary: PullSummary,
    pub url: String,
    pub base: String,
    pub body: String,
    pub updated_at: Timestamp,
    pub merged_at: Option<Timestamp>,
    /// The login of whoever merged it, if that was a person.
    pub merged_by: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PastPullNode {
    number: u64,
    url: String,
    title: String,
    base_ref_name: String,
    updated_at: Timestamp,
    closed_at: Nullable<Timestamp>,
    merged_at: Nullable<Timestamp>,
    merged_by: Nullable<ActorNode>,
    merge_commit: Nullable<MergeCommitNode>,
    labels: FirstNodes<NameNode>,
    files: FirstNodes<PathNode>,
    reviews: Nullable<Beginning<PastReviewNode>>,
    comments: Nullable<Beginning<WritingFields>>,
    #[serde(flatten)]
    size: SizeFields,
    #[serde(flatten)]
    writing: WritingFields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Beginning<T> {
    page_info: PageInfo,
    nodes: Vec<T>,
}

impl<T> Nullable<Beginning<T>> {
    /// Returns the nodes, and whether the list is complete.
    fn into_nodes(self) -> (Vec<T>, bool) {
        self.0.map_or((Vec::new(), false), |it| {
            (it.nodes, !it.page_info.has_next_page)
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PastReviewNode {
    author: Nullable<ActorNode>,
    submitted_at: Nullable<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MergeCommitNode {
    message_headline: String,
    parents: TotalCount,
}

impl MergeCommitNode {
    fn method(&self, number: u64) -> Option<MergeMethod> {
        match self.parents.total_count {
            0 => None,
            1 if self.message_headline.ends_with(&format!("(#{number})")) => {
                Some(MergeMethod::Squash)
            }
            // GitHub truncates a long headline, which cuts off the pull request's number.
            1 if self.message_headline.ends_with('…') => None,
            1 => Some(MergeMethod::Rebase),
            _ => Some(MergeMethod::Merge),
        }
    }
}

fn longest_silence(mut moments: Vec<Timestamp>, ended_at: Timestamp) -> u32 {
    moments.retain(|at| *at < ended_at);
    moments.push(ended_at);
    moments.sort();
    let gaps = moments
        .windows(2)
        .map(|pair| pair[1].duration_since(pair[0]).as_hours() / 24);
    gaps.max()
        .and_then(|days| days.try_into().ok())
        .unwrap_or(0)
}

impl PastPullNode {
    pub fn into_past_pull(self, viewer: &str) -> PastPull {
        let (reviews, has_all_reviews) = self.reviews.into_nodes();
        let (comments, has_all_comments) = self.comments.into_nodes();
        let reviews = reviews.into_iter().map(|review| Review {
            author: account(review.author.0.as_ref(), viewer),
            submitted_at: review.submitted_at.0,
            ..Review::default()
        });
        let comments = comments.into_iter().map(|comment| Comment {
            author: comment.author(viewer),
            body: comment.body,
            created_at: comment.created_at,
            ..Comment::default()
        });
        let pull = Pull {
            paths: self.files.into_iter().map(|file| file.path).collect(),
            size: self.size.into(),
            reviews: reviews.collect(),
            ..Pull::default()
        };
        let ticket = Ticket {
            number: self.number,
            title: self.title.into(),
            author: self.writing.author(viewer),
            body: self.writing.body,
            created_at: self.writing.created_at,
            labels: self.labels.into_iter().map(|label| label.name).collect(),
            comments: comments.collect(),
            ..Ticket::default()
        };

        let by_people = ticket.comments.iter().filter(|it| !it.author.is_bot());
        let moments = by_people
            .map(|comment| comment.created_at)
            .chain(pull.reviews.iter().filter_map(|review| review.submitted_at))
            .chain([ticket.created_at]);
        let at = self
            .merged_at
            .0
            .or(self.closed_at.0)
            .unwrap_or(self.updated_at);
        // bors squashes and pushes by itself, so GitHub reports its merges as closed.
        let by_bors = ticket
            .title
            .starts_with("[Merged by Bors]")
            .then_some("bors");
        let is_bot = |it: &&ActorNode| {
            it.kind == "Bot" || it.login == "bors" || is_named_like_a_bot(&it.login)
        };
        let bot = self
            .merged_by
            .0
            .as_ref()
            .filter(is_bot)
            .map(|it| it.login.as_str());
        let ending = PullEnding {
            merging_bot: bot
                .or(by_bors)
                .filter(|it| !same_login(it, ticket.author.name()))
                .map(str::to_owned),
            at,
            is_merged: self.merged_at.0.is_some() || by_bors.is_some(),
            method: self.merge_commit.0.and_then(|it| it.method(self.number)),
            longest_silence: (has_all_reviews && has_all_comments)
                .then(|| longest_silence(moments.collect(), at)),
        };
        let merger = self.merged_by.0.filter(|merger| merger.kind == "User");
        PastPull {
            summary: PullSummary {
                ending: Some(ending),
                ..PullSummary::of(&ticket, &pull)
            },
            url: self.url,
            base: self.base_ref_name,
            body: ticket.body,
            updated_at: self.updated_at,
            merged_at: self.merged_at.0,
            merged_by: merger.map(|person| person.login),
        }
    }
}
