-- A row an occurrence of a variant in the selected songs, inside its group or outside. Occurrences can overlap.
create table formula_variant_occurrences (
    variant_id integer not null, -- The variant.
    song_id varchar not null, -- The melody.
    first_note integer not null, -- Index of its first note, from 0.
    last_note integer not null, -- Index of its last note, included.
    bar integer, -- The bar of its first note.
    beat double, -- The beat of its first note.
    song_group varchar -- The song's group. Null without `--by`.
);
