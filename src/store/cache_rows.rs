//! The cache's rows as bytes. Each begins with a checksum, since a row with a changed byte would
//! usually still decode, but to a wrong value.

use anyhow::Result;
use rusqlite::blob::{Blob, ZeroBlob};
use rusqlite::{Connection, MAIN_DB, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache_file::DamagedRow;

pub type Checksum = [u8; 4];

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    // The size is measured first, because a fact can be many megabytes and a growing buffer would
    // take three times that.
    let size = postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())?;
    let mut row = Vec::with_capacity(size_of::<Checksum>() + size);
    row.extend(Checksum::default());
    let mut row = postcard::to_extend(value, row)?;
    let (checksum, bytes) = row.split_first_chunk_mut().expect("it has room for one");
    *checksum = crc32fast::hash(bytes).to_le_bytes();
    Ok(row)
}

pub fn checked(row: &[u8]) -> Result<&[u8], DamagedRow> {
    let (checksum, bytes) = row.split_first_chunk().ok_or(DamagedRow)?;
    let is_sound = crc32fast::hash(bytes).to_le_bytes() == *checksum;
    is_sound.then_some(bytes).ok_or(DamagedRow)
}

pub fn decode<T: DeserializeOwned>(row: &[u8]) -> Result<T, DamagedRow> {
    postcard::from_bytes(checked(row)?).or(Err(DamagedRow))
}

/// Runs `work` on a fact's row as a blob. Facts are read and written as blobs, since SQLite would
/// make two more copies of an ordinary value.
fn with_fact<T>(
    connection: &Connection,
    name: &str,
    work: impl FnOnce(&Blob) -> Result<T>,
) -> Result<Option<T>> {
    let mut select = connection.prepare_cached("SELECT rowid FROM facts WHERE name = ?")?;
    // The blob is read while the query is under way, so that another process's write cannot move
    // the row.
    let found = select.query_row([name], |row| {
        let blob = connection.blob_open(MAIN_DB, "facts", "value", row.get(0)?, true)?;
        Ok(work(&blob))
    });
    found.optional()?.transpose()
}

pub fn read_fact(connection: &Connection, name: &str) -> Result<Option<Vec<u8>>> {
    with_fact(connection, name, |blob| {
        let mut row = vec![0; blob.len()];
        blob.read_at_exact(&mut row, 0)?;
        Ok(row)
    })
}

pub fn checksum_of_fact(connection: &Connection, name: &str) -> Result<Option<Checksum>> {
    with_fact(connection, name, |blob| {
        let mut checksum = Checksum::default();
        blob.read_at(&mut checksum, 0)?;
        Ok(checksum)
    })
}

/// Writes a fact unless it is unchanged, as most facts are after a sync.
pub fn write_fact(connection: &mut Connection, name: &str, row: &[u8]) -> Result<()> {
    let may_be_same = checksum_of_fact(connection, name)?.as_ref() == row.first_chunk();
    if may_be_same && read_fact(connection, name)?.as_deref() == Some(row) {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    let room = ZeroBlob(row.len().try_into()?);
    transaction.execute("REPLACE INTO facts VALUES (?, ?)", params![name, room])?;
    let rowid = transaction.last_insert_rowid();
    let mut blob = transaction.blob_open(MAIN_DB, "facts", "value", rowid, false)?;
    blob.write_at(row, 0)?;
    blob.close()?;
    Ok(transaction.commit()?)
}
