-- An annotation counts its notes in one version of its song, and each table or mark has rows of its own.
comment on table annotations is
    'A row a passage, for each table or mark that has it. `attached_annotations` has those that hold, once each.';
alter table annotations add column song_version varchar; -- The `notes_digest` of the song whose notes the indexes count.
alter table annotations add column mark_role varchar; -- For a mark: found by the model, added to a motif, or of a named pattern.
alter table annotations add column passage_id integer; -- For a mark. A pattern that is no motif takes its lowest as `motif_id`.
alter table annotations add column note_set varchar; -- For a set of notes: each as onset:pitch. The indexes give the stretch of melody that holds most of it.
alter table annotations add column lacks_notes boolean default false; -- Whether a note of that set is no longer in the piece.
alter table annotations add column transformation varchar; -- Such as inverted, if its table says so or it was marked as such.
alter table annotations add column kind varchar; -- For a mark in a piece: theme, motif or section, as it was listed.
comment on column annotations.label is 'significant, trivial, rejected for a wrong occurrence of a motif, or unrelated for a passage that is no kin of a named pattern.';
