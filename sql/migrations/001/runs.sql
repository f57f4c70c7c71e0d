-- A row a run of a stage. It commits with the run's work, so an interrupted run leaves no row.
create sequence run_ids;

create table runs (
    run_id integer primary key, -- Ascending.
    stage varchar not null, -- ingest, group, build, train, discover, evaluate, mark or remove.
    pipeline varchar, -- The recipe's name, for stages that follow one.
    parameters json not null, -- The run's settings and arguments.
    seed integer, -- The random seed, for stages that draw at random.
    versions json not null, -- Versions of patstore and its main libraries.
    started_at timestamp not null, -- In UTC.
    finished_at timestamp, -- In UTC.
    status varchar not null -- done, or partial when some files failed.
);
