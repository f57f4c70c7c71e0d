-- How do annotated passages differ from the repeats that SIARCT-C finds?
select
    source,
    count(*) as occurrences,
    avg(note_count) as notes,
    avg(leap_share) as leap_share,
    avg(starts_on_downbeat) as on_downbeat
from patterns
join occurrences using (pattern_id)
join features using (segment_id)
group by source
order by source;
