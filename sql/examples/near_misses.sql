-- Which passages does the model place nearest to a leading motif?
with prototype as (
    select segment_id from motifs where is_prototype and segment_id in (select segment_id from embeddings)
    order by rank, family
    limit 1
)

select song_id, first_note, spell_segment(segment_id) as notes, distance
from nearest_embeddings((select segment_id from prototype), 20);
