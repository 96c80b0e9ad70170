//! Works out each column's type, and how to read it, from a file's footer.

use std::sync::Arc;

use arrow_schema::{DataType, Fields};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, KeyValue, RowGroupMetaData};
use parquet::schema::types::{SchemaDescriptor, Type as Node, TypePtr};

use super::leaf::Leaf;
use super::rebase::Rebase;
use crate::format::parquet::spark;
use crate::value::{Field, Schema, Type, check_columns};
use crate::{Context, Result};

/// A top-level column.
pub struct Column {
    /// The column alone, with leaves that the library reads as their physical values.
    pub schema: SchemaDescriptor,
    /// What the library makes of `schema`.
    pub physical: DataType,
    pub leaves: Vec<Leaf>,
    first_leaf: usize,
}

impl Column {
    /// The chunks of its leaves.
    pub fn chunks<'a>(&self, group: &'a RowGroupMetaData) -> &'a [ColumnChunkMetaData] {
        &group.columns()[self.first_leaf..][..self.leaves.len()]
    }
}

/// The columns of a file.
pub struct Columns {
    pub schema: Schema,
    /// One for each field.
    pub stored: Vec<Column>,
}

impl Columns {
    /// They follow from the footer's schema and properties alone.
    pub fn of(footer: &FileMetaData) -> Result<Self> {
        let (fields, stored): (Vec<_>, _) = plan(footer)?.into_iter().unzip();
        check_columns(&fields)?;
        let schema = Schema::new(fields);
        Ok(Self { schema, stored })
    }
}

fn plan(footer: &FileMetaData) -> Result<Vec<(Field, Column)>> {
    let schema = footer.schema_descr();
    let rebase = Rebase::of(footer);
    let declared = spark::declared_types(footer);
    let annotated = arrow_leaves(schema, None)?;
    // Tools that rewrite a file can leave a stale hint behind. Other engines pass over it too.
    let hints = arrow_leaves(schema, footer.key_value_metadata()).unwrap_or_default();
    let mut columns = Vec::new();
    let mut first_leaf = 0;
    for node in schema.root_schema().get_fields() {
        let name = node.name();
        let mut declared = declared.get(name).into_iter().flatten();
        let mut leaves = Vec::new();
        let bare = strip(node, &mut |node| {
            let index = first_leaf + leaves.len();
            let leaf = Leaf::new(
                &schema.column(index),
                &annotated[index],
                hints.get(index),
                declared.next(),
                &rebase,
            )?;
            let bare = leaf.bare(node);
            leaves.push(leaf);
            bare
        });
        let bare = bare.at(format_args!("column {name}"))?;
        let root = Node::group_type_builder("schema")
            .with_fields(vec![bare])
            .build()?;
        let schema = SchemaDescriptor::new(Arc::new(root));
        let arrow = parquet_to_arrow_schema(&schema, None).at(format_args!("column {name}"))?;
        // A group with no leaves stores nothing, and has no field.
        if let Some(field) = arrow.fields().first() {
            let physical = field.data_type().clone();
            let field = Field::new(name, logical(&physical, &mut leaves.iter()));
            let column = Column {
                schema,
                physical,
                leaves,
                first_leaf,
            };
            first_leaf += column.leaves.len();
            columns.push((field, column));
        }
    }
    Ok(columns)
}

/// Copies a tree, with what `replace` gives for each of its leaves.
fn strip(node: &Node, replace: &mut impl FnMut(&Node) -> Result<Node>) -> Result<TypePtr> {
    Ok(Arc::new(match node {
        Node::PrimitiveType { .. } => replace(node)?,
        Node::GroupType { basic_info, fields } => Node::GroupType {
            basic_info: basic_info.clone(),
            fields: fields
                .iter()
                .map(|field| strip(field, replace))
                .collect::<Result<_>>()?,
        },
    }))
}

fn logical(physical: &DataType, leaves: &mut std::slice::Iter<Leaf>) -> Type {
    match physical {
        DataType::List(item) => Type::Array(logical(item.data_type(), leaves).into()),
        DataType::Map(entries, _) => match logical(entries.data_type(), leaves) {
            Type::Struct(pair) => Type::Map(pair[0].ty.clone().into(), pair[1].ty.clone().into()),
            _ => unreachable!("the entries of a map are a struct"),
        },
        DataType::Struct(fields) => {
            let field = |field: &arrow_schema::FieldRef| {
                Field::new(field.name(), logical(field.data_type(), leaves))
            };
            Type::Struct(fields.iter().map(field).collect())
        }
        _ => leaves.next().expect("a leaf for each field").ty.clone(),
    }
}

/// The Arrow type of each leaf. With `properties`, it is the one that an Arrow writer recorded.
fn arrow_leaves(
    schema: &SchemaDescriptor,
    properties: Option<&Vec<KeyValue>>,
) -> Result<Vec<DataType>> {
    fn collect(fields: &Fields, leaves: &mut Vec<DataType>) {
        use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
        for field in fields {
            match field.data_type() {
                Struct(fields) => collect(fields, leaves),
                List(item)
                | LargeList(item)
                | ListView(item)
                | LargeListView(item)
                | FixedSizeList(item, _)
                | Map(item, _) => {
                    collect(&[item.clone()].into(), leaves);
                }
                leaf => leaves.push(leaf.clone()),
            }
        }
    }
    let mut leaves = Vec::new();
    collect(
        parquet_to_arrow_schema(schema, properties)?.fields(),
        &mut leaves,
    );
    Ok(leaves)
}
