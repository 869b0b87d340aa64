//! Files as editors save them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// Decodes UTF-8, or what a byte-order mark names. Line endings stay, and plain UTF-8 is not copied.
pub fn decode_as_is(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..]);
    text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        let line = first_undecodable_line(bytes);
        format!(
            "line {line} is not {}; save the file as UTF-8",
            encoding.name()
        )
    })
}

/// Decodes a file, and turns every line ending into LF.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    Ok(decode_as_is(bytes)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

pub fn first_undecodable_line(bytes: &[u8]) -> usize {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    1 + valid
        .split('\0')
        .next()
        .unwrap_or_default()
        .matches('\n')
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_alike() {
        let little: Vec<u8> = "\u{feff}é\r\nb"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let big: Vec<u8> = "\u{feff}é\r\nb"
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect();
        for bytes in [
            &little[..],
            &big[..],
            "\u{feff}é\r\nb".as_bytes(),
            "é\rb".as_bytes(),
        ] {
            assert_eq!(decode(bytes).unwrap(), "é\nb");
        }
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        assert_eq!(
            decode(b"a\ncaf\xe9").unwrap_err(),
            "line 2 is not UTF-8; save the file as UTF-8"
        );
        assert_eq!(
            decode(b"a\0b\0").unwrap_err(),
            "line 1 is not UTF-8; save the file as UTF-8"
        );
    }
}
