-- A row a family and a thing built for it. A change to the family's songs deletes its rows.
create table builds (
    family varchar not null, -- The family.
    kind varchar not null, -- candidates or features.
    name varchar not null, -- The recipe whose candidates, or the feature set whose values, were built.
    signature varchar not null, -- The settings' digest, or the feature set's version.
    segment_count integer not null, -- How many segments the family had then.
    run_id integer not null -- The build run.
);
