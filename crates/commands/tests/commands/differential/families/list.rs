use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("(LPUSH | RPUSH) $key {$item}").weight(10),
        draw("(LPUSH | RPUSH) $key ({{$item}} | {{$int}} | {{$wide}} | $huge)").weight(2),
        draw("(LPUSHX | RPUSHX) $key {$item}").weight(2),
        draw("(LPOP | RPOP) $key [$count]").weight(5),
        draw("LMPOP #{$key} $end [COUNT $count]").weight(2),
        draw("LMOVE $key $key $end $end | RPOPLPUSH $key $key").weight(4),
        draw("(BLPOP | BRPOP) {$key} $timeout").weight(2),
        draw("BLMPOP $timeout #{$key} $end [COUNT $count]").weight(2),
        draw("BLMOVE $key $key $end $end $timeout | BRPOPLPUSH $key $key $timeout").weight(3),
        draw("LLEN $key"),
        draw("LINDEX $key ($index | $int)").weight(3),
        draw("LRANGE $key ($index $index | $int $int)").weight(4),
        draw("LPOS $key $item [RANK $int | RANK $rank] [COUNT $count] [MAXLEN $count]").weight(4),
        draw("LPOS $key $item {RANK $rank | COUNT $rank | MAXLEN $index}").weight(2),
        draw("LSET $key $index ($item | $item | $wide | $huge)").weight(3).skip_if(wraps_index),
        draw("LINSERT $key (BEFORE | AFTER) $item ($item | $item | $wide | $huge)").weight(4),
        draw("LREM $key ($rank | $int) $item").weight(3),
        draw("LTRIM $key ($index $index | $int $int | $count -2)").weight(2),
        // Empties a list, so that the blocking commands have to wait.
        draw("LTRIM $key 1 0"),
    ],
    words: &[
        ("end", |random| random.word("LEFT RIGHT")),
        ("rank", |random| random.number(-3..=3)),
        // A couple of hundred fill several chunks of the default size, with items of one length.
        ("wide", |random| vec![random.pick(b"xy"); 300]),
        // On both sides of the size at which an item gets a chunk to itself.
        ("huge", |random| vec![b'h'; random.pick(&[8190, 8192, 8193])]),
    ],
    small_encodings: &[("list-max-listpack-size", "4"), ("list-compress-depth", "1")],
    type_name: "list",
    state: &[("LRANGE $key 0 -1", Rule::Exact)],
    ..Family::new("l")
};

/// Redis cuts LSET's index to 32 bits, and so replaces an item where it should refuse.
fn wraps_index(words: &[Word]) -> bool {
    let index = words.get(2).and_then(|word| str::from_utf8(word).ok()?.parse::<i64>().ok());
    index.is_some_and(|index| i32::try_from(index).is_err())
}
