-- The `song_key` of the song that a segment lies in.
create or replace macro song_key_of(segment_id) as (segment_id // 10000000000)::integer;
