-- A note as `annotations.passage` records it.
create or replace macro note_token(onset, pitch, duration) as
concat_ws(':', round(onset, 3), pitch, round(duration, 3));
