//! Sketches at sizes that random scripts do not reach, and sketches that change sides.

use commands::{Console, Value};
use kv::hll::{Config, DenseForm, HyperLogLog, Precision};

use super::random::{Random, Word};
use super::redis::{Connection, Redis};

struct Both {
    ours: Console,
    theirs: Connection,
    _redis: Redis,
}

impl Both {
    fn start() -> Self {
        let redis = Redis::start();
        Self { ours: Console::new(), theirs: redis.connect(), _redis: redis }
    }

    /// Runs a command on both sides, and returns the reply that they agree on.
    #[track_caller]
    fn run(&mut self, start: &str, rest: &[Word]) -> Value {
        let words: Vec<&[u8]> =
            start.split(' ').map(str::as_bytes).chain(rest.iter().map(Vec::as_slice)).collect();
        self.theirs.send(&words);
        let ours = self.ours.run(&words);
        assert_eq!(ours, self.theirs.receive(), "{start}");
        ours
    }
}

/// Random items of up to 40 bytes, to reach every path of the hash.
fn items(random: &mut Random, count: usize) -> Vec<Word> {
    let pool = random.bytes(count + 40);
    (0..count).map(|at| pool[at..][..random.below(41)].to_vec()).collect()
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn hll_counts_and_bytes_match_redis_from_zero_to_millions() {
    let (mut both, mut random) = (Both::start(), Random::new(1));
    let (mut added, mut batch) = (0, 0);
    while added < 3_500_000 {
        both.run("PFADD all", &items(&mut random, batch));
        both.run("PFCOUNT all", &[]);
        both.run("GET all", &[]);
        added += batch;
        batch = 1 + added / 2000 * 50;
    }
    assert!(matches!(both.run("PFCOUNT all", &[]), Value::Integer(3_000_000..)));
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn hll_merges_of_a_month_match_redis() {
    let (mut both, mut random) = (Both::start(), Random::new(2));
    let days: Vec<Word> = (0..30).map(|day| format!("day:{day}").into()).collect();
    let sizes = [(20, 3000), (140, 3000), (20_000, 3000), (1500, 3000), (20, 0), (3000, 20_000)];
    for (most_in_a_day, limit) in sizes {
        both.run(&format!("CONFIG SET hll-sparse-max-bytes {limit}"), &[]);
        both.run("DEL month running", &days);
        for day in &days {
            let count = random.below(most_in_a_day);
            both.run("PFADD", &[vec![day.clone()], items(&mut random, count)].concat());
            both.run("PFMERGE running", std::slice::from_ref(day));
            both.run("GET running", &[]);
        }
        both.run("PFMERGE month", &days);
        both.run("GET month", &[]);
        assert_eq!(both.run("PFCOUNT month", &[]), both.run("PFCOUNT", &days));
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn hll_sketches_keep_working_on_the_other_side() {
    let (mut both, mut random) = (Both::start(), Random::new(3));
    let finer = Config::new().with_precision(Precision::new(16).unwrap());
    let forms = [DenseForm::Bits8, DenseForm::Ultra].map(|it| Config::new().with_dense_form(it));
    for config in [Config::new(), finer, forms[0], forms[1]] {
        for count in [0, 1, 300, 1200, 2000, 30_000] {
            let [first, second, third] = [(); 3].map(|()| items(&mut random, count));

            let mut sketch = HyperLogLog::with_config(config);
            sketch.extend(&first);
            both.run("SET travelled", &[sketch.to_redis_bytes().unwrap()]);
            both.run("PFADD travelled", &second);

            let Value::Bulk(bytes) = both.run("GET travelled", &[]) else { panic!("no string") };
            let mut sketch = HyperLogLog::from_redis_bytes(&bytes).unwrap();
            sketch.extend(&third);

            both.run("DEL stayed", &[]);
            both.run("PFADD stayed", &[first, second, third].concat());
            assert_eq!(both.run("PFCOUNT stayed", &[]), Value::Integer(sketch.count() as i64));
        }
    }
}
