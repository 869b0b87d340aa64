//! Following a repository to its new name, with its decisions and its journal.
//!
//! A rename shows in one of two ways. Either the user asks for the old name and GitHub answers with
//! the new one, or the user asks for the new name while the store is in the old name's folder.

use anyhow::Result;

use crate::domain::ticket::{RepoName, RepoNames, Repository};
use crate::engine::Engine;
use crate::github::Client;
use crate::store::{Register, Registration, RunLock, Store};
use crate::text::digest;

impl Engine {
    /// Finds the store for a command that needs the journal and does not sync. A name that is new
    /// on this machine may have its store under a former name.
    pub(in crate::engine) async fn find_store(&self) -> Result<()> {
        let is_new = self.has_github() && self.workspace.registration().is_none();
        if is_new
            && !Store::has_work(&self.store.folder())?
            && let Ok(client) = self.client()
        {
            self.follow_rename(client, &client.repository().await?)
                .await?;
        }
        Ok(())
    }

    pub(in crate::engine) async fn follow_rename(
        &self,
        client: &Client,
        now: &Repository,
    ) -> Result<()> {
        let (Some(register), Some(asked)) = (&self.workspace.register, &self.workspace.repo) else {
            return Ok(());
        };
        let before = register.get(&asked.to_string())?;
        let mut after = match before.clone() {
            Some(known) if known.id == now.id => known,
            other => registration_of(asked, other, now, register, client).await?,
        };
        if !after.names.present.eq_ignore_ascii_case(&now.name) {
            let former = std::mem::replace(&mut after.names.present, now.name.clone());
            after.names.former.push(former);
        }
        if !after.names.include(&asked.to_string()) {
            after.names.former.push(asked.to_string());
        }
        let former = &mut after.names.former;
        former.retain(|name| !name.eq_ignore_ascii_case(&now.name));

        let home = register.folder(&after.home);
        if before.as_ref() != Some(&after) {
            if !after.names.former.is_empty() {
                // A run that is under way would go on journalling the old name, so the rename is
                // left to a later sync.
                let Ok(_lock) = RunLock::acquire(&home) else {
                    return Ok(());
                };
                Store::open(&home)?.rename(&after.names)?;
            }
            register_everywhere(register, asked, &after)?;
        }
        if home != self.store.folder() {
            self.store.switch_to(&home)?;
        }
        self.workspace.set_registration(after);
        Ok(())
    }
}

/// Returns the registration for a repository that the name `asked` has not stood for before.
/// `other` is the repository that the name is registered for, if any.
async fn registration_of(
    asked: &RepoName,
    other: Option<Registration>,
    now: &Repository,
    register: &Register,
    client: &Client,
) -> Result<Registration> {
    let name = asked.to_string();
    let home = match other {
        // The other repository lives on under another name and keeps its store, so this one needs a
        // folder of its own.
        Some(other) if !other.names.present.eq_ignore_ascii_case(&name) => {
            format!("{name}~{}", &digest([&now.id])[..8])
        }
        Some(other) => other.home,
        None => name.clone(),
    };
    if !Store::has_work(&register.folder(&home))?
        && let Some(earlier) = under_another_name(now, &name, register, client).await?
    {
        return Ok(earlier);
    }
    Ok(unrenamed(&now.id, &name, home))
}

fn unrenamed(id: &str, name: &str, home: String) -> Registration {
    Registration {
        id: id.to_owned(),
        names: RepoNames {
            present: name.to_owned(),
            former: Vec::new(),
        },
        home,
    }
}

/// Looks for a store that this repository has under another name. Stores from the first release
/// have no repository id, so GitHub is asked once where each of their names leads.
async fn under_another_name(
    now: &Repository,
    asked: &str,
    register: &Register,
    client: &Client,
) -> Result<Option<Registration>> {
    for name in register.names() {
        // A damaged registration is skipped here; that repository's own commands report it.
        let Ok(known) = register.get(&name) else {
            continue;
        };
        let is_other = known.as_ref().is_some_and(|it| it.id != now.id);
        if is_other || name.eq_ignore_ascii_case(asked) {
            continue;
        }
        let home = known.as_ref().map_or(&name, |it| &it.home);
        if !Store::has_work(&register.folder(home)).unwrap_or(false) {
            continue;
        }
        let found = client.resolve(&name).await?;
        let leads_here = found
            .as_ref()
            .is_some_and(|it| it.name_with_owner == now.name);
        let id = found.map(|it| it.id).unwrap_or_default();
        match known {
            Some(known) if leads_here => return Ok(Some(known)),
            None if leads_here => return Ok(Some(unrenamed(&id, &name, name.clone()))),
            None => register.put(&name, &unrenamed(&id, &name, name.clone()))?,
            Some(_) => {}
        }
    }
    Ok(None)
}

/// Saves the registration under each of the repository's names. Apart from `asked`, a name is
/// skipped if it has a store of its own or stands for another repository.
fn register_everywhere(
    register: &Register,
    asked: &RepoName,
    registration: &Registration,
) -> Result<()> {
    let RepoNames { present, former } = &registration.names;
    let asked = asked.to_string();
    for name in former.iter().chain([present]) {
        let is_free = match register.get(name)? {
            Some(other) if other.id != registration.id => false,
            other => {
                let home = other.map_or(name.clone(), |it| it.home);
                home.eq_ignore_ascii_case(&registration.home)
                    || !Store::has_work(&register.folder(&home))?
            }
        };
        if is_free && !name.eq_ignore_ascii_case(&asked) {
            register.put(name, registration)?;
        }
    }
    // The asked name is registered last, because its entry marks the whole rename as done.
    register.put(&asked, registration)
}
