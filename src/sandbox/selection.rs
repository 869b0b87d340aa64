//! Cuts an answer down to what its query selects, as GitHub does. So a query that drops a field
//! loses it here too.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use graphql_parser::query::{self, Definition, OperationDefinition, TypeCondition};
use serde_json::{Map, Value};

const SCHEMA: &str = include_str!("../../assets/graphql/schema.graphql");

/// Parsing takes longer than answering, and the same few documents come again and again.
static PARSED: LazyLock<Mutex<HashMap<String, Arc<Selection>>>> = LazyLock::new(Mutex::default);

/// An operation's fields, with its fragments written out.
pub struct Selection(Vec<Field>);

struct Field {
    /// Its alias, or else its name.
    key: String,
    /// The object type of the fragment that it came from.
    only_on: Option<String>,
    fields: Vec<Field>,
}

type Document<'a> = query::Document<'a, &'a str>;
type SelectionSet<'a> = query::SelectionSet<'a, &'a str>;

impl Selection {
    pub fn of(query: &str) -> Result<Arc<Self>, String> {
        let mut parsed = PARSED.lock().expect("no holder panics");
        if let Some(known) = parsed.get(query) {
            return Ok(known.clone());
        }
        let document: Document = query::parse_query(query).map_err(|error| error.to_string())?;
        let set = match document.definitions.first() {
            Some(Definition::Operation(OperationDefinition::Query(it))) => &it.selection_set,
            Some(Definition::Operation(OperationDefinition::Mutation(it))) => &it.selection_set,
            _ => return Err("the document does not begin with an operation".to_owned()),
        };
        let selection = Arc::new(Self(fields_of(&document, set, None)?));
        parsed.insert(query.to_owned(), selection.clone());
        Ok(selection)
    }

    /// A field that is selected and that `data` lacks is null.
    pub fn cut(&self, data: Value) -> Value {
        cut(data, &Vec::from_iter(&self.0))
    }
}

fn fields_of<'a>(
    document: &Document<'a>,
    set: &SelectionSet<'a>,
    only_on: Option<&'a str>,
) -> Result<Vec<Field>, String> {
    let mut fields = Vec::new();
    for item in &set.items {
        let (condition, set) = match item {
            query::Selection::Field(field) => {
                fields.push(Field {
                    key: field.alias.unwrap_or(field.name).to_owned(),
                    only_on: only_on.map(str::to_owned),
                    fields: fields_of(document, &field.selection_set, None)?,
                });
                continue;
            }
            query::Selection::InlineFragment(it) => (it.type_condition.as_ref(), &it.selection_set),
            query::Selection::FragmentSpread(spread) => {
                let it = fragment(document, spread.fragment_name)?;
                (Some(&it.type_condition), &it.selection_set)
            }
        };
        let only_on = match condition {
            Some(TypeCondition::On(name)) if !is_abstract(name) => Some(*name),
            _ => only_on,
        };
        fields.extend(fields_of(document, set, only_on)?);
    }
    Ok(fields)
}

fn fragment<'d, 'a>(
    document: &'d Document<'a>,
    name: &str,
) -> Result<&'d query::FragmentDefinition<'a, &'a str>, String> {
    for definition in &document.definitions {
        if let Definition::Fragment(fragment) = definition
            && fragment.name == name
        {
            return Ok(fragment);
        }
    }
    Err(format!("the document has no fragment {name}"))
}

fn is_abstract(type_name: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let name = |line: &'static str| match line.split_once(' ')? {
            ("interface" | "union", rest) => rest.split(' ').next(),
            _ => None,
        };
        SCHEMA.lines().filter_map(name).collect()
    });
    NAMES.contains(&type_name)
}

fn cut(value: Value, wanted: &[&Field]) -> Value {
    match value {
        Value::Array(all) => all.into_iter().map(|each| cut(each, wanted)).collect(),
        Value::Object(object) => Value::Object(cut_object(object, wanted)),
        scalar => scalar,
    }
}

fn cut_object(mut object: Map<String, Value>, wanted: &[&Field]) -> Map<String, Value> {
    // An object names its type wherever it could be of several.
    let kind = object.get("__typename").and_then(Value::as_str);
    let applies = |field: &&Field| match (&field.only_on, kind) {
        (Some(only_on), Some(kind)) => only_on == kind,
        _ => true,
    };
    let wanted: Vec<&Field> = wanted.iter().copied().filter(applies).collect();
    let mut answer = Map::with_capacity(wanted.len());
    for field in &wanted {
        if answer.contains_key(&field.key) {
            continue;
        }
        let mut value = object.get_mut(&field.key).map_or(Value::Null, Value::take);
        if !field.fields.is_empty() {
            // Two fragments may select different parts of one field.
            let same = wanted.iter().filter(|other| other.key == field.key);
            let within: Vec<&Field> = same.flat_map(|same| &same.fields).collect();
            value = cut(value, &within);
        }
        answer.insert(field.key.clone(), value);
    }
    answer
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_selected_for_an_objects_type_is_left() {
        let query = "query Q { nodes { ...Both ... on Issue { shown: title author { url } } } }
                     fragment Both on Comment { author { login } }";
        let author = json!({ "login": "mira", "name": "Mira" });
        let node =
            |kind| json!({ "__typename": kind, "shown": "A", "body": "B", "author": author });
        let data = json!({ "nodes": [node("Issue"), node("PullRequest"), null] });
        let expected = json!({ "nodes": [
            { "author": { "login": "mira", "url": null }, "shown": "A" },
            { "author": { "login": "mira" } },
            null,
        ] });
        assert_eq!(Selection::of(query).unwrap().cut(data), expected);
    }
}
