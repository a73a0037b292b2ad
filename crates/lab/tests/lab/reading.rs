//! Files as people save them give the clean file's values, or a message that names the cause.

use lab::{Data, Events, Header, Ids, Items, Reading, Scores, Separator, Shape, Totals};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn columns(names: &[&str]) -> Reading {
    names.iter().copied().fold(Reading::new(), Reading::with_column)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

fn ids(file: impl AsRef<[u8]>, reading: &Reading) -> Vec<String> {
    Ids::read(file.as_ref(), reading).unwrap().iter().map(text).collect()
}

fn error<D: Data + std::fmt::Debug>(file: impl AsRef<[u8]>, reading: &Reading) -> String {
    D::read(file.as_ref(), reading).unwrap_err().to_string()
}

#[test]
fn integers_are_read_however_they_are_laid_out() {
    for file in [
        "17\n4\n1200\n",
        "17\r\n4\r\n1200",
        "17\r4\r1200\r",
        "\u{feff}17\n\n  4\t\n1200\u{a0}\n\n\n",
        "  17\n   4\n1200\n",
        "17,4,1200\n",
        "17, 4, 1200,",
        "17;4;1200",
        "17\t4\t1200",
        "17 4 1200",
        "\"17\"\n\"4\"\n\"1200\"\n",
        "17,,\n4,,\n,,\n1200,,\n",
        "user_id\n17\n4\n1200\n",
        "user_id,,\n17,,\n4,,\n1200,,\n",
        ",user_id\n0,17\n1,4\n2,1200\n",
        ",0\n0,17\n1,4\n2,1200\n",
        "Visitors in March\n\nuser_id\n17\n4\n1200\n",
    ] {
        assert_eq!(ids(file, &Reading::new()), ["17", "4", "1200"], "{file:?}");
    }
}

#[test]
fn a_column_is_found_however_the_table_was_saved() {
    let utf16: Vec<u8> = "\u{feff}page\tuser\r\n/\tann\r\n/a\tZoé\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(ids(utf16, &columns(&["user"])), ["ann", "Zoé"]);
    for file in [
        "page,user\n/,ann\n/a,Zoé\n",
        "\u{feff}Page;USER\r\n/;ann\r\n/a,b;Zoé\r\n",
        "sep=;\npage;user\n/;ann\n/a;Zoé",
        "page | user\n/ | ann\n/a | Zoé",
        "\"page\",\"user\"\n\"/\n\",\"ann\"\n\"/a\",\"Zoé\"\n",
        "Visits,\n,\npage,user\n/,ann\n,\n/b,\n/a,Zoé\n,\n",
        "page,user,,\n/,ann,,\npage,user,,\n/a,Zoé,,\n",
    ] {
        assert_eq!(ids(file, &columns(&["User"])), ["ann", "Zoé"], "{file:?}");
        let numbered = columns(&["2"]).with_header(Header::Present);
        assert_eq!(ids(file, &numbered), ["ann", "Zoé"], "{file:?}");
    }
    assert_eq!(ids("1,ann\n2,bo\n", &columns(&["2"])), ["ann", "bo"]);
}

#[test]
fn a_heading_may_be_a_number() {
    for file in
        ["name,2023,2024\nann,1,5\nbo,2,6\n", "Sales\n2023,2024\n1,5\n2,6\n", "2024\n5\n6\n"]
    {
        assert_eq!(ids(file, &columns(&["2024"])), ["5", "6"], "{file:?}");
    }
    let message = error::<Ids>("ann,2023\nbo,2024\ncid,2025\n", &columns(&["2024"]));
    assert!(message.contains("there is no column"), "{message}");
}

#[test]
fn values_of_one_form_need_no_word_about_a_header() {
    for file in
        ["a@x\nb.c@y\n", "user1\nuser22\n", "job:a\njob:b\n", "9f3a-c1\nab07-2e\n", "1.5\n-2\n"]
    {
        assert_eq!(ids(file, &Reading::new()), Vec::from_iter(file.lines()), "{file:?}");
    }
}

#[test]
fn a_first_row_that_may_be_headings_is_read_as_told() {
    for (file, asked, first, rest) in [
        ("email\na@x\nb@x\n", &[][..], "email", &["a@x", "b@x"][..]),
        ("sha1\n9f3a\nab07c\n", &[], "sha1", &["9f3a", "ab07c"]),
        ("ann,login\nbob,logout\n", &["1"], "ann", &["bob"]),
        ("id\nN/A\n7\n8\n", &[], "id", &["N/A", "7", "8"]),
        ("id,2024\n7,5\n", &["1"], "id", &["7"]),
    ] {
        let message = error::<Ids>(file, &columns(asked));
        assert!(
            message.starts_with("line 1: ") && message.ends_with("headings or data"),
            "{message}"
        );
        assert_eq!(ids(file, &columns(asked).with_header(Header::Present)), rest);
        assert_eq!(
            ids(file, &columns(asked).with_header(Header::Absent)),
            [&[first], rest].concat()
        );
    }
    assert_eq!(ids("7,\n8,a\n9,b\n", &columns(&["1"])), ["7", "8", "9"]);
}

#[test]
fn a_row_that_may_be_totals_is_read_as_told() {
    for (file, total) in [("id,n\n1,5\n2,6\nTotal,11\n", "Total"), ("id\n1\n2\nSUM: 3\n", "SUM: 3")]
    {
        let reading = columns(&["1"]);
        assert!(error::<Ids>(file, &reading).starts_with(&format!("line 4: [{total:?}")));
        assert_eq!(ids(file, &reading.clone().with_totals(Totals::Skip)), ["1", "2"]);
        assert_eq!(ids(file, &reading.with_totals(Totals::Keep)), ["1", "2", total]);
    }
}

#[test]
fn the_rules_and_the_footer_of_a_printed_table_are_not_values() {
    let reading = columns(&["id"]);
    for file in [
        "| id | n |\n|:---|---|\n| 1 | a |\n| 2 | b |\n",
        "```csv\nid,n\n1,a\n2,b\n```\n",
        "id,n\n1,a\n2\n",
    ] {
        assert_eq!(ids(file, &reading), ["1", "2"], "{file:?}");
    }
    for file in [
        " id | n\n----+---\n  1 | a\n  2 | b\n(2 rows)\n",
        " id\n----\n  1\n  2\n(2 rows)\n",
        "id,n\n1,a\n2,b\n\nExported in March\nPage 1 of 1\n",
    ] {
        let message = error::<Ids>(file, &reading);
        assert!(message.starts_with("line 5: ") && message.ends_with("a footer"), "{message}");
        assert_eq!(ids(file, &reading.clone().with_totals(Totals::Skip)), ["1", "2"], "{file:?}");
    }
    let items = Items::read(&b"job:1\n---\njob:2\n"[..], &Reading::new()).unwrap();
    assert_eq!(items.len(), 3);
}

#[test]
fn stray_quotes_merge_no_rows() {
    let (open_twice, closed_by_chance) = ("id,n\n1,\"a\n2,b\n3,\"c\n4,d\n", "id,n\n1,\"a\n2,7\"\n");
    for file in [open_twice, closed_by_chance, "id\n\"1\n2\n\"3\n"] {
        assert!(error::<Ids>(file, &columns(&["id"])).starts_with("line 2: a quote is not closed"));
    }
    let vouched = columns(&["id"]).with_separator(Separator::Comma);
    assert!(error::<Ids>(open_twice, &vouched).starts_with("line 2: a quote is not closed"));
    assert_eq!(ids(closed_by_chance, &vouched), ["1"]);
    assert_eq!(ids("id,n\n1,\"a \"\"b\"\"\nc\"\n2,d\n", &columns(&["id"])), ["1", "2"]);
}

#[test]
fn text_is_cut_up_only_on_a_single_line_or_when_asked() {
    let (table, data) = ("a,b\nc,d\ne\n", Reading::new().with_header(Header::Absent));
    assert_eq!(ids("ann, bo,cid", &data), ["ann", "bo", "cid"]);
    assert_eq!(
        ids(table, &data.clone().with_separator(Separator::Comma)),
        ["a", "b", "c", "d", "e"]
    );
    assert_eq!(ids(table, &data.with_separator(Separator::Newline)), ["a,b", "c,d", "e"]);

    let jobs = [r#"{"id":1,"to":"ann"}"#, r#"{"id":2,"to":"bo"}"#];
    let items = Items::read(jobs.join("\n").as_bytes(), &Reading::new()).unwrap();
    assert!(items.iter().map(text).eq(jobs));
}

#[test]
fn what_is_unclear_or_damaged_is_refused_by_name() {
    for (file, asked, cause) in [
        ("", &[][..], "there are no values"),
        ("[1,1,1]\n", &[], "this is a JSON array"),
        ("[\n  \"a\",\n  \"b\"\n]\n", &[], "this is a JSON array"),
        ("user,page\n", &[], "could be headings or data"),
        ("user,page\n", &["user"], "there are no values"),
        ("user,time\n1,100\n2,200\n", &[], r#"among the columns ["user", "time"]"#),
        ("user,time\n1,100\n", &["id"], r#"there is no column "id" among ["user", "time"]"#),
        ("user,time\n1,100\n", &["3"], r#"there is no column "3""#),
        ("id,ID\n1,2\n", &["id"], r#"two columns are headed "id""#),
        ("a,b\n1,2\n", &["a", "b"], "expected one column, and got 2"),
        ("a,b\n1,2\n\n\n3,\"4\n5,6\n", &["a"], "line 5: a quote is not closed"),
        ("a,b\n1,2\n3,4\n5,6,7\n", &["a"], "line 4 has 3 columns, and the table has 2"),
        ("999\n1,234\n", &[], "line 2 has 2 columns, and the table has 1"),
        ("999\n1 234\n", &[], "line 2 has 2 columns, and the table has 1"),
        ("price\n10,5\n11,5\n", &[], "line 2 has 2 columns, and the table has 1"),
        ("price\n10,5\n11,5\n", &["price"], "line 2 has 2 columns, and the table has 1"),
        ("0,17\n1,4\n", &[], "it is not clear where its values are"),
        (
            "7\n1.23457E+17\n8\n",
            &[],
            r#"line 2, column 1: "1.23457E+17" is an ID that a spreadsheet"#,
        ),
        ("PK\n\x03\x04\0", &[], "line 2 has a zero byte"),
    ] {
        let message = error::<Ids>(file, &columns(asked));
        assert!(message.contains(cause), "{file:?}: {message}");
    }
}

#[test]
fn the_first_value_that_is_no_integer_is_named() {
    let file = format!("id\n7\nN/A\n{}", "7\n".repeat(20));
    assert_eq!(ids(file, &Reading::new())[..2], ["7", "N/A"]);
    let ids = Ids::read(&b"1\n2\n\n007\n"[..], &Reading::new()).unwrap();
    let reason = ids.integers().unwrap_err().to_string();
    assert_eq!(reason, r#"line 4, column 1: "007" is not a plain 64-bit integer"#);
    assert_eq!(ids.first(2).integers(), Ok(&[1, 2][..]));
}

#[test]
fn members_and_scores_are_told_apart() {
    for (file, asked) in [
        ("ann,1.5\nbo,-2\n", &[][..]),
        ("ann 1.5\nbo -2\n", &[]),
        ("1.5\tann\n-2\tbo\n", &[]),
        ("name;points\r\nann;1,5\r\nbo;-2\r\n", &[]),
        ("Top players,\nname,points\nann,15e-1\nbo,-2.0\n", &[]),
        ("rank,Score,Member\n1,1.5,ann\n2,-2,bo\n", &[]),
        ("rank,points,name\n1,1.5,ann\n2,-2,bo\n", &["name", "points"]),
    ] {
        let scores = Scores::read(file.as_bytes(), &columns(asked)).unwrap();
        assert_eq!(Vec::from_iter(scores.iter()), [(&b"ann"[..], 1.5), (b"bo", -2.0)], "{file:?}");
    }
}

#[test]
fn a_bad_score_names_its_line_and_column() {
    for (file, cause) in [
        ("ann,1\n\nbo,lots\ncid,2\n", r#"line 3, column 2: "lots" is not a score"#),
        ("member,score\nann,NaN\n", r#"line 2, column 2: "NaN" is not a score"#),
        ("ann,1\nbo,\"1,234\"\n", r#"line 2, column 2: "1,234" is not a score"#),
        ("ann,1\nbo\ncid,3\n", r#"line 2, column 2: "" is not a score"#),
        ("ann,1\n,2\n", r#"line 2, column 1: "" is empty"#),
        ("member,score\n1.23457E+17,1\n", "is an ID that a spreadsheet has rounded"),
        ("a,b,c\n1,2,3\n", "it is not clear where its members and scores are"),
        ("7\n8\n", "expected two columns"),
    ] {
        let message = error::<Scores>(file, &Reading::new());
        assert!(message.contains(cause), "{file:?}: {message}");
    }
}

#[test]
fn a_row_is_an_entry_whose_fields_are_named_by_the_header() {
    let last = |file: &str, asked| {
        let events = Events::read(file.as_bytes(), &columns(asked)).unwrap();
        assert_eq!((events.len(), events.fields(2).count()), (2, 0));
        Vec::from_iter(
            events.fields(1).map(|(name, value)| format!("{}={}", text(name), text(value))),
        )
    };
    let file = "Orders;;;\n;;;\nuser;note;total;\nann;gift;3;\nbo;;4;\n";
    assert_eq!(last(file, &[]), ["user=bo", "note=", "total=4"]);
    assert_eq!(last(file, &["total", "1"]), ["total=4", "user=bo"]);
    assert_eq!(last(",user\n0,ann\n1,bo\n", &[]), ["user=bo"]);
    assert_eq!(last("ann,3\nbo,4\n", &[]), ["1=bo", "2=4"]);
}

#[test]
fn any_text_gives_values_or_an_error() {
    let pieces = [
        ",", ";", "\t", " ", "\"", "\n", "\r", "1", "234", "a", "score", "sep=", "-", "\u{feff}",
        "|",
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..500 {
        let len = rng.random_range(0..14);
        let file: String = pieces.choose_iter(&mut rng).unwrap().take(len).copied().collect();
        for reading in [
            columns(&[]),
            columns(&["a"]),
            columns(&["1", "2"]),
            columns(&[]).with_header(Header::Present),
        ] {
            let lens = [
                Ids::read(file.as_bytes(), &reading).map(|data| data.len()),
                Items::read(file.as_bytes(), &reading).map(|data| data.len()),
                Scores::read(file.as_bytes(), &reading).map(|data| data.len()),
                Events::read(file.as_bytes(), &reading).map(|data| data.len()),
            ];
            assert!(lens.iter().flatten().all(|len| (1..=file.len()).contains(len)), "{file:?}");
        }
    }
}

#[test]
fn generated_values_follow_their_seed_and_shape() {
    let numbers =
        |shape, seed| Ids::generate(shape, 10_000, seed).unwrap().integers().unwrap().to_vec();
    assert_eq!(numbers(Shape::Uniform, 1), numbers(Shape::Uniform, 1));
    assert_ne!(numbers(Shape::Uniform, 1), numbers(Shape::Uniform, 2));
    assert!(numbers(Shape::Rising, 1).is_sorted_by(|a, b| a < b));
    let neighbours =
        numbers(Shape::Clustered, 1).windows(2).filter(|pair| pair[1] == pair[0] + 1).count();
    assert!(neighbours > 9800, "{neighbours}");
    // The first of 100 million ranks has a share of 1 / (ln 10^8 + 0.577).
    let ones = numbers(Shape::Zipf, 1).iter().filter(|&&number| number == 1).count();
    assert!(ones.abs_diff(526) < 80, "{ones}");
    assert!(matches!(
        Ids::generate(Shape::Zipf, lab::MAX_GENERATED + 1, 1),
        Err(lab::Error::TooMany(_))
    ));
}
