//! What a query asks of GitHub, by GitHub's published method. Only its shape counts, not what it
//! finds.

use graphql_parser::query::{
    self, Definition, OperationDefinition, Selection, Value as ArgumentValue,
};
use serde_json::Value;

pub struct QueryShape {
    pub nodes: u64,
    pub points: u64,
}

pub fn measure(query: &str, variables: &Value) -> QueryShape {
    let document: query::Document<&str> =
        query::parse_query(query).expect("the documents are tested");
    let mut counter = ShapeCounter {
        document: &document,
        variables,
        nodes: 0,
        connections: 0,
    };
    if let Some(Definition::Operation(OperationDefinition::Query(operation))) =
        document.definitions.first()
    {
        counter.add(&operation.selection_set, 1);
    }
    QueryShape {
        nodes: counter.nodes,
        points: ((counter.connections + 50) / 100).max(1),
    }
}

struct ShapeCounter<'d, 'a> {
    document: &'d query::Document<'a, &'a str>,
    variables: &'d Value,
    nodes: u64,
    connections: u64,
}

impl<'a> ShapeCounter<'_, 'a> {
    /// `times` is how many objects the selection is asked of.
    fn add(&mut self, set: &query::SelectionSet<'a, &'a str>, times: u64) {
        for item in &set.items {
            match item {
                Selection::Field(field) => {
                    let page = self.page_size(field);
                    if let Some(size) = page {
                        self.connections += times;
                        self.nodes += times * size;
                    }
                    self.add(&field.selection_set, times * page.unwrap_or(1));
                }
                Selection::InlineFragment(fragment) => self.add(&fragment.selection_set, times),
                Selection::FragmentSpread(spread) => {
                    for definition in &self.document.definitions {
                        if let Definition::Fragment(fragment) = definition
                            && fragment.name == spread.fragment_name
                        {
                            self.add(&fragment.selection_set, times);
                        }
                    }
                }
            }
        }
    }

    fn page_size(&self, field: &query::Field<'a, &'a str>) -> Option<u64> {
        let mut arguments = field.arguments.iter();
        match arguments.find(|(name, _)| ["first", "last"].contains(name))? {
            (_, ArgumentValue::Int(size)) => size.as_i64()?.try_into().ok(),
            (_, ArgumentValue::Variable(name)) => self.variables[*name].as_u64(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The example in GitHub's page on rate limits, which it puts at 51 points.
    #[test]
    fn points_are_as_github_works_them_out() {
        let query = "query Q($first: Int!) { viewer { repositories(first: $first) { nodes { \
            ...Issues } } } }
            fragment Issues on Repository { issues(first: 50) { nodes { labels(last: 60) { nodes { \
            id } } } } }";
        let shape = measure(query, &json!({ "first": 100 }));
        assert_eq!((shape.points, shape.nodes), (51, 305_100));
    }
}
