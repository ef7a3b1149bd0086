#[derive(Debug, clap::Args)]
pub struct Args {}
pub fn run(
    _: &crate::system::context::Context,
    _: &super::Output,
    _: Args,
) -> anyhow::Result<crate::model::verdict::Verdict> {
    anyhow::bail!("")
}
