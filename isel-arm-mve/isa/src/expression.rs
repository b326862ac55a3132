//! Constant expressions in assembly text.

/// The deepest nesting of brackets and signs.
const DEPTH_LIMIT: u32 = 64;

type Operation = fn(i64, i64) -> Option<i64>;

/// The binary operators, with the precedence that GNU `as` gives them: bitwise ones bind tighter than `+`.
const OPERATORS: &[(&str, u8, Operation)] = &[
    ("<<", 3, |left, right| left.checked_shl(right.try_into().ok()?)),
    (">>", 3, |left, right| left.checked_shr(right.try_into().ok()?)),
    ("*", 3, |left, right| Some(left.wrapping_mul(right))),
    ("/", 3, i64::checked_div),
    ("%", 3, i64::checked_rem),
    ("&", 2, |left, right| Some(left & right)),
    ("|", 2, |left, right| Some(left | right)),
    ("^", 2, |left, right| Some(left ^ right)),
    ("+", 1, |left, right| Some(left.wrapping_add(right))),
    ("-", 1, |left, right| Some(left.wrapping_sub(right))),
];

/// The value of `text`, if it is an expression of numbers alone.
///
/// ```
/// assert_eq!(lanec_arm_isa::evaluate("(1 << 4) | 0b11 + -0x1"), Some(18));
/// ```
pub fn evaluate(mut text: &str) -> Option<i64> {
    binary(&mut text, 0, 0).filter(|_| text.trim().is_empty())
}

fn binary(text: &mut &str, least: u8, depth: u32) -> Option<i64> {
    let mut value = unary(text, depth)?;
    loop {
        let rest = text.trim_start();
        let Some((sign, precedence, apply)) = OPERATORS.iter().find(|row| rest.starts_with(row.0) && row.1 > least)
        else {
            return Some(value);
        };
        *text = &rest[sign.len()..];
        value = apply(value, binary(text, *precedence, depth + 1)?)?;
    }
}

fn unary(text: &mut &str, depth: u32) -> Option<i64> {
    let rest = Some(text.trim_start()).filter(|_| depth < DEPTH_LIMIT)?;
    let length = rest.find(|next: char| !next.is_ascii_alphanumeric()).unwrap_or(rest.len());
    let token;
    (token, *text) = rest.split_at_checked(length.max(1))?;
    match token {
        "-" => unary(text, depth + 1).map(i64::wrapping_neg),
        "+" => unary(text, depth + 1),
        "~" => unary(text, depth + 1).map(|value| !value),
        "(" => {
            let value = binary(text, 0, depth + 1)?;
            *text = text.trim_start().strip_prefix(')')?;
            Some(value)
        }
        _ => {
            let token = token.to_ascii_lowercase();
            let digits = token.trim_end_matches(['u', 'l']);
            let prefixed = [("0x", 16), ("0b", 2), ("0", 8)]
                .into_iter()
                .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
            let (digits, radix) = prefixed.filter(|_| digits != "0").unwrap_or((digits, 10));
            u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
        }
    }
}
