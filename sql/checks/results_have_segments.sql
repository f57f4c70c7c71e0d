-- Occurrences, embeddings and clusters refer to stored segments.
select relation, segment_id
from (
    select 'occurrences' as relation, segment_id from occurrences
    union all
    select 'embeddings', segment_id from embeddings
    union all
    select 'clusters', segment_id from clusters
)
anti join segments using (segment_id);
