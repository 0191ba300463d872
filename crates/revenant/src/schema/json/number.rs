//! Numbers in JSON. Those that a JavaScript number cannot hold appear as strings.

use std::str::FromStr;

use serde_json::Value;

/// The largest integer that a JavaScript number tells from its neighbours.
const SAFE_MAX: u64 = (1 << 53) - 1;

pub(super) fn from_integer<T: Copy + ToString + TryInto<i64>>(integer: T) -> Value {
    match integer.try_into() {
        Ok(small) if small.unsigned_abs() <= SAFE_MAX => small.into(),
        _ => integer.to_string().into(),
    }
}

pub(super) fn to_integer<T: FromStr>(json: &Value) -> Option<T> {
    match json {
        Value::Number(number) => number.to_string().parse().ok(),
        Value::String(text) => text.parse().ok(),
        _ => None,
    }
}

pub(super) fn from_f32(float: f32) -> Value {
    if float.is_nan() && float.to_bits() != f32::NAN.to_bits() {
        return format!("NaN:{:08x}", float.to_bits()).into();
    }
    // Plain widening would show 0.1 as 0.10000000149011612.
    match float.to_string().parse::<f64>() {
        Ok(short) if short.is_nan() || short as f32 == float => from_f64(short),
        _ => from_f64(float.into()),
    }
}

pub(super) fn from_f64(float: f64) -> Value {
    if float.is_finite() {
        float.into()
    } else if float.is_nan() && float.to_bits() != f64::NAN.to_bits() {
        format!("NaN:{:016x}", float.to_bits()).into()
    } else {
        float.to_string().into()
    }
}

pub(super) fn to_f32(json: &Value) -> Option<f32> {
    let Value::String(text) = json else {
        return Some(json.as_f64()? as f32).filter(|float| float.is_finite());
    };
    match text.strip_prefix("NaN:") {
        Some(bits) => u32::from_str_radix(bits, 16).ok().map(f32::from_bits).filter(|f| f.is_nan()),
        None => text.parse().ok(),
    }
}

pub(super) fn to_f64(json: &Value) -> Option<f64> {
    let Value::String(text) = json else { return json.as_f64() };
    match text.strip_prefix("NaN:") {
        Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits).filter(|f| f.is_nan()),
        None => text.parse().ok(),
    }
}
