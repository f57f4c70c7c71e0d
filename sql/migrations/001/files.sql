-- A row a file that was read, kept so that an unchanged file isn't parsed again.
create table files (
    source varchar primary key, -- The file's path; for a member of an archive, the archive's path and its name.
    digest varchar not null, -- Digest of its bytes.
    run_id integer not null -- The ingest run that last read it.
);
