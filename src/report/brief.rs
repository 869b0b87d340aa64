//! What an agent is handed: a subject, what to do about it, and how to report back.

use super::subject::WholeSubject;
use crate::domain::item::Route;

fn discipline(route: Route) -> &'static str {
    match route {
        Route::A => "Change only the documentation; no test cycle is needed.",
        Route::B => "Write a failing test first, then make it pass.",
        Route::C => "Split it into independent tasks, and do each with a failing test first.",
        Route::D => "Keep to the one small change, and run the tests that cover it.",
    }
}

pub fn brief(subject: &WholeSubject) -> String {
    let task = match (&subject.head, subject.route) {
        (Some(_), _) => include_str!("../../assets/agents/brief-feedback.md").to_owned(),
        (None, route) => {
            let route = route.map(|it| {
                format!(
                    "Its route is {it}: {}. {}",
                    it.meaning().to_lowercase(),
                    discipline(it)
                )
            });
            let usual = "For a bug, write a failing test first.".to_owned();
            include_str!("../../assets/agents/brief-issue.md")
                .replace("{route}", &route.unwrap_or(usual))
        }
    };
    format!(
        "{}\n{}",
        task.replace("{number}", &subject.number.to_string()),
        subject.markdown()
    )
}
