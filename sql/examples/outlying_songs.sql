-- Which songs have the fewest of their family's motifs, and may be misfiled?
with listed as (
    select family, count(distinct motif_id) as family_motifs from motifs group by family
)

select songs.family, song_id, title, count(distinct motif_id) as motifs_found, family_motifs
from songs
join listed using (family)
left join motifs using (song_id)
group by songs.family, song_id, title, family_motifs
order by motifs_found / family_motifs, song_id
limit 20;
