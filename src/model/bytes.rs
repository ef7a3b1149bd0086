//! Bytes as text, and as a digest.

use sha2::{Digest, Sha256};
use std::borrow::Cow;

/// Text as editors save it: UTF-8, or UTF-16 with its mark. A bad byte spoils only itself.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The same, in the buffer that the bytes came in where they need no change.
pub fn decode_owned(bytes: Vec<u8>) -> String {
    match encoding_rs::UTF_8.decode(&bytes).0 {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).unwrap_or_default()
        }
        text => text.into_owned(),
    }
}

/// `bytes` in lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The SHA-256 of `bytes`.
pub fn digest(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}
