//! The fingerprint of a matrix as it is now.

use gatedrift_archive::{
    Archive, Campaign, Fingerprint, Identity, Input, InputCopies, Subject, Value,
};
use gatedrift_host::Env;
use gatedrift_sandbox::{Briefing, Git, user_env};
use gatedrift_spec::Matrix;

use crate::trial::world::{Extent, World};
use crate::{Error, secrets};

/// What the matrix's scenarios would give a trial today, with each skill as in the working tree. It
/// starts git only for a `fixture_rev`, or to ask whether an ignored file is tracked.
pub fn current_fingerprint(matrix: &Matrix) -> Result<Fingerprint, Error> {
    let (worlds, _) = World::read_all(matrix, &Git::on_path(), Extent::WorkingTree, &|| ())?;
    let copies = InputCopies::new(secrets::redactor(matrix, &user_env(), []));
    let mut fingerprint = Fingerprint::default();
    worlds.iter().for_each(|world| world.add_inputs(&mut fingerprint, &copies));
    Ok(fingerprint)
}

/// The matrix's judge as it is today. Checking needs no `pass_env`, so where one of those settings
/// is not exported, a judge that is otherwise the archive's own is taken for it.
pub fn current_judge(matrix: &Matrix, archive: &Archive) -> Option<Identity> {
    let (tier, env) = (&matrix.judge.as_ref()?.tier, user_env());
    let (now, lacks_setting) =
        (tier.identity(&env), tier.passed_settings().any(|it| !env.contains_key(it)));
    let own = archive.campaign().judge.as_ref().map(|judge| judge.identity.clone());
    own.filter(|own| lacks_setting && own.alias == now.alias).or(Some(now))
}

pub(super) fn of_campaign<'a>(
    campaign: &Campaign,
    matrix: &Matrix,
    env: &Env,
    worlds: impl IntoIterator<Item = &'a World>,
    copies: &InputCopies,
) -> Fingerprint {
    let mut fingerprint = Fingerprint::of_plan(campaign);
    let image = Briefing::get().map(|briefing| Value::text(format!("{:.12}", briefing.image_id)));
    fingerprint.add(Subject::Containment, [(Input::Image, image)]);
    worlds.into_iter().for_each(|world| world.add_inputs(&mut fingerprint, copies));
    let tiers = matrix.tiers.iter().map(|tier| (Subject::Tier(tier.name.clone()), tier));
    let judge =
        campaign.judge.as_ref().and(matrix.judge.as_ref()).map(|it| (Subject::Judge, &it.tier));
    let user = campaign.user.as_ref().and(matrix.user.as_ref()).map(|tier| (Subject::User, tier));
    for (subject, tier) in tiers.chain(judge).chain(user) {
        fingerprint.add(subject, tier.inputs(env));
    }
    fingerprint
}
