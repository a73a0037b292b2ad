//! The user's own commands, run under each encoding of the types that they touch.

mod report;
mod variant;
mod workload;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::time::{Duration, Instant};

use commands::table::Flag;
use commands::{Console, Value};
use kv::{Config, DatabaseId, Keyspace, Kind, ManualClock};

pub use report::{Latency, ReplayReport, ReplayRow};
use variant::Variant;
use workload::Step;
pub use workload::Workload;

use crate::encodings::{Bitmap, Spec};
use crate::output::format;
use crate::settings::{Settings, setting_methods};
use crate::{Error, Provenance, Timing, Unsuitable, heap};

/// How often the workload is timed under each encoding.
const LAPS: usize = 5;
/// Bitmaps are not made dense if together they could take more bytes than this.
const MAX_DENSE_BYTES: usize = 1 << 30;

/// Runs a [`Workload`] in an empty keyspace: under the default encodings, and then with one type at
/// a time in each of its others.
///
/// ```
/// let workload = lab::Workload::read(&b"RPUSH jobs a b c\nLPOP jobs\n"[..])?;
/// let report = lab::Replay::new().without_timing().run(&workload)?;
/// assert_eq!(report.rows()[1].encoding, "list: 1 KiB chunks");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Debug)]
pub struct Replay {
    extra: Vec<Variant>,
    settings: Settings,
}

impl Replay {
    /// The built-in encodings.
    pub fn new() -> Self {
        // The number of laps is fixed, so any budget will do.
        Self { extra: Vec::new(), settings: Settings::new(Some(Duration::ZERO)) }
    }

    /// Adds a run under settings of one's own.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, config: Config) -> Self {
        self.extra.push(Variant::new(name.into(), config));
        self
    }

    /// Adds a run with one type in this encoding.
    ///
    /// # Errors
    ///
    /// [`Error::WrongEncoding`] unless it is one of a list, sorted set, hash, set, stream or bitmap.
    pub fn with_spec(mut self, spec: Spec) -> Result<Self, Error> {
        self.extra.push(Variant::of(spec)?);
        Ok(self)
    }

    setting_methods!("commands", timed);

    /// Runs the workload under each encoding, holding one keyspace at a time.
    ///
    /// # Errors
    ///
    /// [`Error::RepliesDiffer`] names the first command whose reply depends on the encoding, where it should not.
    pub fn run(&self, workload: &Workload) -> Result<ReplayReport, Error> {
        let steps = &workload.steps[..];
        let mut variants = vec![Variant::new("default".to_owned(), Config::default())];
        let reference = self.run_untimed(steps, &variants[0]);
        let (mut rows, mut unsuitable) = (vec![reference.row(&variants[0])], Vec::new());
        let mut differs = vec![false; steps.len()];
        let mut names = BTreeSet::new();
        for variant in Variant::built_in(&reference.groups).into_iter().chain(self.extra.clone()) {
            if !names.insert(variant.name.clone()) {
                continue;
            }
            if variant.bitmap == Bitmap::DENSE && reference.dense_bytes > MAX_DENSE_BYTES {
                let reason = format!("it could take {}", format::bytes(reference.dense_bytes));
                unsuitable.push((variant.name, Unsuitable::new(reason)));
                continue;
            }
            let untimed = self.run_untimed(steps, &variant);
            for at in (0..steps.len()).filter(|&at| untimed.replies[at] != reference.replies[at]) {
                if !steps[at].may_vary {
                    return Err(Error::RepliesDiffer {
                        line: steps[at].line,
                        encoding: variant.name,
                    });
                }
                differs[at] = true;
            }
            rows.push(untimed.row(&variant));
            variants.push(variant);
        }
        if self.settings.budget.is_some() {
            self.time(steps, &variants, &mut rows);
        }
        Ok(ReplayReport {
            rows,
            unsuitable,
            commands: steps.len(),
            agreed: differs.iter().filter(|&&differs| !differs).count(),
            is_capture: workload.is_capture,
            skipped: workload.skipped.clone(),
            errors: reference.errors,
            first_error: reference.first_error,
            provenance: Provenance::new(self.settings.seed),
        })
    }

    /// Runs the steps in a new keyspace, and gives `observe` each with its reply and its time.
    fn play(
        &self,
        steps: &[Step],
        variant: &Variant,
        mut observe: impl FnMut(&Console, usize, Value, Duration),
    ) -> Console {
        self.settings.seeded(|| {
            let (mut now, mut selected) = (steps[0].time, DatabaseId::default());
            let clock = ManualClock::new(now);
            let keyspace = Keyspace::new().with_config(variant.config.clone());
            let mut console =
                Console::from(keyspace.with_seed(self.settings.seed).with_clock(clock.clone()));
            for (at, step) in steps.iter().enumerate() {
                if step.time > now {
                    now = step.time;
                    // Under one lock, so that the upkeep thread cannot make two runs differ.
                    let mut keyspace = console.keyspace();
                    clock.set(now);
                    keyspace.maintain(usize::MAX);
                }
                if step.database != selected {
                    selected = step.database;
                    console.run(&["SELECT", &selected.index().to_string()]);
                }
                // No other client could end a blocking command's wait, so run it in a transaction,
                // where it returns at once.
                let may_wait = step.command.has(Flag::Blocking);
                if may_wait {
                    console.run(&["MULTI"]);
                    console.run(&step.words);
                }
                let start = Instant::now();
                let reply =
                    if may_wait { console.run(&["EXEC"]) } else { console.run(&step.words) };
                let elapsed = start.elapsed();
                if let Some(key) = step.written_bitmap() {
                    console.keyspace().in_database(selected, |it| variant.pin(it, key));
                }
                observe(&console, at, reply, elapsed);
            }
            console.keyspace().maintain(usize::MAX);
            console
        })
    }

    /// Everything about a run but its times.
    fn run_untimed(&self, steps: &[Step], variant: &Variant) -> UntimedRun {
        (self.settings.progress)(&variant.name, steps.len());
        let (mut untimed, mut bitmaps) = (UntimedRun::default(), HashMap::new());
        let (mut peak, mut peak_at) = (0, 0);
        let console = self.play(steps, variant, |console, at, reply, _| {
            let (step, mut keyspace) = (&steps[at], console.keyspace());
            untimed.groups.insert(step.command.group());
            if reply.has_error() {
                untimed.errors += 1;
                untimed.first_error.get_or_insert_with(|| (step.line, reply.to_string()));
            }
            untimed.replies.push(digest(reply, step));
            if let Some(key) = step.written_bitmap() {
                let len =
                    keyspace.in_database(step.database, |it| it.key(key).peek()?.byte_len().ok());
                let longest = bitmaps.entry((step.database.index(), key)).or_default();
                *longest = len.unwrap_or(0).max(*longest);
            }
            if keyspace.heap_bytes() >= peak {
                (peak, peak_at) = (keyspace.heap_bytes(), at);
            }
        });
        untimed.dense_bytes = bitmaps.into_values().fold(0, usize::saturating_add);
        // RESTORE and Lua scripts make values of any type.
        let snapshot = console.keyspace().snapshot();
        let records = DatabaseId::all().flat_map(|database| snapshot.records(database));
        untimed.groups.extend(records.map(|it| group_of(it.value.kind())));
        drop(snapshot);

        untimed.bytes = heap::console_bytes(&console);
        untimed.peak_bytes = untimed.bytes;
        if peak_at + 1 < steps.len() {
            let at_peak = self.play(&steps[..=peak_at], variant, |_, _, _, _| {});
            untimed.peak_bytes = heap::console_bytes(&at_peak).max(untimed.bytes);
        }
        untimed
    }

    /// The encodings take turns, so that changes in the machine's speed affect all alike. Each call
    /// counts with its median lap, which drops random pauses and keeps those that the encoding
    /// causes every time.
    fn time(&self, steps: &[Step], variants: &[Variant], rows: &mut [ReplayRow]) {
        let mut times = vec![vec![[0.0_f32; LAPS]; steps.len()]; variants.len()];
        for lap in 0..LAPS {
            (self.settings.progress)(&format!("lap {} of {LAPS}", lap + 1), steps.len());
            for (variant, calls) in variants.iter().zip(&mut times) {
                self.play(steps, variant, |_, at, _, time| calls[at][lap] = time.as_nanos() as f32);
            }
        }
        for (row, mut calls) in rows.iter_mut().zip(times) {
            calls.iter_mut().for_each(|laps| laps.sort_unstable_by(f32::total_cmp));
            let total = |rank: usize| calls.iter().map(|laps| f64::from(laps[rank])).sum();
            row.mean = Some(Timing::new("mean", (0..LAPS).map(total).collect()).per(steps.len()));
            let medians = Vec::from_iter(calls.iter().map(|laps| laps[LAPS / 2]));
            let mut by_command = BTreeMap::<_, Vec<_>>::new();
            for (step, &nanos) in steps.iter().zip(&medians) {
                by_command.entry(step.command.name()).or_default().push(nanos);
            }
            let each = by_command
                .into_iter()
                .map(|(name, nanos)| Latency::new(name.to_uppercase(), nanos));
            row.latencies =
                [Latency::new(Latency::ALL.to_owned(), medians)].into_iter().chain(each).collect();
        }
    }
}

impl Default for Replay {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Default)]
struct UntimedRun {
    replies: Vec<u64>,
    /// The command groups of the types that were touched.
    groups: BTreeSet<&'static str>,
    errors: usize,
    first_error: Option<(u64, String)>,
    bytes: usize,
    peak_bytes: usize,
    /// The sum of the bitmaps' greatest lengths.
    dense_bytes: usize,
}

impl UntimedRun {
    fn row(&self, variant: &Variant) -> ReplayRow {
        ReplayRow {
            encoding: variant.name.clone(),
            bytes: self.bytes,
            peak_bytes: self.peak_bytes,
            mean: None,
            latencies: Vec::new(),
            group: variant.group,
        }
    }
}

/// Equal for replies that differ only in an order that the command does not promise.
fn digest(mut reply: Value, step: &Step) -> u64 {
    match (step.command.name(), &mut reply) {
        (
            "smembers" | "sinter" | "sunion" | "sdiff" | "hkeys" | "hvals" | "keys",
            Value::Array(items),
        ) => items.sort_unstable(),
        ("hgetall", Value::Array(items)) => items.as_chunks_mut::<2>().0.sort_unstable(),
        _ => {}
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(reply.to_string().as_bytes());
    hasher.finish()
}

fn group_of(kind: Kind) -> &'static str {
    match kind {
        Kind::List => "list",
        Kind::Set => "set",
        Kind::SortedSet => "sorted-set",
        Kind::Hash => "hash",
        Kind::Stream => "stream",
        Kind::String => "string",
    }
}
