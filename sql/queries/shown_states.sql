-- A row a family, with a digest of all that the pages show of it.
with homes as (
    select song_id, piece_id, family from songs
),

facts as (
    select family, hash(song_id, piece_id, song_key, title, voice, has_rhythm, notes_digest, sounding_digest) as fact from songs
    union all
    select family, hash(song_id, value) from given_facts join homes using (song_id) where name = 'title'
    union all
    select family, hash(tempos) from tempos join homes using (piece_id)
    union all
    select family, hash(clefs) from clefs join homes using (piece_id)
    union all
    select family, hash(annotations) from annotations join homes using (song_id)
    union all
    select family, hash(run_id, started_at) from newest_discoveries join runs using (run_id)
)

select family, sum(fact::hugeint)::varchar from facts group by family;
