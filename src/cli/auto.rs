//! `auto`: a scan and a run, with a policy in place of the operator.

use anyhow::Result;

use super::output::{StatusLine, print, warn};
use super::runs::cancel_on_signal;
use super::{Ending, Start};
use crate::domain::item::Scope;
use crate::domain::run::Run;
use crate::engine::{Engine, Front};
use crate::report::{Format, unattended};

pub const OPT_IN: &str = "Unattended runs are off, so `auto` changes nothing. To turn them on, put \
    `auto = true` under `[tidy]` in .tidewatch.toml on the default branch.";

pub async fn auto(
    mut start: Start,
    scope_names: &[String],
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = if scope_names.is_empty() {
        Scope::tidy()
    } else {
        Scope::parse_all(scope_names)?
    };
    start.options.is_unattended = true;
    let cancel = cancel_on_signal()?;
    let once = async |engine: &Engine| {
        let progress = StatusLine::new();
        let front = Front {
            report: &|report| progress.show(report),
            warn: &|text| progress.warn(text),
        };
        let outcome = engine.auto(&scopes, dry_run, &cancel, front).await?;
        drop(progress);
        let Some(outcome) = outcome else {
            warn(&format!(
                "Another unattended run is at work on {}, so this one changes nothing.",
                engine.name()
            ));
            return Ok(Ending::Done);
        };
        print(&unattended::render(format, &outcome))?;
        if outcome.folder.is_none() && !outcome.snapshot.settings.tidy.auto {
            warn(OPT_IN);
        }
        Ending::done_if(outcome.runs.iter().all(Run::is_verified)).or_failures(outcome.failures)
    };
    start.on_each(&scopes, format, once).await
}
