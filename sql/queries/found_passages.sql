-- How those passages in `seen` were found in the pieces of family $1. `note_set` is null where it is just the passage.
with listed as (
    select seen.*, piece_id, clusters.*, kind, count(*) over (partition by cluster_id) as agreeing
    from seen
    join songs using (song_id)
    join clusters on segment_id = segment_key(song_key, first_note, last_note)
    join (select motif_id as cluster_id, kind from motif_facts) using (cluster_id)
    where family = $1 and note_ids is not null
),

found as (
    from listed qualify row_number() over (partition by segment_id order by agreeing desc, run_id desc, cluster_id) = 1
)

select
    found.song_id, first_note, last_note,
    if(
        count(*) filter (notes.song_id = found.song_id and note_index between first_note and last_note)
        = greatest(count(*), last_note - first_note + 1),
        null,
        note_set_of(onset, pitch)
    ) as note_set,
    false as lacks_notes, transformation, kind
from (select *, unnest(note_ids) as note_id from found) as found
join (from piece_notes semi join found using (piece_id)) as notes using (piece_id, note_id)
group by found.song_id, first_note, last_note, transformation, kind;
