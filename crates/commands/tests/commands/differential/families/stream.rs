use std::mem::discriminant;

use super::super::generator::Generator;
use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        stream("XADD $key 5-* ($item $item | a $item b $item | {$item $item})").weight(14),
        stream(
            "XADD $key [NOMKSTREAM] [$policy] [(MAXLEN [=] $len | MINID [=] $id)] $new {a $item}",
        )
        .weight(5),
        stream("XADD $key [$policy] MAXLEN ~ 1000000 [LIMIT $count] 5-* {{$item $item}}").weight(1),
        stream("XADD xclock [MAXLEN 3] * a $item").mirror(with_our_id).intact().weight(1),
        // One key is busy enough for its group to have a history.
        stream(
            "XGROUP CREATE x0 g 0 MKSTREAM; {XADD x0 5-* a $item;} \
             XREADGROUP GROUP g $consumer COUNT $few STREAMS x0 >",
        )
        .weight(8),
        stream(
            "XGROUP CREATE x1 g 0 MKSTREAM; {{XADD x1 5-* a $item;}} \
             XREADGROUP GROUP g $consumer COUNT 150 STREAMS x1 >",
        )
        .intact()
        .weight(1),
        stream("XLEN $key").weight(1),
        stream("(XRANGE $key $from $to | XREVRANGE $key $to $from) [COUNT $index]").weight(4),
        stream("XREAD [COUNT $index] [BLOCK $block] STREAMS {$key} ={$after}").weight(4),
        stream("XDEL $key {$id}").weight(3),
        stream("XDELEX $key [$policy] IDS #{$id} [$policy]").weight(3),
        stream("XTRIM $key (MAXLEN [=] $len | MINID [=] $id) [$policy]").weight(3),
        stream(
            "XTRIM $key (MAXLEN ~ 0 [LIMIT 0] | MAXLEN $len LIMIT $count | [LIMIT $count]) [$policy]",
        ),
        // Blocks end where Redis's nodes do as long as nothing has been deleted.
        draw(
            "DEL xtrim; {{XADD xtrim 5-* a 1;}} \
             XTRIM xtrim (MAXLEN ~ $count | MINID ~ $id) [LIMIT $count]; DEL xtrim",
        )
        .intact()
        .weight(1),
        stream("XSETID $key ($id | 5-40) [ENTRIESADDED ($len | 50)] [MAXDELETEDID $id]"),
        // The clock cannot reach this key's last ID, so `*` is predictable.
        stream(
            "XADD xonce 9000000000000-* a 1; \
             {XADD xonce [MAXLEN $len] (IDMP $name $name | IDMPAUTO $name) * {$name 1};} \
             [XIDMPRECORD xonce $name $name $late;] XINFO STREAM xonce",
        )
        .intact(),
        stream("XCFGSET (xonce | $key) [IDMP-DURATION ($lifetime | 0)] [IDMP-MAXSIZE $few]"),
        stream("XADD xnone NOMKSTREAM {IDMP $item $item | IDMPAUTO $item} (* | $new) a 1")
            .skip_if(|words| !words.contains(&"NOMKSTREAM".into()) || words[1] != b"xnone")
            .weight(1),
        stream("XIDMPRECORD $key $item $item 99-9").weight(1),
        stream("XGROUP CREATE $key $group ($id | 0 | \\$) [MKSTREAM] [ENTRIESREAD $index]")
            .weight(4),
        stream("XGROUP SETID $key $group ($id | 0 | \\$ | -) [ENTRIESREAD $index]"),
        stream("XGROUP DESTROY $key $group").weight(1),
        stream("XGROUP (CREATECONSUMER | DELCONSUMER) $key $group $consumer"),
        draw("(XGROUP | XINFO) HELP").rule(Rule::Type).weight(1),
        stream(
            "XREADGROUP GROUP $group $consumer [COUNT $few] [BLOCK 10] [NOACK] [CLAIM $idle] \
             STREAMS ($key > | $key $id | $key 0 | {$key} ={$next})",
        )
        .weight(12),
        // Long waits keep to one key, where no group moves back: that ends a wait here at once, and
        // in Redis only at the next append.
        stream(
            "XGROUP CREATE xwait g \\$ MKSTREAM; XREADGROUP GROUP g $consumer [COUNT $few] \
             BLOCK 0 [NOACK] [CLAIM 50000000] STREAMS xwait >",
        )
        .intact()
        .weight(3),
        stream(
            "XADD xwait 5-* a 1 | XADD xwait 5-* a 1 | XNACK xwait g FAIL IDS 2 5-0 5-1 \
             | XGROUP DESTROY xwait g | DEL xwait | SET xwait 1; DEL xwait",
        )
        .intact()
        .weight(4),
        stream("XACK $key $group {$id}").weight(3),
        stream("XACKDEL $key $group [$policy] IDS #{$id}").weight(3),
        stream("XNACK $key $group (SILENT | FAIL | FATAL) IDS #{$id} [RETRYCOUNT $index] [FORCE]")
            .weight(4),
        stream("XPENDING $key $group [[IDLE $idle] $from $to ($index | 100) [$consumer]]")
            .weight(5),
        stream(
            "XCLAIM $key $group $consumer $idle {$id} [IDLE $millis | TIME (-1 | $millis)] \
             [RETRYCOUNT $index] [FORCE] [JUSTID] [LASTID $id]",
        )
        .weight(5),
        stream("XAUTOCLAIM $key $group $consumer $idle $from [COUNT $few] [JUSTID]").weight(4),
        stream("XINFO STREAM $key [FULL [COUNT $index]]").weight(3),
        stream("XINFO GROUPS $key").weight(5),
        stream("XINFO CONSUMERS $key $group"),
    ],
    words: &[
        ("id", id),
        (
            "new",
            |random| {
                if random.one_in(4) { id(random) } else { random.word("5-* 5-* 5-* 4-* 6-* 0-*") }
            },
        ),
        ("from", |random| bound(random, "-")),
        ("to", |random| bound(random, "+")),
        ("after", |random| if random.one_in(2) { id(random) } else { random.word("0 $ $ + + >") }),
        ("next", |random| random.word("> > > > 0 5-3 $")),
        ("late", |random| format!("9000000000000-{}", random.below(6)).into()),
        ("group", |random| random.word("g g g g h")),
        ("consumer", |random| random.word("ann bob cy")),
        ("name", |random| random.word("p q r")),
        ("policy", |random| random.word("KEEPREF DELREF ACKED")),
        ("len", |random| random.number(0..=12)),
        ("few", |random| random.number(0..=4)),
        ("idle", |random| random.word("0 0 0 50000000 40000000000 99999999999999")),
        ("block", |random| random.word("0 1000000 10")),
        ("lifetime", |random| random.word("100 86400 86401")),
    ],
    small_encodings: &[("stream-node-max-entries", "3")],
    type_name: "stream",
    state: &[
        ("XINFO STREAM $key FULL COUNT 0", Rule::Custom(agree)),
        ("XINFO GROUPS $key", Rule::Custom(agree)),
    ],
    ..Family::new("x")
};

const fn stream(template: &'static str) -> Generator {
    draw(template).rule(Rule::Custom(agree)).skip_if(depends_on_clock_or_layout)
}

/// Most entries are in millisecond 5, so that most IDs name one.
fn id(random: &mut Random) -> Word {
    match random.below(20) {
        0 => random.word("0 0-1 4 5 6 6-0 05-01 +5-1 5-18446744073709551615"),
        1 => random
            .word("18446744073709551615-18446744073709551614 18446744073709551615 5- -5 5-1-1"),
        2 => format!("5-{}", random.below(200)).into(),
        _ => format!("5-{}", random.below(10)).into(),
    }
}

fn bound(random: &mut Random, open: &str) -> Word {
    match random.below(5) {
        0 | 1 => open.into(),
        2 => [b"(", &id(random)[..]].concat(),
        _ => id(random),
    }
}

/// Has Redis append under the ID that our clock gave.
fn with_our_id(words: &[Word], reply: &Value) -> Option<Vec<Word>> {
    let Value::Bulk(id) = reply else { return None };
    Some(words.iter().map(|word| if word == b"*" { id } else { word }).cloned().collect())
}

/// Whether damage has made a command one whose outcome may rightly differ.
fn depends_on_clock_or_layout(words: &[Word]) -> bool {
    let is = |at: usize, keyword: &str| words[at].eq_ignore_ascii_case(keyword.as_bytes());
    (1..words.len()).any(|at| {
        let number = String::from_utf8_lossy(&words[at]).parse::<i64>();
        let is_idle_time = is(at - 1, "IDLE")
            || is(at - 1, "CLAIM")
            || (at == 4 && (is(0, "XCLAIM") || is(0, "XAUTOCLAIM")));
        // Redis expires tokens on a timer, and we do so on the dot.
        let is_lifetime = is(at - 1, "IDMP-DURATION");
        let may_wait_long = matches!(number, Ok(0 | 11..)) && !words.contains(&"xwait".into());
        let reads_clock = is(0, "XADD")
            && is(at, "*")
            && !words[1].starts_with(b"xon")
            && !is(1, "xclock")
            && !is(1, "xnone");
        let trims_roughly = is(at - 1, "~") && !matches!(number, Ok(0 | 1_000_000));
        let limits_roughly =
            is(0, "XTRIM") && is(at - 1, "LIMIT") && number != Ok(0) && words.contains(&"~".into());
        (is_idle_time && matches!(number, Ok(1..100_000)))
            || (is_lifetime && matches!(number, Ok(1..100)))
            || (is(0, "XREADGROUP") && is(at - 1, "BLOCK") && may_wait_long)
            || reads_clock
            || trims_roughly
            || limits_roughly
    })
}

/// Equal but for readings of the clock, the radix tree's counters, and a lag that Redis has let
/// go negative.
fn agree(ours: &Value, theirs: &Value) -> bool {
    let (our_items, their_items) = (items(ours), items(theirs));
    if our_items.is_empty() {
        return ours == theirs;
    }
    let item_agrees = |at: usize| {
        let (ours, theirs) = (our_items[at], their_items[at]);
        let (&Value::Integer(our_number), &Value::Integer(their_number)) = (ours, theirs) else {
            return agree(ours, theirs);
        };
        let name = match at.checked_sub(1).map(|at| our_items[at]) {
            Some(Value::Bulk(name)) => &name[..],
            _ => b"",
        };
        // A pending or claimed entry has a time before its count of deliveries.
        let is_time = matches!(name, b"idle" | b"inactive" | b"seen-time" | b"active-time")
            || (at + 2 == our_items.len() && matches!(our_items[at + 1], Value::Integer(_)));
        ours == theirs
            || name.starts_with(b"radix-tree-")
            || (name == b"lag" && their_number < 0 && our_number == 0)
            || (is_time && Rule::Near(10_000).agrees(ours, theirs))
    };
    discriminant(ours) == discriminant(theirs)
        && our_items.len() == their_items.len()
        && (0..our_items.len()).all(item_agrees)
}
