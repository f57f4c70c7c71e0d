-- The `n` other segments nearest to one, within its family and the newest `discover` run that embedded it.
create or replace macro nearest_embeddings(segment_id, n) as table
with embedded as (
    -- The columns are renamed so that they can't capture a column that the caller's argument names.
    select
        embeddings.run_id as embedded_run,
        embeddings.segment_id as embedded_id,
        embeddings.vector as embedded_vector,
        songs.song_id as embedded_song,
        songs.family as embedded_family
    from embeddings
    join songs on songs.song_key = song_key_of(embeddings.segment_id)
),

wanted as (
    select * from embedded where embedded_id = segment_id order by embedded_run desc limit 1
),

measured as (
    select
        others.embedded_id,
        others.embedded_song,
        list_distance(others.embedded_vector, wanted.embedded_vector) as embedded_distance
    from embedded as others
    join wanted using (embedded_run, embedded_family)
    where others.embedded_id != wanted.embedded_id
    qualify row_number() over (order by embedded_distance, others.embedded_id) <= n
)

select
    embedded_id as segment_id,
    embedded_song as song_id,
    (embedded_id // 100000 % 100000)::integer as first_note,
    (embedded_id % 100000)::integer as last_note,
    embedded_distance as distance
from measured
order by embedded_distance, embedded_id;
