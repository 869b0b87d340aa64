//! Describes how a type is stored, so that a cache of another layout is never read as this one.
//!
//! The cache's encoding holds no names, and would take one field for another in silence. The description comes from
//! playing a decoder that notes what the type asks of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::value::{Error, StrDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

/// A path longer than this means a type that contains itself.
const LONGEST_PATH: usize = 400;
/// Both a string and a time can be made of this.
const SAMPLE_TEXT: &str = "2000-01-01T00:00:00Z";

/// One line for each value that a `T` can hold: the way to it, and its kind.
pub fn layout_of<T: DeserializeOwned>() -> Result<String, Error> {
    let mut notes = LayoutNotes::default();
    // One pass takes one variant of each enum that it meets.
    loop {
        T::deserialize(Tracer {
            notes: &mut notes,
            path: String::new(),
        })?;
        if notes.enums.values().all(|it| it.visits >= it.variants) {
            return Ok(Vec::from_iter(notes.lines).join("\n"));
        }
    }
}

#[derive(Default)]
struct LayoutNotes {
    lines: BTreeSet<String>,
    /// By path.
    enums: BTreeMap<String, EnumVisits>,
}

struct EnumVisits {
    variants: usize,
    visits: usize,
}

/// The decoder, at one place within the type.
struct Tracer<'a> {
    notes: &'a mut LayoutNotes,
    path: String,
}

impl<'a> Tracer<'a> {
    fn note(self, kind: &str) {
        self.notes.lines.insert(format!("{} {kind}", self.path));
    }

    fn within(&mut self, step: &str) -> Result<Tracer<'_>, Error> {
        if self.path.len() > LONGEST_PATH {
            return Err(Error::custom("a cached type must not contain itself"));
        }
        Ok(Tracer {
            notes: self.notes,
            path: format!("{}/{step}", self.path),
        })
    }

    fn parts(self, count: usize, names: &'static [&'static str]) -> Members<'a> {
        Members {
            tracer: self,
            count,
            names,
            taken: 0,
        }
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident($($sample:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note(stringify!($method).trim_start_matches("deserialize_"));
            visitor.$visit($($sample)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool => visit_bool(false),
        deserialize_u8 => visit_u8(1),
        deserialize_u16 => visit_u16(1),
        deserialize_u32 => visit_u32(1),
        deserialize_u64 => visit_u64(1),
        deserialize_i8 => visit_i8(1),
        deserialize_i16 => visit_i16(1),
        deserialize_i32 => visit_i32(1),
        deserialize_i64 => visit_i64(1),
        deserialize_f32 => visit_f32(1.0),
        deserialize_f64 => visit_f64(1.0),
        deserialize_char => visit_char('a'),
        deserialize_str => visit_str(SAMPLE_TEXT),
        deserialize_string => visit_str(SAMPLE_TEXT),
        deserialize_bytes => visit_bytes(&[]),
        deserialize_byte_buf => visit_bytes(&[]),
        deserialize_unit => visit_unit(),
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom(format!(
            "{} needs a format that describes itself, and the cache's does not",
            self.path
        )))
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self.within("?")?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.parts(1, &["[]"]))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.parts(2, &["{key}", "{value}"]))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.parts(len, &[]))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_seq(self.parts(fields.len(), fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let seen = self.notes.enums.entry(self.path.clone());
        let seen = seen.or_insert(EnumVisits {
            variants: variants.len(),
            visits: 0,
        });
        let index = seen.visits % seen.variants;
        seen.visits += 1;
        visitor.visit_enum(ChosenVariant {
            tracer: self.within(&format!("{index}={}", variants[index]))?,
            name: variants[index],
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields of a struct or a tuple, the one element of a list, or the one entry of a map.
struct Members<'a> {
    tracer: Tracer<'a>,
    count: usize,
    names: &'static [&'static str],
    taken: usize,
}

impl<'de> SeqAccess<'de> for Members<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.taken == self.count {
            return Ok(None);
        }
        let name = self.names.get(self.taken).unwrap_or(&"");
        let step = format!("{}.{name}", self.taken);
        self.taken += 1;
        seed.deserialize(self.tracer.within(&step)?).map(Some)
    }
}

impl<'de> MapAccess<'de> for Members<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = self.next_element_seed(seed)?;
        value.ok_or_else(|| Error::custom("a value was asked for before its key"))
    }
}

struct ChosenVariant<'a> {
    tracer: Tracer<'a>,
    /// Not its index: serde lists aliases among the variants.
    name: &'static str,
}

impl<'de, 'a> EnumAccess<'de> for ChosenVariant<'a> {
    type Error = Error;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Tracer<'a>), Error> {
        let variant = seed.deserialize(StrDeserializer::<Error>::new(self.name))?;
        Ok((variant, self.tracer))
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.note("unit");
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_struct("", fields, visitor)
    }
}

#[cfg(test)]
#[expect(dead_code, reason = "these types are described, and never read")]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    struct Outer<T> {
        at: jiff::Timestamp,
        by_name: BTreeMap<String, Inner<T>>,
    }

    #[derive(Deserialize)]
    enum Inner<T> {
        Empty,
        Nested { outcome: Result<bool, Vec<T>> },
    }

    #[test]
    fn every_field_and_variant_is_described_with_its_position() {
        let expected = [
            "/0.at str",
            "/1.by_name/0.{key} string",
            "/1.by_name/1.{value}/0=Empty unit",
            "/1.by_name/1.{value}/1=Nested/0.outcome/0=Ok bool",
            "/1.by_name/1.{value}/1=Nested/0.outcome/1=Err/0.[]/? u32",
        ];
        let layout = layout_of::<Outer<Option<u32>>>().unwrap();
        assert_eq!(layout, expected.join("\n"));
    }

    #[test]
    fn a_change_deep_within_changes_the_layout() {
        let layouts = [
            layout_of::<Outer<u32>>(),
            layout_of::<Outer<i32>>(),
            layout_of::<Outer<Option<u32>>>(),
            layout_of::<Outer<(u32, bool)>>(),
            layout_of::<Outer<(bool, u32)>>(),
        ];
        assert_eq!(BTreeSet::from(layouts.map(Result::unwrap)).len(), 5);
    }

    #[test]
    fn a_type_that_the_cache_could_not_hold_is_refused() {
        #[derive(Deserialize)]
        struct Chain(Option<Box<Chain>>);
        assert!(layout_of::<Chain>().is_err());
        assert!(layout_of::<serde_json::Value>().is_err());
    }
}
