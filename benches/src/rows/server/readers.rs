//! Many clients that are sent the same bytes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use redis::Value;

use super::process::{Programs, Server, words};
use super::record;
use crate::{Board, Target, Unit};

const LAPS: usize = 3;
const SUBSCRIBERS: usize = 100;
/// The message that ends a lap.
const LAST: &str = "last";

const SLOW_READERS: usize = 20;
const STRING_LEN: usize = 50 << 20;

struct Broadcast {
    workload: &'static str,
    message_len: usize,
    messages: usize,
    pipeline: usize,
    target: f64,
}

pub(super) fn run_publish(board: &mut Board, programs: &Programs) -> Result<()> {
    let row = |workload, message_len, messages, pipeline, target| Broadcast {
        workload,
        message_len,
        messages,
        pipeline,
        target,
    };
    for broadcast in [
        row("PUBLISH to 100 subscribers", 64, 32_000, 32, 1.2),
        row("PUBLISH to 100 subscribers, 1 KiB", 1024, 4800, 32, 1.2),
        row("PUBLISH to 100 subscribers, unpipelined", 64, 8000, 1, 0.95),
    ] {
        if !board.wants(broadcast.workload) {
            continue;
        }
        let (mut servers, mut best) = (programs.start_all()?, [f64::MAX; 3]);
        for _ in 0..LAPS {
            for (server, best) in servers.iter_mut().zip(&mut best) {
                *best = best.min(nanos_each(programs, server, &broadcast)?);
            }
        }
        record(board, broadcast.workload, Unit::Nanos, &best, Target::Ratio(broadcast.target));
    }
    Ok(())
}

/// The processor time for each message, until every subscriber has received them all.
fn nanos_each(programs: &Programs, server: &mut Server, broadcast: &Broadcast) -> Result<f64> {
    let subscribe = |_| {
        let mut socket = ask(server, "SUBSCRIBE news")?;
        socket.read_exact(&mut [0; b"*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n".len()])?;
        Ok(thread::spawn(|| bytes_before_last(socket)))
    };
    let subscribers = (0..SUBSCRIBERS).map(subscribe).collect::<Result<Vec<_>>>()?;
    let message = "x".repeat(broadcast.message_len);

    server.query::<Value>("CONFIG RESETSTAT")?;
    let before = server.cpu_time()?;
    let command = format!("PUBLISH news {message}");
    programs.load(server, &command, broadcast.messages, broadcast.pipeline)?;
    server.query::<Value>(&format!("PUBLISH news {LAST}"))?;
    let received = Vec::from_iter(subscribers.into_iter().map(|thread| thread.join().ok()));
    let spent = server.cpu_time()?.saturating_sub(before);

    let stats: String = server.info("commandstats", "cmdstat_publish")?;
    let calls = stats.split(['=', ',']).nth(1).unwrap_or_default().parse::<usize>()? - 1;
    for result in received {
        let (bytes, _socket) = result.context("a subscriber panicked")??;
        ensure!(bytes == calls * encoded(&message).len(), "a subscriber missed messages");
    }
    while server.info::<usize>("clients", "connected_clients")? > 1 {}
    Ok(spent.as_secs_f64() * 1e9 / calls as f64)
}

fn encoded(message: &str) -> Vec<u8> {
    words(&format!("message news {message}")).get_packed_command()
}

/// Returns the socket too, so that its closing is not timed.
fn bytes_before_last(mut socket: TcpStream) -> Result<(usize, TcpStream)> {
    let (last, mut buffer, mut tail, mut total) =
        (encoded(LAST), vec![0; 64 << 10], Vec::<u8>::new(), 0);
    while tail != last {
        let len = socket.read(&mut buffer)?;
        ensure!(len > 0, "a subscriber was closed");
        total += len;
        tail.extend(&buffer[len.saturating_sub(last.len())..len]);
        tail.drain(..tail.len().saturating_sub(last.len()));
    }
    Ok((total - last.len(), socket))
}

pub(super) fn run_slow_readers(board: &mut Board, programs: &Programs) -> Result<()> {
    let workload = "added by 20 slow readers of a 50 MiB string";
    if board.wants(workload) {
        let [ours, redis, valkey] = programs.start_all()?.map(added_by_slow_readers);
        let at_most = Target::AtMost(f64::from(1 << 20));
        record(board, workload, Unit::Bytes, &[ours?, redis?, valkey?], at_most);
    }
    Ok(())
}

fn added_by_slow_readers(mut server: Server) -> Result<f64> {
    // In pieces, so that no freed input buffer is there for replies to reuse.
    let piece = "x".repeat(STRING_LEN / 3200);
    server.send((0..3200).map(|_| words(&format!("APPEND long {piece}"))))?;
    let before = server.resident_bytes()?;
    let mut readers =
        (0..SLOW_READERS).map(|_| ask(&server, "GET long")).collect::<Result<Vec<_>>>()?;
    for reader in &mut readers {
        let mut start = [0; 12];
        reader.read_exact(&mut start)?;
        ensure!(start == format!("${STRING_LEN}\r\nx").as_bytes(), "GET has failed");
    }
    Ok(server.resident_bytes()?.saturating_sub(before) as f64)
}

/// A new client that has sent `command`, and has read nothing.
fn ask(server: &Server, command: &str) -> Result<TcpStream> {
    let mut socket = TcpStream::connect(("127.0.0.1", server.port()))?;
    socket.set_read_timeout(Some(Duration::from_secs(30)))?;
    socket.write_all(&words(command).get_packed_command())?;
    Ok(socket)
}
