-- Delete the similarities that have another signature than $1, or are of a song that has gone.
delete from song_alignments
where signature != $1
    or song_key not in (select song_key from songs)
    or other_key not in (select song_key from songs);
