-- A row an annotation of a mark that a later mark replaced. It has no effect, and `undo` brings it back.
create table replaced_annotations (
    song_id varchar not null, -- The melody.
    pattern varchar not null, -- The pattern's name.
    first_note integer not null, -- Index of the first note, from 0.
    last_note integer not null, -- Index of the last note, included.
    label varchar not null, -- significant, trivial or rejected.
    annotator varchar, -- Who marked it.
    mark_id integer not null, -- The mark that made it.
    passage varchar not null, -- The onsets, pitches and durations that were marked.
    replaced_by integer not null -- The later mark.
);
