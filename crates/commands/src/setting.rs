//! The settings of `CONFIG GET` and `CONFIG SET`.

use std::ops::RangeInclusive;

use kv::number::parse_int;

use crate::engine::Settings;
use crate::families::FAMILIES;

/// Why a setting was not changed.
///
/// ```
/// let (mut config, mut settings) = (kv::Config::default(), commands::Settings::default());
/// let result = commands::configure(&mut config, &mut settings, "max-memory", "1gb");
/// assert_eq!(result, Err(commands::SettingError::Unknown));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// No setting has that name.
    #[error("there is no such setting")]
    Unknown,
    /// The value was refused, for this reason.
    #[error("{0}")]
    Invalid(String),
}

/// Changes the setting that `CONFIG SET` knows as `name`, in whichever of the two holds it.
///
/// ```
/// let (mut config, mut settings) = (kv::Config::default(), commands::Settings::default());
/// commands::configure(&mut config, &mut settings, "maxmemory", "1gb")?;
/// commands::configure(&mut config, &mut settings, "maxclients", "100")?;
/// assert_eq!((config.max_memory, settings.max_clients), (Some(1 << 30), 100));
/// # Ok::<(), commands::SettingError>(())
/// ```
pub fn configure(
    config: &mut kv::Config,
    settings: &mut Settings,
    name: &str,
    value: &str,
) -> Result<(), SettingError> {
    let setting = Setting::find(name.as_bytes()).ok_or(SettingError::Unknown)?;
    setting.set(config, settings, value.as_bytes()).map_err(SettingError::Invalid)
}

/// Every name that [`configure`] knows.
pub fn setting_names() -> impl Iterator<Item = &'static str> {
    Setting::all().flat_map(Setting::names)
}

/// Changes a setting from its text, or says why not.
type SetText = fn(&mut kv::Config, &mut Settings, &[u8]) -> Result<(), String>;

/// A setting under its name in Redis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    pub(crate) name: &'static str,
    pub(crate) alias: Option<&'static str>,
    min: i64,
    max: i64,
    /// Whether a value may have a unit, as in `64mb`.
    has_units: bool,
    accessor: Accessor,
}

#[derive(Clone, Copy, Debug)]
enum Accessor {
    Keyspace(fn(&kv::Config) -> i64, fn(&mut kv::Config, i64)),
    Engine(fn(&Settings) -> i64, fn(&mut Settings, i64)),
    Text(fn(&kv::Config, &Settings) -> String, SetText),
    Password,
    Fixed(fn(&Settings) -> &'static str),
}

impl Setting {
    /// An integer from 0 up, in the keyspace's configuration.
    pub(crate) const fn keyspace(
        name: &'static str,
        get: fn(&kv::Config) -> i64,
        set: fn(&mut kv::Config, i64),
    ) -> Self {
        Self::new(name, Accessor::Keyspace(get, set))
    }

    /// An integer from 0 up, in the engine's settings.
    pub(crate) const fn engine(
        name: &'static str,
        get: fn(&Settings) -> i64,
        set: fn(&mut Settings, i64),
    ) -> Self {
        Self::new(name, Accessor::Engine(get, set))
    }

    /// A setting with a syntax of its own.
    pub(crate) const fn text(
        name: &'static str,
        get: fn(&kv::Config, &Settings) -> String,
        set: SetText,
    ) -> Self {
        Self::new(name, Accessor::Text(get, set))
    }

    pub(crate) const fn password(name: &'static str) -> Self {
        Self::new(name, Accessor::Password)
    }

    /// A read-only setting that tools ask for. It can be set only to its current value.
    pub(crate) const fn fixed(name: &'static str, value: fn(&Settings) -> &'static str) -> Self {
        Self::new(name, Accessor::Fixed(value))
    }

    const fn new(name: &'static str, accessor: Accessor) -> Self {
        Self { name, alias: None, min: 0, max: i64::MAX, has_units: false, accessor }
    }

    pub(crate) const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(crate) const fn range(self, range: RangeInclusive<i64>) -> Self {
        Self { min: *range.start(), max: *range.end(), ..self }
    }

    /// Makes it a number of bytes, which may have a unit.
    pub(crate) const fn bytes(self) -> Self {
        Self { has_units: true, ..self }
    }

    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        FAMILIES.iter().flat_map(|family| family.settings)
    }

    pub(crate) fn find(name: &[u8]) -> Option<&'static Self> {
        let is_name = |known: &str| known.as_bytes().eq_ignore_ascii_case(name);
        Self::all().find(|setting| setting.names().any(is_name))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.alias)
    }

    pub(crate) fn get(&self, config: &kv::Config, settings: &Settings) -> Vec<u8> {
        match self.accessor {
            Accessor::Keyspace(get, _) => get(config).to_string().into(),
            Accessor::Engine(get, _) => get(settings).to_string().into(),
            Accessor::Text(get, _) => get(config, settings).into(),
            Accessor::Password => settings.password.clone().unwrap_or_default(),
            Accessor::Fixed(value) => value(settings).into(),
        }
    }

    /// Sets it, or says why not.
    pub(crate) fn set(
        &self,
        config: &mut kv::Config,
        settings: &mut Settings,
        text: &[u8],
    ) -> Result<(), String> {
        match self.accessor {
            Accessor::Keyspace(_, set) => set(config, self.parse(text)?),
            Accessor::Engine(_, set) => set(settings, self.parse(text)?),
            Accessor::Text(_, set) => set(config, settings, text)?,
            Accessor::Password if text.is_empty() && settings.password_required => {
                return Err("a server that listens beyond loopback needs a password".into());
            }
            Accessor::Password => settings.password = (!text.is_empty()).then(|| text.into()),
            Accessor::Fixed(value) if value(settings).as_bytes().eq_ignore_ascii_case(text) => {}
            Accessor::Fixed(_) => return Err("can't set immutable config".into()),
        }
        Ok(())
    }

    fn parse(&self, text: &[u8]) -> Result<i64, String> {
        let value = if self.has_units {
            parse_bytes(text).ok_or("argument must be a memory value")?
        } else {
            parse_int(text).ok_or("argument couldn't be parsed into an integer")?
        };
        let Self { min, max, .. } = *self;
        if (min..=max).contains(&value) {
            return Ok(value);
        }
        Err(format!("argument must be between {min} and {max} inclusive"))
    }
}

/// `k` is a thousand and `kb` is 1024, and so on for `m` and `g`.
pub(crate) fn parse_bytes(text: &[u8]) -> Option<i64> {
    let (digits, unit) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let unit: i64 = match &unit.to_ascii_lowercase()[..] {
        b"" | b"b" => 1,
        b"k" => 1000,
        b"m" => 1_000_000,
        b"g" => 1_000_000_000,
        b"kb" => 1 << 10,
        b"mb" => 1 << 20,
        b"gb" => 1 << 30,
        _ => return None,
    };
    unit.checked_mul(str::from_utf8(digits).ok()?.parse().ok()?)
}
