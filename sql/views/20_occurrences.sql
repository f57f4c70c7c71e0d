-- A row an occurrence of a pattern.
create or replace view occurrences as
with annotated as (
    select distinct pattern_key(pattern_home(family, piece_id, note_set), label, pattern) as pattern_id, segment_id, note_set
    from attached_annotations
    where label in ('significant', 'trivial')
),

mined as (
    select pattern_key(family, 'siarct ' || pipeline, pattern) as pattern_id, segment_id, null
    from mined_occurrences
)

select
    pattern_id, -- The pattern.
    segment_id -- The passage. For a set of notes, the stretch of melody that holds most of it.
from (from annotated union all from mined);
