use super::hash::{repeats_without_end, resumes_a_scan};
use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("SADD $key ({$item} | {$int})").weight(12),
        draw("(SADD | SADD | SREM) $key ({{$number}} | {{$item}})").weight(3),
        draw("(SREM | SMISMEMBER) $key {$member}").weight(4),
        draw("SISMEMBER $key $member | SCARD $key").weight(3),
        draw("SMOVE $key $key $member").weight(4),
        draw("SMEMBERS $key | (SUNION | SINTER | SDIFF) {$key}").rule(Rule::Unordered).weight(8),
        draw("(SUNIONSTORE | SINTERSTORE | SDIFFSTORE) $key {$key}").weight(4),
        draw("SINTERCARD #{$key} [LIMIT $count]").weight(3),
        draw("SRANDMEMBER $key [$index]").rule(Rule::Shape).skip_if(repeats_without_end),
        draw("SRANDMEMBER $key 100000").rule(Rule::Unordered).intact().weight(1),
        draw("SPOP $key [$count]")
            .mirror(remove_popped)
            .rule(Rule::Custom(all_were_members))
            .weight(3),
        draw("SPOP $key (0 | 100000)").rule(Rule::Unordered).intact().weight(1),
        draw("SSCAN $key 0 [MATCH $pattern] [COUNT $count]")
            .rule(Rule::Scan)
            .skip_if(resumes_a_scan),
    ],
    words: &[
        ("member", |random| {
            if random.one_in(2) { random.number(-5..=9) } else { random.word("a b c d 007 -0") }
        }),
        ("number", |random| random.number(-200..=2000)),
    ],
    small_encodings: &[
        ("set-max-intset-entries", "6"),
        ("set-max-listpack-entries", "4"),
        ("set-max-listpack-value", "8"),
    ],
    type_name: "set",
    state: &[("SMEMBERS $key", Rule::Unordered)],
    ..Family::new("e")
};

fn popped(reply: &Value) -> Vec<Word> {
    match reply {
        Value::Bulk(member) => vec![member.clone()],
        other => items(other).into_iter().flat_map(popped).collect(),
    }
}

fn remove_popped(words: &[Word], reply: &Value) -> Option<Vec<Word>> {
    let members = popped(reply);
    (!members.is_empty()).then(|| [vec!["SREM".into(), words[1].clone()], members].concat())
}

fn all_were_members(ours: &Value, removed: &Value) -> bool {
    *removed == Value::Integer(popped(ours).len() as i64)
}
