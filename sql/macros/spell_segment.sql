-- A segment's notes as text, such as `G4 F#4 G4`. Notes that their file doesn't spell get their commonest names.
create or replace macro spell_segment(segment_id) as (
    -- The columns are renamed so that they can't capture a column that the caller's argument names.
    select string_agg(spelled_name, ' ' order by spelled_index)
    from (
        select
            songs.song_key as spelled_song,
            notes.note_index as spelled_index,
            coalesce(
                notes.spelling,
                ['C', 'C#', 'D', 'Eb', 'E', 'F', 'F#', 'G', 'Ab', 'A', 'Bb', 'B'][notes.pitch % 12 + 1]
                || (notes.pitch // 12 - 1)
            ) as spelled_name
        from notes
        join songs using (song_id)
    )
    where
        spelled_song = song_key_of(segment_id)
        and spelled_index between segment_id // 100000 % 100000 and segment_id % 100000
);
