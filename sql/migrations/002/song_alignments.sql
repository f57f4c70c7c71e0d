-- A row a pair of songs that grouping aligned, which spares the next grouping the work. `song_neighbours` has the nearest.
create table song_alignments (
    song_key integer not null, -- The first song.
    other_key integer not null, -- The second.
    is_mirrored boolean not null, -- Whether the first was turned upside down, to measure chance.
    similarity double not null, -- About 1 for copies, and 0 for unrelated songs.
    signature varchar not null -- Digest of the method and its settings.
);
