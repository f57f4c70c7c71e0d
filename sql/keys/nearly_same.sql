-- Whether two segments lie in one song and share more than three quarters of the notes that either has.
create or replace macro nearly_same(one, other) as
    one // 10000000000 = other // 10000000000
    and 4 * (least(one % 100000, other % 100000) - greatest(one // 100000 % 100000, other // 100000 % 100000) + 1)
    > 3 * (greatest(one % 100000, other % 100000) - least(one // 100000 % 100000, other // 100000 % 100000) + 1);
