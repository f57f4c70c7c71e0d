-- A row a segment in a cluster that a `discover` run returned.
create table clusters (
    run_id integer not null, -- The discover run.
    cluster_id integer not null, -- The cluster; the same number as its `motif_id`.
    segment_id bigint not null, -- The passage.
    distance float not null, -- Its distance from the prototype.
    is_prototype boolean not null -- Whether it is the occurrence that stands for the motif.
);
