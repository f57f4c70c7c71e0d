-- A row a family: its notes, whether it is of pieces, and its segments. It is unless it has several short, plain melodies.
with counts as (select song_key_of(segment_id) as song_key, count(*) as segments from segments group by all),

chords as (select song_id, count(*) as hidden_notes from sounding_notes where note_index is null group by all)

select
    family,
    sum(note_count),
    count(distinct piece_id) = 1
    or count(*) > 1.5 * count(distinct piece_id)
    or sum(note_count) >= 600 * count(distinct piece_id)
    or coalesce(sum(hidden_notes), 0) >= sum(note_count) / 4,
    coalesce(sum(segments), 0)
from songs
left join counts using (song_key)
left join chords using (song_id)
where family is not null
group by family;
