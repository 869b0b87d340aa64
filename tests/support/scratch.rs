//! Where the tests keep their files.

use std::sync::LazyLock;

use tempfile::TempDir;

const IN_MEMORY: &str = "/dev/shm";

/// Makes a temporary folder, in memory where the system offers that, since the journal waits for
/// the disk at every step. Tests put programs there too, so it must not be mounted `noexec`.
pub fn scratch_folder() -> TempDir {
    static CAN_USE_MEMORY: LazyLock<bool> = LazyLock::new(|| {
        let mounts = std::fs::read_to_string("/proc/mounts").unwrap_or_default();
        let is_it = |line: &&str| line.split(' ').nth(1) == Some(IN_MEMORY);
        mounts
            .lines()
            .rfind(is_it)
            .is_some_and(|line| !line.contains("noexec"))
    });
    match *CAN_USE_MEMORY {
        true => tempfile::tempdir_in(IN_MEMORY),
        false => tempfile::tempdir(),
    }
    .unwrap()
}
