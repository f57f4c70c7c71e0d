-- A row an occurrence of a motif, from each family's newest `discover` result that isn't stale.
create or replace view motifs as
with newest as (
    select family, max(run_id) as run_id from discoveries group by family
)

select
    facts.run_id, -- The discover run.
    facts.family, -- The family.
    facts.motif_id, -- The motif.
    facts.rank, -- Its place in the family's list, from 1.
    facts.score, -- How strongly it is recommended, from 0 to 1.
    facts.name, -- The prototype's notes.
    clusters.segment_id, -- The occurrence.
    songs.song_id, -- Its melody.
    (clusters.segment_id // 100000 % 100000)::integer as first_note, -- Index of its first note, from 0.
    (clusters.segment_id % 100000)::integer as last_note, -- Index of its last note, included.
    clusters.distance, -- Its distance from the prototype.
    clusters.is_prototype, -- Whether it is the occurrence that stands for the motif.
    facts.song_count, -- How many of the family's songs have the motif.
    facts.family_size, -- How many songs the family has.
    facts.share_elsewhere, -- Share of the model's background songs that have the prototype's intervals.
    facts.phrase_position -- Where most occurrences sit: opening, middle, ending or whole phrase.
from motif_facts as facts
join newest using (family, run_id)
join clusters on clusters.cluster_id = facts.motif_id
join songs on songs.song_key = song_key_of(clusters.segment_id);
