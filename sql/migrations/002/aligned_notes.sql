-- A row a note of a family that `compare` aligned. A song with no row in a column has a gap there.
create table aligned_notes (
    run_id integer not null, -- The compare run. `citations` describes it.
    family varchar not null, -- The family. Its rows are deleted when its songs change.
    column_index integer not null, -- The place in the tune, from 0.
    song_id varchar not null, -- The melody.
    note_index integer not null, -- Its row in `notes`.
    transposition smallint not null, -- The semitones that move the song into the family's commonest key.
    pitch smallint not null, -- Its MIDI pitch in that key.
    note_name varchar not null, -- Its name in that key.
    consensus smallint, -- The column's commonest pitch, or the lowest of those. Null if most songs have a gap.
    consensus_name varchar, -- That pitch's name.
    stability double not null, -- The share of all the songs that have the column's commonest pitch.
    coverage double not null -- The share of all the songs that have a note in the column.
);
