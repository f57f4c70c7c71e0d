-- A row a passage of a song that is a candidate or is annotated.
create table segments (
    segment_id bigint not null, -- song_key × 10^10 + first_note × 10^5 + last_note, so it keeps its meaning.
    song_id varchar not null, -- The melody.
    first_note integer not null, -- Index of the first note, from 0.
    last_note integer not null -- Index of the last note, included.
);
