-- A row a score measured by `evaluate`, for one fold or one family.
create table metrics (
    run_id integer not null, -- The evaluate run.
    method varchar not null, -- embedding for the recipe's own result, or a baseline.
    setting varchar not null, -- The variant of the method, such as eps15.
    fold integer, -- The fold that was held out.
    family varchar, -- The family scored, in the discovery protocol.
    metric varchar not null, -- Such as three_layer_f1.
    value double not null -- The score.
);
