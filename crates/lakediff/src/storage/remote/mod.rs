//! Stores across a network. Async code stays in here.

mod aws;
mod cloud;
mod executor;
mod hdfs;
mod http;
mod objects;
mod ranges;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::store::Store;
use super::{Settings, site};
use crate::{Error, Result};

/// Named settings from one source.
type Properties = BTreeMap<String, String>;

/// A store, and the scheme and authority that start its URLs.
pub(super) type Connection = (Arc<dyn Store>, String);

/// Finds the store of `scheme:rest`, and the path in it. An error never quotes the URL, which may
/// hold a secret.
pub(super) fn locate(
    scheme: &str,
    rest: &str,
    settings: &Settings,
) -> Result<(Connection, String)> {
    let scheme = scheme.to_ascii_lowercase();
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("", rest),
    };
    let connect: fn(&str, &str, &Settings) -> Result<Connection> = match scheme.as_str() {
        "s3" | "s3a" | "s3n" => aws::connect,
        "gs" => cloud::google,
        "abfs" | "abfss" => cloud::azure,
        "hdfs" => hdfs::connect,
        _ => {
            return Err(Error::unsupported(format!(
                "{scheme}:// is not a known store; use s3://, s3a://, hdfs://, gs://, abfss:// or a path"
            )));
        }
    };
    let (host, port) = authority.rsplit_once(':').unwrap_or((authority, "0"));
    let has_user = host.contains('@') && !scheme.starts_with("abfs");
    let signed = path.contains("sig=") || path.contains("Signature=");
    if has_user || port.parse::<u16>().is_err() || (signed && path.contains('?')) {
        return Err(Error::usage(format!(
            "a {scheme}:// URL cannot hold credentials; put them in the environment"
        )));
    }
    if authority.is_empty() && scheme != "hdfs" {
        return Err(Error::usage(format!("expected {scheme}://BUCKET/PATH")));
    }
    let connection = settings.connection(&format!("{scheme}://{authority}"), || {
        connect(&scheme, authority, settings)
    })?;
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    Ok((connection, format!("/{}", segments.join("/"))))
}

/// A variable of the environment, unless it is empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The variables whose names start with `prefix`, with the names in lower case.
fn environment(prefix: &str) -> Properties {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names
        .filter(|name| name.starts_with(prefix))
        .filter_map(|name| Some((name.to_ascii_lowercase(), variable(&name)?)))
        .collect()
}

/// The directory of Hadoop's configuration for this side.
fn hadoop_directory(settings: &Settings) -> Option<PathBuf> {
    let own = settings.get("hadoop.conf.dir").map(PathBuf::from);
    own.or_else(|| variable("HADOOP_CONF_DIR").map(PathBuf::from))
        .or_else(|| Some(PathBuf::from(variable("HADOOP_HOME")?).join("etc/hadoop")))
}

/// The properties of `core-site.xml` and `hdfs-site.xml`.
fn hadoop_site(settings: &Settings) -> Result<Properties> {
    let Some(directory) = hadoop_directory(settings) else {
        return Ok(Properties::new());
    };
    let [core, hdfs] = ["core-site.xml", "hdfs-site.xml"].map(|name| directory.join(name));
    site::merged_properties(&[&core, &hdfs])
}
