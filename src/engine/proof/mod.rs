//! The evidence for `docs/safety.md`: the executor, against the sandbox and real git, under every fault.

mod enumeration;
mod harsh_hosts;
mod other_people;
mod properties;
mod scenarios;
mod stopping;
mod syncing;
mod undoing;
