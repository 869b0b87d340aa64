//! Reads settings and policy without taking in more than their limits allow.

use std::io::Read;
use std::path::Path;

pub const MAX_SETTINGS_BYTES: u64 = 1 << 20;
pub const MAX_DOCUMENT_BYTES: u64 = 8 << 20;

/// Reads at most one byte past the limit, so that the caller can tell that the file is too large.
pub fn read_up_to(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(limit + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of a file such as `CLAUDE.md`, or why it is refused.
pub fn document_text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        let limit = MAX_DOCUMENT_BYTES >> 20;
        return Err(format!(
            "it is over {limit} MiB, the limit for a document; shorten it"
        ));
    }
    crate::text::decode(bytes)
}
