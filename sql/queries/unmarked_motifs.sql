-- A row an occurrence of the 200 leading motifs that no mark touches.
select motif_id as motif, family, segment_id
from motifs
where motif_id not in (
    select motif_id from motifs join attached_annotations using (segment_id) where mark_id is not null and label != 'unrelated'
)
qualify dense_rank() over (order by rank, family) <= 200
order by family, rank, song_id, first_note, last_note;
