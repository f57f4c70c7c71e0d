-- A row an occurrence of a SIARCT-C pattern. `patterns` and `occurrences` show these beside the annotated ones.
create table mined_occurrences (
    pipeline varchar not null, -- The recipe that mined it.
    family varchar not null, -- The family that it was mined in.
    pattern integer not null, -- The pattern's number within that recipe and family.
    segment_id bigint not null -- The passage.
);
