//! The numbers of the fields that lakediff uses in the metastore's structs.

pub(super) mod database {
    pub const NAME: i16 = 1;
    pub const LOCATION: i16 = 3;
    pub const OWNER: i16 = 6;
    pub const OWNER_TYPE: i16 = 7;
}

pub(super) mod table {
    pub const NAME: i16 = 1;
    pub const DATABASE: i16 = 2;
    pub const OWNER: i16 = 3;
    pub const STORAGE: i16 = 7;
    pub const PARTITION_KEYS: i16 = 8;
    pub const PROPERTIES: i16 = 9;
    pub const TYPE: i16 = 12;
    /// From here on the fields are the server's own, such as an id, and a new table may have none.
    pub const FIRST_OF_SERVER: i16 = 19;
}

pub(super) mod partition {
    pub const VALUES: i16 = 1;
    pub const DATABASE: i16 = 2;
    pub const TABLE: i16 = 3;
    pub const STORAGE: i16 = 6;
    pub const PROPERTIES: i16 = 7;
}

pub(super) mod storage {
    pub const COLUMNS: i16 = 1;
    pub const LOCATION: i16 = 2;
    pub const INPUT_FORMAT: i16 = 3;
    pub const OUTPUT_FORMAT: i16 = 4;
    pub const BUCKETS: i16 = 6;
    pub const SERDE: i16 = 7;
    pub const BUCKET_COLUMNS: i16 = 8;
    pub const SORT_COLUMNS: i16 = 9;
    pub const PROPERTIES: i16 = 10;
    pub const SKEW_DIRECTORIES: i16 = 12;
}

pub(super) mod serde {
    pub const CLASS: i16 = 2;
    pub const PARAMETERS: i16 = 3;
}

pub(super) mod column {
    pub const NAME: i16 = 1;
    pub const TYPE: i16 = 2;
    pub const COMMENT: i16 = 3;
}
