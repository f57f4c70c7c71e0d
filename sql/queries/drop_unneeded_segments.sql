-- Delete the segments that are no candidates, by `limits` and `of_pieces`, and that no pattern, result or annotation has.
delete from segments
where segment_id in (
    select segment_id
    from segments
    join songs using (song_id)
    left join limits using (family)
    anti join of_pieces using (song_id, first_note, last_note)
    anti join mined_occurrences using (segment_id)
    anti join clusters using (segment_id)
    anti join embeddings using (segment_id)
    anti join attached_annotations using (segment_id)
    where last_note - first_note + 1 > coalesce(max_notes, 0)
);
