-- A row an occurrence of a motif: each family's newest `discover` result, and the patterns marked significant or named.
create or replace view motifs as
with marked as (
    select
        marked_passages.*,
        coalesce(marked_motifs.motif_id, min(passage_id) over (partition by family, pattern)) as motif_id
    from marked_passages
    left join marked_motifs using (family, pattern)
    where marked_motifs.motif_id is not null or verdict = 'significant' or mark_role = 'named'
),

verdicts as (
    select family, motif_id, pattern, verdict, mark_id, max(kind) as marked_kind from marked group by all
),

trivial as (
    select family, pattern, mark_id, segment_id, count(*) over (partition by family, pattern) as size
    from marked_passages
    where verdict = 'trivial' and mark_role != 'named'
),

-- A trivial motif that a later ranking found again, a note longer or shorter here and there, is left out.
returned as (
    select found.family, motif_id
    from (
        select *, count(*) over (partition by family, motif_id) as size from found_motifs semi join trivial using (family)
    ) as found
    join (select motif_id, run_id from motif_facts) using (motif_id)
    join trivial on trivial.family = found.family and nearly_same(found.segment_id, trivial.segment_id) and mark_id < run_id
    where motif_id not in (select motif_id from marked_motifs)
    group by found.family, motif_id, pattern, found.size, trivial.size
    having most_agree(least(count(distinct found.segment_id), count(distinct trivial.segment_id)), found.size, trivial.size)
),

members as (
    select
        family, motif_id, segment_id, song_id, distance, transformation, transposition,
        -- If the prototype was rejected, the occurrence nearest to it stands in.
        row_number() over (
            partition by family, motif_id order by is_prototype desc, distance, passage_id, song_id, segment_id
        ) = 1 as is_prototype
    from (
        select family, motif_id, segment_id, distance, is_prototype, null::integer as passage_id, transformation, transposition
        from found_motifs
        anti join returned using (family, motif_id)
        union all
        select family, motif_id, segment_id, null, false, passage_id, transformation, null
        from marked
        anti join found_motifs using (motif_id, segment_id)
    )
    join (select song_id, song_key from songs) on song_key = song_key_of(segment_id)
),

described as (
    select
        *,
        -- A trivial motif sinks at the next ranking, and not under the hand that marks it.
        coalesce(verdict = 'trivial' and (run_id is null or mark_id < run_id), false) as is_sunk
    from members
    left join motif_facts using (family, motif_id)
    left join verdicts using (family, motif_id)
    join (select family, count(*)::integer as songs_in_family from songs group by family) using (family)
)

select
    run_id, -- The discover run. Null for a marked pattern that it didn't find.
    family, -- The family.
    motif_id, -- The motif.
    (dense_rank() over (partition by family order by coalesce(kind, marked_kind, '') = 'section', is_sunk, rank, motif_id))::integer as rank, -- Its place in the family's list, from 1: themes, motifs and then sections.
    score, -- How strongly the model recommends it among its kind, from 0 to 1.
    coalesce(name, pattern) as name, -- The notes of the prototype that `discover` chose, or a marked pattern's name.
    segment_id, -- The occurrence.
    song_id, -- Its melody. In a piece, this and the next two give the stretch that holds most of it.
    (segment_id // 100000 % 100000)::integer as first_note, -- Index of its first note, from 0.
    (segment_id % 100000)::integer as last_note, -- Index of its last note, included.
    (case when is_prototype then 0 else distance end)::float as distance, -- Its distance from the prototype that `discover` chose.
    is_prototype, -- Whether it is the occurrence that stands for the motif.
    (count(distinct song_id) over (partition by family, motif_id))::integer as song_count, -- How many of the family's songs have the motif.
    songs_in_family as family_size, -- How many songs the family has.
    share_elsewhere, -- Share of the model's background songs that have the prototype's intervals.
    phrase_position, -- Where most occurrences sit: opening, middle, ending or whole phrase.
    verdict, -- significant or trivial, if it has been marked.
    pattern as marked_as, -- Its pattern's name in `annotations`.
    described.distance is null as is_added, -- Whether it is here only by a mark.
    cohesion, -- How alike the intervals of the occurrences that `discover` found are, from 0 to 1.
    motif_id * 1000000::bigint + row_number() over (
        partition by family, motif_id order by song_id, segment_id
    ) as occurrence_id, -- The occurrence, as in `motif_notes`. Marks can renumber a motif's.
    coalesce(kind, marked_kind, 'motif') as kind, -- theme, motif or section.
    transformation, -- inverted, retrograde, augmented or diminished. Null if it is none of these.
    transposition -- The semitones by which most of it lies above the prototype that `discover` chose.
from described;
