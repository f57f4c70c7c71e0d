-- A row a pattern of a family: annotated, or mined by SIARCT-C under a recipe.
create or replace view patterns as
with annotated as (
    select
        pattern_key(pattern_home(family, piece_id, note_set), label, pattern) as pattern_id,
        family,
        pattern as name,
        'annotation' as source,
        label,
        string_agg(distinct annotator, ', ' order by annotator) as annotator,
        null::varchar as pipeline
    from attached_annotations
    where label in ('significant', 'trivial')
    group by pattern_id, family, pattern, label
),

mined as (
    select distinct
        pattern_key(family, 'siarct ' || pipeline, pattern) as pattern_id,
        family,
        'siarct ' || pattern as name,
        'siarct' as source,
        'trivial' as label,
        null::varchar as annotator,
        pipeline
    from mined_occurrences
)

select
    pattern_id, -- Made from the family and the name, so it survives rebuilds.
    family, -- The family.
    name, -- The annotator's name for it, or its number.
    source, -- annotation or siarct.
    label, -- significant or trivial.
    annotator, -- Who marked it.
    pipeline -- The recipe that mined it.
from (from annotated union all from mined);
