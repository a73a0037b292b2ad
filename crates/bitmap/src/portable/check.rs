//! Checking portable bytes, so that no later read has to.

use super::{COOKIE, COOKIE_WITH_RUNS, Containers, Portable, PortableError};
use crate::directory::Directory;
use crate::page::{PAGE_BITS, Page, offset_of, span};

/// The set at the start of `bytes`, and what follows it.
pub(super) fn check(bytes: &[u8]) -> Result<(Portable<'_>, &[u8]), PortableError> {
    let cookie = u32::from_le_bytes(*bytes.first_chunk().ok_or(PortableError::Truncated)?);
    let has_runs = cookie as u16 == COOKIE_WITH_RUNS;
    if !has_runs && cookie != COOKIE {
        return Err(PortableError::UnknownCookie(cookie));
    }
    let containers = Containers::new(bytes, has_runs);
    if containers.len() > 1 << 16 {
        return Err(PortableError::TooManyContainers(containers.len() as u32));
    }
    let mut position = containers.header_len();
    if position > bytes.len() {
        return Err(PortableError::Truncated);
    }

    let (mut ones, mut last) = (0, None);
    for index in 0..containers.len() {
        let key = containers.key(index);
        if last.is_some_and(|(before, _)| before >= key) {
            return Err(PortableError::KeyOutOfOrder(key));
        }
        if containers.declared_position(index).is_some_and(|declared| declared != position) {
            return Err(PortableError::WrongOffset(key));
        }
        let (page, size) = containers.read(index, position).ok_or(PortableError::Truncated)?;
        // The specification forbids runs that overlap, but not runs that touch.
        let is_ordered = match page {
            Page::Ones(ones) => span::is_ordered(ones),
            Page::Runs(runs) => span::is_ordered(runs),
            _ => true,
        };
        if !is_ordered {
            return Err(PortableError::ValuesOutOfOrder(key));
        }
        if page.count_all() != containers.ones(index) {
            return Err(PortableError::WrongCardinality(key));
        }
        ones += u64::from(containers.ones(index));
        (position, last) = (position + size, Some((key, page)));
    }

    let highest =
        last.and_then(|(key, page)| Some(offset_of(key.into()) + page.rfind(true, 0..PAGE_BITS)?));
    let byte_len = highest.map_or(0, |highest| (highest / 8) as u32 + 1);
    let (bytes, rest) = bytes.split_at(position);
    Ok((Portable { bytes, ones, byte_len, has_runs }, rest))
}
