-- A row an occurrence of a pattern.
create or replace view occurrences as
with annotated as (
    select distinct pattern_key(family, label, pattern) as pattern_id, segment_id
    from attached_annotations
    where label != 'rejected'
),

mined as (
    select pattern_key(family, 'siarct ' || pipeline, pattern) as pattern_id, segment_id
    from mined_occurrences
)

select
    pattern_id, -- The pattern.
    segment_id -- The passage.
from (from annotated union all from mined);
