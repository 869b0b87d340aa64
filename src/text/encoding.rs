//! The one place where bytes become text.

use std::borrow::Cow;

use encoding_rs::UTF_8;

/// Decodes UTF-8, or what a byte-order mark names. Line endings stay, and plain UTF-8 is not
/// copied.
pub fn decode_as_is(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        let line = first_undecodable_line(bytes);
        return Err(format!(
            "line {line} is not {}; save the file as UTF-8",
            encoding.name()
        ));
    }
    Ok(text)
}

/// Decodes UTF-8 and keeps any byte-order mark, for a file that may be rewritten. It gives the
/// bytes back if they are not UTF-8.
pub fn decode_exactly(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    String::from_utf8(bytes).map_err(|error| error.into_bytes())
}

/// Decodes a program's output, such as a diff or a log, and replaces invalid bytes. Such output
/// mixes encodings and is never written back.
pub fn decode_output(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(bytes).0
}

/// Decodes a file, and turns every line ending into LF.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    Ok(decode_as_is(bytes)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

pub fn first_undecodable_line(bytes: &[u8]) -> usize {
    let text = UTF_8.decode(bytes).0;
    let valid = text.split(['\0', char::REPLACEMENT_CHARACTER]).next();
    1 + valid.unwrap_or_default().matches('\n').count()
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
