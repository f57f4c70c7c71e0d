-- A segment's id.
create or replace macro segment_key(song_key, first_note, last_note) as
song_key::bigint * 10000000000 + first_note::bigint * 100000 + last_note;
