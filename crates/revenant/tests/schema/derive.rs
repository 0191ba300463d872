//! What the derives give: names, options, references, presses, limits and JSON.

use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;

use revenant::Entity;
use revenant::schema::{
    Button, Component, DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueCause, ValueError,
    from_bytes, from_json, to_bytes, to_json,
};
use serde_json::json;

#[derive(Component, Clone)]
#[net(frequent, every = 3)]
struct Column<const N: usize>(#[net(precision = 1.0 / 256.0, lerp)] [f32; N]);

#[derive(Component, Clone)]
#[net(name = "Column", immutable)]
struct Renamed<T, Tag>(T, #[net(skip)] PhantomData<Tag>);

#[derive(Component)]
#[net(local)]
struct Sprite(std::sync::Mutex<()>);

#[derive(Component, Clone, Debug, PartialEq)]
struct Inventory {
    #[net(max = 2)]
    items: Vec<Item>,
    holder: Option<Entity>,
}

#[derive(Net, Clone, Debug, PartialEq)]
enum Item {
    Torch,
    Coins(u64),
    Scroll {
        #[net(max = 4)]
        text: String,
        weight: f32,
    },
}

#[derive(Net, Debug, PartialEq)]
struct Chain(Option<Box<Chain>>);

#[derive(Debug, PartialEq)]
struct Link(Entity);

impl Net for Link {
    const NULLABLE: bool = true;

    fn shape(hints: Hints) -> Shape {
        Entity::shape(hints).renamed("Link")
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        self.0.encode(hints, out)
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Entity::decode(hints, input).map(Self)
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        visit(&mut self.0);
    }
}

fn shape<T: Net>() -> Shape {
    T::shape(Hints::NONE)
}

#[test]
fn a_name_has_its_arguments_and_no_paths() {
    assert_eq!(shape::<Column<0>>().name(), "Column<0>");
    assert_eq!(
        shape::<Renamed<(usize, Vec<Item>), Option<Sprite>>>().name(),
        "Column<(u64, Vec<Item>), Option<Sprite>>"
    );
    assert_eq!(Column::<1>::NAME_HASH, Renamed::<u8, ()>::NAME_HASH);
    assert_ne!(Column::<1>::NAME_HASH, Inventory::NAME_HASH);
}

#[test]
fn options_become_constants() {
    fn options<T: Component>() -> (bool, u32, bool, bool) {
        (T::FREQUENT, T::EVERY, T::LOCAL, T::MUTABLE)
    }
    assert_eq!(options::<Column<2>>(), (true, 3, false, true));
    assert_eq!(options::<Renamed<u8, ()>>(), (false, 1, false, false));
    assert_eq!(options::<Sprite>(), (false, 1, true, true));
}

#[test]
fn a_shape_sees_through_nesting_and_recursion() {
    assert!(shape::<Vec<Inventory>>().has_references() && !shape::<Inventory>().interpolates());
    assert!(shape::<Option<Column<1>>>().interpolates());
    assert!(!shape::<Chain>().has_references() && !shape::<Chain>().interpolates());
}

#[test]
fn a_field_can_be_an_associated_type() {
    trait Rules {
        type Move;
    }
    impl Rules for Sprite {
        type Move = u8;
    }
    #[derive(Net)]
    struct Turn<R: Rules>(Vec<R::Move>);
    assert_eq!(to_bytes(&Turn::<Sprite>(vec![7])).unwrap(), [1, 7]);
}

#[test]
fn a_local_component_is_never_copied_or_encoded() {
    let sprite = Sprite(().into());
    assert!(sprite.duplicate().is_none() && sprite.0.lock().is_ok());
    assert_eq!(to_bytes(&sprite).unwrap_err().cause(), &ValueCause::Local);
    assert!(from_bytes::<Sprite>(&[]).is_err());
}

#[test]
fn an_optional_reference_is_six_bytes_and_zeroes_are_none() {
    assert_eq!(to_bytes(&Some(Link(Entity::new(1, 2)))).unwrap(), [1, 0, 0, 0, 2, 0]);
    assert_eq!(to_bytes(&None::<Link>).unwrap(), [0; 6]);
    assert_eq!(from_bytes::<Option<Link>>(&[0; 6]), Ok(None));
}

#[test]
fn visiting_reaches_keys_and_values_and_clears_options() {
    let [gone, kept] = [1, 2].map(|index| Entity::new(index, 0));
    let value = |id: Entity| {
        let some = Some(id).filter(|id| !id.is_none());
        let inventory = Inventory { items: vec![], holder: some };
        (inventory, some.map(Link), BTreeMap::from([(id, kept)]), HashMap::from([(kept, [id])]))
    };
    let mut visited = value(gone);
    visited.visit_references(&mut |id| *id = if *id == gone { Entity::NONE } else { *id });
    assert_eq!(visited, value(Entity::NONE));
}

#[test]
fn a_press_is_latched_until_released_and_holding_is_not() {
    #[derive(Net, Debug, PartialEq)]
    struct Controls {
        fire: Button,
        slots: [Option<(Button, u8)>; 1],
    }
    let controls = |button, slot| Controls { fire: button, slots: [Some((button, slot))] };
    let mut input = controls(Button::hold(true), 2);
    input.latch(&controls(Button::tap(), 1));
    assert_eq!(input, controls(Button::new(true, true), 2));
    input.release();
    assert_eq!(input, controls(Button::hold(true), 2));
}

#[test]
fn max_is_enforced_both_ways_and_names_the_field() {
    let scroll = Item::Scroll { text: "hello".into(), weight: 0.0 };
    let error =
        to_bytes(&Inventory { items: vec![Item::Torch, scroll], holder: None }).unwrap_err();
    assert_eq!(error.path(), "Inventory.items[1].Scroll.text");
    assert_eq!(error.cause(), &ValueCause::OverMax { length: 5, max: 4 });
    let three_torches = to_bytes(&(vec![Item::Torch; 3], Entity::NONE)).unwrap();
    assert_eq!(from_bytes::<Inventory>(&three_torches), Err(DecodeError::Invalid("length")));
}

#[test]
fn nesting_stops_at_32_both_ways() {
    let chain = |depth| (0..depth).fold(Chain(None), |inner, _| Chain(Some(Box::new(inner))));
    assert_eq!(from_bytes(&to_bytes(&chain(32)).unwrap()), Ok(chain(32)));
    assert_eq!(from_json(&to_json(&chain(32)).unwrap()), Ok(chain(32)));
    assert_eq!(to_bytes(&chain(33)).unwrap_err().cause(), &ValueCause::TooDeep);
    assert_eq!(from_bytes::<Chain>(&[1; 100_000]), Err(DecodeError::Invalid("nesting depth")));
}

#[test]
fn a_value_stops_at_a_mebibyte() {
    assert!(to_bytes(&"x".repeat((1 << 20) - 3)).is_ok());
    assert_eq!(to_bytes(&"x".repeat((1 << 20) - 2)).unwrap_err().cause(), &ValueCause::TooLarge);
}

#[test]
fn a_few_bytes_cannot_ask_for_much_work_or_memory() {
    let huge_count = to_bytes(&u64::from(u32::MAX)).unwrap();
    assert_eq!(from_bytes::<Vec<()>>(&huge_count), Err(DecodeError::Truncated));

    type Sparse = Vec<Option<[u64; 512]>>;
    let nones = to_bytes(&vec![None::<u8>; 1000]).unwrap();
    assert_eq!(from_bytes::<Sparse>(&nones), Err(DecodeError::Invalid("size in memory")));
    assert_eq!(to_bytes::<Sparse>(&vec![None; 1000]).unwrap_err().cause(), &ValueCause::TooSparse);
}

#[test]
fn json_reads_like_the_type() {
    let scroll = Item::Scroll { text: "hi".into(), weight: 0.1 };
    let inventory = Inventory { items: vec![Item::Torch, scroll], holder: Some(Entity::new(7, 1)) };
    let items = json!(["Torch", { "Scroll": { "text": "hi", "weight": 0.1 } }]);
    assert_eq!(to_json(&inventory).unwrap(), json!({ "items": items, "holder": "#7v1" }));
    assert_eq!(to_json(&Item::Coins(1 << 53)).unwrap(), json!({ "Coins": "9007199254740992" }));
    assert_eq!(to_json(&[f32::NAN, f32::NEG_INFINITY]).unwrap(), json!(["NaN", "-inf"]));
}

#[test]
fn a_json_error_names_its_path() {
    let error = |json| from_json::<Inventory>(&json).unwrap_err().to_string();
    assert_eq!(
        error(json!({ "items": [{ "Coins": -1 }], "holder": null })),
        "invalid JSON for `Inventory.items[0].Coins`: expected an integer that fits u64, found -1"
    );
    assert!(error(json!({ "items": [] })).contains("`Inventory.holder`: the field is missing"));
    assert!(error(json!({ "item": [] })).contains("no field `item`"));
    assert!(error(json!({ "items": ["Lamp"] })).contains("one of Torch, Coins, Scroll"));
}

#[cfg(feature = "serde")]
mod serde_fields {
    use super::*;

    #[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq)]
    enum Script {
        Repeat(Vec<()>),
        Then(Box<Script>),
        Say { lines: BTreeMap<String, Option<(i8, f32)>> },
    }

    #[derive(Net, Debug, PartialEq)]
    struct Scripted(u8, #[net(serde)] Script);

    #[test]
    fn a_serde_field_survives_bytes_and_json() {
        let lines = BTreeMap::from([("x".repeat(200), Some((-1, 0.5)))]);
        let value = Scripted(1, Script::Then(Box::new(Script::Say { lines })));
        assert_eq!(from_bytes(&to_bytes(&value).unwrap()).as_ref(), Ok(&value));
        assert_eq!(from_json(&to_json(&value).unwrap()), Ok(value));
    }

    #[test]
    fn a_serde_field_cannot_ask_for_unbounded_stack_or_work() {
        let decode = |field: Vec<u8>| from_bytes::<Scripted>(&to_bytes(&(0_u8, field)).unwrap());
        assert!(decode(vec![1; 500_000]).is_err());
        assert!(decode(to_bytes(&(0_u8, u64::MAX)).unwrap()).is_err());
        assert!(decode(vec![1, 1, 0, 3]).is_ok());
    }
}
