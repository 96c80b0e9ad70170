//! From the word that the user typed to a path or a table of a catalog.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::layout::{COLUMNAR_EXTENSIONS, TEXT_EXTENSIONS};
use super::metastore::Metastore;
use super::warehouse::Warehouse;
use super::{Catalog, TableName};
use crate::storage::{Location, Settings, site_properties, variable};
use crate::{Context, Error, Result};

/// Where tables are looked up by name.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Catalog")]
pub struct CatalogOptions {
    /// Directory or URL of the embedded warehouse [env: LAKEDIFF_WAREHOUSE] [default: ./warehouse]
    #[arg(long, value_name = "PATH_OR_URL")]
    pub warehouse: Option<String>,
    /// Hive Metastore, as thrift://HOST:PORT[,...] [env: LAKEDIFF_METASTORE, or hive-site.xml]
    #[arg(long, value_name = "URI")]
    pub metastore: Option<String>,
}

/// What a word names. It need not exist yet.
#[derive(Clone)]
pub enum Target {
    /// A file or a directory.
    Path(Location),
    /// A table of a catalog.
    Named(Arc<dyn Catalog>, TableName),
}

impl CatalogOptions {
    /// The catalog that the options, or else the environment, choose. It connects when first used.
    pub fn open(&self, settings: &Settings) -> Result<Arc<dyn Catalog>> {
        let chosen = match (&self.warehouse, &self.metastore) {
            (None, None) => (
                variable("LAKEDIFF_WAREHOUSE"),
                variable("LAKEDIFF_METASTORE"),
            ),
            (warehouse, metastore) => (warehouse.clone(), metastore.clone()),
        };
        let (warehouse, metastore) = match chosen {
            (Some(_), Some(_)) => {
                return Err(Error::usage(
                    "both a warehouse and a metastore are given: \
                     choose one, with --warehouse or --metastore",
                ));
            }
            (None, None) => (None, hive_setting("hive.metastore.uris", settings)?),
            one => one,
        };
        if let Some(uris) = metastore {
            return Ok(Arc::new(Metastore::new(&uris, settings)?));
        }
        let root = Location::parse(warehouse.as_deref().unwrap_or("warehouse"), settings)?;
        Ok(Arc::new(Warehouse::new(root, settings.clone())))
    }

    /// Tells a path from a table's name. A name that is neither is a table yet to be created.
    pub fn resolve(&self, word: &str, settings: &Settings) -> Result<Target> {
        let path = Location::parse(word, settings)?;
        let Ok(name) = word.parse::<TableName>() else {
            return Ok(Target::Path(path));
        };
        if path.stat()?.is_none() {
            return Ok(Target::Named(self.open(settings)?, name));
        }
        let look_up = |catalog: Arc<dyn Catalog>| Ok((catalog.has_table(&name)?, catalog));
        let extension = word.contains('.').then_some(name.table.as_str());
        let mut known = COLUMNAR_EXTENSIONS
            .into_iter()
            .chain(TEXT_EXTENSIONS)
            .chain(["sql"]);
        let (taken, catalog) = match self.open(settings).and_then(look_up) {
            // A metastore that is down, or that wants Kerberos, should not keep `day.csv` unread.
            Err(_) if known.any(|known| Some(known) == extension) => return Ok(Target::Path(path)),
            answer => answer.at(format_args!(
                "cannot tell whether `{word}` is also a table (write `./{word}` for the path)"
            ))?,
        };
        if !taken {
            return Ok(Target::Path(path));
        }
        if catalog.default_location(&name)? == path {
            return Ok(Target::Named(catalog, name));
        }
        let table = match word.contains('.') {
            true => "run from another directory".to_owned(),
            false => format!("`{name}`"),
        };
        Err(Error::usage(format!(
            "`{word}` is both a path and a table of {catalog}: \
             write `./{word}` for the path, or {table} for the table"
        )))
    }
}

/// A setting of Hive's: from `settings`, or else from `hive-site.xml` under `HIVE_CONF_DIR` or
/// `SPARK_CONF_DIR`.
pub fn hive_setting(key: &str, settings: &Settings) -> Result<Option<String>> {
    if let Some(value) = settings.get(key) {
        return Ok(Some(value.to_owned()));
    }
    let directories = ["HIVE_CONF_DIR", "SPARK_CONF_DIR"]
        .into_iter()
        .filter_map(variable);
    let mut files = directories.map(|directory| Path::new(&directory).join("hive-site.xml"));
    let properties = files
        .find(|file| file.exists())
        .map(|file| site_properties(&file));
    let value = properties.transpose()?.and_then(|mut all| all.remove(key));
    Ok(value.filter(|value| !value.trim().is_empty()))
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(location) => location.fmt(out),
            Self::Named(_, name) => name.fmt(out),
        }
    }
}
