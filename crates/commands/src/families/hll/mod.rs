//! HyperLogLog sketches.

use kv::hll;

use super::prelude::*;
use crate::args::saturating_usize;

pub(super) static FAMILY: Family = Family {
    group: "hyperloglog",
    commands: &[
        Command::write("pfadd", -2, pfadd).fast().grows().doc(
            "key [item ...]",
            "Adds items to a sketch, and says whether it changed or was created.",
        ),
        Command::read("pfcount", -2, pfcount)
            .keys(Keys::ALL)
            .doc("key [key ...]", "Estimates how many distinct items the sketches have together."),
        Command::write("pfmerge", -2, pfmerge)
            .grows()
            .keys(Keys::ALL)
            .doc("destination [source ...]", "Adds the items of the sources to a sketch."),
    ],
    settings: &[Setting::keyspace(
        "hll-sparse-max-bytes",
        |config| config.hll_sparse_max_bytes.try_into().unwrap_or(i64::MAX),
        |config, bytes| config.hll_sparse_max_bytes = saturating_usize(bytes),
    )
    .range(0..=i64::MAX)
    .bytes()],
};

fn pfadd(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let changed = cx.ks.hll(args.bytes()?).insert_many(args.rest())?;
    cx.out.int(i64::from(changed));
    Ok(())
}

fn pfcount(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let count = match args.rest() {
        [key] => cx.ks.hll(key).count()?,
        keys => cx.ks.hll_union_len(keys)?,
    };
    cx.out.int(count);
    Ok(())
}

fn pfmerge(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.ks.hll(args.bytes()?).merge(args.rest())?;
    cx.out.ok();
    Ok(())
}

impl From<hll::Error> for Error {
    fn from(error: hll::Error) -> Self {
        Self::new(if error.is_corruption() {
            "INVALIDOBJ Corrupted HLL object detected"
        } else {
            "WRONGTYPE Key is not a valid HyperLogLog string value."
        })
    }
}
