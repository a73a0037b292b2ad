//! `import`, `export` and `migrate`.
//!
//! The ignored tests start servers of their own on loopback, from ports 7260 to 7299:
//!
//! ```sh
//! REDIS_SERVER=/path/to/redis-server REDIS_7_SERVER=/path/to/7.2/redis-server \
//! VALKEY_SERVER=/path/to/valkey-server REDWORK_RDB_SAMPLES=/folder/of/rdb/files \
//! REDWORK_RDB_ODD_SAMPLES=/folder/of/odd/files cargo test -p redwork-cli moving -- --ignored
//! ```

mod contents;
mod disputed_lengths;
mod eviction;
mod files;
mod later_servers;
mod migration;
mod mock;
mod permissions;
mod random;
mod round_trips;
mod server;
mod stalls;
mod workspace;
