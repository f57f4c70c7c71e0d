-- A row a passage of a pattern that has a verdict. The newest mark says whether a passage belongs.
create or replace view marked_passages as
with stated as (
    select family, pattern, segment_key(song_key, first_note, last_note) as segment_id, annotations.* exclude (pattern)
    from annotations
    join songs on songs.song_id = annotations.song_id and notes_digest = song_version
    where mark_id is not null and not lacks_notes
),

verdicts as (
    select family, pattern, min(label) as verdict, max(mark_id) as mark_id
    from stated
    where label in ('significant', 'trivial')
    group by family, pattern
)

select
    family, -- The family.
    pattern, -- The pattern's name.
    verdict, -- significant if any annotator holds it so, else trivial.
    verdicts.mark_id, -- The newest mark that gave a verdict.
    segment_id, -- The passage.
    max_by(mark_role, stated.mark_id) as mark_role, -- found, added or named.
    min(passage_id) as passage_id, -- As in `annotations`.
    max_by(transformation, stated.mark_id) as transformation, -- As it was listed when it was marked.
    max_by(kind, stated.mark_id) as kind -- Likewise.
from stated
join verdicts using (family, pattern)
group by family, pattern, verdict, verdicts.mark_id, segment_id
having max_by(label, stated.mark_id) in ('significant', 'trivial');
