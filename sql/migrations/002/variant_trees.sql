-- A row a family that `compare` aligned, with the tree of its songs.
create table variant_trees (
    run_id integer not null, -- The compare run.
    family varchar not null, -- The family.
    songs varchar[] not null, -- Its songs, in the order of the tree's leaves.
    newick varchar not null -- The tree, by average linkage, in Newick's format.
);
