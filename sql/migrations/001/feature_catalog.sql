-- A row a feature: a column of `features` or of another feature set's table.
create table feature_catalog (
    name varchar not null, -- The column's name.
    feature_set varchar not null, -- paper for the 106, family, or a user's own set.
    category varchar not null, -- The group that `evaluate --exclude` leaves out together.
    description varchar not null, -- What it measures.
    version varchar not null, -- The set's version; for a user's own, a digest of its definition.
    table_name varchar not null, -- The table that holds it.
    position integer not null, -- Its place in the set, from 0.
    key_dependent boolean not null -- Whether it changes when a song is transposed.
);
