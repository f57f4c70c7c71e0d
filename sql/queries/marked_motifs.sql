-- A row a passage of a pattern with a verdict, in the order of marking.
select dense_rank() over (order by family, pattern, label) as motif, label = 'significant' as liked, family, segment_id
from attached_annotations
where mark_id is not null and label in ('significant', 'trivial')
order by max(mark_id) over (partition by family, pattern, label), song_id, first_note, last_note;
