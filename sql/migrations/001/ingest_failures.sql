-- A row a file, or a tune in a file, that could not be read. It goes once that file reads.
create table ingest_failures (
    source varchar not null, -- The file.
    reason varchar not null, -- The place and the cause.
    run_id integer not null -- The ingest run that met it.
);
