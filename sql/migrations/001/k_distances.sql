-- A row a point on the k-distance curve of a fold in the clustering protocol.
create table k_distances (
    run_id integer not null, -- The evaluate run.
    method varchar not null, -- embedding or pca.
    fold integer not null, -- The fold that was held out.
    percent double not null, -- The percentage of points whose k-distance exceeds this one.
    distance double not null -- The k-distance, which is DBSCAN's radius at that percentage.
);
