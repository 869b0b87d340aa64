//! Asking a model to classify planning feedback: three analyses through a broker, then one ruling.

mod broker;
pub mod consensus;
#[cfg(test)]
mod tests;
