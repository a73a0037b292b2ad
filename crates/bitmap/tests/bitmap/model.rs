//! Random calls on a bitmap in any form, beside the same calls on plain bytes.

use std::collections::BTreeSet;

use bitmap::{Bitmap, BitmapRef, Config, Field, Op, Overflow, PortableRef};
use proptest::prelude::*;

use crate::naive::{self, noise};
use crate::shapes::{PAGE_BITS, config, offset, seeded, shape};

#[derive(Clone, Debug)]
enum Step {
    Set(u64, bool),
    Toggle(u64),
    /// Many single writes, at a fixed distance from each other.
    Strided {
        start: u64,
        stride: u64,
        count: u64,
        bit: bool,
    },
    Fill(u64, u64, bool),
    SetField {
        width: u32,
        offset: u64,
        value: i64,
    },
    Write {
        index: usize,
        len: usize,
        byte: Option<u8>,
    },
    Append(Vec<u8>),
    Grow(usize),
    Invert,
    ShiftLeft(u64),
    ShiftRight(u64),
    /// An operation in place, with a few ones and a run.
    Combine(Op, Vec<u64>, u64),
    Configure(Config),
    Shrink,
}

fn step() -> impl Strategy<Value = Step> {
    let index = || offset().prop_map(|offset| offset as usize / 8);
    let byte = prop::option::of(prop::sample::select(&[0, 0xff, 0x10][..]));
    prop_oneof![
        4 => (offset(), any::<bool>()).prop_map(|(offset, bit)| Step::Set(offset, bit)),
        2 => offset().prop_map(Step::Toggle),
        3 => (offset(), 1..4_u64, prop_oneof![1..40_u64, 2000..4500_u64], any::<bool>())
            .prop_map(|(start, stride, count, bit)| Step::Strided { start, stride, count, bit }),
        3 => (offset(), offset(), any::<bool>()).prop_map(|(a, b, bit)| Step::Fill(a, b, bit)),
        2 => (1..=64_u32, offset(), any::<i64>())
            .prop_map(|(width, offset, value)| Step::SetField { width, offset, value }),
        3 => (index(), prop_oneof![0..20_usize, 0..18_000_usize], byte)
            .prop_map(|(index, len, byte)| Step::Write { index, len, byte }),
        1 => prop::collection::vec(any::<u8>(), 0..5).prop_map(Step::Append),
        1 => index().prop_map(Step::Grow),
        1 => Just(Step::Invert),
        1 => offset().prop_map(Step::ShiftLeft),
        1 => offset().prop_map(|by| Step::ShiftRight(by % (PAGE_BITS + 20))),
        3 => (prop::sample::select(&[Op::Or, Op::Xor, Op::Diff][..]), prop::collection::vec(offset(), 1..3), 1..200_u64)
            .prop_map(|(op, starts, len)| Step::Combine(op, starts, len)),
        1 => config().prop_map(Step::Configure),
        1 => Just(Step::Shrink),
    ]
}

fn set(bitmap: &mut Bitmap, model: &mut Vec<u8>, offset: u64, bit: bool) {
    assert_eq!(bitmap.set(offset, bit), Ok(naive::get(model, offset)));
    naive::set(model, offset, bit);
}

fn apply(step: Step, bitmap: &mut Bitmap, model: &mut Vec<u8>) {
    match step {
        Step::Set(offset, bit) => set(bitmap, model, offset, bit),
        Step::Toggle(offset) => {
            let was = naive::get(model, offset);
            assert_eq!(bitmap.toggle(offset), Ok(was));
            naive::set(model, offset, !was);
        }
        Step::Strided { start, stride, count, bit } => {
            (0..count).for_each(|index| set(bitmap, model, start + index * stride, bit));
        }
        Step::Fill(start, end, true) => {
            bitmap.set_range(start..end).unwrap();
            (start..end).for_each(|offset| naive::set(model, offset, true));
        }
        Step::Fill(start, end, false) => {
            bitmap.clear_range(start..end);
            (start..end.min(bitmap.len())).for_each(|offset| naive::set(model, offset, false));
        }
        Step::SetField { width, offset, value } => {
            let field = Field::signed(width).unwrap();
            let old = bitmap.set_field(field, offset, value, Overflow::Wrap);
            assert_eq!(old, Ok(signed_field(model, width, offset)));
            for (at, place) in (offset..).zip((0..width).rev()) {
                naive::set(model, at, value >> place & 1 == 1);
            }
        }
        Step::Write { index, len, byte } => {
            let bytes = byte.map_or_else(|| noise(index as u64, len), |byte| vec![byte; len]);
            bitmap.write_bytes(index, &bytes).unwrap();
            if len > 0 {
                model.resize(model.len().max(index + len), 0);
                model[index..index + len].copy_from_slice(&bytes);
            }
        }
        Step::Append(bytes) => {
            bitmap.append_bytes(&bytes).unwrap();
            model.extend(bytes);
        }
        Step::Grow(len) => {
            bitmap.grow(len).unwrap();
            model.resize(model.len().max(len), 0);
        }
        Step::Invert => {
            *bitmap = !std::mem::take(bitmap);
            model.iter_mut().for_each(|byte| *byte = !*byte);
        }
        Step::ShiftLeft(by) => {
            bitmap.shift_left(by);
            *model = naive::shifted(model, -(by as i64), model.len());
        }
        Step::ShiftRight(by) => {
            bitmap.shift_right(by).unwrap();
            let highest = BitmapRef::new(model).rfind(true, ..);
            let len = highest.map_or(0, |highest| (highest + by) as usize / 8 + 1);
            *model = naive::shifted(model, by as i64, model.len().max(len));
        }
        Step::Combine(op, starts, len) => {
            let mut other = Bitmap::with_config(Config::pinned(bitmap::Encoding::Sparse));
            starts.iter().for_each(|&start| other.set_range(start..start + len).unwrap());
            bitmap.combine_in_place(op, [&other]);
            *model = naive::combine(op, &[model, &other.bytes(..)]);
        }
        Step::Configure(config) => bitmap.set_config(config),
        Step::Shrink => bitmap.shrink_to_fit(),
    }
}

fn signed_field(bytes: &[u8], width: u32, offset: u64) -> i64 {
    let sign = -i64::from(naive::get(bytes, offset));
    (offset..offset + u64::from(width))
        .fold(sign, |sum, at| sum << 1 | i64::from(naive::get(bytes, at)))
}

fn assert_holds(bitmap: &Bitmap, bytes: &[u8]) {
    assert_eq!(bitmap.check_invariants(), Ok(()));
    assert!(bitmap.bytes(..) == bytes, "the bytes differ");
    assert!(bitmap.view() == BitmapRef::new(bytes), "equal bytes compare unequal");
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn writes_match_plain_bytes(shape in shape(), steps in prop::collection::vec(step(), 1..20)) {
        let (mut bitmap, mut model) = shape.build();
        for step in steps {
            apply(step, &mut bitmap, &mut model);
            assert_holds(&bitmap, &model);
        }
        assert_holds(&bitmap.clone(), &model);
    }

    #[test]
    fn reads_match_plain_bytes(
        shape in shape(),
        probes in prop::collection::vec((offset(), offset(), 1..=64_u32), 12),
        is_portable in prop::bool::weighted(0.3),
    ) {
        let (owned, mut model) = shape.build();
        let saved = owned.to_portable_bytes()?;
        let bitmap = if is_portable { PortableRef::new(&saved)?.view() } else { owned.view() };
        model.truncate(bitmap.byte_len());
        let (ones, zeros): (Vec<_>, Vec<_>) = (0..bitmap.len()).partition(|&at| naive::get(&model, at));
        assert_eq!((bitmap.count_ones(), bitmap.count_zeros()), (ones.len() as u64, zeros.len() as u64));
        assert_eq!(bitmap.select(ones.len() as u64), None);
        let rank = |offsets: &[u64], offset| offsets.partition_point(|&at| at < offset);

        for (start, end, width) in probes {
            assert_eq!(bitmap.get(start), naive::get(&model, start));
            assert_eq!(bitmap.rank(start), rank(&ones, start) as u64);
            let nth = start as usize % ones.len().max(1);
            assert_eq!(bitmap.select(nth as u64), ones.get(nth).copied());
            let field = Field::signed(width).unwrap();
            assert_eq!(bitmap.get_field(field, start), signed_field(&model, width, start));

            let bytes = start as usize / 8..end as usize / 8;
            let slice = model.get(bytes.start..bytes.end.min(model.len())).unwrap_or_default();
            assert!(bitmap.bytes(bytes.clone()) == slice);
            assert_eq!(bitmap.count_ones_in_bytes(bytes.clone()), naive::count(slice));

            for (bit, all) in [(true, &ones), (false, &zeros)] {
                let within = |start, end| all.get(rank(all, start)..rank(all, end)).unwrap_or_default();
                let expected = within(start, end);
                assert_eq!(bitmap.find(bit, start..end), expected.first().copied());
                assert_eq!(bitmap.rfind(bit, start..end), expected.last().copied());
                assert_eq!(bitmap.offsets(bit, start..end).count(), expected.len());
                let in_bytes = within(start / 8 * 8, end / 8 * 8).first().copied();
                assert_eq!(bitmap.find_in_bytes(bit, bytes.clone()), in_bytes);
            }
        }
    }

    #[test]
    fn iterators_meet_in_the_middle(
        shape in shape(),
        start in offset(),
        len in prop_oneof![4 => 0..500_u64, 1 => Just(PAGE_BITS + 500)],
        bit: bool,
        turns in prop::collection::vec(any::<bool>(), 0..300),
        is_portable in prop::bool::weighted(0.3),
        batch in 1..700_usize,
    ) {
        let (owned, model) = shape.build();
        let saved = owned.to_portable_bytes()?;
        let bitmap = if is_portable { PortableRef::new(&saved)?.view() } else { owned.view() };
        let mut ours = bitmap.offsets(bit, start..start + len);
        let mut theirs = (start..bitmap.len().min(start + len)).filter(|&at| naive::get(&model, at) == bit);
        for forward in turns {
            if forward {
                assert_eq!(ours.next(), theirs.next());
            } else {
                assert_eq!(ours.next_back(), theirs.next_back());
            }
        }
        let rest: Vec<_> = theirs.collect();
        let (at_least, at_most) = ours.size_hint();
        assert!(at_least <= rest.len() && Some(rest.len()) <= at_most);
        assert_eq!((ours.clone().count(), ours.clone().last()), (rest.len(), rest.last().copied()));
        let mut folded = Vec::new();
        ours.clone().for_each(|offset| folded.push(offset));
        assert!(folded == rest);
        let (mut batched, mut batch) = (ours.clone(), vec![0; batch]);
        for expected in rest.chunks(batch.len()).chain([&[][..]]) {
            let len = batched.next_many(&mut batch);
            assert_eq!(&batch[..len], expected);
        }
        assert!(ours.eq(rest));
    }

    #[test]
    fn operations_match_on_any_mix_of_forms(
        shapes in prop_oneof![3 => Just(2), 2 => 1..8_usize].prop_flat_map(|len| prop::collection::vec(shape(), len)),
        portable in prop::collection::vec(prop::bool::weighted(0.25), 8),
    ) {
        let (bitmaps, mut models): (Vec<_>, Vec<_>) = shapes.iter().map(|shape| shape.build()).unzip();
        let saved: Vec<_> = bitmaps.iter().map(|bitmap| bitmap.to_portable_bytes().unwrap()).collect();
        let input = |i: usize| if portable[i] { PortableRef::new(&saved[i]).unwrap().view() } else { bitmaps[i].view() };
        let inputs: Vec<_> = (0..bitmaps.len()).map(input).collect();
        models.iter_mut().zip(&inputs).for_each(|(model, input)| model.truncate(input.byte_len()));
        let models: Vec<_> = models.iter().map(Vec::as_slice).collect();
        for &op in Op::ALL {
            let expected = naive::combine(op, &models);
            assert_holds(&Bitmap::combine(op, inputs.clone()), &expected);
            assert_eq!(Bitmap::combine_count(op, inputs.clone()), BitmapRef::new(&expected).count_ones());
            let mut first = if portable[0] { inputs[0].into() } else { bitmaps[0].clone() };
            let config = first.config();
            first.combine_in_place(op, inputs[1..].iter().copied());
            assert_holds(&first, &expected);
            assert_eq!(first.config(), config);
        }
    }

    #[test]
    fn lists_of_any_length_combine_up_to_the_end_of_their_page(
        sets in [(); 2].map(|()| prop::collection::btree_set(0..60_u32, 1..40)),
    ) {
        // Every other offset at most, so that the ones form no runs.
        let sets = sets.map(|set| set.iter().map(|back| 65_535 - 2 * back).collect::<BTreeSet<_>>());
        let [a, b] = &sets;
        let bitmaps = [a, b].map(|set| set.iter().copied().collect::<Bitmap>());
        for (op, expected) in [(Op::And, a & b), (Op::Or, a | b), (Op::Xor, a ^ b), (Op::Diff, a - b)] {
            assert!(Bitmap::combine(op, &bitmaps).ones().eq(expected.into_iter().map(u64::from)), "{op:?}");
        }
    }
}

#[test]
fn operators_are_the_operations_they_look_like() {
    let (a, b) = (Bitmap::from(&[0b1100, 0xff]), Bitmap::from(&[0b1010]));
    for (results, expected) in [
        ([&a & &b, a.clone() & &b, a.clone() & b.clone()], [0b1000, 0]),
        ([&a | &b, a.clone() | &b, a.clone() | b.clone()], [0b1110, 0xff]),
        ([&a ^ &b, a.clone() ^ &b, a.clone() ^ b.clone()], [0b0110, 0xff]),
        ([&a - &b, a.clone() - &b, a.clone() - b.clone()], [0b0100, 0xff]),
    ] {
        results.iter().for_each(|result| assert_holds(result, &expected));
    }
    assert_holds(&!&a, &[0b1111_0011, 0]);

    let saved = b.to_portable_bytes().unwrap();
    let portable = PortableRef::new(&saved).unwrap();
    for result in [a.view() - portable, a.clone() - portable, a.clone() - b.view(), a.view() - &b] {
        assert_holds(&result, &[0b0100, 0xff]);
    }
    assert_holds(&(portable - &a), &[0b0010, 0]);
}

#[test]
fn bitmaps_with_the_same_ones_but_other_lengths_differ() {
    let mut longer = Bitmap::from(&[1]);
    longer.grow(100_000).unwrap();
    assert_ne!(longer, Bitmap::from(&[1]));
    assert_ne!(longer, Bitmap::zeroed(800_000).unwrap());
}

#[test]
fn debug_output_is_short_however_many_ones_there_are() {
    assert_eq!(format!("{:?}", Bitmap::from_iter([1, 9])), "Bitmap { len: 16, ones: [1, 9] }");
    let mut all = Bitmap::new();
    all.set_range(..1 << 32).unwrap();
    assert!(format!("{all:?}").ends_with("30, 31, ..] }"));
}
