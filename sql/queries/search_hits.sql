-- What `search` says of each row of `hits`.
with spelled as (
    -- One pass over `notes`, where `spell_segment` and a join for the bar would take two.
    select
        position,
        string_agg(note_name, ' ' order by note_index) as notes,
        any_value(bar) filter (note_index = first_note) as bar,
        any_value(beat) filter (note_index = first_note) as beat
    from hits
    join notes using (song_id)
    where note_index between first_note and last_note
    group by position
)

select song_id, title, family, first_note, last_note, bar, beat, distance, notes, voice
from hits
join songs using (song_id)
join spelled using (position)
order by position;
