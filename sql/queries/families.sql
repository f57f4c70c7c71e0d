-- The pages' list of families, the largest first.
with found as (
    select family, count(distinct motif_id)::integer as motif_count from motifs group by family
),

titled as (
    select family, min_by(title, song_id) as title from songs group by family
)

select family, song_count, piece_count, note_count, inferred, title, coalesce(motif_count, 0) as motif_count
from families
left join found using (family)
join titled using (family)
order by piece_count desc, family;
