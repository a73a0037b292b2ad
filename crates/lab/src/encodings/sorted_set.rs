//! Sorted sets: packed, classic and blocked.

use std::hint::black_box;

use skiplist_zset::Encoding::{Classic, Packed};

use crate::output::format;
use crate::{Contents, Data, Encoding, Scores, Timer, Unsuitable};

/// Building a packed set takes quadratic time.
const MAX_PACKED: usize = 10_000;

/// A sorted set of [`Scores`].
///
/// ```
/// use lab::{Comparison, Data, Scores, Shape, encodings};
///
/// let data = Scores::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::SortedSet(lab::skiplist_zset::Config::new()));
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "packed to 128");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortedSet(pub skiplist_zset::Config);

impl Encoding<Scores> for SortedSet {
    type Built = skiplist_zset::SortedSet;

    fn name(&self) -> String {
        let large = match self.0.large_encoding() {
            Packed => return "packed".to_owned(),
            Classic => format!("classic, p = 1/{}", self.0.level_probability().one_in()),
            _ => format!("blocked, {} a block", self.0.block_len()),
        };
        let (len, bytes) = (self.0.max_packed_len(), self.0.max_packed_member_bytes());
        let usual = skiplist_zset::Config::new().with_max_packed_len(len);
        match len {
            0 => large,
            _ if self.0 == usual => format!("packed to {len}"),
            _ => format!("packed to {len} of {bytes} bytes, then {large}"),
        }
    }

    fn build(&self, scores: &Scores) -> Result<Self::Built, Unsuitable> {
        let stays_packed =
            self.0.large_encoding() == Packed || self.0.max_packed_len() > MAX_PACKED;
        if stays_packed && scores.len() > MAX_PACKED {
            let limit = format::whole(MAX_PACKED);
            let reason =
                format!("each write passes over the whole set, so it is tried up to {limit} rows");
            return Err(Unsuitable::new(reason));
        }
        let mut set = skiplist_zset::SortedSet::with_config(self.0);
        for (member, score) in scores.iter() {
            set.insert(member, score).map_err(Unsuitable::new)?;
        }
        Ok(set)
    }

    fn heap_bytes(&self, set: &skiplist_zset::SortedSet) -> usize {
        set.heap_bytes()
    }

    fn contents(&self, set: &skiplist_zset::SortedSet) -> Contents {
        Contents::sorted_set(set)
    }

    fn operate(&self, set: &mut skiplist_zset::SortedSet, scores: &Scores, timer: &mut Timer) {
        timer.time("score", |at| scores.get(at).map(|(member, _)| set.score(member)));
        timer.time("rank", |at| scores.get(at).map(|(member, _)| set.rank(member)));
        timer.time("range of 100", |at| {
            let from = scores.get(at).map_or(0.0, |(_, score)| score);
            for (member, score) in set.range_by_score(from..).into_iter().flatten().take(100) {
                black_box((member.last().copied(), score));
            }
        });
        // A member takes the score of the one before it, so the scores keep their spread.
        let mut next_score = scores.get(0).map_or(0.0, |(_, score)| score);
        timer.time("update", |at| {
            let (member, score) = scores.get(at)?;
            set.insert(member, std::mem::replace(&mut next_score, score)).ok()
        });
    }
}
