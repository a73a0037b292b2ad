//! What the operating system and the allocator know about this process, for `INFO`.

use commands::Host;

#[derive(Debug)]
pub(crate) struct Process;

impl Host for Process {
    fn resident_bytes(&self) -> Option<usize> {
        memory_stats::memory_stats().map(|memory| memory.physical_mem)
    }

    #[cfg(all(unix, feature = "jemalloc"))]
    fn allocated_bytes(&self) -> Option<usize> {
        tikv_jemalloc_ctl::epoch::advance().ok()?;
        tikv_jemalloc_ctl::stats::allocated::read().ok()
    }

    fn figures(&self, section: &str) -> Vec<(&'static str, String)> {
        match section {
            #[cfg(all(unix, feature = "jemalloc"))]
            "Memory" => allocator_sizes().unwrap_or_default(),
            #[cfg(unix)]
            "CPU" => processor_time().unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

/// The bytes in blocks that are in use, in the pages that hold them, and in all resident pages.
#[cfg(all(unix, feature = "jemalloc"))]
fn allocator_sizes() -> tikv_jemalloc_ctl::Result<Vec<(&'static str, String)>> {
    use tikv_jemalloc_ctl::{epoch, stats};

    epoch::advance()?;
    let sizes = [
        ("allocator_allocated", stats::allocated::read()?),
        ("allocator_active", stats::active::read()?),
        ("allocator_resident", stats::resident::read()?),
    ];
    Ok(sizes.map(|(name, bytes)| (name, bytes.to_string())).into())
}

#[cfg(unix)]
fn processor_time() -> nix::Result<Vec<(&'static str, String)>> {
    use nix::sys::resource::{UsageWho, getrusage};

    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    let times = [("used_cpu_sys", usage.system_time()), ("used_cpu_user", usage.user_time())];
    Ok(times.map(|(name, time)| (name, format!("{}.{:06}", time.tv_sec(), time.tv_usec()))).into())
}
