-- Mined patterns and motifs lie in songs of their own family.
select relation, results.family, segment_id
from (
    select 'mined_occurrences' as relation, family, segment_id from mined_occurrences
    union all
    select 'clusters', family, segment_id from clusters left join motif_facts on motif_id = cluster_id
) as results
left join songs on song_key = song_key_of(segment_id)
where results.family is distinct from songs.family;
