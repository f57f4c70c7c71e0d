-- A pattern's id: 52 bits of a digest, so that JSON readers keep it exact.
create or replace macro pattern_key(family, origin, name) as
('0x' || md5(concat_ws(chr(31), family, origin, name))[:13])::bigint;
