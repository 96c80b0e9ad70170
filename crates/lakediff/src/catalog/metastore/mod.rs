//! The Hive Metastore, 2.3 to 4, through the calls that all those versions have.

mod annotations;
mod client;
mod decode;
mod encode;
mod fields;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod spark;
mod wire;

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use self::client::Client;
use self::fields::{column, database, partition, storage, table};
use self::wire::{Properties, Struct, Value};
use super::description::identifier;
use super::{
    Catalog, Description, Partition, PartitionFilter, Registered, TableName, hive_setting, layout,
    no_database,
};
use crate::format::ReadOptions;
use crate::storage::{Location, Settings};
use crate::value::{Field, Type};
use crate::{Context, Error, Result};

/// Partitions in one call, as in Hive's own client.
const BATCH: usize = 300;
/// Hive's own default.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Metastore {
    client: Client,
    settings: Settings,
}

impl Metastore {
    pub(super) fn new(uris: &str, settings: &Settings) -> Result<Self> {
        let key = "hive.metastore.client.socket.timeout";
        let timeout = hive_setting(key, settings)?.map(|text| {
            let seconds = text.trim().parse().map(Duration::from_secs).ok();
            let spelled = || {
                text.trim()
                    .parse::<jiff::SignedDuration>()
                    .ok()?
                    .try_into()
                    .ok()
            };
            let timeout = seconds
                .or_else(spelled)
                .filter(|timeout| !timeout.is_zero());
            timeout.ok_or_else(|| Error::usage("expected a time such as 60s").at(key))
        });
        let client = Client::new(uris, timeout.unwrap_or(Ok(DEFAULT_TIMEOUT))?)?;
        // These settings speak of the site's own metastore alone.
        if hive_setting("hive.metastore.uris", settings)?.as_deref() == Some(uris) {
            for (key, by) in [("sasl.enabled", "Kerberos (SASL)"), ("use.SSL", "TLS")] {
                let setting = hive_setting(&format!("hive.metastore.{key}"), settings)?;
                if setting.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
                    return Err(
                        client::secured(by).at(format_args!("the metastore {}", client.address()))
                    );
                }
            }
        }
        Ok(Self {
            client,
            settings: settings.clone(),
        })
    }

    fn database(&self, name: &str) -> Result<Option<Struct>> {
        let arguments = Struct::default().with(1, identifier(name)?.as_str());
        let reply = self.client.call_unless("get_database", arguments, 1)?;
        Ok(reply.map(|reply| reply.child(0).clone()))
    }

    fn entry(&self, name: &TableName) -> Result<Option<Struct>> {
        // Without this, Hive 3 hides an insert-only transactional table behind an error of its own.
        let insert_only = Value::List(thrift::protocol::TType::I32, vec![2.into()]);
        let request = named(name).with(3, Struct::default().with(1, insert_only));
        let reply =
            self.client
                .call_unless("get_table_req", Struct::default().with(1, request), 2)?;
        Ok(reply.map(|reply| reply.child(0).child(1).clone()))
    }

    fn required_entry(&self, name: &TableName) -> Result<Struct> {
        let entry = self.entry(name)?;
        entry.ok_or_else(|| Error::conflict(format!("{name} has been dropped from {self}")))
    }

    fn fetch_partitions(&self, name: &TableName, names: &[String]) -> Result<Vec<Struct>> {
        let reply = self
            .client
            .call("get_partitions_by_names", named(name).with(3, names))?;
        Ok(reply.structs(0).cloned().collect())
    }

    fn parse(&self, url: &str) -> Result<Location> {
        match Location::is_url(url) || url.starts_with('/') {
            true => Location::parse(url, &self.settings),
            false => Err(Error::data(format!("{self} gives it no absolute location"))),
        }
    }
}

/// The database and the table as fields 1 and 2, which is how most calls start.
fn named(name: &TableName) -> Struct {
    Struct::default()
        .with(1, name.database.as_str())
        .with(2, name.table.as_str())
}

/// Keeps the server from listing a directory for statistics that would soon be stale.
fn without_statistics() -> Struct {
    let properties = Properties::from([("DO_NOT_UPDATE_STATS".into(), "true".into())]);
    Struct::default().with(1, properties)
}

impl Catalog for Metastore {
    fn has_database(&self, database: &str) -> Result<bool> {
        Ok(self.database(database)?.is_some())
    }

    fn create_database(&self, name: &str) -> Result<bool> {
        let entry = Struct::default()
            .with(database::NAME, identifier(name)?.as_str())
            .with(database::OWNER, client::user().as_str())
            .with(database::OWNER_TYPE, 1);
        let reply =
            self.client
                .call_unless("create_database", Struct::default().with(1, entry), 1)?;
        Ok(reply.is_some())
    }

    fn tables(&self, database: &str) -> Result<Vec<String>> {
        if !self.has_database(database)? {
            return Err(no_database(self, database));
        }
        let reply = self
            .client
            .call("get_all_tables", Struct::default().with(1, database))?;
        let mut tables = reply.texts(0);
        tables.sort();
        Ok(tables)
    }

    fn has_table(&self, name: &TableName) -> Result<bool> {
        Ok(self.entry(name)?.is_some())
    }

    fn default_location(&self, name: &TableName) -> Result<Location> {
        let entry = self
            .database(&name.database)?
            .ok_or_else(|| no_database(self, &name.database))?;
        Ok(self
            .parse(&entry.text(database::LOCATION))
            .at(&name.database)?
            .child(&name.table))
    }

    fn needs_entry(&self, _name: &TableName) -> Result<bool> {
        Ok(true)
    }

    fn registers_partitions(&self) -> bool {
        true
    }

    fn table(&self, name: &TableName) -> Result<Option<Registered>> {
        let decode = |entry: Struct| {
            let description = decode::description(&entry)?;
            let location = self.parse(&decode::location(&entry))?;
            Result::<_>::Ok(Registered {
                location,
                description,
            })
        };
        self.entry(name)?.map(decode).transpose().at(name)
    }

    fn check_change(&self, before: Option<&Description>, after: &Description) -> Result<()> {
        encode::check(before, after)
    }

    fn create_table(&self, name: &TableName, table: &Registered) -> Result<bool> {
        let arguments = Struct::default().with(1, encode::new_table(name, table)?);
        Ok(self
            .client
            .call_unless("create_table", arguments, 1)?
            .is_some())
    }

    fn alter_table(&self, name: &TableName, wanted: &Registered) -> Result<()> {
        let mut current = self.required_entry(name)?;
        let altered = encode::altered_table(current.clone(), wanted)?;
        current.set(table::PROPERTIES, current.properties(table::PROPERTIES));
        if altered == current {
            return Ok(());
        }
        let alter = |entry: Struct| {
            let arguments = named(name).with(3, entry).with(4, without_statistics());
            self.client
                .call("alter_table_with_environment_context", arguments)
                .map(drop)
        };
        match alter(altered.clone()) {
            // The server compares types by position, to protect old files, and Hive 2 lets no client
            // turn that off. A commit that changes a type also replaces every file.
            Err(error) if error.to_string().contains("types incompatible") => {
                alter(encode::without_columns(&altered, &wanted.description)?)?;
                alter(altered)
            }
            other => other,
        }
    }

    fn drop_table(&self, name: &TableName) -> Result<()> {
        let delete_data = false;
        self.client
            .call_unless("drop_table", named(name).with(3, delete_data), 1)
            .map(drop)
    }

    fn partitions(&self, name: &TableName, keep: PartitionFilter) -> Result<Vec<Partition>> {
        let parent = self.required_entry(name)?;
        let described = decode::description(&parent)?;
        let all = named(name).with(3, Value::I16(-1));
        let mut names = self.client.call("get_partition_names", all)?.texts(0);
        names.retain(|name| layout::parse_values(name).is_none_or(|values| keep(&values)));
        let mut partitions = Vec::with_capacity(names.len());
        for batch in names.chunks(BATCH) {
            let entries = self.fetch_partitions(name, batch)?;
            if entries.len() != batch.len() {
                let message =
                    format!("the partitions of {name} changed while they were being listed");
                return Err(Error::conflict(message));
            }
            for entry in entries {
                let values = decode::partition_values(&entry);
                let place = format!(
                    "{name}, partition {}",
                    entry.texts(partition::VALUES).join("/")
                );
                if values.len() != described.schema.partition_columns {
                    return Err(Error::data(
                        "it does not have one value for each partition column",
                    )
                    .at(place));
                }
                partitions.push(Partition {
                    values,
                    location: self
                        .parse(&entry.child(partition::STORAGE).text(storage::LOCATION))
                        .at(&place)?,
                    read: decode::partition_options(&entry, &parent, &described).at(&place)?,
                    native: Some(entry.to_native()),
                });
            }
        }
        Ok(partitions)
    }

    fn partition_options(&self, partition: &Partition, table: &Description) -> Result<ReadOptions> {
        let (Some(entry), Some(parent)) = (&partition.native, &table.native) else {
            return Ok(table.read_options());
        };
        decode::partition_options(
            &Struct::from_native(entry)?,
            &Struct::from_native(parent)?,
            table,
        )
    }

    fn change_partitions(
        &self,
        name: &TableName,
        put: &[Partition],
        drop: &[Partition],
    ) -> Result<()> {
        if put.is_empty() && drop.is_empty() {
            return Ok(());
        }
        let parent = self.required_entry(name)?;
        let keys = parent.structs(table::PARTITION_KEYS);
        let keys: Vec<_> = keys
            .map(|key| Field::new(key.text(column::NAME), Type::String))
            .collect();
        let names_of = |batch: &[Partition]| {
            let names = batch
                .iter()
                .map(|partition| layout::partition_path(&keys, &partition.values));
            names.collect::<Vec<_>>()
        };
        for batch in put.chunks(BATCH) {
            let current = self.fetch_partitions(name, &names_of(batch))?.into_iter();
            let mut current: HashMap<_, _> = current
                .map(|entry| (decode::partition_values(&entry), entry))
                .collect();
            let (mut new, mut renewed) = (Vec::new(), Vec::new());
            for wanted in batch {
                let entry = current.remove(&wanted.values);
                let list = if entry.is_some() {
                    &mut renewed
                } else {
                    &mut new
                };
                list.push(encode::partition(&parent, entry, wanted)?);
            }
            if !new.is_empty() {
                let (if_absent, need_result) = (true, false);
                let request = named(name)
                    .with(3, new)
                    .with(4, if_absent)
                    .with(5, need_result);
                self.client
                    .call("add_partitions_req", Struct::default().with(1, request))?;
            }
            if !renewed.is_empty() {
                let arguments = named(name).with(3, renewed).with(4, without_statistics());
                self.client
                    .call("alter_partitions_with_environment_context", arguments)?;
            }
        }
        for batch in drop.chunks(BATCH) {
            let (delete_data, if_present, need_result) = (false, true, false);
            let request = named(name).with(3, Struct::default().with(1, &names_of(batch)[..]));
            let request = request
                .with(4, delete_data)
                .with(5, if_present)
                .with(8, need_result);
            self.client
                .call("drop_partitions_req", Struct::default().with(1, request))?;
        }
        Ok(())
    }
}

impl fmt::Display for Metastore {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the metastore {}", self.client.address())
    }
}
