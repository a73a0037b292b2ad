//! Uniform random picks, for hashes and sets alike.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::iter;

use pack::Item;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::item_set::ItemSet;

/// Elements to pick from.
pub(crate) trait Population<'a>: Copy {
    type Element: Clone;

    fn size(self) -> usize;

    fn elements(self) -> impl Iterator<Item = Self::Element>;

    /// Whether `pick` is O(1). If not, several picks are better made from a list.
    fn has_random_access(self) -> bool;

    fn pick<R: Rng + ?Sized>(self, rng: &mut R) -> Option<Self::Element>;

    fn name(element: Self::Element) -> Item<'a>;
}

/// Up to `count` different elements.
pub(crate) fn distinct<'a, P: Population<'a>, R: Rng + ?Sized>(
    population: P,
    hasher: &impl BuildHasher,
    rng: &mut R,
    count: usize,
) -> Vec<P::Element> {
    let size = population.size();
    if count <= 1 || (count <= size / 4 && population.has_random_access()) {
        let mut seen = ItemSet::default();
        let picks = iter::from_fn(|| population.pick(rng));
        return picks
            .filter(|pick| count == 1 || seen.insert(hasher, P::name(pick.clone())))
            .take(count)
            .collect();
    }
    let mut all = Vec::with_capacity(size);
    all.extend(population.elements());
    if count >= size { all } else { all.partial_shuffle(rng, count).0.to_vec() }
}

/// Independent picks without end, unless there is nothing to pick.
pub(crate) fn repeating<'a, P: Population<'a>, R: Rng>(
    population: P,
    mut rng: R,
) -> impl Iterator<Item = P::Element> {
    let list: Option<Vec<_>> =
        (!population.has_random_access()).then(|| population.elements().collect());
    iter::from_fn(move || match &list {
        Some(list) => list.choose(&mut rng).cloned(),
        None => population.pick(&mut rng),
    })
}
