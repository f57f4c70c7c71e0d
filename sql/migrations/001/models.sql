-- A row a trained model.
create table models (
    name varchar primary key, -- What `--model` and `--from` call it.
    run_id integer not null, -- The run that trained it.
    pipeline varchar not null, -- The recipe that it serves.
    parent varchar, -- The model that it was fine-tuned from.
    features varchar[] not null, -- The features that it takes, in order.
    weights blob not null -- A safetensors file, with its scaling, feature versions and background statistics.
);
