-- A row a segment that a `discover` run clustered. Distances mean something within one run and family.
create table embeddings (
    run_id integer not null, -- The discover run.
    segment_id bigint not null, -- The passage.
    vector float[] not null -- Its place in the model's space.
);
