//! Portable bytes, both ways with `roaring` and CRoaring.

use std::fs::{self, File};
use std::io::read_to_string;

use bitmap::{Bitmap, PortableRef};
use proptest::prelude::*;
use roaring::RoaringBitmap;

use crate::shapes::{seeded, shape};

/// Checks that `theirs` holds the ones of `bitmap`, both where it lies and once copied.
fn assert_reads(theirs: &[u8], bitmap: &Bitmap) {
    let (borrowed, copy) = (PortableRef::new(theirs).unwrap(), Bitmap::from_portable_bytes(theirs));
    let copy = copy.unwrap();
    assert_eq!(copy.check_invariants(), Ok(()));
    assert!(copy.same_ones(bitmap) && copy.view() == borrowed.view());
    assert_eq!(borrowed.count_ones(), bitmap.count_ones());
    assert_eq!(borrowed.to_portable_bytes(), bitmap.to_portable_bytes());
}

/// Each peer builds its set from the values, and saves it with and without run containers.
fn exchange(values: &[u32], bitmap: &Bitmap) {
    let ours = bitmap.to_portable_bytes().unwrap();

    let mut set = RoaringBitmap::from_iter(values);
    assert!(RoaringBitmap::deserialize_from(&ours[..]).unwrap().iter().eq(values.iter().copied()));
    for _ in 0..2 {
        let mut theirs = Vec::new();
        set.serialize_into(&mut theirs).unwrap();
        assert_reads(&theirs, bitmap);
        set.optimize();
    }

    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    {
        use croaring::Portable;
        let mut set = croaring::Bitmap::of(values);
        assert!(croaring::Bitmap::try_deserialize::<Portable>(&ours).unwrap() == set);
        assert_reads(&set.serialize::<Portable>(), bitmap);
        set.run_optimize();
        assert_reads(&set.serialize::<Portable>(), bitmap);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn generated_sets_go_both_ways(shape in shape()) {
        let (bitmap, _) = shape.build();
        exchange(&bitmap.ones().map(|one| one as u32).collect::<Vec<_>>(), &bitmap);
    }
}

#[test]
fn each_kind_of_container_goes_both_ways_at_its_limits() {
    let spaced = |len: u32| (0..len).map(|index| index * 2).collect::<Vec<_>>();
    let triples = |len: u32| (0..len * 4).filter(|value| value % 4 < 3).collect::<Vec<_>>();
    let containers = [1, 4095, 4096, 4097].map(spaced).into_iter();
    let containers = containers.chain([1, 2, 2047, 2048].map(triples));
    for container in containers.chain([vec![], (0..4).collect(), (0..1 << 16).collect()]) {
        // With run containers, the header changes at four.
        for keys in [&[0xffff][..], &[0, 1, 7], &[0, 1, 2, 0xffff]] {
            let page = |&key: &u32| container.iter().map(move |low| key << 16 | low);
            let values: Vec<_> = keys.iter().flat_map(page).collect();
            exchange(&values, &values.iter().copied().collect());
        }
    }
}

#[test]
fn the_set_of_all_values_goes_both_ways() {
    let mut all = Bitmap::new();
    all.set_range(..1 << 32).unwrap();
    let ours = all.to_portable_bytes().unwrap();
    assert_eq!(RoaringBitmap::deserialize_from(&ours[..]).unwrap().len(), 1 << 32);
    let back = Bitmap::from_portable_bytes(&ours).unwrap();
    assert!(back == all && back.heap_bytes() < 256);
}

#[test]
#[ignore = "needs REDWORK_BITMAP_SAMPLES: a folder of .zip files from real-roaring-datasets"]
fn real_sets_go_both_ways() {
    let folder =
        std::env::var_os("REDWORK_BITMAP_SAMPLES").expect("REDWORK_BITMAP_SAMPLES is unset");
    let mut sets = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "zip") {
            continue;
        }
        let mut archive = zip::ZipArchive::new(File::open(&path).unwrap()).unwrap();
        for index in 0..archive.len() {
            let text = read_to_string(archive.by_index(index).unwrap()).unwrap();
            let values: Vec<u32> =
                text.split(',').map(|word| word.trim().parse().unwrap()).collect();
            exchange(&values, &values.iter().copied().collect());
            sets += 1;
        }
    }
    println!("exchanged {sets} sets");
    assert!(sets > 0, "the folder has no .zip files of sets");
}
