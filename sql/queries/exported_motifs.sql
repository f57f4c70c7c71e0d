-- What `export motifs` writes: the `motifs` view, with each occurrence's place, and its notes where its span doesn't give them.
with sets as (
    select
        occurrence_id,
        note_set_of(motif_notes.onset, motif_notes.pitch) as note_set,
        count(*) filter (piece_notes.song_id = motifs.song_id and note_index between first_note and last_note)
        = greatest(count(*), any_value(last_note - first_note + 1)) as is_span
    from motif_notes
    join motifs using (occurrence_id)
    join piece_notes using (piece_id, note_id)
    group by occurrence_id
)

select
    motifs.family,
    rank,
    motif_id,
    name,
    concat_ws(' ', rank, name) as pattern,
    round(score::double, 4) as score,
    song_count,
    family_size,
    round(share_elsewhere::double, 4) as share_elsewhere,
    phrase_position,
    motifs.song_id,
    first_note,
    last_note,
    first_bar,
    first_beat,
    last_bar,
    last_beat,
    if(has_rhythm, onset, null) as onset,
    round(distance::double, 4) as distance,
    is_prototype,
    segment_id,
    verdict as label,
    is_added,
    voice,
    round(cohesion::double, 4) as cohesion,
    kind,
    occurrence_id,
    songs.piece_id,
    instruments,
    transformation,
    transposition,
    if(is_span, null, note_set) as note_set
from motifs
join songs on songs.song_id = motifs.song_id
join motif_places using (motif_id, occurrence_id)
left join sets using (occurrence_id)
order by motifs.family, rank, motifs.song_id, first_note, last_note;
