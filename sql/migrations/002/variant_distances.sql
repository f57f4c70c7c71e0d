-- A row a pair of songs of a family that `compare` aligned. Each pair stands once.
create table variant_distances (
    run_id integer not null, -- The compare run.
    family varchar not null, -- The family.
    song_id varchar not null, -- The one whose id sorts first.
    other_id varchar not null, -- The other.
    distance double not null -- The share of the two songs' notes that has no equal pitch in its column of the other.
);
