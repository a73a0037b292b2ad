//! The rules by which every study ranks encodings: ties, the Pareto front, and when to estimate.

/// Medians closer than this are a tie: a machine's speed drifts by this much between one contender
/// and the next.
const NOISE: f64 = 1.1;
/// An estimate is worth its error once the exact answer is this many times its size.
const EXACT_ALLOWANCE: usize = 4;
/// An estimate must also save this many bytes.
const MIN_SAVING: usize = 4096;

/// A measurement of which less is better, with the range in which it is likely to lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    pub(crate) middle: f64,
    pub(crate) high: f64,
}

impl Interval {
    pub(crate) const fn exact(figure: f64) -> Self {
        Self { low: figure, middle: figure, high: figure }
    }

    /// The geometric mean, unless there are no figures.
    pub(crate) fn mean(figures: impl IntoIterator<Item = Self>) -> Option<Self> {
        let figures = Vec::from_iter(figures);
        let mean = |part: fn(&Self) -> f64| {
            let logarithms = figures.iter().map(|figure| part(figure).max(1e-6).ln());
            (logarithms.sum::<f64>() / figures.len() as f64).exp()
        };
        let (low, middle, high) = (mean(|it| it.low), mean(|it| it.middle), mean(|it| it.high));
        (!figures.is_empty()).then_some(Self { low, middle, high })
    }

    /// Whether it is lower than `other` by more than the noise.
    pub(crate) fn beats(self, other: Self) -> bool {
        self.high < other.low && self.middle * NOISE < other.middle
    }
}

/// The names of those that tie for the lowest figure, in the order given.
pub(crate) fn leaders<'a>(figures: &[(&'a str, Interval)]) -> Vec<&'a str> {
    let best = figures.iter().map(|it| it.1).min_by(|a, b| a.middle.total_cmp(&b.middle));
    figures.iter().filter(|it| best.is_some_and(|best| !best.beats(it.1))).map(|it| it.0).collect()
}

/// `a`, or `a tie of a; b`. Names may hold commas.
pub(crate) fn name_leaders(figures: &[(&str, Interval)]) -> String {
    match &leaders(figures)[..] {
        [only] => (*only).to_owned(),
        tied if tied.len() == figures.len() => "a tie of all".to_owned(),
        tied => format!("a tie of {}", tied.join(" | ")),
    }
}

/// The positions of the Pareto front among pairs of size and cost, smallest first. A larger point is
/// on it only if its cost beats that of every smaller one that is.
pub(crate) fn pareto_front(points: &[(f64, Interval)]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..points.len());
    order.sort_by(|&a, &b| {
        let ((a_size, a_cost), (b_size, b_cost)) = (points[a], points[b]);
        a_size.total_cmp(&b_size).then(a_cost.middle.total_cmp(&b_cost.middle))
    });
    let mut best: Option<(f64, Interval)> = None;
    order.retain(|&at| match (best, points[at]) {
        (Some((size, cost)), point) if point.0 == size => !cost.beats(point.1),
        (Some((_, cost)), point) if !point.1.beats(cost) => false,
        (_, point) => {
            best = Some(point);
            true
        }
    });
    order
}

/// Whether an estimate saves enough bytes to give up the exact answer.
pub(crate) fn is_worth_estimating(exact: usize, estimate: usize) -> bool {
    exact > EXACT_ALLOWANCE * estimate && exact - estimate >= MIN_SAVING
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_inside_the_noise_is_a_tie() {
        let wide = Interval { low: 9.0, middle: 20.0, high: 30.0 };
        let [ten, close, far] = [10.0, 10.9, 11.1].map(Interval::exact);
        assert_eq!(leaders(&[("close", close), ("ten", ten), ("far", far)]), ["close", "ten"]);
        assert_eq!(name_leaders(&[("ten", ten), ("wide", wide)]), "a tie of all");
        assert_eq!(name_leaders(&[("ten", ten), ("far", far)]), "ten");
    }

    #[test]
    fn the_front_has_only_what_is_smaller_or_clearly_faster() {
        let points = [
            (4.0, 5.0),
            (1.0, 50.0),
            (2.0, 48.0),
            (3.0, 20.0),
            (3.0, 21.0),
            (3.0, 40.0),
            (9.0, 6.0),
        ];
        assert_eq!(pareto_front(&points.map(|(x, y)| (x, Interval::exact(y)))), [1, 3, 4, 0]);
    }
}
