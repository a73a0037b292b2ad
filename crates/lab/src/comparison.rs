//! Measuring every encoding on the same data.

use std::fmt;
use std::time::{Duration, Instant};

use crate::encoding::ContentsKind;
use crate::encodings::Spec;
use crate::settings::{Settings, setting_methods};
use crate::{
    Contents, Data, Encoding, Error, Measured, Report, Row, Timer, Timing, Unsuitable, heap,
};

/// A list of encodings, ready to be measured on data of the kind `D`.
///
/// ```
/// use lab::{Comparison, Data, Items, Shape};
///
/// let items = Items::generate(Shape::Uniform, 100, 1)?;
/// let sweep = Comparison::new().without_timing().sweep(&items)?;
/// assert_eq!(sweep.rows()[0].values, 10);
/// # Ok::<(), lab::Error>(())
/// ```
pub struct Comparison<D> {
    encodings: Vec<Box<dyn Measure<D>>>,
    settings: Settings,
}

impl<D: Data> Comparison<D> {
    /// Redwork's encodings for this kind of data.
    pub fn new() -> Self {
        D::add_encodings(Self::empty())
    }

    /// No encodings yet.
    pub fn empty() -> Self {
        Self { encodings: Vec::new(), settings: Settings::new(Some(Duration::from_millis(40))) }
    }

    /// Adds an encoding.
    #[must_use]
    pub fn with(mut self, encoding: impl Encoding<D> + 'static) -> Self {
        self.encodings.push(Box::new(encoding));
        self
    }

    /// Adds a built-in encoding, unless it is there already.
    ///
    /// # Errors
    ///
    /// [`Error::WrongEncoding`] if it holds another kind of data.
    pub fn with_spec(self, spec: Spec) -> Result<Self, Error> {
        D::add_spec(self, spec).ok_or(Error::WrongEncoding(spec.family()))
    }

    pub(crate) fn with_new(self, encoding: impl Encoding<D> + 'static) -> Self {
        let name = Encoding::name(&encoding);
        if self.encodings.iter().any(|it| it.name() == name) { self } else { self.with(encoding) }
    }

    setting_methods!("values", timed);

    /// Sets how long each operation is timed for. The default is 40 ms.
    #[must_use]
    pub fn with_time_per_operation(mut self, time: Duration) -> Self {
        self.settings.budget = Some(time);
        self
    }

    /// Measures each encoding on all the data.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NothingSuits`], or [`Error::Disagreement`] between two encodings.
    pub fn run(&self, data: &D) -> Result<Report, Error> {
        Ok(Report::new(self.rows(data)?, data.origin(), self.settings.seed))
    }

    /// Measures each encoding on the first 10 values, the first 100, and so on up to all of them.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn sweep(&self, data: &D) -> Result<Report, Error> {
        let mut rows = Vec::new();
        for len in (1..).map_while(|digits| 10_usize.checked_pow(digits)) {
            if len < data.len() {
                rows.extend(self.rows(&data.first(len))?);
            }
        }
        rows.extend(self.rows(data)?);
        Ok(Report::new(rows, data.origin(), self.settings.seed))
    }

    fn rows(&self, data: &D) -> Result<Vec<Row>, Error> {
        if data.is_empty() {
            return Err(Error::Empty);
        }
        let measure = |encoding: &dyn Measure<D>| {
            let name = encoding.name();
            (self.settings.progress)(&name, data.len());
            Row {
                encoding: name,
                values: data.len(),
                result: encoding.measure(data, &self.settings),
            }
        };
        let mut rows: Vec<Row> = self.encodings.iter().map(|it| measure(it.as_ref())).collect();
        let exact_len = agreed_contents(&rows)?.map(|exact| exact.len);
        if let Some(len) = exact_len.or_else(|| data.distinct_len()) {
            for measured in rows.iter_mut().filter_map(|row| row.result.as_mut().ok()) {
                if matches!(
                    measured.contents.kind,
                    ContentsKind::Set { .. } | ContentsKind::Estimate { .. }
                ) {
                    measured.elements = len;
                    measured.count = Some(measured.contents.len);
                }
            }
        }
        let holds_data = |it: &Measured| it.contents.kind != ContentsKind::Bookkeeping;
        let suits = rows.iter().any(|row| row.result.as_ref().is_ok_and(holds_data));
        if suits { Ok(rows) } else { Err(Error::NothingSuits) }
    }
}

/// What the exact encodings hold, if there are any.
fn agreed_contents(rows: &[Row]) -> Result<Option<Contents>, Error> {
    let all = rows.iter().filter_map(|row| Some((row, row.result.as_ref().ok()?.contents)));
    let mut exact = all.filter(|(_, contents)| contents.is_exact());
    let Some((first, agreed)) = exact.next() else { return Ok(None) };
    match exact.find(|(_, contents)| *contents != agreed) {
        Some((other, _)) => {
            Err(Error::Disagreement(first.encoding.clone(), other.encoding.clone()))
        }
        None => Ok(Some(agreed)),
    }
}

impl<D: Data> Default for Comparison<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D> fmt::Debug for Comparison<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.encodings.iter().map(|encoding| encoding.name())).finish()
    }
}

/// An [`Encoding`] without the type of its structure.
trait Measure<D> {
    fn name(&self) -> String;
    fn measure(&self, data: &D, settings: &Settings) -> Result<Measured, Unsuitable>;
}

impl<D: Data, E: Encoding<D>> Measure<D> for E {
    fn name(&self) -> String {
        Encoding::name(self)
    }

    fn measure(&self, data: &D, settings: &Settings) -> Result<Measured, Unsuitable> {
        let build = || {
            let start = Instant::now();
            let built = settings.seeded(|| self.build(data))?;
            Ok((built, start.elapsed().as_secs_f64() * 1e9))
        };
        let (built, nanos) = build()?;
        let (own_size, contents) = (size_of_val(&built), self.contents(&built));
        let bytes = own_size + heap::freed(self.heap_bytes(&built), || self.free(built));

        let (mut samples, mut operations) = (vec![nanos], Vec::new());
        if let Some(budget) = settings.budget {
            let began = Instant::now();
            let mut built = loop {
                let (built, nanos) = build()?;
                samples.push(nanos);
                if began.elapsed() >= budget {
                    break built;
                }
            };
            let mut timer = Timer::new(budget, settings.seed, data.len());
            self.operate(&mut built, data, &mut timer);
            operations = timer.timings;
        }
        Ok(Measured {
            elements: contents.len,
            bytes,
            count: matches!(contents.kind, ContentsKind::Estimate { .. }).then_some(contents.len),
            build: Timing::new("build", samples),
            operations,
            contents,
            is_timed: settings.budget.is_some(),
        })
    }
}
