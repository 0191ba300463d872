//! Numbers as spreadsheets write them. One file has one decimal mark.

/// A file's decimal mark. The other mark, a space or an apostrophe may group thousands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Point,
    Comma,
}

impl Notation {
    /// The only notation in which `text` is a number, if there is just one.
    pub(super) fn shown_by(text: &str) -> Option<Self> {
        match (Self::Point.read(text), Self::Comma.read(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// A finite number, or what was expected in place of `text`.
    pub(super) fn parse(notation: Option<Self>, text: &str) -> Result<f64, &'static str> {
        match (notation, Self::Point.read(text), Self::Comma.read(text)) {
            (Some(Self::Point), Some(number), _) | (Some(Self::Comma), _, Some(number)) => {
                Ok(number)
            }
            (_, None, None) => Err("a finite number"),
            (Some(Self::Point), ..) => Err("a decimal point, as in the rest of the file"),
            (Some(Self::Comma), ..) => Err("a decimal comma, as in the rest of the file"),
            (None, Some(point), Some(comma)) if point == comma => Ok(point),
            (None, ..) => Err("a number whose mark cannot mean thousands; add a fourth decimal"),
        }
    }

    fn read(self, text: &str) -> Option<f64> {
        let (decimal, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let is_separator = |c: char| c == grouping || c.is_whitespace() || "'’".contains(c);
        let (sign, digits) = match text.strip_prefix(['-', '−', '–']) {
            Some(digits) => ("-", digits),
            None => ("+", text.strip_prefix('+').unwrap_or(text)),
        };
        let (whole, fraction) = digits.split_once(decimal).unzip();
        let mut groups = whole.unwrap_or(digits).split(is_separator);

        let first = groups.next()?;
        let may_be_grouped = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let mut plain = [sign, first].concat();
        for group in groups {
            let is_thousands = group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
            plain += (may_be_grouped && is_thousands).then_some(group)?;
        }
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }
}
