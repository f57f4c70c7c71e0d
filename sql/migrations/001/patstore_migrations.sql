-- A row a schema migration applied. This table is what marks a database as a patstore warehouse.
create table patstore_migrations (
    version integer primary key, -- The format version that the migration leads to.
    applied_at timestamp not null, -- When it was applied, in UTC.
    views_digest varchar -- Digest of the views and macros installed, which are renewed when it differs.
);
