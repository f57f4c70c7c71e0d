-- Set each family's count of segments, for the feature set $name, to the rows that it has in $table.
with counts as (
    select family, count(segment_id) as segment_count
    from songs
    left join query_table($table) on song_key = song_key_of(segment_id)
    group by family
)

update builds set segment_count = counts.segment_count
from counts
where builds.kind = 'features' and builds.name = $name and builds.family = counts.family;
