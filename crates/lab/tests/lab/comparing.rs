use std::time::Duration;

use lab::{
    Comparison, Contents, Data, Encoding, Error, Events, Ids, Items, Measured, Report, Scores,
    Shape, Timer, Unsuitable,
};
use serde_json::Value;

use crate::{json_rows, written};

fn quick<D: Data>() -> Comparison<D> {
    Comparison::new().with_time_per_operation(Duration::ZERO)
}

fn result<'a>(report: &'a Report, encoding: &str) -> Result<&'a Measured, String> {
    let row = report.rows().iter().find(|row| row.encoding == encoding).expect(encoding);
    row.result.as_ref().map_err(Unsuitable::to_string)
}

#[test]
fn exact_encodings_count_exactly_and_sketches_within_their_error() {
    let ids: Ids = (0..9000).map(|n| (n % 6000 * 8).to_string()).collect();
    let report = quick().run(&ids).unwrap();
    for encoding in ["exact set", "integer set", "dense bitmap", "sparse bitmap"] {
        assert_eq!(result(&report, encoding).unwrap().count, Some(6000));
    }
    assert_eq!(result(&report, "dense bitmap").unwrap().bytes, 6000 + size_of::<bitmap::Bitmap>());
    let sketch = result(&report, "HLL p14, 6-bit").unwrap();
    assert_eq!(sketch.count, Some(hll::HyperLogLog::<hll::RedisHash>::from_iter(ids.iter()).len()));
    assert!(sketch.elements == 6000 && sketch.error().unwrap().abs() < 0.03);
    assert!(
        report.to_string().lines().last().unwrap().starts_with("Pick dense bitmap: it is exact")
    );
}

#[test]
fn a_sketch_is_judged_against_the_true_count_with_no_exact_encoding_beside_it() {
    let ids: Ids = (0..3000).map(|n| (n % 2000).to_string()).collect();
    let sketch = lab::encodings::ExaLogLog(hll::Precision::MIN);
    let report = Comparison::empty().with(sketch).without_timing().run(&ids).unwrap();
    let sketch = result(&report, "ExaLogLog p4").unwrap();
    assert!(sketch.elements == 2000 && sketch.error() != Some(0.0), "{report}");
}

#[test]
fn an_encoding_that_cannot_suit_is_reported_and_not_attempted() {
    let dense = |ids: &[&str]| {
        let mut reason = String::new();
        let allocated = allocation_counter::measure(|| {
            reason =
                result(&quick().run(&Ids::from_iter(ids)).unwrap(), "dense bitmap").unwrap_err();
        });
        assert!(allocated.bytes_max < 1 << 20);
        reason
    };
    assert_eq!(
        dense(&["1152921504606846976"]),
        "the ID 1152921504606846976 is outside the offsets 0 to 4294967295"
    );
    assert_eq!(dense(&["5", "-1"]), "the ID -1 is outside the offsets 0 to 4294967295");
    assert_eq!(dense(&["4294967295"]), "reaching the ID 4,294,967,295 would take 512 MiB");
    assert_eq!(dense(&["1", "ann"]), "value 2 is not a plain 64-bit integer");
}

#[test]
fn every_kind_is_measured_at_each_size_of_a_sweep() {
    fn sweep<D: Data>() -> Report {
        let report = quick().sweep(&D::generate(Shape::Zipf, 250, 1).unwrap()).unwrap();
        let mut sizes = Vec::from_iter(report.rows().iter().map(|row| row.values));
        sizes.dedup();
        assert_eq!(sizes, [10, 100, 250]);
        assert!(written(|out| report.write_svg(out)).contains("values (log scale)"));
        report
    }
    assert_eq!(result(&sweep::<Ids>(), "exact set").unwrap().operations.len(), 4);
    assert_eq!(result(&sweep::<Items>(), "VecDeque").unwrap().elements, 10);
    assert_eq!(result(&sweep::<Scores>(), "classic, p = 1/8").unwrap().elements, 10);
    let streams = sweep::<Events>();
    let pending = streams.rows().iter().filter(|row| row.encoding == "PEL, 10% pending");
    assert!(pending.map(|row| row.result.as_ref().unwrap().elements).eq([1, 10, 25]));
}

/// Keeps all but the first `self.1` items.
struct Lossy(&'static str, usize);

impl Encoding<Items> for Lossy {
    type Built = Vec<Vec<u8>>;

    fn name(&self) -> String {
        self.0.to_owned()
    }
    fn build(&self, items: &Items) -> Result<Self::Built, Unsuitable> {
        Ok(items.iter().skip(self.1).map(Vec::from).collect())
    }
    fn heap_bytes(&self, _: &Self::Built) -> usize {
        0
    }
    fn contents(&self, built: &Self::Built) -> Contents {
        Contents::list(built)
    }
    fn operate(&self, _: &mut Self::Built, _: &Items, _: &mut Timer) {}
}

#[test]
fn an_encoding_that_disagrees_fails_the_comparison() {
    let items = Items::from_iter(["a", "b"]);
    assert!(quick().with(Lossy("faithful", 0)).run(&items).is_ok());
    let error = quick().with(Lossy("lossy", 1)).run(&items).unwrap_err();
    assert_eq!(error.to_string(), "1 KiB chunks and lossy do not hold the same contents");
    assert!(matches!(Comparison::empty().run(&items), Err(Error::NothingSuits)));
    assert!(matches!(quick().run(&items.first(0)), Err(Error::Empty)));
}

#[test]
fn json_and_csv_have_the_same_rows() {
    let report = quick().with_seed(9).run(&Ids::from_iter(["ann", "bo", "ann"])).unwrap();
    let json = json_rows(|out| report.write_json(out));
    assert_eq!(
        [&json[0]["encoding"], &json[0]["count"], &json[0]["seed"]],
        [&"exact set".into(), &2.into(), &Value::from(9)]
    );
    assert!(json[2]["bytes"].is_null() && json[2]["unsuitable"].is_string());
    assert_eq!(json.iter().filter(|row| row["picked"] == true).count(), 1);

    let csv = written(|out| report.write_csv(out));
    let mut csv = csv::Reader::from_reader(csv.as_bytes());
    assert!(csv.headers().unwrap().iter().eq(json[0].as_object().unwrap().keys()));
    let names = csv.records().map(|record| Value::from(&record.unwrap()[0]));
    assert!(names.eq(json.iter().map(|row| row["encoding"].clone())));
}

#[test]
fn a_name_stays_text_in_csv_and_in_svg() {
    let report =
        Comparison::empty().with(Lossy("=1+<b>", 0)).run(&Items::from_iter(["a"])).unwrap();
    assert!(written(|out| report.write_csv(out)).contains("\n'=1+<b>,"));
    assert!(written(|out| report.write_svg(out)).contains("=1+&lt;b&gt;"));
}

#[test]
fn an_encoding_that_times_nothing_is_not_called_fast() {
    let report = quick().with(Lossy("idle", 0)).run(&Items::from_iter(["a", "b"])).unwrap();
    assert!(report.advice().ends_with("no operation was timed on every encoding."), "{report}");
}

#[test]
fn without_timing_a_report_has_sizes_alone() {
    let report = Comparison::new().without_timing().run(&Items::from_iter(["a"])).unwrap();
    let rows = json_rows(|out| report.write_json(out));
    assert!(rows.iter().all(|row| row["bytes"].is_u64() && row["build_ns"].is_null()));
    assert!(!report.to_string().contains("build"));
}

#[test]
fn an_encoding_is_named_and_set_up_by_text() {
    fn name<D: Data>(spec: &str) -> Result<String, String> {
        let spec = spec.parse().map_err(|error: lab::encodings::SpecError| error.to_string())?;
        let comparison = Comparison::<D>::empty().with_spec(spec).map_err(|it| it.to_string())?;
        let data = D::generate(Shape::Rising, 10, 1).unwrap();
        Ok(comparison.without_timing().run(&data).unwrap().rows()[0].encoding.clone())
    }
    assert_eq!(name::<Ids>("HLL:precision=18, form=ultra").unwrap(), "UltraLogLog p18");
    assert_eq!(
        name::<Items>("list:chunk-bytes=65536,compress_depth=2").unwrap(),
        "64 KiB chunks, LZ4 past 2"
    );
    assert_eq!(name::<Scores>("zset:form=blocked,block-len=48").unwrap(), "blocked, 48 a block");
    assert_eq!(name::<Events>("stream:block-entries=7,block-bytes=0").unwrap(), "blocks of 7");
    for (spec, cause) in [
        ("hll:precision=19", "expected a number from 4 to 18"),
        ("hll:precision=9,precision=10", "repeated"),
        ("hll:size=9", "the settings are precision, form"),
        ("tree", "there is no encoding"),
        ("list", "has no place in this study"),
    ] {
        assert!(name::<Ids>(spec).unwrap_err().contains(cause), "{spec}");
    }
}
