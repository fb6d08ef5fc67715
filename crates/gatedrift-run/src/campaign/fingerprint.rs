//! The fingerprint of a matrix as it is now.

use gatedrift_archive::{Campaign, Digest, Fingerprint, Redactor, Subject};
use gatedrift_spec::{Matrix, Tier};

use crate::Error;
use crate::trial::world::{ArchivedInputs, World};

/// What the matrix's scenarios would give a trial today, with each skill as in the working tree. It
/// starts no process.
pub fn current_fingerprint(matrix: &Matrix) -> Result<Fingerprint, Error> {
    let (worlds, _) = World::read_all(matrix, None, &|| ())?;
    let redactor = Redactor::new([]);
    let mut copies = ArchivedInputs::new(&redactor);
    let plans: Vec<_> = worlds.iter().map(|world| world.describe(&mut copies)).collect();
    let mut fingerprint = Fingerprint::of_scenarios(&plans, &matrix.scenarios);
    worlds.iter().for_each(|world| world.add_inputs(&mut fingerprint));
    Ok(fingerprint)
}

pub(super) fn of_campaign<'a>(
    campaign: &Campaign,
    matrix: &Matrix,
    worlds: impl IntoIterator<Item = &'a World>,
) -> Fingerprint {
    let mut fingerprint = Fingerprint::new(campaign, &matrix.scenarios);
    worlds.into_iter().for_each(|world| world.add_inputs(&mut fingerprint));
    let tiers = matrix.tiers.iter().map(|tier| (Subject::Tier(tier.name.clone()), tier));
    let user = matrix.user.iter().filter(|_| campaign.user.is_some());
    for (subject, tier) in tiers.chain(user.map(|tier| (Subject::User, tier))) {
        // The tier's own digest leaves out settings such as `DOC_AUTHOR`, as if they were secret.
        let settings = tier.env.iter().filter(|(name, _)| !Tier::sounds_secret(name));
        let digest = Digest::of(&settings.collect::<Vec<_>>());
        fingerprint.add_detail(subject, "the environment", digest.short());
    }
    fingerprint
}
