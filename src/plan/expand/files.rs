//! Editing and removing files. A step holds the whole content before and after, which is all that
//! undo needs.

use super::{Builder, Refusable};
use crate::conventions::records::documents::{self, RULES_FILE};
use crate::domain::snapshot::Content;
use crate::domain::snapshot::USUAL_MODE;
use crate::domain::step::Step;

impl Builder<'_> {
    pub fn edit_file(
        &mut self,
        path: &str,
        edit: impl FnOnce(&str) -> Refusable<String>,
    ) -> Refusable {
        let from = self.snapshot.file(path);
        let (text, mode) = match from {
            Some(content @ Content::Text { text, mode }) if content.text().is_some() => {
                (text.as_str(), *mode)
            }
            Some(Content::Symlink { target }) => {
                return Err(format!(
                    "{path} is a link to {target}, which is not followed; edit that file yourself"
                ));
            }
            Some(_) => {
                return Err(format!(
                    "{path} is not UTF-8, so it is never rewritten; save it as UTF-8"
                ));
            }
            None if path == RULES_FILE => ("", USUAL_MODE),
            None => return Err(format!("there is no {path}")),
        };
        let to = Content::Text {
            text: edit(text)?,
            mode,
        };
        self.push(Step::File {
            path: path.to_owned(),
            from: from.cloned(),
            to: Some(to),
        });
        Ok(())
    }

    pub fn remove_file(&mut self, path: &str) -> Refusable {
        let from = self
            .snapshot
            .file(path)
            .ok_or_else(|| format!("there is no {path}"))?;
        self.push(Step::File {
            path: path.to_owned(),
            from: Some(from.clone()),
            to: None,
        });
        Ok(())
    }

    pub fn mark_specified(&mut self, path: &str) -> Refusable {
        self.edit_file(path, |text| {
            Ok(if documents::is_specified(text) {
                text.to_owned()
            } else {
                documents::marked_specified(text)
            })
        })
    }
}
