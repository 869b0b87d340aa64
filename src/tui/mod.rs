#[derive(Clone, Copy)]
pub struct Look {
    pub ascii: bool,
    pub colour: bool,
}
pub fn run(_: crate::engine::Engine, _: Look, _: &tokio::runtime::Handle) -> anyhow::Result<Vec<String>> {
    anyhow::bail!("x")
}
