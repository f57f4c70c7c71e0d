-- Drop the tempos of pieces that have left, and the clefs of staves that have.
delete from tempos
where piece_id not in (select piece_id from songs);

delete from clefs
where not exists (from piece_notes where piece_notes.piece_id = clefs.piece_id and piece_notes.staff = clefs.staff);
