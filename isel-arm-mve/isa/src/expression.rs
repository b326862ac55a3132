//! Constant expressions in assembly text.

/// The deepest nesting of brackets and signs.
const DEPTH_LIMIT: u32 = 64;

type Operation = fn(i64, i64) -> Option<i64>;

/// Gives the value of a name.
type Names<'n, 't> = &'n mut dyn FnMut(&'t str) -> Option<i64>;

/// A comparison that holds is -1.
fn truth(holds: bool) -> Option<i64> {
    Some(-i64::from(holds))
}

/// The binary operators, longest first, with the precedence that GNU `as` gives them: bitwise ones bind tighter than `+`.
const OPERATORS: &[(&str, u8, Operation)] = &[
    ("<<", 6, |left, right| left.checked_shl(right.try_into().ok()?)),
    (">>", 6, |left, right| left.cast_unsigned().checked_shr(right.try_into().ok()?).map(u64::cast_signed)),
    ("==", 3, |left, right| truth(left == right)),
    ("!=", 3, |left, right| truth(left != right)),
    ("<=", 3, |left, right| truth(left <= right)),
    (">=", 3, |left, right| truth(left >= right)),
    ("&&", 2, |left, right| Some((left != 0 && right != 0).into())),
    ("||", 1, |left, right| Some((left != 0 || right != 0).into())),
    ("*", 6, |left, right| Some(left.wrapping_mul(right))),
    ("/", 6, i64::checked_div),
    ("%", 6, i64::checked_rem),
    ("&", 5, |left, right| Some(left & right)),
    ("|", 5, |left, right| Some(left | right)),
    ("^", 5, |left, right| Some(left ^ right)),
    ("+", 4, |left, right| Some(left.wrapping_add(right))),
    ("-", 4, |left, right| Some(left.wrapping_sub(right))),
    ("<", 3, |left, right| truth(left < right)),
    (">", 3, |left, right| truth(left > right)),
];

/// The value of `text`, if it is an expression of numbers alone.
///
/// ```
/// assert_eq!(lanec_arm_isa::evaluate("(1 << 4) | 0b11 + -0x1"), Some(18));
/// ```
pub fn evaluate(text: &str) -> Option<i64> {
    evaluate_with(text, &mut |_| None)
}

/// The value of `text`, with that of each name in it asked of `names`, from left to right.
///
/// ```
/// let offset_of = &mut |name| ["start", "1f"].iter().position(|&label| label == name).map(|index| 6 * index as i64);
/// assert_eq!(lanec_arm_isa::evaluate_with("(1f - start) / 2", offset_of), Some(3));
/// ```
pub fn evaluate_with<'t>(mut text: &'t str, names: &mut dyn FnMut(&'t str) -> Option<i64>) -> Option<i64> {
    binary(&mut text, names, 0, 0).filter(|_| text.trim().is_empty())
}

fn binary<'t>(text: &mut &'t str, names: Names<'_, 't>, least: u8, depth: u32) -> Option<i64> {
    let mut value = unary(text, names, depth)?;
    loop {
        let rest = text.trim_start();
        let operator = OPERATORS.iter().find(|row| rest.starts_with(row.0)).filter(|row| row.1 > least);
        let Some((sign, precedence, apply)) = operator else { return Some(value) };
        *text = &rest[sign.len()..];
        value = apply(value, binary(text, names, *precedence, depth + 1)?)?;
    }
}

fn unary<'t>(text: &mut &'t str, names: Names<'_, 't>, depth: u32) -> Option<i64> {
    let rest = Some(text.trim_start()).filter(|_| depth < DEPTH_LIMIT)?;
    let length = rest.find(|next: char| !next.is_ascii_alphanumeric() && !"_.$".contains(next)).unwrap_or(rest.len());
    let token;
    (token, *text) = rest.split_at_checked(length.max(1))?;
    match token {
        "-" => unary(text, names, depth + 1).map(i64::wrapping_neg),
        "+" => unary(text, names, depth + 1),
        "~" => unary(text, names, depth + 1).map(|value| !value),
        "!" => unary(text, names, depth + 1).map(|value| (value == 0).into()),
        "(" => {
            let value = binary(text, names, 0, depth + 1)?;
            *text = text.trim_start().strip_prefix(')')?;
            Some(value)
        }
        "\"" | "'" => {
            let quoted;
            (quoted, *text) = text.split_once(token)?;
            if token == "'" { character(quoted).map(i64::from) } else { names(quoted) }
        }
        _ if length == 0 => None,
        _ => number(token).or_else(|| names(token)),
    }
}

fn character(quoted: &str) -> Option<u8> {
    match quoted.as_bytes() {
        b"\\n" => Some(b'\n'),
        b"\\r" => Some(b'\r'),
        b"\\t" => Some(b'\t'),
        &[byte] | &[b'\\', byte @ b'\\'] => Some(byte),
        _ => None,
    }
}

fn number(token: &str) -> Option<i64> {
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l']);
    let mut prefixes = [("0x", 16), ("0b", 2), ("0", 8)].into_iter();
    let prefixed = prefixes.find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.filter(|_| digits != "0").unwrap_or((digits, 10));
    u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
}
