//! A matcher that is quick to build, and only says whether a text has a match.
//!
//! A scan uses some hundred patterns, most of them on little text, so compiling them takes longer
//! than searching. This builds a quarter of what a `Regex` does: no captures, no backward search
//! and no search for literals.

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, Compiler, WhichCaptures};
use regex_automata::util::pool::Pool;

pub struct QuickMatcher {
    automaton: DFA,
    /// Each thread that searches makes its cache on first use.
    caches: Pool<Option<Cache>>,
}

thread_local! {
    /// The compiler is used again, because its tables are larger than most patterns.
    static COMPILER: Compiler = Compiler::new()
        .configure(thompson::Config::new().which_captures(WhichCaptures::None))
        .clone();
}

impl QuickMatcher {
    /// Returns `None` for a pattern that needs more, as one with a Unicode word boundary does.
    pub fn new(pattern: &str) -> Option<Self> {
        let states = COMPILER.with(|compiler| compiler.build(pattern).ok())?;
        Some(Self {
            automaton: DFA::builder().build_from_nfa(states).ok()?,
            caches: Pool::new(|| None),
        })
    }

    /// Frees the tables that searching has built. They are built again as they are needed.
    pub fn free_tables(&mut self) {
        self.caches = Pool::new(|| None);
    }

    /// Returns `None` if the automaton gives up.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        let mut cache = self.caches.get();
        let cache = cache.get_or_insert_with(|| self.automaton.create_cache());
        let found = self
            .automaton
            .try_search_fwd(cache, &Input::new(text).earliest(true));
        Some(found.ok()?.is_some())
    }
}
