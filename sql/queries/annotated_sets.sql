-- A row a significant occurrence that a table gives in $pieces, once, whoever has it.
with sets as (
    select piece_id, pattern_id, pattern, list(note_id order by note_id) as note_ids
    from annotated_notes
    where list_contains($pieces::varchar[], piece_id) and label = 'significant' and mark_id is null
    group by piece_id, pattern_id, pattern, occurrence
)

select distinct family, dense_rank() over (order by pattern, pattern_id) as pattern, piece_id, note_ids
from sets
join songs using (piece_id)
order by all;
