-- The same for those that `undo` can bring back.
alter table replaced_annotations add column song_version varchar; -- The `notes_digest` of the song whose notes the indexes count.
alter table replaced_annotations add column mark_role varchar; -- For a mark: found by the model, added to a motif, or of a named pattern.
alter table replaced_annotations add column passage_id integer; -- For a mark. A pattern that is no motif takes its lowest as `motif_id`.
alter table replaced_annotations add column note_set varchar; -- For a set of notes: each as onset:pitch.
alter table replaced_annotations add column lacks_notes boolean default false; -- Whether a note of that set is no longer in the piece.
alter table replaced_annotations add column transformation varchar; -- Such as inverted.
alter table replaced_annotations add column kind varchar; -- theme, motif or section.
