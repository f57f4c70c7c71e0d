-- A row a motif that came, went or has another rank, between the rows of `motifs` in `earlier` and those in `later`.
with was as (
    select *, count(*) over (partition by motif_id) as size from earlier
),

now as (
    select *, count(*) over (partition by motif_id) as size from later
),

alike as (
    select
        now.motif_id, was.motif_id as earlier_id, was.rank as was,
        least(count(distinct now.segment_id), count(distinct was.segment_id)) as shared,
        (now.motif_id = was.motif_id, count_if(now.segment_id = was.segment_id), shared) as likeness
    from now
    join was on now.song_id = was.song_id and nearly_same(now.segment_id, was.segment_id)
    group by now.motif_id, earlier_id, was.rank, now.size, was.size
    having most_agree(shared, now.size, was.size)
    qualify row_number() over (partition by now.motif_id order by likeness desc, earlier_id) = 1
),

pairs as (
    from alike qualify row_number() over (partition by earlier_id order by likeness desc, motif_id) = 1
)

select family, motif_id, name, verdict, song_id, first_note, last_note, rank, pairs.was
from now
left join pairs using (motif_id)
where is_prototype and rank is distinct from pairs.was
union all
select family, motif_id, name, verdict, song_id, first_note, last_note, null, rank
from was
where is_prototype and motif_id not in (select earlier_id from pairs)
order by family, rank, was;
