-- A row an occurrence of a motif, from each family's newest `discover` result that isn't stale, less rejected ones.
create or replace view motifs as
with newest as (
    select family, max(run_id) as run_id from discoveries group by family
),

kept as (
    select
        facts.*,
        clusters.segment_id,
        clusters.distance,
        songs.song_id,
        -- If the prototype was rejected, the occurrence nearest to it stands in.
        row_number() over (
            partition by facts.family, motif_id
            order by clusters.is_prototype desc, clusters.distance, songs.song_id, clusters.segment_id
        ) = 1 as is_prototype
    from motif_facts as facts
    join newest using (family, run_id)
    join clusters on clusters.cluster_id = facts.motif_id
    join songs on songs.song_key = song_key_of(clusters.segment_id)
    anti join (from attached_annotations where label = 'rejected') as rejected
        on rejected.segment_id = clusters.segment_id
)

select
    run_id, -- The discover run.
    family, -- The family.
    motif_id, -- The motif.
    (dense_rank() over (partition by family order by rank))::integer as rank, -- Its place in the family's list, from 1.
    score, -- How strongly it is recommended, from 0 to 1.
    name, -- The notes of the prototype that `discover` chose.
    segment_id, -- The occurrence.
    song_id, -- Its melody.
    (segment_id // 100000 % 100000)::integer as first_note, -- Index of its first note, from 0.
    (segment_id % 100000)::integer as last_note, -- Index of its last note, included.
    (case when is_prototype then 0 else distance end)::float as distance, -- Its distance from the prototype that `discover` chose.
    is_prototype, -- Whether it is the occurrence that stands for the motif.
    (count(distinct song_id) over (partition by family, motif_id))::integer as song_count, -- How many of the family's songs have the motif.
    family_size, -- How many songs the family has.
    share_elsewhere, -- Share of the model's background songs that have the prototype's intervals.
    phrase_position -- Where most occurrences sit: opening, middle, ending or whole phrase.
from kept;
