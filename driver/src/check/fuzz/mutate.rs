//! Damage to a file, in units that its reader cares for.

use arbitrary::{Result, Unstructured};
use lanec_ir::generate::seeded_bytes;
use std::ops::Range;

const MOST_CHANGES: u32 = 3;
/// The longest run of words that is cut or repeated.
const LONGEST_RUN: usize = 6;
const EDGE_NUMBERS: [u64; 16] =
    [0, 1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 255, 65_536, i32::MAX as u64, u32::MAX as u64];

/// A copy of `file` with a few changes that `seed` picks: to its lines, words and numbers if it is text, and else to
/// its 32-bit words and its bits.
pub fn mutate(file: &[u8], seed: u64) -> Vec<u8> {
    let (random, mut bytes) = (seeded_bytes(seed), file.to_vec());
    let mut random = Unstructured::new(&random);
    let change = if str::from_utf8(file).is_ok() { change_text } else { change_binary };
    for _ in 0..random.int_in_range(1..=MOST_CHANGES).unwrap_or(1) {
        // An error only says that the file has nothing of the kind to change.
        let _ = change(&mut bytes, &mut random);
    }
    bytes
}

/// The longest runs of bytes for which `belongs` holds.
fn runs(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let chunks = bytes.chunk_by(|&first, &second| belongs(first) == belongs(second));
    let ranges = chunks.scan(0, |end, chunk| Some(std::mem::replace(end, *end + chunk.len())..*end));
    ranges.filter(|range| belongs(bytes[range.start])).collect()
}

fn change_text(text: &mut Vec<u8>, random: &mut Unstructured<'_>) -> Result<()> {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.%@$-".contains(&byte);
    let (kind, lines) = (random.int_in_range(0..=9)?, runs(text, |byte| byte != b'\n'));
    let pieces = match kind {
        0..=2 => lines,
        3 | 4 => runs(text, |byte| byte.is_ascii_digit()),
        5 => runs(text, |byte| !b",\n".contains(&byte)),
        _ => runs(text, is_in_word),
    };
    let place = random.choose(&pieces)?.clone();
    // A piece that starts alike is likely to be of the same kind: a value, a type or a label.
    let is_any = kind == 9 || kind < 3;
    let alike: Vec<_> = pieces.iter().filter(|piece| is_any || text[piece.start] == text[place.start]).collect();
    let (old, other) = (&text[place.clone()], &text[(*random.choose(&alike)?).clone()]);
    let new = match kind {
        0 => Vec::new(),
        1 => [other, b"\n", old].concat(),
        3 | 4 => random.choose(&EDGE_NUMBERS)?.to_string().into(),
        5 if random.arbitrary()? => [old, b",", other].concat(),
        6 if random.arbitrary()? => [old, &random.arbitrary::<[u8; 1]>()?].concat(),
        _ => other.to_vec(),
    };
    text.splice(place, new);
    Ok(())
}

fn change_binary(bytes: &mut Vec<u8>, random: &mut Unstructured<'_>) -> Result<()> {
    let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>();
    let (place, other) = (random.choose_index(words.len())?, *random.choose(&words)?);
    let run = place..words.len().min(place + random.int_in_range(1..=LONGEST_RUN)?);
    let rest = bytes.split_off(size_of_val(&*words));
    match random.int_in_range(0..=11)? {
        0 => drop(words.drain(run)),
        1 => drop(words.splice(place..place, words[run].to_vec())),
        2 | 3 => words[place] = *random.choose(&EDGE_NUMBERS)? as u32,
        4 | 5 => words[place] = other,
        6 | 7 => words[place] = words[place].wrapping_add_signed(random.int_in_range(-4..=4)?),
        _ => words[place] ^= 1 << random.int_in_range(0..=u32::BITS - 1)?,
    }
    *bytes = words.into_iter().flat_map(u32::to_le_bytes).chain(rest).collect();
    Ok(())
}
