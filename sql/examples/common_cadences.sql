-- With which three intervals do phrases most often end, whatever the key?
with endings as (
    select song_id, list(pitch order by note_index)[-4:] as pitches
    from notes
    group by song_id, phrase
    having count(*) >= 4
)

select
    [pitches[2] - pitches[1], pitches[3] - pitches[2], pitches[4] - pitches[3]] as semitones,
    count(*) as phrases,
    count(distinct song_id) as songs
from endings
group by semitones
order by phrases desc, semitones
limit 10;
