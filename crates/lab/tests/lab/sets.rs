use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use lab::{IntegerSets, Reading, SetsStudy};

use crate::{json_rows, written};

#[test]
fn every_encoding_runs_every_operation_and_gives_the_same_results() {
    let sets = IntegerSets::from_iter([0..100, 50..300, 0..0, 70_000..70_010]);
    let report = SetsStudy::new().with_time_per_operation(Duration::ZERO).run(&sets).unwrap();
    let rows = json_rows(|out| report.write_json(out));
    assert_eq!(rows.len(), 5);
    for row in &rows {
        let sizes =
            ["and", "or", "xor", "diff", "union_of_all"].map(|it| &row[format!("{it}_values")]);
        assert_eq!(sizes, [50, 560, 510, 300, 310]);
    }
    assert!(report.rows().iter().all(|row| row.result.as_ref().unwrap().operations.len() == 12));
    assert_eq!(rows[4]["saved_bits_per_value"], 32.0);
    assert!(written(|out| report.write_svg(out)).contains("on the Pareto front"));
}

#[test]
fn an_encoding_that_would_not_fit_is_listed_and_not_built() {
    let sets = IntegerSets::from_iter([[u32::MAX]; 3]);
    let allocated = allocation_counter::measure(|| {
        let report = SetsStudy::new().without_timing().run(&sets).unwrap();
        assert_eq!(
            report.rows()[0].result.as_ref().unwrap_err().to_string(),
            "it would take 1.50 GiB of memory, and the limit is 1.00 GiB"
        );
    });
    assert!(allocated.bytes_max < 1 << 24);
}

#[test]
fn a_folder_and_its_archive_give_the_same_sets() {
    let files = [
        ("b.txt", "id\r\n9\r\n7\r\n\r\n9\r\n"),
        ("a.txt", "\u{feff}1,2,3\n"),
        ("c.txt", ""),
        ("d.txt", "4 5"),
        (".DS_Store", "\0"),
    ];
    let root = tempfile::tempdir().unwrap();
    let (folder, archive) = (root.path().join("sets"), root.path().join("sets.zip"));
    fs::create_dir(&folder).unwrap();
    let mut zip = zip::ZipWriter::new(File::create(&archive).unwrap());
    for (name, text) in files {
        fs::write(folder.join(name), text).unwrap();
        zip.start_file(format!("sets/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let read = |path| IntegerSets::read(path, &Reading::new()).map_err(|error| error.to_string());
    for path in [&folder, &archive] {
        assert_eq!(read(path).unwrap().sets(), [&[1, 2, 3][..], &[7, 9], &[], &[4, 5]]);
    }

    fs::write(folder.join("e.txt"), "1\n2\n-3\n").unwrap();
    assert_eq!(
        read(&folder).unwrap_err(),
        r#"e.txt: line 3, column 1: "-3" is not an integer from 0 to 4294967295"#
    );
    assert!(read(&folder.join("a.txt")).unwrap_err().starts_with("expected a folder or a ZIP"));
}

#[test]
#[ignore = "needs the Roaring data sets, in the folder that REDWORK_BITMAP_SAMPLES names"]
fn roaring_takes_the_published_bits_on_census1881() {
    let folder = std::env::var("REDWORK_BITMAP_SAMPLES").unwrap();
    let sets = IntegerSets::read(format!("{folder}/census1881.zip"), &Reading::new()).unwrap();
    let report =
        SetsStudy::empty().with(lab::encodings::Roaring).without_timing().run(&sets).unwrap();
    let bits = report.rows()[0].result.as_ref().unwrap().saved_bits_per_value;
    assert_eq!(format!("{bits:.1}"), "15.1");
}
