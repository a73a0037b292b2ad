//! Adds an encoding to a comparison: distinct IDs in a sorted array.

use std::alloc::System;

use lab::{Comparison, Contents, Data, Encoding, Ids, Meter, Shape, Timer, Unsuitable};

// With this, bytes include the allocator's overhead.
#[global_allocator]
static ALLOCATOR: Meter = Meter::new(System);

struct SortedArray;

impl Encoding<Ids> for SortedArray {
    type Built = Vec<i64>;

    fn name(&self) -> String {
        "sorted array".to_owned()
    }

    fn build(&self, ids: &Ids) -> Result<Self::Built, Unsuitable> {
        let mut array = ids.integers()?.to_vec();
        array.sort_unstable();
        array.dedup();
        array.shrink_to_fit();
        Ok(array)
    }

    fn heap_bytes(&self, array: &Self::Built) -> usize {
        array.capacity() * size_of::<i64>()
    }

    fn contents(&self, array: &Self::Built) -> Contents {
        Contents::set(array.iter().map(i64::to_string))
    }

    /// Times the operations of the built-in encodings, under their names. Only those that every
    /// encoding runs are compared.
    fn operate(&self, array: &mut Self::Built, ids: &Ids, timer: &mut Timer) {
        let Ok(integers) = ids.integers() else { return };
        timer.time("add again", |at| {
            if let Err(place) = array.binary_search(&integers[at]) {
                array.insert(place, integers[at]);
            }
        });
        timer.time("contains", |at| array.binary_search(&integers[at]).is_ok());
        timer.time("recount", |_| array.len());
        let copy = array.clone();
        timer.time("merge", |_| {
            // The stable sort finds the two sorted runs, and merges them in linear time.
            array.extend_from_slice(&copy);
            array.sort();
            array.dedup();
        });
    }
}

fn main() -> Result<(), lab::Error> {
    let ids = Ids::generate(Shape::Zipf, 100_000, 1)?;
    println!("{}", Comparison::new().with(SortedArray).run(&ids)?);
    Ok(())
}
