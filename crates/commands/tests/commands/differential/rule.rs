//! When two replies count as the same.

use std::mem::discriminant;

use commands::Value;

/// How to compare replies. Under every rule, equal replies agree and an error agrees with no other.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Exact,
    /// The same items, or the same pairs of a map, in any order.
    Unordered,
    /// As `Unordered`, where a flat RESP2 array is a list of pairs.
    UnorderedPairs,
    /// The same types and lengths throughout, as for random picks.
    Shape,
    /// The same type at the top, as for figures that are ours to choose.
    Type,
    /// Positive integers may differ by this much, as for readings of a clock.
    Near(u64),
    /// A step of a scan. If both ended it, the items are the same in any order.
    Scan,
    /// Takes our reply, then Redis's.
    Custom(fn(&Value, &Value) -> bool),
}

impl Rule {
    pub(crate) fn agrees(self, ours: &Value, theirs: &Value) -> bool {
        if ours == theirs {
            return true;
        }
        if matches!(ours, Value::Error(_)) || matches!(theirs, Value::Error(_)) {
            return false;
        }
        let same_type = discriminant(ours) == discriminant(theirs);
        match self {
            Self::Exact => false,
            Self::Unordered => same_type && sorted(ours, 1) == sorted(theirs, 1),
            Self::UnorderedPairs => same_type && sorted(ours, 2) == sorted(theirs, 2),
            Self::Shape => leaves_agree(ours, theirs, &|a, b| discriminant(a) == discriminant(b)),
            Self::Type => same_type,
            Self::Near(slack) => leaves_agree(ours, theirs, &|a, b| match (a, b) {
                (&Value::Integer(a @ 0..), &Value::Integer(b @ 0..)) => a.abs_diff(b) <= slack,
                _ => a == b,
            }),
            Self::Scan => match (&items(ours)[..], &items(theirs)[..]) {
                ([Value::Bulk(a), ours], [Value::Bulk(b), theirs]) => {
                    a != b"0" || b != b"0" || Self::Unordered.agrees(ours, theirs)
                }
                _ => false,
            },
            Self::Custom(agrees) => agrees(ours, theirs),
        }
    }
}

/// The items of an array or set, or the keys and values of a map in turn.
pub(crate) fn items(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) | Value::Set(items) | Value::Push(items) => items.iter().collect(),
        Value::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).collect(),
        _ => Vec::new(),
    }
}

/// Whether the replies nest alike, and `agree` holds for all that is not nested.
pub(crate) fn leaves_agree(
    ours: &Value,
    theirs: &Value,
    agree: &dyn Fn(&Value, &Value) -> bool,
) -> bool {
    let (our_items, their_items) = (items(ours), items(theirs));
    if our_items.is_empty() && their_items.is_empty() {
        return agree(ours, theirs);
    }
    discriminant(ours) == discriminant(theirs)
        && our_items.len() == their_items.len()
        && our_items.iter().zip(their_items).all(|(ours, theirs)| leaves_agree(ours, theirs, agree))
}

fn sorted(value: &Value, flat_width: usize) -> Vec<Vec<&Value>> {
    let items = items(value);
    let width = match (value, items.first()) {
        (_, None) => return vec![vec![value]],
        (Value::Map(_), _) => 2,
        (_, Some(Value::Array(_))) => 1,
        _ => flat_width,
    };
    let mut groups: Vec<_> = items.chunks(width).map(<[_]>::to_vec).collect();
    groups.sort();
    groups
}
