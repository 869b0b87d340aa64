//! The figures in `docs/benchmarks.md`: `cargo bench`, or `cargo bench -- tidy` for one of them.

#[cfg(unix)]
#[path = "../support/mod.rs"]
#[expect(dead_code, reason = "the end-to-end tests use the rest")]
mod support;

#[cfg(unix)]
mod figures;

fn main() {
    #[cfg(unix)]
    for (name, measure) in [("tidy", figures::tidy as fn()), ("pacing", figures::pacing)] {
        if std::env::args().skip(1).all(|argument| argument.starts_with('-') || argument == name) {
            measure();
        }
    }
}
