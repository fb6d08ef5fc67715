//! One-to-one matching.

use std::collections::HashSet;

/// Gives as many of `wanted` things as possible one of `offered` things each. Earlier ones are
/// served first, and keep a partner whatever follows.
pub(crate) fn pair(
    wanted: usize,
    offered: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut holders = vec![None; offered];
    let mut first_free = 0;
    for seeker in 0..wanted {
        seek(seeker, &fits, &mut holders, first_free, &mut HashSet::new());
        first_free += holders[first_free..].iter().take_while(|holder| holder.is_some()).count();
    }
    let mut partners = vec![None; wanted];
    for (offer, holder) in holders.into_iter().enumerate() {
        if let Some(holder) = holder {
            partners[holder] = Some(offer);
        }
    }
    partners
}

/// Takes a free offer, or else one whose holder can move to another.
fn seek(
    seeker: usize,
    fits: &impl Fn(usize, usize) -> bool,
    holders: &mut [Option<usize>],
    first_free: usize,
    tried: &mut HashSet<usize>,
) -> bool {
    let free =
        (first_free..holders.len()).find(|&offer| holders[offer].is_none() && fits(seeker, offer));
    let offer = free.or_else(|| {
        (0..holders.len()).find(|&offer| {
            let holder = holders[offer].filter(|_| fits(seeker, offer) && tried.insert(offer));
            holder.is_some_and(|holder| seek(holder, fits, holders, first_free, tried))
        })
    });
    offer.inspect(|&offer| holders[offer] = Some(seeker)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_pattern_gives_way_to_a_narrow_one() {
        assert_eq!(pair(2, 2, |wanted, offer| wanted == 0 || offer == 0), [Some(1), Some(0)]);
    }

    #[test]
    fn one_offer_serves_only_the_first_who_wants_it() {
        assert_eq!(pair(3, 1, |wanted, _| wanted > 0), [None, Some(0), None]);
    }
}
