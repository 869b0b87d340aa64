//! Whether conversations may be sent to a model, and saving the user's answer to that.

use anyhow::{Context, Result};

use crate::domain::settings::{Agent, JudgeSettings, ReadMode};
use crate::engine::Engine;
use crate::engine::load::facts::Header;

pub enum Consent {
    Given,
    /// There is a model, or an agent that could be one.
    Needed(ConsentQuestion),
    Refused,
    NoModel,
}

#[derive(Clone)]
pub struct ConsentQuestion {
    pub repo: String,
    pub is_private: bool,
    /// The user has said yes for public repositories, so only this one is in question.
    pub is_only_for_repo: bool,
    pub candidates: Candidates,
}

#[derive(Clone)]
pub enum Candidates {
    /// Where the model that is set sends text.
    Configured(String),
    /// The agents on the PATH, and the model that Codex's own settings name.
    Agents(Vec<Agent>, Option<String>),
}

pub struct ConsentAnswer {
    /// `None` leaves `judge.read` as it is.
    pub mode: Option<ReadMode>,
    pub agent: Option<Agent>,
    pub model: Option<String>,
}

impl Engine {
    /// The settings, with what the user has answered since they were read.
    pub fn judge_settings(&self) -> JudgeSettings {
        self.options.judge(&self.config)
    }

    /// One that has not been synced may be private.
    fn is_private(&self) -> bool {
        let repository = self.cache.get::<Header>().ok().and_then(|it| it.repository);
        repository.is_none_or(|it| it.is_private)
    }

    /// Whether it is public, or the user has said yes for it.
    pub(in crate::engine) fn is_cleared(&self, settings: &JudgeSettings) -> bool {
        self.options.is_told_to_read
            || settings.private_repos.iter().any(|it| self.is_called(it))
            || !self.is_private()
    }

    /// `None` without a model, or without the user's consent for this repository.
    pub fn read_mode(&self) -> Option<ReadMode> {
        let settings = self.judge_settings();
        match settings.read {
            _ if self.options.is_unattended => None,
            _ if self.options.recorded_answers.is_some() => Some(ReadMode::Always),
            _ if !settings.is_on() => None,
            _ if self.options.is_told_to_read => Some(ReadMode::OnRequest),
            mode => mode.filter(|it| *it != ReadMode::Never && self.is_cleared(&settings)),
        }
    }

    pub fn consent(&self) -> Result<Consent> {
        let settings = self.judge_settings();
        if self.read_mode().is_some() {
            return Ok(Consent::Given);
        }
        if settings.read == Some(ReadMode::Never) {
            return Ok(Consent::Refused);
        }
        let environment = self.environment();
        let agents = match settings.agent_in_use() {
            Some(agent) if settings.read.is_none() && settings.model.is_none() => vec![agent],
            _ if settings.is_on() => Vec::new(),
            _ => self
                .installed_agents()
                .into_iter()
                .map(|(agent, _)| agent)
                .collect(),
        };
        let candidates = match self.llm_with(settings.clone())? {
            _ if !agents.is_empty() => Candidates::Agents(agents, environment.codex_model()),
            Some(llm) => Candidates::Configured(llm.destination()),
            None => return Ok(Consent::NoModel),
        };
        Ok(Consent::Needed(ConsentQuestion {
            repo: self.name(),
            is_private: self.is_private(),
            is_only_for_repo: settings.is_on() && settings.read.is_some(),
            candidates,
        }))
    }

    /// Saves the answer in the user's own settings. It holds at once, for every open repository.
    pub fn save_consent(&self, answer: ConsentAnswer) -> Result<()> {
        let mut settings = self.judge_settings();
        let mut values: Vec<(&str, toml_edit::Value)> = Vec::new();
        if let Some(mode) = answer.mode {
            settings.read = Some(mode);
            values.push(("read", mode.to_string().into()));
        }
        if let Some(agent) = answer.agent {
            settings.agent = Some(agent);
            values.push(("agent", agent.to_string().into()));
        }
        if let Some(model) = answer.model {
            values.push(("model", model.as_str().into()));
            settings.model = Some(model);
        }
        if answer.mode != Some(ReadMode::Never) && !self.is_cleared(&settings) {
            settings.private_repos.push(self.name());
            values.push(("private_repos", settings.private_repos.iter().collect()));
        }
        let file = self
            .options
            .config_file
            .clone()
            .or_else(|| self.environment().user_config());
        let file =
            file.context("there is no folder for your settings; set HOME, or give --config")?;
        crate::config::saving::save(&file, "judge", values)?;
        *self
            .options
            .answered_judge
            .lock()
            .expect("no holder panics") = Some(settings);
        Ok(())
    }
}
