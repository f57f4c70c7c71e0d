-- Count the segments again, for each family of $1 and the feature set beside it in $2.
with chosen as (select unnest($1::varchar[]) as family, unnest($2::varchar[]) as name),

counts as (
    select family, count(*) as segment_count
    from segments
    join (from songs semi join chosen using (family)) on song_key = song_key_of(segment_id)
    group by family
)

update builds set segment_count = counts.segment_count
from chosen
join counts using (family)
where builds.kind = 'features' and builds.family = chosen.family and builds.name = chosen.name;
