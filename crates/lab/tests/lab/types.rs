use lab::{Reading, Records, TypesReport, TypesStudy};

use crate::json_rows;

fn study(file: &str, key: Option<&str>) -> Result<TypesReport, String> {
    let records = Records::read(file.as_bytes(), &Reading::new(), key, None);
    Ok(TypesStudy::new().run(&records.map_err(|error| error.to_string())?))
}

#[test]
fn every_type_is_weighed_and_no_estimate_is_advised_beside_a_small_bitmap() {
    let rows = String::from_iter((0..3000).map(|n| format!("user {n},{}\n", n % 2000)));
    let report = study(&format!("name,ID\n{rows}"), Some("id")).unwrap();
    let rows = json_rows(|out| report.write_json(out));
    assert_eq!([&rows[0]["records"], &rows[0]["keys"]], [3000, 2000]);
    let bytes =
        |name| rows.iter().find(|row| row["encoding"] == name).unwrap()["bytes"].as_u64().unwrap();
    assert!(["bitmap", "set", "strings", "hashes"].map(bytes).is_sorted(), "{report}");
    assert!(
        report.advice().contains("exact count, bitmap in") && !report.advice().contains("sketch")
    );
}

#[test]
fn a_key_that_is_no_offset_rules_out_only_the_bitmap() {
    let report = study("name,score\nann,3\nbo,4\n", None).unwrap();
    let unsuitable = report
        .rows()
        .iter()
        .filter_map(|row| Some((row.encoding, row.bytes.clone().err()?.to_string())));
    let reason = r#"line 2, column 1: "ann" is not an integer from 0 to 4294967295"#;
    assert!(unsuitable.eq([("bitmap", reason.to_owned())]));
}

#[test]
fn a_bad_record_is_named() {
    assert!(study("id,score\n1,3\n2,4\n3,x\n", None).unwrap_err().starts_with("line 4, column 2"));
    assert!(study("id,score\n1,3\n,4\n", None).unwrap_err().starts_with("line 3, column 1"));
    assert!(study("id,score\n1,3\n", Some("user")).unwrap_err().contains("no column \"user\""));
}
