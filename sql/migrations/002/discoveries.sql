-- Vectors that are read from the notes alone mean the same everywhere, and a motif says more of itself and its occurrences.
alter table discoveries add column reads varchar default 'features'; -- What the model's encoder read: melody or features.
alter table discoveries add column shares_little boolean default false; -- Whether the songs are too unlike to be variants of one tune.
alter table motif_facts add column cohesion float; -- How alike its occurrences' intervals are, from 0 to 1.
comment on table embeddings is
    'A row a segment that a `discover` run clustered. A vector that was read from the melody means the same in every family.';
alter table motif_facts add column kind varchar default 'motif'; -- theme, motif or section.
alter table clusters add column transformation varchar; -- inverted, retrograde, augmented or diminished.
alter table clusters add column transposition integer; -- Semitones above the prototype.
alter table clusters add column note_ids integer[]; -- In a piece, its rows of `piece_notes`. Null for all of its segment's notes.
