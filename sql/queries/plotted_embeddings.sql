-- The embeddings that the pages plot for the families in $1, or all: the motifs', and $2 others a family.
with shown as (
    select family, run_id from newest_discoveries where $1::varchar[] is null or list_contains($1, family)
),

embedded as (
    select
        family, song_id, run_id, segment_id,
        segment_id in (select segment_id from motifs where $1::varchar[] is null or list_contains($1, family)) as is_occurrence
    from embeddings
    join songs on song_key = song_key_of(segment_id)
    semi join shown using (family, run_id)
    qualify is_occurrence or row_number() over (partition by family, is_occurrence order by hash(segment_id)) <= $2
)

select
    family,
    song_id,
    (segment_id // 100000 % 100000)::integer as first_note,
    (segment_id % 100000)::integer as last_note,
    is_occurrence,
    vector
from embedded
join embeddings using (run_id, segment_id)
order by family, segment_id;
