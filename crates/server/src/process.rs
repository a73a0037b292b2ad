//! What the operating system knows about this process, for `INFO`.

use commands::Host;

#[derive(Debug)]
pub(crate) struct Process;

impl Host for Process {
    fn resident_bytes(&self) -> Option<usize> {
        memory_stats::memory_stats().map(|memory| memory.physical_mem)
    }

    fn figures(&self, section: &str) -> Vec<(&'static str, String)> {
        match section {
            #[cfg(unix)]
            "CPU" => processor_time().unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

#[cfg(unix)]
fn processor_time() -> nix::Result<Vec<(&'static str, String)>> {
    use nix::sys::resource::{UsageWho, getrusage};

    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    let times = [("used_cpu_sys", usage.system_time()), ("used_cpu_user", usage.user_time())];
    Ok(times.map(|(name, time)| (name, format!("{}.{:06}", time.tv_sec(), time.tv_usec()))).into())
}
