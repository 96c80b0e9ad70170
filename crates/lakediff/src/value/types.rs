//! The logical types of Hive and Spark, apart from how any format stores them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The type of a column.
///
/// A column of a type is an Arrow array in one of the forms below. Any column may also be a
/// `NullArray`, and a flat one a `Dictionary<Int32, _>` over one of its forms, at any depth. The
/// form may change from one batch to the next. The first form listed is the *plain* one.
///
/// | type | Arrow forms |
/// |---|---|
/// | integers, `Float`, `Double`, `Boolean` | the Arrow type of that width |
/// | `Decimal` | `Decimal128`, `Decimal64`, at the type's scale |
/// | `String`, `Varchar`, `Char`, `Text` | `Utf8`, `Utf8View` |
/// | `Binary` | `Binary`, `BinaryView` |
/// | `Date` | `Date32`, proleptic Gregorian |
/// | `Timestamp` | `Decimal128(38, 9)` of seconds, `Timestamp` of any unit (its zone is not read) |
/// | `Time` | `Time64(Nanosecond)` |
/// | `Interval` | `Decimal128(38, 9)` of seconds, `Duration` of any unit |
/// | `Array`, `Map`, `Struct` | `List`, `Map`, `Struct`; children go by position |
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// Holds only NULL.
    Null,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    Varchar(u32),
    Char(u32),
    /// Untyped text, such as a CSV cell or a partition directory. It takes the type that it meets.
    Text(Spelling),
    Binary,
    Date,
    Timestamp(Clock),
    /// A time of day.
    Time,
    /// A span of days to nanoseconds.
    Interval,
    Array(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Vec<Field>),
}

/// What the number in a timestamp counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// SQL's `TIMESTAMP` as ORC and text keep it: a wall clock.
    Wall,
    /// SQL's `TIMESTAMP` as Parquet keeps it: an instant, counted in UTC.
    Instant,
    /// `TIMESTAMP_NTZ`: a wall clock in every format.
    Ntz,
}

/// How untyped text writes its numbers and dates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spelling {
    /// Whether `1,5` is one and a half.
    pub decimal_comma: bool,
    /// Whether `1,500` is known to be fifteen hundred. With neither mark known, it is ambiguous.
    /// So it is with both, where files disagree.
    pub decimal_point: bool,
    /// Whether some file proves a point. Beside another's comma, that makes `1.500` ambiguous.
    #[serde(default)]
    pub shows_point: bool,
    /// The `strftime` pattern of its dates, where one was given or the text proves one.
    pub date_format: Option<String>,
}

impl Spelling {
    /// How programs write: a point marks decimals.
    pub const POINT: Self = Self {
        decimal_comma: false,
        decimal_point: true,
        shows_point: true,
        date_format: None,
    };
}

/// A named column, or a field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// The columns of a file or a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// All columns. Partition columns come last.
    pub fields: Vec<Field>,
    /// How many of the last columns are partition columns.
    pub partition_columns: usize,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
        }
    }
}

impl Schema {
    /// A schema with no partition columns.
    pub fn new(fields: Vec<Field>) -> Self {
        Self {
            fields,
            partition_columns: 0,
        }
    }

    /// The columns that files store.
    pub fn data_fields(&self) -> &[Field] {
        &self.fields[..self.fields.len() - self.partition_columns]
    }

    /// The columns that directories name.
    pub fn partition_fields(&self) -> &[Field] {
        &self.fields[self.fields.len() - self.partition_columns..]
    }
}

/// The position of the field called `name`, in any case. An exact match wins.
pub fn find_name(fields: &[Field], name: &str) -> Option<usize> {
    fields
        .iter()
        .position(|field| field.name == name)
        .or_else(|| {
            let folded = name.to_lowercase();
            fields
                .iter()
                .position(|field| field.name.to_lowercase() == folded)
        })
}

impl Type {
    /// Untyped text in the usual spelling.
    pub fn text() -> Self {
        Self::Text(Spelling::default())
    }

    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt
        )
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal { .. })
    }

    /// Whether it holds characters, declared or untyped.
    pub fn is_string(&self) -> bool {
        matches!(
            self,
            Self::String | Self::Varchar(_) | Self::Char(_) | Self::Text(_)
        )
    }

    /// A union as Hive's own tools turn it into a struct: `tag`, then `field0`, `field1`, ….
    pub fn union(variants: impl IntoIterator<Item = Self>) -> Self {
        let variants = variants.into_iter().enumerate();
        let fields = variants.map(|(tag, ty)| Field::new(format!("field{tag}"), ty));
        Self::Struct(
            [Field::new("tag", Self::TinyInt)]
                .into_iter()
                .chain(fields)
                .collect(),
        )
    }

    /// The flat types in it, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Array(item) => item.leaves(),
            Self::Map(key, value) => [key.leaves(), value.leaves()].concat(),
            Self::Struct(fields) => fields.iter().flat_map(|field| field.ty.leaves()).collect(),
            flat => vec![flat],
        }
    }

    /// This type with `change` made to each flat type in it.
    pub fn map_leaves(&self, change: &impl Fn(&Self) -> Self) -> Self {
        let inner = |ty: &Self| Box::new(ty.map_leaves(change));
        match self {
            Self::Array(item) => Self::Array(inner(item)),
            Self::Map(key, value) => Self::Map(inner(key), inner(value)),
            Self::Struct(fields) => Self::Struct(
                fields
                    .iter()
                    .map(|field| Field::new(&field.name, *inner(&field.ty)))
                    .collect(),
            ),
            flat => change(flat),
        }
    }

    /// This type with each timestamp of one clock put on another.
    pub fn with_clock(&self, from: Clock, to: Clock) -> Self {
        self.map_leaves(&|ty| {
            if *ty == Self::Timestamp(from) {
                Self::Timestamp(to)
            } else {
                ty.clone()
            }
        })
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_))
    }
}

/// Hive's spelling, such as `array<struct<a:int>>`.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Null => "void",
            Self::Boolean => "boolean",
            Self::TinyInt => "tinyint",
            Self::SmallInt => "smallint",
            Self::Int => "int",
            Self::BigInt => "bigint",
            Self::Float => "float",
            Self::Double => "double",
            Self::String | Self::Text(_) => "string",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp(Clock::Ntz) => "timestamp_ntz",
            Self::Timestamp(_) => "timestamp",
            Self::Time => "time",
            Self::Interval => "interval day to second",
            Self::Decimal { precision, scale } => {
                return write!(out, "decimal({precision},{scale})");
            }
            Self::Varchar(length) => return write!(out, "varchar({length})"),
            Self::Char(length) => return write!(out, "char({length})"),
            Self::Array(item) => return write!(out, "array<{item}>"),
            Self::Map(key, value) => return write!(out, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(Field::to_string).collect();
                return write!(out, "struct<{}>", fields.join(","));
            }
        })
    }
}

/// `name:type`, with the name in backticks unless it is a plain word.
impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, ty } = self;
        let plain = !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match plain {
            true => write!(out, "{name}:{ty}"),
            false => write!(out, "`{}`:{ty}", name.replace('`', "``")),
        }
    }
}
