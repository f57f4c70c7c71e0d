-- A row a passage that someone marked. It outlives its song's notes; `attached_annotations` has those that hold.
create table annotations (
    song_id varchar not null, -- The melody.
    pattern varchar not null, -- The pattern's name, which is unique within a family.
    first_note integer not null, -- Index of the first note, from 0.
    last_note integer not null, -- Index of the last note, included.
    label varchar not null, -- significant, trivial, or rejected for a wrong occurrence of the pattern.
    annotator varchar, -- Who marked it.
    source varchar not null, -- The table that it was read from, or `mark`.
    as_written varchar, -- The passage as its table gave it, by which the row is known when read again.
    mark_id integer, -- The mark that made it, for `undo`.
    passage varchar not null -- The onsets, pitches and durations that were marked.
);
