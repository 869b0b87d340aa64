//! The one or two questions that reading a subject takes.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::VariantNames;
use tokio::sync::OnceCell;

use super::default_branch::DefaultBranch;
use crate::domain::item::{Confidence, Item};
use crate::domain::reading::{Conclusion, Met, Reading, ReadingOrigin, fingerprint};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Thread, Ticket};
use crate::engine::Engine;
use crate::llm::schema::{integer, list, object, one_of, or_null, text};
use crate::llm::{Llm, Prompt, Shape, Tier};
use crate::reader::answer::{self, AnswerCheck, LONGEST_SUMMARY, MOST_GROUNDS, TicketAnswer};
use crate::reader::look_up;
use crate::reader::thread::{ThreadAnswer, ThreadCase};
use crate::reader::ticket::TicketCase;
use crate::status::Maintainers;

pub struct Reader<'a> {
    engine: &'a Engine,
    /// The demo has none, and replays its answers.
    pub llm: Option<&'a Llm<'a>>,
    origin: ReadingOrigin,
    branch: OnceCell<DefaultBranch<'a>>,
}

fn confidence() -> Value {
    one_of(&["high", "medium", "low"])
}

fn ticket_shape(ticket: &Ticket, may_look_up: bool) -> Shape {
    let steps = answer::steps_for(ticket).iter().map(<&str>::from);
    let steps = Vec::from_iter(steps.chain([answer::NOTHING_TO_DO, answer::CANNOT_TELL]));
    let turns = Vec::from_iter(answer::turns_for(ticket).iter().map(<&str>::from));
    let ground = object([("source", text(200)), ("quote", or_null(text(300)))]);
    let mut fields = vec![
        ("summary", text(LONGEST_SUMMARY)),
        ("turn", one_of(&turns)),
        ("grounds", list(ground, MOST_GROUNDS)),
        ("step", one_of(&steps)),
        ("argument", or_null(text(200))),
        ("text", or_null(text(1500))),
        ("confidence", confidence()),
    ];
    if ticket.pull.is_none() {
        fields.push(("remains", or_null(text(200))));
        fields.push(("dropped_leads", list(integer(), 10)));
    }
    if may_look_up {
        let wanted = object([("words", list(text(80), 5)), ("paths", list(text(200), 3))]);
        fields.push(("look_up", or_null(wanted)));
    }
    Shape::Json(object(fields))
}

fn thread_shape() -> Shape {
    Shape::Json(object([
        ("summary", text(LONGEST_SUMMARY)),
        (
            "disposition",
            one_of(&["accept-as-is", "policy-override", "needs-my-decision"]),
        ),
        ("type", or_null(one_of(&["bug", "feature"]))),
        ("reasoning", text(300)),
        ("policy_file", or_null(text(200))),
        ("policy_quote", or_null(text(400))),
        ("met", one_of(Met::VARIANTS)),
        ("commit", or_null(text(64))),
        ("confidence", confidence()),
    ]))
}

impl<'a> Reader<'a> {
    pub fn new(engine: &'a Engine, llm: Option<&'a Llm<'a>>, origin: ReadingOrigin) -> Self {
        Self {
            engine,
            llm,
            origin: if llm.is_some() {
                origin
            } else {
                ReadingOrigin::Recorded
            },
            branch: OnceCell::new(),
        }
    }

    fn room(&self) -> usize {
        self.engine.options.judge(&self.engine.config).prompt_bytes as usize
    }

    /// `None` if the demo has no answer for the subject.
    async fn ask<T: DeserializeOwned>(&self, key: &str, prompt: Prompt) -> Result<Option<T>> {
        if let Some(llm) = self.llm {
            return llm.decide(prompt).await.map(Some);
        }
        let recorded = self.engine.options.recorded_answers.as_ref();
        Ok(recorded
            .and_then(|it| it.get(key))
            .map(T::deserialize)
            .transpose()?)
    }

    /// An `Err` is a call that failed. An answer that fails a check gives a dropped reading.
    pub async fn read(&self, item: &Item, snapshot: &Snapshot) -> Result<Option<Reading>> {
        let target = &item.subject.target;
        let ticket = snapshot.ticket_of(target).context("it is gone")?;
        let maintainers = Maintainers::of(snapshot);
        match snapshot.thread_of(target) {
            Some(thread) => {
                self.read_thread(ticket, thread, &maintainers, snapshot)
                    .await
            }
            None => {
                let room = self.room();
                self.read_ticket(TicketCase {
                    item,
                    ticket,
                    maintainers: &maintainers,
                    snapshot,
                    room,
                })
                .await
            }
        }
    }

    async fn read_ticket(&self, case: TicketCase<'_>) -> Result<Option<Reading>> {
        let TicketCase {
            ticket, snapshot, ..
        } = case;
        let branch = self
            .branch
            .get_or_init(|| DefaultBranch::of(self.engine, snapshot))
            .await;
        let steps = match ticket.pull {
            None => include_str!("../../../assets/prompts/read-issue.md"),
            Some(_) => include_str!("../../../assets/prompts/read-pull.md"),
        };
        let task = format!(
            "{}\n{steps}",
            include_str!("../../../assets/prompts/read.md")
        );
        let may_look_up = ticket.pull.is_none() && ticket.is_open() && branch.is_in_clone();
        let mut dossier = case.dossier(&branch.rules);
        if may_look_up {
            look_up::write_mentions(&mut dossier, case, &branch.log_since(ticket.created_at));
        }
        let key = format!("#{}", ticket.number);
        let ask = async |input: &str, may_look_up| {
            let prompt = Prompt::new(Tier::Main, &task, input, ticket_shape(ticket, may_look_up));
            self.ask::<TicketAnswer>(&key, prompt).await
        };
        let mut answer = ask(&dossier.text, may_look_up).await?;
        let wanted = answer.as_mut().and_then(|it| it.look_up.take());
        if let Some(wanted) = wanted.filter(|it| may_look_up && !it.is_empty()) {
            branch.look_up(&wanted, case, &mut dossier).await?;
            answer = ask(&dossier.text, false).await?;
        }
        let check = AnswerCheck {
            case,
            dossier: &dossier,
            release_of: &|sha| branch.first_release_with(sha),
        };
        Ok(answer.map(|it| self.settled(check.reading(&it), ticket, None)))
    }

    pub async fn read_thread(
        &self,
        pull: &Ticket,
        thread: &Thread,
        maintainers: &Maintainers<'_>,
        snapshot: &Snapshot,
    ) -> Result<Option<Reading>> {
        let case = ThreadCase {
            pull,
            thread,
            maintainers,
            snapshot,
            room: self.room(),
            origin: self.origin,
        };
        let code = self.engine.thread_code(case).await;
        let dossier = case.dossier(&code);
        let task = include_str!("../../../assets/prompts/thread.md");
        let prompt = Prompt::new(Tier::Main, task, &dossier.text, thread_shape());
        let key = format!("#{} {}", pull.number, thread.place());
        let answer = self.ask::<ThreadAnswer>(&key, prompt).await?;
        Ok(answer.map(|it| self.settled(case.reading(it, &code, &dossier), pull, Some(thread))))
    }

    fn settled(
        &self,
        checked: Result<Reading>,
        ticket: &Ticket,
        thread: Option<&Thread>,
    ) -> Reading {
        match checked {
            Ok(reading) => Reading {
                origin: self.origin,
                ..reading
            },
            Err(why) => Reading {
                fingerprint: fingerprint(ticket, thread),
                origin: self.origin,
                summary: String::new(),
                confidence: Confidence::Low,
                grounds: Vec::new(),
                conclusion: Conclusion::Dropped(why.to_string()),
            },
        }
    }
}
