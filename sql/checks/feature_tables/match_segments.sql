-- Each family has a row for every segment that it had when it was built, and no other.
with stored as (
    select family, count(*) as found, count(distinct segments.segment_id) as known
    from query_table($table) as features
    left join segments using (segment_id)
    left join songs using (song_id)
    group by family
),

built as (
    select family, segment_count
    from builds
    where kind = 'features' and name in (select feature_set from feature_catalog where table_name = $table)
)

select family, segment_count, found, known
from stored
full join built using (family)
where coalesce(found, 0) != coalesce(segment_count, 0) or known != found;
