//! Changes a JSON document as a tree, since few changes to its bytes leave it JSON.

use fastrand::Rng;
use serde_json::{Value as Json, json};

/// `input` with one value replaced, if it is a JSON object.
pub fn mutate(input: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut document = Json::Object(serde_json::from_slice(input).ok()?);
    let random = &mut Rng::with_seed(seed.into());
    let other = any_value(&mut document, random).clone();
    let number = random.u64(..) >> random.u32(..64);
    let value = any_value(&mut document, random);
    match (value, random.u8(..4)) {
        (Json::Array(items), 0) => drop(items.pop()),
        (Json::Array(items), 1) => items.push(items.last().cloned().unwrap_or(other)),
        (Json::Bool(flag), _) => *flag = !*flag,
        (value @ Json::Number(_), 0 | 1) => *value = json!(number),
        (value, 2) => *value = other,
        (value, _) => {
            let edges = json!([null, 0, 255, u64::MAX, -1e300, "", "é\u{0}\n金", [], {}]);
            *value = random.choice(edges.as_array()?)?.clone();
        }
    }
    serde_json::to_vec(&document).ok()
}

/// Walks down from `value`, and stops now and then on the way.
fn any_value<'a>(value: &'a mut Json, random: &mut Rng) -> &'a mut Json {
    let count = match value {
        Json::Array(items) => items.len(),
        Json::Object(fields) => fields.len(),
        _ => 0,
    };
    if count == 0 || random.u8(..6) == 0 {
        return value;
    }
    let index = random.usize(..count);
    let child = match value {
        Json::Object(fields) => fields.values_mut().nth(index),
        items => items.get_mut(index),
    };
    any_value(child.expect("a child"), random)
}
